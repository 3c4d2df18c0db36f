"""Terms with their definitions: from a table of `term, definition`, and from a taxonomy's own concepts."""

from collections import defaultdict

import pyarrow as pa
import torch

from gpu_transit.errors import InputError
from gpu_transit.events import log
from gpu_transit.files.layout import find_header
from gpu_transit.files.preview import Preview
from gpu_transit.files.read import FRAME_NAME, TableLike, opened, read_table
from gpu_transit.files.sheet import Sheet
from gpu_transit.files.source import Source
from gpu_transit.files.term_lists import read_terms
from gpu_transit.lexicon.terms import as_strings
from gpu_transit.placing.entries import Entry
from gpu_transit.taxonomy.columns import DETAILS, find_roles
from gpu_transit.taxonomy.concepts import tidied
from gpu_transit.taxonomy.finding import find
from gpu_transit.taxonomy.graph import Taxonomy
from gpu_transit.taxonomy.synonyms import synonyms_of
from gpu_transit.wording import counted

_COLUMNS = {
    "term": ["term", "name", "label", "title", "hyponym", "concept", "category"],
    "id": ["id"],
    "definition": DETAILS["definition"],
}


def read_glossary(source: TableLike) -> pa.Table:
    """`term`, `definition` and `id`, which may be empty. A file without a header is one term a line, up to any tab."""
    table = opened(source)
    if not isinstance(table, Source):
        return _by_header(Sheet(table, FRAME_NAME))
    preview = Preview(table, _is_header)
    has_header = any(find_header(layout, preview.lines, _is_header).header for layout in preview.layouts)
    if has_header or preview.is_binary or any("\t" in line for line in preview.lines) or preview.text.startswith("{"):
        return _by_header(read_table(preview, whole=True).joined())
    terms = pa.array(read_terms(table), pa.string())
    return pa.table({"term": terms, "definition": pa.repeat("", len(terms)), "id": pa.repeat("", len(terms))})


def _is_header(cells: list[str], below: list[list[str]]) -> bool:
    return len(cells) > 1 and bool(find_roles(cells, _COLUMNS).keys() & {"term", "id"})


def _by_header(sheet: Sheet) -> pa.Table:
    roles = find_roles(sheet.table.column_names, _COLUMNS) if sheet.has_header else {"term": 0, "definition": 1}
    if not roles.keys() & {"term", "id"}:
        raise InputError(f"{sheet.name} does not say which column holds the terms. Head them term and definition.")
    empty = pa.repeat("", len(sheet.table))
    has = {role for role, column in roles.items() if column < sheet.table.num_columns}
    return pa.table({role: sheet.prose(roles[role]) if role in has else empty for role in _COLUMNS})


def asked_entries(typed: list[str], file: TableLike | None, glossary: pa.Table | None) -> list[Entry]:
    """Each term once. One without a definition takes any that the `glossary` has for it."""
    rows = [(term, "") for term in as_strings(typed).to_pylist()]
    if file is not None:
        rows += _rows(read_glossary(file))
    known = {} if glossary is None else {tidied(term).lower(): text for term, text in _rows(glossary)}
    entries: dict[str, Entry] = {}
    for term, definition in rows:
        key = tidied(term).lower()
        if key and not (key in entries and entries[key].definition):
            entries[key] = Entry(tidied(term), tidied(definition or known.get(key, "")))
    return list(entries.values())


def _rows(glossary: pa.Table) -> list[tuple[str, str]]:
    return list(zip(glossary["term"].to_pylist(), glossary["definition"].to_pylist(), strict=True))


def concept_entries(graph: Taxonomy, glossary: pa.Table | None) -> list[Entry]:
    """For every concept. A definition in the `glossary` holds over the taxonomy's own."""
    numbers = torch.arange(len(graph.terms))
    has_own = "definition" in (graph.concepts or {})
    definitions = graph.detail("definition", numbers).to_pylist() if has_own else [""] * len(numbers)
    if glossary is not None:
        defined = find(graph, glossary["term"], glossary["id"]).tolist()
        given = zip(defined, glossary["definition"].to_pylist(), strict=True)
        found = {number: tidied(text) for number, text in given if number >= 0 and text.strip()}
        definitions = [found.get(number, own) for number, own in enumerate(definitions)]
        log.info(f"--definitions has {counted(len(found), 'concept')} of the taxonomy's {len(numbers):,}.")
    synonyms = defaultdict(list)
    for row in synonyms_of(graph).to_pylist():
        synonyms[row["number"]].append(row["synonym"])
    names = graph.phrases(numbers).to_pylist()
    return [Entry(name, definitions[number], tuple(synonyms.get(number, ()))) for number, name in enumerate(names)]
