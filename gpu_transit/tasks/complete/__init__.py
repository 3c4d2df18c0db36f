"""`complete`: the edges that a taxonomy is missing."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Unpack

import pyarrow as pa

from gpu_transit.batch.job import running
from gpu_transit.batch.parts import Part
from gpu_transit.errors import InputError
from gpu_transit.events import log, record, stage
from gpu_transit.files.source import PathLike
from gpu_transit.options import CompleteOptions, check_options, check_range, inputs_among
from gpu_transit.tasks.complete.completion import Completion
from gpu_transit.tasks.starting import check_one_rule, start
from gpu_transit.taxonomy import output
from gpu_transit.taxonomy.load import TaxonomyLike

if TYPE_CHECKING:
    from gpu_transit.scoring.plan import Plan
    from gpu_transit.tasks.complete.new_edges import NewEdges
    from gpu_transit.taxonomy.graph import Taxonomy

_ALMOST_NOTHING = 20  # edges
_WEAK_EDGES_NAMED = 5


def complete(
    taxonomy: TaxonomyLike,
    out: PathLike | None = None,
    *,
    merged: bool = False,
    top: int | None = None,
    collect: bool = True,
    **options: Unpack[CompleteOptions],
) -> Completion:
    """Find the edges that a taxonomy is missing.

    They are the confident ones, unless one of three options says otherwise: the `top` best, those that score
    `threshold` or more, or as many as the labels support at a `precision`. `stop_concepts` is True for the
    general list, False for none, or a file or a collection of terms to use in its place. `broad=False` leaves out the
    edges that are true and tell next to nothing. With `merged`, `out` gets the whole taxonomy, and in the source's own
    format if it ends as the source does.
    With `collect=False` the edges only pass through to `out`, so they need not fit in memory.
    """
    check_options(CompleteOptions, options)
    check_range("--top", top, 1)
    check_one_rule(top=top, threshold=options.get("threshold"), precision=options.get("precision"))
    if merged and options.get("shard"):
        raise InputError("A shard holds only new edges, so --merged cannot go with --shard. Use --workers for it.")
    if not options.get("shard"):
        output.check_edge_ending(out, merged, taxonomy)

    with running("complete", {"out": out}, [taxonomy, *inputs_among(options)], options) as job:
        started = start(taxonomy, options)
        from gpu_transit.tasks.complete.new_edges import NewEdges
        from gpu_transit.tasks.complete.ranking_units import rank_in_units
        from gpu_transit.tasks.complete.weak_edges import weak_edges

        graph = started.graph
        with graph.device.in_use():
            plan = started.plan()
            best, tally, key = rank_in_units(job, plan, top, options)
            edges = NewEdges(plan.scorer, best.in_order(), collect)
            with stage("Writing"):
                whole = None
                if job.is_shard:
                    about = {"job": key(), "top": top, "probabilities": plan.scorer.gives_probabilities}
                    job.write_shard(about, (Part([output.with_concepts(graph, table)], {}) for table in edges))
                elif merged:
                    whole = _write_merged(plan, edges, out, collect)
                else:
                    _write(graph, edges, out)
            if left_out := plan.count_confirmed_left_out():
                log.warning(
                    f"Of the missing pairs that you labelled yes, the run leaves out {left_out:,}, for too few "
                    "intermediates or a stop concept. Append them to the taxonomy to have them in it."
                )
            result = _summed_up(plan, edges, tally, top, whole)
            if graph.is_curated and result.accepted < result.candidates and not job.is_shard:
                result = replace(result, weak_edges=weak_edges(plan.scan, plan.threshold))
        record(**tally, added=edges.count, broad=edges.broad, threshold=plan.threshold)

    if not job.is_shard:  # a shard's rows may not all be added
        log.info(str(result))
        _advise(result, plan.candidates.minimum, top)
    return result


def _write(graph: "Taxonomy", tables: Iterable[pa.Table], out: PathLike | None, is_whole: bool = False) -> None:
    if output.format_for(out):
        lone = output.lone_concepts(graph) if is_whole else []
        output.write_edges((output.with_concepts(graph, table) for table in tables), out, lone)
    else:
        output.write_edges(tables, out)


def _write_merged(plan: "Plan", edges: "NewEdges", out: PathLike | None, collect: bool) -> pa.Table | None:
    """Returns it as a table of edges, if it is to be collected."""
    from gpu_transit.taxonomy.merged import merged_tables

    graph = plan.scorer.graph
    own = output.own_format(graph, out)
    new = list(edges) if own or collect else edges
    if out and own:
        output.give_back(graph, own, new, out)
        if not collect:
            return None
    shows_scores = plan.scorer.gives_probabilities and (collect or not output.format_for(out))
    tables = merged_tables(graph, plan.scorer.score_edges() if shows_scores else None, new, plan.scorer.tells_broad)
    whole = pa.concat_tables(tables) if collect else None
    if not own:
        _write(graph, tables if whole is None else [whole], out, is_whole=True)
    return whole


def _summed_up(
    plan: "Plan", edges: "NewEdges", tally: Counter[str], top: int | None, merged: pa.Table | None
) -> Completion:
    from gpu_transit.labelling.precision import Estimate, Unmeasured

    expected = precision = None
    if edges.last_score is not None and plan.scorer.gives_probabilities:
        expected = edges.score_sum / edges.count
        precision = plan.precision_at(edges.last_score if top else plan.threshold)
    return Completion(
        edges=edges.table(),
        added=edges.count,
        candidates=tally["candidates"],
        triples=tally["triples"],
        accepted=tally["accepted"],
        threshold=plan.threshold,
        broad=edges.broad,
        expected_precision=expected,
        measured_precision=precision if isinstance(precision, Estimate) else None,
        why_unmeasured=". ".join(precision) if isinstance(precision, Unmeasured) else None,
        merged=merged,
        _scores=edges.entries(),
    )


def _advise(result: Completion, minimum: int, top: int | None) -> None:
    if result.weak_edges:
        rows = result.weak_edges[:_WEAK_EDGES_NAMED].to_pylist()
        named = (f"{row['hyponym']} → {row['hypernym']} ({row['rejected']:,} of {row['inferences']:,})" for row in rows)
        log.info(f"The most inferences that fall short pass through {', '.join(named)}.")
    if not result.candidates and minimum > 1:
        log.warning(f"No missing pair has {minimum} or more intermediates. Try a lower --min-intermediates.")
    elif not result.candidates:
        log.warning("No missing pair has an intermediate. The graph needs chains a → b → c.")
    elif not top and result.added < min(_ALMOST_NOTHING, result.candidates / 100):
        log.warning(
            f"Few candidates score {result.threshold:g}: the graph gives too little evidence to be sure of more. "
            "Look at the best with --top, or label a sheet from `sample`."
        )
