"""Whether a graph uses two terms alike, which is the evidence that they are one concept."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import torch
from torch import Tensor

from gpu_transit.compute.rows import Rows, pack, take, unpack, where
from gpu_transit.lexicon.wordnet import wordnet_on
from gpu_transit.models.student import student_on
from gpu_transit.taxonomy.graph import Taxonomy

_READ_NEIGHBOURS = 12  # of a term, the most often stated
_SOME_SHARE = 0.25  # of the neighbours of the term that has fewer
_ENOUGH_TO_DIFFER = 3  # hypernyms, or hyponyms, of each term
MOST = 0.5
"""Of a term's neighbours."""
SOMEWHAT_ALIKE = 0.3
ALIKE = 0.5
"""Values of `Usage.likeness`."""


class Pairs(NamedTuple):
    """Term numbers."""

    one: Tensor
    other: Tensor

    @staticmethod
    def on(graph: Taxonomy, one: np.ndarray, other: np.ndarray) -> "Pairs":
        return Pairs(*(as_tensor(graph, terms).long() for terms in (one, other)))

    @staticmethod
    def joined(parts: list["Pairs"]) -> "Pairs":
        return Pairs(*map(torch.cat, zip(*parts, strict=True)))

    def only(self, kept: Tensor) -> "Pairs":
        return Pairs(self.one[kept], self.other[kept])

    def of_usual(self, usual: Tensor) -> "Pairs":
        """The distinct pairs of the terms that stand for these, where those differ."""
        pairs = Pairs(*unpack(pack(take(usual, self.one), take(usual, self.other)).unique()))
        return pairs.only(pairs.one != pairs.other)

    def has_rival(self) -> Tensor:
        """[pairs] Whether its first term is the first of another pair too."""
        _, which, counts = self.one.unique(return_inverse=True, return_counts=True)
        return take(counts, which) > 1

    def unrivalled(self) -> "Pairs":
        """An abbreviation that fits two terms would make them one."""
        return self.only(~self.has_rival())


def as_tensor(graph: Taxonomy, values: np.ndarray | pa.Array) -> Tensor:
    return torch.from_numpy(np.array(values)).to(graph.device.torch)


class Overlap(NamedTuple):
    """[pairs] How many neighbours both terms have, and each."""

    shared: Tensor
    of_one: Tensor
    of_other: Tensor

    @property
    def possible(self) -> Tensor:
        return torch.minimum(self.of_one, self.of_other)

    def reaches(self, share: float) -> Tensor:
        return (self.shared > 0) & (self.shared >= share * self.possible)


class Usage:
    """Of some pairs of terms. A term has the edges of all for which it is the `usual` spelling."""

    def __init__(self, graph: Taxonomy, pairs: Pairs, usual: Tensor | None = None) -> None:
        if usual is None:
            usual = torch.arange(len(graph.terms), device=graph.device.torch)
        self._graph = graph
        self._terms, self._slots = torch.stack(pairs).unique(return_inverse=True)
        slot = torch.full_like(usual, -1)
        slot[self._terms] = torch.arange(len(self._terms), device=slot.device)
        members = where(take(slot, usual) >= 0)
        owners = take(slot, take(usual, members))
        self._above, up_counts = self._pooled(graph.up, take(graph.count, graph.up_edge), members, owners, usual)
        self._below, down_counts = self._pooled(graph.down, graph.count, members, owners, usual)
        self._counts = torch.cat([up_counts, down_counts])
        self.hypernyms = self._overlap(self._above)
        self.hyponyms = self._overlap(self._below)
        self.neighbours = Overlap(*map(torch.add, self.hyponyms, self.hypernyms))

    def _pooled(
        self, rows: Rows, counts: Tensor, members: Tensor, owners: Tensor, usual: Tensor
    ) -> tuple[Rows, Tensor]:
        member, entry = rows.entries(members)
        keys = pack(take(owners, member), take(usual, take(rows.columns, entry)))
        keys, which = keys.unique(return_inverse=True)
        greatest = counts.new_zeros(len(keys)).scatter_reduce_(0, which, take(counts, entry), "amax")
        return Rows.from_sorted(*unpack(keys), len(self._terms), rows.width), greatest

    def agrees(self, least_likeness: float | Tensor) -> Tensor:
        """[pairs] Whether they have a fair part of their neighbours in common, or else neighbours as alike as this."""
        overlaps = self.neighbours.reaches(_SOME_SHARE) & (self.likeness >= SOMEWHAT_ALIKE)
        return overlaps | (self.likeness >= least_likeness)

    def comparable(self) -> Tensor:
        """[pairs] How many hypernyms they could share, or hyponyms if that is more."""
        return torch.maximum(self.hyponyms.possible, self.hypernyms.possible)

    def disagrees(self) -> Tensor:
        """[pairs] Whether enough is said of both to expect something in common, and there is nothing."""
        could_agree = self.comparable() >= _ENOUGH_TO_DIFFER
        return could_agree & (self.neighbours.shared == 0) & (self.likeness < SOMEWHAT_ALIKE)

    def _overlap(self, rows: Rows) -> Overlap:
        one, other = self._slots
        sizes = rows.lengths(one), rows.lengths(other)
        is_smaller = sizes[0] <= sizes[1]
        pair, neighbour = rows.follow(torch.where(is_smaller, one, other))
        is_shared = rows.find(take(torch.where(is_smaller, other, one), pair), neighbour) >= 0
        return Overlap(torch.bincount(pair[is_shared], minlength=len(one)), *sizes)

    @cached_property
    def likeness(self) -> Tensor:
        """[pairs] The cosine of the two terms' neighbours, in the student's word vectors. It needs none in common."""
        owners = torch.cat([self._above.owners(), self._below.owners()])
        if not len(owners):
            return self._counts.float()
        order = torch.argsort(self._counts, descending=True, stable=True)
        order = take(order, torch.argsort(take(owners, order), stable=True))
        neighbours = take(torch.cat([self._above.columns, self._below.columns]), order)
        ranked = Rows.from_sorted(take(owners, order), neighbours, len(self._terms), self._above.width)
        rank = torch.arange(len(order), device=order.device) - take(ranked.offsets, ranked.owners())
        read = ranked.keep(rank < _READ_NEIGHBOURS)

        distinct, which = read.columns.unique(return_inverse=True)
        student = student_on(order.device)
        words = torch.nn.functional.normalize(student.bags(self._graph.phrases(distinct)).means(student.vectors))
        sums = Rows(read.offsets, which.int(), len(distinct)).times(words.new_ones(len(which)), words)
        one, other = (take(sums, slots) for slots in self._slots)
        return torch.cosine_similarity(one, other)


class Listing(NamedTuple):
    """[pairs] What WordNet says. Both are false unless it has both terms."""

    together: Tensor
    """They share a sense."""
    apart: Tensor


def in_wordnet(graph: Taxonomy, pairs: Pairs) -> Listing:
    one, other = (take(graph.lemma, terms) for terms in pairs)
    is_known = (one >= 0) & (other >= 0) & (one != other)
    known = where(is_known)
    senses = wordnet_on(one.device).senses
    pair, sense = senses.follow(take(one, known))
    entry, other_sense = senses.follow(take(take(other, known), pair))
    together = torch.zeros_like(is_known)
    together[take(known, take(pair, entry[take(sense, entry) == other_sense]))] = True
    return Listing(together, is_known & ~together)
