"""The terms that lie on a cycle."""

import numpy as np
import torch
from torch import Tensor

from gpu_transit.compute.rows import take
from gpu_transit.taxonomy.graph import Taxonomy

_PEELED_LEVELS = 4  # from the top and from the bottom. That leaves nothing of a small tree, and saves importing SciPy


def components(low: Tensor, high: Tensor, terms: int) -> Tensor:
    """[terms] For the edges `low → high`, a label that terms share if each reaches the other; -1 for one on no cycle.

    The label is the lowest of those terms. A self-loop is no cycle.
    """
    labels = torch.full([terms], -1, dtype=torch.int64, device=low.device)
    low, high = _inner_edges(low, high, terms)
    if not len(low):
        return labels
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import connected_components

    inner, ends = torch.stack([low, high]).long().unique(return_inverse=True)
    links = csr_array((np.ones(len(low), bool), tuple(ends.cpu().numpy())), (len(inner), len(inner)))
    component = connected_components(links, connection="strong")[1]
    _, first_member, members = np.unique(component, return_index=True, return_counts=True)
    lowest = np.where(members > 1, inner.cpu().numpy()[first_member], -1)
    return labels.index_copy_(0, inner, torch.from_numpy(lowest[component]).to(low.device))


def count_on_cycles(graph: Taxonomy) -> int:
    return int((components(graph.hyponym, graph.hypernym, len(graph.terms)) >= 0).sum())


def _inner_edges(low: Tensor, high: Tensor, terms: int) -> tuple[Tensor, Tensor]:
    for _ in range(_PEELED_LEVELS):
        has_hypernym, has_hyponym = (torch.bincount(end, minlength=terms) > 0 for end in (low, high))
        is_inner = take(has_hyponym, low) & take(has_hypernym, high)
        low, high = low[is_inner], high[is_inner]
    return low, high
