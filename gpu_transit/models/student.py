"""The student: two small networks that give a phrase a vector as a hyponym, and one as a hypernym.

The product of the two is the log-odds that the one is a kind of the other. Weights and activations are whole numbers,
whose sums float32 holds exactly, so a vector does not depend on what else is in its batch.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet
import torch
from torch import Tensor

from gpu_transit.compute.exact import BYTE, in_cached_parts
from gpu_transit.compute.rows import Rows, take
from gpu_transit.lexicon.pieces import UNKNOWN, spell

DATA = Path(__file__).with_name("data")
PIECES_FILE = DATA / "student-pieces.parquet"
LAYERS_FILE = DATA / "student-layers.npz"

STEPS = 32
"""Of an activation of 1."""
PIECE_STEPS = 4
"""Of a piece's vector, which is stored coarsely."""
GREATEST_HIDDEN = 255
WIDTH = 64
"""Of a term's vector."""
ODDS = 4.0
"""The log-odds of a pair are this many times the product of its vectors, each read as fractions of `BYTE`."""
LAYERS = 3
TOWERS = "hyponym", "hypernym"


class Bags(NamedTuple):
    """Phrases as weighted sums of their pieces."""

    rows: Rows
    weights: Tensor
    head: Tensor
    """[phrases, 2] The pieces of each one's head word."""
    legible: Tensor
    """[phrases] The share of its words of which something is known."""

    @staticmethod
    def of(phrases: pa.Array, vocabulary: pa.Array, device: torch.device) -> "Bags":
        spelling = spell(phrases, vocabulary)
        words = np.diff(spelling.offsets)
        is_legible = (spelling.pieces != UNKNOWN).any(1)
        legible = np.diff(np.r_[0, is_legible.cumsum()][spelling.offsets]) / words
        offsets, pieces, weights, head, shares = (
            torch.from_numpy(array).to(device)
            for array in (
                2 * spelling.offsets.astype(np.int64),
                spelling.pieces.ravel(),
                np.repeat(0.5 / words, 2 * words).astype(np.float32),
                spelling.pieces[spelling.head],
                legible.astype(np.float32),
            )
        )
        return Bags(Rows(offsets, pieces, len(vocabulary)), weights, head, shares)

    def knows_head(self) -> Tensor:
        """[phrases] Whether the vocabulary has the head word itself."""
        return (self.head[:, 0] == self.head[:, 1]) & (self.head[:, 0] != UNKNOWN)

    def means(self, vectors: Tensor) -> Tensor:
        """[phrases, dimensions] of [pieces, dimensions]."""
        return self.rows.times(self.weights, vectors)

    def inputs(self, vectors: Tensor) -> list[Tensor]:
        """What both networks read of a phrase: the mean of its words, its head word, and 2 / its number of words."""
        head = take(vectors, self.head[:, 0]).add_(take(vectors, self.head[:, 1])).mul_(0.5)
        return [self.means(vectors), head, 4 / self.rows.lengths()[:, None]]


class Layer(NamedTuple):
    weights: Tensor
    """[inputs, outputs] Whole numbers up to `BYTE`."""
    bias: Tensor
    scale: Tensor

    def __call__(self, inputs: Tensor) -> Tensor:
        return torch.addmm(self.bias, inputs, self.weights).mul_(self.scale).round_()


@dataclass(frozen=True, eq=False)
class Student:
    vocabulary: pa.Array
    vectors: Tensor
    """[pieces, dimensions]"""
    towers: dict[str, list[Layer]]

    def bags(self, phrases: pa.Array) -> Bags:
        return Bags.of(phrases, self.vocabulary, self.vectors.device)

    def as_hyponyms(self, bags: Bags, context: Tensor) -> Tensor:
        """[phrases, WIDTH] int8. `context` is a mean of the `means` of each phrase's known hypernyms."""
        return self._run("hyponym", [*bags.inputs(self.vectors), context]).to(torch.int8)

    def as_hypernyms(self, bags: Bags) -> tuple[Tensor, Tensor]:
        """[phrases, WIDTH] int8, and the log-odds that a true edge to each is broad."""
        outputs = self._run("hypernym", bags.inputs(self.vectors))
        return outputs[:, :WIDTH].to(torch.int8), outputs[:, WIDTH] * (2 * ODDS / BYTE)

    def _run(self, tower: str, inputs: list[Tensor]) -> Tensor:
        *hidden, last = self.towers[tower]

        def run(*parts: Tensor) -> Tensor:
            values = torch.cat(parts, 1).mul_(STEPS).round_()
            for layer in hidden:
                values = layer(values).clamp_(0, GREATEST_HIDDEN)
            return last(values).clamp_(-BYTE, BYTE)

        return torch.cat(list(map(run, *map(in_cached_parts, inputs))))


@cache
def vocabulary() -> pa.Array:
    return pyarrow.parquet.ParquetFile(PIECES_FILE).read(["piece"])["piece"].combine_chunks()


@cache
def student_on(device: torch.device) -> Student:
    def tensor(array: np.ndarray) -> Tensor:
        return torch.tensor(array).to(device).float()

    stored = pyarrow.parquet.ParquetFile(PIECES_FILE).read(["vector"])["vector"].combine_chunks()
    vectors = np.frombuffer(stored.buffers()[1], np.int8, len(stored) * stored.type.byte_width)
    with np.load(LAYERS_FILE, allow_pickle=False) as arrays:
        towers = {
            tower: [Layer(*(tensor(arrays[f"{tower}.{n}.{part}"]) for part in Layer._fields)) for n in range(LAYERS)]
            for tower in TOWERS
        }
    return Student(vocabulary(), tensor(vectors.reshape(len(stored), -1)).mul_(1 / PIECE_STEPS), towers)
