"""A finished draft as the tables that `clean` gives."""

from functools import cached_property

import pyarrow as pa
import pyarrow.compute as pc
import torch
from torch import Tensor

from gpu_transit.compute.rows import pack, take
from gpu_transit.tasks.clean.closure import joins
from gpu_transit.tasks.clean.draft import Basis, Draft, Fate
from gpu_transit.tasks.clean.merging import Merged
from gpu_transit.tasks.clean.node_names import Nodes
from gpu_transit.taxonomy.curation import is_cleaned
from gpu_transit.taxonomy.formats.format import ID_COLUMNS
from gpu_transit.taxonomy.graph import Taxonomy


class Tables:
    def __init__(self, draft: Draft, merged: Merged) -> None:
        self._draft = draft
        self._merged = merged
        self.nodes = Nodes(draft, merged)
        links = draft.kept()
        low, high = draft.ends(links)
        by_parent = pack(take(draft.term, high), high).argsort(stable=True)
        order = take(by_parent, take(pack(take(draft.term, low), low), by_parent).argsort(stable=True))
        self.links = take(links, order)
        """The kept ones, in order of their terms."""

    def edges(self) -> pa.Table:
        draft = self._draft
        low, high = draft.ends(self.links)
        columns = {
            "hyponym": self.nodes.names(low),
            "hypernym": self.nodes.names(high),
            "score": take(draft.score, self.links).cpu().numpy(),
            "stated": self._stated().cpu().numpy(),
            "basis": _spelled(Basis, take(draft.basis, self.links)),
            **self.nodes.synonym_columns(low, high),
        }
        if draft.graph.concepts:
            columns |= {name: self.nodes.ids(end) for name, end in zip(ID_COLUMNS, (low, high), strict=True)}
        return pa.table(columns)

    def synonyms(self) -> pa.Table:
        variants = self._merged.variants()
        standing, order = take(self._merged.standing, variants).sort(stable=True)
        source = self._merged.source
        return pa.table({"synonym": source.names(take(variants, order)), "term": source.names(standing)})

    @cached_property
    def _source_links(self) -> Tensor:
        """[edges of the source] The link that joins its terms: a kept one if there is any. -1 if they are one term."""
        draft = self._draft
        added = self.links[self.links >= len(draft.graph.count)]
        restated = draft.graph.edge(*draft.terms(added))
        link_of = torch.arange(len(draft.graph.count), device=added.device)
        link_of.scatter_reduce_(0, restated[restated >= 0], added[restated >= 0], "amax")
        edges = self._merged.edges()
        return take(link_of, edges.clamp(min=0)).masked_fill_(edges < 0, -1)

    @cached_property
    def fates(self) -> Tensor:
        """[edges of the source] An edge is kept only if the result has it under the same two names."""
        draft = self._draft
        source, _, standing = self._merged
        links = self._source_links
        low, high = draft.ends(links.clamp(min=0))
        fates = take(draft.fate, links.clamp(min=0))
        is_kept = fates == Fate.KEPT
        has_moved = (low != take(standing, source.hyponym)) | (high != take(standing, source.hypernym))
        fates.masked_fill_(is_kept & ((low != source.hyponym) | (high != source.hypernym)), Fate.MERGED)
        return fates.masked_fill_(is_kept & has_moved, Fate.OWN_SENSE).masked_fill_(links < 0, Fate.MERGED)

    def removed(self) -> pa.Table:
        draft = self._draft
        source, _, standing = self._merged
        edges = source.up_edge[take(self.fates, source.up_edge) != Fate.KEPT]
        fates = take(self.fates, edges)
        hyponyms, hypernyms = take(source.hyponym, edges), take(source.hypernym, edges)
        links = take(self._source_links, edges)
        is_loop = links < 0
        is_renamed = ((fates == Fate.MERGED) | (fates == Fate.OWN_SENSE)) & ~is_loop
        low, high = (end.masked_fill(~is_renamed, -1) for end in draft.ends(links.clamp(min=0)))
        columns = {
            "hyponym": source.names(hyponyms),
            "hypernym": source.names(hypernyms),
            "reason": _spelled(Fate, fates),
            "score": pa.array(take(draft.score, links.clamp(min=0)).cpu().numpy(), mask=is_loop.cpu().numpy()),
            "stated": take(_stated_counts(self._merged.source), edges).cpu().numpy(),
            "reachable": joins(draft, take(standing, hyponyms), take(standing, hypernyms)).cpu().numpy(),
            "kept_as": pc.binary_join_element_wise(self.nodes.names(low), self.nodes.names(high), " → "),
        }
        return source.with_ids(pa.table(columns), hyponyms, hypernyms)

    def _stated(self) -> Tensor:
        graph = self._draft.graph
        edge = graph.edge(*self._draft.terms(self.links))
        return take(_stated_counts(graph), edge.clamp(min=0)) * (edge >= 0)


def _stated_counts(graph: Taxonomy) -> Tensor:
    return graph.evidence["stated"] if is_cleaned(graph) else graph.count


def in_words(kind: Basis | Fate) -> str:
    return kind.name.lower().replace("_", " ")


def _spelled(kinds: type[Basis | Fate], values: Tensor) -> pa.Array:
    return pa.array(map(in_words, kinds), pa.string()).take(values.cpu().numpy())
