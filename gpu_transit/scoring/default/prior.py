"""The weights that ship: a pair's log-odds before any labels."""

from functools import cache
from pathlib import Path

import msgspec
import torch
from torch import Tensor

from gpu_transit.batch.digest import digest
from gpu_transit.compute.rows import where
from gpu_transit.scoring.default.declaring import Columns
from gpu_transit.scoring.default.network import Network

PRIOR_FILE = Path(__file__).with_name("data") / "prior.json"

_A_FACT = 7  # log-odds


class Blend(msgspec.Struct, frozen=True):
    """One network that reads the student's signals, and one that does without, mixed by the pair's `legibility`."""

    reading: Network
    blind: Network

    def __call__(self, columns: Columns) -> Tensor:
        """[pairs] float64 log-odds."""
        legibility = columns["legibility"].double()
        if not legibility.any():
            return self.blind(columns)
        odds = self.reading(columns)
        partly = where(legibility < 1)
        if len(partly):
            blind = self.blind({name: columns[name][partly] for name in self.blind.signals})
            odds[partly] = odds[partly] * legibility[partly] + blind * (1 - legibility[partly])
        return odds


class Line(msgspec.Struct, frozen=True):
    bias: float
    slope: float


class Prior(msgspec.Struct, frozen=True):
    screen: Blend
    """From the cheap signals, for a missing pair with a chain."""
    full: Blend
    alone: Line
    """From the student's log-odds, for a pair with a term that the graph lacks."""
    curated: Blend
    """For a pair that a path of several steps joins in a curated taxonomy."""

    def __call__(self, columns: Columns) -> Tensor:
        """[pairs] float64 log-odds, from all signals."""
        odds = self.full(columns)
        if "route_length" not in columns:
            return odds
        odds = torch.where(columns["route_length"] > 0, self.curated(columns), odds)
        return odds.masked_fill_(columns["edge"] == 1, _A_FACT)


@cache
def shipped_prior() -> Prior:
    return msgspec.json.decode(PRIOR_FILE.read_bytes(), type=Prior)


@cache
def prior_digest() -> str:
    """What labels add is fitted to one prior. That is refitted whenever the student or a signal changes."""
    return digest(PRIOR_FILE.read_bytes())
