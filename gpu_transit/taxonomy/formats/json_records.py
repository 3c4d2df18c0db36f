"""JSON with lists of records, at any depth, that are the rows of a table: of ids and parents, or of edges."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa

from gpu_transit.errors import InputError
from gpu_transit.files.edited_rows import Cells, number_or_text
from gpu_transit.files.json_documents import as_json, read_json
from gpu_transit.files.preview import Preview
from gpu_transit.files.sheet import Sheet, SheetParts
from gpu_transit.files.write import opened_for_writing
from gpu_transit.taxonomy.columns import gives_edges, has_both_ends, header_roles
from gpu_transit.taxonomy.formats.format import Document, Format
from gpu_transit.taxonomy.formats.levels import level_rows
from gpu_transit.taxonomy.formats.own_table import roles_in
from gpu_transit.taxonomy.formats.parent_rows import child_rows, row_edits
from gpu_transit.taxonomy.formats.parents import ancestors_of, inferred_ancestors
from gpu_transit.taxonomy.formats.paths import path_rows
from gpu_transit.taxonomy.formats.pruning import Pruning
from gpu_transit.taxonomy.marks import INFERRED_ANCESTORS
from gpu_transit.taxonomy.outline import Entry, Link, Outline, identifier

Record = dict[str, Any]


def containers(value: Any) -> Iterator[Any]:
    """Every list and object in it, each before what it holds."""
    waiting = [value]
    while waiting:
        found = waiting.pop()
        if isinstance(found, dict | list):
            yield found
            waiting += reversed(found.values() if isinstance(found, dict) else found)


def as_text(value: Any) -> str:
    """An object stands for its id or its English, and a list's items are joined by bars."""
    if isinstance(value, list):
        return "|".join(as_text(item) for item in value if not isinstance(item, list))
    if isinstance(value, dict):
        return as_text(value.get("id", value.get("en")))
    return "" if value is None else str(value)


def _records(value: Any) -> list[Record]:
    """Those of the lists whose keys give edges, and any record above such a list that is the parent in it."""
    verdicts: dict[tuple[str, ...], bool] = {}

    def is_table(found: Any) -> bool:
        if not (isinstance(found, list) and found and all(isinstance(item, dict) for item in found)):
            return False
        keys = tuple(dict.fromkeys(key for item in found for key in item))
        if keys not in verdicts:
            verdicts[keys] = gives_edges(header_roles(keys))
        return verdicts[keys]

    records: dict[int, Record] = {}
    for found in containers(value):
        if is_table(found):
            records |= {id(record): record for record in found}
        elif isinstance(found, dict) and "id" in found and is_table(found.get("children")):
            records[id(found)] = found
    return list(records.values())


def _plain_rows(value: Any) -> list[list[Any]]:
    """Those of a list of lists, or of an object that gives each term some others. No header says which way they run."""
    if isinstance(value, dict):
        lists = {term: others if isinstance(others, list) else [others] for term, others in value.items()}
        rows = [[term, other] for term, others in lists.items() for other in others]
        return rows if all(isinstance(other, str) for _, other in rows) else []
    return value if all(isinstance(row, list) and len(row) == len(value[0]) for row in value) else []


def _numbered(row: list[Any]) -> Record:
    return {str(column): cell for column, cell in enumerate(row)}


def _recognises(preview: Preview) -> bool:
    return preview.json is not None and bool(_plain_rows(preview.json) or _records(preview.json))


def _as_table(records: list[Record]) -> pa.Table:
    keys = dict.fromkeys(key for record in records for key in record)
    return pa.table({key: [as_text(record.get(key)) for record in records] for key in keys})


def _read(preview: Preview) -> SheetParts:
    name = preview.file.name
    rows = _plain_rows(preview.json)
    has_header = not rows
    records = list(map(_numbered, rows)) or _records(preview.json)
    try:
        table = _as_table(records)
    except UnicodeError:
        raise InputError(f"{name} has an escape that is half of a character. Mend it.") from None
    return SheetParts(Sheet(pa.table({}), name, has_header), iter([table]))


