"""ConceptNet's /r/IsA assertions. Senses are left aside, and languages kept apart."""

from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from gpu_transit.files.preview import Preview
from gpu_transit.files.sheet import SheetParts
from gpu_transit.taxonomy.formats.format import Format
from gpu_transit.taxonomy.formats.headerless import Headerless
from gpu_transit.taxonomy.hierarchy import OTHER_RELATION

_TEXT = Headerless(
    width=5,
    leading_names=("uri", "relation", "start", "end", "info"),
    fits=lambda rows: rows[0][0].lower().startswith("/a/[/r/"),
)


def _read(preview: Preview) -> SheetParts:
    sheet, tables = _TEXT.read(preview)
    parts = [(len(table), table.filter(pc.equal(pc.utf8_lower(table["relation"]), "/r/isa"))) for table in tables]
    rows = pa.concat_tables(is_a for _, is_a in parts)
    others = sum(size for size, _ in parts) - len(rows)
    terms = _terms(pa.chunked_array([*rows["start"].chunks, *rows["end"].chunks], pa.string()))
    edges = pa.table({"hyponym": terms[: len(rows)], "hypernym": terms[len(rows) :], "weight": _weights(rows["info"])})
    left_out = {OTHER_RELATION: others} if others else {}
    return SheetParts(replace(sheet, error_in=None, left_out=left_out), iter([edges]))


def _terms(uris: pa.ChunkedArray) -> pa.ChunkedArray:
    """A spelling that several languages use is tagged outside English: the German "gift" is a poison."""
    parts = pc.extract_regex(pc.utf8_lower(uris), "^/c/(?P<language>[^/]+)/(?P<term>[^/]+)")
    language = pc.struct_field(parts, "language")
    term = pc.struct_field(parts, "term")
    uses = pa.table({"term": term, "language": language}).group_by("term").aggregate([("language", "count_distinct")])
    in_several = uses.filter(pc.greater(uses["language_count_distinct"], 1))["term"].combine_chunks()
    needs_tag = pc.and_(pc.is_in(term, in_several), pc.not_equal(language, "en"))
    return pc.if_else(needs_tag, pc.binary_join_element_wise(term, language, "@"), term)


def _weights(info: pa.ChunkedArray) -> pa.ChunkedArray:
    weight = pc.struct_field(pc.extract_regex(info, r'(?i)"weight"+:\s*(?P<weight>[^,}\s]+)'), "weight")
    is_voted_down = pc.starts_with(weight, "-")
    return pc.if_else(is_voted_down, "0", weight)


FORMAT = Format("ConceptNet", _TEXT.recognises, _read, is_mined=True)
