"""Go up from a term, scoring each hypernym against the term itself and never just against the step before.

That is what finds drift. Beyond two steps the search goes on only from the hypernyms that hold.
"""

from collections import defaultdict
from typing import NamedTuple

import torch
from torch import Tensor

from gpu_transit.compute.rows import take
from gpu_transit.pairs.candidates import is_missing
from gpu_transit.pairs.ranked import shortlist
from gpu_transit.pairs.reversals import sound_counts
from gpu_transit.pairs.scanning import map_pairs
from gpu_transit.pairs.triples import Triples
from gpu_transit.scoring.scorer import Scorer

_LOOK_AHEAD = 4096  # steps that are scored at once, since a level of a deep and narrow graph has only a few


class Reached(NamedTuple):
    score: float
    steps: int
    first: int
    """The path's first hypernym."""
    before: int
    """The term before the last."""


class Step(NamedTuple):
    """The last edge b → c of a path, and the path's `first` hypernym. It is scored as a chain of those two edges."""

    c: int
    b: int
    first: int


class Outcome(NamedTuple):
    score: float
    via: int
    """The b of the strongest of the steps that were scored together."""


class Climb:
    def __init__(self, scorer: Scorer, term: int) -> None:
        self._graph = graph = scorer.graph
        self._term = term
        self._start = torch.tensor([term], device=graph.device.torch)
        self._score = scorer.for_hyponyms(self._start)
        self._admit = scorer.admit
        self._offsets = graph.up.offsets.cpu().numpy()
        self._hypernyms = graph.up.columns.cpu().numpy()
        self._barred = {term, *scorer.settled.rejected_for(term)}
        self._reached: dict[int, Reached] = {}
        self._outcomes: dict[tuple[Step, ...], Outcome] = {}

    def up_to(self, threshold: float) -> dict[int, Reached]:
        """Every hypernym that was scored. One that the labels reject is not."""
        self._reached = self._within_two_steps()
        frontier = {term: found for term, found in self._reached.items() if found.steps == 2}
        while frontier := {term: found for term, found in frontier.items() if found.score >= threshold}:
            frontier = self._one_step_on(frontier)
            self._reached |= frontier
        return self._reached

    def _above(self, term: int) -> list[int]:
        return self._hypernyms[self._offsets[term] : self._offsets[term + 1]].tolist()

    def _is_new(self, term: int) -> bool:
        return term not in self._barred and term not in self._reached

    def _within_two_steps(self) -> dict[int, Reached]:
        """With the scores that `score` gives them, unless they run backwards."""
        direct = set(self._above(self._term)) - self._barred
        ends = sorted(direct.union(*map(self._above, direct)) - self._barred)
        c = self._start.new_tensor(ends)
        rows = map_pairs(self._graph, torch.full_like(c, self._term), c, self._as_complete_would)
        found = {}
        for end, (score, via) in zip(ends, rows.tolist(), strict=True):
            if end in direct:
                found[end] = Reached(score, 1, end, self._term)
                continue
            if via not in direct:  # its strongest chain is one that the labels reject
                via = min(b for b in direct if end in self._above(b))
            found[end] = Reached(score, 2, int(via), int(via))
        return found

    def _as_complete_would(self, triples: Triples) -> Tensor:
        """`_best_chains`, with 0 for a missing pair that runs against the graph's direction."""
        rows = self._best_chains(triples)
        missing = is_missing(self._graph, triples.a, triples.c)
        rows[:, 0].masked_fill_(missing & ~self._admit(triples, missing), 0)
        return rows

    def _one_step_on(self, frontier: dict[int, Reached]) -> dict[int, Reached]:
        """A step's score over its first edge's is the chance that the step holds if the start does.

        That is multiplied by the chance of the term before. So doubt adds up along a path, and the first edge's
        doubt counts once.
        """
        routes = self._routes(frontier)
        self._score_routes([steps for steps in routes.values() if steps not in self._outcomes])
        found = {}
        for c, steps in routes.items():
            score, via = self._outcomes.pop(steps)
            before = frontier[via]
            chance = before.score * score / max(self._reached[before.first].score, before.score, score, 1e-6)
            found[c] = Reached(round(chance, 6), before.steps + 1, before.first, via)
        return found

    def _routes(self, frontier: dict[int, Reached]) -> dict[int, tuple[Step, ...]]:
        """The steps to each new hypernym. Paths that start alike are one witness, so the best stands for them."""
        best_before: defaultdict[int, dict[int, int]] = defaultdict(dict)
        for b, found in sorted(frontier.items(), key=lambda item: (item[1].score, item[0])):
            for c in filter(self._is_new, self._above(b)):
                best_before[c][found.first] = b
        return {
            c: tuple(sorted(Step(c, b, first) for first, b in by_first.items())) for c, by_first in best_before.items()
        }

    def _score_routes(self, routes: list[tuple[Step, ...]]) -> None:
        if not routes:
            return
        routes = [*routes, *((step,) for step in self._steps_beyond(routes))]
        routes.sort(key=lambda steps: steps[0].c)
        rows = sorted((*step, number) for number, steps in enumerate(routes) for step in steps)
        c, b, first, pair = self._start.new_tensor(rows).T.contiguous()
        ends = self._start.new_tensor([steps[0].c for steps in routes])
        lower = self._graph.edge(torch.full_like(first, self._term), first)
        upper = self._graph.edge(b, c)
        outcomes = self._best_chains(Triples(lower, upper, pair, torch.full_like(ends, self._term), ends))
        sound_steps = torch.bincount(pair[take(sound_counts(self._graph), upper) > 0], minlength=len(routes))
        outcomes[:, 0].masked_fill_(sound_steps == 0, 0)
        for steps, (score, via) in zip(routes, outcomes.tolist(), strict=True):
            self._outcomes[steps] = Outcome(score, int(via))

    def _steps_beyond(self, routes: list[tuple[Step, ...]]) -> list[Step]:
        """Those that the next levels may ask about and that are not scored yet, the nearest first."""
        seen = dict.fromkeys(step for steps in routes for step in steps)
        waiting = list(seen)
        asked = len(waiting)
        for step in waiting:
            if len(waiting) >= _LOOK_AHEAD:
                break
            for c in filter(self._is_new, self._above(step.c)):
                onward = Step(c, step.c, step.first)
                if onward not in seen and (onward,) not in self._outcomes:
                    seen[onward] = None
                    waiting.append(onward)
        return waiting[asked:]

    def _best_chains(self, triples: Triples) -> Tensor:
        """[pairs, 2] Each pair's score, and its strongest intermediate."""
        ranked = shortlist(self._graph, triples, self._score(triples), torch.ones_like(triples.a, dtype=torch.bool))
        return torch.stack([ranked.score, ranked.via[:, 0].double()], 1)
