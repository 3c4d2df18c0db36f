"""Draw candidates for a user to label, the useful ones more often, and record how."""

import pyarrow as pa
import torch
from torch import Tensor

from gpu_transit.compute.exact import uniform
from gpu_transit.compute.rows import pack
from gpu_transit.confidence.labels import guard
from gpu_transit.transitivity.candidates import Candidates
from gpu_transit.transitivity.completion import Scorer, rank_candidates
from gpu_transit.transitivity.paper import Scores, rounded
from gpu_transit.transitivity.ranking import Best
from gpu_transit.transitivity.triples import Triples


def usefulness(chance: Tensor) -> Tensor:
    """Doubtful pairs teach the most, and likely ones decide the precision. Every pair has some chance."""
    return 0.02 + chance * (1.4 - chance)


def draw_sheet(candidates: Candidates, scorer: Scorer, size: int, labelled: Tensor, seed: int) -> pa.Table:
    """Priority sampling (Duffield, Lund and Thorup 2007): keep the highest usefulness / u, with u uniform.

    It takes one pass and holds `size` + 1 pairs. The first priority that misses the cut gives every kept pair's
    chance of being drawn. `labelled` holds the packed pairs to leave out.
    """

    def luck(a: Tensor, c: Tensor) -> Tensor:
        return -uniform(pack(a, c) + len(labelled), seed).log()  # new for each round

    def priorities(triples: Triples) -> Scores:
        scores = scorer(triples)
        return scores._replace(pairs=rounded(usefulness(scores.pairs).log() + luck(triples.a, triples.c)))

    tally = rank_candidates(candidates, priorities, 0, labelled, best := Best(size + 1))
    ranked = best.ranked()
    cut = ranked.score[size] if len(ranked.a) > size else -torch.inf
    chance = (ranked.score - luck(ranked.a, ranked.c) - cut).exp().clamp(max=1)[:size]
    order = uniform(pack(ranked.c, ranked.a)[:size], seed).argsort()  # so that any part of the sheet is a sample too
    table = ranked.select(order).to_table(candidates.graph)
    weight = (len(order) / max(tally["candidates"], 1) / chance[order]).cpu().numpy().round(6)
    columns = {name: guard(table[name]) for name in ("hyponym", "hypernym", "via")}
    return pa.table({**columns, "label": pa.nulls(len(table), pa.string()), "sampling_weight": weight})
