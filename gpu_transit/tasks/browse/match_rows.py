"""Read the matches that `extract` wrote, a part at a time. It needs no torch, so a wrong file is told at once."""

from collections.abc import Iterator
from itertools import chain

import pyarrow as pa

from gpu_transit.errors import InputError
from gpu_transit.files.preview import Preview
from gpu_transit.files.read import FRAME_NAME, TableLike, opened, read_table
from gpu_transit.files.sheet import Sheet, SheetParts
from gpu_transit.files.source import Source

SHEET_ROWS = 1 << 18

_NEEDED = "hyponym", "hypernym", "sentence"


def open_matches(matches: TableLike) -> Iterator[Sheet]:
    """At least one sheet. The first is read and checked before this returns."""
    source = opened(matches)
    if isinstance(source, Source):
        parts = read_table(Preview(source, _is_header), whole=False)
    else:
        parts = SheetParts.named(FRAME_NAME, [source])
    first = next(parts.tables, pa.table({}))
    if lacking := [name for name in _NEEDED if name not in first.column_names]:
        raise InputError(
            f"{parts.sheet.name} has no column {lacking[-1]!r}. "
            "Give --matches the file that `gpu-transit extract --matches` wrote."
        )
    return SheetParts(parts.sheet, chain([first], parts.tables)).in_sheets_of(SHEET_ROWS)


def column(sheet: Sheet, name: str) -> pa.Array:
    """As text. It is empty in every row if the file lacks it."""
    if name not in sheet.table.column_names:
        return pa.repeat("", len(sheet.table))
    return sheet.prose(sheet.table.column_names.index(name)).combine_chunks()


def _is_header(cells: list[str], below: list[list[str]]) -> bool:
    return any(cell.strip() in _NEEDED for cell in cells)
