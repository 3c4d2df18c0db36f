"""`complete` in units of work: a share of the candidates at a time."""

from collections import Counter
from functools import partial

from gpu_transit.api.distributing import scoring_work
from gpu_transit.batch.job import Job, Unit
from gpu_transit.batch.parts import Part
from gpu_transit.batch.pools import Worker
from gpu_transit.methods import Plan, Recipe
from gpu_transit.models.model import Model
from gpu_transit.options import Options
from gpu_transit.taxonomy.graph import Taxonomy
from gpu_transit.transitivity.candidates import Share
from gpu_transit.transitivity.completion import Scorer, rank_candidates
from gpu_transit.transitivity.ranking import Best, Ranked


def rank_in_units(
    job: Job, plan: Plan, stop: list[str], top: int | None, options: Options
) -> tuple[str, Ranked, Counter[str]]:
    """The work's key, the shard's best pairs, and counts. A unit is told the score to beat, and returns no others."""
    graph, minimum = plan.candidates.graph, plan.candidates.minimum
    shares = [share for n, share in enumerate(plan.candidates.shares(job.shard.of)) if job.shard.takes(n)]
    make = partial(_ranker, minimum, sorted(stop), plan.threshold, top)
    work = scoring_work(
        job, "Scoring candidates", sum(s.work for s in shares), make, plan.recipe, graph, plan.model, options
    )
    best, tally = Best(top, plan.threshold), Counter[str]()
    units = (Unit(str(share), share.work, (share, best.floor)) for share in shares or [Share(0, 0)])
    for part in job.map(work._replace(here=lambda: _rank_with(plan, plan.scorer(), top)), units):
        best.add(Ranked.from_arrow(part.tables[0], graph.device.torch))
        tally.update(part.counts)
    return work.key, best.ranked(), tally


def _ranker(
    minimum: int, stop: list[str], threshold: float, top: int | None, recipe: Recipe, graph: Taxonomy, model: Model
) -> Worker:
    """For another process, which is ready only once it has loaded its tables and its compiled code."""
    plan = recipe.plan(graph, minimum, stop, threshold)
    rank = _rank_with(plan, plan.scorer(ready=True), top)
    rank((Share(0, 0), threshold))
    return rank


def _rank_with(plan: Plan, scorer: Scorer, top: int | None) -> Worker:
    def rank(argument: tuple[Share, float]) -> Part:
        best = Best(top, plan.threshold)
        share, best.floor = argument
        tally = rank_candidates(plan.candidates, scorer, plan.threshold, plan.labelled.rejected, best, share)
        return Part([best.held().to_arrow()], tally)

    return rank
