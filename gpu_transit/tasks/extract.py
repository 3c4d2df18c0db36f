"""`extract`: from a corpus to the counted graph that `complete` reads."""

from collections import Counter
from functools import partial
from pathlib import Path
from typing import Unpack

import pyarrow as pa

from gpu_transit.batch.digest import digest
from gpu_transit.batch.job import running
from gpu_transit.batch.parts import Part
from gpu_transit.batch.shards import Shard
from gpu_transit.compute.grouping import gpu_for_tables
from gpu_transit.errors import InputError
from gpu_transit.events import log, record, stage
from gpu_transit.extraction.abbreviations import Abbreviations
from gpu_transit.extraction.corpus import Corpus, corpus_files
from gpu_transit.extraction.counting import Counts
from gpu_transit.extraction.match_tables import MATCHES, match_batches
from gpu_transit.extraction.patterns import Patterns, PatternSource
from gpu_transit.extraction.workers import map_corpus
from gpu_transit.files.destinations import is_stream
from gpu_transit.files.source import PathLike
from gpu_transit.files.write import check_ending, writing
from gpu_transit.options import BatchOptions, check_options
from gpu_transit.taxonomy.output import check_edge_ending, write_edges
from gpu_transit.threads import thread_count
from gpu_transit.wording import counted


def extract(
    text: Corpus,
    out: PathLike | None = None,
    *,
    matches: PathLike | None = None,
    patterns: PatternSource | None = None,
    text_field: str = "text",
    skip_bad_records: bool = False,
    keep_case: bool = False,
    device: str = "auto",
    **options: Unpack[BatchOptions],
) -> pa.Table:
    """Find is-a pairs in English text, and count the distinct sentences that state each, by pattern.

    `text` is a file, a folder or `-`, or several. `matches` is where to write every match as well.
    """
    check_options(BatchOptions, options)
    files = corpus_files(text)
    all_patterns = Patterns(patterns)
    shard = options.get("shard")
    if shard and (out is None or is_stream(out) or not all(path.is_file() for path in files)):
        raise InputError("A shard reads files, not a pipe, and is itself a file for `merge`. Name it with -o.")
    if shard and matches is not None:
        matches = _of_shard(matches, Shard.parse(shard))
    check_edge_ending(None if shard else out)
    check_ending(matches)
    if not options.get("scheduler") and options.get("workers") is None:
        options["workers"] = thread_count()

    with running("extract", {"out": out, "matches": matches}, [files, patterns], options, forks=True) as job:
        gpu = gpu_for_tables(device)
        forms = [(form.name, form.is_left) for form in all_patterns.forms]
        workers = options.get("workers")
        where = counted(workers, "worker") if workers else "a Dask cluster"
        library = f"cuDF on {gpu.torch}" if gpu else "Arrow"
        log.info(f"Device: cpu ({where}); text: NLTK and Brill's lexicon, counting: {library}.")
        key = digest(all_patterns.forms, text_field, skip_bad_records, keep_case)
        run = partial(match_batches, all_patterns, text_field, skip_bad_records, keep_case, matches is not None)
        counts = Counts(forms, gpu)
        abbreviations = Abbreviations()
        tally = Counter(characters=0, matches=0, skipped=0)
        with writing(matches, MATCHES) as write:
            for part in map_corpus(job, digest(key, matches is None), run, files, text_field):
                evidence, definitions, match_rows = part.tables
                counts.add(evidence)
                abbreviations.add(definitions)
                write(match_rows)
                tally.update(part.counts)
            if tally["skipped"] and not tally["characters"]:
                raise InputError(
                    f"All {tally['skipped']:,} records are bad or lack the field {text_field!r}. Check --text-field."
                )
            with stage("Counting"):
                taxonomy = abbreviations.added_to(counts.taxonomy())
            if job.is_shard:
                stamps = [(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in files]
                found = Part([counts.evidence(), abbreviations.definitions()], tally)
                job.write_shard({"job": digest(key, stamps), "forms": forms}, [found])
            else:
                with stage("Writing"):
                    write_edges([taxonomy], out)
        record(**tally, edges=len(taxonomy))

    _log_outcome(tally, len(taxonomy))
    return taxonomy


def _of_shard(matches: PathLike, shard: Shard) -> PathLike:
    """matches.3-of-8.jsonl, so that the shards of an array do not replace one another's."""
    if is_stream(matches):
        return matches
    stem, dot, ending = Path(matches).name.partition(".")
    return Path(matches).with_name(f"{stem}.{shard.number}-of-{shard.of}{dot}{ending}")


def _log_outcome(tally: Counter[str], edges: int) -> None:
    if edges:
        outcome = f"{tally['matches']:,} matches, {counted(edges, 'edge')}"
    else:
        outcome = "no matches, so the table is empty"
    if tally["skipped"]:
        outcome += f"; skipped {tally['skipped']:,} bad records"
    log.info(f"{tally['characters']:,} characters of text: {outcome}.")
