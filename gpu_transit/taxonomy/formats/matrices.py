"""Edges as a matrix with its terms, coming in and going out. They stay on the device that they are on."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import pyarrow as pa
import torch
from torch import Tensor

from gpu_transit.compute.rows import Rows, pack, take, unpack, where
from gpu_transit.errors import InputError
from gpu_transit.files.numbers import is_usable
from gpu_transit.files.sheet import Sheet
from gpu_transit.lexicon.terms import as_strings, number_terms
from gpu_transit.taxonomy.edge_rows import EdgeRows, check_size, normalised_terms
from gpu_transit.taxonomy.request import Reading


def matrix_rows(matrix: Any, terms: Iterable[str] | None, keep_case: bool) -> EdgeRows:
    """`matrix[i, j]` counts how often `terms[i]` is said to be a `terms[j]`."""
    if terms is None or isinstance(terms, str | set | frozenset):
        raise InputError("A matrix needs its terms. Open it with load(matrix, terms=...), with one for each row.")
    if isinstance(terms, Mapping):
        raise InputError("terms= is a list in the order of the rows. For {term: row}, pass sorted(d, key=d.get).")
    shape, ends, counts = _entries(matrix)
    names = terms if isinstance(terms, pa.Array | pa.ChunkedArray) else as_strings(terms)
    if shape != (len(names), len(names)):
        raise InputError(
            f"The matrix has the shape {shape}, and there are {len(names):,} terms. "
            "Give it a row and a column for each, with hyponyms as rows."
        )
    return numbered_rows("the matrix", names, ends, counts, Reading("its rows and columns"), keep_case)


def _entries(matrix: Any) -> tuple[tuple[int, ...], Tensor, Tensor]:
    if hasattr(matrix, "sparse_sizes"):  # torch_sparse
        rows, columns, values = matrix.coo()
        counts = torch.ones_like(rows) if values is None else values
        return tuple(matrix.sizes()), torch.stack([rows, columns]), counts
    if hasattr(matrix, "tocoo"):  # SciPy
        entries = matrix.tocoo()
        return entries.shape, torch.stack(list(map(torch.tensor, entries.coords))), torch.tensor(entries.data)
    entries = torch.as_tensor(matrix).detach().to_sparse_coo().coalesce()
    return tuple(entries.shape), entries.indices(), entries.values()


def numbered_rows(
    name: str, terms: pa.Array, ends: Tensor, counts: Tensor, reading: Reading, keep_case: bool
) -> EdgeRows:
    """`ends` is [2, rows]: each row's hyponym and hypernym, as places in `terms`."""
    check_size(name, len(counts))
    counts = counts.detach().double()
    unusable = ~is_usable(counts)
    if bool(unusable.any()):
        low, high = (terms[end].as_py() for end in ends[:, unusable][:, 0].tolist())
        raise InputError(f"In {name}, the count of {low} → {high} is missing or is not a positive number. Mend it.")
    sheet = Sheet(pa.table({"term": terms}), f"the terms of {name}")
    return EdgeRows(name, normalised_terms(sheet, 0, keep_case, "Shorten it"), counts, reading, ends)


class Entries(NamedTuple):
    """A value for each of some distinct pairs, which are numbered by a graph's terms."""

    terms: pa.Array
    keep_case: bool
    low: Tensor
    high: Tensor
    values: Tensor

    def matrix(self, terms: Sequence[str] | None) -> Tensor:
        """In the order of `terms`, if any. Of two spellings of one term, the first gets its entries."""
        entries = self if terms is None else self._renumbered(terms)
        size = len(self.terms if terms is None else terms)
        keys, order = torch.sort(pack(entries.low, entries.high))
        return Rows.from_sorted(*unpack(keys), size, size).to_torch(take(entries.values, order))

    def _renumbered(self, terms: Sequence[str]) -> "Entries":
        """The pairs that have both ends among `terms`, numbered by their places there."""
        ids = torch.from_numpy(number_terms(self.terms, terms, self.keep_case)).to(self.values.device)
        known = where(ids >= 0)
        absent = len(terms)
        place = known.new_full([len(self.terms)], absent).scatter_reduce_(0, take(ids, known), known, "amin")
        low = take(place, self.low)
        high = take(place, self.high)
        kept = where((low < absent) & (high < absent))
        return self._replace(low=take(low, kept), high=take(high, kept), values=take(self.values, kept))
