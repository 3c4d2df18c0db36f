"""Drift over many steps: each is sound for the terms next to it, and the far ends have nothing in common.

An antibiotic is a therapy, a therapy an intervention and that an act, but doxycycline is no act.
"""

import torch
from torch import Tensor

from gpu_transit.compute.exact import uniform
from gpu_transit.compute.rows import Rows, offsets_of, pack, take, where
from gpu_transit.tasks.clean.beliefs import Beliefs, means
from gpu_transit.tasks.clean.draft import Draft, Fate
from gpu_transit.tasks.clean.standard import Standard

_WITNESSES = 16
_LEAST_BRANCH = 4  # paths
_LEAST_GRAPH = 5000  # links. In a smaller one, no branch is large for being a large share of it
_DEPTH = 12  # steps, within which they are drawn
_MOST_PATHS = 1 << 30


def drop_far_drifting(draft: Draft, below: Rows, beliefs: Beliefs, standard: Standard) -> None:
    """Drop each link from a branch that fails for witnesses from all over it. `below` has the nearest hyponyms."""
    sizes = _branch_sizes(below)
    links = draft.kept()
    is_deep = sizes > below.lengths()
    is_large = take(is_deep & (sizes >= _LEAST_BRANCH), take(draft.low, links))
    links = links[is_large & ~beliefs.scorer.settled.confirms(*draft.terms(links))]
    low, high = draft.ends(links)
    row = torch.arange(len(links), device=links.device).repeat_interleave(_WITNESSES)
    number = torch.arange(len(row), device=links.device) % _WITNESSES
    witnesses = _descend(below, sizes, take(low, row), pack(take(low, row), number))
    chances = beliefs(take(draft.term, witnesses), take(draft.term, take(high, row)))
    share = take(sizes, low).double() / max(len(below.columns), _LEAST_GRAPH)
    bar = standard.least_for_a_branch(share, is_stated=draft.counts(links) > 0)
    draft.drop(links[means(row, chances, len(links), if_none=1) < bar], Fate.DRIFT)


def _branch_sizes(below: Rows) -> Tensor:
    """[nodes] The paths down from each. In a tree those are its descendants."""
    sizes = below.lengths()
    for _ in range(_DEPTH - 1):
        sizes = take(offsets_of(take(sizes, below.columns) + 1), below.offsets).diff().clamp_(max=_MOST_PATHS)
    return sizes


def _descend(below: Rows, sizes: Tensor, nodes: Tensor, keys: Tensor) -> Tensor:
    """The end of a random path down from each node, all paths being as likely. `keys` seed the draws."""
    totals = offsets_of(take(sizes, below.columns) + 1)
    nodes = nodes.clone()
    going = torch.arange(len(nodes), device=nodes.device)
    for step in range(_DEPTH):
        at = take(nodes, going)
        start, stop = (take(totals, take(offsets, at)) for offsets in (below.offsets, below.offsets[1:]))
        drawn = start + (uniform(take(keys, going), seed=step) * (stop - start)).long()
        entry = torch.searchsorted(totals, drawn, right=True) - 1
        nodes[going] = take(below.columns, entry)
        going = take(going, where(drawn > take(totals, entry)))  # the first of a child's paths ends at the child
    return nodes
