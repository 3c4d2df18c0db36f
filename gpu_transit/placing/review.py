"""What `audit` returns: each concept is placed as if it were new, and compared with where it is."""

from dataclasses import dataclass
from typing import NamedTuple

import pyarrow as pa
import torch
from torch import Tensor

from gpu_transit.compute.rows import where
from gpu_transit.placing.entries import Entry
from gpu_transit.placing.placer import Judged, Placer
from gpu_transit.placing.shortlists import FEATURES
from gpu_transit.placing.twins import may_be_twins
from gpu_transit.taxonomy.finding import captions
from gpu_transit.taxonomy.graph import Taxonomy
from gpu_transit.wording import counted

DOUBTFUL = 0.02

# Why another parent is better, by the feature that shows it; the first that holds is given.
_REASONS = {
    "ends the name": "its name ends in {better}",
    "ends the genus": "its definition calls it {better}",
    "meaning: close children": "it is more like what is under {better}",
}
_TOO_HIGH = "{better} is more specific"
_TOO_LOW = "it fits {better} as a whole better"
_OTHERWISE = "it is closer to {better}"
_DECIMALS = 8
_NAMED = 3


@dataclass(frozen=True)
class Audit:
    edges: pa.Table
    """`hyponym, hypernym, score, better_hypernym, reason`, the most doubtful first. The last two may be empty."""
    duplicates: pa.Table
    """`term, duplicate, likeness`, the most alike first."""
    checked: int
    doubted: int
    """The edges that score under `DOUBTFUL`."""
    accuracy: dict[str, float]

    def __str__(self) -> str:
        summary = (
            f"Checked {counted(self.checked, 'edge')}; {self.doubted:,} score under {DOUBTFUL}, and are worth a look."
        )
        if not len(self.duplicates):
            return summary
        named = "; ".join(f"{row['term']} and {row['duplicate']}" for row in self.duplicates[:_NAMED].to_pylist())
        return f"{summary} {counted(len(self.duplicates), 'pair')} may be duplicates (see --duplicates): {named}."


class _Verdicts(NamedTuple):
    """[edges]"""

    concept: Tensor
    parent: Tensor
    score: Tensor
    better: Tensor
    """-1 if no other parent is likelier."""
    reason: Tensor


def review(placer: Placer, top: int | None) -> Audit:
    graph = placer.graph
    own = where(graph.up.lengths().cpu() > 0)
    terms = [placer.concepts[number]._replace(synonyms=()) for number in own.tolist()]
    parts = []
    twins = {}
    for judged in placer.judge(terms, own, with_stated=True):
        parts.append(_verdicts(own[judged.rows], judged))
        found = own[judged.rows], judged.lists.twin, judged.lists.likeness
        for one, other, likeness in zip(*(column.tolist() for column in found), strict=True):
            is_alike = one != other and likeness >= judged.panel.least_likeness
            if is_alike and may_be_twins(placer.concepts[one], placer.concepts[other]):
                twins[min(one, other), max(one, other)] = round(likeness, 3)
    verdicts = _Verdicts(*map(torch.cat, zip(*parts, strict=True)))
    by_concept = (verdicts.concept * len(graph.terms) + verdicts.parent).argsort()
    order = by_concept[verdicts.score[by_concept].argsort(stable=True)][:top]
    edges = _edge_table(graph, _Verdicts(*(column[order] for column in verdicts)))
    duplicates = _duplicate_table(graph, placer.concepts, twins | _sharing_names(placer))
    return Audit(edges, duplicates, len(verdicts.score), int((verdicts.score < DOUBTFUL).sum()), placer.accuracies())


def _verdicts(concepts: Tensor, judged: Judged) -> _Verdicts:
    """An edge scores the chance of its parent against the best of those that the concept does not have."""
    lists, shares = judged.lists, judged.shares.double()
    term, stated = lists.is_stated.nonzero().T
    rival_share, rival = shares.masked_fill(lists.is_stated | (lists.concept < 0), 0).max(1)
    own_share = shares[term, stated]
    score = (own_share / (own_share + rival_share[term]).clamp_(min=1e-300)).round(decimals=_DECIMALS)

    rival = rival[term]
    gains = lists.features[term, rival] - lists.features[term, stated]
    holds = [lists.is_under[term, rival, stated], lists.is_under[term, stated, rival]]
    holds += [gains[:, FEATURES.index(name)] > 0 for name in _REASONS]
    reason = torch.stack([*holds, torch.ones_like(holds[0])], 1).int().argmax(1)
    better = lists.concept[term, rival].masked_fill_(rival_share[term] <= own_share, -1)
    return _Verdicts(concepts[term], lists.concept[term, stated], score, better, reason)


def _edge_table(graph: Taxonomy, verdicts: _Verdicts) -> pa.Table:
    wordings = [_TOO_HIGH, _TOO_LOW, *_REASONS.values(), _OTHERWISE]
    better = graph.names(verdicts.better)
    reasons = [
        None if name is None else wordings[reason].format(better=name)
        for reason, name in zip(verdicts.reason.tolist(), better.to_pylist(), strict=True)
    ]
    columns = {
        "hyponym": graph.names(verdicts.concept),
        "hypernym": graph.names(verdicts.parent),
        "score": verdicts.score.numpy(),
        "better_hypernym": better,
        "reason": pa.array(reasons, pa.string()),
    }
    table = graph.with_ids(pa.table(columns), verdicts.concept, verdicts.parent)
    return table.append_column("better_hypernym_id", graph.detail("id", verdicts.better)) if graph.concepts else table


def _sharing_names(placer: Placer) -> dict[tuple[int, int], float]:
    """Concepts whose name is another's too, but for its number or word order, or is another's synonym."""
    like = placer.catalogue.mentions.like
    return {
        (min(one, other), max(one, other)): 1.0
        for one, concept in enumerate(placer.concepts)
        for other in like(concept)
        if other != one
    }


def _duplicate_table(graph: Taxonomy, concepts: list[Entry], pairs: dict[tuple[int, int], float]) -> pa.Table:
    """A concept is no duplicate of its parent, and namesakes are meant to be if they are under different parents."""
    ranked = sorted(pairs, key=lambda pair: (-pairs[pair], pair))
    one, other = torch.tensor(ranked, dtype=torch.int64).view(-1, 2).T.to(graph.device.torch)
    row, parent = graph.up.follow(one)
    are_siblings = torch.bincount(row[graph.edge(other[row], parent) >= 0], minlength=len(ranked)) > 0
    are_linked = (graph.edge(one, other) >= 0) | (graph.edge(other, one) >= 0)
    are_namesakes = torch.tensor([concepts[a].name == concepts[b].name for a, b in ranked], dtype=torch.bool)
    rows = where(~are_linked.cpu() & (are_siblings.cpu() | ~are_namesakes))
    columns = {
        "term": pa.array(captions(graph, one.cpu()[rows]), pa.string()),
        "duplicate": pa.array(captions(graph, other.cpu()[rows]), pa.string()),
        "likeness": pa.array([pairs[ranked[row]] for row in rows.tolist()], pa.float64()),
    }
    return pa.table(columns)
