"""A table with a column for each level, such as `department, category, item`."""

from pathlib import Path

import pyarrow as pa

from gpu_transit.files.sheet import Sheet
from gpu_transit.files.write import WRITERS, written
from gpu_transit.taxonomy.columns import Roles, levels_among
from gpu_transit.taxonomy.concepts import tidied
from gpu_transit.taxonomy.formats.format import Format
from gpu_transit.taxonomy.formats.paths import from_paths, give_back, own_ids, table_rows
from gpu_transit.taxonomy.hierarchy import Hierarchy
from gpu_transit.taxonomy.outline import Outline

_NOTHING = "-", "N/A", "n/a", "#N/A", "NULL"


def read_levels(sheet: Sheet, roles: Roles) -> Hierarchy:
    """Empty cells before a row's first name repeat those above them, as in an outline. Others are passed over."""
    columns = [list(map(_name_in, sheet.text(column).to_pylist())) for column in levels_among(roles)]
    if all(columns[-1]) and len(set(columns[0])) > len(set(columns[-1])):  # the top level comes last
        columns.reverse()
    paths: list[list[str]] = []
    above = [""] * len(columns)
    for cells in zip(*columns, strict=True):
        first = next((level for level, cell in enumerate(cells) if cell), None)
        if first is None:
            paths.append([])
            continue
        above = [*above[:first], *cells[first:]]
        paths.append(list(filter(None, above)))
    return from_paths(sheet.name, table_rows(sheet, roles, paths))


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


FORMAT = Format(
    "a table of levels",
    endings=tuple(f".levels{ending}" for ending in WRITERS if ending),
    write=_write,
    holds_only_whole=True,
    amend=give_back,
)
