"""The hierarchy while it is being cleaned: every link that was ever proposed, and what became of it."""

from enum import IntEnum, auto
from typing import NamedTuple

import torch
from torch import Tensor

from gpu_transit.compute.rows import Rows, pack, search, take, where
from gpu_transit.taxonomy.graph import Taxonomy


class Basis(IntEnum):
    """Why a link was proposed, in the order of `BASES`."""

    STATED = 0
    HEAD_NOUN = auto()
    INFERRED = auto()
    WORDNET = auto()
    LABELLED = auto()


class Fate(IntEnum):
    """Whether a link is in the hierarchy and, if not, why. The docs explain each."""

    KEPT = 0
    LOW_SCORE = auto()
    VAGUE = auto()
    BROAD = auto()
    REVERSED = auto()
    CYCLE = auto()
    DRIFT = auto()
    LABELLED_NO = auto()
    OUTSIDE_THE_ROOTS = auto()
    ANOTHER_PARENT = auto()
    IMPLIED = auto()
    # These two befall an edge of the source whose link is kept, under other names.
    MERGED = auto()
    OWN_SENSE = auto()


class Adjacency(NamedTuple):
    nodes: Rows
    """Node → the nodes at the other ends of its links, ascending."""
    links: Tensor
    """[entries of `nodes`]"""

    def links_of(self, nodes: Tensor) -> tuple[Tensor, Tensor]:
        """Every link of the given nodes: an index into `nodes`, and the link."""
        owner, entry = self.nodes.entries(nodes)
        return owner, take(self.links, entry)


class Draft:
    """Links between *nodes*. Each term is a node under its own number, and its further senses follow all those.

    The first links are the graph's edges, in their order. No link is ever deleted, so each can be accounted for.
    """

    def __init__(self, graph: Taxonomy, scores: Tensor) -> None:
        self.graph = graph
        self.term = torch.arange(len(graph.terms), dtype=torch.int32, device=scores.device)
        """[nodes]"""
        self.qualifier = self.term[:0]
        """[further senses] The hypernym that tells each apart, as in "apple (company)"."""
        self.low = graph.hyponym.clone()
        """[links] A node, as is `high`."""
        self.high = graph.hypernym.clone()
        self.score = scores
        self.basis = torch.full_like(scores, Basis.STATED, dtype=torch.int8)
        self.fate = torch.full_like(self.basis, Fate.KEPT)

    @property
    def nodes(self) -> int:
        return len(self.term)

    def kept(self) -> Tensor:
        return where(self.fate == Fate.KEPT)

    def ends(self, links: Tensor) -> tuple[Tensor, Tensor]:
        return take(self.low, links), take(self.high, links)

    def terms(self, links: Tensor) -> tuple[Tensor, Tensor]:
        low, high = self.ends(links)
        return take(self.term, low), take(self.term, high)

    def counts(self, links: Tensor) -> Tensor:
        """How often the graph states each."""
        edge = self.graph.edge(*self.terms(links))
        return take(self.graph.count, edge.clamp(min=0)) * (edge >= 0)

    def mentions(self, links: Tensor) -> Tensor:
        """The same in mentions."""
        return self.counts(links) / one_mention(self.graph)

    def drop(self, links: Tensor, fate: Fate) -> None:
        """A link that has gone already keeps its first fate."""
        self.fate[links[take(self.fate, links) == Fate.KEPT]] = fate

    def add(self, low: Tensor, high: Tensor, score: Tensor, basis: Basis) -> Tensor:
        """Returns the new links."""
        first = len(self.low)
        self.low = torch.cat([self.low, low.int()])
        self.high = torch.cat([self.high, high.int()])
        self.score = torch.cat([self.score, score])
        self.basis = torch.cat([self.basis, self.basis.new_full([len(low)], basis)])
        self.fate = torch.cat([self.fate, self.fate.new_full([len(low)], Fate.KEPT)])
        return torch.arange(first, len(self.low), device=low.device)

    def add_senses(self, terms: Tensor, qualifiers: Tensor) -> Tensor:
        """Returns their nodes."""
        first = self.nodes
        self.term = torch.cat([self.term, terms.int()])
        self.qualifier = torch.cat([self.qualifier, qualifiers.int()])
        return torch.arange(first, self.nodes, dtype=torch.int32, device=terms.device)

    def are_new(self, a: Tensor, c: Tensor) -> Tensor:
        """Whether each pair is of two terms that no link has joined yet."""
        added = torch.arange(len(self.graph.count), len(self.low), device=a.device)
        was_added = search(pack(*self.terms(added)).sort().values, pack(a, c)) >= 0
        return (a != c) & (self.graph.edge(a, c) < 0) & ~was_added

    def senses(self) -> Rows:
        """Term → its nodes."""
        terms, nodes = self.term.sort(stable=True)
        return Rows.from_sorted(terms, nodes, len(self.graph.terms), self.nodes)

    def pairs_of_senses(self, a: Tensor, c: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Each node of a term a with each of its c: an index into the pairs, and the two nodes."""
        senses = self.senses()
        pair, low = senses.follow(a)
        row, high = senses.follow(take(c, pair))
        return take(pair, row), take(low, row), high

    def hyponym_counts(self) -> Tensor:
        """[nodes] By the kept links."""
        return torch.bincount(take(self.high, self.kept()), minlength=self.nodes)

    def up(self, links: Tensor | None = None) -> Adjacency:
        """From each node to its parents, by these links or else by all that are kept."""
        links = self.kept() if links is None else links
        return self._adjacency(links, *self.ends(links))

    def down(self, links: Tensor | None = None) -> Adjacency:
        links = self.kept() if links is None else links
        low, high = self.ends(links)
        return self._adjacency(links, high, low)

    def _adjacency(self, links: Tensor, rows: Tensor, columns: Tensor) -> Adjacency:
        order = pack(rows, columns).argsort()
        return Adjacency(Rows.from_sorted(rows, take(columns, order), self.nodes, self.nodes), take(links, order))


def one_mention(graph: Taxonomy) -> float:
    """Its count: 1, or the least of a graph's fractional weights."""
    return min(float(graph.count.min()), 1)


def best_of_each(group: Tensor, merit: Tensor) -> Tensor:
    """The row with the greatest merit in each group, by ascending group. Of two as good it is the earlier."""
    groups, which = group.unique(return_inverse=True)
    greatest = merit.new_zeros(len(groups)).scatter_reduce_(0, which, merit, "amax", include_self=False)
    best = where(merit == take(greatest, which))
    return best.new_zeros(len(groups)).scatter_reduce_(0, take(which, best), best, "amin", include_self=False)
