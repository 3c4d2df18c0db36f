"""From a file in any table format, or a data frame, to Arrow tables."""

import os
from dataclasses import replace
from typing import TypeAlias

import pyarrow as pa

from gpu_transit.errors import InputError
from gpu_transit.files.archive import is_archive
from gpu_transit.files.delimited import choose_layout, read_delimited
from gpu_transit.files.frames import Frame, as_arrow
from gpu_transit.files.json_lines import is_json, read_json_lines
from gpu_transit.files.layout import HeaderTest
from gpu_transit.files.parquet import count_parquet_rows, is_parquet, read_parquet
from gpu_transit.files.preview import Preview
from gpu_transit.files.sheet import Sheet, SheetParts
from gpu_transit.files.source import PathLike, Source, not_text

TableLike: TypeAlias = PathLike | Frame

FRAME_NAME = "the table"

_ESTIMATE_BYTES = 1 << 23


def opened(source: TableLike | Source) -> pa.Table | Source:
    """Something that can be read more than once."""
    if isinstance(source, str | os.PathLike):
        return Source(source)
    return source if isinstance(source, Source) else as_arrow(source)


def read_sheet(path: PathLike | Source, is_header: HeaderTest) -> Sheet:
    """Read a whole table. `is_header` tells a text file's header from its data; every cell of one stays text."""
    return read_table(Preview(opened(path), is_header), whole=True).joined()


def read_table(preview: Preview, whole: bool) -> SheetParts:
    """`whole` says that all the rows will be held at once."""
    file = preview.file
    if is_parquet(preview.head):
        return SheetParts.named(file.name, read_parquet(file, whole))
    if is_archive(file):
        raise InputError(f"{file.name} is a model, a shard or some other ZIP archive. Give a table, such as CSV.")
    if preview.is_binary:
        raise not_text(file, preview.head)
    if is_json(preview.head):
        return SheetParts.named(file.name, read_json_lines(file, whole))
    sheet, tables = read_delimited(file, choose_layout(preview), whole)
    return SheetParts(replace(sheet, left_out={**sheet.left_out, **preview.left_out}), tables)


def estimate_rows(source: pa.Table | Source) -> int | None:
    """For showing progress: a text file is taken to go on as it starts. None for a pipe."""
    if not isinstance(source, Source):
        return len(source)
    if source.size is None:
        return None
    with source.open() as stream:
        head = stream.read(_ESTIMATE_BYTES)
        bytes_on_disk = source.position()
    if is_parquet(head):
        return count_parquet_rows(source)
    return head.count(b"\n") * source.size // max(bytes_on_disk, 1)
