"""The missing pairs (a, c) with enough intermediates, in blocks of c."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import TypeVar

import torch
from torch import Tensor

from gpu_transit.compute.exact import uniform
from gpu_transit.compute.primitives import frequent_paths, overlaps
from gpu_transit.compute.rows import offsets_of, slots, take, where
from gpu_transit.events import stage
from gpu_transit.taxonomy.graph import Taxonomy
from gpu_transit.transitivity.triples import Triples

T = TypeVar("T")

SMALL_GRAPH_CHAINS = 3_000_000
UNIT_CHAINS = 1 << 28
_COUNTED_CHAINS = 1 << 27
CHAIN_BYTES = 128  # to find the candidates among a chain, and to hold its vote and pair if it is a triple


def usual_minimum(graph: Taxonomy) -> int:
    """The default method's intermediates: a small graph has hardly a pair with three, and can afford all with one."""
    return 1 if graph.chains() <= SMALL_GRAPH_CHAINS else 3


class Candidates:
    """Pairs with no edge a → c, a ≠ c, at least `minimum` intermediates, and no stop concept at either end."""

    def __init__(self, graph: Taxonomy, minimum: int, stop: Tensor, share: float = 1) -> None:
        """With a `share` below 1, just the candidates of a seeded sample of the hyponyms."""
        self.graph, self.minimum = graph, minimum
        allowed = torch.ones(len(graph.terms), dtype=torch.bool, device=stop.device)
        allowed[stop[stop >= 0]] = False

        # Most terms have too few hypernyms to be an a. Leaving them out drops most chains unseen.
        leads_on = take(graph.up.lengths() > 0, graph.hypernym)
        eligible = allowed & (torch.bincount(graph.hyponym[leads_on], minlength=len(allowed)) >= minimum)
        if share < 1:
            eligible &= uniform(torch.arange(len(allowed), device=stop.device), seed=0) < share
        self.allowed, self._slot, self.hyponyms = allowed, slots(eligible), where(eligible).int()
        self._below, self._edges = graph.down.renumber(self._slot, len(self.hyponyms))
        self.lower_edges = self._edges[take(leads_on, self._edges)]
        """Every edge a → b that a triple can have."""

        chains = take(offsets_of(self._below.lengths(graph.hyponym)), graph.down.offsets).diff()
        self._tops = where(allowed & (chains >= minimum) & (graph.down.lengths() >= minimum))
        self._work = take(chains, self._tops) + graph.down.lengths(self._tops)
        self.work = int(self._work.sum())

    def count(self) -> tuple[int, int, bool]:
        """The pairs, the triples, and whether those are estimates, as they are where listing all would be slow."""
        share = min(_COUNTED_CHAINS / max(self.work, 1), 1)
        some = self if share == 1 else Candidates(self.graph, self.minimum, where(~self.allowed), share)
        sizes = some.map(lambda triples: (len(triples.a), len(triples.pair)), "Counting candidates")
        pairs, triples = (round(sum(column) / share) for column in zip(*sizes, strict=True))
        return pairs, triples, share < 1

    def includes(self, a: Tensor, c: Tensor) -> Tensor:
        """Whether each pair of known terms is a candidate."""
        enough = overlaps(self.graph.device, self.graph.up, a, self.graph.down, c) >= self.minimum
        return enough & take(self.allowed, a) & take(self.allowed, c) & (a != c) & (self.graph.edge(a, c) < 0)

    def units(self) -> list[slice]:
        """Ranges of c, of about equal work, that are fixed by the graph and never by the machine."""
        _, sizes = torch.unique_consecutive(offsets_of(self._work)[:-1] // UNIT_CHAINS, return_counts=True)
        return [slice(*bounds) for bounds in pairwise(offsets_of(sizes).tolist())] or [slice(0, 0)]

    def map(self, run: Callable[[Triples], T], name: str = "Scoring candidates") -> Iterator[T]:
        """Call `run` on every block of candidates. All triples of a pair are in one block."""
        with stage(name, self.work) as advance:
            for unit in self.units():
                for work, result in self._map_unit(unit, run):
                    yield result
                    advance(work)

    def _map_unit(self, unit: slice, run: Callable[[Triples], T]) -> Iterator[tuple[int, T]]:
        tops, work = self._tops[unit], self._work[unit]
        return self.graph.device.blocks(
            work, CHAIN_BYTES, lambda block: (int(work[block].sum()), run(self._triples(tops[block])))
        )

    def _triples(self, tops: Tensor) -> Triples:
        with stage("candidates"):
            paths = frequent_paths(self.graph.device, self.graph.down, self._below, tops, self._slot, self.minimum)
            lower, a = take(self._edges, paths.second), take(self.hyponyms, paths.end)
            return Triples(lower, paths.first, paths.pair, a, paths.start)
