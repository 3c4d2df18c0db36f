"""Drift, seen from below: a hyponym stays under a class only if it is what that class is.

A hot dog is no animal, so it leaves "dog". Where a class has several senses, each hyponym takes the one that it fits.
"""

import torch
from torch import Tensor

from gpu_transit.compute.rows import Rows, take, where
from gpu_transit.tasks.clean.beliefs import Beliefs, means
from gpu_transit.tasks.clean.closure import reached_from
from gpu_transit.tasks.clean.draft import Adjacency, Basis, Draft, Fate, best_of_each
from gpu_transit.tasks.clean.standard import Standard

_PAIR_BYTES = 200


def place_under_senses(draft: Draft, links: Tensor, parents: Adjacency, beliefs: Beliefs, standard: Standard) -> None:
    """Move each of the kept `links` to the sense of its upper end that fits best, or drop it if none fits."""
    links = links[(take(draft.fate, links) == Fate.KEPT) & ~beliefs.scorer.settled.confirms(*draft.terms(links))]
    low, high = draft.ends(links)
    row, sense = draft.senses().follow(high)
    fit = _fits(draft, take(low, row), sense, parents.nodes, beliefs, standard)
    best = best_of_each(row, fit)
    draft.high[links] = take(sense, best)
    bars = standard.least_fit(take(draft.term, low), is_suggested=take(draft.basis, links) == Basis.WORDNET)
    draft.drop(links[take(fit, best) < bars], Fate.DRIFT)


def _fits(draft: Draft, low: Tensor, high: Tensor, parents: Rows, beliefs: Beliefs, standard: Standard) -> Tensor:
    """The mean score of each `low` for what it would inherit from its `high`.

    A class answers for all those ancestors, since its hyponyms get them too. A leaf is asked about the nearest.
    """
    device = draft.graph.device
    is_class = take(draft.hyponym_counts() > 0, low)
    fit = torch.empty_like(low, dtype=torch.float64)

    def ask(rows: Tensor, inherited: Rows, which: Tensor) -> None:
        def run(block: slice) -> Tensor:
            row, ancestor = inherited.follow(which[block])
            chances = beliefs(take(draft.term, take(low, take(rows[block], row))), take(draft.term, ancestor))
            return means(row, chances, block.stop - block.start, if_none=standard.threshold)

        fit[rows] = torch.cat(list(device.blocks(inherited.lengths(which) + 1, _PAIR_BYTES, run)))

    leaves = where(~is_class)
    ask(leaves, parents, take(high, leaves))
    classes = where(is_class)
    distinct, which = take(high, classes).unique(return_inverse=True)
    for block, above in reached_from(device, parents, distinct):
        rows = where((which >= block.start) & (which < block.stop))
        ask(take(classes, rows), above, take(which, rows) - block.start)
    return fit
