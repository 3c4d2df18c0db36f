"""Triples ⟨a, b, c⟩ with a → b → c, grouped into the pairs (a, c) that they connect."""

from typing import NamedTuple

import torch
from torch import Tensor

from gpu_transit.compute.primitives import intersections
from gpu_transit.compute.rows import slots, take, where
from gpu_transit.taxonomy.graph import Taxonomy

TRIPLE_BYTES = 160  # while `triples_between` lists it


class Triples(NamedTuple):
    """In order of `upper`, so that triples with one c, and then one b, are adjacent."""

    lower: Tensor
    """[triples] The edge a → b."""
    upper: Tensor
    """[triples] The edge b → c."""
    pair: Tensor
    """[triples] An index into `a` and `c`."""
    a: Tensor
    """[pairs]"""
    c: Tensor
    """[pairs]"""
    are_missing: bool = False
    """Whether it is known already that none of the pairs is an edge."""

    def select(self, is_kept: Tensor) -> tuple["Triples", Tensor]:
        """The pairs that a mask marks, and where their triples are among these."""
        pairs = where(is_kept)
        rows = where(take(is_kept, self.pair))
        pair = take(slots(is_kept), take(self.pair, rows))
        ends = take(self.a, pairs), take(self.c, pairs)
        return Triples(take(self.lower, rows), take(self.upper, rows), pair, *ends, self.are_missing), rows

    def sum(self, values: Tensor) -> Tensor:
        """[pairs] Add up one integer a triple. Integer sums are exact, so their order cannot matter."""
        totals = torch.zeros(len(self.a), dtype=torch.int64, device=self.a.device)
        return totals.index_add_(0, self.pair, values.long())

    def sizes(self) -> Tensor:
        """[pairs] The number of intermediates."""
        return torch.bincount(self.pair, minlength=len(self.a))


def triples_between(graph: Taxonomy, a: Tensor, c: Tensor) -> Triples:
    """Every triple of the given pairs of terms. Fastest when they are sorted by `c`."""
    intermediates = intersections(graph.device, graph.up, a, graph.down, c)
    b = intermediates.columns
    pair = intermediates.owners()
    upper, order = torch.sort(graph.edge(b, take(c, pair)), stable=True)
    pair = take(pair, order)
    return Triples(graph.edge(take(a, pair), take(b, order)), upper, pair, a, c)


def most_intermediates(graph: Taxonomy, a: Tensor, c: Tensor) -> Tensor:
    """A bound on each pair's triples that costs no search."""
    return torch.minimum(graph.up.lengths(a), graph.down.lengths(c))


def find_chains(graph: Taxonomy, a: Tensor, b: Tensor, c: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The rows where a → b and b → c are edges, and those lower and upper edges. A term may be -1."""
    lower = graph.edge(a, b)
    upper = graph.edge(b, c)
    rows = where((lower >= 0) & (upper >= 0))
    return rows, take(lower, rows), take(upper, rows)
