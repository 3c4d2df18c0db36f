"""What WordNet says of a term itself, with its senses weighed by what the graph says of it."""

from typing import NamedTuple

import numpy as np
import torch
from scipy.sparse import csr_array

from gpu_transit.lexicon.wordnet import wordnet
from gpu_transit.scoring.default.senses import senses_on
from gpu_transit.tasks.hypernyms.answer_classes import Classes
from gpu_transit.tasks.hypernyms.scored_terms import KEPT
from gpu_transit.tasks.hypernyms.sparse_rows import best_in_rows, picked

_PRIOR_MENTIONS = 2.0  # that WordNet's own order of senses counts as


class OwnSenses(NamedTuple):
    """[terms, classes] The chance that the term is meant in a sense that is right under each class, or anywhere."""

    direct: csr_array
    above: csr_array


def own_senses(classes: Classes, lemmas: np.ndarray, mentions: csr_array) -> OwnSenses:
    """`mentions` is [terms, classes]: how often the graph credibly says that each term is in each class."""
    nouns = wordnet()
    asked = np.flatnonzero(lemmas >= 0)
    owner, entry = nouns.senses.entries(torch.from_numpy(lemmas[asked]).long())
    row = asked[owner.numpy()]
    synset = nouns.senses.columns[entry].numpy()

    support = classes.above_synsets[synset].multiply(picked(mentions, row)).sum(1)
    prior = senses_on(torch.device("cpu")).as_hyponym[entry].numpy()
    weight = _PRIOR_MENTIONS * prior + support
    # Mentions that fit none of WordNet's senses speak for a sense that it lacks, but many are just other words.
    total = np.bincount(row, weight, len(lemmas)) + np.sqrt(mentions.sum(1))
    chance = weight / total[row]

    senses = csr_array((chance, (row, synset)), (len(lemmas), len(classes.of_synset)))
    return OwnSenses(senses @ classes.parents_of_synsets, best_in_rows(senses @ classes.above_synsets, KEPT // 2))
