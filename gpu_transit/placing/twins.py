"""Whether two terms that read alike are likely one concept."""

import re

from gpu_transit.placing.entries import Entry, stems

_ALIKE = 0.9  # the lower of the cosines of their names and of their meanings
_MARK = re.compile(r"\w|\w*\d\w*|[ivx]+|non|un|anti|not|left|right|upper|lower|m[ae]n|wom[ae]n|male?|femal|boy|girl")


def are_twins(one: Entry, other: Entry, likeness: float) -> bool:
    """An encoder hardly tells type 1 from type 2, so the words in which they differ must be none of that kind."""
    differing = set(stems(one.title)) ^ set(stems(other.title))
    return likeness >= _ALIKE and not any(map(_MARK.fullmatch, differing - {"s"}))
