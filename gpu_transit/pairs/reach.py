"""How far a search for candidates reaches, and the rule that chooses that from a graph's size."""

from dataclasses import replace
from typing import NamedTuple

from gpu_transit.compute.rows import slots, take, where
from gpu_transit.taxonomy.graph import Taxonomy, per_graph

PAPER_MINIMUM = 3  # intermediates
LEAST_AFFORDABLE = 64_000_000
"""Chains: about twenty seconds' work for two cores."""

_AFFORDABLE_PER_EDGE = 8  # chains, so that the time stays in proportion to the graph
_THINNING = 8  # how many times fewer the chains become with each intermediate that is asked for, roughly
_CREDIBLE_SHARE = 1 / 200


class Reach(NamedTuple):
    minimum: int
    """The fewest intermediates that make a candidate."""
    only_credible: bool = False
    """Whether only the chains of credible edges count towards that. A score still rests on all of a pair's."""

    def covers(self, other: "Reach") -> bool:
        return self.minimum <= other.minimum and self.only_credible <= other.only_credible

    def __str__(self) -> str:
        edges = " of credible edges" if self.only_credible else ""
        if self.minimum == 1:
            return f"any chain{edges} makes a candidate"
        return f"a candidate needs {self.minimum} chains{edges}"


def affordable_reach(graph: Taxonomy) -> Reach:
    """All chains; else those of credible edges; else the pairs that have several of those."""
    affordable = max(LEAST_AFFORDABLE, _AFFORDABLE_PER_EDGE * len(graph.count))
    if graph.chains() <= affordable:
        return Reach(1)
    chains = credible_part(graph).chains()
    if chains <= affordable:
        return Reach(1, only_credible=True)
    return Reach(2 if chains <= _THINNING * affordable else PAPER_MINIMUM, only_credible=True)


@per_graph
def credible_part(graph: Taxonomy) -> Taxonomy:
    """The same terms, with just the edges that hold a 200th or more of their hyponym's counts.

    Most chains pass through a few hubs with thousands of hypernyms, nearly all of them misread sentences.
    """
    is_kept = graph.count >= _CREDIBLE_SHARE * take(graph.sum_up(graph.count), graph.hyponym)
    edges = where(is_kept)
    down = graph.down.keep(is_kept)
    is_kept_up = take(is_kept, graph.up_edge)
    up = graph.up.keep(is_kept_up)
    up_edge = take(slots(is_kept), graph.up_edge[is_kept_up])
    hypernym = take(graph.hypernym, edges)
    return replace(graph, down=down, up=up, up_edge=up_edge, hypernym=hypernym, count=take(graph.count, edges))
