"""Concept similarity (Liang et al., equations 2 and 3)."""

from typing import NamedTuple

import torch
from torch import Tensor

from gpu_transit.compute.primitives import UNIT_BITS, Vectors, intersections, overlaps, similarity_sums
from gpu_transit.compute.rows import Rows, offsets_of, slots, take, where
from gpu_transit.events import stage
from gpu_transit.taxonomy.graph import Taxonomy, per_graph

_LIST_ENTRY_BYTES = 24


class Concepts(NamedTuple):
    """The terms at the top of some chain. Only those are ever compared, and they are few."""

    slot: Tensor
    """[terms] A concept's number, or -1."""
    vectors: Vectors


@per_graph
def concepts(graph: Taxonomy) -> Concepts:
    is_concept = torch.zeros(len(graph.terms), dtype=torch.bool, device=graph.count.device)
    is_concept[graph.hypernym[take(graph.down.lengths() > 0, graph.hyponym)]] = True
    slot, terms, size = slots(is_concept), where(is_concept), int(is_concept.sum())

    # An edge is an entry of its hyponym's hypernym vector, and of its hypernym's hyponym vector.
    squares = graph.count.square()
    in_hypernym_vector = _fixed(graph.count / take(graph.sum_up(squares).sqrt_(), graph.hyponym))
    in_hyponym_vector = _fixed(graph.count / take(graph.sum_down(squares).sqrt_(), graph.hypernym))
    (below, edges), (above, entries) = graph.down.renumber(slot, size), graph.up.renumber(slot, size)
    by_dimension = Rows(
        torch.cat([below.offsets[:-1], above.offsets + len(edges)]),
        torch.cat([2 * below.columns, 2 * above.columns + 1]),
        2 * size,
    )
    weights = torch.cat([take(in_hypernym_vector, edges), take(in_hyponym_vector, take(graph.up_edge, entries))])

    # The same entries by concept: its hypernyms, then its hyponyms.
    by_item = Rows(
        offsets_of(graph.up.lengths(terms) + graph.down.lengths(terms)), torch.empty_like(weights), 2 * len(slot)
    )
    item_weights = torch.empty_like(weights)
    owner, entry = graph.up.entries(terms)
    place = entry + take(by_item.offsets[:-1] - take(graph.up.offsets, terms), owner)
    by_item.columns[place] = take(graph.up.columns, entry)
    item_weights[place] = take(in_hypernym_vector, take(graph.up_edge, entry))
    owner, edge = graph.down.entries(terms)
    place = edge + take(by_item.offsets[1:] - take(graph.down.offsets[1:], terms), owner)
    by_item.columns[place] = take(graph.hyponym, edge) + len(slot)
    item_weights[place] = take(in_hyponym_vector, edge)
    return Concepts(slot, Vectors(by_item, item_weights, by_dimension, weights))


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
        if self._expected is not None and len(lower):
            self._keep(self._expected)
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

    def _keep(self, edges: Tensor) -> None:
        sizes, self._expected = self._sizes(edges), None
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
        slot, vectors = concepts(graph)
        return Rows(offsets_of(sizes), take(slot, shared), len(vectors.by_item))


def mean_similarity(graph: Taxonomy, c: Tensor, lists: Rows, row: Tensor) -> Tensor:
    """The mean similarity of each concept `c[i]` to the concepts in `lists[row[i]]`; 0 if there are none."""
    slot, vectors = concepts(graph)
    with stage("similarity"):
        sums = similarity_sums(graph.device, vectors, take(slot, c), lists, row)
        return sums.double() / (lists.lengths(row).clamp_(min=1) << UNIT_BITS)
