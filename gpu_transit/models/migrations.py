"""Bring the index of a model file from each released format to the next."""

from collections.abc import Callable
from typing import Any

Index = dict[str, Any]


def totals_of_format_1(totals: list[float]) -> str:
    """What stands for a graph's digest, given its numbers of terms and edges, and the sum of its counts."""
    return "totals " + " ".join(f"{total:.12g}" for total in totals)


def _from_format_1(index: Index) -> Index:
    """Only the labels and the judge's weights are kept, as the rest was fitted to signals that have changed.

    A table that had no sampling weights was stored with 1 for every row.
    """
    if index["method"] != "default":
        return index
    stored = index["parameters"]
    index["parameters"] = {"judge": stored["judge"]}
    if learned := stored["learned"]:
        index["parameters"]["labelled"] = {
            "graph": totals_of_format_1(learned["graph"]),
            "hyponym": learned["hyponym"],
            "hypernym": learned["hypernym"],
            "yes": learned["yes"],
            "broad": [None for _ in learned["yes"]],
            "weight": [0 if weight == 1 else weight for weight in learned["weight"]],
            "population": ["sheet" for _ in learned["yes"]],
        }
    return index


MIGRATIONS: dict[int, Callable[[Index], Index]] = {1: _from_format_1}
"""By the version that each reads."""
