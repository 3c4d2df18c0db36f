"""The noun phrases of a sentence."""

import re
from typing import NamedTuple

from gpu_transit.discovery.sentences import token_spans
from gpu_transit.discovery.tagger import settle, tagger
from gpu_transit.lexicon.english import english

_MAX_TITLE = 12  # tokens in quotation marks that can still be one name
_MAX_WORDS = 8
_NAME_LINKS = {
    "de",
    "da",
    "del",
    "della",
    "di",
    "du",
    "van",
    "von",
    "der",
    "den",
    "la",
    "le",
    "bin",
    "ibn",
    "al",
    "y",
    "&",
    "upon",
}
_POINTERS = frozenset(
    "other various different several certain numerous many more most multiple additional further such similar related "
    "own same respective specific particular well-known notable".split()
)

_MODIFIER = r"(?:R{0,2}J(?:,?C(?=R?J)|,(?=J))?|[NSPL]'?|#)"
_PHRASE = re.compile(
    rf"(?P<determiners>D{{0,2}}[DA])?(?P<words>{_MODIFIER}{{0,{_MAX_WORDS + 3}}}[NSPL](?:(?<=[PLN])#(?![NSJ]))?)"
)
# An adjective that stands where a list needs a noun: "such as Finnish", "and other chemicals".
_HEADLESS = re.compile(r"(?<=[DAK,NJ])J(?=[.)(;:KOBMWV]|$|,[NSPLDAC])")


class Phrase(NamedTuple):
    """Token positions: `first` includes the determiners, `start` does not."""

    first: int
    start: int
    stop: int
    head: int


