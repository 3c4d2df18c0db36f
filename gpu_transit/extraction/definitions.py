"""Find where text defines an abbreviation: "long form (ABBR)" or "ABBR (long form)".

The alignment is that of Schwartz and Hearst 2003, "A simple algorithm for identifying abbreviation definitions in
biomedical text".
"""

import re
from collections.abc import Iterator

_REACH = 120  # characters before the bracket
_SHORT = r"(?=[\w.&-]{0,8}?[A-Z][\w.&-]{0,8}?[A-Z\d])[^\W_][\w.&-]{1,9}"
# It starts with the bracket and then looks back, which `re` scans for quickly.
_BRACKET = re.compile(
    rf"""(?x) \(
    (?: (?P<short>{_SHORT}) (?:\)|[;,][ ])
      | (?: (?<=[A-Z\d][ ]\() | (?<=[A-Z]s[ ]\() ) (?P<long>[^\W_][^(),;:]{{3,{_REACH}}}) \) )"""
)
_IS_SHORT = re.compile(_SHORT).fullmatch
_CLAUSE_BREAK = re.compile(r"[(),;:]|\n\s*\n")
_SPARE_WORDS = 5
_UNPUNCTUATED = str.maketrans("", "", ".&-_")


def find_definitions(text: str) -> Iterator[tuple[str, str]]:
    """Each abbreviation with its long form, as the text spells them."""
    for bracket in _BRACKET.finditer(text):
        at = bracket.start()
        before = text[max(at - _REACH, 0) : at].rstrip()
        if short := bracket["short"]:
            if long := _long_form(short, before):
                yield short, long
        elif before:
            short = before.rsplit(None, 1)[-1]
            if _IS_SHORT(short) and _long_form(short, bracket["long"]) == bracket["long"]:
                yield short, bracket["long"]


def without_plural(short: str) -> str:
    return short if short[-2].islower() else short.removesuffix("s")


def _long_form(short: str, words: str) -> str:
    """The ending of `words` that the abbreviation stands for, or nothing."""
    letters = without_plural(short).lower().translate(_UNPUNCTUATED)
    long = _by_initials(letters, words) or _by_letters(letters, words)
    most_words = min(len(short) + _SPARE_WORDS, 2 * len(short))
    long_words = long.split()
    is_plausible = len(long) > len(short) + 1 and len(long_words) <= most_words and short not in long_words
    return long if is_plausible and not _CLAUSE_BREAK.search(long) else ""


def _by_initials(letters: str, words: str) -> str:
    """It is tried first, as both letters of AA fit into the last word of "alopecia areata"."""
    last_words = words.rsplit(None, len(letters))[-len(letters) :]
    initials = "".join(word[0] for word in last_words)
    return " ".join(last_words) if initials.lower() == letters else ""


def _by_letters(letters: str, words: str) -> str:
    """The shortest ending that has the letters in order, with the first at a word's start."""
    lowered = words.lower()
    if len(lowered) != len(words):  # a few capitals have two characters in lower case
        return ""
    at = len(words)
    for letter in reversed(letters):
        at = lowered.rfind(letter, 0, at)
        if at < 0:
            return ""
    while at > 0 and lowered[at - 1].isalnum():
        at = lowered.rfind(letters[0], 0, at)
    is_cut_short = at > 0 and words[at - 1] == "-"  # "non-small cell carcinoma" is no small cell carcinoma
    return "" if at < 0 or is_cut_short else words[at:]
