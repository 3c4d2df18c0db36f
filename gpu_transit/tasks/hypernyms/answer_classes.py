"""The possible answers: a graph's terms and WordNet's lemmas, under one numbering."""

from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array
from torch import Tensor

from gpu_transit.lexicon.stop import stop_concepts
from gpu_transit.lexicon.terms import look_up
from gpu_transit.lexicon.wordnet import wordnet
from gpu_transit.scoring.default.senses import senses_on
from gpu_transit.taxonomy.graph import Taxonomy

_TOO_BROAD = 0.85  # of `Senses.breadth`: "organism" and all above it, but not "person"
_BROAD = 0.72
_WORTH_IF_VAGUE = 0.25
_PER_LINK = 0.93
_MOST_LINKS = 8


class Classes:
    """A graph's term keeps its number, and a lemma that the graph lacks comes after them."""

    def __init__(self, graph: Taxonomy) -> None:
        self.graph = graph
        nouns = wordnet()
        lemma_of_term = graph.lemma.cpu().numpy()
        self.names = pa.concat_arrays([graph.terms, nouns.lemmas.cast(pa.large_string())])
        self.size = len(self.names)
        self.of_lemma = np.arange(len(graph.terms), self.size)
        self.of_lemma[lemma_of_term[lemma_of_term >= 0]] = np.flatnonzero(lemma_of_term >= 0)
        self.lemma = np.concatenate([lemma_of_term, np.arange(len(nouns.lemmas))])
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

    def discount(self, numbers: np.ndarray) -> np.ndarray:
        """What an answer of each class is worth."""
        return np.where(self.is_vague[numbers], _WORTH_IF_VAGUE, 1)

    def ancestors(self, sense_chances: Tensor, lemmas: np.ndarray) -> csr_array:
        """[lemmas, classes] The chance that each lies under a class, lessened by distance and vagueness."""
        meanings = wordnet().senses
        parts = sense_chances.cpu().numpy(), meanings.columns.numpy(), meanings.offsets.numpy()
        return csr_array(parts, (len(meanings), meanings.width))[lemmas] @ self._above_synsets

    @cached_property
    def _above_synsets(self) -> csr_array:
        ancestors = wordnet().ancestors
        low = ancestors.owners().numpy()
        high = ancestors.columns.numpy()
        depth = ancestors.lengths().numpy()
        links = np.minimum(depth[low] - depth[high] - 1, _MOST_LINKS)
        value = self.worth[high] * _PER_LINK**links * (low != high)
        above = csr_array((value, (low, self.of_synset[high])), (len(depth), self.size))
        above.data = np.minimum(above.data, 1)
        return above
