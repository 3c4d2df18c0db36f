"""The default finder's sources of evidence. Each gives a [terms, classes] matrix of probabilities."""

from collections.abc import Iterator

import numpy as np
import torch
from scipy.sparse import csr_array, diags_array
from torch import Tensor

from gpu_transit.confidence.scorer import DefaultScorer
from gpu_transit.confidence.senses import senses
from gpu_transit.events import stage
from gpu_transit.finders.classes import Classes, best_in_rows, picked, picking
from gpu_transit.finders.spelling import Lookalikes, endings
from gpu_transit.models.model import Model
from gpu_transit.taxonomy.graph import Taxonomy
from gpu_transit.transitivity.candidates import Candidates, usual_minimum
from gpu_transit.transitivity.completion import map_pairs, rank_candidates
from gpu_transit.transitivity.features import Features
from gpu_transit.transitivity.ranking import Best

_KEPT = 24  # hypernyms of a term, from each source
_BELOW_ITS_PREMISE = 0.98
_INFERRED_FLOOR = 0.2
# How often each kind of reasoning holds when its premises do.
_THROUGH_THE_GRAPH, _THROUGH_WORDNET, _HEAD, _ABOVE_THE_HEAD = 0.55, 0.9, 0.85, 0.75


class Evidence:
    """The graph's side is worked out once, so that a question takes a few sparse products."""

    def __init__(self, classes: Classes, model: Model, pattern_chance: Tensor | None) -> None:
        self._classes, graph = classes, classes.graph
        edges, inferred = _score_graph(graph, model, pattern_chance, classes.size)
        surest = edges.max(1).toarray().ravel()  # no conclusion is surer than all of its premises
        inferred.data = np.minimum(inferred.data, np.repeat(surest, np.diff(inferred.indptr)) * _BELOW_ITS_PREMISE)
        self._edges, self._inferred = best_in_rows(edges, 4 * _KEPT), best_in_rows(inferred, _KEPT)
        known = best_in_rows(self._edges + self._inferred, _KEPT)

        words = senses(graph)
        self._above_noun, above_class = (
            best_in_rows(classes.ancestors(r), _KEPT) for r in (words.as_hyponym, words.as_hypernym)
        )
        entry = words.as_hypernym.entry.cpu().numpy() * 1
        entry[(entry == above_class.shape[0]) | (graph.down.lengths() == 0).cpu().numpy()] = -1
        # A modified class lies under its head too: a "large dog" is a dog.
        head = np.where((entry >= 0) & (classes.lemma[: len(entry)] < 0), classes.of_lemma[entry], -1)
        upward = picking(entry, above_class.shape[0]) @ above_class + picking(head, classes.size) @ diags_array(
            1 - 0.75 * classes.is_vague
        )
        self._onward = best_in_rows(
            (_THROUGH_WORDNET * upward).maximum(_THROUGH_THE_GRAPH * best_in_rows(known, 8)), _KEPT // 2
        )
        self._shares = _as_shares(best_in_rows(known, 8))[:, : len(entry)]
        self._known = known
        with stage("Grouping terms by spelling"):
            self._lookalikes = Lookalikes(classes, known, self._shares, self._onward)

    def __call__(self, terms: list[str], ids: np.ndarray) -> Iterator[tuple[str, csr_array]]:
        yield "pattern", picked(self._edges, ids)
        onward = (picked(self._shares, ids) @ self._onward).sorted_indices()
        yield "inferred", picked(self._inferred, ids).maximum(onward)
        yield "head", self._by_head(terms, picked(self._known, ids))
        yield "similar", self._lookalikes(terms)

    def _by_head(self, terms: list[str], known: csr_array) -> csr_array:
        """A "tropical storm" is a storm, and whatever storms are. But "Palm Springs" is a city."""
        classes, (longest, last) = self._classes, endings(terms, self._classes)
        last = np.where(last != longest, last, -1)
        named = picking(longest, classes.size, 1 - 0.75 * classes.is_vague[longest])
        named += picking(last, classes.size, 0.9 * (1 - 0.75 * classes.is_vague[last]))
        above = picked(self._above_noun, np.where(longest >= 0, classes.lemma[longest], -1))
        above = above.maximum(picked(self._known, np.where(longest < self._known.shape[0], longest, -1), 0.7))
        found = _HEAD * named.maximum(_ABOVE_THE_HEAD * above)
        # Where the text says what a term is, and that is nothing like its head, the head is not to be trusted.
        stated, agreed = (matrix.max(1).toarray().ravel() for matrix in (known, known.multiply(found > 0.1).tocsr()))
        return picked(found, np.arange(len(terms)), 1 - 0.5 * (stated - agreed))


def _score_graph(
    graph: Taxonomy, model: Model, pattern_chance: Tensor | None, width: int
) -> tuple[csr_array, csr_array]:
    """The default scorer's probability for every edge, and for the likelier of the missing ones."""
    none = graph.ids([])
    candidates = Candidates(graph, usual_minimum(graph), none)
    scorer = DefaultScorer(model, Features(graph), graph.hyponym.unique())
    edges = map_pairs(graph, graph.hyponym, graph.hypernym, lambda triples: scorer(triples).pairs, unknown=0)
    if pattern_chance is not None:  # the SVM has seen which patterns matched, and the scorer has not
        opinion = torch.logit(pattern_chance, 1e-3)
        edges = (torch.logit(edges, 1e-6) + 0.4 * (opinion - opinion.mean())).sigmoid_()
    rank_candidates(candidates, scorer, _INFERRED_FLOOR, none.long(), best := Best(None, _INFERRED_FLOOR))
    found = best.ranked()

    def matrix(values: Tensor, rows: Tensor, columns: Tensor) -> csr_array:
        return csr_array((values.cpu().numpy(), (rows.cpu().numpy(), columns.cpu().numpy())), (len(graph.terms), width))

    return matrix(edges, graph.hyponym, graph.hypernym), matrix(found.score, found.a, found.c)


def _as_shares(chances: csr_array) -> csr_array:
    """Weights that favour a term's surest hypernyms, and add up to the chance of the surest."""
    squares = chances.power(3)
    return diags_array(chances.max(1).toarray().ravel() / np.maximum(squares.sum(1), 1e-30)) @ squares
