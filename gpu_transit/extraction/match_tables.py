"""One unit of work: from batches of text to tables of what was matched in them."""

from collections import Counter
from functools import lru_cache
from hashlib import blake2b
from itertools import chain

import pyarrow as pa
import pyarrow.compute as pc

from gpu_transit.batch.parts import Part
from gpu_transit.extraction.abbreviations import definition_table
from gpu_transit.extraction.corpus import Batch
from gpu_transit.extraction.counting import EVIDENCE, PAIR
from gpu_transit.extraction.cues import CueFinder
from gpu_transit.extraction.definitions import find_definitions
from gpu_transit.extraction.documents import Document, Reader
from gpu_transit.extraction.matching import Match, find_matches
from gpu_transit.extraction.patterns import Patterns
from gpu_transit.lexicon.terms import normalise

_OFFSETS = ["hyponym_start", "hyponym_end", "hypernym_start", "hypernym_end"]
MATCHES = pa.schema(
    [
        *((name, pa.string()) for name in ("doc", "hyponym", "hypernym", "pattern")),
        *((name, pa.int64()) for name in _OFFSETS),
        ("sentence", pa.string()),
    ]
)


def match_batches(
    patterns: Patterns,
    text_field: str,
    skip_bad_records: bool,
    keep_case: bool,
    keep_matches: bool,
    batches: list[Batch],
) -> Part:
    """Three tables: the evidence, the definitions of abbreviations, and the matches if they are to be written."""
    reader = Reader(text_field, skip_bad_records)
    finders = [CueFinder(forms) for forms in patterns.readings]
    form_numbers = {form: number for number, form in enumerate(patterns.forms)}
    evidence_rows = []
    match_rows = []
    definitions: Counter[tuple[str, str]] = Counter()
    characters = 0
    match_count = 0
    for document in chain.from_iterable(map(reader.documents, batches)):
        characters += len(document.text)
        definitions.update(find_definitions(document.text))
        for finder in finders:
            for match in find_matches(document.text, finder):
                evidence_rows += _evidence_rows(match, form_numbers[match.form])
                if match.hypernym:
                    match_count += 1
                    if keep_matches:
                        match_rows.append(_match_row(match, document))
    tables = [
        _table(evidence_rows, EVIDENCE, keep_case),
        definition_table(definitions, keep_case),
        _table(match_rows, MATCHES, keep_case),
    ]
    return Part(tables, {"characters": characters, "matches": match_count, "skipped": reader.skipped})


def _evidence_rows(match: Match, form_number: int) -> list[tuple]:
    details = (_fingerprint(match.sentence), form_number, int(match.after_determiner), int(match.proper))
    return [(match.hyponym, hypernym, *details) for hypernym in (match.hypernym or "", *match.heads)]


def _match_row(match: Match, document: Document) -> tuple:
    offsets = [document.offset + at for at in (*match.hyponym_span, *match.hypernym_span)]
    return (document.id, match.hyponym, match.hypernym, match.form.name, *offsets, match.sentence)


@lru_cache(1)
def _fingerprint(sentence: str) -> int:
    """The same for two sentences that differ only in white space."""
    return int.from_bytes(blake2b(" ".join(sentence.split()).encode(), digest_size=8).digest(), signed=True)


def _table(rows: list[tuple], schema: pa.Schema, keep_case: bool) -> pa.Table:
    """The rows with their terms normalised, less those that this leaves with no hyponym or with a loop."""
    if not rows:
        return schema.empty_table()
    columns = dict(zip(schema.names, zip(*rows, strict=True), strict=True))
    for end in PAIR:
        columns[end] = normalise(pa.array(columns[end], pa.string()), keep_case)
    table = pa.table(columns, schema)
    has_hyponym = pc.not_equal(table["hyponym"], "")
    is_no_loop = pc.not_equal(table["hyponym"], table["hypernym"])
    return table.filter(pc.and_(has_hyponym, is_no_loop))
