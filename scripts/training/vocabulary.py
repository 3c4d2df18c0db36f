"""Choose the student's pieces, and find what the teacher makes of each."""

from collections import Counter

import pyarrow as pa
import pyarrow.compute as pc
import torch
from torch import Tensor

from gpu_transit.lexicon.lemmas import lemmas
from gpu_transit.lexicon.pieces import AFFIX_LETTERS, affixes, plain_words, split_words
from gpu_transit.lexicon.plurals import index_of_singular
from training.sources import GRAPHS, Sources
from training.teacher import Teacher

_WORDS = 54_000
_BEGINNINGS = 2_500
_ENDINGS = 4_500
_COMPONENTS = 384


def choose_pieces(sources: Sources, encoder_words: list[str]) -> pa.Array:
    """Sorted. A word comes from WordNet or the encoder, never from a graph: those only rank them."""
    uses = Counter(_words(lemmas()))
    listed = {word for word in [*uses, *encoder_words] if word.isascii() and word.isalpha()}
    for name in GRAPHS:
        graph = sources.graph(name)
        uses.update(_words(graph.names(torch.cat([graph.hyponym, graph.hypernym])).combine_chunks()))
    uses.update(2 * encoder_words)
    words = sorted(sorted(listed, key=lambda word: (-uses[word], len(word), word))[:_WORDS])

    others = pa.array(sorted(word for word in uses if word.isascii()))
    others = others.filter(index_of_singular(others, pa.array(words)) < 0)
    return pa.array(sorted({"", *words, *_common(others, False, _BEGINNINGS), *_common(others, True, _ENDINGS)}))


def piece_features(teacher: Teacher, pieces: pa.Array) -> Tensor:
    """[pieces, _COMPONENTS] The principal components of the teacher's states for each word; zeros for an affix."""
    is_word = torch.tensor(pc.ascii_is_alpha(pieces).to_pylist())
    states = teacher.read(pieces.filter(is_word.numpy()).to_pylist())
    states = (states - states.mean(0)) / states.std(0)
    strengths, directions = torch.linalg.eigh(states.T @ states / len(states))
    components = states @ directions[:, -_COMPONENTS:] / strengths[-_COMPONENTS:] ** 0.25  # half whitened
    features = torch.zeros(len(pieces), _COMPONENTS)
    features[is_word] = components.flip(1) / components.std()
    return features


def _words(terms: pa.Array) -> list[str]:
    return plain_words(split_words(terms)[1]).to_pylist()


def _common(words: pa.Array, at_end: bool, most: int) -> list[str]:
    uses = Counter[str]()
    for letters in AFFIX_LETTERS:
        long_enough = words.filter(pc.greater_equal(pc.utf8_length(words), letters))
        uses.update(affixes(long_enough, letters, at_end).to_pylist())
    return [affix for affix, _ in uses.most_common(most)]
