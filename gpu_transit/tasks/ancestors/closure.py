"""The ancestors in a curated taxonomy: all that can be reached, each scored along its own shortest path."""

import torch

from gpu_transit.scoring.scorer import Scorer
from gpu_transit.tasks.ancestors.climbing import Reached


def closure(scorer: Scorer, term: int) -> dict[int, Reached]:
    """One that the labels reject is neither listed nor gone on from."""
    graph = scorer.graph
    offsets = graph.up.offsets.cpu().numpy()
    hypernyms = graph.up.columns.cpu().numpy()
    barred = {term, *scorer.settled.rejected_for(term)}
    reached = {term: Reached(1, 0, term, term)}
    waiting = [term]
    for below in waiting:
        way = reached[below]
        for above in hypernyms[offsets[below] : offsets[below + 1]].tolist():
            if above not in reached and above not in barred:
                reached[above] = Reached(0, way.steps + 1, way.first if way.steps else above, below)
                waiting.append(above)
    ends = torch.tensor(waiting[1:], dtype=torch.int64, device=graph.device.torch)
    scores = scorer.score_pairs(torch.full_like(ends, term), ends).scores.tolist()
    return {end: reached[end]._replace(score=score) for end, score in zip(waiting[1:], scores, strict=True)}
