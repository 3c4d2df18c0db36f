"""The choices that commands and functions share. It imports nothing heavy, so `--help` can use it."""

from enum import StrEnum
from typing import TypeVar

from gpu_transit.errors import InputError

Choice = TypeVar("Choice", bound=StrEnum)


class Method(StrEnum):
    PAPER = "paper"


class Strategy(StrEnum):
    """How the paper's method gets from a pair's triples to its score."""

    WEIGHTED = "weighted"
    MAJORITY = "majority"
    PAIR = "pair"


def choose(kind: type[Choice], value: str) -> Choice:
    if value not in list(kind):
        raise InputError(f"{value!r} is not a {kind.__name__.lower()}. Choose from {', '.join(kind)}.")
    return kind(value)


def check_range(option: str, value: float | None, low: float, high: float = 2**31 - 1) -> None:
    if value is not None and not low <= value <= high:
        raise InputError(f"{option} {value} is out of range. Give a number from {low:,} to {high:,}.")
