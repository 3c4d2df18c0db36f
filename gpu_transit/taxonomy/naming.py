"""The names, synonyms and definitions that tables give to ids: beside them, in rows of their own, or in `--names`."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gpu_transit.errors import InputError
from gpu_transit.events import log
from gpu_transit.files.read import FRAME_NAME, TableLike, opened, read_sheet
from gpu_transit.files.sheet import Sheet
from gpu_transit.files.source import Source
from gpu_transit.lexicon.terms import look_up_unsorted, single_spaced
from gpu_transit.taxonomy.columns import DETAILS, find_roles, header_roles, is_column_name, named_groups
from gpu_transit.taxonomy.concepts import SYNONYM_SEPARATOR, Concepts
from gpu_transit.taxonomy.hierarchy import Hierarchy
from gpu_transit.taxonomy.relations import Meaning, rows_by_meaning
from gpu_transit.threads import map_chunks
from gpu_transit.wording import counted

FIELD_MEANINGS = {"name": Meaning.NAME, "synonyms": Meaning.SYNONYM, "definition": Meaning.DEFINITION}
Statements = dict[str, tuple[np.ndarray, pa.Array]]
"""For each field: some rows, and the text that each gives."""

_LITERAL = r"""^(?s)["'](?P<text>.*)["'](?:@(?P<language>[\w-]+)|\^\^\S+)?$"""


def tidy_cells(sheet: Sheet, column: int, field: str) -> pa.Array:
    cells = map_chunks(single_spaced, sheet.text(column) if field == "name" else sheet.prose(column))
    if field == "synonyms":
        cells = pc.replace_substring_regex(pc.utf8_trim(cells, "|; "), r"\s*([|;]\s*)+", SYNONYM_SEPARATOR)
    return cells.combine_chunks()


def described(concepts: Concepts, field: str, about: np.ndarray, texts: pa.Array) -> Concepts:
    """Each text is `about` one row of the concepts. One that lacks the field takes its first; of synonyms, all."""
    size = len(concepts["id"])
    filled = np.flatnonzero(pc.not_equal(texts, ""))
    if field == "synonyms":
        table = pa.table({"about": about[filled], "text": texts.take(filled)})
        groups = table.group_by("about", use_threads=False).aggregate([("text", "distinct")])
        about = groups["about"].to_numpy()
        texts = pc.binary_join(groups["text_distinct"], SYNONYM_SEPARATOR).combine_chunks()
        filled = np.arange(len(about))
    first = np.full(size, -1)
    first[about[filled[::-1]]] = filled[::-1]
    found = pc.fill_null(texts.take(pa.array(first, mask=first < 0)), "")
    if field in concepts:
        found = pc.if_else(pc.equal(concepts[field], ""), found, concepts[field])
    return concepts | {field: found}


def statements_about(meanings: dict[Meaning, np.ndarray], objects: pa.ChunkedArray) -> Statements:
    """For each field that rows of triples give: those rows, English ones first, and their texts."""
    found = {}
    for field, meaning in FIELD_MEANINGS.items():
        if meanings and (rows := np.flatnonzero(meanings[meaning])).size:
            texts, is_foreign = _literals(objects.take(rows).combine_chunks())
            order = np.argsort(is_foreign, kind="stable")
            if field == "synonyms" and not is_foreign.all():
                order = order[~is_foreign[order]]
            found[field] = rows[order], texts.take(order)
    return found


def _literals(cells: pa.Array) -> tuple[pa.Array, np.ndarray]:
    """The text of `"dog"@en` or of KGTK's `'dog'@en`, and whether its language is another than English."""
    parts = pc.extract_regex(cells, _LITERAL)
    unescaped = pc.replace_substring_regex(pc.struct_field(parts, "text"), r"""\\(["'|\\])""", r"\1")
    is_english = pc.match_substring_regex(pc.fill_null(pc.struct_field(parts, "language"), ""), "^(en(-|$)|$)")
    return single_spaced(pc.coalesce(unescaped, cells)), ~is_english.to_numpy(zero_copy_only=False)


def with_names(hierarchy: Hierarchy, source: TableLike) -> Hierarchy:
    """What the file says of an id holds over what the taxonomy does."""
    table = opened(source)
    sheet = read_sheet(table, _is_header) if isinstance(table, Source) else Sheet(table, FRAME_NAME)
    id_column, said = _read_names(sheet)
    known = hierarchy.concepts
    ids = pc.utf8_trim(sheet.text(id_column), " <>")
    about = look_up_unsorted(known["id"], ids)
    if (about < 0).all():  # one of the two may give as an IRI what the other gives by its ending
        about = look_up_unsorted(*(pc.replace_substring_regex(one, "^.*[/#]", "") for one in (known["id"], ids)))
    concepts: Concepts = {"id": known["id"]}
    for field, (rows, texts) in said.items():
        is_known = about[rows] >= 0
        concepts = described(concepts, field, about[rows][is_known], texts.filter(is_known))
    if "name" not in concepts or not pc.any(pc.not_equal(concepts["name"], "")).as_py():
        example = known["id"][0].as_py()
        raise InputError(f"{sheet.name} names no id of {hierarchy.name}, such as {example!r}. Give it ids and names.")
    for field in known.keys() - {"id"}:
        concepts = described(concepts, field, np.arange(len(known["id"])), known[field])
    if nameless := pc.equal(concepts["name"], "").true_count:
        log.warning(f"{sheet.name} has no name for {counted(nameless, 'id')}, so each of those is its own name.")
    return replace(hierarchy, concepts=concepts)


def _is_header(cells: list[str], below: list[list[str]]) -> bool:
    names_ids = any("id" in group for group in named_groups(cells).values())
    return names_ids or sum(map(is_column_name, cells)) > 1


def _read_names(sheet: Sheet) -> tuple[int, Statements]:
    """The column of the ids, and for each field its rows and texts."""
    header = sheet.table.column_names if sheet.has_header else []
    roles = header_roles(header)
    if {"relation", "hyponym", "hypernym"} <= roles.keys():
        masks = rows_by_meaning(sheet, roles["relation"])
        return roles["hyponym"], statements_about(masks, sheet.text(roles["hypernym"]))

    if sheet.table.num_columns < 2:
        raise InputError(f"{sheet.name} has one column. Give it one of ids, and one of names.")
    groups = named_groups(header).values()
    id_column = next((group["id"] for group in groups if "id" in group), 0)
    columns = find_roles(header, {"name": ["name", "label", "term", "title"], **DETAILS})
    others = [column for column in range(sheet.table.num_columns) if column not in (id_column, *columns.values())]
    named = [group["name"] for group in groups if group.keys() == {"id", "name"}]
    if "name" not in columns and (named or others):
        columns["name"] = (named or others)[0]
    rows = np.arange(len(sheet.table))
    return id_column, {field: (rows, tidy_cells(sheet, column, field)) for field, column in columns.items()}
