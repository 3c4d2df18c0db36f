"""What the graph says of the terms that will be asked about as hyponyms, worked out once for all their pairs."""

from collections.abc import Callable

import torch
from torch import Tensor

from gpu_transit.compute.exact import to_bytes
from gpu_transit.compute.rows import take
from gpu_transit.confidence.ancestry import Chances, concept_senses, inherited_ancestry, own_ancestry
from gpu_transit.confidence.factors import RANK, factors, project
from gpu_transit.confidence.kinds import blend, context_of, kinds
from gpu_transit.confidence.scales import scales
from gpu_transit.confidence.senses import senses
from gpu_transit.confidence.weights import weights
from gpu_transit.events import stage
from gpu_transit.lexicon.wordnet import KINDS
from gpu_transit.taxonomy.graph import Taxonomy

_WORKING_BYTES = 1024  # for each hypernym of a term that is being described


class Hyponyms:
    """Tables with a row for each of the terms."""

    def __init__(self, graph: Taxonomy, terms: Tensor) -> None:
        def describe(block: slice) -> tuple:
            some = terms[block]
            context = context_of(graph, some)
            kind = to_bytes(blend(senses(graph), some, context))
            return kind, *project(graph, some), own_ancestry(graph, some, context), inherited_ancestry(graph, some)

        profile(graph, len(terms))
        with stage("describing terms"):
            blocks = graph.device.blocks(graph.up.lengths(terms) + 2, _WORKING_BYTES, describe)
            kind, direction, length, own, inherited = zip(*blocks, strict=True)
        self.kind, self.direction, self.length = torch.cat(kind), torch.cat(direction), torch.cat(length)
        self.own, self.inherited = Chances.stacked(own), Chances.stacked(inherited)
        self._row = torch.zeros_like(graph.lemma)
        self._row[terms] = torch.arange(len(terms), dtype=torch.int32, device=terms.device)

    def rows(self, terms: Tensor) -> Tensor:
        return take(self._row, terms)


def profile(graph: Taxonomy, described: int) -> list[Callable[[Taxonomy], object]]:
    """Build the tables for the whole graph outside any block, or refuse if they cannot fit. Returns their builders."""
    graph.device.reserve(*table_bytes(graph, described))
    builders: list[Callable[[Taxonomy], object]] = [weights, senses, kinds, concept_senses, factors, scales]
    with stage("Profiling concepts"):
        for build in builders:
            build(graph)
    return builders


def table_bytes(graph: Taxonomy, described: int) -> tuple[str, int, int]:
    """A name for those tables, what they hold with that many `Hyponyms`, and what building them takes on top."""
    sizes = graph.down.lengths()
    concepts, wide, linked = int((sizes > 0).sum()), int((sizes > 1).sum()), int((graph.up.lengths() > 1).sum())
    held = 20 * len(sizes) + 20 * len(graph.count) + 12 * KINDS * concepts + 5 * RANK * wide + 2 * RANK * described
    building = max(12 * KINDS * (concepts + linked), 16 * RANK * (wide + linked)) + 32 * len(graph.count)
    return f"The default method on {graph.name}", held, building
