"""`score` and `features`: answers for the rows of a file."""

from typing import Unpack

import pyarrow as pa

from gpu_transit.api.begin import begin, inputs_among
from gpu_transit.batch.job import running
from gpu_transit.errors import InputError
from gpu_transit.events import counted, log, record
from gpu_transit.files.read import TableLike, opened
from gpu_transit.files.source import PathLike
from gpu_transit.files.write import check_table_destination, write_all, written
from gpu_transit.options import LoadOptions, RunOptions
from gpu_transit.taxonomy.load import TaxonomyLike, begin_loading
from gpu_transit.taxonomy.queries import read_queries, stream_queries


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
        from gpu_transit.api.scoring_units import ScoredRows
        from gpu_transit.transitivity.answers import describe_chains

        source = opened(rows)
        next(stream_queries(source, 1))  # a file that is no list of pairs is refused before the graph is waited for
        graph = loading.finish()
        with graph.device.in_use():
            scored = ScoredRows(job, recipe, graph, source, collect, options)
            if job.is_shard:
                job.write_shard(scored.about, scored)
            else:
                write_all((part.tables[0] for part in scored), out)
        record(**(tally := scored.tally))

    if "not_chains" in tally:
        log.info(describe_chains(tally["rows"], tally["not_chains"], "they score -1"))
    else:
        log.info(f"Scored {counted(tally['rows'], 'pair')}; {tally['unknown']:,} have an unknown term and score 0.")
    return pa.concat_tables(scored.kept or [pa.table({})])
