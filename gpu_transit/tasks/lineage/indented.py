"""Descendants as an indented tree."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import NamedTuple

import torch
from torch import Tensor

from gpu_transit.files.source import PathLike
from gpu_transit.files.write import opened_for_writing
from gpu_transit.tasks.lineage.tracing import Relatives
from gpu_transit.taxonomy.finding import captions
from gpu_transit.taxonomy.graph import Taxonomy
from gpu_transit.wording import printable

_INDENT = "  "
_MOST_INDENTED = 40  # levels. A deeper line gives its depth as a number


class _Row(NamedTuple):
    asked: int
    term: int
    score: float
    above: list[int]
    """The rest of its path."""


def write_tree(graph: Taxonomy, asked: Tensor, found: Relatives, out: PathLike) -> None:
    terms = torch.cat([asked, found.term]).unique()
    names = dict(zip(terms.tolist(), map(_on_one_line, captions(graph, terms)), strict=True))
    steps = found.path.columns.tolist()
    above = (steps[start + 1 : stop] for start, stop in pairwise(found.path.offsets.tolist()))
    rows = map(_Row, found.asked.tolist(), found.term.tolist(), found.score.tolist(), above)
    by_asked = {number: list(group) for number, group in groupby(rows, key=lambda row: row.asked)}
    with opened_for_writing(out) as stream:
        for number, root in enumerate(asked.tolist()):
            lines = _lines(root, by_asked.get(number, []), names)
            stream.write("".join(f"{line}\n" for line in lines).encode())


def _on_one_line(name: str) -> str:
    return printable(" ".join(name.split()))


def _lines(root: int, rows: list[_Row], names: dict[int, str]) -> Iterator[str]:
    """Of branches as large, the surer comes first."""
    scores = {row.term: row.score for row in rows}
    children = _children(root, rows)
    below: dict[int, int] = {}
    for term in reversed(_downwards(root, children)):
        below[term] = sum(below[child] + 1 for child in children[term])

    waiting = [(root, 0)]
    while waiting:
        term, depth = waiting.pop()
        line = _INDENT * min(depth, _MOST_INDENTED)
        if depth > _MOST_INDENTED:
            line += f"[{depth}] "
        line += names[term]
        if depth:
            line += f"  {scores[term]:.2f}"
        if below[term]:
            line += f"  ({below[term]:,} below)"
        yield line
        in_order = sorted(children[term], key=lambda child: (-below[child], -scores[child], child))
        waiting += ((child, depth + 1) for child in reversed(in_order))


def _children(root: int, rows: list[_Row]) -> defaultdict[int, list[int]]:
    """Each term goes under the next of its path that is listed itself."""
    listed = {row.term for row in rows}
    parents = {row.term: next((term for term in row.above if term in listed), root) for row in rows}
    children = defaultdict(list)
    for term, parent in parents.items():
        children[parent].append(term)

    placed = set(_downwards(root, children))
    for term, parent in parents.items():
        if term not in placed:  # in a cycle, two terms can each be on the other's path
            children[parent].remove(term)
            children[root].append(term)
            placed.update(_downwards(term, children))
    return children


def _downwards(top: int, children: defaultdict[int, list[int]]) -> list[int]:
    terms = [top]
    for term in terms:
        terms += children[term]
    return terms
