"""Tables that give their concepts by id: one row for a concept and its parent, or for a link between two ids."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gpu_transit.compute.interning import intern_with_arrow
from gpu_transit.events import log
from gpu_transit.files.numbers import SAMPLE_ROWS
from gpu_transit.files.sheet import Sheet
from gpu_transit.lexicon.terms import look_up_unsorted
from gpu_transit.taxonomy.columns import FURTHER_PARENT, Roles, find_roles, further_parents, in_plain_words
from gpu_transit.taxonomy.concepts import Concepts, is_iri
from gpu_transit.taxonomy.formats.format import ENDS
from gpu_transit.taxonomy.hierarchy import INFERRED, OTHER_RELATION, Hierarchy
from gpu_transit.taxonomy.marks import INFERRED_ANCESTORS, Marks
from gpu_transit.taxonomy.naming import FIELD_MEANINGS, described, statements_about, tidy_cells
from gpu_transit.taxonomy.parent_lists import split_lists
from gpu_transit.taxonomy.relations import Meaning
from gpu_transit.taxonomy.synonyms import read_synonyms
from gpu_transit.threads import map_chunks, split
from gpu_transit.wording import counted

_NO_PARENT = pa.array(["", "0", "-1", "null", "NULL", "None", "nan", "NaN", "NA", "N/A", "-", "\\N"])
_SAMPLE = 1000  # parents
_FIELDS = {"hyponym": "name", "hypernym": "name", "synonyms": "synonyms", "definition": "definition"}


def settle_ids(sheet: Sheet, roles: Roles, marks: Marks, has_names_file: bool) -> Roles:
    """The roles with an id for both ends, or for neither, whichever the cells bear out."""
    low, high = ENDS
    roles = dict(roles)
    if f"{low}_id" in roles and f"{high}_id" not in roles:
        if low not in roles or _parents_are_ids(sheet, roles):
            roles[f"{high}_id"] = roles.pop(high)
        else:  # they only number the rows
            del roles[f"{low}_id"]
    elif f"{high}_id" in roles and f"{low}_id" not in roles:
        if high in roles:
            del roles[f"{high}_id"]
        else:
            roles[f"{low}_id"] = roles.pop(low)
    if f"{low}_id" not in roles and (has_names_file or _terms_are_ids(sheet, roles, marks)):
        roles |= {f"{end}_id": roles.pop(end) for end in ENDS}
    if f"{high}_id" in roles:
        further = further_parents(sheet.table.column_names, roles)
        roles |= {f"{FURTHER_PARENT}{number}": column for number, column in enumerate(further)}
    if _is_of_concepts(roles):  # whose counts are of something else, such as products
        roles.pop("count", None)
    return roles


def _is_of_concepts(roles: Roles) -> bool:
    """Whether each concept is named in a row of its own."""
    return {"hyponym", "hypernym_id"} <= roles.keys() and not roles.keys() & {"hypernym", "relation"}


def _parents_are_ids(sheet: Sheet, roles: Roles) -> bool:
    """Whether more of them are among the ids than among the names."""
    cells = _ids(sheet, roles["hypernym"])
    sample = cells[:: len(cells) // _SAMPLE + 1].combine_chunks()
    parents = pc.utf8_trim_whitespace(pc.list_element(pc.split_pattern_regex(sample, r"[|;,]|\.0$", max_splits=1), 0))
    parents = parents.filter(pc.not_equal(parents, ""))
    found = [(look_up_unsorted(_ids(sheet, roles[role]), parents) >= 0).sum() for role in ("hyponym_id", "hyponym")]
    return bool(found[0] > found[1])


def _terms_are_ids(sheet: Sheet, roles: Roles, marks: Marks) -> bool:
    """They are in KGTK, where other rows give their names, and where they are IRIs."""
    is_kgtk = sheet.has_header and in_plain_words(sheet.table.column_names[roles["hyponym"]]) == "node1"
    has_names = bool(marks.meanings) and bool(marks.meanings[Meaning.NAME].any())
    cells = sheet.table[roles["hyponym"]][:SAMPLE_ROWS].to_pylist()
    return is_kgtk or has_names or all(is_iri(str(cell).strip("<")) for cell in cells)


def read_id_table(sheet: Sheet, roles: Roles, marks: Marks, counts: np.ndarray | None) -> tuple[Hierarchy, np.ndarray]:
    """Also returns the row of each edge."""
    low, high = (_ids(sheet, roles[f"{end}_id"]) for end in ENDS)
    for further in (_ids(sheet, column) for role, column in roles.items() if role.startswith(FURTHER_PARENT)):
        high = pc.utf8_trim(pc.binary_join_element_wise(high, further, "|"), "|")
    size = len(low)
    is_link = marks.kept(size)
    left_out = {reason: int(marked.sum()) for reason, marked in marks.excluded.items()}

    ids, numbers = intern_with_arrow([*split(low), *split(high)])
    ids = ids.cast(pa.string())
    own, parent = numbers.reshape(2, size)
    has_row = np.bincount(own, minlength=len(ids)) > 0
    is_nothing = _is_empty(ids)
    if not roles.keys() & {"hypernym", "relation"}:  # where a parent is known only by its own row
        is_nothing |= pc.is_in(ids, _NO_PARENT).to_numpy(zero_copy_only=False) & ~has_row
    left_out["row with an empty term"] = int((is_link & is_nothing[own]).sum())
    rows = np.flatnonzero(is_link & ~is_nothing[own] & ~is_nothing[parent])
    ids, rows, parents = _with_lists_split(ids, has_row, rows, parent[rows])
    ends = np.stack([own[rows], parents])
    if marks.meanings:
        ends = np.where(marks.meanings[Meaning.DOWN][rows], ends[::-1], ends)

    concepts: Concepts = {"id": ids}
    for role, field in _FIELDS.items():
        if role in roles:
            about = parent if role == "hypernym" else own
            concepts = described(concepts, field, about, tidy_cells(sheet, roles[role], field))
    if synonyms := read_synonyms(sheet):
        concepts = described(concepts, "synonyms", numbers[synonyms.places], synonyms.names)
    if _is_of_concepts(roles):
        if has_row.sum() < size:
            _check_repeated_ids(sheet, roles, own, parent, concepts)
        _warn_of_strangers(sheet, ids, parents, has_row)
    for field, (said, texts) in statements_about(marks.meanings, high).items():
        concepts = described(concepts, field, own[said], texts)
        left_out[OTHER_RELATION] -= int(marks.meanings[FIELD_MEANINGS[field]].sum())
    left_out[INFERRED] = left_out.get(INFERRED, 0) + _count_inferred_ancestors(sheet)

    is_used = np.zeros(len(ids), bool)
    is_used[ends] = True
    is_used[own[is_link & ~is_nothing[own]]] = True
    concepts.setdefault("name", pa.repeat("", len(ids)))
    retired = ids.filter(~is_used).to_pylist()
    if not is_used.all():
        concepts = {field: column.filter(is_used) for field, column in concepts.items()}
        ends = (is_used.cumsum(dtype=np.int32) - 1)[ends]
    left_out = {reason: number for reason, number in left_out.items() if number}
    return Hierarchy(sheet.name, concepts, ends, None if counts is None else counts[rows], left_out, retired), rows


def _check_repeated_ids(sheet: Sheet, roles: Roles, own: np.ndarray, parent: np.ndarray, concepts: Concepts) -> None:
    """Another row for an id gives another parent, or another name for it. One that gives both is another concept."""
    names = pc.utf8_lower(tidy_cells(sheet, roles["hyponym"], "name"))
    first = np.zeros(len(concepts["id"]), int)
    first[own[::-1]] = np.arange(len(own))[::-1]
    is_renamed = pc.and_(pc.not_equal(names, pc.utf8_lower(concepts["name"]).take(own)), pc.not_equal(names, ""))
    has_id = ~_is_empty(concepts["id"])[own]
    clashes = np.flatnonzero(is_renamed.to_numpy(zero_copy_only=False) & (parent != parent[first[own]]) & has_id)
    if len(clashes):
        one, name = (concepts[field][int(own[clashes[0]])].as_py() for field in ("id", "name"))
        raise sheet.error(int(clashes[0]), f"the id {one!r} is that of {name!r} already. Give this row its own.")


def _warn_of_strangers(sheet: Sheet, ids: pa.Array, parents: np.ndarray, has_row: np.ndarray) -> None:
    strangers = np.unique(parents[~np.pad(has_row, (0, len(ids) - len(has_row)))[parents]])
    if len(strangers):
        log.warning(
            f"{sheet.name} has no row for {counted(len(strangers), 'parent')}, such as {ids[strangers[0]].as_py()!r}. "
            "Such a parent is read as a concept with its id for a name. Check that the two columns spell ids alike."
        )


def _ids(sheet: Sheet, column: int) -> pa.ChunkedArray:
    cells = map_chunks(pc.ascii_trim_whitespace, sheet.text(column))
    if cells[0].as_py().startswith("<"):
        return pc.replace_substring_regex(cells, "^<(.*)>$", r"\1")
    return cells


def _is_empty(cells: pa.Array) -> np.ndarray:
    return pc.equal(cells, "").to_numpy(zero_copy_only=False)


def _with_lists_split(
    ids: pa.Array, has_row: np.ndarray, rows: np.ndarray, parents: np.ndarray
) -> tuple[pa.Array, np.ndarray, np.ndarray]:
    """A parent that has no row may be a list of ids, or one that a program saved as a decimal."""
    strangers = np.unique(parents[~has_row[parents]])
    cells = ids.take(strangers)
    as_whole = pc.replace_substring_regex(cells, r"^(\d+)\.0$", r"\1")
    is_whole = pc.not_equal(as_whole, cells).to_numpy(zero_copy_only=False)
    lists = split_lists(pc.if_else(is_whole, pc.binary_join_element_wise(as_whole, "", "|"), cells), ids, are_ids=True)
    if lists is None:
        return ids, rows, parents
    encoded = pa.concat_arrays([ids, lists.flatten()]).dictionary_encode()
    numbers = pa.ListArray.from_arrays(lists.offsets, encoded.indices[len(ids) :])
    is_stranger = ~has_row[parents]
    listed = numbers.take(strangers.searchsorted(parents[is_stranger]))
    rows = np.r_[rows[~is_stranger], rows[is_stranger][pc.list_parent_indices(listed)]]
    return encoded.dictionary, rows, np.r_[parents[~is_stranger], listed.flatten().to_numpy()]


def _count_inferred_ancestors(sheet: Sheet) -> int:
    found = find_roles(sheet.table.column_names, {INFERRED: [INFERRED_ANCESTORS]})
    if not found:
        return 0
    cells = sheet.prose(found[INFERRED])
    return pc.sum(pc.count_substring_regex(cells, r"[^|]+")).as_py()
