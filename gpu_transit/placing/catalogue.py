"""A taxonomy made ready to place terms in."""

from collections.abc import Iterator

import torch
from torch import Tensor

from gpu_transit.compute.rows import take, where
from gpu_transit.events import stage
from gpu_transit.models.encoder import Encoder
from gpu_transit.placing.entries import Entry
from gpu_transit.placing.is_a import IsA
from gpu_transit.placing.named_concepts import Mentions
from gpu_transit.placing.retrieval import Mentioned, hidden_concepts, retrieve, votes_of
from gpu_transit.placing.shortlists import Evidence, Shortlists
from gpu_transit.placing.views import VIEWS, Views
from gpu_transit.taxonomy.graph import Taxonomy

_CELL_BYTES = 8 * len(VIEWS)  # for each term and concept
_TERM_BYTES = 200_000
_ENCODED_TOGETHER = 1 << 14  # terms


class Catalogue:
    def __init__(self, graph: Taxonomy, concepts: list[Entry], encoder: Encoder, uses_wordnet: bool) -> None:
        self.graph = graph
        self.concepts = concepts
        self.mentions = Mentions(concepts)
        self._views = Views(graph, concepts, encoder)
        self._is_a = IsA(graph, concepts, uses_wordnet)

    def shortlists(self, terms: list[Entry], own: Tensor, with_stated: bool = False) -> Iterator[Shortlists]:
        """On the host, a block at a time.

        `own` is the concept that each term is, or -1; such a term is placed as if it were new. `with_stated` makes
        sure that its parents are among its candidates.
        """
        own = own.to(self.graph.device.torch)
        with stage("Finding candidates", len(terms)) as advance:
            for start in range(0, len(terms), _ENCODED_TOGETHER):
                some = slice(start, start + _ENCODED_TOGETHER)
                for block in self._blocks(terms[some], own[some], with_stated):
                    advance(len(block.concept))
                    yield Shortlists(*(part.cpu() for part in block))

    def _blocks(self, terms: list[Entry], own: Tensor, with_stated: bool) -> Iterator[Shortlists]:
        vectors = self._views.vectors(terms)
        rows = torch.arange(len(terms), device=own.device)

        def run(block: slice) -> Shortlists:
            cosines = self._views.cosines(terms[block], vectors.select(rows[block]), own[block])
            return self._of_block(terms[block], cosines, own[block], with_stated)

        return self.graph.device.blocks(len(terms), _TERM_BYTES + _CELL_BYTES * len(self.concepts), run)

    def _of_block(self, terms: list[Entry], cosines: Tensor, own: Tensor, with_stated: bool) -> Shortlists:
        graph = self.graph
        is_hidden = hidden_concepts(graph, own)
        is_hidden[*torch.from_numpy(self.mentions.namesakes(terms)).to(own.device)] = True
        cosines[:, *is_hidden.nonzero().T] = -1
        votes = votes_of(graph, cosines)
        places, values = (torch.from_numpy(part).to(own.device) for part in self.mentions.of(terms))
        term, concept, kind = places.T
        mentioned = Mentioned(term, concept, kind, values)
        forcing = where((own >= 0) & with_stated)
        row, parent = graph.up.follow(take(own, forcing))
        candidates = retrieve(votes, mentioned, is_hidden, forced=(take(forcing, row), parent.long()))

        evidence = Evidence(graph, candidates, cosines, is_hidden)
        is_a = self._is_a(terms, candidates.term, candidates.concept)
        features = torch.cat([evidence.of_views(votes), evidence.of_mentions(mentioned), is_a, evidence.of_shape()])
        is_stated = graph.edge(take(own, candidates.term), candidates.concept) >= 0
        meaning, name = (cosines[VIEWS.index(view)] for view in ("meaning", "name"))
        likeness, twin = torch.minimum(meaning, name).max(1)
        return Shortlists(
            concept=candidates.concept.view(candidates.shape).masked_fill(~candidates.is_real, -1),
            features=features.T.reshape(*candidates.shape, -1),
            is_under=evidence.links(),
            is_stated=is_stated.view(candidates.shape) & candidates.is_real,
            twin=twin,
            likeness=likeness,
            nearness=meaning.amax(1),
        )
