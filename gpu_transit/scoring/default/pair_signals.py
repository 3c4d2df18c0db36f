"""The signals that need no single chain: those of a, of a and c together, and of an edge between them."""

from functools import cached_property

import torch
from torch import Tensor

from gpu_transit.compute.primitives import dots
from gpu_transit.compute.rows import take, where
from gpu_transit.models.student import ODDS
from gpu_transit.pairs.reversals import sound_counts
from gpu_transit.scoring.default.declaring import Group, Level, signal
from gpu_transit.scoring.default.factors import factors
from gpu_transit.scoring.default.hypernym_signals import Hypernyms
from gpu_transit.scoring.default.hyponyms import Hyponyms
from gpu_transit.scoring.default.own_support import Likeness, likeness_without, pmi_without
from gpu_transit.scoring.default.scales import scales
from gpu_transit.scoring.default.weights import weights
from gpu_transit.taxonomy.graph import Taxonomy


class Pairs:
    """What the formulas read of some pairs. It is fastest when equal `c` are adjacent."""

    def __init__(
        self, hyponyms: Hyponyms, a: Tensor, c: Tensor, chains: Tensor, are_missing: bool, has_vote: bool
    ) -> None:
        self.graph: Taxonomy = hyponyms.graph
        self.a = a
        self.c = c
        self.chains = chains
        """How many each pair has."""
        self.has_vote = has_vote
        self.hyponyms = hyponyms
        self.a_row = hyponyms.rows(a)
        distinct, self.c_row = torch.unique_consecutive(c, return_inverse=True)
        self.hypernyms = Hypernyms(self.graph, distinct)
        self._are_missing = are_missing

    @cached_property
    def _edge(self) -> Tensor:
        return self.a[:0].long() if self._are_missing else self.graph.edge(self.a, self.c)

    @cached_property
    def stated(self) -> Tensor:
        """The pairs that are edges."""
        return where(self._edge >= 0)

    @cached_property
    def edges(self) -> Tensor:
        return take(self._edge, self.stated)

    @cached_property
    def likeness(self) -> Likeness:
        """For each of `edges`."""
        return likeness_without(self.graph, self.edges)

    def if_stated(self, values: Tensor) -> Tensor:
        """From a value for each of `edges` to one for each pair, with 0 for the rest."""
        return values.new_zeros(len(self.a)).index_copy_(0, self.stated, values)

    @cached_property
    def lemmas(self) -> tuple[Tensor, Tensor]:
        """That of a or of its head noun, and that of c itself; -1 for none."""
        return take(self.hyponyms.entries.lemma, self.a_row), take(self.hypernyms.lemma, self.c_row)


@signal(Group.WORDS, Level.PAIR, cheap=True)
def words(pairs: Pairs) -> Tensor:
    """The student's log-odds for a, read with its hypernyms, and c."""
    low, high = pairs.hyponyms.words.vectors, pairs.hypernyms.words.vectors
    return dots(pairs.graph.device, low, pairs.a_row, high, pairs.c_row).mul_(ODDS)


@signal(Group.WORDS, Level.PAIR, cheap=True)
def legibility(pairs: Pairs) -> Tensor:
    """How far the student can read both terms, from 0 to 1. It decides how much say its signals have."""
    of_a = take(pairs.hyponyms.words.legible, pairs.a_row)
    return torch.minimum(of_a, take(pairs.hypernyms.words.legible, pairs.c_row))


@signal(Group.HYPONYM, Level.HYPONYM, cheap=True)
def a_size(a: Hyponyms) -> Tensor:
    """The share of the edges whose hypernym has fewer hyponyms than a."""
    return scales(a.graph).size.share(a.graph.down.lengths(a.terms))


@signal(Group.HYPONYM, Level.HYPONYM)
def a_sparsity(a: Hyponyms) -> Tensor:
    """1 / √max(|hype(a)|, 1)"""
    return a.graph.up.lengths(a.terms).clamp_(min=1).sqrt().reciprocal_()


@signal(Group.WORDNET, Level.PAIR)
def wordnet_own(pairs: Pairs) -> Tensor:
    """√(the chance that the sense of a, or of its head noun, lies under that of c)"""
    return pairs.hyponyms.ancestry.between(*pairs.lemmas).clamp_(max=1).sqrt_()


