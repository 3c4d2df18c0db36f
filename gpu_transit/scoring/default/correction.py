"""What a user's labels add to the prior: a Gaussian-process correction of its log-odds.

Most of what the prior gets wrong is particular to a hypernym: "enterprise" takes any company, "guest" takes nobody.
So beside new weights for the signals, each label moves the pairs that are like it, under the kernel

    likeness(c, c') * (1 + cosine(a, a')) + SAME_HYPONYM * [a = a']
    likeness(c, c') = SAME_HYPERNYM * [c = c'] + SAME_HEAD * [they have one head noun] + SIMILAR_HYPERNYM * closeness

The correction is linear in a's direction, so all labels fold into one vector for each c, and a pair costs one product.
"""

import torch
from torch import Tensor

from gpu_transit.compute.exact import BYTE
from gpu_transit.compute.rows import take
from gpu_transit.scoring.default.factors import factors, project
from gpu_transit.scoring.default.senses import entries_of
from gpu_transit.taxonomy.graph import Taxonomy

# Prior variances of the effects, in squared log-odds.
SAME_HYPERNYM = 0.7
SAME_HEAD = 0.3
SIMILAR_HYPERNYM = 0.7
SAME_HYPONYM = 0.4

_SHARPNESS = 5
_GRID = 2.0**-12  # factors on it multiply and add exactly in float64
_LIKENESS_BYTES = 64
_MOST_CELLS = 1 << 19  # of a block of likenesses, which then stays in the cache


def closeness(graph: Taxonomy, concepts: Tensor, others: Tensor) -> Tensor:
    """[concepts, others] float64: exp(5 × (the cosine of their hyponyms' mean directions - 1)), or 0 without one."""
    *_, slot, centre, coherence = factors(graph)
    ours, theirs = take(slot, concepts), take(slot, others)
    cosine = take(centre, ours).double() @ take(centre, theirs).double().T * (1 / BYTE**2)
    has_centres = take(coherence, ours)[:, None] * take(coherence, theirs) > 0
    return ((cosine - 1) * _SHARPNESS).exp_() * has_centres


def with_one(directions: Tensor) -> Tensor:
    """From int8 directions to float64 rows whose products are 1 + their cosine."""
    return torch.nn.functional.pad(directions.double() * (1 / 128), (1, 0), value=1.0)


class Correction:
    """The pull of each labelled pair, ready to be applied to any pair of the graph.

    A labelled hypernym whose labels do not `spread` is close to no other.
    """

    def __init__(self, graph: Taxonomy, a: Tensor, c: Tensor, pull: Tensor, spreads: Tensor) -> None:
        self._graph = graph
        pull = _on_grid(pull)
        self._concepts, which = torch.unique(c, return_inverse=True)
        self._heads = entries_of(graph, self._concepts).lemma
        pulls = with_one(project(graph, a)) * pull[:, None]
        self._vectors = pulls.new_zeros(len(self._concepts), pulls.shape[1]).index_add_(0, which, pulls)
        self._by_hyponym = torch.zeros_like(graph.lemma, dtype=torch.float32).index_add_(0, a, pull.float())
        self._is_apart = torch.bincount(c[~spreads], minlength=len(graph.terms)) > 0

    def __call__(self, a: Tensor, c: Tensor, directions: Tensor) -> Tensor:
        """[pairs] float64 log-odds. `directions` is [pairs, RANK] int8, for a."""
        device = self._graph.device
        concepts, which = torch.unique_consecutive(c, return_inverse=True)
        row_bytes = _LIKENESS_BYTES * len(self._concepts) + 1
        if not device.is_gpu:
            row_bytes = max(row_bytes, device.block_bytes * len(self._concepts) // _MOST_CELLS)
        parts = device.blocks(len(concepts), row_bytes, lambda block: self._likeness(concepts[block]) @ self._vectors)
        vectors = take(torch.cat(list(parts)), which)
        return vectors.mul_(with_one(directions)).sum(1) + SAME_HYPONYM * take(self._by_hyponym, a).double()

    def _likeness(self, concepts: Tensor) -> Tensor:
        graph, labelled = self._graph, self._concepts
        is_same = concepts[:, None] == labelled
        heads = entries_of(graph, concepts).lemma[:, None]
        same_head = (heads == self._heads) & (heads >= 0)
        is_apart = take(self._is_apart, concepts)[:, None] | take(self._is_apart, labelled)
        close = closeness(graph, concepts, labelled).masked_fill_(is_apart, 0)
        return _on_grid(SAME_HYPERNYM * is_same + SAME_HEAD * same_head + SIMILAR_HYPERNYM * close)


def _on_grid(values: Tensor) -> Tensor:
    return (values * (1 / _GRID)).round_() * _GRID
