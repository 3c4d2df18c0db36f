"""`complete` in units of work: a span of the candidates at a time."""

from collections import Counter
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

from gpu_transit.batch.job import Job, Unit
from gpu_transit.batch.parts import Part
from gpu_transit.batch.pools import Worker
from gpu_transit.compute.device import hold_torch_to_this_thread, keeping_torch_threads
from gpu_transit.pairs.candidates import Candidates, Span
from gpu_transit.pairs.ranked import Ranked
from gpu_transit.pairs.ranking import Best
from gpu_transit.pairs.reach import Reach
from gpu_transit.pairs.scanning import Scan
from gpu_transit.scoring.plan import Plan
from gpu_transit.scoring.scorer import Scorer
from gpu_transit.tasks.distributing import scoring_work
from gpu_transit.taxonomy.finding import all_named
from gpu_transit.threads import thread_count

_NO_CANDIDATES = Span(0, 0)


class Shortlist(NamedTuple):
    """A unit's pairs that can still be wanted, on the device."""

    pairs: Ranked
    counts: dict[str, int]

    def to_part(self) -> Part:
        return Part([self.pairs.to_arrow()], self.counts)


class Ranking(NamedTuple):
    best: Best
    tally: Counter[str]
    key: Callable[[], str]
    """Names the work, of which this may be one shard."""


def rank_in_units(job: Job, plan: Plan, top: int | None, options: Mapping[str, Any]) -> Ranking:
    """A unit is told the score to beat, and returns no others."""
    device = plan.scorer.graph.device
    spans = [span for number, span in enumerate(plan.candidates.spans(job.shard.of)) if job.shard.takes(number)]
    best = Best(top, plan.threshold, device)

    def here() -> Worker:
        rank = partial(_rank, plan.scan, plan.threshold, top)
        return lambda argument: rank(argument[0], best.floor)  # which may have risen while the unit waited

    make_worker = partial(_ranker, *plan.candidates.reach, sorted(plan.stop), plan.keeps_broad, plan.threshold, top)
    work = scoring_work("Scoring candidates", sum(span.work for span in spans), plan.scorer, here, make_worker, options)
    if not device.is_gpu and not options.get("judge"):  # many steps are serial, so cores do best with a unit each
        work = work._replace(threads=min(thread_count(), len(spans) - 1))

    units = (Unit(str(span), span.work, (span, best.floor)) for span in spans or [_NO_CANDIDATES])
    tally = Counter[str]()
    with keeping_torch_threads():
        for found in job.map(work, units):
            best.add(Ranked.from_arrow(found.tables[0], device.torch) if isinstance(found, Part) else found.pairs)
            tally.update(found.counts)
    return Ranking(best, tally, work.key)


def _ranker(
    minimum: int,
    only_credible: bool,
    stop: list[str],
    keeps_broad: bool,
    threshold: float,
    top: int | None,
    scorer: Scorer,
) -> Worker:
    """For another process, which is ready only once it has loaded its compiled code."""
    candidates = Candidates(scorer.graph, Reach(minimum, only_credible), all_named(scorer.graph, stop))
    rank = partial(_rank, scorer.scan(candidates, keeps_broad), threshold, top)
    rank(_NO_CANDIDATES, threshold)
    return lambda argument: rank(*argument).to_part()


def _rank(scan: Scan, threshold: float, top: int | None, span: Span, floor: float) -> Shortlist:
    best = Best(top, threshold)
    best.floor = floor
    hold_torch_to_this_thread()
    tally = scan.rank(best, threshold, span)
    return Shortlist(best.held(), tally)
