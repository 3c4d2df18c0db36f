"""Tables of labelled pairs: writing one for a person to fill in, and reading it back."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gpu_transit.errors import InputError
from gpu_transit.files import formulas
from gpu_transit.files.numbers import read_numbers
from gpu_transit.files.read import TableLike
from gpu_transit.files.sheet import Sheet
from gpu_transit.files.source import PathLike
from gpu_transit.files.write import is_csv, written
from gpu_transit.taxonomy.columns import find_roles
from gpu_transit.taxonomy.formats.format import ID_COLUMNS
from gpu_transit.taxonomy.marks import TRUE_VERDICTS, VERDICTS
from gpu_transit.taxonomy.queries import Queries, read_queries

MAX_LABELS = 100_000
WEIGHT = "sampling_weight"
POPULATION = "drawn_from"

_COLUMNS = {
    "label": ["label", "verdict", "judgement", "judgment", "correct"],
    "weight": [WEIGHT],
    "population": [POPULATION],
}
_RARE_VERDICT = 0.25
_TERM_COLUMNS = "hyponym", "hypernym", "via", *ID_COLUMNS
# A spreadsheet runs a cell as a formula, or turns it into a number, a date or a truth value.
_MANGLED = r"(?i)^[^\pL]|^(true|false)$|^(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[-/. ]*\d"


@dataclass(frozen=True)
class LabelSheet:
    """The rows that have a label."""

    queries: Queries
    rows: np.ndarray
    """Where they are in the file."""
    verdicts: np.ndarray
    """yes, broad, vague or no."""
    weight: np.ndarray
    """How many pairs of a uniform sample each stands for; 0 if it is not known to have been drawn at random."""
    population: np.ndarray
    """What `sample` said that each was drawn from, or an empty string."""

    @property
    def is_true(self) -> np.ndarray:
        return np.isin(self.verdicts, TRUE_VERDICTS)

    def ends(self) -> list[pa.ChunkedArray]:
        """The hyponyms and the hypernyms, as they are written."""
        return [self._as_written(column) for column in (self.queries.terms[0], self.queries.terms[-1])]

    def ids(self) -> list[pa.ChunkedArray | None]:
        """The same for their ids."""
        return [None if ids is None else self._as_written(ids) for ids in (self.queries.ids[0], self.queries.ids[-1])]

    def error(self, row: int, problem: str) -> InputError:
        return self.queries.sheet.error(int(self.rows[row]), problem)

    def _as_written(self, column: pa.ChunkedArray) -> pa.ChunkedArray:
        """The reader of CSV took an apostrophe off, and `unguarded` must not take two."""
        layout = self.queries.sheet.layout
        cells = column.take(self.rows)
        return formulas.guarded(cells) if layout and layout.guards_formulas else cells


def write_sheet(table: pa.Table, path: PathLike | None) -> pa.Table:
    """Write, and return, the table with an apostrophe before each term that a spreadsheet would not leave alone."""
    to_write = table
    for column, name in enumerate(table.column_names):
        if name in _TERM_COLUMNS:
            terms = table[column]
            guarded = pc.binary_join_element_wise("'", terms, "")
            cells = pc.if_else(pc.match_substring_regex(terms, _MANGLED), guarded, terms)
            table = table.set_column(column, name, cells)
            if is_csv(path):  # whose writer gives a formula its apostrophe
                cells = formulas.restored(cells)
            to_write = to_write.set_column(column, name, cells)
    written(to_write, path)
    return table


def unguarded(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.replace_substring_regex(cells, "^'", "")


def read_verdicts(queries: Queries) -> np.ndarray:
    """Each row's yes, broad, vague or no, or an empty string."""
    sheet = queries.sheet
    column = _roles(queries).get("label")
    if column is None:
        raise InputError(f"{sheet.name} has no column called label. Add one that holds yes, broad, vague or no.")
    cells = pc.utf8_lower(pc.utf8_trim_whitespace(sheet.text(column)))
    meanings = {"": ""} | VERDICTS
    found = pc.index_in(cells, pa.array(meanings))
    if found.null_count:
        row = pc.index(pc.is_null(found), True).as_py()
        problem = f"{cells[row].as_py()!r} is not a label. Write yes, broad, vague or no, or leave it blank."
        raise sheet.error(row, problem)
    return np.array(list(meanings.values()))[found.to_numpy()]


