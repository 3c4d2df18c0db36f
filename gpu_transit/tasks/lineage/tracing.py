"""The ancestors or descendants of many terms at once."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import torch
from torch import Tensor

from gpu_transit.compute.rows import Rows, pack, search, take, unpack, where
from gpu_transit.events import stage
from gpu_transit.pairs.searching import GAP, Follow, Level, Moves, Paths, levels
from gpu_transit.tasks.lineage.criteria import Reachable, WithoutDrift
from gpu_transit.tasks.lineage.side import Side

LONGEST_PATH = 30
"""The steps that are written out, and that are checked from both ends, which takes their square in pairs."""

_NEARBY_BYTES = 128  # for each term within two steps of an asked one
_LINK_BYTES = 128
_DEEP = 8  # steps
_MOST_FORESEEN = 1 << 14  # edges


class Relatives(NamedTuple):
    asked: Tensor
    """An index into the asked terms."""
    term: Tensor
    steps: Tensor
    score: Tensor
    path: Rows
    """From `term` to the asked one."""

    def select(self, rows: Tensor) -> "Relatives":
        asked, term, steps, score = (take(column, rows) for column in (self.asked, self.term, self.steps, self.score))
        return Relatives(asked, term, steps, score, self.path.select(rows)[0])

    @staticmethod
    def joined(parts: list["Relatives"]) -> "Relatives":
        *columns, paths = zip(*parts, strict=True)
        asked, term, steps, score = map(torch.cat, columns)
        return Relatives(asked, term, steps, score, Rows.stacked(paths))

    def best_first(self) -> "Relatives":
        """For each asked term in turn."""
        order = pack(self.steps, self.term).argsort()
        for key in (-self.score, self.asked):
            order = take(order, take(key, order).argsort(stable=True))
        return self.select(order)


def trace(criterion: Reachable, side: Side, asked: Tensor, threshold: float) -> Relatives:
    graph = criterion.graph
    links = side.links(graph)

    def run(some: slice) -> tuple[int, Relatives]:
        found = _Trace(criterion, side, asked[some]).relatives()
        found = found._replace(asked=found.asked + some.start)
        return some.stop - some.start, found.select(where(found.score >= threshold)).best_first()

    owner, nearest = links.follow(asked)
    nearby = torch.ones_like(asked).index_add_(0, owner, links.lengths(nearest) + 1)
    parts = []
    with stage("Searching", len(asked)) as advance:
        for done, part in graph.device.blocks(nearby, _NEARBY_BYTES, run):
            parts.append(part)
            advance(done)
    return Relatives.joined(parts)


class _Trace:
    """A search out from the asked terms, and then back from each term that it found.

    The first holds every term of a path against the asked one. The second keeps to what the first found, and holds
    every term against the far end.
    """

    def __init__(self, criterion: Reachable, side: Side, asked: Tensor) -> None:
        self._criterion = criterion
        self._device = criterion.graph.device
        self._side = side
        self._links = side.links(criterion.graph)
        self._asked = asked

    def relatives(self) -> Relatives:
        outward = Paths.of(self._outward())
        keys, rows = outward.best()
        _, term = unpack(keys)
        steps = take(outward.steps, rows)
        # Two steps have been checked from both ends already, as edges.
        is_doubtful = (steps > 2) & (steps <= LONGEST_PATH) & self._criterion.may_fail(term)

        sure = where((steps > 0) & ~is_doubtful)
        rows = take(rows, sure)
        parts = [self._rows(take(keys, sure), outward, rows, outward.backwards(rows, LONGEST_PATH))]
        if len(doubtful := where(is_doubtful)):
            parts.append(self._confirmed(keys, doubtful))
        return Relatives.joined(parts)

    def _rows(self, keys: Tensor, paths: Paths, rows: Tensor, path: Rows) -> Relatives:
        asked, term = unpack(keys)
        score = self._criterion.score(*self._side.pair(take(self._asked, asked), term), take(paths.strength, rows))
        return Relatives(asked, term, take(paths.steps, rows), score, path)

    def _outward(self) -> Iterator[Level]:
        def follow(asked: Tensor, term: Tensor) -> Moves:
            moves = self._edges_that_hold(term)
            origin = take(self._asked, take(asked, moves.owner))
            return _only(moves, self._criterion.holds(*self._side.pair(origin, moves.node)))

        for steps, level in enumerate(self._search(self._links, self._asked, follow)):
            if steps >= _DEEP and steps.bit_count() == 1:
                self._foresee(level, steps)
            yield level

    def _search(self, links: Rows, starts: Tensor, follow: Follow) -> Iterator[Level]:
        return levels(self._device, links, starts, follow, self._criterion.wants_strongest)

    def _edges_that_hold(self, terms: Tensor) -> Moves:
        """A hub is reached from many asked terms, so its edges are sifted once."""
        distinct, which = terms.unique(return_inverse=True)
        edges, _ = self._links.select(distinct)
        low, high = self._side.pair(take(distinct, edges.owners()), edges.columns.long())
        holds = self._criterion.holds(low, high)
        strength = self._criterion.edge_strength(low[holds], high[holds])
        edges = edges.keep(holds)
        owner, entry = edges.entries(which)
        return Moves(owner, take(edges.columns, entry).long(), take(strength, entry))

    def _foresee(self, frontier: Level, steps: int) -> None:
        """Score what the next steps may ask for in one go, since a level of a deep and narrow graph has little."""
        if not isinstance(self._criterion, WithoutDrift):
            return
        origin = take(self._asked, frontier.start)
        near, far = [origin[:0]], [origin[:0]]
        room = _MOST_FORESEEN
        for level in islice(levels(self._device, self._links, frontier.node), steps):
            room -= int(self._links.lengths(level.node).sum())
            if room < 0:
                break
            owner, onward = self._links.follow(level.node)
            near += [take(level.node, owner), take(origin, take(level.start, owner))]
            far += [onward.long(), onward.long()]
        self._criterion.holds(*self._side.pair(torch.cat(near), torch.cat(far)))

    def _confirmed(self, found: Tensor, doubtful: Tensor) -> Relatives:
        """Those of the doubtful that have a way back. A node of this search is a place among the `found` keys."""
        asked, term = unpack(found)
        links, strength = self._links_back(found)
        far_end = take(term, doubtful)

        def follow(start: Tensor, node: Tensor) -> Moves:
            owner, entry = links.entries(node)
            moves = Moves(owner, take(links.columns, entry).long(), take(strength, entry))
            near, far = take(term, moves.node), take(far_end, take(start, owner))
            return _only(moves, self._criterion.holds(*self._side.pair(near, far)))

        back = Paths.of(self._search(links, doubtful, follow))
        _, rows = back.best()
        node = take(back.node, rows)
        is_home = take(term, node) == take(self._asked, take(asked, node))
        rows = rows[is_home]
        path = reversed_rows(back.backwards(rows, LONGEST_PATH))
        terms = torch.where(path.columns == GAP, GAP, take(term, path.columns.clamp(min=0))).int()
        keys = take(found, take(doubtful, take(back.start, rows)))
        return self._rows(keys, back, rows, Rows(path.offsets, terms, path.width))

    def _links_back(self, found: Tensor) -> tuple[Rows, Tensor]:
        """The edges that hold among the terms that were found for one asked term, towards it, with their strengths."""
        asked, term = unpack(found)

        def run(some: slice) -> Moves:
            moves = self._edges_that_hold(term[some])
            owner = moves.owner + some.start
            whose = take(asked, owner)
            target = search(found, pack(whose, moves.node))
            return _only(Moves(owner, target, moves.strength), (target >= 0) & (moves.node != take(self._asked, whose)))

        parts = self._device.blocks(self._links.lengths(term) + 1, _LINK_BYTES, run)
        source, target, strength = map(torch.cat, zip(*parts, strict=True))
        links, order = Rows.from_sorted(source, target, len(found), len(found)).transpose()
        return links, take(strength, order)


def reversed_rows(rows: Rows) -> Rows:
    """Each row from its last entry to its first."""
    mirror = take(rows.offsets[:-1] + rows.offsets[1:] - 1, rows.owners())
    position = mirror - torch.arange(len(mirror), device=mirror.device)
    return Rows(rows.offsets, take(rows.columns, position), rows.width)


def _only(moves: Moves, is_kept: Tensor) -> Moves:
    kept = where(is_kept)
    return Moves(*(take(column, kept) for column in moves))
