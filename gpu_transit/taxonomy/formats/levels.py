"""A table with a column for each level, such as `department, category, item`."""

import io
import re
from collections import defaultdict
from pathlib import Path

import pyarrow as pa

from gpu_transit.files.added_column import AddedColumn, write_with_column
from gpu_transit.files.edited_rows import NewRows
from gpu_transit.files.sheet import Sheet
from gpu_transit.files.write import WRITERS, written
from gpu_transit.taxonomy.columns import Roles, levels_among
from gpu_transit.taxonomy.concepts import tidied
from gpu_transit.taxonomy.formats.format import Document, Format
from gpu_transit.taxonomy.formats.own_table import cells_of, grown_table, reopened, roles_in
from gpu_transit.taxonomy.formats.paths import PathRow, berths, from_paths, give_back, own_ids, table_rows
from gpu_transit.taxonomy.hierarchy import Hierarchy
from gpu_transit.taxonomy.outline import Link, Outline

_NOTHING = "-", "N/A", "n/a", "#N/A", "NULL"


def read_levels(sheet: Sheet, roles: Roles) -> Hierarchy:
    _, filled = _filled(sheet, roles)
    return from_paths(sheet.name, _as_paths(sheet, roles, filled))


def _filled(sheet: Sheet, roles: Roles) -> tuple[list[int], list[list[str]]]:
    """The columns from the top down, and each row's names in them.

    Empty cells before a row's first name repeat those above them, as in an outline.
    """
    places = levels_among(roles)
    columns = [list(map(_name_in, sheet.text(column).to_pylist())) for column in places]
    if all(columns[-1]) and len(set(columns[0])) > len(set(columns[-1])):  # the top level comes last
        places.reverse()
        columns.reverse()
    rows: list[list[str]] = []
    above = [""] * len(columns)
    for cells in zip(*columns, strict=True):
        first = next((level for level, cell in enumerate(cells) if cell), None)
        if first is None:
            rows.append([])
            continue
        above = [*above[:first], *cells[first:]]
        rows.append(above)
    return places, rows


def _as_paths(sheet: Sheet, roles: Roles, filled: list[list[str]]) -> list[PathRow]:
    return table_rows(sheet, roles, [list(filter(None, names)) for names in filled])


def _name_in(cell: str) -> str:
    name = tidied(cell)
    if name.lstrip("\\") not in _NOTHING:
        return name
    return name[1:] if name.startswith("\\") else ""


def _cell_for(name: str) -> str:
    """A backslash keeps a name from being taken for an empty cell."""
    return f"\\{name}" if name.lstrip("\\") in _NOTHING else name


def _write(outline: Outline, out: Path) -> None:
    paths = list(outline.paths("A table of levels"))
    columns = {"id": ids} if (ids := own_ids(paths)) else {}
    for level in range(max(map(len, paths))):
        columns[f"level {level + 1}"] = [
            _cell_for(path[level].concept.name) if level < len(path) else "" for path in paths
        ]
    written(pa.table(columns), out)


def level_rows(sheet: Sheet, roles: Roles, new: list[Link]) -> NewRows:
    columns, filled = _filled(sheet, roles)
    rows = defaultdict(list)
    for berth in berths(_as_paths(sheet, roles, filled), new):
        levels = [level for level, name in enumerate(filled[berth.first_row]) if name][: len(berth.path) - 1]
        levels.append(levels[-1] + 1)
        if levels[-1] < len(columns):
            cells = {columns[level]: _cell_for(name) for level, name in zip(levels, berth.path, strict=True)}
            rows[berth.last_row].append(cells | cells_of(berth.link, roles, {}))
    return rows


def _grow(document: Document, new: list[Link], out: Path) -> bytes:
    """A concept under one of the last level needs another column, which a table that has its top last cannot gain."""
    preview, sheet = reopened(document)
    roles = roles_in(sheet, document)
    columns, _ = _filled(sheet, roles)
    last = columns[-1]
    lacks_room = sum(map(len, level_rows(sheet, roles, new).values())) < len(new)
    if lacks_room and columns == levels_among(roles):
        widened = io.BytesIO()
        write_with_column(preview, sheet, AddedColumn(_level_below(sheet.table.column_names[last]), last, {}), widened)
        document = document._replace(content=widened.getvalue())
    return grown_table(document, new, level_rows)


def _level_below(name: str) -> str:
    renumbered = re.sub("[0-9]+", lambda number: str(int(number[0]) + 1), name, count=1)
    return f"sub {name}" if renumbered == name else renumbered


FORMAT = Format(
    "a table of levels",
    endings=tuple(f".levels{ending}" for ending in WRITERS if ending),
    write=_write,
    holds_only_whole=True,
    amend=give_back,
    grow=_grow,
)
