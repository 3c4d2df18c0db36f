"""Concepts with ids and the links between them, as a reader hands them over."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from gpu_transit.errors import InputError
from gpu_transit.taxonomy.concepts import Concepts, joined_synonyms, tidied
from gpu_transit.wording import counted

# Reasons for leaving something out. The first word takes the plural.
INFERRED = "row marked as inferred"
OTHER_RELATION = "row of another relation"
OTHER_LINK = "link of another relation"


@dataclass(frozen=True)
class Hierarchy:
    name: str
    concepts: Concepts
    """With no phrases yet."""
    ends: np.ndarray
    """[2, links] The rows of each link's hyponym and hypernym."""
    counts: np.ndarray | None = None
    """[links] None if the source has none. A link then counts 1, however often it is stated."""
    left_out: dict[str, int] = field(default_factory=dict)
    retired: Collection[str] = ()
    """The ids that the source has and `concepts` lacks, such as deprecated ones."""

    def as_table(self) -> pa.Table:
        """For a file of pairs to ask about."""
        columns = {}
        for field_name, suffix in (("name", ""), ("id", "_id")):
            for end, rows in zip(("hyponym", "hypernym"), self.ends, strict=True):
                columns[end + suffix] = self.concepts[field_name].take(rows)
        return pa.table(columns)


class Builder:
    """Collects them one at a time, in any order."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._details: dict[str, dict[str, str]] = {}
        self._links: dict[tuple[str, str], float] = {}
        self._deprecated: set[str] = set()
        self.left_out = Counter[str]()

    def describe(self, concept: str, name: str = "", synonyms: Iterable[str] = (), **details: str) -> None:
        """What was said of it first holds."""
        known = self._details.setdefault(concept, {})
        for key, text in {"name": tidied(name), "synonyms": joined_synonyms(synonyms), **details}.items():
            if text:
                known.setdefault(key, text)

    def link(self, hyponym: str, hypernym: str, count: str | None = None, is_inferred: bool = False) -> None:
        if is_inferred:
            self.left_out[INFERRED] += 1
        else:
            self._links[hyponym, hypernym] = 1 if count is None else self._number(count)

    def deprecate(self, concept: str) -> None:
        self._deprecated.add(concept)

    def finish(self) -> Hierarchy:
        links = {ends: count for ends, count in self._links.items() if self._deprecated.isdisjoint(ends)}
        self.left_out["concept that is deprecated"] += len(self._deprecated)
        self.left_out["link of a deprecated concept"] += len(self._links) - len(links)
        left_out = dict(+self.left_out)
        if not links:
            account = "".join(f"; left out {counted(number, reason)}" for reason, number in left_out.items())
            raise InputError(f"{self._name} links no concept to a parent{account}. Check that it is the right file.")

        linked = (end for ends in links for end in ends)
        ids = [one for one in dict.fromkeys([*self._details, *linked]) if one not in self._deprecated]
        details = [self._details.get(one, {}) for one in ids]
        keys = dict.fromkeys(["name", *(key for known in details for key in known)])
        concepts = {key: self._strings([known.get(key, "") for known in details]) for key in keys}
        row = {one: number for number, one in enumerate(ids)}
        ends = np.array([[row[end] for end in side] for side in zip(*links, strict=True)], np.int32)
        counts = np.array(list(links.values()), float)
        return Hierarchy(self._name, {"id": self._strings(ids), **concepts}, ends, counts, left_out, self._deprecated)

    def _number(self, count: str) -> float:
        try:
            if 1e-100 <= float(count) <= 1e100:
                return float(count)
        except ValueError:
            pass
        raise InputError(f"{self._name} gives a link the count {count[:40]!r}. Write a positive number.")

    def _strings(self, texts: list[str]) -> pa.Array:
        try:
            return pa.array(texts, pa.string())
        except UnicodeError:
            raise InputError(f"{self._name} has an escape that is half of a character. Mend it.") from None
