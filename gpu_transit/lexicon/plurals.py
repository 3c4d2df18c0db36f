"""From plural to singular: word by word for reading text, and in bulk for a graph's terms."""

import re
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gpu_transit.lexicon.terms import look_up

if TYPE_CHECKING:
    from gpu_transit.lexicon.english import English


class _Rule(NamedTuple):
    plural: str
    singular: str
    by_word: bool = True
    in_bulk: bool = True


# In bulk each rule costs a pass over the terms, so one loose rule for "es" stands in for the exact ones.
# Word by word, the earlier rule wins where two singulars are equally common.
_RULES = [
    _Rule("ies", "y"),
    _Rule("s", ""),
    _Rule("es", "", by_word=False),
    _Rule("ses", "s", in_bulk=False),
    _Rule("xes", "x", in_bulk=False),
    _Rule("zes", "z", in_bulk=False),
    _Rule("ches", "ch", in_bulk=False),
    _Rule("shes", "sh", in_bulk=False),
    _Rule("oes", "o", in_bulk=False),
    _Rule("men", "man", in_bulk=False),
]
_WORD_RULES = [rule for rule in _RULES if rule.by_word]
_BULK_RULES = sorted((rule for rule in _RULES if rule.in_bulk), key=lambda rule: len(rule.plural))
_PLURAL_ENDINGS = tuple(rule.plural for rule in _WORD_RULES)

_UNCHANGING = frozenset(
    "species subspecies series news means headquarters crossroads corps chassis people police cattle clergy personnel "
    "goods clothes diabetes measles mumps rabies herpes scabies rickets shingles feces faeces arthritis aids "
    "billiards darts checkers earnings savings surroundings premises outskirts trousers jeans pants shorts scissors "
    "data media blues odds humanities".split()
)
_SINGULAR_ENDINGS = ("ss", "us", "is")
_LIKE_A_PLURAL = r"[A-Za-z]{2}[A-Za-rt-z]s$"  # not "1960s" or "iphone 3gs"
_FIELD_OF_STUDY = "ics"
_NEEDS_WEIGHING = ("es", "cs", *_SINGULAR_ENDINGS)  # other words in "s" have one possible singular
_NAME_WEIGHT = 0.5  # of a use as a name, against one as a common noun
_CONSONANT_IES = re.compile(r"(?<=[^aeiou])ies$")
_REGULAR_ENDING = re.compile(r"((?<=ss)|(?<=x)|(?<=[cs]h)|(?<=us))es$|s$")


def index_of_singular(words: pa.Array, lemmas: pa.Array) -> np.ndarray:
    """Where each word, or else its regular singular, is in `lemmas`, or -1. The shortest ending is tried first."""
    found = look_up(lemmas, words).astype(np.int32)
    may_be_plural = pc.ends_with(words, "s").to_numpy(zero_copy_only=False)
    return _with_singulars(found, words, may_be_plural, lemmas, _BULK_RULES)


def singulars_among(words: pa.Array, nouns: pa.Array) -> np.ndarray:
    """Where each word's regular singular is among the same sorted words, or -1. None of `nouns` is a plural."""
    looks_plural = pc.and_not(pc.match_substring_regex(words, _LIKE_A_PLURAL), pc.is_in(words, pa.array(_UNCHANGING)))
    may_be_plural = looks_plural.to_numpy(zero_copy_only=False)
    may_be_plural[may_be_plural] = look_up(nouns, pc.utf8_lower(words.filter(looks_plural))) < 0
    return _with_singulars(np.full(len(words), -1), words, may_be_plural, words, _WORD_RULES)


def _with_singulars(
    found: np.ndarray, words: pa.Array, may_be_plural: np.ndarray, lemmas: pa.Array, rules: list[_Rule]
) -> np.ndarray:
    for rule in rules:
        rows = np.flatnonzero((found < 0) & may_be_plural)
        rows = rows[pc.ends_with(words.take(rows), rule.plural).to_numpy(zero_copy_only=False)]
        if len(rows):
            singulars = pc.replace_substring_regex(words.take(rows), f"{rule.plural}$", rule.singular)
            found[rows] = look_up(lemmas, singulars)
    return found


def singular_of(word: str, english: "English") -> str:
    """The singular of a lower-case word that is used as a plural. "Species" and "physics" stay as they are."""
    if word in _UNCHANGING:
        return word
    if word not in english.irregular_plurals:  # the two common cases, quickly
        if not word.endswith(_PLURAL_ENDINGS):
            return word
        if word[-1] == "s" and not word.endswith(_NEEDS_WEIGHING) and english.is_noun(word[:-1]):
            return word[:-1]
    if _only_looks_plural(word, english):
        return word
    if singular := _commonest_singular(word, english):
        return singular
    if "-" in word[:-2]:
        front, _, last = word.rpartition("-")
        return f"{front}-{singular_of(last, english)}"
    if english.is_noun(word):
        return word
    if word.endswith("ies"):
        return _CONSONANT_IES.sub("y", word)
    return _REGULAR_ENDING.sub("", word)


def _only_looks_plural(word: str, english: "English") -> bool:
    if word.endswith(_SINGULAR_ENDINGS):
        return english.uses(word[:-1]).noun <= english.uses(word).noun
    return word.endswith(_FIELD_OF_STUDY) and english.uses(word).noun > 0


def _commonest_singular(word: str, english: "English") -> str | None:
    """Of those that WordNet has: "bases" is more often the plural of "base" than of "basis"."""
    stems = [word.removesuffix(rule.plural) + rule.singular for rule in _WORD_RULES if word.endswith(rule.plural)]
    if word in english.irregular_plurals:
        stems.append(english.irregular_plurals[word])
    commonest = None
    most_uses = 0.0
    for stem in stems:
        uses = english.uses(stem)
        weighted_uses = uses.noun + _NAME_WEIGHT * uses.name
        if weighted_uses > most_uses:
            commonest = stem
            most_uses = weighted_uses
    return commonest
