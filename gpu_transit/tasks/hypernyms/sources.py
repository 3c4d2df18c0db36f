"""What each `--finder` goes by, beside WordNet's own answers."""

from abc import ABC, abstractmethod
from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array

from gpu_transit.errors import InputError
from gpu_transit.events import log
from gpu_transit.labelling.labels import resolve_labels
from gpu_transit.models.model import Model
from gpu_transit.options import FinderName
from gpu_transit.scoring.scorer import Scorer, ScorerSettings
from gpu_transit.tasks.hypernyms import MOST_ANSWERS
from gpu_transit.tasks.hypernyms.answer_classes import Classes
from gpu_transit.tasks.hypernyms.coordinates import Coordinates
from gpu_transit.tasks.hypernyms.evidence import Evidence
from gpu_transit.tasks.hypernyms.pattern_counts import by_frequency, by_svm, train_pattern_model
from gpu_transit.tasks.hypernyms.sparse_rows import best_in_rows, picked

_SVM_SHARE = 0.8  # of HypernymFinder-hmm's probability; the rest is the coordinate classifier's
_COORDINATE_CLASSES = 5
_COORDINATE_TRUST = 0.6  # in the default
# Scoring for so many terms or calls, one by one, costs about as much as scoring the whole graph.
_PIECEMEAL_TERMS = 0.002  # of the graph's
_PIECEMEAL_CALLS = 16


class Sources(ABC):
    svm: Model | None
    most_from_wordnet: int
    is_selective: bool
    """Whether rare senses, and second answers with one meaning, are left out."""

    @abstractmethod
    def __call__(self, terms: list[str], ids: np.ndarray) -> Iterator[tuple[str, csr_array]]:
        """Each source's name, and its [terms, classes] probabilities. `ids` are the terms' numbers, or -1."""

    def expect(self, terms: int) -> None:  # noqa: B027
        """So many terms are about to be asked."""


class AllEvidence(Sources):
    most_from_wordnet = 3  # which leaves room for what the text says
    is_selective = True

    def __init__(self, classes: Classes, scorer: Scorer, svm: Model | None, coordinates: Coordinates | None) -> None:
        graph = classes.graph
        self.svm = svm
        if graph.pattern_evidence and not svm:
            try:
                self.svm = train_pattern_model(graph, None, scorer.settings.seed)
            except InputError:
                log.info("WordNet labels too few of the edges to train the SVM on, so it is left out.")
        self._evidence = Evidence(classes, scorer, by_svm(graph, self.svm) if self.svm else None)
        self._coordinates = coordinates
        # A judge takes long over each pair, so it is never asked ahead of need.
        self._terms_left = np.inf if scorer.settings.judge else max(_PIECEMEAL_TERMS * len(graph.terms), 1)
        self._least_of_a_call = self._terms_left / _PIECEMEAL_CALLS if not scorer.settings.judge else 0

    def __call__(self, terms: list[str], ids: np.ndarray) -> Iterator[tuple[str, csr_array]]:
        yield from self._evidence(terms, ids)
        if self._coordinates:
            yield "coordinate", _COORDINATE_TRUST * self._coordinates(terms)

    def expect(self, terms: int) -> None:
        self._terms_left -= max(terms, self._least_of_a_call)
        if self._terms_left < 0:
            self._terms_left = np.inf
            self._evidence.score_everything()


class PatternCounts(Sources):
    """Ritter et al.'s finders."""

    most_from_wordnet = MOST_ANSWERS
    is_selective = False

    def __init__(
        self,
        classes: Classes,
        kind: FinderName,
        settings: ScorerSettings,
        svm: Model | None,
        coordinates: Coordinates | None,
    ) -> None:
        graph = classes.graph
        self._kind = kind
        self._coordinates = coordinates
        if kind in (FinderName.SVM, FinderName.HMM):
            labels = resolve_labels(graph, settings.sheets) if settings.sheets else None
            self.svm = svm or train_pattern_model(graph, labels, settings.seed)
            chance = by_svm(graph, self.svm)
        else:
            self.svm = None
            chance = by_frequency(graph, filtered=kind is FinderName.FILTERED)
        ends = graph.hyponym.cpu().numpy(), graph.hypernym.cpu().numpy()
        self._edges = csr_array((chance.cpu().numpy(), ends), (len(graph.terms), classes.size))

    def __call__(self, terms: list[str], ids: np.ndarray) -> Iterator[tuple[str, csr_array]]:
        found = picked(self._edges, ids)
        if self._coordinates:
            by_coordinates = best_in_rows(self._coordinates(terms), _COORDINATE_CLASSES)
            found = _SVM_SHARE * found + (1 - _SVM_SHARE) * by_coordinates
        yield str(self._kind), found
