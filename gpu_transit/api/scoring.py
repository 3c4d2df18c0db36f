"""`score` and `features`: answers for the rows of a file."""

from typing import TYPE_CHECKING, Unpack

import pyarrow as pa

from gpu_transit.api.begin import begin
from gpu_transit.errors import InputError
from gpu_transit.events import log
from gpu_transit.files.read import TableLike
from gpu_transit.files.source import PathLike
from gpu_transit.files.write import check_table_destination, written
from gpu_transit.options import LoadOptions
from gpu_transit.taxonomy.load import TaxonomyLike, begin_loading
from gpu_transit.taxonomy.queries import read_queries

if TYPE_CHECKING:
    pass

import os
from collections import Counter
from collections.abc import Iterator

import numpy as np

from gpu_transit.api.begin import inputs_among
from gpu_transit.batch.digest import digest
from gpu_transit.batch.job import running
from gpu_transit.batch.parts import Part
from gpu_transit.compute.interning import string_bytes
from gpu_transit.events import counted, record
from gpu_transit.files.read import estimate_rows
from gpu_transit.files.source import Source
from gpu_transit.files.write import write_all
from gpu_transit.options import RunOptions
from gpu_transit.taxonomy.queries import Queries, stream_queries

LEAST_ROWS, _MOST_ROWS = 1 << 18, 1 << 23


def features(
    taxonomy: TaxonomyLike, triples: TableLike, out: PathLike | None = None, **options: Unpack[LoadOptions]
) -> pa.Table:
    """The columns `a, b, c` and the 20 features of each triple. They are null where a → b → c is no chain."""
    check_table_destination(out, [taxonomy, triples])
    loading = begin_loading(taxonomy, **options)
    from gpu_transit.transitivity.answers import describe_triples

    queries = read_queries(triples)
    if len(queries.terms) != 3:
        raise InputError(f"{queries.sheet.name} holds pairs, and features belong to triples. Give columns a, b, c.")
    graph = loading.finish()
    with graph.device.in_use():
        columns = describe_triples(graph, *map(graph.ids, queries.terms))
    return written(pa.table({**dict(zip("abc", queries.terms, strict=True)), **columns}), out)


def score(
    taxonomy: TaxonomyLike,
    rows: TableLike,
    out: PathLike | None = None,
    *,
    collect: bool = True,
    **options: Unpack[RunOptions],
) -> pa.Table:
    """The given pairs (`hyponym, hypernym`) or triples (`a, b, c`), in order, with a `score` for every row.

    With `collect=False` the rows only pass through to `out`, so they need not fit in memory, and none is returned.
    """
    inputs = [taxonomy, rows, *inputs_among(options)]
    check_table_destination(None if options.get("shard") else out, inputs)
    with running("score", {"out": out}, inputs, options) as job:
        loading, recipe = begin(taxonomy, options, is_job=True)
        from gpu_transit.api.scoring_units import score_in_units
        from gpu_transit.transitivity.answers import describe_chains

        source = Source(rows) if isinstance(rows, str | os.PathLike) else rows
        next(stream_queries(source, 1))  # a file that is no list of pairs is refused before the graph is waited for
        graph, tally, kept, read = loading.finish(), Counter[str](), [], [""]
        size = min(max(len(graph.count) // 4, LEAST_ROWS), _MOST_ROWS)  # each unit repeats work on the graph

        def queries() -> Iterator[Queries]:
            for part in stream_queries(source, size):
                if job.is_shard:  # shards must have read the same file
                    read[0] = digest(read, *(array for column in part.terms for array in _bytes_of(column)))
                yield part

        def parts() -> Iterator[Part]:
            key, scored = score_in_units(job, recipe, graph, queries(), estimate_rows(source), options)
            for part in scored:
                tally.update(part.counts)
                kept.append(part.tables[0] if collect else part.tables[0].schema.empty_table())
                yield part
            about["job"] = digest(key, read)

        about: dict[str, str] = {}
        with graph.device.in_use():
            if job.is_shard:
                job.write_shard(about, parts())
            else:
                write_all((part.tables[0] for part in parts()), out)
        record(**tally)

    if "not_chains" in tally:
        log.info(describe_chains(tally["rows"], tally["not_chains"], "they score -1"))
    else:
        log.info(f"Scored {counted(tally['rows'], 'pair')}; {tally['unknown']:,} have an unknown term and score 0.")
    return pa.concat_tables(kept) if kept else pa.table({})


def _bytes_of(column: pa.ChunkedArray) -> tuple[np.ndarray, np.ndarray]:
    return string_bytes(column.combine_chunks())
