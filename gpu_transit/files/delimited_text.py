"""Write TSV and CSV, and the quoting that a TSV cell may have."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from gpu_transit.files import formulas
from gpu_transit.files.json_lines import to_json
from gpu_transit.files.sheet import Append
from gpu_transit.threads import map_ahead, parallel_map

_WRITTEN_ROWS = 1 << 16
_QUOTED_BY_A_SPREADSHEET = r'^"([^"]|"")*(,|"")([^"]|"")*"$'


def without_spreadsheet_quotes(cells: pa.Array) -> pa.Array:
    """A spreadsheet quotes just those cells of a TSV that hold a comma or a quote mark."""
    if not pc.any(pc.starts_with(cells, '"')).as_py():
        return cells
    unquoted = pc.replace_substring(pc.utf8_slice_codeunits(cells, 1, -1), '""', '"')
    return pc.if_else(pc.match_substring_regex(cells, _QUOTED_BY_A_SPREADSHEET), unquoted, cells)


def safe_from_unquoting(cells: pa.Array) -> pa.Array:
    """Text that the reader would take for such a cell is quoted in earnest."""
    if not pc.any(pc.starts_with(cells, '"')).as_py():
        return cells
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(cells, '"', '""'), '"', "")
    return pc.if_else(pc.match_substring_regex(cells, _QUOTED_BY_A_SPREADSHEET), quoted, cells)


@contextmanager
def write_tsv(stream: Any, schema: pa.Schema) -> Iterator[Append]:
    """Arrow's writer refuses a quote mark in an unquoted cell, so the lines are joined here."""

    def append(table: pa.Table) -> None:
        for text in map_ahead(tsv_lines, table.to_batches(_WRITTEN_ROWS)):
            stream.write(text)

    header = "\t".join(" ".join(name.split()) for name in schema.names)
    stream.write(f"{header}\n".encode())
    yield append


def tsv_lines(batch: pa.RecordBatch) -> pa.Buffer:
    columns = [pc.fill_null(column.cast(pa.string()), "") for column in _nested_as_json(batch).columns]
    columns = list(map(safe_from_unquoting, columns))
    text = _join_lines(columns)
    separators = np.count_nonzero(np.frombuffer(text, np.uint8) <= ord("\r"))
    if separators == len(columns) * len(batch):  # so no cell holds one
        return text
    return _join_lines([pc.replace_substring_regex(column, "[\t\r\n]", " ") for column in columns])


def _join_lines(columns: list[pa.Array]) -> pa.Buffer:
    rows = pc.binary_join_element_wise(*columns, "\t")
    lines = pc.binary_join_element_wise(rows, "", "\n")
    return pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "")[0].as_buffer()


@contextmanager
def write_csv(stream: Any, schema: pa.Schema) -> Iterator[Append]:
    with pyarrow.csv.CSVWriter(stream, _csv_cells(schema.empty_table()).schema) as writer:
        yield lambda table: writer.write(_csv_cells(table))


def _csv_cells(table: pa.Table) -> pa.Table:
    def guard(column: pa.ChunkedArray) -> pa.ChunkedArray:
        return formulas.guarded(column) if _is_text(column.type) else column

    columns = parallel_map(guard, _nested_as_json(table).columns)
    return pa.table(columns, names=formulas.guarded_names(table.column_names))


def _is_text(kind: pa.DataType) -> bool:
    if pa.types.is_dictionary(kind):
        return _is_text(kind.value_type)
    is_string = kind in (pa.string(), pa.large_string(), pa.string_view())
    return is_string or kind in (pa.binary(), pa.large_binary()) or pa.types.is_fixed_size_binary(kind)


def _nested_as_json(table: Any) -> Any:
    """Lists and records, which Parquet and JSON input may carry along, as JSON text."""
    for index, field in enumerate(table.schema):
        if pa.types.is_nested(field.type):
            cells = pa.array(map(to_json, table[index].to_pylist()), pa.string())
            table = table.set_column(index, field.name, cells)
    return table
