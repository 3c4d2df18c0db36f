"""What the page shows, as columns. `data/hierarchy.js` and `data/quoting.js` read them."""

from enum import StrEnum
from pathlib import PurePath
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import torch

from gpu_transit.events import stage
from gpu_transit.scoring.recipe import Recipe
from gpu_transit.tasks.browse.branches import count_descendants, top_concepts
from gpu_transit.taxonomy.curation import is_cleaned
from gpu_transit.taxonomy.cycles import components
from gpu_transit.taxonomy.graph import Taxonomy
from gpu_transit.taxonomy.synonyms import synonyms_of

Columns = dict[str, np.ndarray | pa.Array | pa.ChunkedArray]

_DOUBTFUL_BELOW = 50  # percent


class Kind(StrEnum):
    MINED = "mined"
    CLEANED = "cleaned"
    CURATED = "curated"


class Evidence(NamedTuple):
    kind: Kind
    percents: np.ndarray
    """[edges] The score."""
    counts: np.ndarray
    """[edges] 0 for an edge that `clean` inferred."""


class Content(NamedTuple):
    title: str
    facts: dict[str, object]
    columns: Columns
    """A column that would say nothing is left out."""


def evidence_of(graph: Taxonomy, recipe: Recipe) -> Evidence:
    counts = graph.count
    if is_cleaned(graph):
        kind = Kind.CLEANED
        scores = graph.evidence["score"]
        counts = graph.evidence["stated"]
    elif graph.is_curated:
        kind = Kind.CURATED
        scores = torch.ones_like(counts)
    else:
        kind = Kind.MINED
        scorer = recipe.scorer(graph)
        with stage("Scoring"):
            scores = scorer.score_edges()
    percents = (100 * scores.clamp(0, 1)).round().to(torch.uint8)
    return Evidence(kind, percents.cpu().numpy(), counts.double().cpu().numpy())


def content_of(graph: Taxonomy, evidence: Evidence, quotes: pa.Table | None) -> Content:
    child_counts = graph.down.lengths().cpu().numpy()
    # In a mined graph nearly everything can be reached from any large class, so that number would tell nothing.
    descendants = None if evidence.kind is Kind.MINED else count_descendants(graph)
    sizes = child_counts if descendants is None else descendants
    is_on_cycle = (components(graph.hyponym, graph.hypernym, len(graph.terms)) >= 0).cpu().numpy()
    order = _edge_order(graph, evidence, sizes)

    columns = _concept_columns(graph)
    columns["tops"] = top_concepts(graph, is_on_cycle, sizes).astype(np.uint32)
    columns["childCounts"] = child_counts.astype(np.uint32)
    columns["children"] = graph.hyponym.cpu().numpy()[order].astype(np.uint32)
    if descendants is not None:
        columns["descendants"] = descendants.astype(np.uint32)
    if (evidence.percents != 100).any():
        columns["percents"] = evidence.percents[order]
    if (evidence.counts != 1).any():
        columns["counts"] = evidence.counts[order]
    if quotes is not None:
        columns |= _quote_columns(quotes, order)
    facts = {"kind": evidence.kind, "onCycles": int(is_on_cycle.sum()), "doubtfulBelow": _DOUBTFUL_BELOW}
    return Content(PurePath(graph.name).name, facts, columns)


def _edge_order(graph: Taxonomy, evidence: Evidence, sizes: np.ndarray) -> np.ndarray:
    """By parent. Among its children the doubtful come last; then the larger, the oftener stated and the surer first."""
    is_doubtful = evidence.percents < _DOUBTFUL_BELOW
    child_sizes = sizes[graph.hyponym.cpu().numpy()]
    doubt = 100 - evidence.percents
    return np.lexsort((doubt, -evidence.counts, -child_sizes, is_doubtful, graph.hypernym.cpu().numpy()))


def _concept_columns(graph: Taxonomy) -> Columns:
    details = graph.concepts or {}
    columns: Columns = {"names": details.get("name", graph.terms)}
    for field in ("id", "definition"):
        if field in details and pc.any(pc.not_equal(details[field], "")).as_py():
            columns[f"{field}s"] = details[field]
    synonyms = synonyms_of(graph).sort_by("number")
    if len(synonyms):
        columns["synonyms"] = synonyms["synonym"]
        columns["synonymCounts"] = np.bincount(synonyms["number"], minlength=len(graph.terms)).astype(np.uint32)
    return columns


def _quote_columns(quotes: pa.Table, order: np.ndarray) -> Columns:
    """One sentence often states many edges, so each is kept once."""
    quote_of_edge = np.full(len(order), -1, np.int32)
    quote_of_edge[quotes["edge"].to_numpy()] = np.arange(len(quotes))
    sentences = quotes["sentence"].combine_chunks().dictionary_encode()
    return {
        "edgeQuotes": quote_of_edge[order],
        "quoteSentences": sentences.indices.to_numpy(),
        "sentences": sentences.dictionary,
        "quoteHyponyms": quotes["hyponym"],
        "quoteHypernyms": quotes["hypernym"],
        "quoteDocs": quotes["doc"],
    }
