"""The few concepts that may be a term's parent: its nearest neighbours, their parents, and those that it mentions."""

from typing import NamedTuple

import torch
from torch import Tensor

from gpu_transit.compute.rows import pack, search, take, where
from gpu_transit.taxonomy.graph import Taxonomy

CANDIDATES = 32

_NEIGHBOURS = 24  # in each view
_TRUST = 0.7, 1, 0.3  # in a neighbour's vote for itself, for its parents and for its grandparents
_MENTION_TRUST = 0.4
_HIDDEN_LEVELS = 2
_CERTAIN = 1e3


class Votes(NamedTuple):
    view: Tensor
    term: Tensor
    concept: Tensor
    weight: Tensor


class Mentioned(NamedTuple):
    term: Tensor
    concept: Tensor
    kind: Tensor
    value: Tensor


class Candidates:
    """As many for each term, laid end to end as *pairs*."""

    def __init__(self, concepts: Tensor, is_real: Tensor, merit: Tensor) -> None:
        """[terms, candidates] each."""
        self.shape = concepts.shape
        self.concept = concepts.flatten()
        self.term = torch.arange(len(concepts), device=concepts.device).repeat_interleave(concepts.shape[1])
        self.is_real = is_real
        self.merit = merit.flatten()
        self._keys, self._order = pack(self.term, self.concept).sort()

    def find(self, term: Tensor, concept: Tensor) -> tuple[Tensor, Tensor]:
        """The rows that are candidates, and their pairs."""
        place = search(self._keys, pack(term, concept))
        rows = where(place >= 0)
        return rows, take(self._order, take(place, rows))


def hidden_concepts(graph: Taxonomy, own: Tensor) -> Tensor:
    """[terms, concepts] To place a concept as if it were new, it is hidden, with its children and grandchildren."""
    is_hidden = torch.zeros(len(own), len(graph.terms), dtype=torch.bool, device=own.device)
    term = where(own >= 0)
    concept = take(own, term)
    is_hidden[term, concept] = True
    for _ in range(_HIDDEN_LEVELS):
        row, concept = graph.down.follow(concept)
        term = take(term, row)
        is_hidden[term, concept.long()] = True
    return is_hidden


def votes_of(graph: Taxonomy, cosines: Tensor) -> list[Votes]:
    """Those of the nearest neighbours in each view: for themselves, for their parents and for their grandparents."""
    nearest = cosines.topk(min(_NEIGHBOURS, cosines.shape[2]), dim=2)
    view, term, rank = (nearest.values > 0).nonzero().T
    levels = [Votes(view, term, nearest.indices[view, term, rank], 1 / (rank + 1.5))]
    for _ in _TRUST[1:]:
        below = levels[-1]
        row, parent = graph.up.follow(below.concept)
        levels.append(Votes(take(below.view, row), take(below.term, row), parent.long(), take(below.weight, row)))
    return levels


def retrieve(votes: list[Votes], mentioned: Mentioned, is_hidden: Tensor, forced: tuple[Tensor, Tensor]) -> Candidates:
    """`forced` are terms and concepts that must be candidates."""
    merit = torch.zeros_like(is_hidden, dtype=torch.float32)
    for level, trust in zip(votes, _TRUST, strict=True):
        merit.index_put_((level.term, level.concept), level.weight * trust, accumulate=True)
    merit.index_put_((mentioned.term, mentioned.concept), mentioned.value * _MENTION_TRUST, accumulate=True)
    priority = merit.masked_fill(is_hidden, -1)
    priority[forced] = _CERTAIN
    best = priority.topk(min(CANDIDATES, merit.shape[1]), dim=1)
    return Candidates(best.indices, best.values >= 0, merit.gather(1, best.indices))
