"""A small network from signals to log-odds."""

from dataclasses import dataclass
from functools import cache

import torch
from torch import Tensor

from gpu_transit.scoring.default.declaring import Columns

STEPS = 1 << 10
"""Of 1, in a standardised signal and in a weight."""
GREATEST_INPUT = 8
"""In standard deviations. A graph that is unlike those of the fit cannot push a signal further."""


@dataclass(frozen=True, eq=False)
class Network:
    """direct · x + output · relu(hidden · x + biases) + bias, where x is the standardised signals.

    Weights are whole numbers of `STEPS`, and x is rounded to those. So float64 adds exactly, in any order.
    """

    signals: list[str]
    means: list[float]
    spreads: list[float]
    bias: float
    direct: list[int]
    hidden: list[list[int]]
    """[units, signals]"""
    biases: list[int]
    output: list[int]
    ceiling: float
    """The probability is that of those log-odds times this, since a few of even the surest pairs are wrong."""

    def __call__(self, columns: Columns) -> Tensor:
        """[pairs] float64"""
        table = torch.stack([columns[name] for name in self.signals])
        means, scales, weights, biases, output = _tensors(self, table.device)
        limit = GREATEST_INPUT * STEPS
        inputs = table.sub_(means).mul_(scales).round_().clamp_(-limit, limit).double()
        sums = torch.addmm(biases, weights, inputs)
        sums[1:].relu_()
        odds = (output @ sums).mul_(1 / STEPS**3).add_(self.bias)
        return odds if self.ceiling == 1 else odds.sigmoid_().mul_(self.ceiling).logit_(1e-15)


@cache
def _tensors(network: Network, device: torch.device) -> tuple[Tensor, ...]:
    """The direct weights are the first unit, which is not rectified."""

    def exact(values: list) -> Tensor:
        return torch.tensor(values, dtype=torch.float64).to(device)

    means = exact(network.means).float()[:, None]
    scales = exact([STEPS / spread for spread in network.spreads]).float()[:, None]
    biases = exact([0, *network.biases])[:, None] * STEPS
    return means, scales, exact([network.direct, *network.hidden]), biases, exact([STEPS, *network.output])
