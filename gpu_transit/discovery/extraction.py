"""`extract`: from a corpus to the counted graph that `complete` reads."""

from collections.abc import Iterable
from contextlib import closing, nullcontext
from functools import lru_cache, partial
from hashlib import blake2b
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from gpu_transit.compute.grouping import table_library
from gpu_transit.discovery.corpus import Batch, Corpus, Reader, corpus_files
from gpu_transit.discovery.counting import EVIDENCE, Counts
from gpu_transit.discovery.cues import CueFinder
from gpu_transit.discovery.matching import find_matches
from gpu_transit.discovery.patterns import Patterns, PatternSource
from gpu_transit.discovery.workers import map_corpus
from gpu_transit.errors import InputError
from gpu_transit.events import log, stage
from gpu_transit.files.source import PathLike
from gpu_transit.files.write import check_table_destination, writing, written
from gpu_transit.lexicon.terms import normalise
from gpu_transit.options import check_range
from gpu_transit.threads import thread_count

_OFFSETS = ["hyponym_start", "hyponym_end", "hypernym_start", "hypernym_end"]
MATCHES = pa.schema(
    [
        *((name, pa.string()) for name in ("doc", "hyponym", "hypernym", "pattern")),
        *((name, pa.int64()) for name in _OFFSETS),
        ("sentence", pa.string()),
    ]
)


class _Found(NamedTuple):
    evidence: pa.Table
    matches: pa.Table
    """Empty unless they are to be written."""
    match_count: int
    characters: int
    skipped: int


def extract(
    text: Corpus,
    out: PathLike | None = None,
    *,
    matches: PathLike | None = None,
    patterns: PatternSource | None = None,
    text_field: str = "text",
    skip_bad_records: bool = False,
    keep_case: bool = False,
    workers: int | None = None,
    device: str = "auto",
) -> pa.Table:
    """Find is-a pairs in English text, and count the distinct sentences that state each, by pattern.

    `text` is a file, a folder or `-`, or several. `matches` is where to write every match as well.
    """
    check_range("--workers", workers, 1, 4096)
    files, known = corpus_files(text), Patterns(patterns)
    for path in (out, matches):
        check_table_destination(path, [files, patterns], edges=path is out)
    if matches is not None and out is not None and Path(matches).resolve() == Path(out).resolve():
        raise InputError(f"{out} cannot hold both the taxonomy and the matches. Give --matches another file.")
    library, workers = table_library(device), workers or thread_count()
    log.info(
        f"Device: cpu ({workers} worker{'s' * (workers > 1)}); text: NLTK and Brill's lexicon, counting: {library}."
    )

    run = partial(_read_batch, known, text_field, skip_bad_records, keep_case, matches is not None)
    counts, totals = Counts(known, library), [0, 0, 0]
    with writing(matches, MATCHES) if matches is not None else nullcontext(lambda table: None) as write:
        with closing(map_corpus(run, files, text_field, workers)) as results:  # type: ignore[type-var]
            for found in results:
                counts.add(found.evidence)
                write(found.matches)
                totals = [total + part for total, part in zip(totals, found[2:], strict=True)]
        if totals[2] and not totals[1]:
            raise InputError(f"All {totals[2]:,} records are bad or lack the field {text_field!r}. Check --text-field.")
        with stage("Counting"):
            taxonomy = counts.taxonomy()
        written(taxonomy, out)

    match_count, characters, skipped = totals
    left_out = f"; skipped {skipped:,} bad records" * bool(skipped)
    result = (
        f"{match_count:,} matches, {len(taxonomy):,} edges" if len(taxonomy) else "no matches, so the table is empty"
    )
    log.info(f"{characters:,} characters of text: {result}{left_out}.")
    return taxonomy


def _read_batch(
    patterns: Patterns, text_field: str, skip: bool, keep_case: bool, keep_matches: bool, batch: Batch
) -> _Found:
    reader, characters, count = Reader(text_field, skip), 0, 0
    finder = CueFinder(patterns.forms)
    evidence, matches, numbers = [], [], {id(form): number for number, form in enumerate(patterns.forms)}
    for document in reader.documents(batch):
        characters += len(document.text)
        for match in find_matches(document.text, finder):
            rest = _fingerprint(match.sentence), numbers[id(match.form)], int(match.after_determiner), int(match.proper)
            evidence += [(match.hyponym, above, *rest) for above in (match.hypernym or "", *match.heads)]
            count += bool(match.hypernym)
            if match.hypernym and keep_matches:
                offsets = (document.offset + at for at in (*match.hyponym_span, *match.hypernym_span))
                matches.append((document.id, match.hyponym, match.hypernym, match.form.name, *offsets, match.sentence))
    return _Found(
        _table(evidence, EVIDENCE, keep_case), _table(matches, MATCHES, keep_case), count, characters, reader.skipped
    )


@lru_cache(1)
def _fingerprint(sentence: str) -> int:
    """The same for two sentences that differ only in white space."""
    return int.from_bytes(blake2b(" ".join(sentence.split()).encode(), digest_size=8).digest(), signed=True)


def _table(rows: list[tuple], schema: pa.Schema, keep_case: bool) -> pa.Table:
    """The rows with their terms normalised, less those that this leaves with no hyponym or with a loop."""
    columns: Iterable = zip(*rows, strict=True) if rows else [()] * len(schema)
    arrays = {
        field.name: normalise(pa.array(values, pa.string()), keep_case)
        if field.name in ("hyponym", "hypernym")
        else values
        for field, values in zip(schema, columns, strict=True)
    }
    table = pa.table(arrays, schema)
    return table.filter(pc.and_(pc.not_equal(table["hyponym"], ""), pc.not_equal(table["hyponym"], table["hypernym"])))
