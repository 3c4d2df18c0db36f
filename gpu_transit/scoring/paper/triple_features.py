"""The features of a triple ⟨a, b, c⟩ (Liang et al., Table 2), each computed at the level that it depends on.

Everything is computed in float64 or in integers and rounded once, so that devices agree in float32.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from gpu_transit.compute.factored import Factor, Factored
from gpu_transit.compute.primitives import overlaps
from gpu_transit.compute.rows import take, where
from gpu_transit.events import stage
from gpu_transit.lexicon.wordnet import wordnet_on
from gpu_transit.scoring.paper.similarity import Similarity
from gpu_transit.taxonomy.graph import Taxonomy, per_graph

FEATURES = (
    *("sib_r", "sib", "sim", "sc_b", "s_a", "sc_c"),
    *("u_a", "u_b", "u_c", "v_a", "v_b", "v_c", "freq_a", "freq_b", "freq_c"),
    *("freq_ab", "freq_bc", "pmi_ab", "pmi_bc"),
)

_OF_TERMS = "s", "sc", "u", "v", "freq"
_OF_EDGES = "freq", "pmi"
_TRIPLE_BYTES = 320  # the features three times over while they are written out, and the indices to gather them


class FeatureTables(NamedTuple):
    """float32 tables with the features of one term or edge side by side, so that a triple reads few cache lines."""

    terms: Tensor
    """[terms, _OF_TERMS]"""
    edges: Tensor
    """[edges, _OF_EDGES]"""

    @property
    def frequency(self) -> Tensor:
        return self.edges[:, _OF_EDGES.index("freq")]

    @property
    def pmi(self) -> Tensor:
        return self.edges[:, _OF_EDGES.index("pmi")]

    def fits(self, graph: Taxonomy) -> bool:
        """Whether the forest would stay inside these tables, which came from a file."""
        shapes = (len(graph.terms), len(_OF_TERMS)), (len(graph.count), len(_OF_EDGES))
        return (self.terms.shape, self.edges.shape) == shapes


@per_graph
def feature_tables(graph: Taxonomy) -> FeatureTables:
    with stage("term and edge features"):
        as_hyponym = graph.sum_up(graph.count)
        as_hypernym = graph.sum_down(graph.count)
        total = float(as_hypernym.cpu().numpy().sum())  # torch's sum depends on the number of threads
        senses, classes = _sense_counts(graph)

        def of_terms(some: slice) -> list[Tensor]:
            sizes = (rows.offsets[some.start : some.stop + 1].diff().double() for rows in (graph.up, graph.down))
            touching = as_hyponym[some] + as_hypernym[some]
            return [senses[some], classes[some], *(size.log1p_() for size in sizes), touching.log1p_()]

        def of_edges(some: slice) -> list[Tensor]:
            count = graph.count[some]
            low = graph.hyponym[some]
            high = graph.hypernym[some]
            ratio = (count * total).div_(take(as_hyponym, low)).div_(take(as_hypernym, high))
            return [count.log1p(), ratio.log_()]

        terms = graph.device.filled((len(graph.terms), len(_OF_TERMS)), torch.float32, of_terms)
        return FeatureTables(terms, graph.device.filled((len(graph.count), len(_OF_EDGES)), torch.float32, of_edges))


def _sense_counts(graph: Taxonomy) -> tuple[Tensor, Tensor]:
    """Equations 4 and 5: all noun senses, and those with a hyponym or an instance; 1 outside WordNet."""
    nouns = wordnet_on(graph.device.torch)
    known = where(graph.lemma >= 0)
    is_class = torch.bincount(nouns.hypernyms.columns, minlength=len(nouns.hypernyms)) > 0
    senses = nouns.senses.lengths().float()
    classes = nouns.senses.sums(take(is_class, nouns.senses.columns).float())

    def by_term(counts: Tensor) -> Tensor:
        ones = torch.ones(len(graph.terms), device=known.device)
        return ones.index_copy_(0, known, take(counts, take(graph.lemma, known)))

    return by_term(senses), by_term(classes)


def direct_frequency(graph: Taxonomy, a: Tensor, c: Tensor) -> Tensor:
    """`freq_ac`, which only the paper's simple classifier reads: 0 where a → c is no edge."""
    edge = graph.edge(a, c)
    return take(feature_tables(graph).frequency, edge.clamp(min=0)) * (edge >= 0)


class Features:
    """Computes [triples, FEATURES] float32 for triples that are given by their edges, in order of `upper`."""

    def __init__(self, graph: Taxonomy, lower_edges: Tensor | None = None) -> None:
        """`lower_edges`, if known, are all the edges a → b that will be asked about."""
        self.graph = graph
        self.similarity = Similarity(graph, lower_edges)

    def blocks(self, lower: Tensor, upper: Tensor) -> Iterator[tuple[slice, Factored]]:
        """The features of as many triples at a time as the budget allows."""
        return self.graph.device.blocks(
            len(lower), _TRIPLE_BYTES, lambda part: (part, self.compute(lower[part], upper[part]))
        )

    def table(self, lower: Tensor, upper: Tensor) -> Tensor:
        """The features of triples in any order."""
        upper, order = torch.sort(upper, stable=True)
        table = torch.empty(len(order), len(FEATURES), device=order.device)
        for part, block in self.blocks(take(lower, order), upper):
            table[order[part]] = block.dense()
        return table

    def compute(self, lower: Tensor, upper: Tensor) -> Factored:
        """Of one block."""
        graph = self.graph
        terms, edges = feature_tables(self.graph)
        with stage("siblings"):
            distinct, which = torch.unique_consecutive(upper, return_inverse=True)
            b, c = take(graph.hyponym, distinct), take(graph.hypernym, distinct)
            siblings = overlaps(graph.device, graph.down, b, graph.down, c).double()  # equation 1
        sim = self.similarity(lower, take(c, which))

        with stage("gathering"):
            of_siblings = torch.stack([siblings / graph.down.lengths(b), siblings], 1).float()
            of_upper = torch.cat([of_siblings, take(terms, b), take(terms, c), take(edges, distinct)], 1)
            every = torch.arange(len(lower), dtype=torch.int32, device=lower.device)
            factors = (
                Factor(of_upper, which, _UPPER_COLUMNS),
                Factor(edges, lower, _columns(_OF_EDGES, "_ab")),
                Factor(terms, take(graph.hyponym, lower), _columns(_OF_TERMS, "_a")),
                Factor(sim.float()[:, None], every, _columns(["sim"])),
            )
            return Factored(factors)


def _columns(stems: Sequence[str], ending: str = "") -> tuple[int, ...]:
    return tuple(FEATURES.index(stem + ending) if stem + ending in FEATURES else -1 for stem in stems)


_UPPER_COLUMNS = (
    _columns(["sib_r", "sib"]) + _columns(_OF_TERMS, "_b") + _columns(_OF_TERMS, "_c") + _columns(_OF_EDGES, "_bc")
)
