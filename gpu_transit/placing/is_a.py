"""What the shipped student and WordNet say of a term and a candidate parent."""

from collections.abc import Sequence

import pyarrow as pa
import torch
from torch import Tensor

from gpu_transit.compute.primitives import dots
from gpu_transit.compute.rows import take
from gpu_transit.lexicon.lemmas import lemmas
from gpu_transit.lexicon.plurals import index_of_singular
from gpu_transit.placing.entries import Entry
from gpu_transit.scoring.default.ancestry import Ancestry
from gpu_transit.scoring.default.words import read_hypernyms, read_hyponyms
from gpu_transit.taxonomy.graph import Taxonomy

IS_A = "the student, of the name", "the student, of the genus", "broad", "under it in WordNet"


class IsA:
    def __init__(self, graph: Taxonomy, concepts: Sequence[Entry], uses_wordnet: bool) -> None:
        self._graph = graph
        self._uses_wordnet = uses_wordnet
        numbers = torch.arange(len(concepts), device=graph.device.torch)
        self._parents = read_hypernyms(graph, numbers, pa.array([concept.title for concept in concepts]))

    def __call__(self, terms: Sequence[Entry], term: Tensor, concept: Tensor) -> Tensor:
        """[IS_A, pairs] A term is read alone, so that a concept's own parents give nothing away."""
        graph = self._graph
        titles = pa.array([one.title for one in terms], pa.string())
        alone = term.new_full([len(terms)], -1)
        columns = []
        for phrases in (titles, pa.array([one.genus for one in terms], pa.string())):
            vectors = read_hyponyms(graph, alone, phrases).vectors
            columns.append(dots(graph.device, vectors, term, self._parents.vectors, concept).float())
        columns.append(take(self._parents.broad, concept))
        columns.append(self._under(titles, term, concept))
        return torch.stack(columns)

    def _under(self, titles: pa.Array, term: Tensor, concept: Tensor) -> Tensor:
        if not self._uses_wordnet:
            return torch.zeros_like(term, dtype=torch.float32)
        own = torch.from_numpy(index_of_singular(titles, lemmas())).to(term.device)
        return Ancestry.of(self._graph, own).between(take(own, term), take(self._graph.lemma, concept)).sqrt()
