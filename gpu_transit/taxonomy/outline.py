"""Edges on their way into a format other than a table of edges."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import pyarrow as pa

from gpu_transit.errors import InputError
from gpu_transit.taxonomy.concepts import Concept

CONCEPT_COLUMNS = "hyponym_concept", "hypernym_concept"
"""All that is known of each end, as a record with fields of `Concept`."""

_BATCH_ROWS = 1 << 14


class Link(NamedTuple):
    low: Concept
    high: Concept
    is_inferred: bool
    notes: dict[str, Any]
    """For an inferred link `inferred`, `score`, `via` and any `broad`. For another, its `count` if that is not 1."""


class Entry(NamedTuple):
    concept: Concept
    parents: list[Link]
    inferred: list[Link]


class Outline:
    def __init__(self, tables: Iterable[pa.Table], lone: Iterable[Concept] = ()) -> None:
        """The tables are of new, merged or extracted edges. `lone` are the concepts that have no edge."""
        self._tables = list(tables)
        self.lone = list(lone)

    def __len__(self) -> int:
        return sum(map(len, self._tables))

    def links(self) -> Iterator[Link]:
        for batch in (batch for table in self._tables for batch in table.to_batches(_BATCH_ROWS)):
            for row in batch.to_pylist():
                is_inferred = row.get("inferred", "via" in row)
                yield Link(_concept(row, "hyponym"), _concept(row, "hypernym"), is_inferred, _notes(row, is_inferred))

    def entries(self) -> list[Entry]:
        """Each concept with its links upwards, in order of the terms."""
        found = {concept.term: Entry(concept, [], []) for concept in self.lone}
        for link in self.links():
            for concept in (link.low, link.high):
                if concept.term not in found:
                    found[concept.term] = Entry(concept, [], [])
            entry = found[link.low.term]
            (entry.inferred if link.is_inferred else entry.parents).append(link)
        return [found[term] for term in sorted(found)]

    def paths(self, holder: str) -> Iterator[list[Entry]]:
        """From a root to each concept, depth first. Raises unless the stated links are a tree, as the `holder` is."""
        entries = self.entries()
        children = defaultdict(list)
        for entry in entries:
            if len(entry.parents) > 1:
                first, second, *_ = (link.high.name for link in entry.parents)
                raise _no_tree(holder, f"{entry.concept.name!r} is under both {first!r} and {second!r}")
            children[entry.parents[0].high.term if entry.parents else None].append(entry)

        waiting = [[root] for root in reversed(children.pop(None, []))]
        while waiting:
            yield (path := waiting.pop())
            waiting += ([*path, child] for child in reversed(children.pop(path[-1].concept.term, [])))
        for unreached in children.values():
            raise _no_tree(holder, f"{unreached[0].concept.name!r} is on a cycle, or under one")


def identifier(concept: Concept) -> str:
    return concept.id or concept.term


def _no_tree(holder: str, why: str) -> InputError:
    return InputError(
        f"{holder} holds only a tree, and {why}. Write .parents.csv, .obo or .ttl, or use `clean --one-parent`."
    )


def _concept(row: dict[str, Any], end: str) -> Concept:
    known = row.get(f"{end}_concept")
    return Concept(**known) if known else Concept(term=row[end], name=row[end])


def _notes(row: dict[str, Any], is_inferred: bool) -> dict[str, Any]:
    if not is_inferred:
        return {} if row["count"] == 1 else {"count": row["count"]}
    notes = {"inferred": True, "score": row["score"], "via": row["via"]}
    return notes | {"broad": True} if row.get("broad") else notes
