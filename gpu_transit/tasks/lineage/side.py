"""Which way a question looks."""

from enum import Enum
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from gpu_transit.compute.rows import Rows
    from gpu_transit.taxonomy.graph import Taxonomy

T = TypeVar("T")


class Side(Enum):
    UP = "ancestor"
    DOWN = "descendant"

    def links(self, graph: "Taxonomy") -> "Rows":
        return graph.up if self is Side.UP else graph.down

    def pair(self, near: T, far: T) -> tuple[T, T]:
        """As hyponym and hypernym. `near` is the nearer to the term that was asked about."""
        return (near, far) if self is Side.UP else (far, near)
