"""Drift, seen from above: a class keeps only the hypernyms that its hyponyms inherit.

Scientist → profession is sound, and yet no scientist is a profession. A sample of the hyponyms, the *witnesses*, tells.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from gpu_transit.compute.exact import uniform
from gpu_transit.compute.rows import Rows, pack, search, take, where
from gpu_transit.tasks.clean.beliefs import EVEN, Beliefs, means
from gpu_transit.tasks.clean.draft import Draft, Fate, best_of_each
from gpu_transit.tasks.clean.standard import Standard
from gpu_transit.tasks.clean.term_words import compounds

_WITNESSES = 10  # for a class
_MENTION_WEIGHT = 2  # of a link's own mention, against one hyponym
_CLEAR = 0.7  # the chance from which a hypernym is plainly inherited, or plainly related to another
_OVERWHELMING = 20  # times as many mentions


class Drift(NamedTuple):
    links: Tensor
    inherited: Tensor
    """[links] The mean score of each for the witnesses of its lower end."""


def drop_drifting(draft: Draft, links: Tensor, beliefs: Beliefs, standard: Standard) -> Drift:
    """Drop those of the `links` that are not inherited.

    Where the hyponyms are cheaper to lose than the link, it stays, and they go later as misfits. So one stray
    kiev → ukraine does not stop Ukraine from being a country.
    """
    down = draft.down()
    low = take(draft.low, links)
    heirs = down.nodes.lengths(low)
    mentions = draft.mentions(links)
    is_disputable = mentions < _OVERWHELMING * take(down.nodes.sums(draft.mentions(down.links).clamp_(min=1)), low)
    is_open = (take(draft.fate, links) == Fate.KEPT) & ~beliefs.scorer.settled.confirms(*draft.terms(links))
    rows = where(is_disputable & is_open)
    links, heirs, mentions = (take(column, rows) for column in (links, heirs, mentions))

    inherited = _inherited(draft, links, _sample(down.nodes), beliefs, mentions > heirs)
    at_stake = heirs * (heirs / (heirs + _MENTION_WEIGHT * mentions))
    drifts = where(inherited < standard.least_inherited(at_stake))
    draft.drop(take(links, drifts), Fate.DRIFT)
    return Drift(take(links, drifts), take(inherited, drifts))


def _inherited(draft: Draft, links: Tensor, witnesses: Rows, beliefs: Beliefs, is_well_stated: Tensor) -> Tensor:
    """[links] The witnesses' mean score.

    Witnesses of several senses would agree on nothing, so they count only if they accept their class's likeliest
    hypernym. Compounds may be odd, as "hot dog" is, so they cannot speak against a link that `is_well_stated`, nor
    against all of a class's links at once.
    """
    low, high = draft.ends(links)
    classes = witnesses.owners()
    hyponyms = take(draft.term, witnesses.columns)
    is_compound = search(compounds(draft.graph), pack(hyponyms, take(draft.term, classes))) >= 0
    row, witness = witnesses.entries(low)
    chances = beliefs(take(hyponyms, witness), take(draft.term, take(high, row)))

    of_all = means(row, chances, len(links), if_none=0)
    likeliest = best_of_each(low, of_all)
    is_likeliest = torch.zeros_like(links, dtype=torch.bool).index_fill_(0, likeliest, True)
    is_member = torch.zeros_like(is_compound)
    is_member[witness[take(is_likeliest, row) & (chances >= EVEN)]] = True
    by_member = take(is_member, witness)
    counted = by_member & ~(take(is_compound, witness) & take(is_well_stated, row))
    of_members = means(row[by_member], chances[by_member], len(links), if_none=1)
    inherited = means(row[counted], chances[counted], len(links), if_none=1)

    has_members = torch.bincount(classes[is_member], minlength=draft.nodes) > 0
    has_plain_witnesses = torch.bincount(classes[~is_compound], minlength=draft.nodes) > 0
    inherited = torch.where(take(has_plain_witnesses & ~has_members, low), of_all, inherited)

    # A witness is read with its class, so "granny smith" passes for a company, if less well than for a fruit.
    # So a hypernym that is unrelated to the likeliest must be plainly inherited.
    rival = take(high, take(likeliest, low.unique(return_inverse=True)[1]))
    doubtful = where((of_members < _CLEAR) & (high != rival))
    chance = beliefs.either_way(take(draft.term, take(high, doubtful)), take(draft.term, take(rival, doubtful)))
    return inherited.index_fill_(0, doubtful[chance < _CLEAR], 0)


def _sample(below: Rows) -> Rows:
    """A few entries of each row, by a draw that depends on nothing but the two nodes."""
    owner = below.owners()
    luck = (uniform(pack(owner, below.columns), seed=0) * 2**31).long()
    order = pack(owner, luck).argsort(stable=True)
    rank = torch.arange(len(order), device=order.device) - take(below.offsets, owner)
    return below.keep(torch.zeros_like(owner, dtype=torch.bool).index_fill_(0, order[rank < _WITNESSES], True))
