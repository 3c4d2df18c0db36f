"""How sure `clean` must be of each thing. One threshold sets all the bars.

A phrase that was seen only a few times is often a fragment, and with one wrong link it gets a whole line of wrong
ancestors. So it has higher bars than a *familiar* term: one that is mentioned more often, or that WordNet has. The
lowest are for WordNet's common nouns, whose scores are the best founded.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from gpu_transit.compute.rows import take
from gpu_transit.lexicon.wordnet import wordnet_on
from gpu_transit.tasks.clean.draft import one_mention
from gpu_transit.taxonomy.graph import Taxonomy

_FAMILIAR_MENTIONS = 5
_FEW_HEIRS = 3  # at which a class's bar is half-way from the lowest to the highest
_SMALL_SHARE = 0.005  # and the same for a branch


class Standard(NamedTuple):
    threshold: float
    is_familiar: Tensor
    """[terms]"""
    is_common_noun: Tensor
    is_vague: Tensor
    """[terms] Whether each is too vague to have a link."""
    keeps_broad: bool

    @staticmethod
    def of(graph: Taxonomy, threshold: float, is_vague: Tensor, keeps_broad: bool) -> "Standard":
        mentions = (graph.sum_up(graph.count) + graph.sum_down(graph.count)) / one_mention(graph)
        is_lemma = graph.lemma >= 0
        nouns = wordnet_on(graph.device.torch)
        is_name = take(nouns.capitalised, take(nouns.senses.offsets, graph.lemma.clamp(min=0)))
        is_familiar = is_lemma | (mentions >= _FAMILIAR_MENTIONS)
        return Standard(threshold, is_familiar, is_lemma & ~is_name, is_vague, keeps_broad)

    @property
    def least_for_a_sense(self) -> float:
        """Of a link that is worth a sense of its own."""
        return self._with_doubt(0.5)

    def least_score(self, terms: Tensor, is_suggested: Tensor) -> Tensor:
        """Of a link from each term. One that WordNet suggests needs less here, and more of the other tests."""
        bars = self._by_familiarity(terms, self._with_doubt(0.45), self._with_doubt(0.25))
        is_common_noun = take(self.is_common_noun, terms)
        bars.masked_fill_(is_common_noun, self.threshold)
        return bars.masked_fill_(is_common_noun & is_suggested, 0.8 * self.threshold)

    def least_fit(self, terms: Tensor, is_suggested: Tensor) -> Tensor:
        """Of the mean of a term's scores for what it inherits from a class.

        WordNet may suggest a class in a sense that the graph does not use, which only this shows.
        """
        bars = self._by_familiarity(terms, 0.3 * self.threshold, self.threshold)
        return bars.masked_fill_(is_suggested, self.threshold)

    def least_inherited(self, heirs: Tensor) -> Tensor:
        """Of the mean score of a class's hyponyms for one of its hypernyms, by how many are at stake."""
        lowest = 0.35 * self.threshold
        highest = self._with_doubt(0.4)
        return lowest + (highest - lowest) * heirs / (heirs + _FEW_HEIRS)

    def least_for_a_branch(self, share: Tensor, is_stated: Tensor) -> Tensor:
        """Of the mean score of a whole branch for a hypernym of its top, by its `share` of the hierarchy."""
        highest = self._with_doubt(0.4)
        lowest = self.threshold - 0.1
        bars = lowest + (highest - lowest) * share / (share + _SMALL_SHARE)
        return bars.masked_fill_(~is_stated, self._with_doubt(0.5))

    def _with_doubt(self, share: float) -> float:
        """The score that leaves this share of the threshold's doubt."""
        return 1 - share * (1 - self.threshold)

    def _by_familiarity(self, terms: Tensor, if_familiar: float, otherwise: float) -> Tensor:
        bars = torch.full_like(terms, otherwise, dtype=torch.float64)
        return bars.masked_fill_(take(self.is_familiar, terms), if_familiar)
