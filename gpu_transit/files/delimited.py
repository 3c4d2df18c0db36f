"""Read text with tabs, commas or the like, and name the line where that fails."""

import csv
import itertools
import re
from collections.abc import Iterator
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from gpu_transit.errors import InputError
from gpu_transit.files.layout import MAX_LINE_BYTES, Layout
from gpu_transit.files.sheet import Sheet
from gpu_transit.files.source import Source
from gpu_transit.threads import map_chunks

_BLOCK_BYTES = 1 << 22  # a line must fit in a block, and threads share the work by blocks


def read_delimited(file: Source, layout: Layout, whole: bool) -> tuple[Sheet, Iterator[pa.Table]]:
    """A sheet with no rows, and its rows in parts. `whole` makes that one part, which all cores parse."""

    def locate(row: int) -> str:
        with file.text() as lines:
            rows = ((line, cells) for line, cells in layout.rows(lines) if line > layout.skip)
            data = ((line, cells) for line, cells in rows if [cell.strip() for cell in cells] != layout.header)
            line, cells = next(itertools.islice(data, row, None))
            return f"line {line - ''.join(cells).rstrip().count(chr(10))}"

    published = layout.published
    sheet = Sheet(pa.table({}), file.name, bool(layout.header or published), locate, layout)
    # Most of a published file is dropped, so it is never held whole.
    tables = (_tidied(table, layout) for table in _parse(file, layout, whole and not published))
    if not published:
        return sheet, tables
    if published.name == "ConceptNet":
        sheet = replace(sheet, locate=lambda row: f"/r/IsA row {row + 1}")
    return replace(sheet, format=published.name), published.convert(tables)


def _parse(file: Source, layout: Layout, whole: bool) -> Iterator[pa.Table]:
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
            if block_bytes == MAX_LINE_BYTES or not re.search("straddl|too small|too short", str(error)):
                raise _find_fault(file, layout, error) from None


def _parse_in_blocks(file: Source, layout: Layout, whole: bool, block_bytes: int) -> Iterator[pa.Table]:
    def on_ragged(row: pyarrow.csv.InvalidRow) -> str:
        return "error" if row.text.strip(layout.delimiter + " \t") else "skip"

    names = [str(column) for column in range(layout.width)]
    wanted = names[: len(layout.published.columns)] if layout.published else names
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
    if layout.published:
        return table.rename_columns(layout.published.columns)
    if not (header := layout.header):
        return table
    names = [name if name and name not in header[:i] else f"{name}_{i + 1}" for i, name in enumerate(header)]
    return _without_rows(table, header).rename_columns(names)  # the header comes again where files were joined


def _without_rows(table: pa.Table, unwanted: list[str]) -> pa.Table:
    matches = True
    for column, cell in zip(table.columns[::-1], unwanted[::-1], strict=True):
        matches = pc.and_(matches, pc.equal(map_chunks(pc.utf8_trim_whitespace, column), cell))
        if not pc.any(matches).as_py():
            return table
    return table.filter(pc.invert(matches))


def _find_fault(file: Source, layout: Layout, error: Exception) -> InputError:
    """Arrow's threads do not count lines, so read again, slowly, up to the first that is wrong."""
    line, rows = layout.skip, 0
    try:
        for line, cells in layout.rows(checked_lines(file)):
            if line > layout.skip and len(cells) != layout.width:
                return InputError(
                    f"{file.name}, line {line}: expected {layout.width} columns and found {len(cells)}. "
                    "Mend or remove the line; if it is the last, the file may be cut off."
                )
            rows += line > layout.skip
    except csv.Error:
        return InputError(f"{file.name}, line {line + 1}: a cell is too long. Look for an unclosed quote.")
    return InputError(f"{file.name}: {error}" if rows else f"{file.name} has a header and no rows. Add the rows.")


def checked_lines(file: Source) -> Iterator[str]:
    """The lines of a file, up to one that is too long or not text."""
    with file.text() as lines:
        for number, line in enumerate(iter(lambda: lines.readline(MAX_LINE_BYTES), ""), 1):
            if len(line) == MAX_LINE_BYTES:
                raise InputError(f"{file.name}, line {number}: the line is over 64 MiB. Check the line endings.")
            if not line.isascii() and re.search("[\udc80-\udcff]", line):
                raise InputError(f"{file.name}, line {number}: the text is not UTF-8. Save the file as UTF-8.")
            yield line
