"""The score of pairs with a term that the graph lacks, from their words alone."""

import pyarrow as pa
import pyarrow.compute as pc
import torch
from torch import Tensor

from gpu_transit.compute.primitives import dots
from gpu_transit.compute.rows import take
from gpu_transit.labelling.labels import Verdict
from gpu_transit.models.student import ODDS
from gpu_transit.scoring.default.words import read_hypernyms, read_hyponyms
from gpu_transit.taxonomy.graph import Taxonomy


def phrase_odds(graph: Taxonomy, hyponyms: pa.Array, hypernyms: pa.Array) -> tuple[Tensor, Tensor]:
    """The student's log-odds for pairs of normalised phrases, and how far it can read each pair.

    A hyponym that the graph has is read with its hypernyms there.
    """
    lows, a = _numbered(graph, hyponyms)
    highs, c = _numbered(graph, hypernyms)
    low = read_hyponyms(graph, graph.numbers(lows), lows)
    high = read_hypernyms(graph, graph.numbers(highs), highs)
    odds = dots(graph.device, low.vectors, a, high.vectors, c).double() * ODDS
    return odds, torch.minimum(take(low.legible, a), take(high.legible, c))


def obeying(chances: Tensor, hyponyms: pa.Array, hypernyms: pa.Array, verdicts: list[Verdict]) -> Tensor:
    """With 0 for a term and itself, and 1 or 0 for a labelled pair."""
    settled = pc.if_else(pc.equal(hyponyms, hypernyms), 0.0, None)
    if verdicts:
        labelled = pa.array([f"{verdict.hyponym}\t{verdict.hypernym}" for verdict in verdicts])
        rows = pc.index_in(pc.binary_join_element_wise(hyponyms, hypernyms, "\t"), labelled)
        settled = pc.coalesce(settled, pa.array([float(verdict.yes) for verdict in verdicts]).take(rows))
    return torch.tensor(pc.coalesce(settled, pa.array(chances.cpu().numpy())).to_numpy()).to(chances.device)


def _numbered(graph: Taxonomy, phrases: pa.Array) -> tuple[pa.Array, Tensor]:
    distinct = phrases.dictionary_encode()
    return distinct.dictionary, torch.tensor(distinct.indices.to_numpy()).to(graph.device.torch)
