"""The scorer's probabilities for terms' stated and inferred hypernyms, worked out when a term is first needed."""

import numpy as np
import torch
from scipy.sparse import csr_array, hstack, vstack
from torch import Tensor

from gpu_transit.compute.rows import take
from gpu_transit.pairs.candidates import Candidates
from gpu_transit.pairs.ranking import Best
from gpu_transit.pairs.scanning import Scan, ScorePairs, map_pairs
from gpu_transit.scoring.scorer import Scorer
from gpu_transit.tasks.hypernyms.sparse_rows import LazyRows, best_in_rows, row_maxima

KEPT = 24  # hypernyms of a term, from each source
_KEPT_STATED = 4 * KEPT
_BELOW_ITS_PREMISE = 0.98
_INFERRED_FLOOR = 0.2
_SVM_WEIGHT = 0.4  # in log-odds. The SVM has seen which patterns matched, and the scorer has not
_TERM_COST = 16  # of describing a term, in chains
_CHAIN_BYTES = 64  # for its pair, should that be kept and sorted


class ScoredTerms:
    """`stated` and `inferred` give [terms, classes] matrices."""

    def __init__(self, scorer: Scorer, pattern_chance: Tensor | None, classes: int) -> None:
        """`pattern_chance` is the SVM's for each edge, if there is one."""
        self._scorer = scorer
        self._graph = scorer.graph
        self._classes = classes
        self._reach = scorer.usual_reach(self._graph, scorer.settings.judge is not None)
        self._svm_opinion = None
        if pattern_chance is not None:
            odds = torch.logit(pattern_chance, 1e-3)
            self._svm_opinion = _SVM_WEIGHT * (odds - odds.mean())
        # Both come from one pass, so they are held side by side.
        self.rows = LazyRows((len(self._graph.terms), 2 * classes), self._score)

    def stated(self, terms: np.ndarray) -> csr_array:
        return self.rows(terms)[:, : self._classes]

    def inferred(self, terms: np.ndarray) -> csr_array:
        return self.rows(terms)[:, self._classes :]

    def _score(self, numbers: np.ndarray) -> csr_array:
        graph = self._graph
        terms = torch.from_numpy(numbers).to(graph.device.torch)
        owner, b = graph.up.follow(terms)
        chains = torch.zeros_like(terms).index_add_(0, owner, graph.up.lengths(b) + 1)
        blocks = graph.device.blocks(chains + _TERM_COST, _CHAIN_BYTES, lambda block: self._score_block(terms[block]))
        return vstack(list(blocks), format="csr")

    def _score_block(self, terms: Tensor) -> csr_array:
        score = self._scorer.for_hyponyms(terms)
        stated = self._stated(terms, score)
        inferred = self._inferred(terms, score)
        # No conclusion is surer than all of its premises.
        surest = np.repeat(row_maxima(stated), np.diff(inferred.indptr))
        inferred.data = np.minimum(inferred.data, surest * _BELOW_ITS_PREMISE)
        return hstack([best_in_rows(stated, _KEPT_STATED), best_in_rows(inferred, KEPT)], format="csr")

    def _stated(self, terms: Tensor, score: ScorePairs) -> csr_array:
        graph = self._graph
        row, entry = graph.up.entries(terms)
        a = take(terms, row)
        c = take(graph.up.columns, entry).long()
        chances = map_pairs(graph, a, c, lambda triples: score(triples).pairs)
        if self._svm_opinion is not None:
            opinion = take(self._svm_opinion, take(graph.up_edge, entry))
            shifted = (torch.logit(chances, 1e-6) + opinion).sigmoid_()
            chances = shifted.masked_fill_(self._scorer.settled.rejects(a, c), 0)
        return self._matrix(chances, row, c, len(terms))

    def _inferred(self, terms: Tensor, score: ScorePairs) -> csr_array:
        graph = self._graph
        is_asked = torch.zeros_like(graph.lemma, dtype=torch.bool).index_fill_(0, terms, True)
        candidates = Candidates(graph, self._reach, graph.numbers([]), is_asked)
        best = Best(None, _INFERRED_FLOOR)
        Scan(candidates, score, self._scorer.admit).rank(best, _INFERRED_FLOOR)
        found = best.held()
        return self._matrix(found.score, torch.searchsorted(terms, found.a.long()), found.c, len(terms))

    def _matrix(self, values: Tensor, rows: Tensor, columns: Tensor, height: int) -> csr_array:
        return csr_array((values.cpu().numpy(), (rows.cpu().numpy(), columns.cpu().numpy())), (height, self._classes))
