"""What the nodes of a finished draft are called, and all else that a format may want to know of them."""

from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from torch import Tensor

from gpu_transit.compute.rows import take
from gpu_transit.tasks.clean.draft import Draft
from gpu_transit.tasks.clean.merging import Merged
from gpu_transit.taxonomy.synonyms import listing_of, synonym_columns, synonyms_of


class Nodes:
    """A further sense is called "apple (company)". It has no synonyms, so that each of those names one node."""

    def __init__(self, draft: Draft, merged: Merged) -> None:
        self._draft = draft
        self._merged = merged
        self._graph = draft.graph

    def names(self, nodes: Tensor) -> pa.Array:
        """Null for -1."""
        return self._detail("name", nodes)

    def ids(self, nodes: Tensor) -> pa.Array:
        return self._detail("id", nodes)

    def synonym_columns(self, low: Tensor, high: Tensor) -> dict[str, pa.Array]:
        return synonym_columns(self._synonyms, low.cpu().numpy(), high.cpu().numpy())

    def records(self, nodes: Tensor) -> pa.StructArray:
        """With the fields of `Concept`."""
        fields = dict.fromkeys(["term", "name", *(self._graph.concepts or ())])
        columns = {field: self._detail(field, nodes) for field in fields}
        columns["synonyms"] = self._synonyms.take(nodes.cpu().numpy())
        return pa.StructArray.from_arrays(list(columns.values()), list(columns))

    def _detail(self, field: str, nodes: Tensor) -> pa.Array:
        terms = take(self._draft.term, nodes.clamp(min=0)).masked_fill_(nodes < 0, -1)
        texts = self._graph.detail(field, terms).combine_chunks()
        is_further = nodes >= len(self._graph.terms)
        if field not in ("term", "name", "label", "id", "iri") or not is_further.any():
            return texts
        senses = (nodes[is_further] - len(self._graph.terms)).cpu().numpy()
        mask = pa.array(is_further.cpu().numpy())
        is_key = field in ("id", "iri")
        endings = self._id_endings if is_key else self._name_endings
        plain = texts.filter(mask)
        extended = pc.binary_join_element_wise(plain, endings.take(senses), "")
        return pc.replace_with_mask(texts, mask, pc.if_else(pc.equal(plain, ""), plain, extended))

    @cached_property
    def _name_endings(self) -> pa.Array:
        """A number is added for as long as another node has that name."""
        graph = self._graph
        terms = graph.names(self._draft.term[len(graph.terms) :]).to_pylist()
        qualifiers = graph.names(self._draft.qualifier).to_pylist()
        usual = [f"{term} ({qualifier})" for term, qualifier in zip(terms, qualifiers, strict=True)]
        taken = {name for name, number in zip(usual, graph.numbers(usual).tolist(), strict=True) if number >= 0}
        endings = []
        for term, qualifier in zip(terms, qualifiers, strict=True):
            ending = f" ({qualifier})"
            number = 1
            while term + ending in taken or (number > 1 and int(graph.numbers([term + ending])) >= 0):
                number += 1
                ending = f" ({qualifier} {number})"
            taken.add(term + ending)
            endings.append(ending)
        return pa.array(endings, pa.string())

    @cached_property
    def _id_endings(self) -> pa.Array:
        return pa.array([f"-sense-{number}" for number, _ in enumerate(self._draft.qualifier.tolist(), 1)], pa.string())

    @cached_property
    def _synonyms(self) -> pa.Array:
        """[nodes] Those that the source gives, and the variants that were merged."""
        source, _, standing = self._merged
        given = synonyms_of(source)
        variants = self._merged.variants()
        owners = np.concatenate([given["number"].to_numpy(), variants.cpu().numpy()])
        names = pa.concat_arrays([given["synonym"].combine_chunks(), source.names(variants).combine_chunks()])
        listing = listing_of(source.terms, standing.cpu().numpy()[owners], names).cast(pa.string())
        return pa.concat_arrays([listing, pa.repeat("", len(self._draft.qualifier))])
