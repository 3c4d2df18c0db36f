"""What a graph says of an edge once the support that the edge gives itself is taken away.

An edge a → c draws a's direction towards c, and c's centre towards a. One mention of two rare terms has a high PMI.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from gpu_transit.compute.exact import BYTE, unit_rows
from gpu_transit.compute.rows import take
from gpu_transit.scoring.default.factors import factors, vectors_of
from gpu_transit.scoring.default.weights import weights
from gpu_transit.scoring.paper.triple_features import feature_tables
from gpu_transit.taxonomy.graph import Taxonomy, per_graph

_ROUNDING = 0.01  # of a length. What a subtraction leaves below that is no direction


class Likeness(NamedTuple):
    cosine: Tensor
    """[edges] Of a's direction from its other hypernyms, and the mean direction of c's other hyponyms."""
    coherence: Tensor
    """[edges] The length of that mean."""


def likeness_without(graph: Taxonomy, edges: Tensor) -> Likeness:
    core_slot, basis, slot, centre, coherence = factors(graph)
    if not len(edges):
        return Likeness(coherence[:0], coherence[:0])
    a, c = take(graph.hyponym, edges), take(graph.hypernym, edges)
    hyponyms, which = a.unique(return_inverse=True)
    whole = take(vectors_of(graph, hyponyms), which)
    in_core = take(core_slot, c)
    own_pmi = take(feature_tables(graph).pmi, edges).clamp(min=0) * (in_core >= 0)
    others, length = unit_rows(whole - take(basis, in_core.clamp(min=0)) * own_pmi[:, None])
    direction, whole_length = unit_rows(whole)

    row = take(slot, c)
    share = take(_centre_shares(graph), edges)
    whole_mean = take(centre, row) * (take(coherence, row) * (1 / BYTE))[:, None]
    siblings, spread = unit_rows(whole_mean - direction * share[:, None])
    has_siblings = (share < 1 - _ROUNDING) & (spread > _ROUNDING)
    has_others = length > _ROUNDING * whole_length
    cosine = others.mul_(siblings).sum(1, dtype=torch.float64).float()
    mean_length = (spread / (1 - share).clamp_(min=_ROUNDING)).clamp_(max=1)
    return Likeness(cosine * (has_siblings & has_others), mean_length * has_siblings)


def pmi_without(graph: Taxonomy, edges: Tensor) -> Tensor:
    """With one mention fewer, which is the graph's least count. -∞ for an edge that has no other."""
    kept = 1 - _least_count(graph) / take(graph.count, edges)
    return take(feature_tables(graph).pmi, edges) + kept.log_().float()


@per_graph
def _least_count(graph: Taxonomy) -> float:
    return float(graph.count.min())


@per_graph
def _centre_shares(graph: Taxonomy) -> Tensor:
    """[edges] Each one's share in its hypernym's centre."""
    counted = weights(graph).downward.double() * take(graph.up.lengths() > 1, graph.hyponym)
    return (counted / take(graph.sum_down(counted), graph.hypernym).clamp_(min=1e-30)).float()
