"""What a user's labels teach about other terms: which classes they want, and which sources to believe."""

import numpy as np
import torch
from scipy.sparse import csr_array
from scipy.special import expit

from gpu_transit.compute.exact import to_bytes, unit_rows
from gpu_transit.tasks.hypernyms.answer_signals import Described, Signals, shipped_weights, weighed
from gpu_transit.tasks.hypernyms.best_answers import LABELS
from gpu_transit.tasks.hypernyms.nearest_rows import as_columns, nearest
from gpu_transit.tasks.hypernyms.sparse_rows import best_in_rows, scaled, softmax_rows

_NEIGHBOURS = 100
_SHARPNESS = {"by topic": 10, "by kind": 15, "by answers": 6}
WAYS = tuple(_SHARPNESS)
_KEPT = 50
_PROFILE = 12  # answers that a term is known by


class Precedents:
    """The labelled terms, and the classes that each was given."""

    def __init__(self, terms: list[str], described: Described, given: csr_array) -> None:
        self._place = {term: place for place, term in enumerate(terms)}
        self._given = given
        self._uses = given.sum(0)
        profiles = _profiles(described, given.shape)
        self._rarity = np.log((len(terms) + 1) / ((profiles > 0).sum(0) + 1))
        self._profiles = self._directions(profiles).T.tocsr()
        self._topics = as_columns(described.terms.topics)
        self._kinds = as_columns(_kinds(described))

    def votes(self, terms: list[str], described: Described) -> dict[str, csr_array]:
        """[terms, classes] The share of the most alike labelled terms that have each class, in three ways."""
        shape = len(terms), self._given.shape[1]
        profiles = self._directions(_profiles(described, shape))
        likeness = {
            "by topic": nearest(described.terms.topics, self._topics, _NEIGHBOURS),
            "by kind": nearest(_kinds(described), self._kinds, _NEIGHBOURS),
            "by answers": best_in_rows(profiles @ self._profiles, _NEIGHBOURS),
        }
        places = self._places(terms)
        votes = {}
        for way, alike in likeness.items():
            alike.data[alike.indices == places.repeat(np.diff(alike.indptr))] = 0  # a term is no precedent for itself
            alike.eliminate_zeros()
            votes[way] = best_in_rows(softmax_rows(alike, _SHARPNESS[way]) @ self._given, _KEPT)
        return votes

    def signals(self, described: Described) -> Signals:
        """Beside the shipped ones. The offers have the `votes`, and a term's own labels count for nothing."""
        offers = described.offers
        uses = self._uses[offers.answer] - (offers.evidence[LABELS] > 0)
        is_guess = ~described.terms.knows_head[offers.row]
        signals = {"uses": np.log1p(uses), "used": uses > 0, "uses for a guess": np.log1p(uses) * is_guess}
        for way in WAYS:
            signals[way] = np.sqrt(offers.evidence[way])
            signals[f"{way} for a guess"] = signals[way] * is_guess
        return signals

    def _places(self, terms: list[str]) -> np.ndarray:
        return np.array([self._place.get(term, -1) for term in terms], np.int64)

    def _directions(self, profiles: csr_array) -> csr_array:
        weighted = csr_array(
            (profiles.data * self._rarity[profiles.indices], profiles.indices, profiles.indptr), profiles.shape
        )
        return scaled(weighted, 1 / np.maximum(np.sqrt(weighted.power(2).sum(1)), 1e-30))


def _profiles(described: Described, shape: tuple[int, int]) -> csr_array:
    """[terms, classes] Their likeliest answers without labels."""
    offers = described.offers
    odds = weighed(described.signals, shipped_weights())
    return best_in_rows(
        csr_array((expit(odds) * offers.has_evidence_beside(LABELS), (offers.row, offers.answer)), shape), _PROFILE
    )


def _kinds(described: Described) -> torch.Tensor:
    return to_bytes(unit_rows(described.terms.vectors.float())[0])
