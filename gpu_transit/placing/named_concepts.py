"""The concepts that a term's name and definition mention, and where."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from gpu_transit.placing.entries import Entry, plain_name, stems

MENTIONS = (
    *("ends the name", "in the name", "share of the name", "same head"),
    *("ends the genus", "in the genus", "in the gloss", "early in the gloss", "longest there"),
)

_LONGEST_NAME = 8  # words
_GLOSS_WORDS = 60
_MOST_NAMESAKES = 8


class Mentions:
    def __init__(self, concepts: Sequence[Entry]) -> None:
        self._named: defaultdict[tuple[str, ...], list[int]] = defaultdict(list)
        self._headed: defaultdict[tuple[str, ...], list[int]] = defaultdict(list)
        self._spelled: defaultdict[str, list[int]] = defaultdict(list)
        self._concepts = concepts
        for number, concept in enumerate(concepts):
            for spelling in dict.fromkeys(map(plain_name, (concept.title, *concept.synonyms))):
                self._spelled[spelling].append(number)
            for name in dict.fromkeys(map(stems, (concept.title, *concept.synonyms))):
                self._named[name].append(number)
            self._headed[stems(concept.title)[-1:]].append(number)

    def like(self, term: Entry) -> list[int]:
        """The concepts that have its name, or have it as a synonym, in the singular or the plural. Exact ones first."""
        found = self._spelled.get(plain_name(term.title), [])[:_MOST_NAMESAKES]
        return sorted(found, key=lambda number: self._concepts[number].name not in (term.name, term.title))

    def namesakes(self, terms: Sequence[Entry]) -> np.ndarray:
        """[2, pairs] Each term with the concepts that are called just as it is, none of which is its parent."""
        pairs = [
            (row, number)
            for row, term in enumerate(terms)
            for number in self._named.get(stems(term.title), [])
            if self._concepts[number].title == term.title
        ]
        return np.array(pairs, np.int64).reshape(len(pairs), 2).T.copy()

    def of(self, terms: Sequence[Entry]) -> tuple[np.ndarray, np.ndarray]:
        """[mentions, 3] The term, the concept and which of `MENTIONS` it is; and each one's value, up to 1."""
        found = [
            (row, concept, MENTIONS.index(kind), value)
            for row, term in enumerate(terms)
            for concepts, kind, value in self._of_one(term)
            for concept in concepts[:_MOST_NAMESAKES]
        ]
        table = np.array(found, float).reshape(len(found), 4)
        return table[:, :3].astype(np.int64), table[:, 3].astype(np.float32)

    def _of_one(self, term: Entry) -> Iterator[tuple[list[int], str, float]]:
        name = stems(term.title)
        for concepts, start, stop in self._spans(name):
            yield concepts, "ends the name" if stop == len(name) else "in the name", 1
            yield concepts, "share of the name", (stop - start) / len(name)
        if len(headed := self._headed.get(name[-1:], [])) <= _MOST_NAMESAKES:
            yield headed, "same head", 1 / max(len(headed), 1)

        gloss = stems(term.gloss)[:_GLOSS_WORDS]
        genus = len(stems(term.genus))
        reached = 0
        for concepts, start, stop in self._spans(gloss):
            yield concepts, "in the gloss", 1
            yield concepts, "early in the gloss", 1 / (1 + start / 2)
            if stop <= genus:
                yield concepts, "ends the genus" if stop == genus else "in the genus", 1
            if stop > reached:
                yield concepts, "longest there", 1
                reached = stop

    def _spans(self, words: tuple[str, ...]) -> Iterator[tuple[list[int], int, int]]:
        """From the left, and the longest first."""
        for start in range(len(words)):
            for stop in range(min(start + _LONGEST_NAME, len(words)), start, -1):
                if concepts := self._named.get(words[start:stop]):
                    yield concepts, start, stop
