"""`complete` and `score` in units of work, which can be resumed, dealt into shards and sent to workers."""

from collections import Counter, deque
from collections.abc import Iterable, Iterator
from functools import partial

import numpy as np
import pyarrow as pa
import torch

from gpu_transit.api.distributing import scoring_work
from gpu_transit.batch.digest import digest
from gpu_transit.batch.job import Job, Unit
from gpu_transit.batch.parts import Part
from gpu_transit.batch.pools import Worker
from gpu_transit.events import quiet
from gpu_transit.methods import Plan, Recipe
from gpu_transit.models.model import Model
from gpu_transit.options import Method, Options
from gpu_transit.taxonomy.graph import Taxonomy
from gpu_transit.taxonomy.queries import Queries
from gpu_transit.transitivity.answers import vote_on_triples
from gpu_transit.transitivity.candidates import Share
from gpu_transit.transitivity.completion import Scorer, map_pairs, rank_candidates
from gpu_transit.transitivity.features import Features
from gpu_transit.transitivity.ranking import Best, Ranked


def rank_in_units(
    job: Job, plan: Plan, stop: list[str], top: int | None, options: Options
) -> tuple[str, Ranked, Counter[str]]:
    """The work's key, the shard's best pairs, and counts. A unit is told the score to beat, and returns no others."""
    graph, minimum = plan.candidates.graph, plan.candidates.minimum
    shares = [share for n, share in enumerate(plan.candidates.shares(job.shard.of)) if job.shard.takes(n)]
    make = partial(_ranker, minimum, sorted(stop), plan.threshold, top)
    work = scoring_work(
        "Scoring candidates", sum(s.work for s in shares), make, plan.recipe, graph, plan.model, options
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


def score_in_units(
    job: Job, recipe: Recipe, graph: Taxonomy, parts: Iterable[Queries], rows: int | None, options: Options
) -> tuple[str, Iterator[Part]]:
    """The work's key, and the shard's parts of a file with their scores. `rows` is about how many the file has."""
    model, waiting = recipe.train(graph), deque[pa.Table]()
    work = scoring_work("Scoring rows", rows and rows // job.shard.of, partial(_scorer), recipe, graph, model, options)

    def units() -> Iterator[Unit]:
        for queries in (queries for number, queries in enumerate(parts) if job.shard.takes(number)):
            terms = np.stack([graph.ids(column).int().cpu().numpy() for column in queries.terms])
            waiting.append(queries.table)
            yield Unit(digest(terms.shape, terms.ravel()), len(queries.table), terms)

    def scored(part: Part) -> Part:
        table = waiting.popleft()
        others = [index for index, name in enumerate(table.column_names) if name.lower() != "score"]
        return Part([table.select(others).append_column("score", part.tables[0]["score"])], part.counts)

    return work.key, map(scored, job.map(work, units()))


def _scorer(recipe: Recipe, graph: Taxonomy, model: Model) -> Worker:
    def score(numbers: np.ndarray) -> Part:
        terms = torch.tensor(numbers).long().to(graph.device.torch)
        a, c = terms[0], terms[-1]
        if len(terms) == 3 and recipe.method is Method.PAPER:
            scores, broken = vote_on_triples(graph, model, *terms)
            counts = {"not_chains": broken}
        else:
            with quiet():
                scorer = recipe.scorer(model, Features(graph), a[a >= 0].unique())
            scores = map_pairs(graph, a, c, lambda triples: scorer(triples).pairs, unknown=0, name="pairs")
            counts = {"unknown": int(((a < 0) | (c < 0)).sum())}
        return Part([pa.table({"score": scores.cpu().numpy()})], {"rows": len(a), **counts})

    recipe.scorer(model, Features(graph), graph.hyponym[:1])  # builds the tables, and gives any warning just once
    score(torch.stack([graph.hyponym[:1], graph.hypernym[:1]]).cpu().numpy())  # loads the compiled code
    return score
