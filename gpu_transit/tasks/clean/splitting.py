"""Give a term a further sense for hypernyms that belong to another meaning of it, as company does for apple."""

import torch
from torch import Tensor

from gpu_transit.compute.rows import search, take, where
from gpu_transit.tasks.clean.beliefs import EVEN, Beliefs
from gpu_transit.tasks.clean.draft import Draft, Fate, best_of_each
from gpu_transit.tasks.clean.inheritance import Drift
from gpu_transit.tasks.clean.standard import Standard

_FURTHER_SENSES = 2
_LEAST_SHARE = 0.1  # of the counts from a term, for the edge that names a sense


def split_senses(draft: Draft, drift: Drift, beliefs: Beliefs, standard: Standard) -> None:
    """Bring back, in another sense, the sure links that the hyponyms deny, if they are unrelated to those kept."""
    links = drift.links[(take(draft.score, drift.links) >= standard.least_for_a_sense) & (drift.inherited < EVEN)]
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
    return (beliefs.either_way(one, other) >= EVEN) | (one == other)
