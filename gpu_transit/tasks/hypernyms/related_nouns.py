"""A term is likely to be what the WordNet nouns that are nearest to it in meaning are."""

from typing import NamedTuple

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor

from gpu_transit.compute.exact import to_bytes, unit_rows
from gpu_transit.compute.rows import take
from gpu_transit.lexicon.pieces import spell
from gpu_transit.lexicon.wordnet import wordnet, wordnet_on
from gpu_transit.models.student import vocabulary
from gpu_transit.scoring.default.senses import senses_on
from gpu_transit.tasks.hypernyms.answer_classes import Classes
from gpu_transit.tasks.hypernyms.nearest_rows import as_columns, nearest, topics
from gpu_transit.tasks.hypernyms.sparse_rows import best_in_rows, one_in_each_row, softmax_rows
from gpu_transit.taxonomy.graph import Taxonomy, per_graph

_NEIGHBOURS = 60
_SHARPNESS = 12  # of a neighbour's vote, by its cosine
_PARENT_SHARE = 0.5  # of a synset's vector, which tells the senses of one word apart
_KEPT_NEAR = 8
_KEPT_ABOVE = 12


class Votes(NamedTuple):
    """[terms, classes] The share of the neighbours that are each class or right under it, and anywhere under it."""

    near: csr_array
    above: csr_array


class _Anchors(NamedTuple):
    synsets: np.ndarray
    columns: Tensor


@per_graph
def _anchors(graph: Taxonomy) -> _Anchors:
    """The synsets with a name that the student has whole."""
    device = graph.device.torch
    nouns = wordnet_on(device)
    senses = senses_on(device)
    own = unit_rows(senses.names.times(take(senses.as_hyponym, senses.name_entries), topics(nouns.lemmas, device)))[0]
    parents = unit_rows(nouns.hypernyms.times(torch.ones(len(nouns.hypernyms.columns), device=device), own))[0]
    vectors = to_bytes(unit_rows(own + _PARENT_SHARE * parents)[0])
    spelling = spell(nouns.names, vocabulary())
    synsets = np.flatnonzero(np.logical_and.reduceat(spelling.is_whole, spelling.offsets[:-1]))
    return _Anchors(synsets, as_columns(take(vectors, torch.from_numpy(synsets).to(device))))


def votes_of_related(classes: Classes, vectors: Tensor, rows: np.ndarray, lemmas: np.ndarray) -> Votes:
    """For these `rows` of the terms' `topics`, in bytes. No sense of a term's own lemma votes, nor any under one."""
    if not len(rows):
        nothing = csr_array((len(vectors), classes.size))
        return Votes(nothing, nothing)
    anchors = _anchors(classes.graph)
    found = nearest(take(vectors, torch.from_numpy(rows).to(vectors.device)), anchors.columns, _NEIGHBOURS).tocoo()
    row = rows[found.row]
    synset = anchors.synsets[found.col]
    is_other = ~_is_under(synset, lemmas[row])
    shape = len(vectors), len(classes.of_synset)
    shares = softmax_rows(csr_array((found.data[is_other], (row[is_other], synset[is_other])), shape), _SHARPNESS)
    themselves = one_in_each_row(classes.of_synset, classes.size, classes.worth)
    near = shares @ classes.parents_of_synsets + shares @ themselves
    return Votes(best_in_rows(near, _KEPT_NEAR), best_in_rows(shares @ classes.above_synsets, _KEPT_ABOVE))


def _is_under(synsets: np.ndarray, lemmas: np.ndarray) -> np.ndarray:
    """Whether each synset is, or lies under, a sense of its lemma, which may be -1."""
    nouns = wordnet()
    pairs = np.flatnonzero(lemmas >= 0)
    owner, sense = nouns.senses.follow(torch.from_numpy(lemmas[pairs]).long())
    pair = pairs[owner.numpy()]
    is_under = np.zeros(len(synsets), bool)
    is_under[pair[(nouns.ancestors.find(torch.from_numpy(synsets[pair]), sense) >= 0).numpy()]] = True
    return is_under
