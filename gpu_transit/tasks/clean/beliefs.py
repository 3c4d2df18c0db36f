"""The scorer, for the many batches of pairs that cleaning asks about."""

import torch
from torch import Tensor

from gpu_transit.compute.exact import Totals
from gpu_transit.pairs.scanning import map_pairs
from gpu_transit.scoring.scorer import Scorer

EVEN = 0.5
"""As likely as not."""


class Beliefs:
    """Gives what `score` would. Every term is described once, and not once a batch."""

    def __init__(self, scorer: Scorer) -> None:
        self.scorer = scorer
        graph = scorer.graph
        self._score = scorer.for_hyponyms(torch.arange(len(graph.terms), device=graph.device.torch))

    def __call__(self, a: Tensor, c: Tensor) -> Tensor:
        """[pairs] The float64 probability that each term a is a c."""
        return map_pairs(self.scorer.graph, a, c, lambda triples: self._score(triples).pairs)

    def either_way(self, one: Tensor, other: Tensor) -> Tensor:
        """The greater of the probabilities that one class is a kind of the other."""
        return self(torch.cat([one, other]), torch.cat([other, one])).view(2, len(one)).amax(0)


def means(group: Tensor, chances: Tensor, groups: int, if_none: float) -> Tensor:
    """[groups] float64, the same in any order of the rows."""
    sizes = torch.bincount(group, minlength=groups)
    sums = Totals(groups, group.device).add(group, chances).get()
    return (sums / sizes.clamp(min=1)).masked_fill_(sizes == 0, if_none)
