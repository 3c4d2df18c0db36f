"""What the kept links reach."""

from collections.abc import Iterator

import torch
from torch import Tensor

from gpu_transit.compute.device import Device
from gpu_transit.compute.rows import Rows, pack, take, unpack, where
from gpu_transit.pairs.searching import levels
from gpu_transit.tasks.clean.draft import Draft

_START_BYTES = 10_000  # for a search that finds some sixty nodes
_PAIR_BYTES = 64


def reached_from(device: Device, links: Rows, starts: Tensor) -> Iterator[tuple[slice, Rows]]:
    """For blocks of the starts, a row for each with the other nodes that it leads to."""

    def run(block: slice) -> tuple[slice, Rows]:
        some = starts[block]
        keys = [pack(level.start, level.node) for level in levels(device, links, some)][1:]
        start, node = unpack(torch.cat([some[:0].long(), *keys]).sort().values)
        return block, Rows.from_sorted(start, node, len(some), links.width)

    return device.blocks(len(starts), _START_BYTES, run)


def reaches(draft: Draft, low: Tensor, high: Tensor) -> Tensor:
    """Whether a path leads up from each node to the other."""
    up = draft.up().nodes
    pair, parent = up.follow(low)
    wanted = take(high, pair)
    parents, which = parent.unique(return_inverse=True)  # far fewer than the nodes, most of which are leaves
    is_found = parent == wanted
    for block, above in reached_from(draft.graph.device, up, parents):
        rows = where((which >= block.start) & (which < block.stop))
        is_found[rows] |= above.find(take(which, rows) - block.start, take(wanted, rows)) >= 0
    return torch.bincount(pair[is_found], minlength=len(low)) > 0


def joins(draft: Draft, a: Tensor, c: Tensor) -> Tensor:
    """The same for terms, in any of their senses."""
    pair, low, high = draft.pairs_of_senses(a, c)
    return torch.bincount(pair[reaches(draft, low, high)], minlength=len(a)) > 0


def implied_links(draft: Draft) -> Tensor:
    """The kept links whose ends a longer path joins. There must be no cycle."""
    device = draft.graph.device
    up = draft.up()
    owner = up.nodes.owners()
    forks = where(take(up.nodes.lengths() > 1, owner))
    parents, which = take(up.nodes.columns, forks).unique(return_inverse=True)
    is_implied = torch.zeros_like(up.links, dtype=torch.bool)
    for block, above in reached_from(device, up.nodes, parents):
        rows = where((which >= block.start) & (which < block.stop))
        low, parent = take(owner, take(forks, rows)), take(which, rows) - block.start
        for entries in _links_among(device, up.nodes, low, above, parent):
            is_implied[entries] = True
    return up.links[is_implied]


def _links_among(device: Device, up: Rows, low: Tensor, above: Rows, parent: Tensor) -> Iterator[Tensor]:
    """The entries of `up` from each `low` to any node in its `parent`'s row of `above`."""

    def run(block: slice) -> Tensor:
        row, ancestor = above.follow(parent[block])
        entries = up.find(take(low[block], row), ancestor)
        return entries[entries >= 0]

    return device.blocks(above.lengths(parent) + 1, _PAIR_BYTES, run)
