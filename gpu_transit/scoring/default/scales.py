"""The quantile maps and per-term columns that are fixed once for each graph."""

from typing import NamedTuple

from torch import Tensor

from gpu_transit.compute.rows import take
from gpu_transit.pairs.candidates import general_stop_concepts
from gpu_transit.scoring.default.weights import Quantiles, sample_edges, weights
from gpu_transit.scoring.paper.triple_features import feature_tables
from gpu_transit.taxonomy.graph import Taxonomy, per_graph

_LEAST_CONFIRMATION = 0.17
_MOST_CONFIRMATION = 0.9


class Scales(NamedTuple):
    size: Quantiles
    """Of the number of hyponyms that an edge's hypernym has."""
    pmi: Quantiles
    repetition: Tensor
    """[terms] The summed rarity of the counts from its hyponyms."""
    confirmation: float
    """How much of the graph was seen more than once, kept to the range that the weights were fitted on."""
    is_stop: Tensor
    """[terms] On the general list, whatever list a run filters by."""


@per_graph
def scales(graph: Taxonomy) -> Scales:
    edges = sample_edges(graph)
    rarity = weights(graph).rarity
    mean_rarity = float(take(rarity, edges).cpu().numpy().mean(dtype=float))
    return Scales(
        size=Quantiles.of(graph.down.lengths(take(graph.hypernym, edges))),
        pmi=Quantiles.of(take(feature_tables(graph).pmi, edges)),
        repetition=graph.sum_down(rarity.double()).float(),
        confirmation=min(max(mean_rarity, _LEAST_CONFIRMATION), _MOST_CONFIRMATION),
        is_stop=general_stop_concepts(graph),
    )
