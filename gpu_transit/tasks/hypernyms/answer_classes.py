"""The possible answers: a graph's terms and WordNet's lemmas, under one numbering."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import torch
from scipy.sparse import csr_array
from torch import Tensor

from gpu_transit.lexicon.stop import stop_concepts
from gpu_transit.lexicon.terms import as_strings, look_up, normalise
from gpu_transit.lexicon.wordnet import wordnet
from gpu_transit.scoring.default.senses import senses_on
from gpu_transit.taxonomy.graph import Taxonomy

_TOO_BROAD = 0.85  # of `Senses.breadth`: "organism" and all above it, but not "person"
_BROAD = 0.72
_WORTH_IF_VAGUE = 0.25
_ABSTRACTIONS = [
    "act", "artifact", "cognition", "communication", "event", "instrumentality", "matter", "measure", "possession",
    "process", "relation", "social group", "state", "substance",
]  # fmt: skip
"""WordNet's heads of whole branches. Unlike "person" or "animal", nobody answers with them unless the text does."""
_PER_LINK = 0.93
_MOST_LINKS = 8


class Classes:
    """A graph's term keeps its number. WordNet's lemmas come next, and then those `listed` that neither has."""

    def __init__(self, graph: Taxonomy, listed: Sequence[str] = ()) -> None:
        self.graph = graph
        nouns = wordnet()
        lemma_of_term = graph.lemma.cpu().numpy()
        self._others = _unknown_among(listed, graph)
        self._first_other = len(graph.terms) + len(nouns.lemmas)
        self.names = pa.concat_arrays([graph.terms, nouns.lemmas.cast(pa.large_string()), self._others])
        self.size = len(self.names)
        self.of_lemma = np.arange(len(graph.terms), self._first_other)
        self.of_lemma[lemma_of_term[lemma_of_term >= 0]] = np.flatnonzero(lemma_of_term >= 0)
        self.lemma = np.concatenate([lemma_of_term, np.arange(len(nouns.lemmas)), np.full(len(self._others), -1)])
        self.of_synset = self.of_lemma[nouns.look_up(nouns.names).numpy()]
        self.is_vague = self.among(stop_concepts(True))

        first_sense = nouns.senses.columns.numpy()[nouns.senses.offsets.numpy()[:-1]]
        self.meaning = np.where(self.lemma >= 0, self.size + first_sense[self.lemma], np.arange(self.size))
        """Equal for near-synonyms: terms with the same commonest sense."""

        breadth = senses_on(graph.device.torch).breadth.cpu().numpy()
        is_phrase = pc.match_substring(nouns.names, " ").to_numpy(zero_copy_only=False)
        is_jargon = (breadth > _BROAD) & is_phrase  # "causal agent"
        says_little = (nouns.kind.numpy() == 0) | is_jargon | self.is_vague[self.of_synset]
        self.worth = np.select([breadth > _TOO_BROAD, says_little], [0, _WORTH_IF_VAGUE], 1)
        """[synsets] How much it says to be under each. The top of WordNet, and its abstractions, say little."""
        is_top = (breadth > _TOO_BROAD) | is_jargon
        tops = nouns.senses.owners().numpy()[is_top[nouns.senses.columns.numpy()]]
        self.is_top = np.isin(self.lemma, tops)
        """[classes] Whether each names one of WordNet's emptiest classes, as "being" and "entity" do."""
        self.is_abstraction = self.among(_ABSTRACTIONS)

    @cached_property
    def members_in_wordnet(self) -> np.ndarray:
        """[classes] The synsets under those that each one names."""
        below = np.bincount(wordnet().ancestors.columns.numpy()) - 1
        return np.bincount(self.of_synset, below * (self.worth == 1), self.size)

    @cached_property
    def members(self) -> np.ndarray:
        """[classes] Its hyponyms in the graph."""
        in_graph = self.graph.down.lengths().cpu().numpy()
        return np.pad(in_graph, (0, self.size - len(in_graph)))

    def numbers(self, spellings: list[str]) -> np.ndarray:
        """The class of each normalised term, or -1."""
        other = look_up(self._others, spellings)
        numbers = np.where(other >= 0, self._first_other + other, self.named_by(self.lemmas(spellings)))
        in_graph = self.terms(spellings)
        return np.where(in_graph >= 0, in_graph, numbers)

    def phrases(self, numbers: np.ndarray, spellings: pa.Array) -> pa.Array:
        """Their `spellings`, without what tells a graph's namesakes apart."""
        if not self.graph.concepts:
            return spellings
        terms = np.where(numbers < len(self.graph.terms), numbers, -1)
        return pc.coalesce(self.graph.phrases(torch.from_numpy(terms)), spellings)

    def terms(self, spellings: list[str]) -> np.ndarray:
        """The graph's number for each normalised term, or -1."""
        return look_up(self.graph.terms, spellings)

    def lemmas(self, spellings: list[str]) -> np.ndarray:
        return look_up(wordnet().lemmas, [spelling.lower() for spelling in spellings])

    def named_by(self, lemmas: np.ndarray) -> np.ndarray:
        """The class of each lemma; -1 for -1."""
        return np.where(lemmas >= 0, self.of_lemma[lemmas], -1)

    def among(self, spellings: list[str]) -> np.ndarray:
        """[classes] Whether each is one of these normalised terms."""
        is_among = np.zeros(self.size, bool)
        terms = self.terms(spellings)
        lemmas = look_up(wordnet().lemmas, spellings)
        is_among[terms[terms >= 0]] = True
        is_among[len(self.graph.terms) + lemmas[lemmas >= 0]] = True
        return is_among

    def by_edge(self, values: Tensor) -> csr_array:
        """[terms, classes] From a value for each edge of the graph."""
        ends = self.graph.hyponym.cpu().numpy(), self.graph.hypernym.cpu().numpy()
        return csr_array((values.cpu().numpy(), ends), (len(self.graph.terms), self.size))

    def discount(self, numbers: np.ndarray) -> np.ndarray:
        """What an answer of each class is worth."""
        return np.where(self.is_vague[numbers], _WORTH_IF_VAGUE, 1)

    def ancestors(self, sense_chances: Tensor, lemmas: np.ndarray) -> csr_array:
        """[lemmas, classes] The chance that each lies under a class, lessened by distance and vagueness."""
        meanings = wordnet().senses
        parts = sense_chances.cpu().numpy(), meanings.columns.numpy(), meanings.offsets.numpy()
        return csr_array(parts, (len(meanings), meanings.width))[lemmas] @ self.above_synsets

    @cached_property
    def parents_of_synsets(self) -> csr_array:
        """[synsets, classes] What each direct hypernym is worth."""
        hypernyms = wordnet().hypernyms
        high = hypernyms.columns.numpy()
        cells = hypernyms.owners().numpy(), self.of_synset[high]
        return csr_array((self.worth[high], cells), (len(hypernyms), self.size))

    @cached_property
    def above_synsets(self) -> csr_array:
        """[synsets, classes]"""
        ancestors = wordnet().ancestors
        low = ancestors.owners().numpy()
        high = ancestors.columns.numpy()
        depth = ancestors.lengths().numpy()
        links = np.minimum(depth[low] - depth[high] - 1, _MOST_LINKS)
        value = self.worth[high] * _PER_LINK**links * (low != high)
        above = csr_array((value, (low, self.of_synset[high])), (len(depth), self.size))
        above.data = np.minimum(above.data, 1)
        return above


def _unknown_among(listed: Sequence[str], graph: Taxonomy) -> pa.Array:
    """Normalised and sorted."""
    spellings = normalise(as_strings(listed), graph.keep_case).unique()
    is_known = (look_up(graph.terms, spellings) >= 0) | (wordnet().look_up(spellings, lower=True).numpy() >= 0)
    unknown = spellings.filter(~is_known)
    return unknown.filter(pc.not_equal(unknown, "")).sort().cast(pa.large_string())
