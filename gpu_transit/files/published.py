"""Published taxonomies that have no header, and are known by their layout."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc


class Published(NamedTuple):
    name: str
    width: int
    columns: tuple[str, ...]
    """The names of its first columns. The others are not read."""
    fits: Callable[[list[list[str]]], bool]
    """Whether some rows of that width are this format's."""
    convert: Callable[[Iterator[pa.Table]], Iterator[pa.Table]] = lambda tables: tables


def _is_webisa(rows: list[list[str]]) -> bool:
    return any(re.fullmatch(r"(p\d+[a-z]?;)+", row[12]) and (row[0] + row[3]).isdecimal() for row in rows)


def _is_texeval(rows: list[list[str]]) -> bool:
    """The first column must be ids, which counts in that place are not: those repeat, or descend."""
    if not all(re.fullmatch(r"\s*\d{1,12}\s*", row[0]) for row in rows):
        return False
    if any(all(re.fullmatch(r"[\d\s.,eE+-]+", row[column]) for row in rows) for column in (1, 2)):
        return False
    ids = [int(row[0]) for row in rows]
    consecutive = ids == list(range(ids[0], ids[0] + len(ids)))
    distinct = len(set(ids)) == len(ids) >= 20 and ids != sorted(ids, reverse=True)
    return (consecutive and (len(ids) > 1 or ids == [0])) or distinct


def _is_a_assertions(tables: Iterator[pa.Table]) -> Iterator[pa.Table]:
    """ConceptNet's /r/IsA rows as terms and weights. Senses are left aside, and languages kept apart."""
    rows = pa.concat_tables(table.filter(pc.equal(pc.utf8_lower(table["relation"]), "/r/isa")) for table in tables)
    uris = pa.chunked_array([*rows["start"].chunks, *rows["end"].chunks], pa.string())
    parts = pc.extract_regex(pc.utf8_lower(uris), "^/c/(?P<language>[^/]+)/(?P<term>[^/]+)")
    language, term = pc.struct_field(parts, "language"), pc.struct_field(parts, "term")
    uses = pa.table({"term": term, "language": language}).group_by("term").aggregate([("language", "count_distinct")])
    shared = uses.filter(pc.greater(uses["language_count_distinct"], 1))["term"].combine_chunks()
    tagged = pc.and_(pc.is_in(term, shared), pc.not_equal(language, "en"))  # the German "gift" is a poison
    term = pc.if_else(tagged, pc.binary_join_element_wise(term, language, "@"), term)
    weight = pc.struct_field(pc.extract_regex(rows["info"], r'(?i)"weight"+:\s*(?P<weight>[^,}\s]+)'), "weight")
    weight = pc.if_else(pc.starts_with(weight, "-"), "0", weight)  # an assertion that was voted down
    yield pa.table({"hyponym": term[: len(rows)], "hypernym": term[len(rows) :], "weight": weight})


TEXEVAL = Published("TExEval", 3, ("id", "hyponym", "hypernym"), _is_texeval)
FORMATS = (
    Published("WebIsA", 15, ("id", "instance", "class", "frequency", "pidspread", "pldspread"), _is_webisa),
    Published(
        "ConceptNet",
        5,
        ("uri", "relation", "start", "end", "info"),
        lambda rows: rows[0][0].lower().startswith("/a/[/r/"),
        _is_a_assertions,
    ),
    TEXEVAL,
)
