"""Spell any phrase in the pieces of a fixed vocabulary: whole words, `beginnings-` and `-endings`."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gpu_transit.lexicon.plurals import index_of_singular
from gpu_transit.lexicon.terms import look_up

UNKNOWN = 0
"""The first piece of a vocabulary is the empty string, which stands for whatever it lacks."""
AFFIX_LETTERS = range(6, 1, -1)

_AFTER_HEAD = pa.array(["of", "in", "for", "from", "with", "by", "on", "to"])
_MOST_WORDS = 32  # of a term; the rest are not read


class Spelling(NamedTuple):
    offsets: np.ndarray
    """[terms + 1] Where each term's words start. Every term has one at least."""
    pieces: np.ndarray
    """[words, 2] A known word twice, or else its longest known beginning and ending."""
    head: np.ndarray
    """[terms] The last word before any preposition."""
    is_whole: np.ndarray
    """[words] Whether the vocabulary has the word itself."""


def spell(terms: pa.Array, vocabulary: pa.Array) -> Spelling:
    """`vocabulary` is sorted."""
    offsets, words = split_words(terms)
    distinct = words.dictionary_encode()
    plain = plain_words(distinct.dictionary)
    whole = index_of_singular(plain, vocabulary)
    pieces = np.stack([whole, whole], 1)
    rest = np.flatnonzero(whole < 0)
    pieces[rest, 0] = _longest(plain.take(rest), vocabulary, at_end=False)
    pieces[rest, 1] = _longest(plain.take(rest), vocabulary, at_end=True)

    which = distinct.indices.to_numpy()
    is_preposition = pc.is_in(plain, _AFTER_HEAD).to_numpy(zero_copy_only=False)
    return Spelling(offsets, pieces[which], _heads(offsets, is_preposition[which]), whole[which] > UNKNOWN)


def split_words(terms: pa.Array) -> tuple[np.ndarray, pa.Array]:
    """At spaces and hyphens. Returns the offsets of each term's words, and the words."""
    lists = pc.list_slice(pc.split_pattern(pc.replace_substring(terms, "-", " "), " "), 0, _MOST_WORDS)
    return lists.offsets.to_numpy(), lists.values.cast(pa.string())


def plain_words(words: pa.Array) -> pa.Array:
    """In lower case, without accents, punctuation or a possessive, and with 0 for each digit."""
    words = pc.utf8_lower(words)
    is_unusual = pc.invert(pc.ascii_is_alpha(words))
    unusual = pc.utf8_normalize(words.filter(is_unusual), "NFKD")
    unusual = pc.replace_substring_regex(unusual, r"['’]s$|[^\pL\pN]", "")
    return pc.replace_with_mask(words, is_unusual, pc.replace_substring_regex(unusual, "[1-9]", "0"))


def affixes(words: pa.Array, letters: int, at_end: bool) -> pa.Array:
    """As a vocabulary writes them."""
    if at_end:
        return pc.binary_join_element_wise("-", pc.utf8_slice_codeunits(words, -letters), "")
    return pc.binary_join_element_wise(pc.utf8_slice_codeunits(words, 0, letters), "-", "")


def _longest(words: pa.Array, vocabulary: pa.Array, at_end: bool) -> np.ndarray:
    found = np.full(len(words), -1)
    for letters in AFFIX_LETTERS:
        rows = np.flatnonzero(found < 0)
        if len(rows):
            found[rows] = look_up(vocabulary, affixes(words.take(rows), letters, at_end))
    return found.clip(min=UNKNOWN)


def _heads(offsets: np.ndarray, is_preposition: np.ndarray) -> np.ndarray:
    is_preposition[offsets[:-1]] = False  # "in vitro test"
    prepositions = np.append(np.flatnonzero(is_preposition), len(is_preposition))
    return np.minimum(prepositions[prepositions.searchsorted(offsets[:-1])], offsets[1:]) - 1
