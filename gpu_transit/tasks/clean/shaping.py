"""Cut a hierarchy to the shape that was asked for: some branches, or a tree."""

import torch
from torch import Tensor

from gpu_transit.compute.rows import take
from gpu_transit.tasks.clean.closure import reached_from
from gpu_transit.tasks.clean.draft import Draft, Fate, best_of_each


def keep_branches(draft: Draft, roots: Tensor) -> Tensor:
    """Returns whether each node is one of the roots, or under one."""
    is_inside = torch.zeros_like(draft.term, dtype=torch.bool).index_fill_(0, roots, True)
    for _, below in reached_from(draft.graph.device, draft.down().nodes, roots):
        is_inside[below.columns.long()] = True
    links = draft.kept()
    draft.drop(links[~take(is_inside, take(draft.high, links))], Fate.OUTSIDE_THE_ROOTS)
    return is_inside


def forking_links(draft: Draft) -> Tensor:
    """The kept links of the nodes that have several."""
    up = draft.up()
    return up.links[take(up.nodes.lengths() > 1, up.nodes.owners())]


def keep_one_parent(draft: Draft, links: Tensor, merit: Tensor) -> None:
    """Of the `forking_links`, each node keeps that with the greatest merit."""
    is_best = torch.zeros_like(links, dtype=torch.bool)
    is_best[best_of_each(take(draft.low, links), merit)] = True
    draft.drop(links[~is_best], Fate.ANOTHER_PARENT)
