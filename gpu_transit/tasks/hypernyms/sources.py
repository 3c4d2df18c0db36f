"""What every finder is asked, and Ritter et al.'s finders."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from gpu_transit.labelling.labels import resolve_labels
from gpu_transit.models.model import Model
from gpu_transit.options import FinderName
from gpu_transit.scoring.scorer import ScorerSettings
from gpu_transit.tasks.hypernyms import MOST_ANSWERS
from gpu_transit.tasks.hypernyms.answer_classes import Classes
from gpu_transit.tasks.hypernyms.best_answers import WORDNET, Answers, from_wordnet, wordnet_first
from gpu_transit.tasks.hypernyms.coordinates import Coordinates
from gpu_transit.tasks.hypernyms.offers import lined_up
from gpu_transit.tasks.hypernyms.pattern_counts import by_frequency, by_svm, train_pattern_model
from gpu_transit.tasks.hypernyms.sparse_rows import best_in_rows, picked

_SVM_SHARE = 0.8  # of HypernymFinder-hmm's probability; the rest is the coordinate classifier's
_COORDINATE_CLASSES = 5


class Asked(NamedTuple):
    terms: list[str]
    ids: np.ndarray
    """Their numbers in the graph, or -1."""
    lemmas: np.ndarray
    """Their own WordNet entries, or -1 where there is none or it is ignored."""
    itself: np.ndarray
    """Their classes, or -1."""

    @staticmethod
    def of(classes: Classes, terms: list[str], uses_wordnet: bool) -> "Asked":
        lemmas = classes.lemmas(terms) if uses_wordnet else np.full(len(terms), -1)
        return Asked(terms, classes.terms(terms), lemmas, classes.numbers(terms))


class Sources(ABC):
    svm: Model | None

    @abstractmethod
    def __call__(self, asked: Asked) -> Answers:
        """All that are allowed, in no order of score."""

    def expect(self, terms: int) -> None:  # noqa: B027
        """So many terms are about to be asked."""


class PatternCounts(Sources):
    """Ritter et al.'s finders."""

    def __init__(
        self,
        classes: Classes,
        allowed: np.ndarray,
        kind: FinderName,
        settings: ScorerSettings,
        svm: Model | None,
        coordinates: Coordinates | None,
    ) -> None:
        graph = classes.graph
        self._classes = classes
        self._allowed = allowed
        self._kind = str(kind)
        self._coordinates = coordinates
        if kind in (FinderName.SVM, FinderName.HMM):
            labels = resolve_labels(graph, settings.sheets) if settings.sheets else None
            self.svm = svm or train_pattern_model(graph, labels, settings.seed)
            chance = by_svm(graph, self.svm)
        else:
            self.svm = None
            chance = by_frequency(graph, filtered=kind is FinderName.FILTERED)
        self._edges = classes.by_edge(chance)

    def __call__(self, asked: Asked) -> Answers:
        found = picked(self._edges, asked.ids)
        if self._coordinates:
            by_coordinates = best_in_rows(self._coordinates(asked.terms), _COORDINATE_CLASSES)
            found = _SVM_SHARE * found + (1 - _SVM_SHARE) * by_coordinates
        sure = from_wordnet(self._classes, asked.lemmas, MOST_ANSWERS, self._allowed)
        return wordnet_first(lined_up({WORDNET: sure, self._kind: found}, self._allowed, asked.itself), self._kind)