class Sentence:
    """Tokens, one tag letter each, and noun phrases by where they begin and end."""

    def __init__(self, text: str) -> None:
        self.text, self.spans = text, token_spans(text)
        self.tokens = [text[start:stop] for start, stop in self.spans]
        self._letters = tagger().first_letters(self.tokens)
        if '"' in self._letters:
            self._resolve_quotes()
        self.lowered = [token.lower() for token in self.tokens]
        self.tags = ""
        self.beginning: dict[int, Phrase] = {}
        self.ending: dict[int, Phrase] = {}

    def analyse(self, cues: list[tuple[int, int]]) -> "Sentence":
        """Tag and chunk. Knowing the token ranges of the cues helps, since noun phrases stand beside them."""
        letters = self._letters
        for start, stop in cues:
            letters[start:stop] = "K" * (stop - start)
        self._join_names()
        self.tags = _HEADLESS.sub(self._noun_if_it_can_be, settle("".join(letters)))
        for match in _PHRASE.finditer(self.tags):
            start, stop = match.span("words")
            phrase = Phrase(match.start(), start, stop, stop - 1 - (self.tags[stop - 1] == "#"))
            self.beginning[phrase.first] = self.ending[stop] = phrase
        return self

    def tag(self, position: int) -> str:
        """A full stop beyond either end."""
        return self.tags[position] if 0 <= position < len(self.tags) else "."

    def is_name(self, phrase: Phrase) -> bool:
        return self.tags[phrase.head] in "PL"

    def span(self, phrase: Phrase) -> tuple[int, int]:
        return self.spans[phrase.start][0], self.spans[phrase.stop - 1][1]

    def spell(self, phrase: Phrase, as_class: bool = False) -> str:
        """The phrase's text with its head in the singular. A name is left alone, unless it is a class."""
        (start, stop), (left, right), head = self.span(phrase), self.spans[phrase.head], self.tokens[phrase.head]
        if self.tags[phrase.head] == "S" or (as_class and self.tags[phrase.head] == "L"):
            singular = head[:-1] if head[:-1].isupper() and head[-1] == "s" else english().singular(head.lower())
            head = head[: len(singular)] if head.lower().startswith(singular) else singular
        return " ".join((self.text[start:left] + head + self.text[right:stop]).translate(_UNQUOTED).split())

    def trimmed(self, phrase: Phrase, as_class: bool = False) -> Phrase:
        """Without what only points, counts or owns ("several other"), and without a title ("the poet Keats")."""
        start, head, tags, words = max(phrase.start, phrase.head + 1 - _MAX_WORDS), phrase.head, self.tags, self.lowered
        cuts = [start]
        for i in range(start, head):
            owner = tags[i] == "'" and (as_class or tags[i - 1] in "NS")
            title = (
                tags[i] in "NS"
                and tags[head] == "P"
                and set(tags[i + 1 : head]) <= {"P"}
                and not self.tokens[head].isupper()
            )
            # A noun before an adjective is rarely part of the phrase: mostly it is a verb that was missed.
            stray = as_class and (tags[i] == "," or (tags[i] in "NS#" and tags[i + 1] in "J#") or tags[i] == "#")
            stray |= (
                as_class
                and i == phrase.first
                and words[i].endswith("ing")
                and self.tag(i - 1) in ",I"
                and not english().uses(words[i]).noun
            )
            if owner or title or stray or (words[i] == "other" and tags[i] == "J"):
                cuts.append(i + 1)
        start = cuts[-1]
        while start < head and not english().is_noun(self.spell(phrase._replace(start=start)).lower()):
            counts = tags[start] in "#R" and tags[start + 1] not in "PL"
            if not (
                counts
                or tags[start] in ",C'"
                or self.tokens[start] == "The"
                or (tags[start] != "P" and words[start] in _POINTERS)
            ):
                break
            start += 1
        return phrase._replace(start=start)

    def _noun_if_it_can_be(self, match: re.Match[str]) -> str:
        uses = english().uses(self.lowered[match.start()])
        return "N" if uses.noun * 3 > uses.adjective or not any(uses) else "J"

    def _resolve_quotes(self) -> None:
        """A short quotation with a capital is a title, and so one name. Other quotation marks go."""
        letters, tokens = self._letters, self.tokens
        marks = [i for i, letter in enumerate(letters) if letter == '"' and tokens[i] in '"“”']
        for left, right in zip(marks[::2], marks[1::2], strict=False):
            right -= letters[right - 1] in ",."
            if (
                1 < right - left <= _MAX_TITLE
                and left > 0
                and tokens[left + 1][0].isupper()
                and "," not in tokens[left:right]
            ):
                letters[left + 1 : right] = "P" * (right - left - 1)
        for i, letter in enumerate(letters):
            if (
                letter == '"'
                and tokens[i] in "'’"
                and i
                and tokens[i - 1][-1] == "s"
                and self.spans[i - 1][1] == self.spans[i][0]
            ):
                letters[i] = "'"
        kept = [i for i, letter in enumerate(letters) if letter != '"']
        self.spans, self.tokens, self._letters = ([column[i] for i in kept] for column in (self.spans, tokens, letters))  # type: ignore[assignment]

    def _join_names(self) -> None:
        """Mark WordNet's compounds as nouns, and the small words inside "Bank of England", "Leonardo da Vinci" and "rock and roll"."""
        letters, words = self._letters, self.lowered
        for i in range(1, len(letters)):
            if (
                letters[i - 1] in "NSJRnvgGeE"
                and letters[i] in "NSnvszg"
                and not {letters[i - 1], letters[i]} <= {"N", "S", "J"}
            ):
                last = english().singular(words[i]) if letters[i] in "Ssz" else words[i]
                if english().is_noun(f"{words[i - 1]} {last}"):  # "arms race", "shift register"
                    letters[i - 1 : i + 1] = ("J" if letters[i - 1] in "JRGeE" else "N") + (
                        "S" if letters[i] in "Ssz" else "N"
                    )
        for i in range(1, len(letters) - 1):
            if letters[i - 1] in "PL":
                after = i + 1 + (words[i + 1] == "the" and i + 2 < len(letters))
                if letters[after] in "PL" and (
                    (words[i] == "of" and self._takes_of(i - 1))
                    or words[i] in _NAME_LINKS
                    or (words[i] == "the" and self.tokens[i + 1] in ("Great", "Elder", "Younger"))
                ):
                    letters[i:after] = "P" * (after - i)
            if words[i] == "and" and letters[i] == "C" and english().is_noun(f"{words[i - 1]} and {words[i + 1]}"):
                letters[i - 1 : i + 2] = "PPP" if letters[i + 1] in "PL" else "NNN"

    def _takes_of(self, position: int) -> bool:
        return self._letters[position] == "P" or self._letters[position - 1] in "PLD"


_UNQUOTED = str.maketrans("", "", '"“”')


def noun_phrases(text: str) -> tuple[Sentence, list[Phrase]]:
    """Every simple noun phrase of a whole sentence."""
    sentence = Sentence(text).analyse([])
    return sentence, [sentence.trimmed(phrase) for phrase in sentence.beginning.values()]
