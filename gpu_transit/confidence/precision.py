"""The precision that labels support, from scores that were made without them."""

from typing import NamedTuple

import numpy as np

from gpu_transit.errors import InputError

_Z = 1.96


class Estimate(NamedTuple):
    """The share of right edges, with its 95% Wilson interval."""

    precision: float
    low: float
    high: float
    labels: int

    def __str__(self) -> str:
        return f"{self.precision:.0%} (95% interval {self.low:.0%} to {self.high:.0%})"


class Curve:
    """Precision at each threshold. Weights undo uneven sampling, and intervals use the effective sample size."""

    def __init__(self, scores: np.ndarray, yes: np.ndarray, weight: np.ndarray) -> None:
        order = np.argsort(-scores[weight > 0], kind="stable")
        scores, yes, weight = (column[weight > 0][order] for column in (scores, yes, weight))
        last = np.flatnonzero(np.diff(scores, append=-np.inf))  # ties are taken together
        total = weight.cumsum()[last]
        self.thresholds, self._labels = scores[last], last + 1
        self._precision, self._size = (weight * yes).cumsum()[last] / total, total**2 / (weight**2).cumsum()[last]
        centre = self._precision + _Z**2 / (2 * self._size)
        spread = _Z * np.sqrt(
            np.clip(self._precision * (1 - self._precision), 0, 1) / self._size + _Z**2 / (4 * self._size**2)
        )
        self._low, self._high = ((centre + side * spread) / (1 + _Z**2 / self._size) for side in (-1, 1))

    def at(self, threshold: float) -> Estimate | None:
        i = int(np.sum(self.thresholds >= threshold)) - 1
        if i < 0:
            return None
        return Estimate(float(self._precision[i]), float(self._low[i]), float(self._high[i]), int(self._labels[i]))

    def threshold_for(self, precision: float) -> float:
        """The lowest threshold at which the labels support `precision`. Raises if there is none."""
        # The last crossing of a noisy curve flatters it. Counting one more error pays for that, as in the
        # knockoff+ procedure. The interval must also rule out twice the errors, and ten points less.
        supported = np.minimum.reduce([self._precision - 1 / self._size, (1 + self._low) / 2, self._low + 0.1])
        if (enough := np.flatnonzero(supported >= precision - 1e-12)).size:
            return float(self.thresholds[enough[-1]])
        if not len(self.thresholds):
            raise InputError(
                "None of the labelled pairs is a candidate. Pass the --min-intermediates that `sample` had."
            )
        best = np.floor(supported.max(initial=0) * 100) / 100
        instead = f"They support --precision {best:g} at most" if best >= 0.3 else "They support no useful precision"
        raise InputError(
            f"The {self._labels[-1]:,} labelled candidates cannot support a precision of "
            f"{precision:g}. {instead}. Label more rows from `sample --labels`, or ask for less."
        )
