"""Files of pairs or triples to ask a taxonomy about."""

from dataclasses import dataclass

import pyarrow as pa

from gpu_transit.errors import InputError
from gpu_transit.files.numbers import is_number, is_numeric
from gpu_transit.files.read import TableLike, read_sheet
from gpu_transit.files.sheet import Sheet
from gpu_transit.taxonomy.columns import NAMES, find_roles

VERDICTS = {
    **dict.fromkeys(["yes", "y", "1", "1.0", "true"], "yes"),
    **dict.fromkeys(["no", "n", "0", "0.0", "false"], "no"),
    **dict.fromkeys(["vague", "v"], "vague"),
}
"""What a label may be, in any case, and what it means."""

_PAIR = {"hyponym": [*NAMES["hyponym"], "a", "word1"], "hypernym": [*NAMES["hypernym"], "c", "word2"]}
_TRIPLE = {"a": ["a", "hyponym"], "b": ["b", "intermediate"], "c": ["c", "hypernym"]}


@dataclass(frozen=True)
class Queries:
    sheet: Sheet
    table: pa.Table
    """The rows as they were read, with names for the columns."""
    terms: list[pa.ChunkedArray]
    """The columns (a, c) or (a, b, c)."""


def read_queries(source: TableLike) -> Queries:
    """Read `hyponym, hypernym` or `a, b, c`: by the header or, without one, in that order."""
    sheet = read_sheet(source, _is_header)
    table = sheet.table
    if not sheet.has_header and table.num_columns in (2, 3):
        names = ["hyponym", "hypernym", "label"]
        if table.num_columns == 3 and not {cell.strip().lower() for cell in sheet.text(2)[:20].to_pylist()} <= {
            "",
            *VERDICTS,
        }:
            names = ["hyponym", "hypernym", "count"] if is_numeric(sheet, 2) else ["a", "b", "c"]
        table = table.rename_columns(names[: table.num_columns])
    if not (columns := _term_columns(table.column_names)):
        raise InputError(
            f"{sheet.name} does not say which columns hold the terms. Head them hyponym, hypernym or a, b, c."
        )
    return Queries(sheet, table, [sheet.text(column) for column in columns])


def _term_columns(header: list[str]) -> list[int]:
    for names in (_TRIPLE, _PAIR):
        if len(roles := find_roles(header, names)) == len(names):
            return list(roles.values())
    return []


def _is_header(cells: list[str]) -> bool:
    """`child, parent, 12` is a row, but nobody asks whether a hyponym is a hypernym."""
    certain = {"hyponym", "hypernym"} <= {cell.strip().lower() for cell in cells}
    return certain or (bool(_term_columns(cells)) and not any(map(is_number, cells)))
