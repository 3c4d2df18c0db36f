"""A shortest path up from a to c, for many pairs at once."""

from itertools import islice
from typing import NamedTuple

import torch
from torch import Tensor

from gpu_transit.compute.rows import pack, search, take, where
from gpu_transit.pairs.searching import Moves, every_link, levels
from gpu_transit.taxonomy.graph import Taxonomy

MOST_STEPS = 256


class Routes(NamedTuple):
    steps: Tensor
    """[pairs] 0 if there is no path, or none of up to `MOST_STEPS`."""
    pair: Tensor
    """[steps of all paths] A path's last step comes first."""
    edge: Tensor


def shortest_routes(graph: Taxonomy, a: Tensor, c: Tensor) -> Routes:
    """Of paths as short, each step takes the lowest edge. So a pair's route does not depend on the other pairs."""
    starts, start = a.unique(return_inverse=True)
    wanted = pack(start, c)
    steps = torch.zeros_like(wanted)
    row = torch.full_like(wanted, -1)

    def while_wanted(frontier_start: Tensor, term: Tensor) -> Moves:
        is_searching = torch.bincount(start[row < 0], minlength=len(starts)) > 0
        going = where(take(is_searching, frontier_start))
        moves = every_link(graph.up, take(term, going))
        return moves._replace(owner=take(going, moves.owner))

    found = []
    for step, level in enumerate(islice(levels(graph.device, graph.up, starts, while_wanted), MOST_STEPS + 1)):
        found.append(level)
        place = search(pack(level.start, level.node), wanted)
        steps.masked_fill_(place >= 0, step)
        torch.maximum(row, place, out=row)

    pairs, edges = [wanted[:0]], [wanted[:0]]
    for step in range(len(found) - 1, 0, -1):
        pair = where(steps >= step)
        at = take(row, pair)
        before = take(found[step].before, at)
        row[pair] = before
        pairs.append(pair)
        edges.append(graph.edge(take(found[step - 1].node, before), take(found[step].node, at)))
    return Routes(steps, torch.cat(pairs), torch.cat(edges))
