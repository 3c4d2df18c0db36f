"""What is known of the terms that will be asked about as hyponyms, worked out once for all their pairs."""

from collections.abc import Callable

import torch
from torch import Tensor

from gpu_transit.compute.rows import take
from gpu_transit.events import stage
from gpu_transit.scoring.default.ancestry import Ancestry
from gpu_transit.scoring.default.factors import CORE, RANK, factors, project
from gpu_transit.scoring.default.scales import scales
from gpu_transit.scoring.default.senses import entries_of
from gpu_transit.scoring.default.weights import weights
from gpu_transit.scoring.default.words import read_hyponyms, readability
from gpu_transit.taxonomy.graph import Taxonomy, per_graph

_DESCRIBED_BYTES = 200
_LEXICON_HELD = 60 * 10**6  # the student, and tables over all of WordNet, whatever the graph
_LEXICON_BUILDING = 40 * 10**6


class Hyponyms:
    """Tables with a row for each of the terms."""

    def __init__(self, graph: Taxonomy, terms: Tensor) -> None:
        self.graph = graph
        self.terms = terms
        profile(graph)
        reserve_tables(graph, len(terms))
        with stage("reading words"):
            self.words = read_hyponyms(graph, terms)
        with stage("describing terms"):
            self.direction = project(graph, terms)
            self.entries = entries_of(graph, terms, as_hyponyms=True)
            self.ancestry = Ancestry.of(graph, self.entries.lemma)
        self._row = torch.zeros_like(graph.lemma)
        self._row[terms] = torch.arange(len(terms), dtype=torch.int32, device=terms.device)

    def rows(self, terms: Tensor) -> Tensor:
        return take(self._row, terms)


def profile(graph: Taxonomy) -> list[Callable[[Taxonomy], object]]:
    """Build the tables for the whole graph outside any block, or refuse if they cannot fit. Returns their builders."""
    reserve_tables(graph)
    builders: list[Callable[[Taxonomy], object]] = [weights, factors, scales, readability]
    if not all(build.__name__ in graph.derived for build in builders):
        with stage("Profiling concepts"):
            for build in builders:
                build(graph)
    return builders


def reserve_tables(graph: Taxonomy, described: int = 0) -> None:
    graph.device.reserve(*table_bytes(graph, described))


def table_bytes(graph: Taxonomy, described: int) -> tuple[str, int, int]:
    """A name for those tables, what they hold with that many `Hyponyms`, and what is needed on top at the most.

    The hyponyms are described once the tables are built, in the room that building them took.
    """
    held, building = _sizes(graph)
    descriptions = described * _DESCRIBED_BYTES
    return f"The default method on {graph.name}", held + descriptions, max(building - descriptions, building // 2)


@per_graph
def _sizes(graph: Taxonomy) -> tuple[int, int]:
    wide = int((graph.down.lengths() > 1).sum())
    linked = int((graph.up.lengths() > 1).sum())
    held = 20 * len(graph.terms) + 20 * len(graph.count) + 5 * RANK * min(wide, CORE) + 2 * RANK * wide
    building = 16 * RANK * (min(wide, CORE) + linked // 2) + 32 * len(graph.count)
    return held + graph.device.if_gpu(_LEXICON_HELD), max(building, graph.device.if_gpu(_LEXICON_BUILDING))
