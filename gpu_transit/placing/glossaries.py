"""Terms with their definitions: from a table of `term, definition`, and from a taxonomy's own concepts."""

import re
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
from gpu_transit.files.write import is_csv
from gpu_transit.lexicon.terms import as_strings
from gpu_transit.placing.entries import Entry
from gpu_transit.taxonomy.columns import DETAILS, Roles, find_roles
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


def read_glossary(source: TableLike, may_be_a_list: bool = False) -> pa.Table:
    """`term`, `definition` and `id`, which may be empty. Without a header, the first two are the columns.

    If it `may_be_a_list`, a comma is part of a term, unless the file has a header or its name says that it is CSV.
    """
    table = opened(source)
    if not isinstance(table, Source):
        return _by_header(Sheet(table, FRAME_NAME))
    preview = Preview(table, _is_header)
    if may_be_a_list and not _is_table(preview):
        terms = read_terms(table)
        return _by_header(Sheet(pa.table([_without_header(terms)], ["term"]), table.name))
    return _by_header(read_table(preview, whole=True).joined())


def _is_table(preview: Preview) -> bool:
    if preview.is_binary or preview.text.startswith("{") or any("\t" in line for line in preview.lines):
        return True
    has_header = any(find_header(layout, preview.lines, _is_header).header for layout in preview.layouts)
    lines = [line for line in preview.lines if line.strip()]
    has_columns = bool(preview.layouts) and all(re.search("[,;]", line) for line in lines)
    return has_header or (has_columns and is_csv(preview.file.name))


def _without_header(terms: list[str]) -> pa.Array:
    return pa.array(terms[1:] if terms and "term" in _roles(terms[:1]) else terms, pa.string())


def _roles(header: list[str]) -> Roles:
    return find_roles([re.sub(r"(?i)^\s*new[ _-]", "", cell) for cell in header], _COLUMNS)


def _is_header(cells: list[str], below: list[list[str]]) -> bool:
    return len(cells) > 1 and bool(_roles(cells))


def _by_header(sheet: Sheet) -> pa.Table:
    roles = _roles(sheet.table.column_names) if sheet.has_header else {"term": 0, "definition": 1}
    if not roles.keys() & {"term", "id"}:
        raise InputError(f"{sheet.name} does not say which column holds the terms. Head them term and definition.")
    empty = pa.repeat("", len(sheet.table))
    has = {role for role, column in roles.items() if column < sheet.table.num_columns}
    return pa.table({role: sheet.prose(roles[role]) if role in has else empty for role in _COLUMNS})


def asked_entries(typed: list[str], file: TableLike | None, glossary: pa.Table | None, keep_case: bool) -> list[Entry]:
    """Each term once for each of its definitions. One without any takes what the `glossary` has for it."""

    def key(term: str) -> str:
        return tidied(term) if keep_case else tidied(term).lower()

    rows = [(term, "") for term in as_strings(typed).to_pylist()]
    if file is not None:
        rows += _rows(read_glossary(file, may_be_a_list=True))
    known = {key(term): text for term, text in [*([] if glossary is None else _rows(glossary)), *rows] if text.strip()}
    entries: dict[tuple[str, str], Entry] = {}
    for term, text in rows:
        definition = tidied(text) or tidied(known.get(key(term), ""))
        if key(term):
            entries.setdefault((key(term), definition), Entry(tidied(term), definition))
    return list(entries.values())


def _rows(glossary: pa.Table) -> list[tuple[str, str]]:
    return list(zip(glossary["term"].to_pylist(), glossary["definition"].to_pylist(), strict=True))


def concept_entries(graph: Taxonomy, glossary: pa.Table | None, may_define_others: bool = False) -> list[Entry]:
    """For every concept. A definition in the `glossary` holds over the taxonomy's own."""
    numbers = torch.arange(len(graph.terms))
    has_own = "definition" in (graph.concepts or {})
    definitions = graph.detail("definition", numbers).to_pylist() if has_own else [""] * len(numbers)
    if glossary is not None:
        defined = find(graph, glossary["term"], glossary["id"]).tolist()
        given = zip(defined, glossary["definition"].to_pylist(), strict=True)
        found = {number: tidied(text) for number, text in given if number >= 0 and text.strip()}
        definitions = [found.get(number, own) for number, own in enumerate(definitions)]
        if not found and not may_define_others:
            first = next(iter(glossary["term"].to_pylist() or [""]))
            raise InputError(
                f"--definitions defines no concept of {graph.name}; its first term is {first[:60]!r}. "
                "Give it the columns term and definition."
            )
        log.info(f"--definitions has {counted(len(found), 'concept')} of the taxonomy's {len(numbers):,}.")
    synonyms = defaultdict(list)
    for row in synonyms_of(graph).to_pylist():
        synonyms[row["number"]].append(row["synonym"])
    names = graph.phrases(numbers).to_pylist()
    return [Entry(name, definitions[number], tuple(synonyms.get(number, ()))) for number, name in enumerate(names)]
