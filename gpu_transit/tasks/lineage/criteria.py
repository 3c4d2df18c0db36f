"""What makes one term an ancestor of another, in each kind of graph.

A path counts if each of its edges holds, and each of its terms holds against both of its ends. That reads the same
from either end, so `ancestors` and `descendants` agree.
"""

import torch
from torch import Tensor

from gpu_transit.compute.rows import take, unpack
from gpu_transit.labelling.labels import Settled
from gpu_transit.tasks.lineage.pair_scores import PairScores
from gpu_transit.taxonomy.graph import Taxonomy


class Reachable:
    """Every pair holds that the labels do not reject. The shortest path is shown, and the pair is scored itself."""

    wants_strongest = False

    def __init__(self, graph: Taxonomy, settled: Settled, scores: PairScores | None) -> None:
        self.graph = graph
        self.settled = settled
        self.scores = scores

    def holds(self, a: Tensor, c: Tensor) -> Tensor:
        return ~self.settled.rejects(a, c)

    def may_fail(self, terms: Tensor) -> Tensor:
        """Whether each is an end of some pair that does not hold."""
        return torch.isin(terms, torch.cat(unpack(self.settled.rejected)))

    def edge_strength(self, a: Tensor, c: Tensor) -> Tensor:
        return torch.ones_like(a, dtype=torch.float64)

    def score(self, a: Tensor, c: Tensor, weakest_edge: Tensor) -> Tensor:
        return self.scores(a, c) if self.scores else weakest_edge


class ByWeakestEdge(Reachable):
    """For a cleaned taxonomy, which has no drift: a pair is as sure as the weakest edge of its best path."""

    wants_strongest = True

    def __init__(self, graph: Taxonomy, settled: Settled) -> None:
        super().__init__(graph, settled, None)

    def edge_strength(self, a: Tensor, c: Tensor) -> Tensor:
        chances = take(self.graph.evidence["score"], self.graph.edge(a, c)).double()
        return chances.round_(decimals=6)  # it may have been kept in single precision


class WithoutDrift(Reachable):
    """For a mined graph: a pair holds if it scores the threshold, which is above 0."""

    scores: PairScores

    def __init__(self, graph: Taxonomy, settled: Settled, scores: PairScores, threshold: float) -> None:
        super().__init__(graph, settled, scores)
        self._threshold = threshold

    def holds(self, a: Tensor, c: Tensor) -> Tensor:
        return self.scores(a, c) >= self._threshold

    def may_fail(self, terms: Tensor) -> Tensor:
        return torch.ones_like(terms, dtype=torch.bool)

    def edge_strength(self, a: Tensor, c: Tensor) -> Tensor:
        return self.scores(a, c)
