"""`dots` on a GPU: gather the rows of a block of pairs, and multiply them."""

import torch
from torch import Tensor

from gpu_transit.compute.device import Device
from gpu_transit.compute.rows import take

_CELL_BYTES = 8


def dots(device: Device, left: Tensor, x: Tensor, right: Tensor, y: Tensor) -> Tensor:
    def run(block: slice) -> Tensor:
        products = take(left, x[block]).short().mul_(take(right, y[block]))
        return products.sum(1, dtype=torch.int32).float()

    return torch.cat(list(device.blocks(len(x), _CELL_BYTES * left.shape[1] + 1, run)))
