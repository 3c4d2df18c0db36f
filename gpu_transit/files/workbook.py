"""Spreadsheets' workbooks. A sheet is read as the text that it would be saved as, so that the same rules apply."""

import datetime
import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import pyarrow as pa

from gpu_transit.errors import InputError, TransitError
from gpu_transit.files.archive import UNREADABLE, is_archive
from gpu_transit.files.delimited_text import tsv_lines
from gpu_transit.files.json_lines import to_json
from gpu_transit.files.layout import HEADER_ROWS, HeaderTest
from gpu_transit.files.sheet import Append
from gpu_transit.files.source import MAX_RATIO, RATIO_FROM, Source
from gpu_transit.wording import UNPRINTABLE

MAX_ROWS = (1 << 20) - 1  # below the header

_XLS = b"\xd0\xcf\x11\xe0"
_CELL_BYTES = 100  # in the reader's grid, and then as a Python object
_LAST_CELL = rb'<(?:\w+:)?dimension ref="(?:\w+:)?([A-Z]+)(\d+)"'


def is_workbook(file: Source) -> bool:
    if is_archive(file):
        with file.seekable() as stream, suppress(*UNREADABLE):
            return not {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}.isdisjoint(
                zipfile.ZipFile(stream).namelist()
            )
    return file.head(len(_XLS)) == _XLS


def as_tsv(file: Source, is_header: HeaderTest) -> tuple[Source, dict[str, int]]:
    """One sheet, with a line for each of its rows, and an account of the others."""
    sheets = read_sheets(file)
    rows = sheets[main_sheet(sheets, is_header)] if sheets else [[""]]
    columns = [pa.array(cells, pa.string()) for cells in zip(*rows, strict=True)]
    if len(columns) == 1:  # so that a comma is never taken for the separator
        columns.append(pa.repeat("", len(rows)))
    text = tsv_lines(pa.record_batch(columns, names=list(map(str, range(len(columns)))))).to_pybytes()
    return Source(file.name, held=text), {"sheet of the workbook": len(sheets) - 1} if len(sheets) > 1 else {}


def read_sheets(file: Source) -> dict[str, list[list[str]]]:
    """The rows of each sheet that has any, from cell A1 on. A formula gives the value that was saved with it."""
    from python_calamine import CalamineError, CalamineWorkbook

    content = file.content()
    try:
        if is_archive(file):
            _check_size(file, zipfile.ZipFile(io.BytesIO(content)))
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
            for name in book.sheet_names
        }
    except TransitError:
        raise
    except (CalamineError, *UNREADABLE) as error:
        raise InputError(f"{file.name} is no workbook that can be read ({error}). Save it again as .xlsx.") from None
    return {name: [list(map(_text, row)) for row in rows] for name, rows in sheets.items() if rows}


def main_sheet(sheets: dict[str, list[list[str]]], is_header: HeaderTest) -> str:
    """The first that has a header, or else the first."""

    def has_header(name: str) -> bool:
        rows = sheets[name][: 2 * HEADER_ROWS]
        return any(is_header(cells, rows[number + 1 :]) for number, cells in enumerate(rows[:HEADER_ROWS]))

    return next(filter(has_header, sheets), next(iter(sheets)))


def _check_size(file: Source, archive: zipfile.ZipFile) -> None:
    members = archive.infolist()
    if sum(one.file_size for one in members) > max(RATIO_FROM, MAX_RATIO * sum(one.compress_size for one in members)):
        raise InputError(f"{file.name} unpacks to over {MAX_RATIO} times its size. Save its sheet as CSV.")
    for member in members:
        if last := re.search(_LAST_CELL, archive.open(member).read(1 << 12)):
            columns = sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(last[1])))
            file.require_room(columns * int(last[2]) * _CELL_BYTES)


def _text(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.15g}"  # a spreadsheet's own precision
    return value.isoformat() if isinstance(value, datetime.date | datetime.time) else str(value)


@contextmanager
def write_xlsx(stream: Any, schema: pa.Schema) -> Iterator[Append]:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    tables: list[pa.Table] = []

    def append(table: pa.Table) -> None:
        tables.append(table)
        if sum(map(len, tables)) > MAX_ROWS:
            raise InputError(f"A workbook's sheet holds {MAX_ROWS:,} rows, and there are more. Write .tsv or .parquet.")

    yield append
    book = Workbook(write_only=True)
    sheet = book.create_sheet("Sheet1")
    sheet.freeze_panes = "A2"
    rows = (zip(*(column.to_pylist() for column in table.columns), strict=True) for table in tables)
    for row in (schema.names, *(row for some in rows for row in some)):
        sheet.append([fill(WriteOnlyCell(sheet), value) for value in row])
    stream.write(saved(book))


def fill(cell: Any, value: object) -> Any:
    """Text stays text, whatever it starts with. So does a number with more digits than a spreadsheet keeps."""
    if value is None or isinstance(value, float) or (isinstance(value, int) and abs(value) < 10**15):
        cell.value = value
        return cell
    text = to_json(value) if isinstance(value, list | dict) else str(value)
    cell.value = re.sub(f"{UNPRINTABLE}|_(?=x[0-9A-Fa-f]{{4}}_)", lambda match: f"_x{ord(match[0]):04X}_", text)
    cell.data_type = "s"
    return cell


def saved(book: Any) -> bytes:
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()
