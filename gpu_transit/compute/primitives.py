"""The operations that the profile singles out. Each has a body for the CPU and one for the GPU.

All of them add up in integers, so no result depends on the device, the threads or the blocks.
"""

from importlib import import_module
from types import ModuleType
from typing import NamedTuple

from torch import Tensor

from gpu_transit.compute.device import Device
from gpu_transit.compute.exact import BYTE
from gpu_transit.compute.rows import Rows

UNIT_BITS = 30
"""A weight or cosine of 1 is stored as 2 ** UNIT_BITS."""
LEAST_COMPILED = 2000  # entries


class Paths(NamedTuple):
    """Two-step paths, ordered by their first step, and the distinct (start, end) pairs that they join."""

    first: Tensor
    second: Tensor
    pair: Tensor
    start: Tensor
    end: Tensor


class Space(NamedTuple):
    """A sparse unit vector for each item, with weights in fixed point."""

    vectors: Rows
    weights: Tensor
    inverted: Rows
    """Dimension → slots: the transposed vectors of the items that can be compared with."""
    inverted_weights: Tensor


def _body(device: Device, primitive: str, entries: int) -> ModuleType:
    """The GPU's bodies are tensor operations, which on a CPU finish a tiny matrix before Numba would have started."""
    kind = "cpu" if device.kernels == "Numba" and entries >= LEAST_COMPILED else "gpu"
    return import_module(f"gpu_transit.compute.{kind}_{primitive}")


def frequent_paths(
    device: Device, first: Rows, second: Rows, starts: Tensor, sizes: Tensor, own: Tensor, minimum: int
) -> Paths:
    """The paths start → middle → end, through `first` and then `second`, of pairs with `minimum` paths or more.

    `starts` ascends, and each has at most `sizes` paths. A start does not reach the ends in its row of `second`,
    nor the end `own[start]`.
    """
    return _body(device, "paths", len(first.columns)).frequent_paths(device, first, second, starts, sizes, own, minimum)


def overlaps(device: Device, left: Rows, x: Tensor, right: Rows, y: Tensor) -> Tensor:
    """For each i, how many columns `left[x[i]]` and `right[y[i]]` share. Fastest when equal `y` are adjacent."""
    return _body(device, "intersections", len(left.columns)).overlaps(device, left, x, right, y)


def intersections(device: Device, left: Rows, x: Tensor, right: Rows, y: Tensor) -> Rows:
    """The columns that `overlaps` counts, in a row for each i."""
    return _body(device, "intersections", len(left.columns)).intersections(device, left, x, right, y)


def mean_similarities(
    device: Device, spaces: tuple[Space, Space], items: Tensor, lists: Rows, chosen: Tensor
) -> Tensor:
    """For each i, the mean similarity of `items[i]` to the items in the slots `lists[chosen[i]]`; 0 if there are none.

    Similarity is the noisy-or of the cosines in two spaces, 1 - (1 - s)(1 - t). Equal `items` must be adjacent,
    and no list may hold a slot twice.
    """
    body = _body(device, "similarity", len(spaces[0].vectors.columns))
    return body.mean_similarities(device, spaces, items, lists, chosen)


def dots(device: Device, left: Tensor, x: Tensor, right: Tensor, y: Tensor) -> Tensor:
    """For each i, the dot product of `left[x[i]]` and `right[y[i]]`, which are rows from `to_bytes`."""
    return _body(device, "dots", len(x)).dots(device, left, x, right, y).mul_(1 / BYTE**2)
