"""What the student makes of the asked terms and of their possible answers."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import torch
from scipy.sparse import csr_array
from scipy.special import expit
from torch import Tensor

from gpu_transit.compute.exact import to_bytes
from gpu_transit.compute.primitives import dots
from gpu_transit.compute.rows import take, where
from gpu_transit.lexicon.pieces import spell
from gpu_transit.models.student import ODDS, vocabulary
from gpu_transit.scoring.default.words import AsHypernyms, read_hypernyms, read_hyponyms
from gpu_transit.tasks.hypernyms.answer_classes import Classes
from gpu_transit.tasks.hypernyms.nearest_rows import as_columns, nearest, topics
from gpu_transit.tasks.hypernyms.sparse_rows import spread

_POOL = 1500  # classes that every term is compared with
_PROPOSED = 8
_LEAST_MEMBERS = 3  # of a class in the pool
_MOST_LISTED = 20_000  # a vocabulary up to this size is the pool


class ReadTerms(NamedTuple):
    vectors: Tensor
    """As hyponyms."""
    topics: Tensor
    legible: np.ndarray
    knows_head: np.ndarray
    """Whether the student has the head word itself, and need not guess from its ends."""


class ReadPairs(NamedTuple):
    odds: np.ndarray
    legible: np.ndarray
    broad: np.ndarray
    """The log-odds that the pair, if true, tells next to nothing."""
    relatedness: np.ndarray
    """The cosine of the two `topics`."""


class Reader:
    def __init__(self, classes: Classes, allowed: np.ndarray) -> None:
        self._classes = classes
        self._graph = classes.graph
        pool = np.flatnonzero(allowed)
        if len(pool) > _MOST_LISTED:
            pool = np.flatnonzero(allowed & (classes.members >= _LEAST_MEMBERS) & ~classes.is_vague)
            pool = np.sort(pool[np.argsort(-classes.members[pool], kind="stable")[:_POOL]])
        read = self._as_hypernyms(self._phrases(pool))
        legible = where(read.legible > 0)
        self._pool = pool[legible.cpu().numpy()]
        self._pool_columns = as_columns(take(read.vectors, legible))

    def terms(self, terms: list[str], ids: np.ndarray) -> ReadTerms:
        phrases = self._classes.phrases(ids, pa.array(terms, pa.string()))
        read = read_hyponyms(self._graph, self._tensor(ids), phrases)
        spelling = spell(phrases, vocabulary())
        knows_head = spelling.is_whole[spelling.head]
        return ReadTerms(read.vectors, self._topics(phrases), read.legible.cpu().numpy(), knows_head)

    def propose(self, terms: ReadTerms, rows: np.ndarray) -> csr_array:
        """[terms, classes] For these rows, the likeliest classes of the pool by the words alone."""
        best = nearest(take(terms.vectors, self._tensor(rows)), self._pool_columns, _PROPOSED)
        found = csr_array(
            (expit(ODDS * best.data), self._pool[best.indices], best.indptr), (len(rows), self._classes.size)
        )
        return spread(found, rows, len(terms.legible))

    def pairs(self, terms: ReadTerms, row: np.ndarray, answer: np.ndarray) -> ReadPairs:
        is_answer = np.zeros(self._classes.size, bool)
        is_answer[answer] = True
        which = (is_answer.cumsum() - 1)[answer]
        phrases = self._phrases(np.flatnonzero(is_answer))
        high = self._as_hypernyms(phrases)

        def products(lows: Tensor, highs: Tensor) -> np.ndarray:
            return dots(self._graph.device, lows, self._tensor(row), highs, self._tensor(which)).cpu().numpy()

        return ReadPairs(
            odds=ODDS * products(terms.vectors, high.vectors),
            legible=np.minimum(terms.legible[row], high.legible.cpu().numpy()[which]),
            broad=high.broad.cpu().numpy()[which],
            relatedness=products(terms.topics, self._topics(phrases)),
        )

    def _phrases(self, numbers: np.ndarray) -> pa.Array:
        return self._classes.phrases(numbers, self._classes.names.take(numbers).cast(pa.string()))

    def _as_hypernyms(self, phrases: pa.Array) -> AsHypernyms:
        return read_hypernyms(self._graph, self._tensor(np.full(len(phrases), -1)), phrases)

    def _topics(self, phrases: pa.Array) -> Tensor:
        return to_bytes(topics(phrases, self._graph.device.torch))

    def _tensor(self, numbers: np.ndarray) -> Tensor:
        return torch.tensor(numbers, dtype=torch.int64).to(self._graph.device.torch)
