"""Tell a curated taxonomy, whose edges are facts, from one that was mined from text."""

from dataclasses import replace
from typing import NamedTuple

from gpu_transit.taxonomy.cycles import count_on_cycles
from gpu_transit.taxonomy.graph import Taxonomy
from gpu_transit.taxonomy.marks import FINDINGS

BY_SHAPE = "by its shape"

_MOST_COUNTED = 0.05  # of the edges, for a count other than 1
_MOST_ON_CYCLES = 0.01  # of the terms
_MOST_PARENTS = 2  # on average


class Assumption(NamedTuple):
    is_curated: bool
    why: str


def kind_of(graph: Taxonomy, asked: bool | None, is_mined_format: bool) -> Assumption:
    edges = len(graph.count)
    if asked is not None:
        return Assumption(asked, "as you asked")
    if has_findings(graph):
        return Assumption(True, "as `clean` wrote it")
    if is_mined_format or graph.pattern_evidence:
        return Assumption(False, "by its format")
    if int((graph.count != 1).count_nonzero()) > _MOST_COUNTED * edges:
        return Assumption(False, "by its counts")
    if graph.concepts:
        return Assumption(True, "by its format")
    if edges > _MOST_PARENTS * int((graph.up.lengths() > 0).sum()):
        return Assumption(False, "by its many parents for a term")
    if count_on_cycles(graph) > _MOST_ON_CYCLES * len(graph.terms):
        return Assumption(False, "by its cycles")
    return Assumption(True, BY_SHAPE)


def is_vouched_for(graph: Taxonomy) -> bool:
    """Whether its format or the user says that it is curated. A plain table only looks so."""
    return graph.is_curated and graph.origin.why_kind != BY_SHAPE


def is_cleaned(graph: Taxonomy) -> bool:
    """Whether `clean` wrote it, and the user has not asked to doubt it. Its `evidence` has `score` and `stated`."""
    return graph.is_curated and has_findings(graph)


def has_findings(graph: Taxonomy) -> bool:
    return FINDINGS.keys() <= graph.evidence.keys()


def with_kind(graph: Taxonomy, kind: Assumption) -> Taxonomy:
    return replace(graph, is_curated=kind.is_curated, origin=replace(graph.origin, why_kind=kind.why))
