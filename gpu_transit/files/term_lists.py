"""Lists of terms: one a line, or a column of a table."""

import re

import pyarrow as pa

from gpu_transit.events import log
from gpu_transit.files.delimited_text import without_spreadsheet_quotes
from gpu_transit.files.json_lines import is_json
from gpu_transit.files.parquet import is_parquet
from gpu_transit.files.preview import Preview
from gpu_transit.files.read import opened, read_sheet
from gpu_transit.files.source import PathLike, Source, checked_lines, not_text

_HEADER = r'[\s"]*(terms?|hyponyms?|instances?|vocabulary|quer(y|ies)|stop[ _-]?concepts?)[\s"]*'
_TITLE_LINES = 5
_HELD_PER_BYTE = 20  # once each line is a Python string


def read_terms(path: PathLike | Source) -> list[str]:
    """Blank lines, comments (`# ...`) and a header are skipped. Without a header, so is all after a tab."""
    preview = Preview(opened(path), _is_header)
    file, head = preview.file, preview.head
    if is_parquet(head) or is_json(head):
        return _read_term_column(file)
    if b"\0" in head:
        raise not_text(file, head)
    with file.guarded() as stream:  # only to refuse a list that never ends
        size = sum(map(len, iter(lambda: stream.read(1 << 22), b"")))
    file.require_room(_HELD_PER_BYTE * size)
    lines = [line.rstrip("\r\n") for line in checked_lines(file)]
    start = 0
    for number, line in enumerate(lines[:_TITLE_LINES]):
        cells = [cell for cell in re.split("[\t;,]", line) if cell.strip()]
        # Further down, "term" is a term, unless an empty row sets a title apart from it.
        may_be_header = not any(map(_is_term, lines[:number])) or not lines[number - 1].strip("\t;, ")
        if _names_terms(cells) and len(cells) > 1:
            return _read_term_column(file)
        if _names_terms(cells) and may_be_header:
            log.info(f"{file.name}: line {number + 1}, {cells[0]!r}, is read as a header.")
            start = number + 1
            break
    cells = [line.split("\t")[0].strip().rstrip(";,") for line in lines[start:] if _is_term(line)]
    unquoted = without_spreadsheet_quotes(pa.array(cells, pa.string())).to_pylist()
    return [cell for cell in unquoted if cell]


def _is_term(line: str) -> bool:
    return bool(line.strip("\t;, ")) and line.split()[:1] != ["#"]


def _names_terms(cells: list[str]) -> bool:
    return any(re.fullmatch(_HEADER, cell, re.IGNORECASE) for cell in cells)


def _is_header(cells: list[str], below: list[list[str]]) -> bool:
    return _names_terms(cells)


def _read_term_column(file: Source) -> list[str]:
    sheet = read_sheet(file, _is_header)
    column = next((i for i, name in enumerate(sheet.table.column_names) if _names_terms([name])), 0)
    return [cell.strip() for cell in sheet.text(column).to_pylist() if cell.strip()]
