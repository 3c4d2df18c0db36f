"""Make the hierarchy obey the user's labels: a rejected pair cannot be reached, and a confirmed one can."""

import torch
from torch import Tensor

from gpu_transit.compute.rows import pack, search, take, unpack, where
from gpu_transit.labelling.labels import Settled
from gpu_transit.pairs.searching import Paths, levels
from gpu_transit.tasks.clean.closure import joins, reaches
from gpu_transit.tasks.clean.draft import Basis, Draft, Fate, best_of_each


def link_confirmed(draft: Draft, settled: Settled) -> None:
    a, c = unpack(settled.confirmed)
    new = where(draft.are_new(a, c))
    draft.add(take(a, new), take(c, new), draft.score.new_ones(len(new)), Basis.LABELLED)


def cut_rejected(draft: Draft, settled: Settled) -> None:
    """Each path between a rejected pair, in any senses, loses the link that the fewest true pairs depend on."""
    _, low, high = draft.pairs_of_senses(*unpack(settled.rejected))
    while len(links := _cheapest_links(draft, low, high, settled)):
        draft.drop(links, Fate.LABELLED_NO)


def restore_confirmed(draft: Draft, settled: Settled, allowed: Tensor) -> bool:
    """Give each confirmed pair that has been cut apart a sense of its own, which has no hyponyms to drift.

    That is how einstein → scientist and scientist → profession both hold, while einstein → profession does not.
    `allowed` are the [terms] that may be a parent. Returns whether there was any such pair.
    """
    a, c = unpack(settled.confirmed)
    broken = where(~joins(draft, a, c) & take(allowed, c) & (a != c))
    a, c = take(a, broken), take(c, broken)
    draft.add(draft.add_senses(a, c), c, draft.score.new_ones(len(a)), Basis.LABELLED)
    return bool(len(a))


def _cheapest_links(draft: Draft, low: Tensor, high: Tensor, settled: Settled) -> Tensor:
    """One on a shortest path of each pair that has a path."""
    joined = where(reaches(draft, low, high))
    if not len(joined):
        return joined
    up = draft.up()
    starts, start = take(low, joined).unique(return_inverse=True)
    paths = Paths.of(levels(draft.graph.device, up.nodes, starts))
    keys, rows = paths.best()
    at = take(rows, search(keys, pack(start, take(high, joined))))
    pair = torch.arange(len(at), device=at.device)
    pairs, links = [], []
    while len(at):
        before = take(paths.before, at)
        pairs.append(pair)
        links.append(take(up.links, up.nodes.find(take(paths.node, before), take(paths.node, at))))
        goes_on = take(paths.steps, before) > 0
        pair, at = pair[goes_on], before[goes_on]

    pair, link = torch.cat(pairs), torch.cat(links)
    hyponyms = take(draft.hyponym_counts(), take(draft.low, link))
    cost = take(draft.score, link) * (1 + hyponyms)
    # Of confirmed links the last must go, as it comes first here: a sense can take it over, and has no hyponyms.
    cost.masked_fill_(settled.confirms(*draft.terms(link)), torch.inf)
    return take(link, best_of_each(pair, -cost))
