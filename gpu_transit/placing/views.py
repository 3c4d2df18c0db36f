"""The ways in which a term is compared with every concept."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from gpu_transit.compute.rows import take, where
from gpu_transit.models.encoder import Encoder
from gpu_transit.placing.entries import Entry, stems
from gpu_transit.taxonomy.graph import Taxonomy

VIEWS = "meaning", "name", "genus", "genus as a name", "expected parent", "words", "letters"

_RIDGE = 1.0
_LETTERS = 4


class Vectors(NamedTuple):
    """[terms, width] each, centred on the taxonomy and of length 1."""

    meaning: Tensor
    name: Tensor
    genus: Tensor

    def select(self, rows: Tensor) -> "Vectors":
        return Vectors(*(take(part, rows) for part in self))


class Views:
    def __init__(self, graph: Taxonomy, concepts: Sequence[Entry], encoder: Encoder) -> None:
        self._encoder = encoder
        encoded = self._encoded(concepts)
        self._centres = [part.mean(0) for part in encoded]
        self.concepts = self._centred(encoded)
        self._expected = _ParentMap(graph, self.concepts)
        self._words = _Overlap(_words_of, concepts)
        self._letters = _Overlap(_letters_of, concepts)

    def vectors(self, terms: Sequence[Entry]) -> Vectors:
        return self._centred(self._encoded(terms))

    def cosines(self, terms: Sequence[Entry], vectors: Vectors, own: Tensor) -> Tensor:
        """[views, terms, concepts] `own` is the concept that each term is, or -1. Its parents give nothing away."""
        concepts = self.concepts
        cosines = vectors.name.new_empty(len(VIEWS), len(terms), len(concepts.name))
        by_vectors = (
            (vectors.meaning, concepts.meaning),
            (vectors.name, concepts.name),
            (vectors.genus, concepts.genus),
            (vectors.genus, concepts.name),
            (self._expected(vectors, own), self._expected.targets),
        )
        for view, (ours, theirs) in enumerate(by_vectors):
            torch.mm(ours, theirs.T, out=cosines[view])
        for view, overlap in enumerate((self._words, self._letters), len(by_vectors)):
            cosines[view] = overlap(terms).to(cosines.device)
        return cosines

    def _encoded(self, terms: Sequence[Entry]) -> list[Tensor]:
        texts = [text for term in terms for text in (term.meaning, term.title, term.genus)]
        return list(self._encoder(texts).view(len(terms), len(Vectors._fields), -1).unbind(1))

    def _centred(self, encoded: list[Tensor]) -> Vectors:
        return Vectors(*(normalize(part - centre) for part, centre in zip(encoded, self._centres, strict=True)))


class _ParentMap:
    """A ridge regression from a concept's vectors to its parents'. One concept can be left out of it in closed form."""

    def __init__(self, graph: Taxonomy, concepts: Vectors) -> None:
        self.targets = normalize(concepts.meaning + concepts.name)
        self._has_parent = graph.up.lengths() > 0
        self._concepts = concepts
        self._wanted = normalize(graph.up.times(torch.ones_like(graph.count).float(), self.targets))
        inputs = torch.cat(concepts.select(where(self._has_parent)), 1)
        gram = (inputs.T @ inputs).double()
        gram.diagonal().add_(_RIDGE)
        self._inverse = torch.cholesky_inverse(torch.linalg.cholesky(gram)).float()
        self._weights = self._inverse @ (inputs.T @ self._wanted[self._has_parent])

    def __call__(self, vectors: Vectors, own: Tensor) -> Tensor:
        inputs = torch.cat(vectors, 1)
        left_out = torch.cat(self._concepts.select(own.clamp(min=0)), 1)
        was_fitted = (own >= 0) & take(self._has_parent, own.clamp(min=0))
        pull = left_out @ self._inverse
        influence = (pull * inputs).sum(1) / (1 - (pull * left_out).sum(1)).clamp_(min=1e-3) * was_fitted
        residual = take(self._wanted, own.clamp(min=0)) - left_out @ self._weights
        return normalize(inputs @ self._weights - influence[:, None] * residual)


class _Overlap:
    """The cosine of TF-IDF vectors."""

    def __init__(self, tokens: Callable[[Entry], list[str]], concepts: Sequence[Entry]) -> None:
        from sklearn.feature_extraction.text import TfidfVectorizer

        self._vectoriser: Any = TfidfVectorizer(analyzer=tokens, sublinear_tf=True, dtype=np.float32)
        self._concepts = self._vectoriser.fit_transform(concepts).T.tocsr()

    def __call__(self, terms: Sequence[Entry]) -> Tensor:
        return torch.from_numpy((self._vectoriser.transform(terms) @ self._concepts).toarray())


def _words_of(term: Entry) -> list[str]:
    """Those of the name count twice."""
    return list(stems(" ".join([term.meaning, term.title, *term.synonyms]))) or [term.name]


def _letters_of(term: Entry) -> list[str]:
    text = f" {term.title} "
    return [text[start : start + _LETTERS] for start in range(max(len(text) - _LETTERS, 0) + 1)]
