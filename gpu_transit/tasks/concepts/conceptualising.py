"""From groups of typed terms to the table of their concepts."""

import pyarrow as pa
import torch
from torch import Tensor

from gpu_transit.events import log, stage
from gpu_transit.labelling.labels import Settled
from gpu_transit.scoring.recipe import Recipe
from gpu_transit.tasks.concepts.group_lists import Group
from gpu_transit.tasks.concepts.members import find_members
from gpu_transit.tasks.concepts.memberships import Ancestry, Memberships, Mentions
from gpu_transit.tasks.concepts.typicality import CANDIDATES, Ranked, Typicality
from gpu_transit.taxonomy.finding import all_named
from gpu_transit.taxonomy.graph import Taxonomy
from gpu_transit.wording import counted

_PAIR_BYTES = 256


def conceptualise(graph: Taxonomy, recipe: Recipe, stop: list[str], groups: list[Group], k: int) -> pa.Table:
    members = find_members(graph, groups)
    terms, places = members.senses.columns.long().unique(return_inverse=True)
    is_stop = torch.zeros_like(graph.lemma, dtype=torch.bool)
    if not graph.is_curated:  # whose keepers chose their classes
        is_stop.index_fill_(0, all_named(graph, stop).long(), True)
    numbers = torch.arange(len(groups), device=terms.device)
    candidates = max(CANDIDATES, k)
    with stage("Finding concepts"):
        typicality = Typicality(members, places, _memberships(graph, recipe, terms), is_stop)
        costs = typicality.costs(candidates)
        parts = graph.device.blocks(costs, _PAIR_BYTES, lambda block: typicality.rank(numbers[block], candidates, k))
        ranked = Ranked(*map(torch.cat, zip(*parts, strict=True)))
    _summarise(len(groups), len(ranked.group.unique()))
    return _as_table(graph, groups, ranked)


def _memberships(graph: Taxonomy, recipe: Recipe, terms: Tensor) -> Memberships:
    if graph.is_curated:
        return Ancestry(graph, Settled.of(graph, recipe.verdicts(graph)), terms)
    return Mentions(recipe.scorer(graph), terms)


def _summarise(asked: int, answered: int) -> None:
    if asked > 1:
        log.info(f"{counted(asked, 'group')}: {answered:,} answered, {asked - answered:,} with no class in common.")
    elif not answered:
        log.warning("No trusted class holds most of these terms. `hypernyms` also guesses from a term's words.")


def _as_table(graph: Taxonomy, groups: list[Group], ranked: Ranked) -> pa.Table:
    columns = {
        "group": pa.array([group.name for group in groups], pa.string()).take(ranked.group.cpu().numpy()),
        "concept": graph.names(ranked.concept),
        "score": ranked.score.cpu().numpy(),
    }
    if graph.concepts:
        columns["concept_id"] = graph.detail("id", ranked.concept)
    return pa.table(columns)
