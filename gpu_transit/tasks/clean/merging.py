"""One term for each concept: the graph with the edges of its variants added up."""

from dataclasses import replace
from typing import NamedTuple

import torch
from torch import Tensor

from gpu_transit.compute.rows import pack, take, unpack, where
from gpu_transit.labelling.labels import Settled
from gpu_transit.tasks.clean.variants import usual_spellings
from gpu_transit.taxonomy.build import with_edges
from gpu_transit.taxonomy.graph import Taxonomy


class Merged(NamedTuple):
    source: Taxonomy
    graph: Taxonomy
    """It numbers the terms as the source does. A variant has no edges in it."""
    standing: Tensor
    """[terms] The term that stands for each."""

    @staticmethod
    def unchanged(source: Taxonomy) -> "Merged":
        return Merged(source, source, torch.arange(len(source.terms), device=source.device.torch))

    def variants(self) -> Tensor:
        return where(self.standing != torch.arange(len(self.standing), device=self.standing.device))

    def edges(self) -> Tensor:
        """[edges of the source] What each is in `graph`, or -1 if its two ends are one term there."""
        return self.graph.edge(take(self.standing, self.source.hyponym), take(self.standing, self.source.hypernym))


def merge_variants(source: Taxonomy, settled: Settled) -> Merged:
    """A label on a variant then speaks for its concept. Terms stay apart if their labels tell them apart."""
    standing = usual_spellings(source)
    (yes_a, yes_c), (no_a, no_c) = map(unpack, settled)
    confirmed = pack(take(standing, yes_a), take(standing, yes_c))
    rejected = pack(take(standing, no_a), take(standing, no_c))
    is_lost = torch.isin(confirmed, rejected) | (take(standing, yes_a) == take(standing, yes_c))
    is_disputed = torch.isin(rejected, confirmed)
    apart = torch.cat([yes_a[is_lost], yes_c[is_lost], no_a[is_disputed], no_c[is_disputed]])
    standing[apart] = apart

    merged = Merged(source, source, standing)
    if not len(merged.variants()):
        return merged
    low, high = take(standing, source.hyponym), take(standing, source.hypernym)
    edges = where(low != high)
    if not len(edges):
        return Merged.unchanged(source)
    graph = with_edges(source, take(low, edges), take(high, edges), take(source.count, edges))
    return merged._replace(graph=replace(graph, standing=standing))
