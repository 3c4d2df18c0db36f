"""WordNet 3.0's nouns, from the tables that ship in the package."""

from dataclasses import dataclass, fields, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet
import torch
from torch import Tensor

from gpu_transit.compute.rows import Rows, pack, take, unpack
from gpu_transit.lexicon.terms import index_in


@dataclass(frozen=True, eq=False)
class WordNet:
    """Lemmas and synsets are numbered by their rows in the tables."""

    lemmas: pa.Array
    senses: Rows
    """Lemma → synsets, the most frequent sense first."""
    hypernyms: Rows
    """Synset → the synsets that it is a direct hyponym or an instance of."""

    def to(self, device: torch.device) -> "WordNet":
        parts = ((field.name, getattr(self, field.name)) for field in fields(self))
        moved: dict[str, Any] = {name: part.to(device) for name, part in parts if isinstance(part, Rows | Tensor)}
        return replace(self, **moved)

    def look_up(self, terms: pa.Array, lower: bool = False) -> Tensor:
        """The lemma that each term spells exactly, or -1."""
        return torch.from_numpy(index_in(pc.utf8_lower(terms) if lower else terms, self.lemmas))

    def ancestors(self, lemmas: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Every synset above a sense of each lemma: an index into `lemmas`, the synset, and the fewest links to it."""
        owner, synset = self.senses.follow(lemmas)
        levels = [pack(owner[:0], synset[:0])]
        while len(synset):
            source, synset = self.hypernyms.follow(synset)
            levels.append(pack(take(owner, source), synset).unique())
            owner, synset = unpack(levels[-1])
        links = torch.cat([torch.full_like(level, number) for number, level in enumerate(levels)])
        keys, which = torch.cat(levels).unique(return_inverse=True)
        return *unpack(keys), torch.zeros_like(keys).scatter_reduce_(0, which, links, "amin", include_self=False)


@cache
def wordnet() -> WordNet:
    lemmas, synsets = _table("lemmas"), _table("synsets")
    return WordNet(
        lemmas=lemmas["lemma"].combine_chunks(),
        senses=_rows(lemmas["senses"], len(synsets)),
        hypernyms=_rows(synsets["hypernyms"], len(synsets)),
    )


def _table(name: str) -> pa.Table:
    return pyarrow.parquet.ParquetFile(Path(__file__).with_name("data") / f"wordnet-{name}.parquet").read()


def _rows(column: pa.ChunkedArray, width: int) -> Rows:
    lists = column.combine_chunks()
    return Rows(
        torch.from_numpy(np.array(lists.offsets, np.int64)), torch.from_numpy(np.array(lists.values, np.int32)), width
    )
