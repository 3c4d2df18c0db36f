"""What every method of scoring answers. Nothing outside `scoring/` knows which one it has."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import ClassVar, NamedTuple

import numpy as np
import pyarrow as pa
import torch
from torch import Tensor

from gpu_transit.compute.rows import take, where
from gpu_transit.events import stage
from gpu_transit.labelling.label_sheets import LabelSheet
from gpu_transit.labelling.labels import Labels, Settled, Verdict
from gpu_transit.labelling.precision import Unmeasured
from gpu_transit.models.language import Judge
from gpu_transit.models.model import Model
from gpu_transit.options import ScoringOptions, Strategy
from gpu_transit.pairs.candidates import Candidates
from gpu_transit.pairs.reach import Reach
from gpu_transit.pairs.scanning import AdmitPairs, Scan, ScorePairs, map_pairs
from gpu_transit.pairs.triples import Triples
from gpu_transit.taxonomy.graph import Taxonomy

Table = Callable[[Taxonomy], object]
"""A `per_graph` function."""


class ScorerSettings(NamedTuple):
    """The user's options, checked, with their files opened."""

    seed: int
    strategy: Strategy
    sheets: list[LabelSheet]
    judge: Judge | None


class Answers(NamedTuple):
    scores: Tensor
    counts: dict[str, int]
    """Of the rows that could not be scored: `unknown` terms, or triples that are `not_chains`."""


class HeldOut(NamedTuple):
    """The labels that a model learned from, each with its score from a model that did not."""

    labels: Labels
    scores: np.ndarray


class Reason(NamedTuple):
    signal: str
    effect: float
    """The log-odds that the pair would lose if this were as it is for the graph's usual chain."""
    words: str


class Scorer(ABC):
    """A trained model on one graph. A pair's score depends on the two alone, never on what else is scored."""

    threshold: float
    """The least score of an edge that is added, unless the user says otherwise."""
    gives_probabilities: ClassVar[bool]
    tells_broad: ClassVar[bool] = False
    more_stop_concepts: ClassVar[tuple[str, ...]] = ()
    """Those that it adds to the general list."""

    def __init__(self, graph: Taxonomy, model: Model, settings: ScorerSettings) -> None:
        self.graph = graph
        self.model = model
        self.settings = settings
        self.verdicts: list[Verdict] = []
        """The user's labels."""
        self.settled = Settled.of(graph, [])
        """The pairs of this graph that they decide."""

    # Before there is a model.

    @staticmethod
    @abstractmethod
    def check(options: ScoringOptions, model: Model | None) -> None:
        """Refuse options that it does not take, or that do not suit the model."""

    @staticmethod
    @abstractmethod
    def train(graph: Taxonomy, teacher: Taxonomy, settings: ScorerSettings, to_keep: bool) -> Model:
        """`teacher` is where WordNet labels triples. A model `to_keep` must serve other settings too."""

    @staticmethod
    @abstractmethod
    def reserve(graph: Taxonomy) -> None:
        """Set its tables' memory aside on the graph's device, or raise if they cannot fit."""

    @staticmethod
    @abstractmethod
    def tables(graph: Taxonomy) -> list[Table]:
        """All that it works out from a graph once, for a prepared file to hold."""

    @staticmethod
    @abstractmethod
    def usual_reach(graph: Taxonomy, has_judge: bool) -> Reach:
        """What makes a candidate, unless the user says otherwise."""

    @staticmethod
    def verdicts_in(model: Model) -> list[Verdict]:
        """The labels that it was trained on."""
        return []

    # Scoring.

    @abstractmethod
    def for_hyponyms(self, hyponyms: Tensor, lower_edges: Tensor | None = None) -> ScorePairs:
        """Scores blocks of pairs whose a is one of `hyponyms`. `lower_edges`, if known, are all their edges a → b."""

    def admit(self, triples: Triples, wanted: Tensor) -> Tensor:
        """[pairs] Those of the `wanted` missing pairs that may be added at all, whatever they score."""
        a, c = triples.a, triples.c
        admitted = self.admit_unlabelled(triples, wanted) | (wanted & self.settled.confirms(a, c))
        return admitted & ~self.settled.rejects(a, c)

    def admit_unlabelled(self, triples: Triples, wanted: Tensor) -> Tensor:
        """The same, if no label spoke of them."""
        return wanted

    def narrowed(self, admit: AdmitPairs, keeps_broad: bool) -> AdmitPairs:
        def admit_specific(triples: Triples, wanted: Tensor) -> Tensor:
            admitted = admit(triples, wanted)
            rows = where(admitted)
            return admitted.index_copy(0, rows, ~self.is_broad(take(triples.a, rows), take(triples.c, rows)))

        return admit if keeps_broad else admit_specific

    def scan(self, candidates: Candidates, keeps_broad: bool = True) -> Scan:
        score = self.for_hyponyms(candidates.hyponyms, candidates.lower_edges)
        return Scan(candidates, score, self.narrowed(self.admit, keeps_broad))

    def score_pairs(self, a: Tensor, c: Tensor) -> Answers:
        """Any pairs, in any order. One with a term of -1 scores 0."""
        score = self.for_hyponyms(a[a >= 0].unique())
        scores = map_pairs(self.graph, a, c, lambda triples: score(triples).pairs)
        return Answers(scores, {"unknown": int(((a < 0) | (c < 0)).sum())})

    def score_edges(self) -> Tensor:
        """[edges] Those that the graph states."""
        with stage("Scoring stated edges"):
            return self.score_pairs(self.graph.hyponym, self.graph.hypernym).scores

    def score_phrases(self, hyponyms: pa.Array, hypernyms: pa.Array) -> Tensor | None:
        """For pairs with a term that the graph lacks. None if it has nothing to go by but the graph."""
        return None

    def is_broad(self, a: Tensor, c: Tensor) -> Tensor:
        """Whether each pair, if it is true, tells next to nothing."""
        return torch.zeros_like(a, dtype=torch.bool)

    def score_triples(self, a: Tensor, b: Tensor, c: Tensor) -> Answers:
        return self.score_pairs(a, c)

    # Accounting for a score.

    @abstractmethod
    def votes(self, triples: Triples) -> Tensor | None:
        """[triples] The paper's forest on each chain, from -1 to 1. None if the model has no forest."""

    def reasons(self, triples: Triples) -> list[Reason]:
        """What sets the one pair of `triples` apart, the weightiest first."""
        return []

    def held_out(self) -> HeldOut | Unmeasured | None:
        """None if the model has no labels."""
        return None
