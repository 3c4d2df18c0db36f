"""Tell from WordNet which end of a graph's edges is the hypernym."""

from typing import NamedTuple

from torch import Tensor

from gpu_transit.compute.rows import pack, take, unpack, where
from gpu_transit.errors import InputError
from gpu_transit.events import log
from gpu_transit.lexicon.wordnet import wordnet
from gpu_transit.taxonomy.request import ADD_HEADER, Reading

_SAMPLE = 2000
_BARELY_COVERED = 50  # WordNet knows less than one in so many terms
_LEAD = 3  # the winner needs this many more pairs than the loser, and this many times as many


class Agreement(NamedTuple):
    """Of a sample of edges, those that WordNet confirms as they are, and those that it has the other way round."""

    forward: int
    backward: int

    @staticmethod
    def of(lemma: Tensor, low: Tensor, high: Tensor) -> "Agreement":
        is_known = lemma >= 0
        known = where(take(is_known, low) & take(is_known, high))
        first = take(lemma, take(low, known))
        second = take(lemma, take(high, known))
        pairs = pack(first, second)[first != second].unique().cpu()
        first, second = unpack(pairs[:: len(pairs) // _SAMPLE + 1])
        up = wordnet().is_below(first, second)
        down = wordnet().is_below(second, first)
        return Agreement(int((up & ~down).sum()), int((down & ~up).sum()))

    @property
    def is_decisive(self) -> bool:
        return max(self) >= max(min(self) + _LEAD, min(self) * _LEAD)

    @property
    def is_reversed(self) -> bool:
        return self.is_decisive and self.backward > self.forward


def orient(name: str, reading: Reading, lemma: Tensor, low: Tensor, high: Tensor) -> tuple[Tensor, Tensor]:
    """The hyponyms and the hypernyms. If anything says which is which, `low` holds the hyponyms."""
    found = Agreement.of(lemma, low, high)
    if reading.direction:
        if reading.doubt and found.backward > found.forward:
            raise InputError(f"{name} {reading.doubt}.")
        if found.is_reversed:
            _object_to_direction(name, reading, found)
        return low, high
    if not found.is_decisive:
        raise _undecided(name, reading, found, lemma)
    column = "first" if found.is_reversed else "second"
    log.info(
        f"{name}: hypernyms are in the {column} column, "
        f"going by WordNet ({max(found):,} sampled pairs to {min(found):,})."
    )
    return (high, low) if found.is_reversed else (low, high)


def _object_to_direction(name: str, reading: Reading, found: Agreement) -> None:
    place = "--columns" if reading.takes_columns else name
    log.warning(
        f"{name} is probably read backwards: going by {reading.direction}, WordNet reverses {found.backward:,} "
        f"sampled edges and confirms {found.forward:,}. Swap hyponym and hypernym in {place}."
    )


def _undecided(name: str, reading: Reading, found: Agreement, lemma: Tensor) -> InputError:
    remedy = f"{ADD_HEADER}."
    if reading.takes_columns:
        remedy = (
            "Add a header, or pass --columns hyponym,hypernym,count or --columns hypernym,hyponym,count, "
            "leaving out count if there is none."
        )
        if int((lemma >= 0).sum()) < len(lemma) // _BARELY_COVERED:
            remedy += " WordNet hardly knows its terms, so `complete` will also need --labels."
    return InputError(
        f"{name} does not name its hyponyms and hypernyms, and WordNet cannot tell which is which ({found.forward} "
        f"pairs put the hypernym second, {found.backward} first). {remedy}"
    )
