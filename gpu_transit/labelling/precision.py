"""The precision that labels support, from scores that were made without them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch

from gpu_transit.errors import InputError
from gpu_transit.labelling.labels import Labels
from gpu_transit.labelling.population import Population
from gpu_transit.pairs.candidates import Candidates
from gpu_transit.pairs.scanning import AdmitPairs, map_pairs
from gpu_transit.taxonomy.graph import Taxonomy
from gpu_transit.wording import counted

_Z = 1.96
_LEAST_USEFUL = 0.3
_STIFFNESS = 0.5
_CALIBRATION_STEPS = 200


class Estimate(NamedTuple):
    """The share of right edges, with its 95% Wilson interval."""

    precision: float
    low: float
    high: float
    labels: int

    def __str__(self) -> str:
        return f"{self.precision:.0%} (95% interval {self.low:.0%} to {self.high:.0%})"


class Unmeasured(NamedTuple):
    """Why labels say nothing about a run's precision."""

    cause: str
    remedy: str


class Curve:
    """Precision at each threshold. Weights undo uneven sampling, and intervals use the effective sample size."""

    def __init__(self, scores: np.ndarray, yes: np.ndarray, weight: np.ndarray) -> None:
        order = np.argsort(-scores, kind="stable")
        scores = scores[order]
        yes = yes[order]
        weight = weight[order]
        last = np.flatnonzero(np.diff(scores, append=-np.inf))  # ties are taken together
        total = weight.cumsum()[last]
        self.thresholds = scores[last]
        self._labels = last + 1
        self._precision = (weight * yes).cumsum()[last] / total
        self._effective_size = total**2 / (weight**2).cumsum()[last]  # Kish's
        self._smoothed = (weight * _calibrated(scores, yes)).cumsum()[last] / total
        self._low, self._high = _wilson_interval(self._precision, self._effective_size)

    def at(self, threshold: float) -> Estimate | None:
        i = int(np.sum(self.thresholds >= threshold)) - 1
        if i < 0:
            return None
        return Estimate(float(self._precision[i]), float(self._low[i]), float(self._high[i]), int(self._labels[i]))

    def threshold_for(self, precision: float) -> float:
        """The lowest threshold at which the labels support `precision`. Raises if there is none."""
        # The last crossing of a noisy curve flatters it. Counting one more error pays for that, as in the
        # knockoff+ procedure. The interval must also rule out twice the errors, and ten points less.
        # Below the usual threshold a few rows weigh much, and the smoothed curve is not swayed by their luck.
        with_one_more_error = self._precision - 1 / self._effective_size
        supported = np.minimum.reduce([with_one_more_error, self._smoothed, (1 + self._low) / 2, self._low + 0.1])
        enough = np.flatnonzero(supported >= precision - 1e-12)
        if len(enough):
            return float(self.thresholds[enough[-1]])
        best = np.floor(supported.max() * 100) / 100
        instead = f"--precision {best:g} at most" if best >= _LEAST_USEFUL else "no useful precision"
        raise InputError(
            f"The labels, on {counted(self._labels[-1], 'candidate')}, cannot support a precision of {precision:g}. "
            f"Allowing for luck, they support {instead}. Label more rows from `sample --labels`, or ask for less."
        )


def samples_among(labels: Labels, graph: Taxonomy) -> Iterator[tuple[Population, np.ndarray]]:
    """What each sample was drawn from, and which of the labels belong to it."""
    a, c = labels.ends(graph)
    for name in np.unique(labels.population[labels.weight > 0]):
        rows = (labels.population == name) & (labels.weight > 0)
        chosen = torch.from_numpy(rows).to(a.device)
        yield Population.parse(name) or Population.shown_by(graph, a[chosen], c[chosen]), rows


def measure(labels: Labels, held_out: np.ndarray, candidates: Candidates, admit: AdmitPairs) -> Curve | Unmeasured:
    """The curve of the labels that were sampled from all of these candidates, and that are among them."""
    graph = candidates.graph
    a, c = labels.ends(graph)
    if not labels.weight.any():
        return Unmeasured(
            "the labels are not known to be a random sample",
            "Label a sheet from `sample` without skipping rows, or give a uniform sample a sampling_weight of 1",
        )

    vouches = np.zeros(len(labels.yes), bool)
    shortfall = None
    for population, rows in samples_among(labels, graph):
        if lacking := population.shortfall(candidates):
            shortfall = lacking
        else:
            vouches |= rows

    admitted = map_pairs(graph, a, c, lambda triples: admit(triples, candidates.includes(triples.a, triples.c)))
    rows = vouches & admitted.cpu().numpy()
    if not rows.any():
        cause = shortfall or "no labelled pair is a candidate of this run"
        return Unmeasured(cause, "Label a sheet from `sample`, drawn from this graph with these options")
    return Curve(held_out[rows], labels.yes[rows], labels.weight[rows])


def _calibrated(scores: np.ndarray, yes: np.ndarray) -> np.ndarray:
    """Platt scaling: a logistic fit of the labels to the scores' log-odds, drawn slightly towards the scores."""
    chances = scores.clip(1e-6, 1 - 1e-6)
    table = np.c_[np.ones(len(scores)), np.log(chances / (1 - chances))]
    as_they_are = np.array([0.0, 1.0])
    curvature = table.T @ table / 4 + _STIFFNESS * np.eye(2)  # a bound on it, so that no step overshoots
    fit = as_they_are
    for _ in range(_CALIBRATION_STEPS):
        chances = 1 / (1 + np.exp(-(table @ fit).clip(-30, 30)))
        fit = fit + np.linalg.solve(curvature, table.T @ (yes - chances) - _STIFFNESS * (fit - as_they_are))
    return chances


def _wilson_interval(share: np.ndarray, size: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    centre = share + _Z**2 / (2 * size)
    spread = _Z * np.sqrt(np.clip(share * (1 - share), 0, 1) / size + _Z**2 / (4 * size**2))
    scale = 1 + _Z**2 / size
    return (centre - spread) / scale, (centre + spread) / scale
