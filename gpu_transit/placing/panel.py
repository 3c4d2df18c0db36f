"""Rankers that each learned without one fold of the taxonomy, and what those held-out edges showed."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from gpu_transit.compute.exact import uniform
from gpu_transit.compute.rows import where
from gpu_transit.events import stage
from gpu_transit.placing.ranker import Ranker, train_ranker
from gpu_transit.placing.shortlists import Shortlists

_FOLDS = 4
_LEAST_TERMS = 24  # to learn from
_CALIBRATED = 5  # candidates of each term
_STIFFNESS = 2  # with which the calibration is held to leave the odds alone
_OUTLYING = 0.02  # the share of the concepts that are the furthest from any other, and the closest
# Cosines that hold in any taxonomy.
_FAR = 0.2
_ALIKE = 0.9
_SAME = 0.97


@dataclass(frozen=True)
class Panel:
    rankers: list[Ranker]
    slope: float = 1
    bias: float = 0
    least_nearness: float = _FAR
    """A term that is further than this from every concept fits nowhere."""
    least_likeness: float = _ALIKE
    """One that is this much like a concept may be that concept."""
    held_out: int = 0
    accuracy: float | None = None
    """The share of the held-out concepts that got a stated parent first."""

    @staticmethod
    def untrained() -> "Panel":
        return Panel([Ranker().eval()])

    def shares(self, lists: Shortlists, own: Tensor) -> Tensor:
        """[terms, candidates] They add up to 1 at most. A concept is judged by the ranker that never saw it."""
        with torch.no_grad():
            by_ranker = torch.stack([ranker(lists).softmax(1)[:, :-1] for ranker in self.rankers])
        unseen = by_ranker[_fold_of(own) % len(self.rankers), torch.arange(len(own))]
        return torch.where((own >= 0)[:, None], unseen, by_ranker.mean(0))

    def calibrated(self, shares: Tensor) -> Tensor:
        """The probability that a candidate with each share is a parent."""
        return (self.slope * shares.double().logit(1e-9) + self.bias).sigmoid()

    def to_json(self) -> dict[str, Any]:
        rankers = [{name: part.tolist() for name, part in one.state_dict().items()} for one in self.rankers]
        return vars(self) | {"rankers": rankers}

    @staticmethod
    def from_json(stored: dict[str, Any]) -> "Panel":
        rankers = [Ranker().eval() for _ in range(min(len(stored["rankers"]), _FOLDS))]
        for ranker, parts in zip(rankers, stored["rankers"], strict=True):
            ranker.load_state_dict({name: torch.tensor(values) for name, values in parts.items()})
        slope, bias, nearness, likeness = (
            float(stored[name]) for name in ("slope", "bias", "least_nearness", "least_likeness")
        )
        accuracy = None if stored["accuracy"] is None else float(stored["accuracy"])
        return Panel(rankers or [Ranker().eval()], slope, bias, nearness, likeness, int(stored["held_out"]), accuracy)


def train_panel(lists: Shortlists, own: Tensor, seed: int) -> Panel:
    """`lists` are those of the concepts `own`, each placed as if it were new."""
    if len(own) < _LEAST_TERMS:
        return Panel.untrained()
    rankers = []
    with stage("Learning from the taxonomy", _FOLDS) as advance:
        for fold in range(_FOLDS):
            rankers.append(train_ranker(lists.select(where(_fold_of(own) != fold)), seed * _FOLDS + fold))
            advance(1)
    blocks = torch.arange(len(own)).split(1024)
    shares = torch.cat([Panel(rankers).shares(lists.select(rows), own[rows]) for rows in blocks])
    best = shares.topk(min(_CALIBRATED, shares.shape[1]), dim=1)
    is_right = lists.is_stated.gather(1, best.indices)
    is_real = lists.concept.gather(1, best.indices) >= 0
    slope, bias = _platt(best.values[is_real].double().logit(1e-9), is_right[is_real].double())
    least_nearness = max(float(lists.nearness.quantile(_OUTLYING)), _FAR)
    least_likeness = float(lists.likeness.quantile(1 - _OUTLYING).clamp(_ALIKE, _SAME))
    accuracy = float(is_right[:, 0].double().mean())
    return Panel(rankers, slope, bias, least_nearness, least_likeness, len(own), accuracy)


def _fold_of(concepts: Tensor) -> Tensor:
    return (uniform(concepts.long(), seed=0) * _FOLDS).long()


def _platt(odds: Tensor, truth: Tensor) -> list[float]:
    """The slope and bias of a logistic fit. The steps use a bound on the curvature, so they cannot overshoot."""
    inputs = torch.stack([odds, torch.ones_like(odds)], 1)
    unchanged = inputs.new_tensor([1, 0])
    curvature = inputs.T @ inputs / 4 + _STIFFNESS * torch.eye(2)
    line = unchanged.clone()
    for _ in range(200):
        gradient = inputs.T @ (truth - (inputs @ line).sigmoid()) - _STIFFNESS * (line - unchanged)
        line += torch.linalg.solve(curvature, gradient)
    return line.tolist()
