"""Pairs of terms as a sparse tensor for the caller."""

from collections.abc import Sequence
from typing import NamedTuple

import pyarrow as pa
import torch
from torch import Tensor

from gpu_transit.compute.rows import Rows, pack, take, unpack, where
from gpu_transit.lexicon.terms import number_terms


class Entries(NamedTuple):
    """A value for each of some distinct pairs, which are numbered by a graph's terms."""

    terms: pa.Array
    keep_case: bool
    low: Tensor
    high: Tensor
    values: Tensor

    def matrix(self, terms: Sequence[str] | None) -> Tensor:
        """In the order of `terms`, if any. Of two spellings of one term, the first gets its entries."""
        low, high, values, size = self.low, self.high, self.values, len(self.terms if terms is None else terms)
        if terms is not None:
            ids = torch.from_numpy(number_terms(self.terms, terms, self.keep_case)).to(values.device)
            known = where(ids >= 0)
            place = known.new_full([len(self.terms)], size).scatter_reduce_(0, take(ids, known), known, "amin")
            kept = where((take(place, low) < size) & (take(place, high) < size))
            low, high, values = take(place, take(low, kept)), take(place, take(high, kept)), take(values, kept)
        keys, order = torch.sort(pack(low, high))
        return Rows.from_sorted(*unpack(keys), size, size).to_torch(take(values, order))
