"""The one reader behind every command: a file in any format, or a data frame, to Arrow tables."""

import os
import re
import sys
from collections.abc import Iterator
from typing import Any, Protocol, TypeAlias

import pyarrow as pa
import pyarrow.json
import pyarrow.parquet

from gpu_transit.errors import InputError
from gpu_transit.files import rdf
from gpu_transit.files.archive import is_archive
from gpu_transit.files.delimited import read_delimited
from gpu_transit.files.layout import MAX_LINE_BYTES, HeaderTest, sniff
from gpu_transit.files.sheet import Sheet, in_parts
from gpu_transit.files.source import PathLike, Source


class Frame(Protocol):
    """An Arrow table, or a data frame of pandas, Polars or cuDF."""

    @property
    def columns(self) -> Any: ...


TableLike: TypeAlias = PathLike | Frame

_SAMPLE_BYTES = 1 << 18
_SAMPLE_LINES = 8  # at least, however long they are


def read_sheet(source: TableLike | Source, is_header: HeaderTest) -> Sheet:
    """Read a table. `is_header` tells a text file's header from its data; every cell of one stays text."""
    sheet, tables = _open(source, is_header, whole=True)
    return sheet.part(pa.concat_tables(tables), 0)


def read_sheets(source: TableLike | Source, is_header: HeaderTest, rows: int) -> Iterator[Sheet]:
    """The same, `rows` rows at a time, for a file that need not fit in memory."""
    sheet, tables = _open(source, is_header, whole=False)
    for number, table in enumerate(in_parts(tables, rows)):
        yield sheet.part(table, number * rows)


def estimate_rows(source: pa.Table | Source) -> int | None:
    """For showing progress: a text file is taken to go on as it starts. None for a pipe."""
    if not isinstance(source, Source):
        return len(source)
    if source.size is None:
        return None
    with source.open() as stream:
        head, taken = stream.read(1 << 23), source.position()
    if head.startswith(b"PAR1"):
        return None if source.codec else pyarrow.parquet.read_metadata(source.path).num_rows
    return head.count(b"\n") * source.size // max(taken, 1)


def is_json(sample: bytes) -> bool:
    return bool(re.match(rb'(\xef\xbb\xbf)?\s*\{\s*"[^"\t\n]*"\s*:', sample))


def is_frame_of(library: str, value: object) -> bool:
    return isinstance(value, getattr(sys.modules.get(library), "DataFrame", ()))


def opened(source: TableLike | Source) -> pa.Table | Source:
    """Something that can be read more than once."""
    if isinstance(source, str | os.PathLike):
        return Source(source)
    return source if isinstance(source, Source) else _as_arrow(source)


def _open(source: TableLike | Source, is_header: HeaderTest, whole: bool) -> tuple[Sheet, Iterator[pa.Table]]:
    if not isinstance(file := opened(source), Source):
        return Sheet(pa.table({}), "the table"), iter([file])
    head, sheet = file.head(_SAMPLE_BYTES), Sheet(pa.table({}), file.name)
    if head.startswith(b"PAR1"):
        return sheet, _read_parquet(file, whole)
    if is_archive(file):
        raise InputError(
            f"{file.name} is a workbook, a model, a shard or some other ZIP archive. Give a table, such as CSV."
        )
    if b"\0" in head:
        raise InputError(f"{file.name} is not UTF-8 text or Parquet. Save it as CSV or TSV in UTF-8.")
    if is_json(head):
        return sheet, _read_json_lines(file, whole)
    if syntax := rdf.syntax_of(head):
        return Sheet(sheet.table, file.name, format="RDF"), iter([rdf.read_hierarchy(file, syntax)])
    return read_delimited(file, sniff(_first_lines(file, head), file.name, is_header), whole)


def _first_lines(file: Source, head: bytes) -> str:
    size = _SAMPLE_BYTES
    while len(head) == size <= MAX_LINE_BYTES and max(head.count(b"\n"), head.count(b"\r")) < _SAMPLE_LINES:
        head = file.head(size := size * 16 + 1)
    if len(head) == size:  # the last line is cut short
        head = head[: max(head.rfind(b"\n"), head.rfind(b"\r")) + 1]
        if not head:
            raise InputError(f"{file.name}, line 1: the line is over 64 MiB. Check the line endings.")
    return head.decode("utf-8-sig", "replace")


def _as_arrow(frame: Any) -> pa.Table:
    try:
        if is_frame_of("pandas", frame):
            return pa.Table.from_pandas(frame, preserve_index=all(frame.index.names)).replace_schema_metadata()
        if is_frame_of("cudf", frame):
            return frame.to_arrow(preserve_index=False).replace_schema_metadata()
        if hasattr(frame, "__arrow_c_stream__"):
            table = frame if isinstance(frame, pa.Table) else pa.table(frame)
            return pa.table([_without_views(column) for column in table.columns], names=table.column_names)
    except (pa.ArrowException, ValueError) as error:
        raise InputError(f"The table cannot be read: {error.args[-1]}. Give each column one name and type.") from None
    raise InputError(
        f"A {type(frame).__name__} is not a table. Pass a path, or an Arrow, pandas, Polars or cuDF table."
    )


def _without_views(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Polars gives string views, which few of Arrow's functions take."""
    if pa.types.is_dictionary(column.type) and pa.types.is_string_view(column.type.value_type):
        column = column.cast(pa.dictionary(column.type.index_type, pa.large_string()))
    return column.cast(pa.large_string()) if pa.types.is_string_view(column.type) else column


def _read_parquet(file: Source, whole: bool) -> Iterator[pa.Table]:
    with file.seekable() as stream:
        try:
            reader = pyarrow.parquet.ParquetFile(stream, pre_buffer=False, buffer_size=1 << 20)
            yield reader.schema_arrow.empty_table()
            held = 0
            for batch in reader.iter_batches():  # a small file can hold any number of repeated rows
                held += batch.nbytes
                file.require_room(max(held, 4 * reader.metadata.num_rows * batch.num_columns) if whole else 0)
                yield pa.table(batch)
        except pa.ArrowInvalid as error:
            raise OSError(error) from None


def _read_json_lines(file: Source, whole: bool) -> Iterator[pa.Table]:
    """When the file is streamed, its first 64 MiB decide the columns and their types."""
    reading = pyarrow.json.ReadOptions(block_size=MAX_LINE_BYTES)

    def read(schema: pa.Schema | None = None) -> Iterator[pa.Table]:
        with file.guarded() as stream:
            if whole:
                yield pyarrow.json.read_json(stream, reading, pyarrow.json.ParseOptions(schema))
            else:
                yield from map(pa.table, pyarrow.json.open_json(stream, reading, pyarrow.json.ParseOptions(schema)))

    try:
        first = next(tables := read())
        if dates := [(field.name, pa.string()) for field in first.schema if pa.types.is_timestamp(field.type)]:
            yield from (table.select(first.column_names) for table in read(pa.schema(dates)))  # they were text
        else:
            yield first
            yield from tables
    except pa.ArrowInvalid as error:
        raise InputError(f"{file.name}: {error}. Write one JSON object a line, with the same types.") from None
