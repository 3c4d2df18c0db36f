"""From a loaded graph and the user's options to a finished draft."""

from collections.abc import Sequence
from functools import cache

import torch
from torch import Tensor

from gpu_transit.compute.rows import take
from gpu_transit.events import quiet, stage
from gpu_transit.labelling.labels import Settled
from gpu_transit.scoring.recipe import Recipe
from gpu_transit.tasks.clean.beliefs import Beliefs
from gpu_transit.tasks.clean.draft import Draft
from gpu_transit.tasks.clean.merging import Merged, merge_variants
from gpu_transit.tasks.clean.standard import Standard
from gpu_transit.tasks.clean.steps import Shape, Strength, by_score, finish, sift, trust
from gpu_transit.tasks.clean.term_words import fragments
from gpu_transit.tasks.starting import Start
from gpu_transit.taxonomy.curation import Assumption, is_cleaned, with_kind
from gpu_transit.taxonomy.finding import all_named, known_term
from gpu_transit.taxonomy.graph import Taxonomy


def cleaned(
    started: Start, threshold: float, roots: Sequence[str], is_tree: bool, uses_wordnet: bool
) -> tuple[Draft, Merged]:
    source, recipe, *_ = started
    tops = source.hyponym.new_tensor([known_term(source, root) for root in roots]).long()
    settled = Settled.of(source, recipe.verdicts(source))
    if source.is_curated:
        return _of_curated(source, recipe, Shape(tops.unique(), is_tree), settled), Merged.unchanged(source)

    with stage("Merging spellings"):
        merged = merge_variants(source, settled)
    tops = take(merged.standing, tops).unique()
    vague = torch.cat([take(merged.standing, all_named(source, started.stop)), fragments(merged.graph)[0]])
    is_vague = (torch.bincount(vague, minlength=len(source.terms)) > 0).index_fill_(0, tops, False)
    standard = Standard.of(merged.graph, threshold, is_vague, started.options.get("broad", True))
    scorer = recipe.scorer(merged.graph)
    draft = sift(Beliefs(scorer), standard, uses_wordnet)
    finish(draft, Shape(tops, is_tree), by_score, scorer.settled)
    return draft, merged


def _of_curated(graph: Taxonomy, recipe: Recipe, shape: Shape, settled: Settled) -> Draft:
    """One that was cleaned before keeps what was found of its edges."""
    strength: Strength
    if is_cleaned(graph):
        strength = by_score
        draft = Draft(graph, graph.evidence["score"])
        draft.basis.copy_(graph.evidence["basis"])
    else:
        strength = _as_if_mined(graph, recipe)
        draft = Draft(graph, torch.ones_like(graph.count))
    trust(draft, strength, settled)
    finish(draft, shape, strength, settled)
    return draft


def _as_if_mined(graph: Taxonomy, recipe: Recipe) -> Strength:
    """A curated graph's edges all score 1. Only if some must be chosen among is it worth doubting them."""

    @cache
    def beliefs() -> Beliefs:
        with quiet():
            return Beliefs(recipe.scorer(with_kind(graph, Assumption(False, graph.origin.why_kind))))

    def strength(draft: Draft, links: Tensor) -> Tensor:
        return beliefs()(*draft.terms(links))

    return strength
