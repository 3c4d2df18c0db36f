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
    source, recipe, stop, options = started
    tops = source.hyponym.new_tensor([known_term(source, root) for root in roots]).long()
    settled = Settled.of(source, recipe.verdicts(source))

    strength: Strength = by_score
    if source.is_curated:
        merged = Merged.unchanged(source)
        if is_cleaned(source):
            scores = source.evidence["score"]
        else:
            scores = torch.ones_like(source.count)
            strength = _as_if_mined(source, recipe)
        draft = trust(source, scores, strength, settled)
        if is_cleaned(source):
            draft.basis[: len(scores)] = source.evidence["basis"]
    else:
        with stage("Merging spellings"):
            merged = merge_variants(source, settled)
        tops = take(merged.standing, tops)
        vague = torch.cat([take(merged.standing, all_named(source, stop)), fragments(merged.graph)[0]])
        is_vague = (torch.bincount(vague, minlength=len(source.terms)) > 0).index_fill_(0, tops, False)
        standard = Standard.of(merged.graph, threshold, is_vague, options.get("broad", True))
        beliefs = Beliefs(recipe.scorer(merged.graph))
        settled = beliefs.scorer.settled
        draft = sift(beliefs, standard, uses_wordnet)
    finish(draft, Shape(tops.unique(), is_tree), strength, settled)
    return draft, merged


def _as_if_mined(graph: Taxonomy, recipe: Recipe) -> Strength:
    """A curated graph's edges all score 1. Only if some must be chosen among is it worth doubting them."""

    @cache
    def beliefs() -> Beliefs:
        with quiet():
            return Beliefs(recipe.scorer(with_kind(graph, Assumption(False, graph.origin.why_kind))))

    def strength(draft: Draft, links: Tensor) -> Tensor:
        return beliefs()(*draft.terms(links))

    return strength
