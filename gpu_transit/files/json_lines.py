"""Read and write JSON Lines: one object a line."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json

from gpu_transit.errors import InputError
from gpu_transit.files.sheet import Append
from gpu_transit.files.source import MAX_LINE_BYTES, Source, checked_lines

_BATCH_ROWS = 1 << 16
_MOST_DIGITS = 76


def _plain(value: object) -> object:
    is_whole = isinstance(value, Decimal) and value.as_tuple().exponent == 0
    return int(str(value)) if is_whole else str(value)


to_json = json.JSONEncoder(ensure_ascii=False, default=_plain).encode


def is_json(head: bytes) -> bool:
    return bool(re.match(rb'(\xef\xbb\xbf)?\s*\{\s*"[^"\t\n]*"\s*:', head))


def read_json_lines(file: Source, whole: bool) -> Iterator[pa.Table]:
    """When the file is streamed, its first 64 MiB decide the columns and their types."""
    try:
        tables = _parse(file, whole)
        first = next(tables)
        if exact := _exact_types(first):
            yield from (table.select(first.column_names) for table in _parse(file, whole, pa.schema(exact)))
        else:
            yield first
            yield from tables
    except pa.ArrowInvalid as error:
        raise _find_fault(file, error) from None


def _exact_types(table: pa.Table) -> dict[str, pa.DataType]:
    """For the columns that Arrow's guess changes: it takes text for dates, and long whole numbers for floats."""
    exact = {}
    for name, column in zip(table.column_names, table.columns, strict=True):
        if pa.types.is_timestamp(column.type):
            exact[name] = pa.string()
        elif pa.types.is_floating(column.type):
            is_long = 2**53 <= (pc.max(pc.abs(column)).as_py() or 0) < 10**_MOST_DIGITS
            if is_long and pc.all(pc.equal(pc.floor(column), column)).as_py():
                exact[name] = pa.decimal256(_MOST_DIGITS)
    return exact


def _find_fault(file: Source, error: Exception) -> InputError:
    remedy = "Write one JSON object a line, with the same types."
    for number, line in enumerate(checked_lines(file), 1):
        try:
            json.loads(line.strip() or "{}")
        except (ValueError, RecursionError) as fault:
            return file.error_at(number, f"this is not JSON ({getattr(fault, 'msg', fault)}). {remedy}")
    return InputError(f"{file.name}: {error}. {remedy}")


def _parse(file: Source, whole: bool, known_types: pa.Schema | None = None) -> Iterator[pa.Table]:
    reading = pyarrow.json.ReadOptions(block_size=MAX_LINE_BYTES)
    parsing = pyarrow.json.ParseOptions(known_types)
    with file.guarded() as stream:
        if whole:
            yield pyarrow.json.read_json(stream, reading, parsing)
        else:
            yield from map(pa.table, pyarrow.json.open_json(stream, reading, parsing))


@contextmanager
def write_json_lines(stream: Any, schema: pa.Schema) -> Iterator[Append]:
    def append(table: pa.Table) -> None:
        for batch in table.to_batches(_BATCH_ROWS):
            stream.write("".join(to_json(row) + "\n" for row in batch.to_pylist()).encode())

    yield append