@signal(Group.WORDNET, Level.PAIR)
def same_head(pairs: Pairs) -> Tensor:
    """Whether a is a phrase that is looked up as c, as "guard dog" is as "dog"."""
    low, high = pairs.lemmas
    return (low == high) & (high >= 0) & take(pairs.hyponyms.entries.is_phrase, pairs.a_row)


@signal(Group.SIMILAR_TERMS, Level.PAIR, cheap=True)
def centre_cosine(pairs: Pairs) -> Tensor:
    """The cosine of a's direction and the mean direction of c's hyponyms, both without any edge a → c."""
    centres = take(factors(pairs.graph).centre, pairs.hypernyms.factor_slot)
    cosines = dots(pairs.graph.device, pairs.hyponyms.direction, pairs.a_row, centres, pairs.c_row)
    return cosines.index_copy_(0, pairs.stated, pairs.likeness.cosine.to(cosines.dtype))


@signal(Group.HYPERNYM, Level.PAIR, cheap=True)
def c_coherence(pairs: Pairs) -> Tensor:
    """The length of the mean direction of c's hyponyms, other than a."""
    lengths = take(take(factors(pairs.graph).coherence, pairs.hypernyms.factor_slot), pairs.c_row)
    return lengths.index_copy_(0, pairs.stated, pairs.likeness.coherence)


@signal(Group.EDGE, Level.PAIR)
def edge(pairs: Pairs) -> Tensor:
    """Whether the graph has a → c. Where it has not, the next four are 0 too."""
    return pairs.if_stated(torch.ones_like(pairs.edges))


@signal(Group.EDGE, Level.PAIR)
def edge_count(pairs: Pairs) -> Tensor:
    """The rarity of its count: -ln(the share of the edges whose count is as high)."""
    return pairs.if_stated(take(weights(pairs.graph).rarity, pairs.edges))


@signal(Group.EDGE, Level.PAIR)
def edge_pmi(pairs: Pairs) -> Tensor:
    """The share of the edges whose PMI is lower than its own would be with one mention fewer."""
    return pairs.if_stated(scales(pairs.graph).pmi.share(pmi_without(pairs.graph, pairs.edges)))


@signal(Group.EDGE, Level.PAIR)
def edge_share(pairs: Pairs) -> Tensor:
    """√upward(a → c)"""
    return pairs.if_stated(take(weights(pairs.graph).upward, pairs.edges).sqrt())


@signal(Group.EDGE, Level.PAIR)
def stray(pairs: Pairs) -> Tensor:
    """Whether its reverse has more support, from an edge and from chains."""
    if not len(pairs.edges):  # which spares the search for all strays
        return torch.zeros_like(pairs.a)
    return pairs.if_stated(take(sound_counts(pairs.graph), pairs.edges) == 0)


@signal(Group.EDGE, Level.PAIR)
def reversed(pairs: Pairs) -> Tensor:
    """n(c, a) / (n(c, a) + n(a, c)), or 0."""
    graph = pairs.graph
    entry = graph.up.find(pairs.c, pairs.a)
    rows = where(entry >= 0)
    backward = take(graph.count, take(graph.up_edge, take(entry, rows)))
    forward = take(pairs.if_stated(take(graph.count, pairs.edges)), rows)
    return backward.new_zeros(len(entry)).index_copy_(0, rows, backward / (backward + forward))


@signal(Group.CHAINS, Level.PAIR)
def chained_once(pairs: Pairs) -> Tensor:
    """1 / its number of chains, or 0."""
    return (pairs.chains > 0) / pairs.chains.clamp(min=1)


@signal(Group.VOTES, Level.PAIR)
def no_vote(pairs: Pairs) -> Tensor:
    """Whether it has a chain, and the model no forest to vote on it."""
    return (pairs.chains > 0) & (not pairs.has_vote)


@signal(Group.CHAINS, Level.PAIR)
def unlinked(pairs: Pairs) -> Tensor:
    """Whether it has neither an edge nor a chain."""
    return (pairs.chains == 0).index_fill_(0, pairs.stated, False)
