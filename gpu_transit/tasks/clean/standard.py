"""How sure `clean` must be of each thing. One threshold sets all the bars.

A phrase that was seen once or twice is often a fragment, and with one wrong link it gets a whole line of wrong
ancestors. So it has higher bars than a *familiar* term: one that is mentioned more often, or that WordNet has.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from gpu_transit.compute.rows import take
from gpu_transit.taxonomy.graph import Taxonomy

_FAMILIAR_MENTIONS = 3
_FEW_HEIRS = 3  # at which a class's bar is half-way from the lowest to the highest


class Standard(NamedTuple):
    threshold: float
    is_familiar: Tensor
    """[terms]"""
    is_vague: Tensor
    """[terms] Whether each is too vague to have a link."""
    keeps_broad: bool

    @staticmethod
    def of(graph: Taxonomy, threshold: float, is_vague: Tensor, keeps_broad: bool) -> "Standard":
        mentions = (graph.sum_up(graph.count) + graph.sum_down(graph.count)) / graph.count.min()
        return Standard(threshold, (mentions >= _FAMILIAR_MENTIONS) | (graph.lemma >= 0), is_vague, keeps_broad)

    @property
    def sure(self) -> float:
        """A quarter of the threshold's doubt."""
        return 1 - (1 - self.threshold) / 4

    def least_score(self, terms: Tensor) -> Tensor:
        """Of a link from each term."""
        return self._by_familiarity(terms, self.threshold, self.sure)

    def least_fit(self, terms: Tensor) -> Tensor:
        """Of the mean of a term's scores for what it inherits from a class."""
        return self._by_familiarity(terms, 0.5 * self.threshold, self.threshold)

    def least_inherited(self, heirs: Tensor) -> Tensor:
        """Of the mean score of a class's hyponyms for one of its hypernyms, by how many are at stake."""
        lowest = 0.5 * self.threshold
        highest = 1 - 0.4 * (1 - self.threshold)
        return lowest + (highest - lowest) * heirs / (heirs + _FEW_HEIRS)

    def _by_familiarity(self, terms: Tensor, if_familiar: float, otherwise: float) -> Tensor:
        bars = torch.full_like(terms, otherwise, dtype=torch.float64)
        return bars.masked_fill_(take(self.is_familiar, terms), if_familiar)
