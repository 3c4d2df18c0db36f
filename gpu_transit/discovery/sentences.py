"""Sentences and tokens, found around one position without reading the rest of the document."""

import re
from collections.abc import Iterator
from functools import lru_cache

from nltk.tokenize import RegexpTokenizer
from nltk.tokenize.punkt import PunktParameters, PunktSentenceTokenizer

REACH = 1500
"""Characters. A sentence is cut this far from a cue, which keeps the work linear on text that never ends one."""

_TITLES = "mr mrs ms dr prof st mt ft jr sr gen col lt sgt capt gov sen rep rev inc corp co ltd bros".split()
_ABBREVIATIONS = (
    _TITLES
    + (
        "vs etc approx ca cf fig no vol pp al sp spp var subsp jan feb aug sept oct nov dec e.g i.e u.s u.k u.n d.c ph.d a.m p.m"
    ).split()
)
_OPENERS = (
    "the a an in on at it its he she they we this that these those there his her their however but and as for "
    "some many most other when while if although after before since during by with from such both each one"
).split()

# A full stop, a blank line, or a bullet. One line break is none of these.
_BREAK = re.compile(r"""[.!?]["'”’)\]]*\s+(?=[^a-z\s])|\n[ \t\r]*\n\s*|(?:\n| {2})\s{0,40}[-*•] +|[。！？]""")
_WORD_BEFORE = re.compile(r"[\w.]{1,12}\Z")
_WORD_AFTER = re.compile(r"\w{0,12}")

_LETTER = r"[\w\u0300-\u036f]"
_TOKENS = RegexpTokenizer(
    rf"""(?x)
      [a-z]+(?=[ ,])                                    # most words, quickly
    | (?:[A-Za-z]\.){{2,}}(?!\w)                        # U.S.
    | [A-Z]\.(?=\s+[A-Z])                               # an initial
    | (?:{"|".join(word.capitalize() for word in _TITLES)}|etc|vs)\.
    | ['’]s\b
    | \d+(?:[.,]\d+)+(?:%|(?:-\w+)*)
    | (?:(?<!\S)\.(?=[A-Z]{{2}}))?{_LETTER}+(?:(?:[-–/&.+]|['’](?!s\b)){_LETTER}+)*(?:\+\+?|\#|%)?   # Node.js, C++, AT&T
    | --+ | \S
    """
)


def _punkt() -> PunktSentenceTokenizer:
    """Punkt with its knowledge given and not trained, so that no NLTK data is needed."""
    known = PunktParameters()
    known.abbrev_types.update(_ABBREVIATIONS)
    for word in _OPENERS:
        known.add_ortho_context(word, 1 << 5)  # seen in lower case inside a sentence
    return PunktSentenceTokenizer(known)


_PUNKT = _punkt()


@lru_cache(1 << 16)
def _ends_sentence(before: str, after: str) -> bool:
    return _PUNKT.text_contains_sentbreak(f"{before}. {after or 'X'}")


def _breaks(text: str, start: int, stop: int) -> Iterator[tuple[int, int]]:
    """Where a sentence ends and where the next one starts."""
    for match in _BREAK.finditer(text, start, stop):
        at = match.start()
        if text[at] == "." and not (text[at - 7 : at].isalpha() and at >= 7):
            before, after = _WORD_BEFORE.search(text, max(at - 12, 0), at), _WORD_AFTER.match(text, match.end())
            if before and after and not before[0].isdigit() and not _ends_sentence(before[0], after[0]):
                continue
        yield at + len(match[0].rstrip()) * (not text[at].isspace()), match.end()


def sentence_around(text: str, position: int, floor: int = 0) -> tuple[int, int]:
    """The span of the sentence that holds `position`. It starts at `floor` or later."""
    start = None
    for reach in (200, REACH):
        earliest = max(position - reach, floor)
        start = max((begin for _, begin in _breaks(text, earliest, position + 1)), default=None)
        if start is not None or earliest == floor:
            break
    if start is None:
        start = earliest if earliest == floor else max(text.find(" ", earliest, position), earliest)
    limit = min(position + REACH, len(text))
    stop = next((end for end, _ in _breaks(text, position, limit)), None)
    if stop is None:
        stop = (
            limit if limit == len(text) else max(text.rfind(" ", position + REACH // 2, limit), position + REACH // 2)
        )
    return min(start, position), stop


def sentence_spans(text: str) -> Iterator[tuple[int, int]]:
    """Every sentence of a document."""
    start = 0
    for stop, following in (*_breaks(text, 0, len(text)), (len(text), 0)):
        yield from ((cut, min(cut + 2 * REACH, stop)) for cut in range(start, stop, 2 * REACH))
        start = following


def token_spans(sentence: str) -> list[tuple[int, int]]:
    return list(_TOKENS.span_tokenize(sentence))
