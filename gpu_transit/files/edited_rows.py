"""Give a table's file back as it was, but for some rows that change, go, are copied or are new."""

import io
import re
from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from gpu_transit.files import formulas, workbook
from gpu_transit.files.added_column import encoded_like, joined, lines_of, opened_sheet, write_like
from gpu_transit.files.delimited_text import safe_from_unquoting
from gpu_transit.files.layout import Layout
from gpu_transit.files.preview import Preview
from gpu_transit.files.sheet import Sheet

Cells = dict[int, str]
"""By column. The items of a list are joined by bars."""
RowEdits = dict[int, list[Cells]]
"""For a row, those that take its place: none, one or more, each by the cells in which it differs."""
NewRows = dict[int, list[Cells]]
"""For a row, those that are to follow it, each by the cells that it fills."""


def with_rows(preview: Preview, sheet: Sheet, rows: NewRows) -> bytes:
    blank = dict.fromkeys(range(sheet.table.num_columns), "")
    return with_edits(preview, sheet, {row: [{}, *(blank | cells for cells in new)] for row, new in rows.items()})


def with_edits(preview: Preview, sheet: Sheet, edits: RowEdits) -> bytes:
    """`sheet` is what was read from the preview's file."""
    if sheet.layout is None:
        return _as_records(preview, sheet.table, edits)
    if preview.file is preview.original:
        return _as_text(preview, sheet.layout, edits)
    return _as_workbook(preview, sheet.layout, edits)


def _as_records(preview: Preview, table: pa.Table, edits: RowEdits) -> bytes:
    versions = [(row, cells) for row in range(len(table)) for cells in edits.get(row, [{}])]
    table = table.take([row for row, _ in versions])
    for column in {column for _, cells in versions for column in cells}:
        field = table.field(column)
        pairs = zip(versions, table[column].to_pylist(), strict=True)
        values = [_typed(cells[column], field.type) if column in cells else value for (_, cells), value in pairs]
        table = table.set_column(column, field.with_nullable(True), pa.array(values, field.type))
    content = io.BytesIO()
    write_like(preview, table, content)
    return content.getvalue()


def _typed(text: str, kind: pa.DataType) -> Any:
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        return [_typed(item, kind.value_type) for item in text.split("|") if item]
    return pa.scalar(text).cast(kind).as_py() if text else None


def _edited(lines: list[str], layout: Layout, edits: RowEdits) -> Iterator[tuple[int, list[str], list[Cells]]]:
    """For each edited row: the line that it ends on, its cells, and what takes its place."""
    below = ((line, cells) for line, cells in layout.rows(lines) if line > layout.skip)
    data = ((line, cells) for line, cells in below if [cell.strip() for cell in cells] != layout.header)
    for row, (line, cells) in enumerate(data):
        if row in edits:
            yield line, cells, edits[row]


def _as_text(preview: Preview, layout: Layout, edits: RowEdits) -> bytes:
    lines = lines_of(preview)
    newline = lines[0].removeprefix(lines[0].rstrip("\r\n"))
    for line, cells, versions in list(_edited(lines, layout, edits)):
        first_line = line - "".join(cells).count("\n")
        original = "".join(lines[first_line - 1 : line]).rstrip("\r\n")
        texts = [joined(_changed(cells, changes, layout), layout) if changes else original for changes in versions]
        lines[first_line - 1 : line] = [""] * (line - first_line + 1)
        lines[line - 1] = "".join(text + newline for text in texts)
    return encoded_like(preview, lines)


def _changed(cells: list[str], changes: Cells, layout: Layout) -> list[str]:
    if layout.guards_formulas:
        changes = dict(zip(changes, formulas.guarded_names(list(changes.values())), strict=True))
    elif layout.delimiter == "\t" and not layout.quoted:
        changes = dict(zip(changes, safe_from_unquoting(pa.array(changes.values())).to_pylist(), strict=True))
    return [changes.get(column, cell) for column, cell in enumerate(cells)]


def _as_workbook(preview: Preview, layout: Layout, edits: RowEdits) -> bytes:
    """A copy of a row goes to the end."""
    book, sheet = opened_sheet(preview)
    numeric = {cell.column - 1 for row in sheet.iter_rows() for cell in row if type(cell.value) is int}
    deleted = set()
    for line, _, versions in _edited(lines_of(preview), layout, edits):
        if not versions:
            deleted.add(line)
        places = [line]
        for _ in versions[1:]:
            sheet.append([cell.value for cell in sheet[line]])
            places.append(sheet.max_row)
        for place, changes in zip(places, versions, strict=False):
            for column, text in changes.items():
                value = number_or_text(text) if column in numeric else text or None
                workbook.fill(sheet.cell(place, column + 1), value)
    _delete_rows(sheet, deleted)
    return workbook.saved(book)


def number_or_text(text: str) -> int | str | None:
    """For a place among whole numbers. It is a number only if that is spelled the same."""
    return int(text) if re.fullmatch("0|-?[1-9][0-9]{0,17}", text) else text or None


def _delete_rows(sheet: Any, deleted: set[int]) -> None:
    """openpyxl's own way moves all the rows below for each one, and leaves their formulas pointing at other rows."""
    from openpyxl.worksheet.cell_range import CellRange

    height, width = sheet.max_row, sheet.max_column
    gap = 0
    for line in range(1, height + 1):
        if line in deleted:
            gap += 1
        elif gap:
            sheet.move_range(CellRange(min_col=1, min_row=line, max_col=width, max_row=line), rows=-gap, translate=True)
    if gap:
        sheet.delete_rows(height - gap + 1, gap)
