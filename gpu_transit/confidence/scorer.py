"""The default scorer: a logistic model over the signals, corrected by labels and a judge where there are any."""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from gpu_transit.compute.rows import take, where
from gpu_transit.confidence.correction import Correction
from gpu_transit.confidence.pair_signals import Columns
from gpu_transit.confidence.precision import Curve
from gpu_transit.confidence.signals import Part, Signals
from gpu_transit.errors import InputError
from gpu_transit.models.language import Judge
from gpu_transit.models.model import Model
from gpu_transit.taxonomy.graph import Taxonomy
from gpu_transit.transitivity.features import FEATURES, Features
from gpu_transit.transitivity.paper import Scores, rounded
from gpu_transit.transitivity.triples import Triples

PRIOR = Path(__file__).with_name("data") / "prior.json"
THRESHOLD = 0.78
"""The default bar for adding an edge."""


@dataclass(frozen=True)
class Linear:
    bias: float
    weights: dict[str, float]

    def __call__(self, columns: Columns) -> Tensor:
        total = torch.full_like(columns["edge"], self.bias, dtype=torch.float64)
        for name, weight in self.weights.items():
            total.add_(columns[name], alpha=weight)
        return total


@dataclass(frozen=True)
class Prior:
    """The chance that the evidence points to an edge, times the chance that such evidence can be believed.

    The second factor is a ceiling: however well a chain fits, its edges may be misread sentences.
    """

    evidence: Linear
    ceiling: Linear

    @staticmethod
    def shipped() -> "Prior":
        return Prior.of(json.loads(PRIOR.read_text()))

    @staticmethod
    def of(stored: dict) -> "Prior":
        return Prior(Linear(**stored["evidence"]), Linear(**stored["ceiling"]))

    def signals(self) -> list[str]:
        return list(self.evidence.weights | self.ceiling.weights)

    def __call__(self, columns: Columns) -> Tensor:
        """[pairs] float64 log-odds."""
        return torch.logit(self.evidence(columns).sigmoid_() * self.ceiling(columns).sigmoid_(), 1e-15)


@dataclass(frozen=True)
class JudgeWeights:
    """A pair whose score reaches `floor` gets `weight * (the judge's logit - centre)` more log-odds."""

    name: str
    floor: float
    centre: float
    weight: float

    def consult(self, judge: Judge, graph: Taxonomy, a: Tensor, c: Tensor, odds: Tensor) -> Tensor:
        """The judge's logit less the centre, for the shortlist; 0 for the rest."""
        asked = where(odds.sigmoid() >= self.floor)
        logits = judge.logits(*(graph.names(take(end, asked)).to_pylist() for end in (a, c)))
        return torch.zeros_like(odds).index_copy_(0, asked, logits.double() - self.centre)


@dataclass(frozen=True)
class Learned:
    """What labels add: `slope` times the prior's log-odds, `linear` in the signals, and the labelled pairs' pulls."""

    slope: float
    linear: Linear
    graph: list[float]
    """Terms, edges and total count of the graph that they were scored on."""
    hyponym: list[str]
    hypernym: list[str]
    yes: list[bool]
    weight: list[float]
    pull: list[float]
    held_out: list[float]

    def curve(self, chosen: np.ndarray) -> Curve:
        return Curve(*(np.array(column)[chosen] for column in (self.held_out, self.yes, self.weight)))


def fingerprint(graph: Taxonomy) -> list[float]:
    return [len(graph.terms), len(graph.count), float(graph.count.cpu().numpy().sum())]


@dataclass(frozen=True)
class Parameters:
    """What a model file holds for the default method, beside the paper's forest."""

    prior: Prior
    judge: JudgeWeights | None = None
    learned: Learned | None = None

    def to_json(self) -> dict:
        return asdict(self)

    @staticmethod
    def of(model: Model) -> "Parameters":
        try:
            prior, judge, learned = (model.parameters[key] for key in ("prior", "judge", "learned"))
            learned = learned and Learned(**learned | {"linear": Linear(**learned["linear"])})
            found = Parameters(Prior.of(prior), judge and JudgeWeights(**judge), learned)
            if not {*found.prior.signals(), *(learned.linear.weights if learned else ())} <= {
                *Prior.shipped().signals()
            }:
                raise KeyError("signals")
            return found
        except (KeyError, TypeError, AttributeError):
            raise InputError(f"{model.name} does not have this version's signals. Train it again.") from None


class DefaultScorer:
    """Gives each pair the probability that it is true and informative."""

    def __init__(self, model: Model, features: Features, hyponyms: Tensor, judge: Judge | None = None) -> None:
        graph, self._judge, self.parameters = features.graph, judge, Parameters.of(model)
        self.signals = Signals(features, hyponyms, model.forest("triples", FEATURES) if model.forests else None)
        self._correction = None
        if learned := self.parameters.learned:
            a, c = graph.ids(learned.hyponym), graph.ids(learned.hypernym)
            known, pull = where((a >= 0) & (c >= 0)), torch.tensor(learned.pull, dtype=torch.float64, device=a.device)
            self._correction = Correction(graph, take(a, known), take(c, known), take(pull, known))

    def __call__(self, triples: Triples) -> Scores:
        parts, strengths = self.signals(triples)
        odds = torch.cat([self.log_odds(part) for part in parts])
        return Scores(rounded(odds.sigmoid_() * (triples.a != triples.c)), strengths)

    def log_odds(self, part: Part) -> Tensor:
        return list(self.steps(part))[-1][1]

    def steps(self, part: Part) -> Iterator[tuple[str, Tensor]]:
        """The log-odds after the prior, then after the labels and the judge if there are any."""
        odds, hyponyms = self.parameters.prior(part.columns), self.signals.hyponyms
        yield "prior", odds
        if self._correction and (learned := self.parameters.learned):
            odds = odds + (learned.slope * odds + learned.linear(part.columns))
            odds += self._correction(part.a, part.c, take(hyponyms.direction, hyponyms.rows(part.a)))
            yield "labels", odds
        if self._judge and (judged := self.parameters.judge):
            yield "judge", odds + judged.weight * judged.consult(self._judge, self.signals.graph, part.a, part.c, odds)
