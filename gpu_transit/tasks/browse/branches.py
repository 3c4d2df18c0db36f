"""Where the tree starts, and how much is under each concept."""

import numpy as np
from scipy.sparse import csr_array

from gpu_transit.taxonomy.graph import Taxonomy

MOST_PAIRS = 100_000_000
"""The pairs that counting descendants may handle, over all levels."""


def count_descendants(graph: Taxonomy) -> np.ndarray | None:
    """[terms] Each counts once, however many paths lead to it. None if that would take too long."""
    terms = len(graph.terms)
    offsets, hypernyms = (part.cpu().numpy() for part in (graph.up.offsets, graph.up.columns))
    up = csr_array((np.ones(len(hypernyms), bool), hypernyms, offsets), (terms, terms))
    parent_counts = np.diff(offsets)
    reached = newly_reached = up
    handled = 0
    while newly_reached.nnz:
        handled += terms + reached.nnz + int(parent_counts[newly_reached.indices].sum())
        if handled > MOST_PAIRS:
            return None
        newly_reached = (newly_reached @ up) > reached
        reached = reached + newly_reached
    return np.bincount(reached.indices, minlength=terms) - reached.diagonal()


def top_concepts(graph: Taxonomy, is_on_cycle: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Those with no parent or on a cycle, the largest first. So every way up ends at one, and repeats nothing."""
    is_root = graph.up.lengths().cpu().numpy() == 0
    tops = np.flatnonzero(is_root | is_on_cycle)
    return tops[np.argsort(-sizes[tops], kind="stable")]
