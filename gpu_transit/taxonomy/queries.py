"""Files of pairs or triples to ask a taxonomy about."""

from collections.abc import Iterator
from dataclasses import dataclass

import pyarrow as pa

from gpu_transit.errors import InputError
from gpu_transit.files.numbers import SAMPLE_ROWS, is_number, is_numeric
from gpu_transit.files.read import TableLike
from gpu_transit.files.sheet import Sheet
from gpu_transit.files.source import Source
from gpu_transit.taxonomy.columns import NAMES, find_roles
from gpu_transit.taxonomy.formats import open_rows
from gpu_transit.taxonomy.formats.format import ID_COLUMNS
from gpu_transit.taxonomy.marks import VERDICTS
from gpu_transit.wording import counted

_PAIR = {"hyponym": [*NAMES["hyponym"], "a", "word1"], "hypernym": [*NAMES["hypernym"], "c", "word2"]}
_IDS = {name: [name] for name in ID_COLUMNS}
_TRIPLE = {"a": ["a", "hyponym"], "b": ["b", "intermediate"], "c": ["c", "hypernym"]}


@dataclass(frozen=True)
class Queries:
    sheet: Sheet
    table: pa.Table
    """The rows as they were read, with names for the columns."""
    terms: list[pa.ChunkedArray]
    """The columns (a, c) or (a, b, c). A cell may be a name or an id."""
    ids: list[pa.ChunkedArray | None]
    """For each of those, its column of ids if it has one."""


def read_queries(source: TableLike) -> Queries:
    """Read `hyponym, hypernym` or `a, b, c`: by the header or, without one, in that order."""
    parts = open_rows(source, _is_header, whole=True)
    sheet = parts.joined()
    return _as_queries(sheet, _names(sheet))


def stream_queries(source: TableLike | Source, rows: int) -> Iterator[Queries]:
    """The same, so many rows at a time."""
    parts = open_rows(source, _is_header, whole=False)
    names = None
    for sheet in parts.in_sheets_of(rows):
        names = names or _names(sheet)
        yield _as_queries(sheet, names)


def _names(sheet: Sheet) -> list[str]:
    width = sheet.table.num_columns
    if sheet.has_header or width not in (2, 3):
        return sheet.table.column_names
    if width == 2:
        return ["hyponym", "hypernym"]
    third_cells = {cell.strip().lower() for cell in sheet.text(2)[:SAMPLE_ROWS].to_pylist()}
    if third_cells <= {"", *VERDICTS}:
        return ["hyponym", "hypernym", "label"]
    if is_numeric(sheet, 2):
        return ["hyponym", "hypernym", "count"]
    return ["a", "b", "c"]


def _as_queries(sheet: Sheet, names: list[str]) -> Queries:
    columns = _term_columns(names)
    if not columns:
        raise InputError(
            f"{sheet.name} does not say which columns hold the terms. Head them hyponym, hypernym or a, b, c."
        )
    ids = find_roles(names, _IDS)
    first, last = (sheet.text(ids[name]) if name in ids else None for name in _IDS)
    id_cells = [first, last] if len(columns) == 2 else [first, None, last]
    return Queries(sheet, sheet.table.rename_columns(names), list(map(sheet.text, columns)), id_cells)


def _term_columns(header: list[str]) -> list[int]:
    for names in (_TRIPLE, _PAIR, _IDS):
        roles = find_roles(header, names)
        if len(roles) == len(names):
            return list(roles.values())
    return []


def _is_header(cells: list[str], below: list[list[str]]) -> bool:
    """`child, parent, 12` is a row, but nobody asks whether a hyponym is a hypernym."""
    certain = {"hyponym", "hypernym"} <= {cell.strip().lower() for cell in cells}
    return certain or (bool(_term_columns(cells)) and not any(map(is_number, cells)))


def describe_triples(triples: int, not_chains: int, their_fate: str) -> str:
    summary = counted(triples, "triple")
    if not_chains:
        summary += f"; {not_chains:,} are not chains a → b → c of the taxonomy, and {their_fate}"
    return f"{summary}."
