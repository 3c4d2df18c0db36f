"""Fit the labels' correction: the mode of its posterior, by Newton's method with conjugate gradients.

No matrix over the labels is ever formed, so memory grows in proportion to them.
"""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import torch

from gpu_transit.labelling.labels import Labels
from gpu_transit.scoring.default.correction import (
    SAME_HEAD,
    SAME_HYPERNYM,
    SAME_HYPONYM,
    SIMILAR_HYPERNYM,
    closeness,
    with_one,
)
from gpu_transit.scoring.default.factors import project
from gpu_transit.scoring.default.senses import entries_of
from gpu_transit.scoring.default.words import readability
from gpu_transit.taxonomy.graph import Taxonomy

if TYPE_CHECKING:
    from scipy.sparse import csr_array

MOST_SPREADING = 1024  # hypernyms, those with the most labels, whose closeness to one another is held

# Prior variances, in squared log-odds: of the bias, of the slope in the prior, and of a standardised signal's weight.
BIAS = 0.4
UNREAD_BIAS = 4  # more, on a graph whose words the student cannot read
SLOPE = 0.025
SIGNAL = 0.01
# Whoever lists pairs has picked them, so how many are right says nothing of the rest. The labels that were not
# sampled get a bias and a slope of their own, free to move, which the model then leaves behind.
LISTED_BIAS = 25
LISTED_SLOPE = 0.25

_LEAST_SPREAD = 0.1  # of a signal, when it is standardised
_MOST_NEWTON_STEPS = 20
_PRECISION = 1e-3
_FOLD_PRECISION = 1e-2
_FOLDS = 10


class Fit(NamedTuple):
    shift: float
    """The bias where every signal is at its mean over the labels."""
    bias: float
    slope: float
    """The change in the weight of the prior's log-odds as a whole."""
    weights: np.ndarray
    pull: np.ndarray
    spreads: np.ndarray
    held_out: np.ndarray
    """Each label's log-odds from a fit without its fold."""


class _State(NamedTuple):
    pull: np.ndarray
    shift: np.ndarray
    """Of each label's log-odds: the kernel times the pulls."""


def sigmoid(odds: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-np.clip(odds, -30, 30)))


def fit_correction(graph: Taxonomy, labels: Labels, prior: np.ndarray, signals: np.ndarray, seed: int) -> Fit:
    """`prior` is [labels] log-odds, and `signals` is [labels, signals]."""
    size = len(prior)
    is_sampled = labels.weight > 0
    means = signals.mean(0)
    effects = [
        (is_sampled, BIAS + UNREAD_BIAS * (1 - readability(graph))),
        (is_sampled * prior, SLOPE),
        (~is_sampled, LISTED_BIAS),
        (~is_sampled * prior, LISTED_SLOPE),
        *zip((signals - means).T, SIGNAL / np.maximum(signals.std(0), _LEAST_SPREAD) ** 2, strict=True),
    ]
    scales = np.sqrt([variance for _, variance in effects])
    linear = np.stack([column for column, _ in effects], 1) * scales
    kernel = _Kernel(graph, labels, linear)

    fit = _mode(kernel, prior, labels.yes, np.ones(size, bool), _State(np.zeros(size), np.zeros(size)), _PRECISION)
    held_out = prior + fit.shift  # which only a sampled label is asked for, so only those pay for folds
    fold = np.random.default_rng(seed).permutation(size) % _FOLDS
    for number in np.unique(fold[is_sampled]):
        used = fold != number
        without = _mode(kernel, prior, labels.yes, used, fit, _FOLD_PRECISION)
        held_out[~used] = (prior + without.shift)[~used]

    bias, slope, _, _, *weights = linear.T @ fit.pull * scales
    at_zero = float(bias - means @ weights)
    return Fit(float(bias), at_zero, float(slope), np.array(weights), fit.pull, kernel.spreads, held_out)


class _Kernel:
    """The product of the labels' covariance with a vector."""

    def __init__(self, graph: Taxonomy, labels: Labels, linear: np.ndarray) -> None:
        a, c = labels.ends(graph)
        concepts, which, uses = torch.unique(c, return_inverse=True, return_counts=True)
        spreading = uses.argsort(descending=True, stable=True)[:MOST_SPREADING]
        self._linear = linear
        self._directions = with_one(project(graph, a)).cpu().numpy()
        self._by_hyponym = _membership(labels.a)
        self._by_hypernym = _membership(labels.c)
        self._by_head = _membership(entries_of(graph, concepts).lemma.cpu().numpy())
        self._closeness = closeness(graph, concepts[spreading], concepts[spreading]).cpu().numpy()
        self._spreading = spreading.cpu().numpy()
        self.spreads = np.isin(which.cpu().numpy(), self._spreading)

    def __call__(self, pull: np.ndarray) -> np.ndarray:
        own = self._by_hypernym.T @ (self._directions * pull[:, None])
        vectors = SAME_HYPERNYM * own + SAME_HEAD * (self._by_head @ (self._by_head.T @ own))
        vectors[self._spreading] += SIMILAR_HYPERNYM * (self._closeness @ own[self._spreading])
        of_hypernyms = np.einsum("ij,ij->i", self._by_hypernym @ vectors, self._directions)
        of_hyponyms = SAME_HYPONYM * (self._by_hyponym @ (self._by_hyponym.T @ pull))
        return self._linear @ (self._linear.T @ pull) + of_hypernyms + of_hyponyms


def _membership(keys: np.ndarray) -> "csr_array":
    """[keys, distinct keys] with a 1 in each row, but none for -1."""
    from scipy.sparse import csr_array

    _, group = np.unique(keys, return_inverse=True)
    return csr_array(((keys >= 0).astype(float), (np.arange(len(keys)), group)))


def _mode(
    kernel: _Kernel, prior: np.ndarray, yes: np.ndarray, used: np.ndarray, start: _State, precision: float
) -> _State:
    """Rasmussen and Williams's algorithm 3.1 on the `used` labels, to about that `precision` in log-odds."""
    from scipy.sparse.linalg import LinearOperator, cg

    size = len(yes)
    pull, shift = start
    for _ in range(_MOST_NEWTON_STEPS):
        chance = sigmoid(prior + shift)
        # A floor under the curvature keeps a step from overshooting where the prior is sure and wrong.
        root = used * np.sqrt(np.maximum(chance * (1 - chance), 0.25 * (yes - chance) ** 2))
        gradient = used * (yes - chance)
        # The next pull is root * x, where (I + root K root) x = root * shift + gradient / root.
        system = LinearOperator((size, size), lambda x, root=root: x + root * kernel(root * x), dtype=float)
        divisor = np.where(used, root, np.inf)
        solution, _ = cg(
            system, root * shift + gradient / divisor, pull / divisor, rtol=0, atol=precision * size**0.5 / 4
        )
        pull = root * solution
        before = shift
        shift = kernel(pull)
        if np.abs(shift - before).mean() < 10 * precision:
            break
    return _State(pull, shift)
