"""How strongly a graph puts a term in a class: n(e, c), which the two conditional probabilities are made of."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import torch
from torch import Tensor

from gpu_transit.compute.rows import Rows, pack, search, take, unpack
from gpu_transit.labelling.labels import Settled
from gpu_transit.scoring.scorer import Scorer
from gpu_transit.tasks.lineage.pair_scores import PairScores
from gpu_transit.taxonomy.curation import is_cleaned
from gpu_transit.taxonomy.graph import Taxonomy

_TRUSTED = 0.5
_TRUSTED_UNSTATED = 0.7
_UNSTATED_COUNT = 0.3  # of a pair that the scorer is sure of, and the text happens not to state
_IF_BROAD = 0.3
_PER_STEP = 0.5
_MOST_STEPS = 40  # which also ends a cycle


class Links(NamedTuple):
    rows: Rows
    """Each of some terms → its classes, ascending."""
    weight: Tensor


class Memberships(ABC):
    """Of some ascending `terms`, which the methods name by their places."""

    links: Links
    sizes: Tensor
    """[the graph's terms] n(c), the weight of all that lies in each."""

    @abstractmethod
    def weights(self, place: Tensor, c: Tensor) -> Tensor:
        """n(e, c), or 0 if the term is not in the class."""

    def worth(self, place: Tensor, c: Tensor) -> Tensor:
        """How much it says that the term is in the class, up to 1."""
        return torch.ones_like(c, dtype=torch.float64)

    def _linked(self, place: Tensor, c: Tensor) -> Tensor:
        weights = torch.cat([self.links.weight.new_zeros(1), self.links.weight])
        return take(weights, self.links.rows.find(place, c) + 1)


class Mentions(Memberships):
    """In a mined graph: an edge's count, times the probability that it is true."""

    def __init__(self, scorer: Scorer, terms: Tensor) -> None:
        graph = scorer.graph
        self._scorer = scorer
        self._terms = terms
        self._scores = PairScores(scorer)
        stated, entries = graph.up.select(terms)
        chance = self._scores(take(terms, stated.owners()), stated.columns.long())
        self.links = Links(stated, take(graph.count, take(graph.up_edge, entries)) * chance)
        self.sizes = graph.sum_down(graph.count)

    def weights(self, place: Tensor, c: Tensor) -> Tensor:
        chance = self._scores(take(self._terms, place), c)
        linked = self._linked(place, c)
        return (linked + _UNSTATED_COUNT * chance**2) * (chance >= torch.where(linked > 0, _TRUSTED, _TRUSTED_UNSTATED))

    def worth(self, place: Tensor, c: Tensor) -> Tensor:
        return torch.where(self._scorer.is_broad(take(self._terms, place), c), _IF_BROAD, 1.0).double()


class Ancestry(Memberships):
    """A curated or cleaned graph states only the nearest parents. Every ancestor counts, and less with each step."""

    def __init__(self, graph: Taxonomy, settled: Settled, terms: Tensor) -> None:
        trust = graph.evidence["score"].double() if is_cleaned(graph) else torch.ones_like(graph.count)
        trust = trust * ~settled.rejects(graph.hyponym, graph.hypernym)
        keys, weight = _best_paths(graph, trust, terms)
        place, c = unpack(keys)
        weight = weight * ~settled.rejects(take(terms, place), c)
        self.links = Links(Rows.from_sorted(place, c, len(terms), len(graph.terms)), weight)
        self.sizes = _descendants(graph)

    def weights(self, place: Tensor, c: Tensor) -> Tensor:
        return self._linked(place, c)


def _best_paths(graph: Taxonomy, trust: Tensor, terms: Tensor) -> tuple[Tensor, Tensor]:
    """The sorted keys (place, ancestor), and the weight of the best of the shortest paths to each."""
    place = torch.arange(len(terms), device=terms.device)
    reached = terms
    weight = trust.new_full((len(terms),), 1 / _PER_STEP)
    keys = pack(place, reached)
    weights = torch.zeros_like(weight)
    while len(reached):
        owner, entry = graph.up.entries(reached)
        onward = take(weight, owner) * take(trust, take(graph.up_edge, entry)) * _PER_STEP
        found = pack(take(place, owner), take(graph.up.columns, entry))
        is_new = (search(keys, found) < 0) & (onward > 0)
        new, which = found[is_new].unique(return_inverse=True)
        weight = onward.new_zeros(len(new)).scatter_reduce_(0, which, onward[is_new], "amax")
        place, reached = unpack(new)
        keys, order = torch.cat([keys, new]).sort()
        weights = take(torch.cat([weights, weight]), order)
    return keys, weights


def _descendants(graph: Taxonomy) -> Tensor:
    """[terms] One with several paths up to a class counts several times, but no class outgrows the graph."""
    below = graph.count.new_zeros(len(graph.terms))
    for _ in range(_MOST_STEPS):
        deeper = graph.sum_down(take(below, graph.hyponym) + 1).clamp_(max=len(graph.terms))
        if torch.equal(deeper, below):
            break
        below = deeper
    return below
