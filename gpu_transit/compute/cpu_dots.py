"""`dots` on a CPU: multiply the rows where they lie."""

import numpy as np
import torch
from numpy import ndarray
from torch import Tensor

from gpu_transit.compute.compiled import as_index, kernel, on_all_threads, prefetch
from gpu_transit.compute.device import Device

_AHEAD = 12  # pairs


def dots(device: Device, left: Tensor, x: Tensor, right: Tensor, y: Tensor) -> Tensor:
    sums = torch.empty(len(x), dtype=torch.float32)
    tables = left.contiguous().numpy(), right.contiguous().numpy()

    def run(some: slice) -> None:
        _dots(*tables, as_index(x[some]), as_index(y[some]), sums[some].numpy())

    on_all_threads(len(x), lambda: torch.ones_like(x), run)
    return sums


@kernel
def _dots(left: ndarray, right: ndarray, x: ndarray, y: ndarray, sums: ndarray) -> None:
    width = left.shape[1]
    for i in range(len(x)):
        prefetch(left, x[min(i + _AHEAD, len(x) - 1)] * width)
        ours = left[x[i]]
        theirs = right[y[i]]
        total = np.int32(0)
        for k in range(width):
            total = np.int32(total + np.int32(ours[k]) * np.int32(theirs[k]))
        sums[i] = total
