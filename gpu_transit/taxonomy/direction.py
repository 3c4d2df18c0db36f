"""Tell from WordNet which column of an unlabelled file holds the hypernyms."""

from torch import Tensor

from gpu_transit.compute.rows import pack, unpack
from gpu_transit.errors import InputError
from gpu_transit.events import log
from gpu_transit.lexicon.wordnet import wordnet

_SAMPLE = 2000
_LEAD = 3  # the winner needs this many more pairs than the loser, and this many times as many


def is_reversed(first: Tensor, second: Tensor, name: str) -> bool:
    """Whether the first column holds the hypernyms. The arguments are each row's two lemmas, or -1."""
    pairs = pack(first, second)[(first >= 0) & (second >= 0) & (first != second)].unique().cpu()
    first, second = unpack(pairs[:: len(pairs) // _SAMPLE + 1])
    up, down = wordnet().is_below(first, second), wordnet().is_below(second, first)
    forward, backward = int((up & ~down).sum()), int((down & ~up).sum())
    loser, winner = sorted([forward, backward])
    if winner < max(loser + _LEAD, loser * _LEAD):
        raise InputError(
            f"{name} does not name its hyponyms and hypernyms, and WordNet cannot tell which is which ({forward} pairs "
            f"put the hypernym second, {backward} first). Add a header, or pass --columns hyponym,hypernym,count or "
            "--columns hypernym,hyponym,count, leaving out count if there is none."
        )
    log.info(
        f"{name}: hypernyms are in the {'first' if backward > forward else 'second'} column, "
        f"going by WordNet ({winner:,} sampled pairs to {loser:,})."
    )
    return backward > forward
