"""The terms that lie on a cycle."""

import numpy as np

from gpu_transit.compute.rows import slots, take, where
from gpu_transit.taxonomy.graph import Taxonomy


def count_on_cycles(graph: Taxonomy) -> int:
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import connected_components

    is_inner = (graph.up.lengths() > 0) & (graph.down.lengths() > 0)
    edges = where(take(is_inner, graph.hyponym) & take(is_inner, graph.hypernym))
    size = int(is_inner.sum())
    ends = tuple(take(slots(is_inner), take(end, edges)).cpu().numpy() for end in (graph.hyponym, graph.hypernym))
    _, component = connected_components(csr_array((np.ones(len(edges), bool), ends), (size, size)), connection="strong")
    members = np.bincount(component)
    return int(members[members > 1].sum())
