"""Whether two terms that read alike are likely one concept."""

import re

from gpu_transit.placing.entries import Entry, stems

_MARK = re.compile(r"\w|\w*\d\w*|[ivx]+|non|un|anti|not|left|right|upper|lower|m[ae]n|wom[ae]n|male?|femal|boy|girl")
_LITTLE_WORDS = {"s", "of", "the", "and"}


def may_be_twins(one: Entry, other: Entry) -> bool:
    """An encoder hardly tells type 1 from type 2, or a kind from its class, so their words must allow it too."""
    ours, theirs = (set(stems(entry.title)) - _LITTLE_WORDS for entry in (one, other))
    if ours == theirs:
        return set(re.findall("[+#]", one.name)) == set(re.findall("[+#]", other.name))
    is_contrast = len(ours & theirs) > 1 or any(map(_MARK.fullmatch, ours ^ theirs))
    return not (is_contrast or ours < theirs or theirs < ours)
