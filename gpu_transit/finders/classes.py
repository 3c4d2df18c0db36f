"""The possible answers: a graph's terms and WordNet's lemmas, under one numbering."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from gpu_transit.confidence.senses import Reading, senses
from gpu_transit.lexicon.english import english
from gpu_transit.lexicon.stop import stop_concepts
from gpu_transit.lexicon.terms import index_in, look_up_sorted
from gpu_transit.lexicon.wordnet import wordnet
from gpu_transit.taxonomy.graph import Taxonomy

_TOO_BROAD = 0.85  # of `Senses.breadth`: "organism" and all above it, but not "person"
_BROAD = 0.72
_PER_LINK = 0.93


class Classes:
    """A graph's term keeps its number, and a lemma that the graph lacks comes after them."""

    def __init__(self, graph: Taxonomy) -> None:
        self.graph, nouns, own = graph, wordnet(), graph.lemma.cpu().numpy()
        self.names = pa.concat_arrays([graph.terms, nouns.lemmas.cast(pa.large_string())])
        self.size = len(self.names)
        self.of_lemma = np.arange(len(graph.terms), self.size)
        self.of_lemma[own[own >= 0]] = np.flatnonzero(own >= 0)
        self.lemma = np.concatenate([own, np.arange(len(nouns.lemmas))])
        self.of_synset = self.of_lemma[nouns.look_up(nouns.names).numpy()]
        self.is_vague = self.among(stop_concepts(True))

        first_sense = nouns.senses.columns.numpy()[nouns.senses.offsets.numpy()[:-1]]
        self.meaning = np.where(self.lemma >= 0, self.size + first_sense[self.lemma], np.arange(self.size))
        """Equal for near-synonyms: terms with the same commonest sense."""

        # How much it says to be under each synset. The top of WordNet, and its unplaced abstractions, say little.
        breadth, kind = senses(graph).breadth.cpu().numpy(), nouns.kind.numpy()
        jargon = (breadth > _BROAD) & pc.match_substring(nouns.names, " ").to_numpy(
            zero_copy_only=False
        )  # "causal agent"
        self.worth = np.where(
            breadth > _TOO_BROAD, 0, np.where((kind == 0) | jargon | self.is_vague[self.of_synset], 0.25, 1)
        )

    def terms(self, spellings: list[str]) -> np.ndarray:
        """The graph's number for each normalised term, or -1."""
        return look_up_sorted(self.graph.terms, spellings)

    def lemmas(self, spellings: list[str]) -> np.ndarray:
        number = english().lemma_number
        return np.array([number(spelling.lower(), -1) for spelling in spellings], int)

    def among(self, spellings: list[str]) -> np.ndarray:
        """[classes] Whether each is one of these normalised terms."""
        return index_in(self.names, pa.array(spellings, pa.string())) >= 0

    def ancestors(self, reading: Reading) -> csr_array:
        """[lemmas, classes] The chance that a lemma lies under a class, lessened by distance and vagueness."""
        nouns = wordnet()
        low, high = nouns.ancestors.owners().numpy(), nouns.ancestors.columns.numpy()
        depth = nouns.ancestors.lengths().numpy()
        value = self.worth[high] * _PER_LINK ** np.minimum(depth[low] - depth[high] - 1, 8) * (low != high)
        above = csr_array((value, (low, self.of_synset[high])), (len(depth), self.size))
        above.data = np.minimum(above.data, 1)
        chances = csr_array((reading.chance.cpu().numpy(), nouns.senses.columns.numpy(), nouns.senses.offsets.numpy()))
        return chances @ above


def best_in_rows(matrix: csr_array, count: int) -> csr_array:
    """Just the `count` greatest positive entries of each row."""
    entries = matrix.sorted_indices().tocoo()  # ties then go to the first column
    order = by_row_and_value(entries.row, entries.data)
    kept = order[(rank_in_runs(entries.row[order]) < count) & (entries.data[order] > 0)]
    return csr_array((entries.data[kept], (entries.row[kept], entries.col[kept])), matrix.shape)


def by_row_and_value(row: np.ndarray, value: np.ndarray) -> np.ndarray:
    """The order of ascending rows and, within each, of descending values that are not negative."""
    return np.argsort(row.astype(np.int64) << 32 | 0x7FFFFFFF - value.astype(np.float32).view(np.int32), kind="stable")


def rank_in_runs(keys: np.ndarray) -> np.ndarray:
    """0, 1, 2, ... along each run of equal keys."""
    places = np.arange(len(keys))
    return places - np.maximum.accumulate(np.where(np.diff(keys, prepend=-1) != 0, places, 0))


def picking(rows: np.ndarray, height: int, weights: np.ndarray | float = 1) -> csr_array:
    """The matrix whose product picks these rows of another; -1 picks none."""
    found = rows >= 0
    return csr_array(
        ((weights * np.ones(len(rows)))[found], rows[found], np.r_[0, found.cumsum()]), (len(rows), height)
    )


def picked(matrix: csr_array, rows: np.ndarray, weights: np.ndarray | float = 1) -> csr_array:
    """These rows of a matrix, scaled; -1 gives an empty one. Unlike a product, it needs no row of scratch space."""
    found = rows >= 0
    some = matrix[rows[found]]
    sizes = np.zeros(len(rows), int)
    sizes[found] = np.diff(some.indptr)
    values = some.data * np.repeat(weights * np.ones(len(rows)), sizes)
    return csr_array((values, some.indices, np.r_[0, sizes.cumsum()]), (len(rows), matrix.shape[1]))
