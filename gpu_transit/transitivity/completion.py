"""Score every candidate of a graph, or the pairs that are asked about."""

from collections import Counter
from collections.abc import Callable

import torch
from torch import Tensor

from gpu_transit.compute.rows import pack, search, take, unpack, where
from gpu_transit.events import stage
from gpu_transit.taxonomy.graph import Taxonomy
from gpu_transit.transitivity.candidates import Candidates, Share
from gpu_transit.transitivity.paper import Scores
from gpu_transit.transitivity.ranking import Best, Ranked, shortlist
from gpu_transit.transitivity.triples import Triples, triples_between

Scorer = Callable[[Triples], Scores]

_TRIPLE_BYTES = 160


def rank_candidates(
    candidates: Candidates, scorer: Scorer, threshold: float, barred: Tensor, best: Best, share: Share | None = None
) -> Counter[str]:
    """Offer every candidate to `best`. Returns the numbers of `candidates`, `triples` and `accepted` pairs.

    `barred` holds sorted, packed pairs (a, c) that are left out whatever they score.
    """

    def run(triples: Triples) -> tuple[Ranked, dict[str, int]]:
        scores = scorer(triples)
        allowed = search(barred, pack(triples.a, triples.c)) < 0
        accepted = int((allowed & (scores.pairs >= threshold)).sum())
        counts = {"candidates": len(triples.a), "triples": len(triples.pair), "accepted": accepted}
        return shortlist(candidates.graph, triples, scores, allowed & (scores.pairs >= best.floor)), counts

    tally = Counter[str]()
    for ranked, counts in candidates.map(run, share):
        best.add(ranked)
        tally.update(counts)
    return tally


def map_pairs(
    graph: Taxonomy, a: Tensor, c: Tensor, run: Callable[[Triples], Tensor], unknown: float, name: str = "Scoring pairs"
) -> Tensor:
    """The row that `run` gives each pair, in the order asked; `unknown` where a term is -1."""
    known = where((a >= 0) & (c >= 0))
    keys, which = torch.unique(pack(take(c, known), take(a, known)), return_inverse=True)
    high, low = unpack(keys)
    most_triples = torch.minimum(graph.up.lengths(low), graph.down.lengths(high))
    parts = []
    with stage(name, len(keys)) as advance:
        for part in graph.device.blocks(
            most_triples + 4, _TRIPLE_BYTES, lambda block: run(triples_between(graph, low[block], high[block]))
        ):
            parts.append(part)
            advance(len(part))
    rows = torch.cat(parts)
    return rows.new_full([len(a), *rows.shape[1:]], unknown).index_copy_(0, known, take(rows, which))
