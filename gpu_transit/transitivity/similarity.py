"""Concept similarity (Liang et al., equations 2 and 3)."""

from typing import NamedTuple

import torch
from torch import Tensor

from gpu_transit.compute.primitives import UNIT_BITS, Space, intersections, overlaps, similarity_sums
from gpu_transit.compute.rows import Rows, offsets_of, take, where
from gpu_transit.events import stage
from gpu_transit.taxonomy.graph import Taxonomy, per_graph

_LIST_ENTRY_BYTES = 24


class Concepts(NamedTuple):
    """The terms at the top of some chain. Only those are ever compared, and they are few."""

    slot: Tensor
    """[terms] A concept's number, or -1."""
    spaces: tuple[Space, Space]
    """The count-weighted hypernym vectors, and the hyponym vectors."""

    def fits(self, graph: Taxonomy) -> bool:
        """Whether the kernels would stay inside these tables, which came from a file."""
        terms, size = len(graph.terms), self.spaces[0].inverted.width
        tops = take(self.slot, graph.hypernym[take(graph.down.lengths() > 0, graph.hyponym)])
        sizes = {len(self.slot), *(n for s in self.spaces for n in (len(s.vectors), s.vectors.width, len(s.inverted)))}
        return (
            sizes == {terms}
            and all(s.inverted.width == size for s in self.spaces)
            and all(s.weights.shape == s.vectors.columns.shape for s in self.spaces)
            and all(s.inverted_weights.shape == s.inverted.columns.shape for s in self.spaces)
            and bool(((tops >= 0) & (tops < size)).all())
        )

    def lists(self, sizes: Tensor, terms: Tensor) -> Rows:
        """Lists of concepts, from their sizes and their terms end to end."""
        return Rows(offsets_of(sizes), take(self.slot, terms), self.spaces[0].inverted.width)


@per_graph
def concepts(graph: Taxonomy) -> Concepts:
    with stage("concept vectors"):
        classes_below = torch.bincount(
            graph.hypernym[take(graph.down.lengths() > 0, graph.hyponym)], minlength=len(graph.terms)
        )
        slot, size = _slots_by_weight(classes_below)

        # An edge is an entry of its hyponym's hypernym vector, and of its hypernym's hyponym vector.
        squares = graph.count.square()
        upward = _fixed(graph.count / take(graph.sum_up(squares).sqrt_(), graph.hyponym))
        downward = _fixed(graph.count / take(graph.sum_down(squares).sqrt_(), graph.hypernym))
        (below, edges), (above, entries) = graph.down.renumber(slot, size), graph.up.renumber(slot, size)
        hypernyms = Space(graph.up, take(upward, graph.up_edge), below, take(upward, edges))
        hyponyms = Space(graph.down, downward, above, take(downward, take(graph.up_edge, entries)))
        return Concepts(slot, (hypernyms, hyponyms))


def _slots_by_weight(weights: Tensor) -> tuple[Tensor, int]:
    """Number the positive weights, heaviest first, so that the slots in most use share cache lines."""
    used = where(weights > 0)
    order = take(used, torch.argsort(-take(weights, used), stable=True))
    numbers = torch.arange(len(order), dtype=torch.int32, device=order.device)
    return torch.full_like(weights, -1, dtype=torch.int32).index_copy_(0, order, numbers), len(order)


def _fixed(weights: Tensor) -> Tensor:
    return weights.mul_(1 << UNIT_BITS).round_().int()


class Similarity:
    """`sim` of triples: the mean similarity of c to the hypernyms that a and b share.

    Those hypernyms depend on the edge a → b alone. If `expected` names the lower edges to come, and their lists
    fit the budget, they are listed once; otherwise each call lists its own.
    """

    def __init__(self, graph: Taxonomy, expected: Tensor | None = None) -> None:
        self.graph, self._expected = graph, expected
        self._kept: tuple[Rows, Tensor] | None = None

    def __call__(self, lower: Tensor, c: Tensor) -> Tensor:
        """[triples] float64. Equal `c` must be adjacent."""
        if len(lower):
            self.get_ready()
        if self._kept:
            lists, row_of_edge = self._kept
            return mean_similarity(self.graph, c, lists, take(row_of_edge, lower))

        edges, edge = torch.unique(lower, return_inverse=True)
        sizes = self._sizes(edges)

        def run(block: slice) -> Tensor:
            needed, row = torch.unique(edge[block], return_inverse=True)
            return mean_similarity(self.graph, c[block], self._lists(take(edges, needed), take(sizes, needed)), row)

        if int(sizes.sum()) * _LIST_ENTRY_BYTES <= self.graph.device.block_bytes:
            return mean_similarity(self.graph, c, self._lists(edges, sizes), edge)
        return torch.cat(list(self.graph.device.blocks(take(sizes, edge) + 2, _LIST_ENTRY_BYTES, run)))

    def get_ready(self) -> None:
        """List the expected edges' shared hypernyms, once. It waits for a first triple, as a graph may have none."""
        if self._expected is None:
            return
        edges, self._expected = self._expected, None
        sizes = self._sizes(edges)
        if int(sizes.sum()) * _LIST_ENTRY_BYTES <= self.graph.device.block_bytes:
            row_of_edge = torch.empty_like(self.graph.hyponym)
            row_of_edge[edges] = torch.arange(len(edges), dtype=torch.int32, device=edges.device)
            self._kept = self._lists(edges, sizes), row_of_edge

    def _sizes(self, edges: Tensor) -> Tensor:
        graph = self.graph
        with stage("shared hypernyms"):
            return overlaps(graph.device, graph.up, take(graph.hyponym, edges), graph.up, take(graph.hypernym, edges))

    def _lists(self, edges: Tensor, sizes: Tensor) -> Rows:
        graph = self.graph
        with stage("shared hypernyms"):
            a, b = take(graph.hyponym, edges), take(graph.hypernym, edges)
            shared = intersections(graph.device, graph.up, a, graph.up, b, sizes)
        return concepts(graph).lists(sizes, shared)


def mean_similarity(graph: Taxonomy, c: Tensor, lists: Rows, row: Tensor) -> Tensor:
    """The mean similarity of each term `c[i]` to the concepts in `lists[row[i]]`; 0 if there are none."""
    spaces = concepts(graph).spaces
    with stage("similarity"):
        sums = similarity_sums(graph.device, spaces, c, lists, row)
        return sums.double() / (lists.lengths(row).clamp_(min=1) << UNIT_BITS)
