"""What a term's spelling says: its head noun, and the hypernyms of terms that start or end as it does."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array, diags_array

from gpu_transit.finders.classes import Classes, best_in_rows, picked
from gpu_transit.lexicon.english import english

_PRIOR = 2.5  # terms that a group is taken to hold beside its own, of which nothing is known
_MEMBERS = 200  # of a group, spread over its terms, which are enough to know it by
_KEPT = 10

_KEYS: list[Callable[[str], str]] = [
    lambda term: term.rpartition(" ")[2] if " " in term else "",  # "... university"
    lambda term: term.partition(" ")[0] if " " in term else "",  # "maria ..."
    lambda term: term[-5:] if len(term) > 6 and " " not in term[-6:] else "",  # "...mycin"
    lambda term: term[-3:] if len(term) > 5 and " " not in term else "",  # "...ism"
]


class Lookalikes:
    def __init__(self, classes: Classes, known: csr_array, shares: csr_array, onward: csr_array) -> None:
        members = np.flatnonzero(np.diff(known.indptr))
        spellings = classes.graph.terms.take(members).to_pylist()
        profile = best_in_rows(known.maximum(shares @ onward), _KEPT)
        self._groups: list[tuple[dict[str, int], csr_array]] = []
        for key in _KEYS:
            encoded = pa.array(map(key, spellings), pa.string()).dictionary_encode()
            group, names = encoded.indices.to_numpy(), encoded.dictionary.to_pylist()
            sizes = np.bincount(group, minlength=len(names))
            counted = np.arange(len(group)) % (sizes // _MEMBERS + 1)[group] == 0
            holds = csr_array(
                (np.ones(counted.sum()), (group[counted], members[counted])), (len(names), known.shape[0])
            )
            mean = diags_array(1 / (holds.sum(1) + _PRIOR)) @ holds @ profile
            self._groups.append(({name: i for i, name in enumerate(names) if name}, best_in_rows(mean, _KEPT)))

    def __call__(self, terms: list[str]) -> csr_array:
        """[terms, classes] The share of the terms that look like each that are in a class, by the most telling key."""
        found = [
            picked(profiles, np.array([numbers.get(key(term), -1) for term in terms], int))
            for key, (numbers, profiles) in zip(_KEYS, self._groups, strict=True)
        ]
        best = found[0]
        for other in found[1:]:
            best = best.maximum(other)
        return best


def endings(terms: list[str], classes: Classes) -> tuple[np.ndarray, np.ndarray]:
    """The class that each phrase's longest known ending names, and its head noun's; -1 if there is none.

    What follows "of" is left aside. An ending of several words must be in WordNet.
    """
    words, longest, last = english(), [], []
    for term in terms:
        core = term.lower().partition(" of ")[0].replace("-", " ").split()
        tails = [
            " ".join([*core[start:-1], words.singular(core[-1])]) for start in range(" of " not in term, len(core))
        ]
        if tails and (uses := words.uses(tails[-1])).name > uses.noun:  # "Borland Delphi" is no Delphi
            tails = []
        longest.append(next((tail for tail in tails if words.is_noun(tail)), ""))
        last.append(tails[-1] if tails else "")
    lemmas = classes.lemmas(longest), classes.lemmas(last)
    first, second = (np.where(lemma >= 0, classes.of_lemma[lemma], -1) for lemma in lemmas)
    return first, second
