"""All the signals of a block of pairs."""

from collections.abc import Iterator
from typing import NamedTuple

import torch
from torch import Tensor

from gpu_transit.confidence.chain_signals import chain_signals
from gpu_transit.confidence.hyponyms import Hyponyms
from gpu_transit.confidence.pair_signals import Columns, pair_signals
from gpu_transit.events import stage
from gpu_transit.models.forest import Forest
from gpu_transit.transitivity.completion import map_pairs
from gpu_transit.transitivity.features import Features
from gpu_transit.transitivity.triples import Triples

_PAIR_BYTES = 1024


class Part(NamedTuple):
    a: Tensor
    c: Tensor
    columns: Columns


class Signals:
    """Computes the signals of pairs whose a is one of `hyponyms`. `forest` is the paper's, or None for no vote."""

    def __init__(self, features: Features, hyponyms: Tensor, forest: Forest | None) -> None:
        self.graph, self._features, self._forest = features.graph, features, forest
        self.hyponyms = Hyponyms(self.graph, hyponyms)

    def __call__(self, triples: Triples) -> tuple[Iterator[Part], Tensor]:
        """The signals, for as many pairs at a time as the budget allows, and the strength of each triple."""
        chains, strengths = chain_signals(self._features, self.hyponyms, self._forest, triples)

        def run(block: slice) -> Part:
            with stage("pair signals"):
                a, c = triples.a[block], triples.c[block]
                columns = pair_signals(self.graph, self.hyponyms, a, c)
                columns |= {name: column[block] for name, column in chains.items()}
                # With neither an edge nor a chain, likeness to c's hyponyms is all that there is to go by.
                columns["unlinked"] = (1 - columns["edge"]) * (1 - columns["chained"])
                columns["unlinked_centre"] = columns["unlinked"] * columns["centre_cosine"] * columns["c_coherence"]
                columns["lone_chain"] = columns["chained_once"] * columns["a_sparsity"]
                return Part(a, c, columns)

        return self.graph.device.blocks(len(triples.a), _PAIR_BYTES, run), strengths

    def table(self, a: Tensor, c: Tensor) -> Columns:
        """The signals of known pairs in any order."""
        names: list[str] = []

        def run(triples: Triples) -> Tensor:
            parts = [part.columns for part in self(triples)[0]]
            names[:] = parts[0]
            return torch.cat([torch.stack(list(columns.values()), 1) for columns in parts])

        rows = map_pairs(self.graph, a, c, run, unknown=0)
        return dict(zip(names, rows.T, strict=True))
