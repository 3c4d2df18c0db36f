"""Edge weights and ranks that mean the same on graphs of any size, and in any unit of counting."""

from typing import NamedTuple

import torch
from torch import Tensor

from gpu_transit.compute.exact import uniform
from gpu_transit.compute.rows import offsets_of, take
from gpu_transit.taxonomy.graph import Taxonomy, per_graph

_SAMPLE = 1 << 16


def sample_edges(graph: Taxonomy) -> Tensor:
    """A seeded sample that depends on the graph alone; all edges of a small one."""
    edges = len(graph.count)
    numbers = torch.arange(min(edges, _SAMPLE), device=graph.count.device)
    return numbers if edges <= _SAMPLE else (uniform(numbers, seed=0) * edges).long().sort().values


class Quantiles:
    """A fixed map from a value to the share of a sample that lies below it."""

    def __init__(self, sample: Tensor) -> None:
        self._values, counts = torch.unique(sample.double(), return_counts=True)
        shares = offsets_of(counts).double() * (1 / (len(sample) + 1))
        self._shares, self._rarities = shares.float(), (-torch.log1p(-shares)).float()

    def share(self, values: Tensor) -> Tensor:
        return take(self._shares, torch.searchsorted(self._values, values.double()))

    def rarity(self, values: Tensor) -> Tensor:
        """-ln(1 - share): 0 for the least value, and for a power law much like the value's logarithm."""
        return take(self._rarities, torch.searchsorted(self._values, values.double()))


class Weights(NamedTuple):
    """[edges] float32. Counts are damped, since one phrase that a corpus repeats is not many witnesses."""

    upward: Tensor
    """The edge's share of its hyponym's edges, by count ** 0.75."""
    downward: Tensor
    """The edge's share of its hypernym's edges, by count ** 0.5."""
    rarity: Tensor
    """How unusually high its count is."""


@per_graph
def weights(graph: Taxonomy) -> Weights:
    root = graph.count.sqrt()
    damped = (graph.count * root).sqrt_()
    return Weights(
        (damped / take(graph.sum_up(damped), graph.hyponym)).float(),
        (root / take(graph.sum_down(root), graph.hypernym)).float(),
        Quantiles(take(graph.count, sample_edges(graph))).rarity(graph.count),
    )
