"""Drift, seen from above: a class keeps only the hypernyms that its hyponyms inherit.

Scientist → profession is sound, and yet no scientist is a profession. Such a link is cut or, if it belongs to another
meaning of the word, as apple → company does, it goes to a sense of its own.
"""

import torch
from torch import Tensor

from gpu_transit.compute.exact import uniform
from gpu_transit.compute.rows import Rows, pack, search, take, where
from gpu_transit.tasks.clean.beliefs import Beliefs, means
from gpu_transit.tasks.clean.draft import Draft, Fate, best_of_each
from gpu_transit.tasks.clean.standard import Standard

_WITNESSES = 10  # for a class
_EVEN = 0.5
_FURTHER_SENSES = 2
_LEAST_SHARE = 0.1  # of the counts from a term, for the edge that names a sense


def drifting_links(draft: Draft, links: Tensor, beliefs: Beliefs, standard: Standard) -> Tensor:
    """Those of the kept `links` that do not hold for a sample of the hyponyms of their lower end, its *witnesses*.

    Witnesses of several senses would agree on nothing. So they count only if they accept the likeliest hypernym.
    """
    witnesses, hyponyms = _witnesses(draft)
    links = links[(take(draft.fate, links) == Fate.KEPT) & (take(hyponyms, take(draft.low, links)) > 0)]
    low, high = draft.ends(links)
    row, witness = witnesses.entries(low)
    chances = beliefs(take(draft.term, take(witnesses.columns, witness)), take(draft.term, take(high, row)))

    is_likeliest = torch.zeros_like(links, dtype=torch.bool)
    is_likeliest[best_of_each(low, means(row, chances, len(links), if_none=0))] = True
    counts = torch.zeros_like(witnesses.columns, dtype=torch.bool)
    counts[witness[take(is_likeliest, row) & (chances >= _EVEN)]] = True
    counted = where(take(counts, witness))
    inherited = means(take(row, counted), take(chances, counted), len(links), if_none=0)

    heirs = take(hyponyms, low)
    with_own = (take(draft.score, links) + heirs * inherited) / (1 + heirs)
    return links[(with_own < standard.inherited) & ~beliefs.scorer.settled.confirms(*draft.terms(links))]


def split_senses(draft: Draft, drifting: Tensor, beliefs: Beliefs, standard: Standard) -> None:
    """Drop the `drifting` links, but for sure ones that are unrelated to all that their term keeps."""
    draft.drop(drifting, Fate.DRIFT)
    links = drifting[take(draft.score, drifting) >= standard.added]
    low, high = draft.ends(links)
    row, kept_parent = draft.up().nodes.follow(low)
    is_related = _are_related(beliefs, take(high, row), kept_parent)
    links = links[torch.bincount(row[is_related], minlength=len(links)) == 0]

    stated_of = draft.graph.sum_up(draft.graph.count)
    for _ in range(_FURTHER_SENSES):
        low, high = draft.ends(links)
        share = draft.counts(links) / take(stated_of, low).clamp(min=1e-300)
        naming = best_of_each(low, share)
        naming = naming[take(share, naming) >= _LEAST_SHARE]
        terms, qualifiers = take(low, naming), take(high, naming)
        senses = draft.add_senses(terms, qualifiers)

        sense = search(terms, low)
        rows = where(sense >= 0)
        rows = rows[_are_related(beliefs, take(high, rows), take(qualifiers, take(sense, rows)))]
        draft.low[links[rows]] = take(senses, take(sense, rows))
        draft.fate[links[rows]] = Fate.KEPT
        links = links[take(draft.fate, links) != Fate.KEPT]


def _are_related(beliefs: Beliefs, one: Tensor, other: Tensor) -> Tensor:
    """Whether either class is likely the other, or a kind of it."""
    chances = beliefs(torch.cat([one, other]), torch.cat([other, one])).view(2, len(one))
    return (chances.amax(0) >= _EVEN) | (one == other)


def _witnesses(draft: Draft) -> tuple[Rows, Tensor]:
    """A seeded sample of each node's hyponyms, and how many it has in all."""
    below = draft.down().nodes
    owner = below.owners()
    luck = (uniform(pack(owner, below.columns), seed=0) * 2**31).long()
    order = pack(owner, luck).argsort(stable=True)
    rank = torch.arange(len(order), device=order.device) - take(below.offsets, owner)
    is_drawn = torch.zeros_like(owner, dtype=torch.bool).index_fill_(0, order[rank < _WITNESSES], True)
    return below.keep(is_drawn), below.lengths()
