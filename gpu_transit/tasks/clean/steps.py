"""The order of the steps, for a mined graph and for a curated one."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from gpu_transit.compute.rows import take, where
from gpu_transit.events import stage
from gpu_transit.labelling.labels import Settled
from gpu_transit.tasks.clean.beliefs import Beliefs
from gpu_transit.tasks.clean.binding import cut_rejected, link_confirmed, restore_confirmed
from gpu_transit.tasks.clean.breaking import break_cycles, links_on_cycles
from gpu_transit.tasks.clean.closure import implied_links, reaches
from gpu_transit.tasks.clean.draft import Draft, Fate
from gpu_transit.tasks.clean.far_drift import drop_far_drifting
from gpu_transit.tasks.clean.inheritance import drop_drifting
from gpu_transit.tasks.clean.misfits import place_under_senses
from gpu_transit.tasks.clean.proposing import link_by_wordnet, link_to_heads, reattach
from gpu_transit.tasks.clean.shaping import forking_links, keep_branches, keep_one_parent
from gpu_transit.tasks.clean.soundness import drop_unsound
from gpu_transit.tasks.clean.splitting import split_senses
from gpu_transit.tasks.clean.standard import Standard

Strength = Callable[[Draft, Tensor], Tensor]
"""How sure some links are, for choosing among them."""


class Shape(NamedTuple):
    roots: Tensor
    """Terms. With none, every branch is kept."""
    is_tree: bool


def by_score(draft: Draft, links: Tensor) -> Tensor:
    return take(draft.score, links)


def sift(beliefs: Beliefs, standard: Standard, uses_wordnet: bool) -> Draft:
    """From a mined graph to links that have no cycle, and along which the meaning lasts."""
    graph = beliefs.scorer.graph
    settled = beliefs.scorer.settled
    with stage("Scoring edges"):
        draft = Draft(graph, beliefs(graph.hyponym, graph.hypernym))
        drop_unsound(draft, draft.kept(), beliefs.scorer, standard)
        link_confirmed(draft, settled)
        link_to_heads(draft, beliefs, standard)
    with stage("Stopping drift"):
        split_senses(draft, drop_drifting(draft, draft.kept(), beliefs, standard), beliefs, standard)
        _break_cycles(draft, by_score, settled)
        cut_rejected(draft, settled)
        parents = draft.up(_needed_links(draft))
        place_under_senses(draft, draft.kept(), parents, beliefs, standard)
    with stage("Reattaching"):
        added = reattach(draft, parents, beliefs, standard)
        if uses_wordnet:
            added = torch.cat([added, link_by_wordnet(draft, beliefs, standard)])
        drop_drifting(draft, added, beliefs, standard)
        place_under_senses(draft, added, parents, beliefs, standard)
        _break_cycles(draft, by_score, settled)
        drop_far_drifting(draft, draft.down(_needed_links(draft)).nodes, beliefs, standard)
    return draft


def trust(draft: Draft, strength: Strength, settled: Settled) -> None:
    """The same for a curated graph, whose edges go only for a cycle or a label."""
    links = draft.kept()
    draft.drop(links[settled.rejects(*draft.terms(links))], Fate.LABELLED_NO)
    link_confirmed(draft, settled)
    _break_cycles(draft, strength, settled)


def finish(draft: Draft, shape: Shape, strength: Strength, settled: Settled) -> None:
    """Obey the labels and the shape, and leave out what a path implies."""
    with stage("Shaping"):
        cut_rejected(draft, settled)
        allowed = _keep_branches(draft, shape.roots)
        implied = implied_links(draft)
        draft.drop(implied, Fate.IMPLIED)
        if shape.is_tree:
            links = forking_links(draft)
            keep_one_parent(draft, links, _merit(draft, links, strength, settled))
            draft.fate[implied[~reaches(draft, *draft.ends(implied))]] = Fate.ANOTHER_PARENT
        while restore_confirmed(draft, settled, allowed):
            cut_rejected(draft, settled)
            allowed = _keep_branches(draft, shape.roots)


def _break_cycles(draft: Draft, strength: Strength, settled: Settled) -> None:
    links = links_on_cycles(draft)
    if len(links):
        break_cycles(draft, links, strength(draft, links) + settled.confirms(*draft.terms(links)))


def _needed_links(draft: Draft) -> Tensor:
    """The kept ones that no path implies."""
    return where((draft.fate == Fate.KEPT).index_fill_(0, implied_links(draft), False))


def _keep_branches(draft: Draft, roots: Tensor) -> Tensor:
    return keep_branches(draft, roots) if len(roots) else torch.ones_like(draft.term, dtype=torch.bool)


def _merit(draft: Draft, links: Tensor, strength: Strength, settled: Settled) -> Tensor:
    """A parent is the better for being sure, and for being one that many terms are filed under."""
    if not len(links):
        return draft.score[:0]
    siblings = take(draft.hyponym_counts(), take(draft.high, links))
    merit = strength(draft, links) ** 4 * (1 + draft.counts(links)).sqrt() * (1 + siblings).double().sqrt().sqrt()
    return merit.masked_fill_(settled.confirms(*draft.terms(links)), torch.inf)
