"""From several sources' evidence to each term's best answers."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import torch
from scipy.sparse import csr_array

from gpu_transit.lexicon.wordnet import wordnet
from gpu_transit.tasks.hypernyms.answer_classes import Classes
from gpu_transit.tasks.hypernyms.offers import Offers
from gpu_transit.tasks.hypernyms.sparse_rows import by_row_and_value, rank_in_runs

WORDNET = "wordnet"
LABELS = "labels"

_BELOW_WORDNET = 0.9989  # whose own answers come first, in its order


class Answers(NamedTuple):
    row: np.ndarray
    """Which of the asked terms each is for."""
    answer: np.ndarray
    score: np.ndarray
    source: pa.Array
    """The strongest."""

    def select(self, rows: np.ndarray) -> "Answers":
        return Answers(self.row[rows], self.answer[rows], self.score[rows], self.source.take(rows))


def from_wordnet(classes: Classes, lemmas: np.ndarray, most: int, allowed: np.ndarray) -> csr_array:
    """[terms, classes] The direct hypernyms of each lemma's senses. They are sure, and the commonest sense is first."""
    nouns = wordnet()
    asked = np.flatnonzero(lemmas >= 0)
    owner, entry = nouns.senses.entries(torch.from_numpy(lemmas[asked]).long())
    link, synset = nouns.hypernyms.follow(nouns.senses.columns[entry])
    row = asked[owner[link].numpy()]
    answer = classes.of_synset[synset.numpy()]
    usable = (classes.worth[synset.numpy()] == 1) & (classes.lemma[answer] != lemmas[row]) & allowed[answer]
    row, answer = row[usable], answer[usable]
    once = _first_of_each(row * classes.size + answer)
    row, answer = row[once], answer[once]
    rank = rank_in_runs(row)
    kept = rank < most
    return csr_array((1 - rank[kept] * 1e-6, (row[kept], answer[kept])), (len(lemmas), classes.size))


def wordnet_first(offers: Offers, other: str) -> Answers:
    """As Ritter et al. answer: WordNet's hypernyms, and then those of the one `other` source."""
    sure, found = offers.evidence[WORDNET], offers.evidence[other]
    score = np.where(sure >= found, sure, np.minimum(found, _BELOW_WORDNET))
    source = pa.array([WORDNET, other]).take(offers.strongest({WORDNET: 1, other: 1}))
    return Answers(offers.row, offers.answer, score.round(6), source)


def best_of(answers: Answers, k: int, meaning: np.ndarray | None) -> Answers:
    """Each term's `k` best, which are the first of those for a larger `k`. A `meaning` is answered once."""
    order = by_row_and_value(answers.row, answers.score)
    if meaning is not None:
        order = order[_first_of_each(answers.row[order] << 32 | meaning[answers.answer[order]])]
    return answers.select(order[rank_in_runs(answers.row[order]) < k])


def _first_of_each(keys: np.ndarray) -> np.ndarray:
    return np.sort(np.unique(keys, return_index=True)[1])
