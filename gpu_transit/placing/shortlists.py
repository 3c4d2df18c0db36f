"""Each term's candidate parents, with all that speaks for or against them."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from gpu_transit.compute.rows import Rows, take, where
from gpu_transit.placing.is_a import IS_A
from gpu_transit.placing.named_concepts import MENTIONS
from gpu_transit.placing.retrieval import Candidates, Mentioned, Votes
from gpu_transit.placing.views import VIEWS
from gpu_transit.taxonomy.graph import Taxonomy

_OF_A_VIEW = "itself", "best child", "close children", "mean child", "best parent", "votes", "votes from below"
_SHAPE = "children", "childless", "leaves below", "is a root", "retrieval"
FEATURES = (*(f"{view}: {name}" for view in VIEWS for name in _OF_A_VIEW), *MENTIONS, *IS_A, *_SHAPE)

_TEMPERATURE = 0.1  # of the soft maximum over a candidate's children


class Shortlists(NamedTuple):
    concept: Tensor
    """[terms, candidates] -1 where there are too few."""
    features: Tensor
    """[terms, candidates, FEATURES]"""
    is_under: Tensor
    """[terms, candidates, candidates] Whether the one is a child of the other."""
    is_stated: Tensor
    """[terms, candidates] Whether the taxonomy has it as a parent of the term."""
    twin: Tensor
    """[terms] The concept that is most like it in both name and meaning."""
    likeness: Tensor
    """[terms] The lower of those two cosines."""
    nearness: Tensor
    """[terms] The greatest cosine of its meaning with any concept's."""

    def select(self, rows: Tensor) -> "Shortlists":
        return Shortlists(*(take(part, rows) for part in self))

    @staticmethod
    def joined(parts: Sequence["Shortlists"]) -> "Shortlists":
        return Shortlists(*map(torch.cat, zip(*parts, strict=True)))


class Evidence:
    """Works out the columns of `FEATURES` for one block of terms, each as [features, pairs]."""

    def __init__(self, graph: Taxonomy, candidates: Candidates, cosines: Tensor, is_hidden: Tensor) -> None:
        self._graph = graph
        self._candidates = candidates
        self._cosines = cosines
        self._is_hidden = is_hidden
        self._pair, self._child = self._relatives(graph.down)
        self._children = torch.bincount(self._pair, minlength=len(candidates.concept)).float()

    def of_views(self, votes: list[Votes]) -> Tensor:
        term, concept = self._candidates.term, self._candidates.concept
        itself = self._cosines[:, term, concept]
        with_children = self._cosines[:, take(term, self._pair), self._child]
        pair, parent = self._relatives(self._graph.up)
        with_parents = self._cosines[:, take(term, pair), parent]

        def greatest(pair: Tensor, values: Tensor) -> Tensor:
            return torch.zeros_like(itself).scatter_reduce_(1, pair.expand_as(values), values, "amax")

        def over_children(values: Tensor) -> Tensor:
            return torch.zeros_like(itself).index_add_(1, self._pair, values)

        def tally(level: Votes) -> Tensor:
            rows, pair = self._candidates.find(level.term, level.concept)
            cells = take(level.view, rows), pair
            return torch.zeros_like(itself).index_put_(cells, take(level.weight, rows), accumulate=True).sqrt_()

        columns = [
            itself,
            greatest(self._pair, with_children),
            over_children((with_children / _TEMPERATURE).exp()).log1p_() * _TEMPERATURE,
            over_children(with_children) / self._children.clamp(min=1),
            greatest(pair, with_parents),
            *map(tally, votes[1:]),
        ]
        return torch.stack(columns, 1).flatten(0, 1)

    def of_mentions(self, mentioned: Mentioned) -> Tensor:
        pairs = len(self._children)
        rows, pair = self._candidates.find(mentioned.term, mentioned.concept)
        cells = take(mentioned.kind, rows) * pairs + pair
        columns = self._children.new_zeros(len(MENTIONS) * pairs)
        return columns.scatter_reduce_(0, cells, take(mentioned.value, rows), "amax").view(len(MENTIONS), pairs)

    def of_shape(self) -> Tensor:
        children = self._children
        leaves = torch.bincount(self._pair[self._graph.down.lengths(self._child) == 0], minlength=len(children))
        is_root = self._graph.up.lengths(self._candidates.concept) == 0
        columns = (
            children.log1p(),
            children == 0,
            leaves / children.clamp(min=1),
            is_root,
            self._candidates.merit.sqrt(),
        )
        return torch.stack([column.float() for column in columns])

    def links(self) -> Tensor:
        """`Shortlists.is_under`"""
        candidates = self._candidates
        terms, width = candidates.shape
        lower, parent = self._graph.up.follow(candidates.concept)
        rows, upper = candidates.find(take(candidates.term, lower), parent)
        is_under = torch.zeros(terms * width, width, dtype=torch.bool, device=lower.device)
        is_under[take(lower, rows), upper % width] = True
        return is_under.view(terms, width, width)

    def _relatives(self, links: Rows) -> tuple[Tensor, Tensor]:
        """Each pair with each of its concept's children, or parents, that is not hidden."""
        pair, other = links.follow(self._candidates.concept)
        seen = where(~self._is_hidden[take(self._candidates.term, pair), other.long()])
        return take(pair, seen), take(other, seen).long()
