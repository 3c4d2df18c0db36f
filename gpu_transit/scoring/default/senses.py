"""Which WordNet entry speaks for a term, and how likely each of its senses is."""

from functools import cache
from typing import NamedTuple

import torch
from torch import Tensor

from gpu_transit.compute.exact import totals
from gpu_transit.compute.rows import Rows, take
from gpu_transit.lexicon.heads import head_lemmas
from gpu_transit.lexicon.lemmas import lemmas
from gpu_transit.lexicon.wordnet import wordnet_on
from gpu_transit.taxonomy.graph import Taxonomy

_UNTAGGED_COUNT = 0.5  # over the sense's rank
_DAMPING = 0.7  # the power of a count
# How often a sense is meant as a class, beside one that has hyponyms in WordNet.
_IF_INSTANCE = 0.01
_IF_LEAF = 0.3
_IF_CAPITALISED = 0.2


class Senses(NamedTuple):
    as_hyponym: Tensor
    """[entries of WordNet.senses] The chance that a lemma is meant in that sense."""
    as_hypernym: Tensor
    breadth: Tensor
    """[synsets] ln of the number of synsets at or under it, over the same for the root."""
    names: Rows
    """Synset → its lemmas."""
    name_entries: Tensor
    """Where each entry of that is in WordNet.senses."""


class Entries(NamedTuple):
    lemma: Tensor
    """[terms] The term's own lemma, else its head noun's, else -1."""
    is_phrase: Tensor
    """[terms] Whether it has more words than its head noun."""


@cache
def senses_on(device: torch.device) -> Senses:
    nouns = wordnet_on(device)
    lemma = nouns.senses.owners()
    synset = nouns.senses.columns
    rank = torch.arange(1, len(lemma) + 1, device=device) - take(nouns.senses.offsets, lemma)
    common = (nouns.sense_counts + _UNTAGGED_COUNT / rank.double()).pow(_DAMPING).float()
    below = torch.bincount(nouns.ancestors.columns, minlength=len(nouns.ancestors))
    as_class = torch.where(nouns.is_instance, _IF_INSTANCE, torch.where(below > 1, 1.0, _IF_LEAF))
    classlike = common * take(as_class, synset) * torch.where(nouns.capitalised, _IF_CAPITALISED, 1.0)

    def as_shares(weight: Tensor) -> Tensor:
        return weight / take(totals(lemma, weight, len(nouns.senses)), lemma)

    breadth = (below.double().log() / below.max().double().log()).float()
    return Senses(as_shares(common), as_shares(classlike), breadth, *nouns.senses.transpose(lemma))


def entries_of(graph: Taxonomy, terms: Tensor, as_hyponyms: bool = False) -> Entries:
    found = head_lemmas(graph.phrases(terms), lemmas())
    head, is_phrase = (torch.from_numpy(part).to(terms.device) for part in found)
    if graph.hidden is not None:
        head = head.masked_fill(torch.isin(head, graph.hidden), -1)
    if as_hyponyms and graph.blind_hyponyms:
        return Entries(head.masked_fill(~is_phrase, -1), is_phrase)
    own = take(graph.lemma, terms)
    return Entries(torch.where(own >= 0, own, head), is_phrase)
