"""A table with a row for each concept: its id, its name and its parent's id. `id_tables` reads it.

Another row for an inferred ancestor would pass for another parent, so those go in a column of their own.
"""

from pathlib import Path
from typing import Any

import pyarrow as pa

from gpu_transit.files.added_column import AddedColumn, write_with_column
from gpu_transit.files.edited_rows import with_edits
from gpu_transit.files.sheet import Sheet
from gpu_transit.files.write import WRITERS, written
from gpu_transit.taxonomy.columns import Roles, in_plain_words
from gpu_transit.taxonomy.formats.format import Document, Format
from gpu_transit.taxonomy.formats.own_table import grown_table, reopened
from gpu_transit.taxonomy.formats.parent_rows import child_rows, row_edits
from gpu_transit.taxonomy.formats.pruning import Pruning
from gpu_transit.taxonomy.marks import INFERRED_ANCESTORS
from gpu_transit.taxonomy.outline import Entry, Outline, identifier


def has_a_row_for_each(sheet: Sheet, roles: Roles) -> bool:
    """Of a table with ids: whether its rows are concepts, and not edges."""
    id_column = in_plain_words(sheet.table.column_names[roles["hyponym_id"]])
    is_of_edges = id_column.startswith(("hyponym", "child")) or {"relation", "count"} & roles.keys()
    return not is_of_edges and (not sheet.has_header or "hyponym" in roles or id_column.endswith("id"))


def inferred_ancestors(new: Outline) -> dict[str, list[str]]:
    """By id, the best first."""
    return {entry.concept.id: ancestors_of(entry) for entry in new.entries() if entry.inferred}


def ancestors_of(entry: Entry) -> list[str]:
    return [identifier(link.high) for link in entry.inferred]


def _write(outline: Outline, out: Path) -> None:
    rows = []
    for entry in outline.entries():
        concept = entry.concept
        details = {
            "synonyms": "|".join(concept.all_synonyms()),
            "definition": concept.definition,
            INFERRED_ANCESTORS: "|".join(ancestors_of(entry)),
        }
        for parent in [identifier(link.high) for link in entry.parents] or [""]:
            rows.append({"id": identifier(concept), "name": concept.name, "parent_id": parent, **details})
            details = dict.fromkeys(details, "")
    used = [name for name in rows[0] if any(row[name] for row in rows)]
    written(pa.Table.from_pylist(rows).select(used), out)


def _prune(document: Document, pruning: Pruning, out: Path) -> bytes:
    preview, sheet = reopened(document)
    return with_edits(preview, sheet, row_edits(sheet, document, pruning))


def _amend(document: Document, new: Outline, out: Path, stream: Any) -> None:
    preview, sheet = reopened(document)
    if not len(new) and INFERRED_ANCESTORS not in sheet.table.column_names:
        stream.write(preview.original.content())
        return
    cells = {concept: "|".join(ancestors) for concept, ancestors in inferred_ancestors(new).items()}
    added = AddedColumn(INFERRED_ANCESTORS, sheet.table.column_names.index(document.id_column), cells)
    write_with_column(preview, sheet, added, stream)


FORMAT = Format(
    "a table of ids and parents",
    endings=tuple(f".parents{ending}" for ending in WRITERS if ending),
    write=_write,
    holds_only_whole=True,
    amend=_amend,
    prune=_prune,
    grow=lambda document, new, out: grown_table(document, new, child_rows),
)
