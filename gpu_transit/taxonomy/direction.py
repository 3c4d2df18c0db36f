"""Tell from WordNet which column of an unlabelled file holds the hypernyms."""

import torch
from torch import Tensor

from gpu_transit.compute.rows import pack, search, take, unpack
from gpu_transit.errors import InputError
from gpu_transit.events import log
from gpu_transit.lexicon.wordnet import wordnet

_SAMPLE = 2000
_LEAD = 3  # the winner needs this many more pairs than the loser, and this many times as many


def is_reversed(first: Tensor, second: Tensor, name: str) -> bool:
    """Whether the first column holds the hypernyms. The arguments are each row's two lemmas, or -1."""
    pairs = pack(first, second)[(first >= 0) & (second >= 0) & (first != second)].unique().cpu()
    first, second = unpack(pairs[:: len(pairs) // _SAMPLE + 1])
    up, down = _is_below(first, second), _is_below(second, first)
    forward, backward = int((up & ~down).sum()), int((down & ~up).sum())
    loser, winner = sorted([forward, backward])
    if winner < max(loser + _LEAD, loser * _LEAD):
        raise InputError(
            f"{name} has no header, and WordNet cannot tell which column holds the hypernyms ({forward} pairs "
            f"say the second, {backward} the first). Pass --columns hyponym,hypernym,count or "
            "--columns hypernym,hyponym,count, leaving out count if there is none."
        )
    log.info(
        f"{name}: hypernyms are in the {'first' if backward > forward else 'second'} column, "
        f"going by WordNet ({winner:,} sampled pairs to {loser:,})."
    )
    return backward > forward


def _is_below(low: Tensor, high: Tensor) -> Tensor:
    pair, ancestor, _ = wordnet().ancestors(low)
    owner, sense = wordnet().senses.follow(high)
    found = search(pack(pair, ancestor), pack(owner, sense)) >= 0
    return torch.bincount(take(owner, found.nonzero()[:, 0]), minlength=len(low)) > 0
