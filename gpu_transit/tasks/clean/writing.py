"""Sum a finished draft up, and write the hierarchy in any format."""

from collections.abc import Sequence
from pathlib import Path

import pyarrow as pa
import torch
from torch import Tensor

from gpu_transit.compute.rows import take, where
from gpu_transit.files.source import PathLike
from gpu_transit.tasks.clean.cleaning import Cleaning
from gpu_transit.tasks.clean.draft import Basis, Draft, Fate
from gpu_transit.tasks.clean.tables import Tables, in_words
from gpu_transit.taxonomy.concepts import Concept
from gpu_transit.taxonomy.finding import known_term
from gpu_transit.taxonomy.formats.pruning import Pruning
from gpu_transit.taxonomy.outline import CONCEPT_COLUMNS, Outline
from gpu_transit.taxonomy.output import (
    format_for,
    give_back_pruned,
    links_of,
    own_format,
    tell_of_rebuilding,
    write_edges,
)


def summed_up(draft: Draft, tables: Tables) -> Cleaning:
    has_parent, has_child = _are_linked(draft, tables.links)
    is_linked = has_parent | has_child
    return Cleaning(
        edges=tables.edges(),
        removed=tables.removed(),
        synonyms=tables.synonyms(),
        terms=int(is_linked.sum()),
        roots=int((has_child & ~has_parent).sum()),
        senses=int(is_linked[len(draft.graph.terms) :].sum()),
        added=_tally(Basis, take(draft.basis, tables.links[tables.links >= len(draft.graph.count)])),
        reasons=_tally(Fate, tables.fates),
    )


def write_hierarchy(draft: Draft, tables: Tables, edges: pa.Table, out: PathLike, roots: Sequence[str]) -> None:
    """In the source's own format, if `out` ends as the source does. Only a table of edges has the scores."""
    own = own_format(draft.graph, out)
    graph = draft.graph
    has_senses = bool((torch.cat(draft.ends(tables.links)) >= len(graph.terms)).any())
    is_only_pruned = graph.is_curated and not has_senses
    if own and graph.document and is_only_pruned:
        pruning = _pruning(draft, tables, roots)
        if give_back_pruned(graph.document, own, pruning, out):
            return
    known = own if own and own.write else format_for(out)
    if not (known and known.write):
        write_edges([edges], out)
        return
    if own:
        tell_of_rebuilding(out)
    records = map(tables.nodes.records, draft.ends(tables.links))
    links = pa.table({**dict(zip(CONCEPT_COLUMNS, records, strict=True)), "count": pa.repeat(1, len(edges))})
    has_parent, has_child = _are_linked(draft, tables.links)
    keeps_lone = bool(graph.concepts) and not roots
    lone = where(~(has_parent | has_child)[: len(draft.graph.terms)] & keeps_lone)
    concepts = [Concept(**record) for record in tables.nodes.records(lone).to_pylist()]
    known.write(Outline([links], concepts), Path(out))


def _pruning(draft: Draft, tables: Tables, roots: Sequence[str]) -> Pruning:
    graph = draft.graph

    def ids(terms: Tensor) -> list[str]:
        return graph.detail("id", terms).to_pylist()

    before = links_of(graph)
    after = set(zip(*map(ids, draft.ends(tables.links)), strict=True))
    if not roots:
        return Pruning(before, after, gone=set())
    tops = ids(draft.term.new_tensor([known_term(graph, root) for root in roots]))
    return Pruning(before, after, gone=set(ids(draft.term)).difference(tops, *after))


def _are_linked(draft: Draft, links: Tensor) -> list[Tensor]:
    return [torch.bincount(end, minlength=draft.nodes) > 0 for end in draft.ends(links)]


def _tally(kinds: type[Basis | Fate], values: Tensor) -> dict[str, int]:
    """Less the first kind, which is an edge that is stated, or kept."""
    numbers = torch.bincount(values.long(), minlength=len(kinds)).tolist()
    return {in_words(kind): numbers[kind] for kind in kinds if kind and numbers[kind]}
