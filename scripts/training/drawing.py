"""Pairs of a graph in groups that share a hyponym, which is how the teacher reads them, and how they are labelled."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from scipy.sparse import csr_array

import gpu_transit as gt
from gpu_transit.scoring.recipe import Recipe

CONTEXT = 3  # hypernyms that the teacher reads with a hyponym

_MOST_OFFERED = 60  # of each kind of pair, for one hyponym
_FAVOUR_LINKED = 0.8  # a hyponym is drawn by this power of its number of hypernyms


class Offered(NamedTuple):
    """[pairs] arrays, in order of `a`."""

    a: np.ndarray
    c: np.ndarray
    is_stated: np.ndarray
    score: np.ndarray
    """The default scorer's, as it is now."""

    def select(self, rows: np.ndarray) -> "Offered":
        return Offered(*(column[rows] for column in self))


def hypernym_matrix(graph: gt.Taxonomy) -> csr_array:
    size = len(graph.terms)
    return csr_array((graph.count.numpy(), (graph.hyponym.numpy(), graph.hypernym.numpy())), (size, size))


def contexts(graph: gt.Taxonomy) -> dict[str, tuple[str, ...]]:
    """Each term's most frequent hypernyms. Of those with one count, the class with more hyponyms comes first."""
    terms = graph.terms.to_pylist()
    a, c = graph.hyponym.numpy(), graph.hypernym.numpy()
    order = np.lexsort((-graph.down.lengths().numpy()[c], -graph.count.numpy(), a))
    found: dict[str, tuple[str, ...]] = dict.fromkeys(terms, ())
    for edge in order[_places(a[order]) < CONTEXT]:
        found[terms[a[edge]]] += (terms[c[edge]],)
    return found


def offer(graph: gt.Taxonomy, hyponyms: int, rng: np.random.Generator) -> Offered:
    """For so many random hyponyms: some of their edges, some ends of their chains, and some edges reversed."""
    up = hypernym_matrix(graph)
    degrees = np.diff(up.indptr)
    chosen = np.sort(np.argsort(rng.exponential(size=len(degrees)) / (degrees + 1e-9) ** _FAVOUR_LINKED)[:hyponyms])
    stated = up[chosen]
    kinds = [(stated, _MOST_OFFERED), (stated.sqrt() @ up.sqrt(), _MOST_OFFERED), (up.T.tocsr()[chosen], 2)]
    keys = []
    for matrix, most in kinds:
        row, column = matrix.tocoo().coords
        kept = best_of_each(row, matrix.data, most, rng)
        keys.append(chosen[row[kept]] * len(degrees) + column[kept])
    a, c = np.divmod(np.unique(np.concatenate(keys)), len(degrees))
    a, c = a[a != c], c[a != c]
    ends = torch.from_numpy(a), torch.from_numpy(c)
    score = Recipe({}).scorer(graph).score_pairs(*ends).scores.numpy()
    return Offered(a, c, graph.edge(*ends).numpy() >= 0, score)


def draw(
    offered: Offered, interest: Callable[[np.ndarray], np.ndarray], most: int, rng: np.random.Generator
) -> Offered:
    """Up to `most` pairs of each hyponym, by the `interest` of their scores. Rare hypernyms are favoured."""
    weights = interest(offered.score) / np.bincount(offered.c)[offered.c] ** 0.25
    return offered.select(best_of_each(offered.a, weights, most, rng))


def strangers(graph: gt.Taxonomy, hyponyms: np.ndarray, each: int, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
    """Pairs that no chain need join: to one of the hyponym's siblings, to a sibling's hypernym, or to any class."""
    a = np.repeat(hyponyms, each)
    up = hypernym_matrix(graph)
    sibling = _random_step(up.T.tocsr(), _random_step(up, a, rng), rng)
    choices = [sibling, _random_step(up, sibling, rng), rng.choice(graph.hypernym.numpy(), len(a))]
    return a, np.choose(rng.choice(len(choices), len(a), p=[0.2, 0.4, 0.4]), choices)


def namesakes(graph: gt.Taxonomy, hyponyms: np.ndarray, each: int, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
    """Pairs to a class that ends in the same word as one of the hyponym's own: latin → assembly language."""
    _, ending = np.unique([term.rpartition(" ")[2] for term in graph.terms.to_pylist()], return_inverse=True)
    classes = np.unique(graph.hypernym.numpy())
    by_ending = csr_array((np.ones(len(classes)), (ending[classes], classes)))
    a = np.repeat(hyponyms, each)
    return a, _random_step(by_ending, ending[_random_step(hypernym_matrix(graph), a, rng)], rng)


def _random_step(matrix: csr_array, rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A column of each row, none of which is empty."""
    return matrix.indices[rng.integers(matrix.indptr[rows], matrix.indptr[rows + 1])]


def best_of_each(group: np.ndarray, weights: np.ndarray, most: int, rng: np.random.Generator) -> np.ndarray:
    """The rows of a weighted draw without replacement in each group, in order of the groups."""
    order = np.lexsort((rng.exponential(size=len(group)) / weights, group))
    return order[_places(group[order]) < most]


def _places(group: np.ndarray) -> np.ndarray:
    """Each row's place in its run of a sorted column."""
    return np.arange(len(group)) - np.searchsorted(group, group)
