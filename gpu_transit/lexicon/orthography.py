"""Forms of terms that are equal if the terms differ only in some respect. They are for comparing, not for reading."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gpu_transit.compute.interning import intern_with_arrow, string_bytes
from gpu_transit.lexicon.lemmas import lemmas
from gpu_transit.lexicon.plurals import singulars_among

_CHANGEABLE = b"eiouysz -.,'`"
_IS_LASTING = np.array([byte < 0x80 and byte not in _CHANGEABLE for byte in range(256)])
_BRITISH = {
    r"([aeiou][a-z]*[^aeou])our": r"\1or",
    r"([a-z]{3}[iy])s(e|ation|ing)": r"\1z\2",
    r"[ao]e([b-df-hj-np-tv-z][a-z]{2}|a$)": r"e\1",
    r"([bt])re(s?)$": r"\1er\2",
    r"^(def|lic|off|pret)ence": r"\1ense",
    r"(log)ue(s?)$|(gram)me(s?)$": r"\1\2\3\4",
    r"([aeiou][^aeiou]+[ae]l)l(ing|ed|er|or)": r"\1\2",
}


def skeletons(terms: pa.Array) -> pa.Array:
    """Without any character that the other forms may change. It is cheap, so it picks the terms worth those."""
    starts, data = string_bytes(_with_each_replaced(unaccented(terms), {"ae": "e", "ence": "ense"}))
    is_lasting = _IS_LASTING[data]
    kept_before = np.zeros(len(data) + 1, np.int32)
    np.cumsum(is_lasting, dtype=np.int32, out=kept_before[1:])
    rest = pa.StringArray.from_buffers(len(terms), pa.py_buffer(kept_before[starts]), pa.py_buffer(data[is_lasting]))
    return _with_each_replaced(rest, {"ll": "l", "mm": "m"})


def unaccented(terms: pa.Array) -> pa.Array:
    """Only Latin letters lose their marks."""
    is_unusual = pc.invert(pc.string_is_ascii(terms))
    decomposed = pc.utf8_normalize(terms.filter(is_unusual), "NFD")
    return pc.replace_with_mask(terms, is_unusual, pc.replace_substring_regex(decomposed, r"([A-Za-z])\pM+", r"\1"))


def evenly_spaced(terms: pa.Array) -> pa.Array:
    """With a space for a hyphen or comma between words, and one way to write an apostrophe.

    Marks between digits stay, and so does the hyphen that tells "re-sign" from "resign".
    """
    terms = _replaced(terms, r"[’`]", "'")
    terms = _replaced(terms, r" '(s\b|$| )", r"'\1")
    terms = _replaced(terms, r"\b([Rr]e)-([^e])", r"\1~\2")
    for _ in range(2):  # matches do not overlap, which would leave one in "a-b-c"
        terms = _replaced(terms, r"([\pL.'])(?:[-‐–] ?|, )([\pL\d])|(\d)[-‐–](\pL)", r"\1\3 \2\4")
    return terms


def run_together(spaced: pa.Array) -> pa.Array:
    """Without spaces and apostrophes, and without the full stops of abbreviations."""
    terms = _replaced(spaced, r"(\d) (\d)", r"\1~\2")
    terms = _replaced(terms, r"(\pL)\.", r"\1")
    return _with_each_replaced(terms, {" ": "", "'": ""})


def without_possessives(spaced: pa.Array) -> pa.Array:
    return _replaced(spaced, r"'s\b", "")


def americanised(spaced: pa.Array) -> pa.Array:
    offsets, words, numbers = _split(spaced)
    is_british = pc.match_substring_regex(words, "|".join(_BRITISH))
    changed = words.filter(is_british)
    for british, american in _BRITISH.items():
        changed = pc.replace_substring_regex(changed, british, american)
    return _joined(offsets, pc.replace_with_mask(words, is_british, changed).take(numbers))


def in_singular(spaced: pa.Array) -> pa.Array:
    """A word changes if one of the terms has its singular, and it is no noun in its own right, as "glasses" is."""
    offsets, words, numbers = _split(spaced)
    singulars = singulars_among(words, lemmas())
    return _joined(offsets, words.take(np.where(singulars >= 0, singulars, np.arange(len(words)))[numbers]))


def first_and_last_words(spaced: pa.Array) -> tuple[pa.Array, pa.Array]:
    """Null for a term of one word."""
    words = pc.extract_regex(spaced, r"^(?P<first>[^ ]+) (?:.* )?(?P<last>[^ ]+)$")
    return pc.struct_field(words, "first"), pc.struct_field(words, "last")


def initials(spaced: pa.Array) -> pa.Array:
    """Of all but the words that only join others."""
    return pc.replace_substring_regex(
        _replaced(spaced, " (of|and|for|the|on|in|de)( the)? ", " "), r"([^ ])[^ ]* ?", r"\1"
    )


def _replaced(terms: pa.Array, pattern: str, replacement: str) -> pa.Array:
    """Searching is several times quicker than replacing, and few terms match."""
    matches = pc.match_substring_regex(terms, pattern)
    return pc.replace_with_mask(terms, matches, pc.replace_substring_regex(terms.filter(matches), pattern, replacement))


def _with_each_replaced(terms: pa.Array, replacements: dict[str, str]) -> pa.Array:
    for old, new in replacements.items():
        terms = pc.replace_substring(terms, old, new)
    return terms


def _split(spaced: pa.Array) -> tuple[pa.Array, pa.Array, np.ndarray]:
    """Where each term's words start, the distinct words in order, and the number of each word."""
    lists = pc.split_pattern(spaced, " ")
    words, numbers = intern_with_arrow([lists.values])
    return lists.offsets, words.cast(pa.string()), numbers


def _joined(offsets: pa.Array, words: pa.Array) -> pa.Array:
    return pc.binary_join(pa.ListArray.from_arrays(offsets, words), " ")
