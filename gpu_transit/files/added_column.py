"""Give a table's file back as it was, with one more column. An earlier column of that name is filled anew."""

import codecs
import csv
import io
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import pyarrow as pa

from gpu_transit.files import formulas, workbook
from gpu_transit.files.json_lines import write_json_lines
from gpu_transit.files.layout import Layout
from gpu_transit.files.parquet import is_parquet, write_parquet
from gpu_transit.files.preview import Preview
from gpu_transit.files.sheet import Sheet


class AddedColumn(NamedTuple):
    name: str
    key: int
    """The column by whose text a row is known."""
    cells: Mapping[str, str]
    """By that text. Other rows get an empty one."""

    def place(self, header: list[str] | None, width: int) -> int:
        return header.index(self.name) if header and self.name in header else width


def write_with_column(preview: Preview, sheet: Sheet, added: AddedColumn, stream: Any) -> None:
    """`sheet` is what was read from the preview's file."""
    if sheet.layout is None:
        _write_records(preview, sheet, added, stream)
    elif preview.file is preview.original:
        stream.write(_as_text(preview, sheet.layout, added))
    else:
        stream.write(_as_workbook(preview, sheet.layout, added))


def _write_records(preview: Preview, sheet: Sheet, added: AddedColumn, stream: Any) -> None:
    cells = pa.array([added.cells.get(key.strip()) for key in sheet.text(added.key).to_pylist()], pa.string())
    table = sheet.table.select([name for name in sheet.table.column_names if name != added.name])
    write_like(preview, table.append_column(added.name, cells), stream)


def write_like(preview: Preview, table: pa.Table, stream: Any) -> None:
    """As Parquet or JSON Lines, whichever the preview's file is."""
    writer = write_parquet if is_parquet(preview.head) else write_json_lines
    with writer(stream, table.schema) as append:
        append(table)


def _new_cells(lines: list[str], layout: Layout, added: AddedColumn) -> Iterator[tuple[int, list[str], str]]:
    """For the header and each row: the line that it ends on, its cells, and its new one."""
    for line, cells in layout.rows(lines):
        if line > layout.skip:
            key = cells[added.key].strip()
            yield line, cells, added.cells.get(key) or added.cells.get(key.removeprefix("'"), "")
        elif line == layout.skip and layout.header:
            yield line, cells, added.name


def _as_text(preview: Preview, layout: Layout, added: AddedColumn) -> bytes:
    lines = lines_of(preview)
    place = added.place(layout.header, layout.width)
    rows = list(_new_cells(lines, layout, added))
    new_cells = [cell for _, _, cell in rows]
    if layout.guards_formulas:
        new_cells = formulas.guarded_names(new_cells)
    for (line, cells, _), cell in zip(rows, new_cells, strict=True):
        text = lines[line - 1].rstrip("\r\n")
        ending = lines[line - 1].removeprefix(text)
        if place == layout.width:
            lines[line - 1] = text + joined(["", cell], layout) + ending
        else:
            first_line = line - "".join(cells).count("\n")
            lines[first_line - 1 : line] = [""] * (line - first_line + 1)
            lines[line - 1] = joined([*cells[:place], cell, *cells[place + 1 :]], layout) + ending
    return encoded_like(preview, lines)


def lines_of(preview: Preview) -> list[str]:
    return io.StringIO(preview.file.decoded(), newline="").readlines()


def encoded_like(preview: Preview, lines: list[str]) -> bytes:
    return "".join(lines).encode("utf-8-sig" if preview.head.startswith(codecs.BOM_UTF8) else "utf-8")


def joined(cells: list[str], layout: Layout) -> str:
    if not layout.quoted:
        return layout.delimiter.join(cells)
    text = io.StringIO()
    csv.writer(text, delimiter=layout.delimiter).writerow(cells)
    return text.getvalue().removesuffix("\r\n")


def opened_sheet(preview: Preview) -> tuple[Any, Any]:
    """A workbook to edit, and its sheet that was read."""
    from openpyxl import load_workbook

    book = load_workbook(io.BytesIO(preview.original.content()), rich_text=True)
    return book, book[workbook.main_sheet(workbook.read_sheets(preview.original), preview.is_header)]


def _as_workbook(preview: Preview, layout: Layout, added: AddedColumn) -> bytes:
    book, sheet = opened_sheet(preview)
    place = added.place(layout.header, layout.width)
    lines = lines_of(preview)
    for line, _, cell in _new_cells(lines, layout, added):
        workbook.fill(sheet.cell(line, place + 1), cell or None)
    return workbook.saved(book)
