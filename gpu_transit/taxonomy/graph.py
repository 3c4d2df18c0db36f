"""The taxonomy as sparse tensors on one device."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import wraps
from typing import Any, TypeVar, get_type_hints

import numpy as np
import pyarrow as pa
import torch
from torch import Tensor

from gpu_transit.batch.digest import digest
from gpu_transit.compute.device import Device
from gpu_transit.compute.rows import Rows, take
from gpu_transit.lexicon.terms import normalise, number_terms
from gpu_transit.lexicon.wordnet import wordnet
from gpu_transit.taxonomy.concepts import Concepts
from gpu_transit.taxonomy.formats import FORMATS
from gpu_transit.taxonomy.formats.format import ID_COLUMNS, Document
from gpu_transit.taxonomy.formats.matrices import Entries
from gpu_transit.taxonomy.marks import EVIDENCE
from gpu_transit.threads import map_chunks
from gpu_transit.wording import counted

T = TypeVar("T")


@dataclass(frozen=True)
class Origin:
    """How a graph was read."""

    rows: int
    left_out: dict[str, int]
    """What is no edge of the graph, by the reason."""
    direction: str
    """What said which end is the hypernym: --columns, the header, a format or WordNet."""
    note: str
    why_kind: str = ""
    """Why it is taken to be curated, or mined."""

    def __str__(self) -> str:
        remarks = []
        if any(self.direction == known.name for known in FORMATS):
            remarks.append(f"read as {self.direction}")
        if self.left_out:
            remarks.append("left out " + ", ".join(counted(number, reason) for reason, number in self.left_out.items()))
        if self.note:
            remarks.append(self.note)
        return "; ".join(remarks)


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
    origin: Origin
    concepts: Concepts | None = None
    """[terms] The ids, names and the rest, if the source has ids."""
    document: Document | None = None
    """The source, if it can be given back in its own format."""
    is_curated: bool = False
    """Whether its edges are facts."""
    evidence: dict[str, Tensor] = field(default_factory=dict)
    """[edges] What the file had of `extract`'s pattern counts and marks, or of `clean`'s `score` and `stated`."""
    synonyms: pa.Array | None = None
    """[terms] As `Concept.synonyms`, if the source has some and no ids. `synonyms_of` reads either."""
    blind_hyponyms: bool = False
    """Whether to ignore each term's own WordNet entry wherever the term is the hyponym."""
    hidden: Tensor | None = None
    """Lemmas whose WordNet entries must not be used."""
    standing: Tensor | None = None
    """[terms] The term that stands for each, once spellings have been merged."""
    derived: dict[str, Any] = field(default_factory=dict, init=False)
    """The results of `per_graph` functions."""
    deriving: "threading.RLock" = field(default_factory=threading.RLock, init=False)
    stored: dict[str, Callable[["Taxonomy", Any], Any]] = field(default_factory=dict, init=False)
    """Those that a prepared file holds, as functions that read one given its type."""

    def __repr__(self) -> str:
        return f"<Taxonomy {self.name}: {len(self.terms):,} terms, {len(self.count):,} edges on {self.device.torch}>"

    def describe(self) -> str:
        sizes = counted(len(self.terms), "term"), counted(len(self.count), "edge"), counted(self.chains(), "chain")
        description = ", ".join(sizes)
        if remarks := str(self.origin):
            description += f"; {remarks}"
        return f"{self.name}: {description}. {self.describe_kind()}"

    def describe_kind(self) -> str:
        if self.is_curated:
            return f"It is taken to be curated, {self.origin.why_kind}, so its edges hold (or pass --mined)."
        return f"It is taken to be mined, {self.origin.why_kind}, so its edges are doubted too (or pass --curated)."

    @property
    def hyponym(self) -> Tensor:
        """[edges]"""
        return self.down.columns

    @property
    def pattern_evidence(self) -> dict[str, Tensor]:
        """The part of `evidence` that is from `extract`."""
        return {name: column for name, column in self.evidence.items() if name in EVIDENCE}

    def chains(self) -> int:
        """The number of paths a → b → c."""
        return int((self.up.lengths() * self.down.lengths()).sum())

    def matrix(self, terms: Sequence[str] | None = None) -> Tensor:
        """The counts as a `torch.sparse_csr` tensor on the graph's device, with a row for each hyponym.

        Rows and columns are in the order of the graph's own `terms`, or of those given.
        """
        return Entries(self.terms, self.keep_case, self.hyponym, self.hypernym, self.count).matrix(terms)

    def on(self, device: Device) -> "Taxonomy":
        """The same graph on a device that has room for it, with nothing derived. The device learns what it holds."""
        parts = {field.name: getattr(self, field.name) for field in fields(self)}
        moved: dict[str, Any] = {
            name: part.to(device.torch) for name, part in parts.items() if isinstance(part, Tensor | Rows)
        }
        evidence = {name: column.to(device.torch) for name, column in self.evidence.items()}
        size = sum(part.nbytes for part in (*moved.values(), *evidence.values()))
        return replace(self, device=replace(device, resident=device.resident + size), evidence=evidence, **moved)

    def has(self, table: Callable[["Taxonomy"], object]) -> bool:
        """Whether a `per_graph` function's result is at hand, or in the prepared file."""
        return table.__name__ in self.derived or table.__name__ in self.stored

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

    def numbers(self, terms: Sequence[str] | pa.Array | pa.ChunkedArray) -> Tensor:
        """The number of each term once it is normalised, or -1. What a user gave may be an id: see `finding`."""
        numbers = torch.from_numpy(number_terms(self.terms, terms, self.keep_case)).to(self.device.torch)
        if self.standing is None:
            return numbers
        return take(self.standing, numbers.clamp(min=0)).masked_fill_(numbers < 0, -1)

    def names(self, numbers: Tensor) -> pa.ChunkedArray:
        """The terms with these numbers, as the source spells them if it has ids. Null for -1."""
        return self.detail("name", numbers)

    def phrases(self, numbers: Tensor) -> pa.Array:
        """The same as the scorer reads them: normalised, and without what tells namesakes apart."""
        return self.detail("phrase", numbers).combine_chunks()

    def detail(self, field: str, numbers: Tensor) -> pa.ChunkedArray:
        """A field of `Concept`. The term stands in for one that the graph lacks."""
        column = (self.concepts or {}).get(field, self.terms)
        rows = numbers.cpu().numpy()
        return map_chunks(lambda chunk: column.take(chunk).cast(pa.string()), pa.array(rows, mask=rows < 0))

    def with_ids(self, table: pa.Table, hyponyms: Tensor, hypernyms: Tensor) -> pa.Table:
        """A table with a row for each of these pairs, and with their ids last if the source has any."""
        if self.concepts:
            for name, numbers in zip(ID_COLUMNS, (hyponyms, hypernyms), strict=True):
                table = table.append_column(name, self.detail("id", numbers))
        return table


def per_graph(build: Callable[[Taxonomy], T]) -> Callable[[Taxonomy], T]:
    """Compute something once for each graph, and keep it for as long as the graph lives."""
    name = build.__name__

    @wraps(build)
    def cached(graph: Taxonomy) -> T:
        if name not in graph.derived:
            with graph.deriving:
                if name not in graph.derived:
                    read = graph.stored.get(name)
                    graph.derived[name] = read(graph, get_type_hints(build)["return"]) if read else build(graph)
        return graph.derived[name]

    return cached


@per_graph
def graph_digest(graph: Taxonomy) -> str:
    """Of the terms, edges and counts. Sheets and models keep it, so it must stay the same in every release."""
    _, offsets, text = graph.terms.buffers()
    starts = np.frombuffer(offsets, np.int64)[graph.terms.offset :][: len(graph.terms) + 1]
    edges = (part.cpu().numpy() for part in (graph.down.offsets, graph.hyponym, graph.count))
    return digest(starts - starts[0], memoryview(text)[starts[0] : starts[-1]], *edges)
