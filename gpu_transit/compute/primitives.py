"""The sparse operations that the profile singles out. Each has a body for the CPU and one for the GPU.

All of them work in integers, so no result depends on the device, the threads or the blocks.
"""

from importlib import import_module
from types import ModuleType
from typing import NamedTuple

from torch import Tensor

from gpu_transit.compute.device import Device
from gpu_transit.compute.rows import Rows

UNIT_BITS = 30
"""A weight or cosine of 1 is stored as 2 ** UNIT_BITS."""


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


def _bodies(device: Device) -> ModuleType:
    return import_module("gpu_transit.compute." + ("cpu_bodies" if device.kernels == "Numba" else "gpu_bodies"))


def frequent_paths(device: Device, first: Rows, second: Rows, starts: Tensor, own: Tensor, minimum: int) -> Paths:
    """The paths start → middle → end, through `first` and then `second`, of pairs with `minimum` paths or more.

    `starts` ascends. A start does not reach the ends in its row of `second`, nor the end `own[start]`.
    """
    return _bodies(device).frequent_paths(device, first, second, starts, own, minimum)


def overlaps(device: Device, left: Rows, x: Tensor, right: Rows, y: Tensor) -> Tensor:
    """For each i, how many columns `left[x[i]]` and `right[y[i]]` share. Fastest when equal `y` are adjacent."""
    return _bodies(device).overlaps(device, left, x, right, y)


def intersections(device: Device, left: Rows, x: Tensor, right: Rows, y: Tensor, sizes: Tensor) -> Tensor:
    """The columns that `overlaps` counted as `sizes`: ascending for each i, end to end."""
    return _bodies(device).intersections(device, left, x, right, y, sizes)


def similarity_sums(device: Device, spaces: tuple[Space, Space], items: Tensor, lists: Rows, chosen: Tensor) -> Tensor:
    """For each i, sum the similarity of `items[i]` to the item in each slot of `lists[chosen[i]]`, in fixed point.

    Similarity is the noisy-or of the cosines in two spaces, 1 - (1 - s)(1 - t). Equal `items` must be adjacent.
    """
    return _bodies(device).similarity_sums(device, spaces, items, lists, chosen)
