"""A shortest path up from a to c, for many pairs at once."""

from typing import NamedTuple

import torch
from torch import Tensor

from gpu_transit.compute.rows import pack, search, take, unpack, where
from gpu_transit.taxonomy.graph import Taxonomy

MOST_STEPS = 256


class Routes(NamedTuple):
    steps: Tensor
    """[pairs] 0 if there is no path, or none of up to `MOST_STEPS`."""
    pair: Tensor
    """[steps of all paths]"""
    edge: Tensor


def shortest_routes(graph: Taxonomy, a: Tensor, c: Tensor) -> Routes:
    """Of paths as short, each step takes the lowest edge. So a pair's route does not depend on the other pairs."""
    starts, start = a.unique(return_inverse=True)
    wanted = pack(start, c)
    steps = torch.zeros_like(wanted)
    frontier = seen = pack(torch.arange(len(starts), device=a.device), starts)
    levels: list[tuple[Tensor, Tensor]] = []
    while len(frontier) and len(levels) < MOST_STEPS:
        owner, term = unpack(frontier)
        row, entry = graph.up.entries(term)
        keys = pack(take(owner, row), take(graph.up.columns, entry))
        is_new = search(seen, keys) < 0
        reached, which = keys[is_new].unique(return_inverse=True)
        if not len(reached):
            break
        edges = take(graph.up_edge, entry[is_new]).long()
        levels.append((reached, torch.zeros_like(reached).scatter_reduce_(0, which, edges, "amin", include_self=False)))
        seen = torch.cat([seen, reached]).sort().values
        steps.masked_fill_(search(reached, wanted) >= 0, len(levels))
        is_searching = torch.bincount(start[steps == 0], minlength=len(starts)) > 0
        frontier = reached[take(is_searching, unpack(reached)[0])]

    pairs, edges_taken = [wanted[:0]], [wanted[:0]]
    at = c.long().clone()
    for step, (reached, edges) in reversed(list(enumerate(levels, 1))):
        rows = where(steps >= step)
        edge = take(edges, search(reached, pack(take(start, rows), take(at, rows))))
        at[rows] = take(graph.hyponym, edge).long()
        pairs.append(rows)
        edges_taken.append(edge)
    return Routes(steps, torch.cat(pairs), torch.cat(edges_taken))
