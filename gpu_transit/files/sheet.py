"""A table as it was read, which remembers where its rows came from."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from gpu_transit.errors import InputError
from gpu_transit.files.layout import Layout

UNCLOSED_QUOTE = "a quote mark is not closed, so the cell runs over several rows. Close or double it."

Append = Callable[[pa.Table], None]
Writer = Callable[[Any, pa.Schema], AbstractContextManager[Append]]
"""Opens a stream for a schema, and gives a function that appends a table."""


@dataclass(frozen=True)
class Sheet:
    table: pa.Table
    name: str
    has_header: bool = True
    error_in: Callable[[int, str], InputError] | None = None
    """Makes the error for a row, if the file can point to it better than by its number."""
    layout: Layout | None = None
    left_out: Mapping[str, int] = field(default_factory=dict)
    """What the file holds beside the table, by the reason."""
    start: int = 0
    """The place of its first row among the file's."""

    def error(self, row: int, message: str) -> InputError:
        if self.error_in:
            return self.error_in(self.start + row, message)
        return InputError(f"{self.name}, row {self.start + row + 1}: {message}")

    def part(self, table: pa.Table, start: int) -> "Sheet":
        """Some of the same file's rows, from row `start` on."""
        return replace(self, table=table, start=self.start + start)

    def prose(self, column: int) -> pa.ChunkedArray:
        """A column as text without nulls. The items of a list are joined by bars."""
        values = self.table[column]
        try:
            if pa.types.is_list(values.type) or pa.types.is_large_list(values.type):
                values = pc.binary_join(values.cast(pa.list_(pa.string())), "|")
            return pc.fill_null(values.cast(pa.string()), "")
        except pa.ArrowException:
            name = self.table.column_names[column]
            raise InputError(f"{self.name}: column {name!r} holds {values.type}. It must hold text.") from None

    def text(self, column: int) -> pa.ChunkedArray:
        """The same for short cells, which cannot run over several rows."""
        cells = self.prose(column)
        if not (self.layout and self.layout.quoted):
            return cells
        swallowed = pc.match_substring_regex(cells, rf"[\r\n].*\{self.layout.delimiter}")
        if pc.any(swallowed).as_py():
            row = pc.index(swallowed, True).as_py()
            raise self.error(row, UNCLOSED_QUOTE)
        return cells


class SheetParts(NamedTuple):
    """A table that is being read."""

    sheet: Sheet
    """With no rows yet."""
    tables: Iterator[pa.Table]

    @staticmethod
    def named(name: str, tables: Iterable[pa.Table]) -> "SheetParts":
        return SheetParts(Sheet(pa.table({}), name), iter(tables))

    def joined(self) -> Sheet:
        return self.sheet.part(pa.concat_tables(self.tables), 0)

    def in_sheets_of(self, rows: int) -> Iterator[Sheet]:
        """For a file that need not fit in memory."""
        for number, table in enumerate(_in_parts(self.tables, rows)):
            yield self.sheet.part(table, number * rows)


def _in_parts(tables: Iterable[pa.Table], rows: int) -> Iterator[pa.Table]:
    """The same rows, `rows` at a time and then the rest, however they were cut before."""
    held: list[pa.Table] = []
    size = 0
    has_yielded = False
    for table in tables:
        held.append(table)
        size += len(table)
        while size >= rows:
            joined = pa.concat_tables(held)
            held = [joined[rows:]]
            size -= rows
            has_yielded = True
            yield joined[:rows]
    if held and (size or not has_yielded):
        yield pa.concat_tables(held)
