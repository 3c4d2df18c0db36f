"""The taxonomy as sparse tensors on one device."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import wraps
from typing import TypeVar
from weakref import WeakKeyDictionary

import numpy as np
import pyarrow as pa
import torch
from torch import Tensor

from gpu_transit.compute.device import Device
from gpu_transit.compute.rows import Rows, take, where
from gpu_transit.lexicon.terms import index_in, normalise
from gpu_transit.lexicon.wordnet import wordnet
from gpu_transit.threads import map_chunks

T = TypeVar("T")


@dataclass(frozen=True, eq=False, repr=False)
class Taxonomy:
    """Counted edges `hyponym → hypernym`.

    Terms are numbered in ascending order, and edges in order of (hypernym, hyponym). Both numberings
    depend on the graph alone, never on the order of the rows that it was read from.
    """

    name: str
    device: Device
    terms: pa.Array
    keep_case: bool
    lemma: Tensor
    """[terms] The WordNet lemma that each term spells, or -1."""
    down: Rows
    """hypo(x) for each term x. An entry's position is its edge's number."""
    up: Rows
    """hype(x) for each term x."""
    up_edge: Tensor
    """[edges] The edge of each entry of `up`."""
    hypernym: Tensor
    """[edges]"""
    count: Tensor
    """[edges] float64"""
    evidence: dict[str, Tensor] = field(default_factory=dict)
    """[edges] The pattern counts and marks from `extract`, if the file had them."""
    blind_hyponyms: bool = False
    """Whether to ignore each term's own WordNet entry wherever the term is the hyponym."""
    hidden: Tensor | None = None
    """Lemmas whose WordNet entries must not be used."""

    def __repr__(self) -> str:
        return f"<Taxonomy {self.name}: {len(self.terms):,} terms, {len(self.count):,} edges on {self.device.torch}>"

    @property
    def hyponym(self) -> Tensor:
        """[edges]"""
        return self.down.columns

    def chains(self) -> int:
        """The number of paths a → b → c."""
        return int((self.up.lengths() * self.down.lengths()).sum())

    def matrix(self) -> Tensor:
        """The counts as a `torch.sparse_csr` tensor, with a row for each hyponym and a column for each hypernym."""
        return self.up.to_torch(take(self.count, self.up_edge))

    def without_wordnet(self, terms: Sequence[str]) -> "Taxonomy":
        """The same graph, as if WordNet did not have these terms. It keeps evaluations that overlap WordNet fair."""
        hidden = wordnet().look_up(normalise(pa.array(terms, pa.string()))).to(self.device.torch)
        return replace(self, lemma=self.lemma.masked_fill(torch.isin(self.lemma, hidden), -1), hidden=hidden)

    def edge(self, hyponym: Tensor, hypernym: Tensor) -> Tensor:
        """The number of each edge, or -1."""
        return self.down.find(hypernym, hyponym)

    def sum_up(self, values: Tensor) -> Tensor:
        """[terms] Add up a value an edge over the edges to each term's hypernyms."""
        return self.up.sums(take(values, self.up_edge))

    def sum_down(self, values: Tensor) -> Tensor:
        """[terms] Add up a value an edge over the edges from each term's hyponyms."""
        return self.down.sums(values)

    def ids(self, terms: Sequence[str] | pa.ChunkedArray) -> Tensor:
        """The number of each term once it is normalised, or -1."""
        column = terms if isinstance(terms, pa.ChunkedArray) else pa.array(terms, pa.string())
        asked = map_chunks(lambda chunk: normalise(chunk, self.keep_case), column)
        encoded = asked.cast(pa.large_string()).combine_chunks().dictionary_encode()
        asked_as = torch.from_numpy(index_in(self.terms, encoded.dictionary))
        found = where(asked_as >= 0)
        ids = torch.full([len(encoded.dictionary)], -1).index_copy_(0, take(asked_as, found).long(), found)
        return take(ids, torch.from_numpy(np.array(encoded.indices))).to(self.device.torch)

    def names(self, ids: Tensor) -> pa.ChunkedArray:
        """The terms with these numbers; null for -1."""
        numbers = ids.cpu().numpy()
        return map_chunks(lambda chunk: self.terms.take(chunk).cast(pa.string()), pa.array(numbers, mask=numbers < 0))


def per_graph(build: Callable[[Taxonomy], T]) -> Callable[[Taxonomy], T]:
    """Compute something once for each graph, and keep it for as long as the graph lives."""
    built: WeakKeyDictionary[Taxonomy, T] = WeakKeyDictionary()

    @wraps(build)
    def cached(graph: Taxonomy) -> T:
        if graph not in built:
            built[graph] = build(graph)
        return built[graph]

    return cached
