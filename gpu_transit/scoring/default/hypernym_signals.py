"""The signals of c alone: is it a class that says something, or a vague one that takes anything?"""

from functools import cached_property

import torch
from torch import Tensor

from gpu_transit.compute.rows import take
from gpu_transit.events import stage
from gpu_transit.scoring.default.declaring import Group, Level, signal
from gpu_transit.scoring.default.factors import factors
from gpu_transit.scoring.default.scales import scales
from gpu_transit.scoring.default.senses import entries_of
from gpu_transit.scoring.default.words import AsHypernyms, read_hypernyms
from gpu_transit.taxonomy.graph import Taxonomy

_LARGE_ENOUGH = 30_000  # edges. In a graph of a few dozen, any hypernym holds a large share of them


class Hypernyms:
    """What the formulas read of some terms c."""

    def __init__(self, graph: Taxonomy, terms: Tensor) -> None:
        self.graph = graph
        self.terms = terms
        self.sizes = graph.down.lengths(terms)
        self.lemma = take(graph.lemma, terms)
        self.factor_slot = take(factors(graph).slot, terms)

    @cached_property
    def words(self) -> AsHypernyms:
        with stage("reading words"):
            return read_hypernyms(self.graph, self.terms)


@signal(Group.WORDS, Level.HYPERNYM)
def c_broad(c: Hypernyms) -> Tensor:
    """The student's chance that a true edge to c is broad."""
    return c.words.broad.double().sigmoid()


@signal(Group.HYPERNYM, Level.HYPERNYM, cheap=True)
def c_size(c: Hypernyms) -> Tensor:
    """The share of the edges whose hypernym has fewer hyponyms than c."""
    return scales(c.graph).size.share(c.sizes)


@signal(Group.HYPERNYM, Level.HYPERNYM)
def c_hub(c: Hypernyms) -> Tensor:
    """-ln(1 - c_size)"""
    return scales(c.graph).size.rarity(c.sizes)


@signal(Group.HYPERNYM, Level.HYPERNYM)
def c_sparsity(c: Hypernyms) -> Tensor:
    """1 / √(1 + |hypo(c)|)"""
    return (c.sizes + 1).sqrt().reciprocal_()


@signal(Group.HYPERNYM, Level.HYPERNYM)
def c_repetition(c: Hypernyms) -> Tensor:
    """The mean rarity of the counts of the edges to c."""
    return take(scales(c.graph).repetition, c.terms) / c.sizes.clamp(min=1)


@signal(Group.HYPERNYM, Level.HYPERNYM)
def c_dominance(c: Hypernyms) -> Tensor:
    """|hypo(c)| / max(edges, 30,000)"""
    return c.sizes * (1 / max(len(c.graph.count), _LARGE_ENOUGH))


@signal(Group.HYPERNYM, Level.HYPERNYM)
def graph_confirmation(c: Hypernyms) -> Tensor:
    """The mean rarity of all counts, from 0.17 to 0.9: how much of the graph was seen more than once."""
    return torch.full_like(c.sizes, scales(c.graph).confirmation, dtype=torch.float32)


@signal(Group.HYPERNYM, Level.HYPERNYM)
def c_stop(c: Hypernyms) -> Tensor:
    """Whether c is on the general list of stop concepts."""
    return take(scales(c.graph).is_stop, c.terms)


@signal(Group.HYPERNYM, Level.HYPERNYM)
def c_phrase(c: Hypernyms) -> Tensor:
    """Whether c has more words than its head noun."""
    return entries_of(c.graph, c.terms).is_phrase


@signal(Group.HYPERNYM, Level.HYPERNYM)
def c_in_wordnet(c: Hypernyms) -> Tensor:
    """Whether c is a lemma of WordNet."""
    return c.lemma >= 0
