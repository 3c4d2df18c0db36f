"""A graph's own edges and its inferred ones as one table."""

import pyarrow as pa
import torch
from torch import Tensor

from gpu_transit.compute.rows import pack, search, take, where
from gpu_transit.files.rdf import RESOURCE_COLUMNS
from gpu_transit.taxonomy.graph import Taxonomy


def without_reversals(graph: Taxonomy, a: Tensor, c: Tensor) -> Tensor:
    """Which of the new edges, given best first, have their reverse neither in the graph nor before them."""
    keys, order = torch.sort(pack(a, c))
    rival, row = search(keys, pack(c, a)), torch.arange(len(a), device=a.device)
    beaten = (rival >= 0) & (take(order, rival.clamp(min=0)) < row)
    return where(~beaten & (graph.edge(c, a) < 0))


def merged_table(graph: Taxonomy, new: pa.Table) -> pa.Table:
    """The graph's edges by hyponym, then `new`. An inferred edge counts 0, so that no reader takes it for evidence."""
    edges, added = graph.up_edge, len(new)

    def numbers(values: Tensor) -> pa.ChunkedArray:
        return pa.chunked_array([take(values, edges).cpu().numpy(), pa.repeat(0.0, added)])

    def joined(own: pa.ChunkedArray | None, name: str) -> pa.ChunkedArray:
        kind = new.schema.field(name).type
        return pa.chunked_array([*(own.chunks if own else [pa.nulls(len(edges), kind)]), *new[name].chunks], kind)

    return pa.table(
        {
            "hyponym": joined(graph.names(take(graph.hyponym, edges)), "hyponym"),
            "hypernym": joined(graph.names(graph.up.columns), "hypernym"),
            "count": numbers(graph.count),
            "inferred": pa.chunked_array([pa.repeat(False, len(edges)), pa.repeat(True, added)]),
            **{name: joined(None, name) for name in ("score", "via")},
            **{name: numbers(values) for name, values in graph.evidence.items()},
        }
    )


def with_resources(graph: Taxonomy, edges: pa.Table) -> pa.Table:
    """So that RDF that goes out speaks of the concepts that came in."""
    if graph.resources is not None:
        for end, name in zip(("hyponym", "hypernym"), RESOURCE_COLUMNS, strict=True):
            edges = edges.append_column(name, graph.resources.take(graph.ids(edges[end]).cpu().numpy()))
    return edges
