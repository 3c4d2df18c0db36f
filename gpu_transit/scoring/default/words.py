"""What the student makes of a graph's terms, and how far it can read them."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import torch
from torch import Tensor

from gpu_transit.compute.rows import Rows, take, where
from gpu_transit.lexicon.pieces import spell
from gpu_transit.models.student import student_on, vocabulary
from gpu_transit.scoring.default.weights import sample_edges, weights
from gpu_transit.taxonomy.graph import Taxonomy, per_graph

HARDLY_READ = 0.5
"""A `readability` under which the user is warned."""

# Of the edges whose hypernym is all English words: the share at which the student gets a say, and its full say.
_SOME_ENGLISH = 0.35
_ENGLISH = 0.6
_SAMPLE = 2000  # edges
_GLOSS_SHARE = 0.3  # of what a hyponym is read with, if its head word is unknown; for others a gloss is no help
_OPENING = r"(?i)^(?:(?:an?|the|any) )?(?P<words>[^\t,.;:(]+?)(?: (?:that|which|who|with|of|in|for|to) |[\t,.;:(]|$)"
_PHRASE_BYTES = 8000  # in the student's layers
_CONTEXT_BYTES = 700  # for each hypernym that a phrase is read with


class AsHyponyms(NamedTuple):
    vectors: Tensor
    """[terms, WIDTH] int8"""
    legible: Tensor
    """[terms] From 0, for a language or a script that the student cannot read, to 1."""


class AsHypernyms(NamedTuple):
    vectors: Tensor
    legible: Tensor
    broad: Tensor
    """[terms] The log-odds that a true edge to it is broad."""


@per_graph
def readability(graph: Taxonomy) -> float:
    """From 0 to 1. Hypernyms are common nouns, so they show a graph's language better than its names do."""
    edges = sample_edges(graph)
    hypernyms = graph.phrases(take(graph.hypernym, edges[:: len(edges) // _SAMPLE + 1]))
    spelling = spell(hypernyms, vocabulary())
    is_english = np.logical_and.reduceat(spelling.is_whole, spelling.offsets[:-1])
    return float(np.clip((is_english.mean() - _SOME_ENGLISH) / (_ENGLISH - _SOME_ENGLISH), 0, 1))


def read_hyponyms(graph: Taxonomy, terms: Tensor, phrases: pa.Array | None = None) -> AsHyponyms:
    """Each is read with its hypernyms, and any gloss. Given their `phrases`, terms may be -1: read alone."""
    if not readability(graph):
        return AsHyponyms(*_unread(terms))
    student = student_on(terms.device)
    degrees = graph.up.lengths(terms.clamp(min=0)) * (terms >= 0)

    def read(block: slice) -> AsHyponyms:
        some = terms[block]
        known = where(some >= 0)
        above, entries = graph.up.select(take(some, known))
        distinct, which = above.columns.unique(return_inverse=True)
        means = student.bags(graph.phrases(distinct)).means(student.vectors)
        shares = take(weights(graph).upward, take(graph.up_edge, entries))
        context = means.new_zeros(len(some), means.shape[1])
        context[known] = Rows(above.offsets, which.int(), len(distinct)).times(shares, means)
        bags = student.bags(graph.phrases(some) if phrases is None else phrases[block])
        if (glosses := _glosses(graph, take(some, known))) is not None:
            glossed = student.bags(glosses)
            share = (glossed.legible * ~take(bags.knows_head(), known) * _GLOSS_SHARE)[:, None]
            context[known] = take(context, known) * (1 - share) + glossed.means(student.vectors) * share
        return AsHyponyms(student.as_hyponyms(bags, context), bags.legible * readability(graph))

    parts = graph.device.blocks(degrees + _PHRASE_BYTES // _CONTEXT_BYTES, _CONTEXT_BYTES, read)
    return AsHyponyms(*map(torch.cat, zip(*parts, strict=True)))


def _glosses(graph: Taxonomy, terms: Tensor) -> pa.Array | None:
    """The words that open each one's definition, which name its class; or else its first synonym."""
    fields = (graph.concepts or {}).keys() & {"definition", "synonyms"}
    if not fields:
        return None
    glosses = pa.nulls(len(terms), pa.string())
    for field in sorted(fields):
        opening = pc.struct_field(pc.extract_regex(graph.detail(field, terms).combine_chunks(), _OPENING), "words")
        glosses = pc.coalesce(glosses, opening)
    return pc.fill_null(glosses, "")


def read_hypernyms(graph: Taxonomy, terms: Tensor, phrases: pa.Array | None = None) -> AsHypernyms:
    """Given their `phrases`, terms may be -1."""
    if not readability(graph):
        vectors, legible = _unread(terms)
        return AsHypernyms(vectors, legible, legible)
    student = student_on(terms.device)

    def read(block: slice) -> AsHypernyms:
        bags = student.bags(graph.phrases(terms[block]) if phrases is None else phrases[block])
        vectors, broad = student.as_hypernyms(bags)
        legible = bags.legible * readability(graph)
        return AsHypernyms(vectors, legible, broad * legible)

    return AsHypernyms(*map(torch.cat, zip(*graph.device.blocks(len(terms), _PHRASE_BYTES, read), strict=True)))


def _unread(terms: Tensor) -> tuple[Tensor, Tensor]:
    """Vectors of no width, whose products are 0."""
    return torch.zeros(len(terms), 0, dtype=torch.int8, device=terms.device), torch.zeros(
        len(terms), device=terms.device
    )
