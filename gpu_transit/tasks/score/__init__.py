"""`score`: a score for every row of a file."""

from typing import Unpack

import pyarrow as pa

from gpu_transit.batch.job import running
from gpu_transit.events import log, record
from gpu_transit.files.read import TableLike, opened
from gpu_transit.files.source import PathLike
from gpu_transit.files.write import check_ending, write_all
from gpu_transit.options import ScoreOptions, check_options, inputs_among
from gpu_transit.tasks.starting import start
from gpu_transit.taxonomy.load import TaxonomyLike
from gpu_transit.taxonomy.queries import describe_triples, stream_queries
from gpu_transit.wording import counted


def score(
    taxonomy: TaxonomyLike,
    rows: TableLike,
    out: PathLike | None = None,
    *,
    collect: bool = True,
    **options: Unpack[ScoreOptions],
) -> pa.Table:
    """The given pairs (`hyponym, hypernym`) or triples (`a, b, c`), in order, with a `score` for every row.

    With `collect=False` the rows only pass through to `out`, so they need not fit in memory, and none is returned.
    """
    check_options(ScoreOptions, options)
    if not options.get("shard"):
        check_ending(out)
    with running("score", {"out": out}, [taxonomy, rows, *inputs_among(options)], options) as job:
        source = opened(rows)
        next(stream_queries(source, 1))  # a file that is no list of pairs is refused before the graph is waited for
        graph, recipe, *_ = start(taxonomy, options)
        from gpu_transit.tasks.score.scoring_units import ScoredRows

        with graph.device.in_use():
            scored = ScoredRows(job, recipe.scorer(graph), source, collect, options)
            if job.is_shard:
                job.write_shard(scored.about, scored)
            else:
                write_all((part.tables[0] for part in scored), out)
        tally = scored.tally
        record(**tally)

    if "not_chains" in tally:
        log.info(describe_triples(tally["rows"], tally["not_chains"], "they score -1"))
    else:
        summary = f"Scored {counted(tally['rows'], 'pair')}"
        if tally["unknown"]:
            fate = (
                "are scored by their words alone, or 0 if those cannot be read"
                if tally["scored_by_words"]
                else "score 0"
            )
            summary += f"; {tally['unknown']:,} have an unknown term and {fate}"
        log.info(f"{summary}.")
    return pa.concat_tables(scored.kept or [pa.table({})])
