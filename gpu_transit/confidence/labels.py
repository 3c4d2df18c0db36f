"""Labels that a user gave to pairs, and the sheets that they are written on."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gpu_transit.errors import InputError
from gpu_transit.events import log
from gpu_transit.files.numbers import read_numbers
from gpu_transit.files.read import TableLike
from gpu_transit.files.sheet import Sheet
from gpu_transit.files.source import PathLike
from gpu_transit.taxonomy.columns import find_roles
from gpu_transit.taxonomy.graph import Taxonomy
from gpu_transit.taxonomy.queries import VERDICTS, Queries, read_queries

MAX_LABELS = 100_000

_COLUMNS = {"label": ["label", "verdict", "judgement", "judgment", "correct"], "weight": ["sampling_weight"]}
# A spreadsheet runs a cell as a formula, or turns it into a number, a date or a truth value.
_MANGLED = r"(?i)^[^\pL]|^(true|false)$|^(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[-/. ]*\d"


def guard(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Put an apostrophe before the text that a spreadsheet would not leave alone."""
    return pc.if_else(pc.match_substring_regex(cells, _MANGLED), pc.binary_join_element_wise("'", cells, ""), cells)


@dataclass(frozen=True)
class Labels:
    """One row a pair, in order of the terms."""

    a: np.ndarray
    c: np.ndarray
    yes: np.ndarray
    weight: np.ndarray
    """How many pairs of a uniform sample each stands for."""


@dataclass(frozen=True)
class LabelFile:
    queries: Queries
    rows: np.ndarray
    """The rows that have a label."""
    verdicts: np.ndarray
    weight: np.ndarray | None


def read_labels(source: TableLike) -> LabelFile:
    queries = read_queries(source)
    sheet, roles = queries.sheet, find_roles(queries.table.column_names, _COLUMNS)
    if "label" not in roles:
        raise InputError(f"{sheet.name} has no column called label. Add one that holds yes, no or vague.")
    cells = pc.utf8_lower(pc.utf8_trim_whitespace(sheet.text(roles["label"])))
    rows = np.flatnonzero(pc.not_equal(cells, "").to_numpy())
    if not 0 < len(rows) <= MAX_LABELS:
        raise InputError(
            f"{sheet.name} has {len(rows):,} labels. Fill in yes, no or vague for 1 to {MAX_LABELS:,} rows."
        )
    verdicts = cells.take(rows).to_pylist()
    for row, verdict in zip(rows, verdicts, strict=True):
        if verdict not in VERDICTS:
            raise sheet.error(int(row), f"{verdict!r} is not a label. Write yes, no or vague, or leave it blank.")
    meant = np.array([VERDICTS[verdict] for verdict in verdicts])
    return LabelFile(queries, rows, meant, _weights(sheet, roles["weight"])[rows] if "weight" in roles else None)


def read_label_files(labels: TableLike | Sequence[TableLike] | None) -> list[LabelFile]:
    """What the `labels` option names: nothing, one table, or several."""
    sources: Any = [] if labels is None else labels if isinstance(labels, list | tuple) else [labels]
    return [read_labels(source) for source in sources]


def refuse_to_replace_labels(path: PathLike | None) -> None:
    """Running `sample` twice must not cost anyone an afternoon's work."""
    if path is None or not Path(path).is_file() or not Path(path).stat().st_size:
        return
    try:
        queries = read_queries(path)
        column = find_roles(queries.table.column_names, _COLUMNS).get("label")
    except InputError:  # a sheet in another encoding, perhaps
        raise InputError(
            f"{path} exists and may hold labels. Remove it, or write the new sheet to another file."
        ) from None
    if column is not None and pc.any(pc.not_equal(queries.sheet.text(column), "")).as_py():
        raise InputError(f"{path} already holds labels. Write the new sheet to another file.")


def _weights(sheet: Sheet, column: int) -> np.ndarray:
    """A row that was added to a sheet by hand was not sampled, so it weighs nothing in an estimate."""
    cells = sheet.text(column)
    filled = sheet.table.set_column(column, "weight", pc.if_else(pc.equal(cells, ""), "0", cells))
    return read_numbers(Sheet(filled, sheet.name, True, sheet.locate, sheet.layout), column, "sampling weight")


def resolve_labels(graph: Taxonomy, files: list[LabelFile]) -> Labels:
    """Join the files, leave out pairs with an unknown term, and count a repeated pair once."""
    pairs: dict[tuple[int, int], tuple[bool, float]] = {}
    unknown = 0
    for file in files:
        ends = [column.take(file.rows) for column in (file.queries.terms[0], file.queries.terms[-1])]
        if file.weight is not None:  # a sheet of ours
            ends = [pc.replace_substring_regex(column, "^'", "") for column in ends]
        weights = np.ones(len(file.rows)) if file.weight is None else file.weight
        a, c = (graph.ids(column).tolist() for column in ends)
        for row, pair, yes, weight in zip(
            file.rows, zip(a, c, strict=True), file.verdicts == "yes", weights, strict=True
        ):
            if min(pair) < 0:
                unknown += 1
            elif pairs.setdefault(pair, (yes, weight))[0] != yes:
                raise file.queries.sheet.error(int(row), "this pair also has the opposite label. Keep one of the two.")
    if not pairs:
        name = files[0].queries.sheet.name
        raise InputError(
            f"{name}: none of the labelled pairs has both terms in {graph.name}. Label pairs from `sample`."
        )
    order = sorted(pairs)
    labels = Labels(*np.array(order).T.copy(), *map(np.array, zip(*map(pairs.__getitem__, order), strict=True)))
    left_out = f"; left out {unknown:,} with a term that the taxonomy lacks" * bool(unknown)
    log.info(f"{len(order):,} labelled pairs, {int(labels.yes.sum()):,} of them yes{left_out}.")
    return labels
