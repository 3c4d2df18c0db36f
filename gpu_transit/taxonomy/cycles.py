"""The terms that lie on a cycle."""

import numpy as np
import torch

from gpu_transit.compute.rows import take
from gpu_transit.taxonomy.graph import Taxonomy

_PEELED_LEVELS = 4  # from the top and from the bottom. That leaves nothing of a small tree, and saves importing SciPy


def count_on_cycles(graph: Taxonomy) -> int:
    low, high = graph.hyponym, graph.hypernym
    for _ in range(_PEELED_LEVELS):
        has_hypernym, has_hyponym = (torch.bincount(end, minlength=len(graph.terms)) > 0 for end in (low, high))
        is_inner = take(has_hyponym, low) & take(has_hypernym, high)
        low, high = low[is_inner], high[is_inner]
    if not len(low):
        return 0
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import connected_components

    terms, ends = torch.stack([low, high]).unique(return_inverse=True)
    links = csr_array((np.ones(len(low), bool), tuple(ends.cpu().numpy())), (len(terms), len(terms)))
    members = np.bincount(connected_components(links, connection="strong")[1])
    return int(members[members > 1].sum())
