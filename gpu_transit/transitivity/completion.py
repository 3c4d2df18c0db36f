"""Score every candidate of a graph, or the pairs that are asked about."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

from gpu_transit.compute.rows import pack, search, take, unpack, where
from gpu_transit.events import stage
from gpu_transit.taxonomy.graph import Taxonomy
from gpu_transit.transitivity.candidates import Candidates
from gpu_transit.transitivity.paper import Scores
from gpu_transit.transitivity.ranking import Best, Ranked, shortlist
from gpu_transit.transitivity.triples import Triples, triples_between

Scorer = Callable[[Triples], Scores]

_TRIPLE_BYTES = 160


@dataclass
class Tally:
    candidates: int = 0
    triples: int = 0
    accepted: int = 0


def rank_candidates(
    candidates: Candidates, scorer: Scorer, threshold: float, top: int | None, barred: Tensor
) -> tuple[Ranked, Tally]:
    """The candidates that score `threshold` or more or, with `top`, that many of the best.

    `barred` holds sorted, packed pairs (a, c) that are left out whatever they score.
    """
    best, tally = Best(None, threshold) if top is None else Best(top), Tally()

    def run(triples: Triples) -> tuple[Ranked, Tally]:
        scores = scorer(triples)
        allowed = search(barred, pack(triples.a, triples.c)) < 0
        counted = Tally(len(triples.a), len(triples.pair), int((allowed & (scores.pairs >= threshold)).sum()))
        return shortlist(candidates.graph, triples, scores, allowed & (scores.pairs >= best.floor)), counted

    for ranked, counted in candidates.map(run):
        best.add(ranked)
        tally.candidates += counted.candidates
        tally.triples += counted.triples
        tally.accepted += counted.accepted
    return best.ranked(), tally


def map_pairs(graph: Taxonomy, a: Tensor, c: Tensor, run: Callable[[Triples], Tensor], unknown: float) -> Tensor:
    """The row that `run` gives each pair, in the order asked; `unknown` where a term is -1."""
    known = where((a >= 0) & (c >= 0))
    keys, which = torch.unique(pack(take(c, known), take(a, known)), return_inverse=True)
    high, low = unpack(keys)
    most_triples = torch.minimum(graph.up.lengths(low), graph.down.lengths(high))
    parts = []
    with stage("Scoring pairs", len(keys)) as advance:
        for part in graph.device.blocks(
            most_triples + 4, _TRIPLE_BYTES, lambda block: run(triples_between(graph, low[block], high[block]))
        ):
            parts.append(part)
            advance(len(part))
    rows = torch.cat(parts)
    return rows.new_full([len(a), *rows.shape[1:]], unknown).index_copy_(0, known, take(rows, which))
