"""How a signal is declared: one function, with its group and the level that it depends on.

Each is a share, a cosine or a rank, so that it means the same on any graph.
"""

from collections.abc import Callable
from enum import Enum, StrEnum, auto
from typing import Any, NamedTuple

from torch import Tensor

Columns = dict[str, Tensor]
"""[pairs] float32 values, by their signals' names."""


class Group(StrEnum):
    """What `explain` gives a reason for, and what the ablation silences."""

    WORDS = "words"
    HYPERNYM = "hypernym"
    HYPONYM = "hyponym"
    CHAINS = "chains"
    WORDNET = "wordnet"
    SIMILAR_TERMS = "similar terms"
    VOTES = "votes and siblings"
    EDGE = "edge"


class Level(Enum):
    """What a formula is given, and how its result becomes one value for each pair."""

    HYPERNYM = auto()
    """`Hypernyms`: a value for each distinct c."""
    HYPONYM = auto()
    """`Hyponyms`: a value for each a."""
    PAIR = auto()
    """`Pairs`"""
    ROUTE = auto()
    """`Ways`: a value for each pair, in a curated taxonomy."""
    ROOT_OF_SUM = auto()
    """`Chains`: a value for each chain a → b → c, as for the next two. A pair without a chain gets 0."""
    MAXIMUM = auto()
    MEAN = auto()

    @property
    def is_of_chains(self) -> bool:
        return self in (Level.ROOT_OF_SUM, Level.MAXIMUM, Level.MEAN)


class Signal(NamedTuple):
    name: str
    group: Group
    level: Level
    is_cheap: bool
    """Whether every candidate gets it, or only those that the cheap ones leave some hope for."""
    formula: Callable[[Any], Tensor]


def signal(group: Group, level: Level, cheap: bool = False) -> Callable[[Callable[[Any], Tensor]], Signal]:
    return lambda formula: Signal(formula.__name__, group, level, cheap, formula)
