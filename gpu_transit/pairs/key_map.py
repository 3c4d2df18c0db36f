"""A table of values by key that grows in bulk."""

import math

import torch
from torch import Tensor

from gpu_transit.compute.rows import search, take

ABSENT = -math.inf
_GROWTH = 8  # how many times longer a run stays than the next


class KeyMap:
    """Sorted runs that are merged as they grow, so that thousands of small additions do not each sort the whole."""

    def __init__(self) -> None:
        self._runs: list[tuple[Tensor, Tensor]] = []

    def get(self, keys: Tensor) -> Tensor:
        """The latest float64 value of each key, or `ABSENT`."""
        found = torch.full_like(keys, ABSENT, dtype=torch.float64)
        for known, values in self._runs:
            place = search(known, keys)
            found = torch.where(place >= 0, take(values, place.clamp(min=0)), found)
        return found

    def add(self, keys: Tensor, values: Tensor) -> None:
        """`keys` ascend."""
        if not len(keys):
            return
        kept = len(self._runs)
        while kept and len(self._runs[kept - 1][0]) < _GROWTH * len(keys):
            kept -= 1
            older_keys, older_values = self._runs[kept]
            keys, order = torch.cat([keys, older_keys]).sort(stable=True)  # a search finds the first of equal keys
            values = take(torch.cat([values, older_values]), order)
        self._runs[kept:] = [(keys, values)]