def record_of(entry: Entry) -> Record:
    """All but its links to parents."""
    concept = entry.concept
    details = {
        "synonyms": concept.all_synonyms(),
        "definition": concept.definition,
        INFERRED_ANCESTORS: ancestors_of(entry),
    }
    return {"id": identifier(concept), "name": concept.name} | {key: value for key, value in details.items() if value}


def mark(record: Record, ancestors: list[Any] | None) -> None:
    record.pop(INFERRED_ANCESTORS, None)
    if ancestors:
        record[INFERRED_ANCESTORS] = ancestors


def _write(outline: Outline, out: Path) -> None:
    records = []
    for entry in outline.entries():
        for parent in [identifier(link.high) for link in entry.parents] or [""]:
            records.append(record_of(entry) | {"parent_id": parent or None})
            entry = entry._replace(inferred=[])
    with opened_for_writing(out) as stream:
        stream.write(as_json(records))


def _ids_as_written(records: list[Record], document: Document) -> dict[str, Any]:
    return {as_text(record.get(document.id_column)).strip(): record.get(document.id_column) for record in records}


def _amend(document: Document, new: Outline, out: Path, stream: Any) -> None:
    value = read_json(document.open())
    records = _records(value)
    as_written = _ids_as_written(records, document)
    ancestors = inferred_ancestors(new)
    for record in records:
        found = ancestors.get(as_text(record.get(document.id_column)).strip(), [])
        mark(record, [as_written.get(one, one) for one in found])
    stream.write(as_json(value, like=document.open()))


def _prune(document: Document, pruning: Pruning, out: Path) -> bytes:
    value = read_json(document.open())
    records = _records(value)
    table = _as_table(records)
    as_written = _ids_as_written(records, document)

    def cell(text: str, old: Any) -> Any:
        if isinstance(old, list):
            items = {as_text(item): item for item in old}
            return [items.get(one, as_written.get(one, one)) for one in text.split("|") if one]
        return as_written.get(text, text) if text else None

    copies = {}
    for row, versions in row_edits(Sheet(table, document.name), document, pruning).items():
        record = records[row]
        named = [{table.column_names[column]: text for column, text in cells.items()} for cells in versions]
        changes = [{key: cell(text, record.get(key)) for key, text in cells.items()} for cells in named]
        copies[id(record)] = [record, *(record | change for change in changes[1:])] if changes else []
        record |= changes[0] if changes else {}
    _splice(value, copies)
    return as_json(value, like=document.open())


def _splice(value: Any, copies: dict[int, list[Record]]) -> None:
    """`copies` are the records that take the place of one, by its identity."""
    for found in list(containers(value)):
        if isinstance(found, list):
            found[:] = [copy for item in found for copy in copies.get(id(item), [item])]


def examples_in(records: list[Record]) -> Record:
    """For each key, the first value that is not empty."""
    return {key: value for record in reversed(records) for key, value in record.items() if as_text(value)}


def shaped_like(example: Any, text: str) -> Any:
    """The inverse of `as_text`."""
    if isinstance(example, list):
        return [shaped_like(example[0], text)]
    if isinstance(example, dict):
        key = "id" if "id" in example else "en"
        return {key: shaped_like(example.get(key), text)}
    return number_or_text(text) if isinstance(example, int) else text


def _grow(document: Document, new: list[Link], out: Path) -> bytes:
    value = read_json(document.open())
    records = _records(value)
    sheet = Sheet(_as_table(records), document.name)
    roles = roles_in(sheet, document)
    make_rows = child_rows if has_both_ends(roles) else path_rows if "path" in roles else level_rows
    keys = sheet.table.column_names
    examples = examples_in(records)

    def record(cells: Cells) -> Record:
        return {keys[at]: shaped_like(examples.get(keys[at]), cells[at]) for at in sorted(cells)}

    rows = make_rows(sheet, roles, new)
    _splice(value, {id(records[row]): [records[row], *map(record, added)] for row, added in rows.items()})
    return as_json(value, like=document.open())


FORMAT = Format(
    "JSON records",
    _recognises,
    _read,
    takes_columns=True,
    is_any_table=True,
    endings=(".json",),
    write=_write,
    holds_only_whole=True,
    own_endings=(".json",),
    amend=_amend,
    prune=_prune,
    grow=_grow,
)
