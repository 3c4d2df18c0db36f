"""The default finder: every source offers answers, and a logistic model gives each its probability."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array
from scipy.special import expit

from gpu_transit.errors import InputError
from gpu_transit.events import log, stage
from gpu_transit.models.model import Model
from gpu_transit.scoring.scorer import Scorer
from gpu_transit.tasks.hypernyms.answer_classes import Classes
from gpu_transit.tasks.hypernyms.answer_signals import Described, fit_weights, shipped_weights, signals_of, weighed
from gpu_transit.tasks.hypernyms.best_answers import LABELS, WORDNET, Answers
from gpu_transit.tasks.hypernyms.coordinates import Coordinates
from gpu_transit.tasks.hypernyms.evidence import Evidence
from gpu_transit.tasks.hypernyms.labelled_answers import FEWEST_TERMS, LabelledAnswers
from gpu_transit.tasks.hypernyms.offers import Offers, lined_up
from gpu_transit.tasks.hypernyms.pattern_counts import by_svm, train_pattern_model
from gpu_transit.tasks.hypernyms.precedents import WAYS, Precedents
from gpu_transit.tasks.hypernyms.readings import Reader, ReadTerms
from gpu_transit.tasks.hypernyms.related_nouns import votes_of_related
from gpu_transit.tasks.hypernyms.sources import Asked, Sources
from gpu_transit.tasks.hypernyms.sparse_rows import row_maxima

_COORDINATE_TRUST = 0.6
_SURE = 0.9  # a term with such an edge needs no guesses from its words
_MOST_LABELLED = 5000
_LABELS_SPREAD = 1.0  # how far a weight is expected to move from the shipped one
# Scoring for so many terms or calls, one by one, costs about as much as scoring the whole graph.
_PIECEMEAL_TERMS = 0.002  # of the graph's
_PIECEMEAL_CALLS = 16

_SOURCE_OF = {
    LABELS: (LABELS, 2),
    "pattern": ("pattern", 1.5),
    WORDNET: (WORDNET, 1.5),
    "above": (WORDNET, 1),
    "inferred": ("inferred", 1),
    "head": ("head", 1),
    "part": ("head", 0.3),
    "similar": ("similar", 1),
    "coordinate": ("coordinate", 1),
    "related": ("related", 1),
    "above related": ("related", 1),
    "words": ("words", 0.1),
    **dict.fromkeys(WAYS, ("precedent", 1)),
}
"""The source that each kind of evidence is credited to, and how strong its claim is. Scores do not depend on it."""


class _Lessons(NamedTuple):
    precedents: Precedents
    weights: dict[str, float]


class AllEvidence(Sources):
    def __init__(
        self,
        classes: Classes,
        allowed: np.ndarray,
        labelled: LabelledAnswers,
        scorer: Scorer,
        svm: Model | None,
        coordinates: Coordinates | None,
    ) -> None:
        graph = classes.graph
        self.svm = svm
        if graph.pattern_evidence and not svm:
            try:
                self.svm = train_pattern_model(graph, None, scorer.settings.seed)
            except InputError:
                log.info("WordNet labels too few of the edges to train the SVM on, so it is left out.")
        self._classes = classes
        self._allowed = allowed
        self._labelled = labelled
        self._evidence = Evidence(classes, scorer, by_svm(graph, self.svm) if self.svm else None)
        self._reader = Reader(classes, allowed)
        self._coordinates = coordinates
        self._lessons: _Lessons | None = None
        # A judge takes long over each pair, so it is never asked ahead of need.
        self._terms_left = np.inf if scorer.settings.judge else max(_PIECEMEAL_TERMS * len(graph.terms), 1)
        self._least_of_a_call = self._terms_left / _PIECEMEAL_CALLS if not scorer.settings.judge else 0

    def __call__(self, asked: Asked) -> Answers:
        described = self.describe(asked)
        if self._lessons:
            described = self._with_precedents(asked, described, self._lessons.precedents)
        odds = weighed(described.signals, self._lessons.weights if self._lessons else shipped_weights())
        # The weights reward agreement among sources, which what only the graph knows never gets.
        evidence = described.offers.evidence
        least = 0 if self._lessons else np.maximum(evidence["attested"], evidence["similar"] ** 2)
        return self._answers(described.offers, np.maximum(expit(odds), least))

    def expect(self, terms: int) -> None:
        self._terms_left -= max(terms, self._least_of_a_call)
        if self._terms_left < 0:
            self._terms_left = np.inf
            self._evidence.score_everything()

    def describe(self, asked: Asked) -> Described:
        """Every answer that is on offer, with its signals."""
        read = self._reader.terms(asked.terms, asked.ids)
        found = self._evidence(asked.terms, asked.ids, asked.lemmas)
        found |= self._by_the_words(asked, read, is_sure=self._is_sure(found["pattern"]))
        found[LABELS] = self._labelled.confirmed(asked.terms)
        found["coordinate"] = csr_array(found[LABELS].shape)
        if self._coordinates:
            found["coordinate"] = _COORDINATE_TRUST * self._coordinates(asked.terms)
        return self._described(asked, found, read)

    def learn(self, uses_wordnet: bool, is_answer_key: bool) -> None:
        """Refit the weights to the labelled terms, each described as if it had no labels of its own."""
        terms = self._labelled.terms
        if len(terms) < FEWEST_TERMS:
            return
        asked = Asked.of(self._classes, terms[:: len(terms) // _MOST_LABELLED + 1], uses_wordnet)
        with stage("Learning from the labels"):
            described = self.describe(asked)
            precedents = Precedents(asked.terms, described, self._labelled.confirmed(asked.terms))
            offers, signals, _ = self._with_precedents(asked, described, precedents)
            is_wanted = offers.evidence[LABELS] > 0
            is_lesson = offers.has_evidence_beside(LABELS)
            if is_answer_key:
                log.info("No label says no, so each labelled term's answers are taken as all that are wanted.")
            else:
                is_lesson &= is_wanted | self._labelled.rejects(asked.terms, offers.row, offers.answer)
                # The scorer has learned from the pairs of the graph's own terms, so it gives their labels away.
                is_lesson &= (asked.ids[offers.row] < 0) | (offers.answer >= len(self._classes.graph.terms))
            if not is_lesson.any():
                return
            lessons = {name: one[is_lesson] for name, one in signals.items()}
            weights = fit_weights(lessons, is_wanted[is_lesson], shipped_weights(), _LABELS_SPREAD)
        self._lessons = _Lessons(precedents, weights)

    def _is_sure(self, stated: csr_array) -> np.ndarray:
        usable = csr_array((stated.data * self._allowed[stated.indices], stated.indices, stated.indptr), stated.shape)
        return row_maxima(usable) >= _SURE

    def _by_the_words(self, asked: Asked, read: ReadTerms, is_sure: np.ndarray) -> dict[str, csr_array]:
        is_word = np.array([" " not in term for term in asked.terms], bool)
        is_open = (read.legible > 0) & (asked.lemmas < 0)
        rows = np.flatnonzero(is_open & is_word & read.knows_head)
        related = votes_of_related(self._classes, read.topics, rows, self._classes.lemmas(asked.terms))
        proposed = self._reader.propose(read, np.flatnonzero((read.legible > 0) & ~is_sure))
        return {"related": related.near, "above related": related.above, "words": proposed}

    def _described(self, asked: Asked, found: dict[str, csr_array], read: ReadTerms) -> Described:
        offers = lined_up(found, self._allowed, asked.itself)
        pairs = self._reader.pairs(read, offers.row, offers.answer)
        return Described(offers, signals_of(self._classes, offers, read, pairs), read)

    def _with_precedents(self, asked: Asked, described: Described, precedents: Precedents) -> Described:
        found = described.offers.matrices((len(asked.terms), self._classes.size))
        widened = self._described(asked, found | precedents.votes(asked.terms, described), described.terms)
        return widened._replace(signals=widened.signals | precedents.signals(widened))

    def _answers(self, offers: Offers, chances: np.ndarray) -> Answers:
        """What the labels confirm is certain, and so are the edges of a curated taxonomy."""
        is_certain = offers.evidence[LABELS] > 0
        if self._classes.graph.is_curated:
            is_certain |= offers.evidence["pattern"] > 0
        kinds = [kind for kind in _SOURCE_OF if kind in offers.evidence]
        strongest = offers.strongest({kind: _SOURCE_OF[kind][1] for kind in kinds})
        source = pa.array([_SOURCE_OF[kind][0] for kind in kinds]).take(strongest)
        return Answers(offers.row, offers.answer, np.where(is_certain, 1, chances).round(6), source)
