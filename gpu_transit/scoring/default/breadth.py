"""Which true pairs are broad: those whose hypernym is a top category that tells next to nothing."""

import torch
from torch import Tensor

from gpu_transit.compute.rows import take, unpack
from gpu_transit.labelling.labels import Settled, Verdict
from gpu_transit.scoring.default.words import read_hypernyms
from gpu_transit.taxonomy.graph import Taxonomy

_SUREST = 3  # log-odds, so that two labels can overrule the student
_LABEL_WEIGHT = 2


class Breadth:
    """The student's view of a hypernym, moved by each label that it has. A labelled pair is as its label says."""

    def __init__(self, graph: Taxonomy, verdicts: list[Verdict]) -> None:
        self._graph = graph
        told = [verdict._replace(yes=verdict.broad) for verdict in verdicts if verdict.broad is not None]
        self._told = Settled.of(graph, told)
        self._broad, self._specific = (unpack(keys)[1].sort().values for keys in self._told)

    def __call__(self, a: Tensor, c: Tensor) -> Tensor:
        hypernyms, which = c.long().unique(return_inverse=True)
        odds = read_hypernyms(self._graph, hypernyms).broad.clamp(-_SUREST, _SUREST)
        votes = _occurrences(self._broad, hypernyms) - _occurrences(self._specific, hypernyms)
        is_broad = take(odds + _LABEL_WEIGHT * votes > 0, which)
        return (is_broad | self._told.confirms(a, c)) & ~self._told.rejects(a, c)


def _occurrences(ascending: Tensor, wanted: Tensor) -> Tensor:
    return torch.searchsorted(ascending, wanted, right=True) - torch.searchsorted(ascending, wanted)
