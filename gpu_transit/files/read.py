"""The one reader behind every command: delimited text, JSON Lines or Parquet to an Arrow table."""

import csv
import itertools
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.json
import pyarrow.parquet

from gpu_transit.errors import InputError
from gpu_transit.files.layout import HeaderTest, Layout, sniff
from gpu_transit.files.source import PathLike, Source
from gpu_transit.threads import map_chunks

TableLike: TypeAlias = PathLike | pa.Table

MAX_LINE_BYTES = 1 << 22
_SAMPLE_BYTES = 1 << 18


@dataclass(frozen=True)
class Sheet:
    """A table as it was read, which remembers where its rows came from."""

    table: pa.Table
    name: str
    has_header: bool
    locate: Callable[[int], str] = lambda row: f"row {row + 1}"
    layout: Layout | None = None

    def error(self, row: int, message: str) -> InputError:
        return InputError(f"{self.name}, {self.locate(row)}: {message}")

    def text(self, column: int) -> pa.ChunkedArray:
        """A column as text without nulls."""
        values = self.table[column]
        try:
            cells = pc.fill_null(values.cast(pa.string()), "")
        except pa.ArrowException:
            name = self.table.column_names[column]
            raise InputError(f"{self.name}: column {name!r} holds {values.type}. It must hold text.") from None
        if self.layout is None:
            return cells
        if not self.layout.quoted:
            return map_chunks(_without_spreadsheet_quotes, cells)
        swallowed = pc.match_substring_regex(cells, rf"[\r\n].*\{self.layout.delimiter}")
        if pc.any(swallowed).as_py():
            row = pc.index(swallowed, True).as_py()
            raise self.error(row, "a quote mark is not closed, so the cell runs over several rows. Close or double it.")
        return cells


def _without_spreadsheet_quotes(cells: pa.Array) -> pa.Array:
    """A spreadsheet quotes just those cells of a TSV that hold a comma or a quote mark."""
    if not pc.any(pc.starts_with(cells, '"')).as_py():
        return cells
    quoted = pc.match_substring_regex(cells, r'^"([^"]|"")*(,|"")([^"]|"")*"$')
    return pc.if_else(quoted, pc.replace_substring(pc.utf8_slice_codeunits(cells, 1, -1), '""', '"'), cells)


def read_sheet(source: TableLike, is_header: HeaderTest) -> Sheet:
    """Read a table. `is_header` tells a text file's header from its data; every cell of one stays text."""
    if isinstance(source, pa.Table):
        return Sheet(source, "the table", has_header=True)
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"A {type(source).__name__} is not a table. Pass a path or an Arrow table.")
    file = Source(source)
    head = file.head(_SAMPLE_BYTES)
    if head.startswith(b"PAR1"):
        return Sheet(_read_parquet(file), file.name, has_header=True)
    if b"\0" in head:
        raise InputError(f"{file.name} is not UTF-8 text or Parquet. Save it as CSV or TSV in UTF-8.")
    sample = head.decode("utf-8-sig", "replace")
    if re.match(r'\s*\{\s*"[^"\t]*"\s*:', sample):
        return Sheet(_read_json_lines(file), file.name, has_header=True)
    return _read_delimited(file, sniff(sample, file.name, is_header))


def _read_parquet(file: Source) -> pa.Table:
    with file.open() as stream:
        try:
            return pyarrow.parquet.ParquetFile(pa.BufferReader(stream.read()) if file.codec else stream).read()
        except pa.ArrowInvalid as error:
            raise OSError(error) from None


def _read_json_lines(file: Source) -> pa.Table:
    def read(schema: pa.Schema | None = None) -> pa.Table:
        with file.open() as stream:
            options = pyarrow.json.ReadOptions(block_size=MAX_LINE_BYTES), pyarrow.json.ParseOptions(schema)
            return pyarrow.json.read_json(stream, *options)

    try:
        table = read()
        dates = [(field.name, pa.string()) for field in table.schema if pa.types.is_timestamp(field.type)]
        return read(pa.schema(dates)).select(table.column_names) if dates else table  # Arrow took text for dates
    except pa.ArrowInvalid as error:
        raise InputError(f"{file.name}: {error}. Write one JSON object a line, with the same types.") from None


def _read_delimited(file: Source, layout: Layout) -> Sheet:
    names = [str(column) for column in range(layout.width)]

    def on_ragged(row: pyarrow.csv.InvalidRow) -> str:
        return "error" if row.text.strip(layout.delimiter + " \t") else "skip"

    with file.open() as stream:
        try:
            table = pyarrow.csv.read_csv(
                stream,
                pyarrow.csv.ReadOptions(column_names=names, skip_rows=layout.skip, block_size=MAX_LINE_BYTES),
                pyarrow.csv.ParseOptions(
                    delimiter=layout.delimiter,
                    quote_char='"' if layout.quoted else False,
                    newlines_in_values=layout.quoted,
                    invalid_row_handler=on_ragged,
                ),
                pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
            )
        except pa.ArrowInvalid as error:
            raise _find_fault(file, layout, error) from None

    def locate(row: int) -> str:
        with file.text() as lines:
            rows = ((line, cells) for line, cells in layout.rows(lines) if line > layout.skip)
            data = ((line, cells) for line, cells in rows if [cell.strip() for cell in cells] != layout.header)
            line, cells = next(itertools.islice(data, row, None))
            return f"line {line - ''.join(cells).rstrip().count(chr(10))}"

    if layout.header:  # it comes again where files were joined
        table = _without_rows(table, layout.header)
        names = [
            name if name and name not in layout.header[:i] else f"{name}_{i + 1}"
            for i, name in enumerate(layout.header)
        ]
    table = _without_rows(table, [""] * layout.width)  # a spreadsheet's empty row
    return Sheet(table.rename_columns(names), file.name, layout.header is not None, locate, layout)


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
    with file.text() as lines:
        try:
            for line, cells in layout.rows(iter(lambda: lines.readline(MAX_LINE_BYTES), "")):
                if line <= layout.skip:
                    continue
                rows += 1
                if re.search("[\udc80-\udcff]", "".join(cells)):
                    return InputError(f"{file.name}, line {line}: the text is not UTF-8. Save the file as UTF-8.")
                if len(cells) != layout.width:
                    return InputError(
                        f"{file.name}, line {line}: expected {layout.width} columns and found {len(cells)}. "
                        "Mend or remove the line; if it is the last, the file may be cut off."
                    )
        except csv.Error:
            return InputError(f"{file.name}, line {line + 1}: a cell is too long. Look for an unclosed quote.")
    return InputError(f"{file.name}: {error}" if rows else f"{file.name} has a header and no rows. Add the rows.")


def read_terms(path: PathLike) -> list[str]:
    """A list with one term a line. Blank lines and comments (`# ...`) are skipped, and so is all after a tab."""
    file = Source(path)
    with file.text() as lines:
        cells = [line.split("\t")[0].strip() for line in lines]
    for number, cell in enumerate(cells, 1):
        if re.search("[\0\udc80-\udcff]", cell):
            raise InputError(f"{file.name}, line {number}: the text is not UTF-8. Save the file as UTF-8.")
    return [cell for cell in cells if cell and cell.split()[0] != "#"]
