"""English words one at a time, for reading text: their parts of speech, singulars and classes. It needs no torch."""

from collections.abc import Callable
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from gpu_transit.lexicon.plurals import singular_of

_CACHED_SINGULARS = 1 << 17
_CACHED_CLASSES = 1 << 16
_COMMON_SENSES = 2


def wordnet_table(name: str, columns: list[str] | None = None) -> pa.Table:
    return pyarrow.parquet.ParquetFile(Path(__file__).with_name("data") / f"wordnet-{name}.parquet").read(columns)


@cache
def ordinary_words() -> pa.Array:
    """Sorted: those that WordNet has as something other than a name."""
    words = wordnet_table("words", ["word", "noun", "verb", "adjective"])
    is_ordinary = pc.greater(pc.max_element_wise(words["noun"], words["verb"], words["adjective"]), 0)
    return words["word"].filter(is_ordinary).combine_chunks()


class Uses(NamedTuple):
    """How often WordNet has a word in each role: its senses, and their counts in a tagged corpus."""

    noun: int = 0
    name: int = 0
    verb: int = 0
    adjective: int = 0


class Classes(NamedTuple):
    senses: frozenset[int]
    above: frozenset[int]
    """The senses and all their ancestors."""
    kinds: frozenset[int]
    """The lexicographer files of the commonest senses."""


_UNUSED = Uses()
_NO_CLASSES = Classes(frozenset(), frozenset(), frozenset())


class English:
    def __init__(self) -> None:
        words = wordnet_table("words")
        self._word_row = {word: row for row, word in enumerate(words["word"].to_pylist())}
        self._uses = np.stack([words[role].to_numpy() for role in Uses._fields], 1)

        irregular = words.select(["word", "singular"]).drop_null().to_pydict()
        self.irregular_plurals: dict[str, str] = dict(zip(irregular["word"], irregular["singular"], strict=True))
        self.irregular_plurals["bacteria"] = "bacterium"  # WordNet lists the plural as a lemma

        lemmas = wordnet_table("lemmas")
        self._lemma_row = {lemma: row for row, lemma in enumerate(lemmas["lemma"].to_pylist())}
        self._senses = _list_reader(lemmas["senses"])

        synsets = wordnet_table("synsets")
        self._ancestors = _list_reader(synsets["ancestors"])
        self._kind = synsets["kind"].to_numpy().tolist()

        self.singular = lru_cache(_CACHED_SINGULARS)(partial(singular_of, english=self))
        self.classes = lru_cache(_CACHED_CLASSES)(self._classes)

    def uses(self, word: str) -> Uses:
        row = self._word_row.get(word)
        return _UNUSED if row is None else Uses(*self._uses[row].tolist())

    def is_noun(self, phrase: str) -> bool:
        return phrase in self._lemma_row

    def _classes(self, lemma: str) -> Classes:
        row = self._lemma_row.get(lemma)
        if row is None:
            return _NO_CLASSES
        senses = self._senses(row)
        above = frozenset().union(*map(self._ancestors, senses))
        kinds = frozenset(self._kind[sense] for sense in senses[:_COMMON_SENSES])
        return Classes(frozenset(senses), above, kinds)


def _list_reader(column: pa.ChunkedArray) -> Callable[[int], list[int]]:
    """A function from a row to its list, which spares making a Python list of every row."""
    lists = column.combine_chunks()
    offsets = lists.offsets.to_numpy().tolist()
    values = lists.values.to_numpy()
    return lambda row: values[offsets[row] : offsets[row + 1]].tolist()


@cache
def english() -> English:
    return English()
