"""Which rows of a table of ids and parents change when it is pruned or grown, whatever file holds the table."""

import re
from collections import defaultdict

from gpu_transit.files.edited_rows import Cells, NewRows, RowEdits
from gpu_transit.files.sheet import Sheet
from gpu_transit.taxonomy.columns import FURTHER_PARENT, Roles
from gpu_transit.taxonomy.formats.format import Document
from gpu_transit.taxonomy.formats.own_table import cells_of, roles_in
from gpu_transit.taxonomy.formats.pruning import Pruning
from gpu_transit.taxonomy.marks import INFERRED_ANCESTORS
from gpu_transit.taxonomy.outline import Link
from gpu_transit.taxonomy.parent_lists import SEPARATORS


def child_rows(sheet: Sheet, roles: Roles, new: list[Link]) -> NewRows:
    """Each follows its last sibling, or else its parent."""
    if "hyponym" not in roles:
        return {}
    ends = (_texts(sheet, roles[role]) for role in ("hyponym_id", "hypernym_id"))
    last_row = {_id(cell): row for cells in ends for row, cell in enumerate(cells)}
    rows = defaultdict(list)
    for link in new:
        texts = {"hyponym": link.low.name, "hypernym": link.high.name, "hypernym_id": link.high.id}
        rows[last_row.get(link.high.id, len(sheet.table) - 1)].append(cells_of(link, roles, texts))
    return rows


def row_edits(sheet: Sheet, document: Document, pruning: Pruning) -> RowEdits:
    names = sheet.table.column_names
    table = list(zip(*(_texts(sheet, column) for column in range(len(names))), strict=True))
    id_column = names.index(document.id_column)
    parent_columns = _parent_columns(sheet, document)
    link_columns = parent_columns + [column for column, name in enumerate(names) if name == INFERRED_ANCESTORS]
    rows_of = defaultdict(list)
    for row, cells in enumerate(table):
        rows_of[_id(cells[id_column])].append(row)
    known = {end for link in pruning.before for end in link} | rows_of.keys()
    added = pruning.lacking(pruning.before)

    edits: RowEdits = {}
    for concept, rows in rows_of.items():
        if concept in pruning.gone:
            edits |= {row: [] for row in rows}
            continue
        own = _OwnRows({row: dict(enumerate(table[row])) for row in rows}, parent_columns, known)
        own.cut(link_columns, concept, pruning)
        for parent in added.get(concept, ()):
            own.add(parent)
        own.drop_needless()
        for row, versions in own.versions.items():
            changes = [{at: cell for at, cell in cells.items() if cell != table[row][at]} for cells in versions]
            if changes != [{}]:
                edits[row] = changes
    return edits


class _OwnRows:
    """Those of one concept."""

    def __init__(self, rows: dict[int, Cells], parent_columns: list[int], known: set[str]) -> None:
        self._rows = rows
        self._parent_columns = parent_columns
        self._known = known
        self._orphaned: list[int] = []
        self.versions = {row: [cells] for row, cells in rows.items()}
        """What stands in the place of each."""

    def cut(self, columns: list[int], concept: str, pruning: Pruning) -> None:
        for row, cells in self._rows.items():
            had_parent = self._has_parent(cells)
            for column in columns:
                separator, parents = self._listed(cells[column])
                kept = [parent for parent in parents if not pruning.drops(concept, self._parent_id(parent))]
                if kept != parents:
                    cells[column] = separator.join(kept).strip()
            if had_parent and not self._has_parent(cells):
                self._orphaned.append(row)

    def add(self, parent: str) -> None:
        """In a row that has none, or else in a copy of the first."""
        column = self._parent_columns[0]
        for cells in self._rows.values():
            if not self._has_parent(cells):
                cells[column] = parent
                return
        row, cells = next(iter(self._rows.items()))
        self.versions[row].append(cells | dict.fromkeys(self._parent_columns, "") | {column: parent})

    def drop_needless(self) -> None:
        """A row that lost its parents goes only if another says all that it does."""
        for row in self._orphaned:
            said = {column: cell for column, cell in self._rows[row].items() if cell.strip()}
            others = (cells for other, versions in self.versions.items() if other != row for cells in versions)
            if any(said.items() <= cells.items() for cells in others):
                self.versions[row] = []

    def _has_parent(self, cells: Cells) -> bool:
        parents = (parent for column in self._parent_columns for parent in self._listed(cells[column])[1])
        return any(self._parent_id(parent) in self._known for parent in parents)

    def _listed(self, cell: str) -> tuple[str, list[str]]:
        """Its separator and its parts."""
        for separator in SEPARATORS:
            if separator in cell and _id(cell) not in self._known:
                return separator, cell.split(separator)
        return "", [cell] if cell.strip() else []

    def _parent_id(self, text: str) -> str:
        """A program may have saved it as a decimal."""
        parent = _id(text)
        return parent if parent in self._known else parent.removesuffix(".0")


def _id(cell: str) -> str:
    return re.sub("^<(.*)>$", r"\1", cell.strip())


def _texts(sheet: Sheet, column: int) -> list[str]:
    """Unlike `Sheet.prose`, it takes a column of any type."""
    values = sheet.table[column].to_pylist()
    lists = (value if isinstance(value, list) else [value] for value in values)
    return ["|".join(str(item) for item in items if item is not None) for items in lists]


def _parent_columns(sheet: Sheet, document: Document) -> list[int]:
    roles = roles_in(sheet, document)
    return [roles["hypernym_id"], *(column for role, column in roles.items() if role.startswith(FURTHER_PARENT))]
