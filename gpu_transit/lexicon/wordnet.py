"""WordNet 3.0's nouns, from the tables that ship in the package."""

from dataclasses import dataclass, fields, replace
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import torch
from torch import Tensor

from gpu_transit.compute.rows import Rows, take
from gpu_transit.lexicon.english import wordnet_table
from gpu_transit.lexicon.lemmas import lemmas
from gpu_transit.lexicon.terms import look_up


@dataclass(frozen=True, eq=False)
class WordNet:
    """Lemmas and synsets are numbered by their rows in the tables."""

    lemmas: pa.Array
    senses: Rows
    """Lemma → synsets, the most frequent sense first."""
    sense_counts: Tensor
    """[entries of senses] How often the sense was tagged in WordNet's corpus."""
    capitalised: Tensor
    """[entries of senses]"""
    hypernyms: Rows
    """Synset → the synsets that it is a direct hyponym or an instance of."""
    ancestors: Rows
    """Synset → itself and every synset above it."""
    names: pa.Array
    """[synsets] Its first lemma."""
    is_instance: Tensor
    kind: Tensor
    """[synsets] The lexicographer file, such as noun.animal, by its number. 0 holds the top categories."""

    def look_up(self, terms: pa.Array, lower: bool = False) -> Tensor:
        """The lemma that each term spells exactly, or -1."""
        return torch.from_numpy(look_up(self.lemmas, pc.utf8_lower(terms) if lower else terms).astype(np.int32))

    def is_below(self, low: Tensor, high: Tensor) -> Tensor:
        """Whether a sense of each lemma in `low` is, or lies under, a sense of the one in `high`."""
        pair, sense = self.senses.follow(low)
        owner, other = self.senses.follow(take(high, pair))
        found = self.ancestors.find(take(sense, owner), other) >= 0
        return torch.bincount(take(pair, owner[found]), minlength=len(low)) > 0


@cache
def wordnet() -> WordNet:
    entries = wordnet_table("lemmas", ["senses", "counts", "capitalised"])
    synsets = wordnet_table("synsets")
    return WordNet(
        lemmas=lemmas(),
        senses=_rows(entries["senses"], len(synsets)),
        sense_counts=_tensor(entries["counts"].combine_chunks().values),
        capitalised=_tensor(entries["capitalised"].combine_chunks().values),
        hypernyms=_rows(synsets["hypernyms"], len(synsets)),
        ancestors=_rows(synsets["ancestors"], len(synsets)),
        names=synsets["name"].combine_chunks(),
        is_instance=_tensor(synsets["instance"]),
        kind=_tensor(synsets["kind"]),
    )


@cache
def wordnet_on(device: torch.device) -> WordNet:
    parts = ((field.name, getattr(wordnet(), field.name)) for field in fields(WordNet))
    moved: dict[str, Any] = {name: part.to(device) for name, part in parts if isinstance(part, Rows | Tensor)}
    return replace(wordnet(), **moved)


def _rows(column: pa.ChunkedArray, width: int) -> Rows:
    lists = column.combine_chunks()
    return Rows(_tensor(lists.offsets).long(), _tensor(lists.values).int(), width)


def _tensor(values: pa.Array | pa.ChunkedArray) -> Tensor:
    return torch.from_numpy(values.to_numpy(zero_copy_only=False).copy())
