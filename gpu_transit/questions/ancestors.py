"""Everything that a term is, over several steps."""

from typing import NamedTuple

import pyarrow as pa
import torch
from torch import Tensor

from gpu_transit.events import counted, log
from gpu_transit.taxonomy.graph import Taxonomy
from gpu_transit.transitivity.completion import Scorer, map_pairs
from gpu_transit.transitivity.ranking import shortlist
from gpu_transit.transitivity.triples import Triples

_NAMED = 4


class Reached(NamedTuple):
    score: float
    path: tuple[int, ...]


def ancestors_of(graph: Taxonomy, scorer: Scorer, term: int, threshold: float) -> pa.Table:
    """Each hypernym is scored against the term itself, never just against the step before: that is what finds drift.

    Beyond two steps the search goes on only from the hypernyms that hold.
    """
    reached = _within_two_steps(graph, scorer, term)
    frontier = [found for found in reached.values() if len(found.path) > 2]
    while frontier := [found for found in frontier if found.score >= threshold]:
        frontier = _one_step_on(graph, scorer, term, frontier, reached)
        reached |= {found.path[-1]: found for found in frontier}

    ranked = sorted(reached.values(), key=lambda found: (-found.score, len(found.path), found.path[-1]))
    held = [found for found in ranked if found.score >= threshold]
    spelled = dict(zip([term, *reached], graph.names(torch.tensor([term, *reached])).to_pylist(), strict=True))
    # Drift is a step from a hypernym that holds to one that does not. The surest such start is the most telling.
    sure = {term: 1} | {found.path[-1]: found.score for found in held}
    drifts = [found for found in ranked[len(held) :] if found.path[-2] in sure]
    drifts.sort(key=lambda found: (len(found.path) == 2, -sure[found.path[-2]]))
    stops = ", ".join(f"{spelled[d.path[-1]]} ({d.score:.3f}, from {spelled[d.path[-2]]})" for d in drifts[:_NAMED])
    rest = f"; {len(ranked) - len(held):,} score less{f', such as {stops}' * bool(stops)}" * (len(held) < len(ranked))
    log.info(f"{spelled[term]}: {counted(len(held), 'ancestor')} at {threshold:g} or more{rest}.")
    columns = {
        "hyponym": pa.repeat(spelled[term], len(held)),
        "hypernym": pa.array([spelled[found.path[-1]] for found in held], pa.string()),
        "score": pa.array([found.score for found in held], pa.float64()),
        "steps": pa.array([len(found.path) - 1 for found in held], pa.int64()),
        "path": pa.array([" → ".join(spelled[step] for step in found.path) for found in held], pa.string()),
    }
    return pa.table(columns)


def _within_two_steps(graph: Taxonomy, scorer: Scorer, term: int) -> dict[int, Reached]:
    """With the scores that `score` gives them."""
    direct = graph.up.follow(torch.tensor([term], device=graph.device.torch))[1]
    c = torch.cat([direct, graph.up.follow(direct)[1]]).unique().long()
    c, stated = c[c != term], set(direct.tolist())
    rows = map_pairs(graph, torch.full_like(c, term), c, lambda triples: _best_chains(graph, scorer, triples), 0)
    return {
        end: Reached(score, (term, end) if end in stated else (term, int(via), end))
        for end, (score, via) in zip(c.tolist(), rows.tolist(), strict=True)
    }


def _one_step_on(
    graph: Taxonomy, scorer: Scorer, term: int, frontier: list[Reached], reached: dict[int, Reached]
) -> list[Reached]:
    """A longer path is scored as the chain of its first and last edges.

    That score over the first edge's is the chance that the last step holds if the start does, and it is multiplied
    by the chance of the step before. So doubt adds up along a path, and the first edge's doubt counts once.
    """
    parents, device = {found.path[-1]: found for found in frontier}, graph.device.torch
    owner, above = graph.up.follow(torch.tensor(list(parents), device=device))
    routes: dict[tuple[int, int], Reached] = {}  # paths that start alike are one witness, so the best stands for them
    for parent, c in zip(map(frontier.__getitem__, owner.tolist()), above.tolist(), strict=True):
        if c != term and c not in reached:
            routes[c, parent.path[1]] = max(routes.get((c, parent.path[1]), parent), parent)
    if not routes:
        return []
    steps = sorted((c, parent.path[-1], first) for (c, first), parent in routes.items())
    c, b, first = torch.tensor(steps, device=device).T.contiguous()
    ends, pair = torch.unique_consecutive(c, return_inverse=True)
    lower = graph.edge(torch.full_like(first, term), first)
    rows = _best_chains(graph, scorer, Triples(lower, graph.edge(b, c), pair, torch.full_like(ends, term), ends))
    found = []
    for end, (score, via) in zip(ends.tolist(), rows.tolist(), strict=True):
        parent = parents[int(via)]
        chance = parent.score * score / max(reached[parent.path[1]].score, parent.score, score, 1e-6)
        found.append(Reached(round(chance, 6), (*parent.path, end)))
    return found


def _best_chains(graph: Taxonomy, scorer: Scorer, triples: Triples) -> Tensor:
    """[pairs, 2] Each pair's score, and its strongest intermediate."""
    ranked = shortlist(graph, triples, scorer(triples), torch.ones_like(triples.a, dtype=torch.bool))
    return torch.stack([ranked.score, ranked.via[:, 0].double()], 1)
