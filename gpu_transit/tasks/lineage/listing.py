"""Ancestors or descendants as a table, and a line on where the meaning drifts."""

import pyarrow as pa
import pyarrow.compute as pc
import torch
from torch import Tensor

from gpu_transit.compute.rows import Rows, take, where
from gpu_transit.pairs.key_map import ABSENT
from gpu_transit.tasks.lineage.pair_scores import PairScores
from gpu_transit.tasks.lineage.side import Side
from gpu_transit.tasks.lineage.tracing import Relatives, reversed_rows
from gpu_transit.taxonomy.finding import captions
from gpu_transit.taxonomy.graph import Taxonomy
from gpu_transit.wording import counted

_DRIFTS_NAMED = 4
_SPELLED_PATHS = 1 << 16


def as_table(graph: Taxonomy, side: Side, asked: Tensor, found: Relatives) -> pa.Table:
    hyponyms, hypernyms = side.pair(take(asked, found.asked), found.term)
    columns = {
        "hyponym": graph.names(hyponyms),
        "hypernym": graph.names(hypernyms),
        "score": found.score.cpu().numpy(),
        "steps": found.steps.cpu().numpy(),
        "path": _spelled(graph, reversed_rows(found.path) if side is Side.UP else found.path),
    }
    return graph.with_ids(pa.table(columns), hyponyms, hypernyms)


def _spelled(graph: Taxonomy, paths: Rows) -> pa.ChunkedArray:
    chunks = []
    for start in range(0, len(paths), _SPELLED_PATHS):
        offsets = paths.offsets[start : start + _SPELLED_PATHS + 1].cpu().numpy()
        names = graph.names(paths.columns[offsets[0] : offsets[-1]]).combine_chunks().fill_null("…")
        lists = pa.ListArray.from_arrays(pa.array(offsets - offsets[0], pa.int32()), names)
        chunks.append(pc.binary_join(lists, " → "))
    return pa.chunked_array(chunks, pa.string())


def summary(
    graph: Taxonomy, side: Side, asked: Tensor, found: Relatives, threshold: float, scores: PairScores | None
) -> str:
    total = counted(len(found.term), side.value)
    if threshold:
        total += f" at {threshold:g} or more"
    if len(asked) > 1:
        without = len(asked) - len(found.asked.unique())
        return f"{counted(len(asked), 'term')}: {total}" + (f"; none for {without:,} of them." if without else ".")
    drift = _drift(graph, side, asked, found, threshold, scores) if scores and threshold else ""
    return f"{captions(graph, asked)[0]}: {total}{drift}."


def _drift(graph: Taxonomy, side: Side, asked: Tensor, found: Relatives, threshold: float, scores: PairScores) -> str:
    """Drift is a step from a term that holds to one that does not. The surest such start is the most telling."""
    sure = torch.cat([found.term, asked])
    owner, beyond = side.links(graph).follow(sure)
    score = scores.so_far(*side.pair(asked.expand(len(beyond)), beyond))
    failing = where((score != ABSENT) & (score < threshold) & (beyond != asked))
    ends, which = take(beyond, failing).unique(return_inverse=True)
    if not len(ends):
        return ""
    first = failing.new_zeros(len(ends)).scatter_reduce_(0, which, failing, "amin", include_self=False)
    shown = first.sort().values[:_DRIFTS_NAMED]
    names = captions(graph, take(beyond, shown))
    sources = captions(graph, take(sure, take(owner, shown)))
    examples = zip(names, take(score, shown).tolist(), sources, strict=True)
    named = ", ".join(f"{name} ({chance:.3f}, from {source})" for name, chance, source in examples)
    return f"; {len(ends):,} score less, such as {named}"
