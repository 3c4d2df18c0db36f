"""Edges that come as numbers: a matrix with its terms, or a cuDF table. They stay on the device that they are on."""

import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pyarrow as pa
import torch
from torch import Tensor

from gpu_transit.errors import InputError
from gpu_transit.files.numbers import COUNT_RANGE
from gpu_transit.files.sheet import Sheet
from gpu_transit.lexicon.terms import as_strings
from gpu_transit.taxonomy.columns import parse_columns
from gpu_transit.taxonomy.edge_rows import EdgeRows, check_size, choose_roles, normalised, uncounted


def matrix_rows(matrix: Any, terms: Iterable[str] | None, keep_case: bool) -> EdgeRows:
    """`matrix[i, j]` counts how often `terms[i]` is said to be a `terms[j]`."""
    if terms is None or isinstance(terms, str | set | frozenset):
        raise InputError("A matrix needs its terms. Pass terms=, a list with one for each row.")
    if isinstance(terms, Mapping):
        raise InputError("terms= is a list in the order of the rows. For {term: row}, pass sorted(d, key=d.get).")
    shape, ends, counts = _entries(matrix)
    names = terms if isinstance(terms, pa.Array | pa.ChunkedArray) else as_strings(terms)
    if shape != (len(names), len(names)):
        raise InputError(
            f"The matrix has the shape {shape}, and there are {len(names):,} terms. "
            "Give it a row and a column for each, with hyponyms as rows."
        )
    return _rows("the matrix", names, ends, counts, "its rows and columns", "", keep_case)


def cudf_rows(frame: Any, columns: str | Sequence[str] | None, keep_case: bool) -> EdgeRows:
    """Only the distinct terms come to the host, where a graph keeps them anyway."""
    sample = Sheet(frame.head(20).to_arrow(preserve_index=False), "the table")
    roles, direction = choose_roles(sample, None if columns is None else parse_columns(columns))
    low, high = (frame.iloc[:, roles[end]].astype("str") for end in ("hyponym", "hypernym"))
    codes, names = sys.modules["cudf"].concat([low, high], ignore_index=True).fillna("").factorize()
    ends = torch.from_dlpack(codes).view(2, len(frame))
    counts = torch.ones_like(ends[0])
    if "count" in roles:
        if (column := frame.iloc[:, roles["count"]]).dtype.kind not in "iuf":
            raise InputError(f"The table's counts are of the type {column.dtype}. Convert them to numbers.")
        counts = torch.from_dlpack(column.astype("float64").fillna(-1).to_cupy())
    return _rows(sample.name, names.to_arrow(), ends, counts, direction, uncounted(sample, roles), keep_case)


def _entries(matrix: Any) -> tuple[tuple[int, ...], Tensor, Tensor]:
    if hasattr(matrix, "sparse_sizes"):  # torch_sparse
        rows, columns, values = matrix.coo()
        return tuple(matrix.sizes()), torch.stack([rows, columns]), torch.ones_like(rows) if values is None else values
    if hasattr(matrix, "tocoo"):  # SciPy
        entries = matrix.tocoo()
        return entries.shape, torch.stack(list(map(torch.tensor, entries.coords))), torch.tensor(entries.data)
    entries = torch.as_tensor(matrix).detach().to_sparse_coo().coalesce()
    return tuple(entries.shape), entries.indices(), entries.values()


def _rows(
    name: str, terms: pa.Array, ends: Tensor, counts: Tensor, direction: str | None, note: str, keep_case: bool
) -> EdgeRows:
    check_size(name, len(counts))
    counts = counts.detach().double()
    unusable = ~((counts == 0) | ((counts >= COUNT_RANGE[0]) & (counts <= COUNT_RANGE[1])))
    if bool(unusable.any()):
        low, high = (terms[end].as_py() for end in ends[:, unusable][:, 0].tolist())
        raise InputError(f"In {name}, the count of {low} → {high} is missing or is not a positive number. Mend it.")
    spellings = normalised(Sheet(pa.table({"term": terms}), f"the terms of {name}"), [0], keep_case)
    return EdgeRows(name, spellings, counts, direction, note, ends)
