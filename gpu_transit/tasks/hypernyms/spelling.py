"""What a term's spelling says: its head noun, and the hypernyms of terms that start or end as it does."""

from collections.abc import Callable
from functools import reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import torch
from scipy.sparse import csr_array

from gpu_transit.lexicon.english import english
from gpu_transit.lexicon.terms import look_up
from gpu_transit.tasks.hypernyms.answer_classes import Classes
from gpu_transit.tasks.hypernyms.sparse_rows import LazyRows, best_in_rows, scaled
from gpu_transit.threads import parallel_map

_PRIOR = 2.5  # terms that a group is taken to hold beside its own, of which nothing is known
_MEMBERS = 200  # of a group, spread over its terms, which are enough to know it by
_KEPT = 10
_SHORTEST_PART = 3  # letters, of a compound


def _last_word(terms: pa.Array) -> pa.Array:
    """As in "... university". Like the other keys, it is null for a term that has none."""
    parts = pc.split_pattern(terms, " ", max_splits=1, reverse=True)
    return pc.if_else(pc.match_substring(terms, " "), parts.values.take(parts.offsets.to_numpy()[1:] - 1), None)


def _first_word(terms: pa.Array) -> pa.Array:
    """As in "maria ..."."""
    first = pc.list_element(pc.split_pattern(terms, " ", max_splits=1), 0)
    return pc.if_else(pc.match_substring(terms, " "), first, None)


def _long_ending(terms: pa.Array) -> pa.Array:
    """As in "...mycin"."""
    is_in_one_word = pc.invert(pc.match_substring(pc.utf8_slice_codeunits(terms, -6), " "))
    has_one = pc.and_(pc.greater(pc.utf8_length(terms), 6), is_in_one_word)
    return pc.if_else(has_one, pc.utf8_slice_codeunits(terms, -5), None)


def _short_ending(terms: pa.Array) -> pa.Array:
    """As in "...ism"."""
    has_one = pc.and_(pc.greater(pc.utf8_length(terms), 5), pc.invert(pc.match_substring(terms, " ")))
    return pc.if_else(has_one, pc.utf8_slice_codeunits(terms, -3), None)


_KEYS = _last_word, _first_word, _long_ending, _short_ending


class Lookalikes:
    def __init__(self, classes: Classes, profiles: Callable[[np.ndarray], csr_array]) -> None:
        """`profiles` gives what some of the graph's terms are."""
        graph = classes.graph
        members = np.flatnonzero((graph.up.lengths() > 0).cpu().numpy())
        spellings = graph.phrases(torch.from_numpy(members))
        self._profiles = LazyRows((len(graph.terms), classes.size), profiles)
        self._groupings = parallel_map(lambda key: _Grouping(key, spellings, members, self._profiles, classes), _KEYS)

    def groups_of(self, terms: list[str]) -> list[np.ndarray]:
        """By each key."""
        return [one.groups_of(terms) for one in self._groupings]

    def __call__(self, groups: list[np.ndarray]) -> csr_array:
        """[terms, classes] The share of the terms that look like each that are in a class, by the most telling key."""
        self._profiles.fill(self.members_needed(groups))
        return reduce(csr_array.maximum, (one.means(some) for one, some in zip(self._groupings, groups, strict=True)))

    def members_needed(self, groups: list[np.ndarray]) -> np.ndarray:
        return np.concatenate([one.members_of(some) for one, some in zip(self._groupings, groups, strict=True)])

    def fill(self) -> None:
        self._profiles.fill()
        parallel_map(lambda one: one.means.fill(), self._groupings)


class _Grouping:
    """The graph's terms by one key."""

    def __init__(
        self,
        key: Callable[[pa.Array], pa.Array],
        spellings: pa.Array,
        members: np.ndarray,
        profiles: LazyRows,
        classes: Classes,
    ) -> None:
        self._key = key
        self._profiles = profiles
        encoded = key(spellings).dictionary_encode()
        order = pc.sort_indices(encoded.dictionary).to_numpy()
        self._names = encoded.dictionary.take(order)
        places = np.flatnonzero(encoded.indices.is_valid())
        group = order.argsort()[encoded.indices.drop_null().to_numpy()]
        strides = np.bincount(group, minlength=len(order)) // _MEMBERS + 1
        is_counted = places % strides[group] == 0
        cells = group[is_counted], members[places[is_counted]]
        self._holds = csr_array((np.ones(is_counted.sum()), cells), (len(order), len(classes.graph.terms)))
        self.means = LazyRows((len(order), classes.size), self._mean_profiles)

    def groups_of(self, terms: list[str]) -> np.ndarray:
        keys = self._key(pa.array(terms, pa.string()))
        return look_up(self._names, pa.chunked_array([keys.fill_null("")]))

    def members_of(self, groups: np.ndarray) -> np.ndarray:
        return self._holds[np.unique(groups[groups >= 0])].indices

    def _mean_profiles(self, groups: np.ndarray) -> csr_array:
        holds = self._holds[groups]
        return best_in_rows(self._profiles.after(scaled(holds, 1 / (holds.sum(1) + _PRIOR))), _KEPT)


def endings(terms: list[str], classes: Classes) -> tuple[np.ndarray, np.ndarray]:
    """The class that each phrase's longest known ending names, and its head noun's; -1 if there is none."""
    tails = list(map(_tails, terms))
    longest = [next(filter(english().is_noun, some), "") for some in tails]
    last = [some[-1] if some else "" for some in tails]
    return classes.named_by(classes.lemmas(longest)), classes.named_by(classes.lemmas(last))


def _tails(term: str) -> list[str]:
    """Its shorter endings, longest first and in the singular. What follows "of" is left aside."""
    front, of, _ = term.lower().partition(" of ")
    words = front.replace("-", " ").split()
    if not words:
        return []
    head = english().singular(words[-1])
    uses = english().uses(head)
    if uses.name > uses.noun:  # "Borland Delphi" is no Delphi
        return []
    return [" ".join([*words[start:-1], head]) for start in range(0 if of else 1, len(words))]


def other_parts(terms: list[str], heads: np.ndarray, classes: Classes) -> np.ndarray:
    """For each term without a head noun, the lemma that ends "cookhouse" or that opens "Hotel Europe"; else -1."""
    return classes.lemmas(
        ["" if head >= 0 else _other_part(term) for term, head in zip(terms, heads.tolist(), strict=True)]
    )


def _other_part(term: str) -> str:
    first, space, _ = term.lower().partition(" ")
    if space:
        uses = english().uses(first)
        return first if uses.noun > uses.name else ""
    for split in range(_SHORTEST_PART, len(first) - _SHORTEST_PART + 1):
        if english().is_noun(first[split:]) and any(english().uses(first[:split])):
            return first[split:]
    return ""
