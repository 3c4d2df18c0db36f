"""The scores that a search asks for, each worked out once."""

import torch
from torch import Tensor

from gpu_transit.compute.rows import pack, take, unpack, where
from gpu_transit.pairs.candidates import count_intermediates
from gpu_transit.pairs.key_map import ABSENT, KeyMap
from gpu_transit.pairs.reversals import sound_counts
from gpu_transit.pairs.scanning import map_pairs
from gpu_transit.pairs.triples import Triples
from gpu_transit.scoring.scorer import Scorer

_HYPONYM_BYTES = 512  # while the scorer describes it


class PairScores:
    """What `score` gives a pair. In a mined graph, one that runs against the graph's direction gets 0."""

    def __init__(self, scorer: Scorer) -> None:
        self._scorer = scorer
        self._graph = scorer.graph
        self._known = KeyMap()

    def __call__(self, a: Tensor, c: Tensor) -> Tensor:
        keys = pack(a, c)
        scores = self._known.get(keys)
        unknown = where(scores == ABSENT)
        if not len(unknown):
            return scores
        new, which = take(keys, unknown).unique(return_inverse=True)
        parts = self._graph.device.blocks(len(new), _HYPONYM_BYTES, lambda some: self._work_out(*unpack(new[some])))
        new_scores = torch.cat(list(parts)).double()
        self._known.add(new, new_scores)
        return scores.index_copy_(0, unknown, take(new_scores, which))

    def so_far(self, a: Tensor, c: Tensor) -> Tensor:
        """`ABSENT` for a pair that nothing has asked for."""
        return self._known.get(pack(a, c))

    def _work_out(self, a: Tensor, c: Tensor) -> Tensor:
        if self._graph.is_curated:
            return self._scorer.score_pairs(a, c).scores
        score = self._scorer.for_hyponyms(a.unique())
        return map_pairs(self._graph, a, c, lambda triples: score(triples).pairs * ~self._runs_backwards(triples))

    def _runs_backwards(self, triples: Triples) -> Tensor:
        graph = self._graph
        a, c = triples.a, triples.c
        edge = graph.edge(a, c)
        is_stray = (edge >= 0) & (take(sound_counts(graph), edge.clamp(min=0)) == 0)
        is_chained = (edge < 0) & (triples.sizes() > 0)
        is_outweighed = is_chained & ~self._scorer.admit_unlabelled(triples, is_chained)
        has_reverse = (graph.edge(c, a) >= 0) | (count_intermediates(graph, c, a) > 0)
        is_only_reversed = (edge < 0) & ~is_chained & has_reverse
        return (is_stray | is_outweighed | is_only_reversed) & ~self._scorer.settled.confirms(a, c)
