"""What a user's labels add to the prior: a Gaussian-process correction of its log-odds.

Most of what the prior gets wrong is particular to a hypernym: "enterprise" takes any company, "guest" takes nobody.
So beside new weights for the signals, each label moves the pairs that are like it, under the kernel

    likeness(c, c') * (1 + cosine(a, a')) + SAME_HYPONYM * [a = a']

The correction is linear in a's direction, so all labels fold into one vector for each c, and a pair costs one product.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from gpu_transit.compute.exact import BYTE
from gpu_transit.compute.rows import take
from gpu_transit.confidence.factors import factors, project
from gpu_transit.confidence.senses import senses
from gpu_transit.taxonomy.graph import Taxonomy

# Prior variances of the effects, in squared log-odds.
SAME_HYPERNYM, SAME_HEAD, SIMILAR_HYPERNYM, SAME_HYPONYM = 0.7, 0.3, 0.7, 0.4
_SIGNAL, _CALIBRATION = 0.01, 0.1
_SHARPNESS = 5
_NEWTON_STEPS = 6
_FOLDS = 10
_GRID = 2.0**-12  # factors on it multiply and add exactly in float64


def _on_grid(values: Tensor) -> Tensor:
    return (values * (1 / _GRID)).round_() * _GRID


def likeness(graph: Taxonomy, concepts: Tensor, others: Tensor) -> Tensor:
    """[concepts, others] float64"""
    words, (slot, _, centre, coherence) = senses(graph), factors(graph)
    ours, theirs = (take(centre, take(slot, terms)).double() for terms in (concepts, others))
    has_centre = take(coherence, take(slot, concepts))[:, None] * take(coherence, take(slot, others)) > 0
    similar = ((ours @ theirs.T * (1 / BYTE**2) - 1) * _SHARPNESS).exp_() * has_centre
    entry = take(words.as_hypernym.entry, concepts)[:, None]
    same_head = (entry == take(words.as_hypernym.entry, others)) & (entry < len(words.nouns.senses))
    return _on_grid(SAME_HYPERNYM * (concepts[:, None] == others) + SAME_HEAD * same_head + SIMILAR_HYPERNYM * similar)


def _with_one(direction: Tensor) -> Tensor:
    return torch.nn.functional.pad(direction.double() * (1 / 128), (1, 0), value=1.0)


class Correction:
    """The pull of each labelled pair, ready to be applied to any pair of the graph."""

    def __init__(self, graph: Taxonomy, a: Tensor, c: Tensor, pull: Tensor) -> None:
        self._graph, pull = graph, _on_grid(pull)
        self._concepts, which = torch.unique(c, return_inverse=True)
        pulls = _with_one(project(graph, a)[0]) * pull[:, None]
        self._vectors = pulls.new_zeros(len(self._concepts), pulls.shape[1]).index_add_(0, which, pulls)
        self._by_hyponym = torch.zeros_like(graph.lemma, dtype=torch.float32).index_add_(0, a, pull.float())

    def __call__(self, a: Tensor, c: Tensor, direction: Tensor) -> Tensor:
        """[pairs] float64 log-odds. `direction` is [pairs, RANK] int8, for a."""
        concepts, which = torch.unique_consecutive(c, return_inverse=True)
        parts = self._graph.device.blocks(
            len(concepts),
            64 * len(self._concepts) + 1,
            lambda block: likeness(self._graph, concepts[block], self._concepts) @ self._vectors,
        )
        vectors = take(torch.cat(list(parts)), which)
        return vectors.mul_(_with_one(direction)).sum(1) + SAME_HYPONYM * take(self._by_hyponym, a).double()


class Fit(NamedTuple):
    bias: float
    slope: float
    """The change in the weight of the prior's log-odds as a whole."""
    weights: np.ndarray
    pull: np.ndarray
    held_out: np.ndarray
    """Each label's log-odds from a fit without its fold."""


def fit_correction(
    graph: Taxonomy, a: Tensor, c: Tensor, prior: np.ndarray, signals: np.ndarray, yes: np.ndarray, seed: int
) -> Fit:
    """Find the posterior mode by Newton's method, with conjugate gradients, so that no kernel matrix is formed."""
    from scipy.sparse import csr_array
    from scipy.sparse.linalg import LinearOperator, cg

    size = len(yes)
    concepts, which = torch.unique(c, return_inverse=True)
    alike, direction = likeness(graph, concepts, concepts).cpu().numpy(), _with_one(project(graph, a)[0]).cpu().numpy()
    by_c, by_a = (
        csr_array((np.ones(size), (np.arange(size), ids.cpu().numpy())))
        for ids in (which, torch.unique(a, return_inverse=True)[1])
    )
    mean = np.r_[0, 0, signals.mean(0)]
    scale = np.r_[(4 * _CALIBRATION) ** 0.5, _CALIBRATION**0.5 / 2, _SIGNAL**0.5 / np.maximum(signals.std(0), 0.1)]
    linear = (np.c_[np.ones(size), prior, signals] - mean) * scale

    def kernel(pull: np.ndarray) -> np.ndarray:
        vectors = by_c @ (alike @ (by_c.T @ (direction * pull[:, None])))
        return (
            linear @ (linear.T @ pull)
            + np.einsum("ij,ij->i", vectors, direction)
            + SAME_HYPONYM * (by_a @ (by_a.T @ pull))
        )

    def solve(used: np.ndarray, pull: np.ndarray, steps: int) -> np.ndarray:
        for _ in range(steps):
            shift = kernel(pull)
            chance = 1 / (1 + np.exp(-np.clip(prior + shift, -30, 30)))
            # A floor under the curvature keeps a step from overshooting where the prior is sure and wrong.
            root = used * np.sqrt(np.maximum(chance * (1 - chance), 0.25 * np.abs(yes - chance) ** 2))
            target = root**2 * shift + used * (yes - chance)
            system = LinearOperator((size, size), lambda x, root=root: x + root * kernel(root * x), dtype=float)
            pull = target - root * cg(system, root * kernel(target), rtol=1e-5)[0]
        return pull

    pull, held_out = solve(np.ones(size), np.zeros(size), _NEWTON_STEPS + 2), np.empty(size)
    fold = np.random.default_rng(seed).permutation(size) % _FOLDS
    for number in np.unique(fold):
        used = fold != number
        held_out[~used] = (prior + kernel(solve(used, pull * used, _NEWTON_STEPS // 2)))[~used]
    weights = linear.T @ pull * scale
    return Fit(float(weights[0] - weights @ mean), float(weights[1]), weights[2:], pull, held_out)
