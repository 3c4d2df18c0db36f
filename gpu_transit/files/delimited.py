"""Read text with tabs, commas or the like. A failure to read names its line."""

import csv
import itertools
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from gpu_transit.errors import InputError
from gpu_transit.files import formulas
from gpu_transit.files.delimited_text import without_spreadsheet_quotes
from gpu_transit.files.layout import DELIMITERS, Layout, find_header
from gpu_transit.files.preview import Preview
from gpu_transit.files.sheet import UNCLOSED_QUOTE, Sheet, SheetParts
from gpu_transit.files.source import MAX_LINE_BYTES, Source, checked_lines
from gpu_transit.threads import map_chunks, parallel_map

_BLOCK_BYTES = 1 << 22  # a line must fit in a block, and threads share the work by blocks
_LINE_EXCEEDS_BLOCK = "straddl|too small|too short"  # in Arrow's messages
_RAGGED = "columns and found"
_NOT_TABLES = {
    r"<(!doctype|html|head|body)[\s>]": "a web page, not a table. Download the data file again",
    r"<\?xml\s": "XML, and not RDF/XML. Save it as that, or as a table",
    r'<doc id="': "text, not a table. Run `gpu-transit extract` on it first",
}


def choose_layout(preview: Preview) -> Layout:
    file = preview.file
    if not preview.text.strip(DELIMITERS + " \r\n"):
        raise InputError(f"{file.name} is empty. Give a table with at least one row.")
    first_line = next((number for number, line in enumerate(preview.lines, 1) if line.strip()), 1)
    for start, message in _NOT_TABLES.items():
        if re.match(rf"\s*{start}", preview.text, re.IGNORECASE):
            raise file.error_at(first_line, f"this is {message}.")
    if not preview.layouts:
        remedy = "If it is no failed download, separate its columns by tabs or commas, or a path's names by >"
        raise file.error_at(first_line, f"the file has one column. {remedy}.")
    return find_header(preview.layouts[0], preview.lines, preview.is_header)


def read_delimited(file: Source, layout: Layout, whole: bool) -> SheetParts:
    """`whole` makes the rows one part, which all cores parse."""
    tables = _parse(file, layout, whole)
    try:
        tables = itertools.chain(list(itertools.islice(tables, 2)), tables)
    except InputError as error:
        if layout.quoted or _RAGGED not in str(error) or not _needs_quotes(file, layout):
            raise
        return read_delimited(file, replace(layout, quoted=True), whole)
    has_names = bool(layout.header or layout.leading_names)
    left_out = {"row above the header": layout.rows_above} if layout.rows_above else {}
    sheet = Sheet(pa.table({}), file.name, has_names, partial(_error_in, file, layout), layout, left_out)
    return SheetParts(sheet, (_tidied(table, layout) for table in tables))


def _needs_quotes(file: Source, layout: Layout) -> bool:
    """Whether the first row of a TSV that does not fit is part of a quoted cell, with a tab or a line break in it."""
    previous = ""
    for line in itertools.islice(checked_lines(file), layout.skip, None):
        if line.strip() and line.count("\t") != layout.width - 1:
            return any(re.search(r'(^|\t)"([^"\t]|"")*[\t\n]', one) for one in (previous, line))
        previous = line
    return False


def _error_in(file: Source, layout: Layout, row: int, message: str) -> InputError:
    with file.text() as lines:
        rows = ((line, cells) for line, cells in layout.rows(lines) if line > layout.skip)
        data = ((line, cells) for line, cells in rows if [cell.strip() for cell in cells] != layout.header)
        last_line, cells = next(itertools.islice(data, row, None))
    line_breaks = "".join(cells).rstrip().count("\n")
    return file.error_at(last_line - line_breaks, message)


def _parse(file: Source, layout: Layout, whole: bool) -> Iterator[pa.Table]:
    """A long line makes it start again with the largest blocks, passing over the rows that it has given."""
    done = 0
    for block_bytes in (_BLOCK_BYTES, MAX_LINE_BYTES):
        seen = 0
        try:
            for table in _parse_in_blocks(file, layout, whole, block_bytes):
                yield table[done - seen :]
                seen += len(table)
                done = max(done, seen)
            return
        except pa.ArrowInvalid as error:
            if block_bytes == MAX_LINE_BYTES or not re.search(_LINE_EXCEEDS_BLOCK, str(error)):
                raise _find_fault(file, layout, error) from None


def _parse_in_blocks(file: Source, layout: Layout, whole: bool, block_bytes: int) -> Iterator[pa.Table]:
    def on_ragged(row: pyarrow.csv.InvalidRow) -> str:
        return "error" if row.text.strip(layout.delimiter + " \t") else "skip"

    names = [str(column) for column in range(layout.width)]
    wanted = names[: len(layout.leading_names)] if layout.leading_names else names
    options = (
        pyarrow.csv.ReadOptions(column_names=names, skip_rows=layout.skip, block_size=block_bytes),
        pyarrow.csv.ParseOptions(
            delimiter=layout.delimiter,
            quote_char='"' if layout.quoted else False,
            newlines_in_values=layout.quoted,
            invalid_row_handler=on_ragged,
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(wanted, pa.string()), include_columns=wanted),
    )
    with file.guarded() as stream:
        if whole:
            yield pyarrow.csv.read_csv(stream, *options)
        else:
            reader = pyarrow.csv.open_csv(stream, *options)
            yield reader.schema.empty_table()
            yield from (pa.table(batch) for batch in reader)


def _tidied(table: pa.Table, layout: Layout) -> pa.Table:
    table = _without_rows(table, [""] * table.num_columns)  # a spreadsheet's empty row
    if not layout.quoted:
        table = pa.table([map_chunks(without_spreadsheet_quotes, one) for one in table.columns], table.column_names)
    if layout.leading_names:
        return table.rename_columns(layout.leading_names)
    names = table.column_names
    if layout.header:
        table = _without_rows(table, layout.header)  # the header comes again where files were joined
        names = _distinct(layout.header)
    if layout.guards_formulas:
        return pa.table(parallel_map(formulas.restored, table.columns), names=formulas.restored_names(names))
    return table.rename_columns(names)


def _distinct(header: list[str]) -> list[str]:
    """An empty or repeated name gains its column's number."""
    return [name if name and name not in header[:i] else f"{name}_{i + 1}" for i, name in enumerate(header)]


def _without_rows(table: pa.Table, unwanted: list[str]) -> pa.Table:
    matches = True
    for column, cell in zip(table.columns[::-1], unwanted[::-1], strict=True):
        matches = pc.and_(matches, pc.equal(map_chunks(pc.utf8_trim_whitespace, column), cell))
        if not pc.any(matches).as_py():
            return table
    return table.filter(pc.invert(matches))


def _find_fault(file: Source, layout: Layout, error: Exception) -> InputError:
    """Arrow's threads do not count lines, so read again, slowly, up to the first that is wrong."""
    line = layout.skip
    try:
        for line, cells in layout.rows(checked_lines(file)):
            if line > layout.skip and len(cells) != layout.width:
                if breaks := "".join(cells).rstrip().count("\n"):
                    return file.error_at(line - breaks, UNCLOSED_QUOTE)
                remedy = "Mend or remove the line; if it is the last, the file may be cut off."
                return file.error_at(line, f"expected {layout.width} {_RAGGED} {len(cells)}. {remedy}")
    except csv.Error:
        return file.error_at(line + 1, "a cell is too long. Look for an unclosed quote.")
    if line <= layout.skip:
        return InputError(f"{file.name} has a header and no rows. Add the rows.")
    return InputError(f"{file.name}: {error}")
