"""Arithmetic whose result does not depend on the order of addition, and so not on threads, blocks or devices."""

import torch
from torch import Tensor

BYTE = 127
_SUM_UNIT = 1 << 30
_CACHED_ROWS = 2048


def to_bytes(fractions: Tensor) -> Tensor:
    """Numbers in [-1, 1] as int8. They are small to store, and float32 adds a thousand of their products exactly."""
    return (fractions * BYTE).round_().to(torch.int8)


def in_cached_parts(table: Tensor) -> tuple[Tensor, ...]:
    """Its rows, so few at a time that what a CPU works out from them stays in its cache."""
    return (table,) if table.is_cuda else table.split(_CACHED_ROWS)


def unit_rows(table: Tensor) -> tuple[Tensor, Tensor]:
    """Scale the rows of a float32 table to length 1, in place. Returns it, and the lengths that they had.

    It adds in float64, where the order leaves no trace after rounding.
    """
    squares = torch.cat([part.square().sum(1, dtype=torch.float64) for part in in_cached_parts(table)])
    lengths = squares.float().sqrt_()
    return table.div_(lengths.clamp(min=1e-30)[:, None]), lengths


class Totals:
    """Sums of floats by group, held in fixed point. Each sum must stay below 2 ** 33."""

    def __init__(self, shape: int | tuple[int, ...], device: torch.device) -> None:
        """`shape` is the number of groups, and then the shape of each value if that is no scalar."""
        self._sums = torch.zeros(shape, dtype=torch.int64, device=device)

    def add(self, group: Tensor, values: Tensor) -> "Totals":
        self._sums.index_add_(0, group, (values * _SUM_UNIT).long())
        return self

    def get(self, groups: slice = slice(None)) -> Tensor:
        """float64"""
        return self._sums[groups].double().mul_(1 / _SUM_UNIT)


def totals(group: Tensor, values: Tensor, groups: int) -> Tensor:
    """[groups] float32"""
    return Totals(groups, group.device).add(group, values).get().float()


def uniform(keys: Tensor, seed: int) -> Tensor:
    """A random float64 in (0, 1) for each int64 key, the same on every device. The mixing is SplitMix64's."""
    mixed = (keys + seed * 0x9E3779B9 + 1) * (0x9E3779B97F4A7C15 - 2**64)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9 - 2**64), (27, 0x94D049BB133111EB - 2**64)):
        mixed = (mixed ^ (mixed >> shift) & (2 ** (64 - shift) - 1)) * factor
    return ((mixed >> 12 & 2**52 - 1).double() + 0.5) * 2.0**-52
