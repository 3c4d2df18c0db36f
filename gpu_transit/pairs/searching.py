"""A breadth-first search from many starts at once."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor

from gpu_transit.compute.device import Device
from gpu_transit.compute.rows import Rows, offsets_of, pack, take, unpack, where
from gpu_transit.pairs.key_map import ABSENT, KeyMap

GAP = -1
"""In a path, it stands for the nodes that are left out."""

_LINK_BYTES = 160


class Moves(NamedTuple):
    """The links that are taken out of some nodes."""

    owner: Tensor
    """An index into those nodes. It ascends."""
    node: Tensor
    strength: Tensor
    """float64, up to 1."""


Follow = Callable[[Tensor, Tensor], Moves]
"""Given the index of each row's start and the node that it has come to."""


class Level(NamedTuple):
    """Paths of one length, in order of start and node."""

    start: Tensor
    """An index into the starts."""
    node: Tensor
    before: Tensor
    """The row of the level before that it goes on from."""
    strength: Tensor
    """That of its weakest link."""


def every_link(links: Rows, nodes: Tensor) -> Moves:
    owner, reached = links.follow(nodes)
    return Moves(owner, reached, torch.ones_like(owner, dtype=torch.float64))


def levels(
    device: Device, links: Rows, starts: Tensor, follow: Follow | None = None, strongest: bool = False
) -> Iterator[Level]:
    """The starts themselves, and then what each step reaches anew, by those of the `links` that `follow` takes.

    Of paths as short the strongest is kept, and then the one from the lowest node. So what a start finds does not
    depend on the other starts. With `strongest`, a node is reached again whenever a longer path is stronger.
    """
    index = torch.arange(len(starts), device=starts.device)
    level = Level(index, starts.long(), index, torch.ones_like(index, dtype=torch.float64))
    seen = KeyMap()

    def step_on(level: Level, some: slice) -> Level:
        start, node = level.start[some], level.node[some]
        moves = follow(start, node) if follow else every_link(links, node)
        keys = pack(take(start, moves.owner), moves.node)
        before = moves.owner + some.start
        strength = moves.strength.minimum(take(level.strength, before))
        known = seen.get(keys)
        new = where(strength > known if strongest else known == ABSENT)
        return _best(take(keys, new), take(before, new), take(strength, new))

    while len(level.node):
        seen.add(pack(level.start, level.node), level.strength)
        yield level
        parts = list(device.blocks(links.lengths(level.node) + 1, _LINK_BYTES, partial(step_on, level)))
        level = parts[0]
        if len(parts) > 1:
            start, node, before, strength = map(torch.cat, zip(*parts, strict=True))
            level = _best(pack(start, node), before, strength)


def _best(keys: Tensor, before: Tensor, strength: Tensor) -> Level:
    distinct, which = keys.unique(return_inverse=True)
    greatest = strength.new_zeros(len(distinct)).scatter_reduce_(0, which, strength, "amax", include_self=False)
    best = where(strength == take(greatest, which))
    first = torch.zeros_like(distinct)
    first.scatter_reduce_(0, take(which, best), take(before, best), "amin", include_self=False)
    return Level(*unpack(distinct), first, greatest)


class Paths(NamedTuple):
    """All levels of a search, end to end."""

    start: Tensor
    node: Tensor
    strength: Tensor
    steps: Tensor
    before: Tensor
    """The row of the path without its last step. That of a start is its own."""
    first: Tensor
    """The node that its first step reaches."""

    @staticmethod
    def of(found: Iterable[Level]) -> "Paths":
        """There must be a start."""
        parts: list[Paths] = []
        offset = 0
        for steps, level in enumerate(found):
            first = take(parts[-1].first, level.before) if steps > 1 else level.node
            lengths = torch.full_like(level.node, steps)
            parts.append(Paths(level.start, level.node, level.strength, lengths, level.before + offset, first))
            if steps:
                offset += len(parts[-2].node)
        return Paths(*map(torch.cat, zip(*parts, strict=True)))

    def best(self) -> tuple[Tensor, Tensor]:
        """Each start and node, packed and sorted, and the row of the last path that was found between them."""
        keys, which = pack(self.start, self.node).unique(return_inverse=True)
        rows = torch.arange(len(which), device=which.device)
        return keys, torch.zeros_like(keys).scatter_reduce_(0, which, rows, "amax")

    def backwards(self, rows: Tensor, most_steps: int) -> Rows:
        """The nodes of these paths from the last to the start. A longer one has a `GAP` before its last two."""
        steps = take(self.steps, rows)
        is_long = steps > most_steps
        offsets = offsets_of(steps.clamp(max=most_steps + 1) + 1)
        nodes = torch.full([int(offsets[-1])], GAP, dtype=torch.int32, device=rows.device)
        ends = offsets[1:]
        nodes[ends - 1] = take(self.node, take(self.start, rows)).int()
        nodes[ends[is_long] - 2] = take(self.first, rows[is_long]).int()

        place, at = offsets[:-1], rows
        left = torch.where(is_long, most_steps - 1, steps)
        while len(going := where(left > 0)):
            place, at, left = (take(column, going) for column in (place, at, left))
            nodes[place] = take(self.node, at).int()
            place, at, left = place + 1, take(self.before, at), left - 1
        return Rows(offsets, nodes, width=0)