def read_label_sheet(source: TableLike) -> LabelSheet:
    queries = read_queries(source)
    verdicts = read_verdicts(queries)
    rows = np.flatnonzero(verdicts != "")
    if not 0 < len(rows) <= MAX_LABELS:
        raise InputError(
            f"{queries.sheet.name} has {len(rows):,} labels. "
            f"Fill in yes, broad, vague or no for 1 to {MAX_LABELS:,} rows."
        )
    roles = _roles(queries)
    population = np.full(len(rows), "", object)
    places = rows
    if "population" in roles:
        population, places = _origins(queries.sheet.text(roles["population"]).take(rows), rows)
    weight = np.zeros(len(rows))
    if "weight" in roles:
        weight = _weights(queries.sheet, roles["weight"])[rows]
        for name in set(population[weight > 0]):
            drawn = (population == name) & (weight > 0)
            if _were_picked_out(np.isin(verdicts[rows][drawn], TRUE_VERDICTS), places[drawn]):
                weight[drawn] = 0
    return LabelSheet(queries, rows, verdicts[rows], weight, population)


def origin_cells(population: str, rows: int) -> list[str]:
    """For the column of a new sheet. Each row is numbered, so that it shows if some are deleted."""
    return [f"{population} row={number}" for number in range(1, rows + 1)]


def _origins(cells: pa.ChunkedArray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """What each row was drawn from, and its place in its sheet as that was drawn."""
    matches = [re.fullmatch(r"(?is)(.*?)(?: row=(\d{1,9}))?\s*", cell) for cell in cells.to_pylist()]
    population = [match[1] if match else "" for match in matches]
    places = [int(match[2]) if match and match[2] else row for match, row in zip(matches, rows, strict=True)]
    return np.array(population, object), np.array(places)


def read_label_sheets(labels: TableLike | Sequence[TableLike] | None) -> list[LabelSheet]:
    """What the `labels` option names: nothing, one table, or several."""
    if labels is None:
        return []
    sources: Any = labels if isinstance(labels, list | tuple) else [labels]
    return [read_label_sheet(source) for source in sources]


def refuse_to_replace_labels(path: PathLike | None) -> None:
    """Running `sample` twice must not cost anyone an afternoon's work."""
    if path is None or not Path(path).is_file() or not Path(path).stat().st_size:
        return
    try:
        queries = read_queries(path)
    except InputError:  # a sheet in another encoding, perhaps
        raise InputError(
            f"{path} exists and may hold labels. Remove it, or write the new sheet to another file."
        ) from None
    column = _roles(queries).get("label")
    if column is not None and pc.any(pc.not_equal(queries.sheet.text(column), "")).as_py():
        raise InputError(f"{path} already holds labels. Write the new sheet to another file.")


def _roles(queries: Queries) -> dict[str, int]:
    return find_roles(queries.table.column_names, _COLUMNS)


def _were_picked_out(yes: np.ndarray, places: np.ndarray) -> bool:
    """Someone who keeps or marks only the right rows of a sheet, or only the wrong ones, has labelled no sample.

    It shows as gaps among the labelled rows that outnumber the rarer verdict, where that one is rare.
    """
    gaps = np.ptp(places) + 1 - len(np.unique(places))
    rarer = min(yes.sum(), (~yes).sum())
    return bool(gaps > rarer and rarer < _RARE_VERDICT * len(yes))


def _weights(sheet: Sheet, column: int) -> np.ndarray:
    """A row that was added to a sheet by hand was not sampled, so it weighs nothing in an estimate."""
    cells = sheet.text(column)
    filled = sheet.table.set_column(column, "weight", pc.if_else(pc.equal(cells, ""), "0", cells))
    return read_numbers(replace(sheet, table=filled), column, "sampling weight")
