"""The edges of a curated taxonomy through which the most rejected inferences pass."""

import pyarrow as pa
import torch
from torch import Tensor

from gpu_transit.compute.rows import take, where
from gpu_transit.pairs.scanning import Scan
from gpu_transit.pairs.triples import Triples


def weak_edges(scan: Scan, threshold: float) -> pa.Table:
    """`hyponym, hypernym, rejected, inferences`, the most rejected first."""
    graph = scan.candidates.graph

    def run(triples: Triples) -> tuple[Tensor, Tensor]:
        is_rejected = take(scan.score(triples).pairs < threshold, triples.pair)
        return torch.cat([triples.lower, triples.upper]).long(), is_rejected.repeat(2).long()

    inferences = torch.zeros_like(graph.count, dtype=torch.int64)
    rejected = torch.zeros_like(inferences)
    for edges, is_rejected in scan.candidates.map(run, name="Tracing rejections"):
        inferences.index_add_(0, edges, torch.ones_like(edges))
        rejected.index_add_(0, edges, is_rejected)
    edges = where(rejected > 0)
    edges = take(edges, take(rejected, edges).argsort(descending=True, stable=True))
    hyponyms, hypernyms = take(graph.hyponym, edges), take(graph.hypernym, edges)
    columns = {
        "hyponym": graph.names(hyponyms),
        "hypernym": graph.names(hypernyms),
        "rejected": take(rejected, edges).cpu().numpy(),
        "inferences": take(inferences, edges).cpu().numpy(),
    }
    return graph.with_ids(pa.table(columns), hyponyms, hypernyms)
