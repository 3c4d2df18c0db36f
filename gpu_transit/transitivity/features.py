"""The features of a triple ⟨a, b, c⟩ (Liang et al., Table 2), each computed at the level that it depends on.

Everything is computed in float64 or in integers and rounded once, so that devices agree in float32.
"""

from collections.abc import Iterator
from typing import NamedTuple

import torch
from torch import Tensor

from gpu_transit.compute.primitives import overlaps
from gpu_transit.compute.rows import take, where
from gpu_transit.events import stage
from gpu_transit.lexicon.wordnet import wordnet_on
from gpu_transit.taxonomy.graph import Taxonomy, per_graph
from gpu_transit.transitivity.similarity import Similarity

FEATURES = (
    *("sib_r", "sib", "sim", "sc_b", "s_a", "sc_c"),
    *("u_a", "u_b", "u_c", "v_a", "v_b", "v_c", "freq_a", "freq_b", "freq_c"),
    *("freq_ab", "freq_bc", "pmi_ab", "pmi_bc"),
)

_TRIPLE_BYTES = 256  # the features twice over (a forest may want them transposed), and the indices to gather them


class Tables(NamedTuple):
    """float32 columns by the stem of their features' names."""

    terms: dict[str, Tensor]
    edges: dict[str, Tensor]


@per_graph
def tables(graph: Taxonomy) -> Tables:
    as_hyponym, as_hypernym = graph.sum_up(graph.count), graph.sum_down(graph.count)
    terms = {
        **_sense_counts(graph),
        "u": graph.up.lengths().double().log1p_().float(),
        "v": graph.down.lengths().double().log1p_().float(),
        "freq": (as_hyponym + as_hypernym).log1p_().float(),
    }
    total = float(as_hypernym.cpu().numpy().sum())  # torch's sum depends on the number of threads
    ratio = (graph.count * total).div_(take(as_hyponym, graph.hyponym)).div_(take(as_hypernym, graph.hypernym))
    return Tables(terms, {"freq": graph.count.log1p().float(), "pmi": ratio.log_().float()})


def _sense_counts(graph: Taxonomy) -> dict[str, Tensor]:
    """Equations 4 and 5: all noun senses, and those with a hyponym or an instance; 1 outside WordNet."""
    nouns, known = wordnet_on(graph.device.torch), where(graph.lemma >= 0)
    is_class = torch.bincount(nouns.hypernyms.columns, minlength=len(nouns.hypernyms)) > 0
    counts = {
        "s": nouns.senses.lengths().float(),
        "sc": nouns.senses.sums(take(is_class, nouns.senses.columns).float()),
    }
    ones = torch.ones(len(graph.terms), device=known.device)
    return {name: ones.index_copy(0, known, take(count, take(graph.lemma, known))) for name, count in counts.items()}


def direct_frequency(graph: Taxonomy, a: Tensor, c: Tensor) -> Tensor:
    """`freq_ac`, which only the paper's simple classifier reads: 0 where a → c is no edge."""
    edge = graph.edge(a, c)
    return take(tables(graph).edges["freq"], edge.clamp(min=0)) * (edge >= 0)


class Features:
    """Computes [triples, FEATURES] float32 for triples that are given by their edges, in order of `upper`."""

    def __init__(self, graph: Taxonomy, lower_edges: Tensor | None = None) -> None:
        """`lower_edges`, if known, are all the edges a → b that will be asked about."""
        self.graph, self.similarity = graph, Similarity(graph, lower_edges)

    def blocks(self, lower: Tensor, upper: Tensor) -> Iterator[tuple[slice, Tensor]]:
        """The features of as many triples at a time as the budget allows."""
        return self.graph.device.blocks(
            len(lower), _TRIPLE_BYTES, lambda part: (part, self._compute(lower[part], upper[part]))
        )

    def table(self, lower: Tensor, upper: Tensor) -> Tensor:
        """The features of triples in any order."""
        upper, order = torch.sort(upper, stable=True)
        table = torch.empty(len(order), len(FEATURES), device=order.device)
        for part, block in self.blocks(take(lower, order), upper):
            table[order[part]] = block
        return table

    def _compute(self, lower: Tensor, upper: Tensor) -> Tensor:
        graph, (terms, edges) = self.graph, tables(self.graph)
        with stage("siblings"):
            distinct, which = torch.unique_consecutive(upper, return_inverse=True)
            b, c = take(graph.hyponym, distinct), take(graph.hypernym, distinct)
            siblings = overlaps(graph.device, graph.down, b, graph.down, c).double()  # equation 1
        sim = self.similarity(lower, take(c, which))

        with stage("gathering"):
            a = take(graph.hyponym, lower)
            sources = {
                "sib_r": ((siblings / graph.down.lengths(b)).float(), which),
                "sib": (siblings.float(), which),
                **{f"{stem}_a": (column, a) for stem, column in terms.items()},
                **{f"{stem}_b": (take(column, b), which) for stem, column in terms.items()},
                **{f"{stem}_c": (take(column, c), which) for stem, column in terms.items()},
                **{f"{stem}_ab": (column, lower) for stem, column in edges.items()},
                **{f"{stem}_bc": (take(column, distinct), which) for stem, column in edges.items()},
            }
            columns = torch.empty(len(FEATURES), len(lower), device=lower.device)
            for name, column in zip(FEATURES, columns, strict=True):
                if name == "sim":
                    column.copy_(sim)
                else:
                    torch.index_select(sources[name][0], 0, sources[name][1], out=column)
            return columns.T
