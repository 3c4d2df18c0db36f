"""The missing pairs (a, c) with enough intermediates, in blocks of c."""

import math
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple, TypeVar

import torch
from torch import Tensor

from gpu_transit.compute.exact import uniform
from gpu_transit.compute.primitives import frequent_paths, overlaps
from gpu_transit.compute.rows import offsets_of, slots, take, where
from gpu_transit.events import stage
from gpu_transit.lexicon.stop import stop_concepts
from gpu_transit.pairs.reach import Reach, credible_part
from gpu_transit.pairs.triples import Triples, triples_between
from gpu_transit.taxonomy.finding import all_named
from gpu_transit.taxonomy.graph import Taxonomy

T = TypeVar("T")

CHAIN_BYTES = 128  # to find the candidates among a chain, and to hold its vote and pair if it is a triple
LEAST_SPAN = 1 << 19  # chains
_GREATEST_SPAN = 1 << 28
_SPANS = 48  # that are aimed at, for up to `_SHARDS_AT_A_TIME`
_SHARDS_AT_A_TIME = 8
_COUNTED_CHAINS = 1 << 27


class Span(NamedTuple):
    """A range of the terms that can be a c; for a hub, one piece of its hyponyms."""

    start: int
    stop: int
    work: int = 0
    piece: int = 0
    pieces: int = 1


class Counts(NamedTuple):
    pairs: int
    triples: int
    are_estimates: bool


class Candidates:
    """Pairs within `reach` that have no edge a → c, a ≠ c, and no stop concept at either end."""

    def __init__(self, graph: Taxonomy, reach: Reach, stop: Tensor, only: Tensor | None = None) -> None:
        """`stop` numbers the stop concepts, or is -1. `only` is a [terms] mask of the terms that may be an a."""
        self.graph = graph
        self.reach = reach
        self.minimum = minimum = reach.minimum
        self.followed = followed = credible_part(graph) if reach.only_credible else graph
        """The edges whose chains count."""
        self.allowed = torch.ones(len(graph.terms), dtype=torch.bool, device=stop.device)
        self.allowed[stop[stop >= 0]] = False

        # Most terms have too few hypernyms to be an a. Leaving them out drops most chains unseen.
        leads_on = take(followed.up.lengths() > 0, followed.hypernym)
        eligible = self.allowed & (torch.bincount(followed.hyponym[leads_on], minlength=len(graph.terms)) >= minimum)
        if only is not None:
            eligible &= only
        self.hyponyms = where(eligible).int()
        """Every term that a candidate's a can be."""
        self._slot = slots(eligible)
        self._below, self._edges = followed.down.renumber(self._slot, len(self.hyponyms))
        self.lower_edges = None if reach.only_credible else self._edges[take(leads_on, self._edges)]
        """Every edge a → b that a triple can have, if that is known."""

        chains = take(offsets_of(self._below.lengths(followed.hyponym)), followed.down.offsets).diff()
        self._tops = where(self.allowed & (chains >= minimum) & (followed.down.lengths() >= minimum))
        self._work = take(chains, self._tops) + followed.down.lengths(self._tops)
        self.work = int(self._work.sum())

    def count(self) -> Counts:
        """Where listing all would be slow, it estimates from a seeded sample of the hyponyms."""
        fraction = min(_COUNTED_CHAINS / max(self.work, 1), 1)
        counted = self
        if fraction < 1:
            sample = uniform(torch.arange(len(self.allowed), device=self.allowed.device), seed=0) < fraction
            counted = Candidates(self.graph, self.reach, where(~self.allowed), sample)
        sizes = counted.map(lambda triples: (len(triples.a), len(triples.pair)), name="Counting candidates")
        pairs, triples = (round(sum(column) / fraction) for column in zip(*sizes, strict=True))
        return Counts(pairs, triples, fraction < 1)

    def includes(self, a: Tensor, c: Tensor) -> Tensor:
        """Whether each pair of known terms is a candidate."""
        has_enough = count_intermediates(self.followed, a, c) >= self.minimum
        is_allowed = take(self.allowed, a) & take(self.allowed, c)
        return has_enough & is_allowed & is_missing(self.graph, a, c)

    def spans(self, shards: int = 1) -> list[Span]:
        """Units of about equal work, fixed by the graph and never by the machine. A hub is split among several."""
        wanted = _SPANS * math.ceil(shards / _SHARDS_AT_A_TIME)
        size = min(max(self.work // wanted + 1, LEAST_SPAN), _GREATEST_SPAN)
        ends = offsets_of(self._work).cpu()
        is_hub = self._work.cpu() > 2 * size
        starts_one = torch.diff(ends[:-1] // size, prepend=ends[:1] - 1) > 0  # as whatever follows a hub does
        spans = []
        for start, stop in pairwise([*where(starts_one | is_hub).tolist(), len(is_hub)]):
            work = int(ends[stop] - ends[start])
            pieces = min(work // size, _SPANS) if is_hub[start] else 1
            spans += [Span(start, stop, work // pieces, piece, pieces) for piece in range(pieces)]
        return spans

    def map(
        self, run: Callable[[Triples], T], span: Span | None = None, name: str = "Scoring candidates"
    ) -> Iterator[T]:
        """Call `run` on every block of candidates, or of a span's. All triples of a pair are in one block."""
        chosen = span or Span(0, len(self._tops))
        tops = self._tops[chosen.start : chosen.stop]
        work = self._work[chosen.start : chosen.stop]
        device = self.graph.device

        def run_block(block: slice) -> tuple[int, list[T]]:
            """A block is too large only if it is one hub, which is then cut by its hyponyms as its span was."""
            chains = int(work[block].sum())
            cuts = max(math.ceil(chains * CHAIN_BYTES / chosen.pieces / device.cache_bytes), 1)
            pieces = chosen.pieces * cuts
            ours = range(chosen.piece, pieces, chosen.pieces)
            return chains, [run(self._triples(tops[block], work[block], piece, pieces)) for piece in ours]

        with stage(name, self.work) as advance:
            for done, results in device.blocks(work, CHAIN_BYTES, run_block):
                yield from results
                advance(done)

    def _triples(self, tops: Tensor, work: Tensor, piece: int, pieces: int) -> Triples:
        below, edges = self._below, self._edges
        with stage("candidates"):
            if pieces > 1:
                slot = torch.arange(below.width, dtype=torch.int32, device=tops.device)
                below, kept = below.renumber(slot.masked_fill(slot % pieces != piece, -1), below.width)
                edges = take(edges, kept)
            device = self.graph.device
            paths = frequent_paths(device, self.followed.down, below, tops, work, self._slot, self.minimum)
            a = take(self.hyponyms, paths.end)
            if self.reach.only_credible:
                missing = is_missing(self.graph, a, paths.start)
                return triples_between(self.graph, a[missing], paths.start[missing])._replace(are_missing=True)
            return Triples(take(edges, paths.second), paths.first, paths.pair, a, paths.start, are_missing=True)


def count_intermediates(graph: Taxonomy, a: Tensor, c: Tensor) -> Tensor:
    return overlaps(graph.device, graph.up, a, graph.down, c)


def is_missing(graph: Taxonomy, a: Tensor, c: Tensor) -> Tensor:
    return (a != c) & (graph.edge(a, c) < 0)


def general_stop_concepts(graph: Taxonomy) -> Tensor:
    """[terms] Whether each is on the general list."""
    return torch.bincount(all_named(graph, stop_concepts(True)), minlength=len(graph.terms)) > 0
