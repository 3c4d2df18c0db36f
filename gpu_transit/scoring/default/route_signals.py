"""The signals of a curated taxonomy alone. Its edges hold, so the doubt is whether the sense lasts along them."""

from functools import cached_property

import torch
from torch import Tensor

from gpu_transit.compute.exact import totals
from gpu_transit.compute.primitives import dots
from gpu_transit.compute.rows import take
from gpu_transit.models.student import ODDS
from gpu_transit.pairs.routes import shortest_routes
from gpu_transit.scoring.default.declaring import Group, Level, signal
from gpu_transit.scoring.default.words import read_hypernyms, read_hyponyms
from gpu_transit.taxonomy.curation import is_vouched_for
from gpu_transit.taxonomy.graph import Taxonomy, per_graph


class Ways:
    """What the formulas read of some pairs' shortest paths. `words` are the student's log-odds for the pairs."""

    def __init__(self, graph: Taxonomy, a: Tensor, c: Tensor, words: Tensor) -> None:
        self.graph = graph
        self.a = a
        self.words = words
        self.routes = shortest_routes(graph, a, c)

    @cached_property
    def weakest(self) -> Tensor:
        """The student's least log-odds for an edge of each path, or 0."""
        graph = self.graph
        edges, which = self.routes.edge.unique(return_inverse=True)
        lows, low = take(graph.hyponym, edges).unique(return_inverse=True)
        highs, high = take(graph.hypernym, edges).unique(return_inverse=True)
        odds = dots(graph.device, read_hyponyms(graph, lows).vectors, low, read_hypernyms(graph, highs).vectors, high)
        least = torch.zeros_like(self.words)
        return least.scatter_reduce_(0, self.routes.pair, take(odds.float(), which) * ODDS, "amin", include_self=False)


@per_graph
def _tangle(graph: Taxonomy) -> float:
    parents = graph.up.lengths()
    return int((parents > 1).sum()) / int((parents > 0).sum())


@signal(Group.CHAINS, Level.ROUTE)
def route_length(ways: Ways) -> Tensor:
    """ln(its steps), or 0."""
    return ways.routes.steps.clamp(min=1).double().log()


@signal(Group.CHAINS, Level.ROUTE)
def route_forks(ways: Ways) -> Tensor:
    """√(the share of its steps that leave a term with several parents): each may stand for another sense."""
    has_several = ways.graph.up.lengths(take(ways.graph.hyponym, ways.routes.edge)) > 1
    return (totals(ways.routes.pair, has_several.float(), len(ways.a)) / ways.routes.steps.clamp(min=1)).sqrt_()


@signal(Group.CHAINS, Level.ROUTE)
def graph_tangle(ways: Ways) -> Tensor:
    """The share of the hyponyms that have several parents, up to 0.4."""
    return torch.full_like(ways.words, min(_tangle(ways.graph), 0.4))


@signal(Group.CHAINS, Level.ROUTE)
def graph_vouched(ways: Ways) -> Tensor:
    """Whether more than its shape says that it is curated."""
    return torch.full_like(ways.words, is_vouched_for(ways.graph))


@signal(Group.WORDS, Level.ROUTE)
def weakest_step(ways: Ways) -> Tensor:
    """The student's least log-odds for an edge of the path. Where that is low, its doubt of the pair says little."""
    return ways.weakest


@signal(Group.WORDS, Level.ROUTE)
def drift(ways: Ways) -> Tensor:
    """How much likelier the student finds every edge of the path than the pair itself."""
    return (ways.weakest.double().sigmoid() - ways.words.double().sigmoid()).clamp_(min=0)
