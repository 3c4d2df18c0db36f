"""The candidates that a sample was drawn from. It vouches for those, and for no others."""

import re
from typing import NamedTuple

import torch
from torch import Tensor

from gpu_transit.batch.digest import digest
from gpu_transit.compute.rows import take, where
from gpu_transit.pairs.candidates import Candidates, count_intermediates, general_stop_concepts, is_missing
from gpu_transit.pairs.reach import Reach
from gpu_transit.taxonomy.graph import Taxonomy, graph_digest

_STRAY_ROWS = 0.05  # of a table, which may have been added to it with fewer intermediates than it was drawn at
_DIGITS = 12


class Population(NamedTuple):
    graph: str
    """A digest of the graph."""
    reach: Reach
    stop: str
    """A digest of the stop concepts that the graph has."""

    @staticmethod
    def of(candidates: Candidates) -> "Population":
        return Population(_short_digest(candidates.graph), candidates.reach, _stop_digest(~candidates.allowed))

    @staticmethod
    def parse(text: str) -> "Population | None":
        match = re.fullmatch(r"graph=(\w+) minimum=(\d+)( credible)? stop=(\w+)", text.strip().lower())
        return Population(match[1], Reach(int(match[2]), bool(match[3])), match[4]) if match else None

    @staticmethod
    def shown_by(graph: Taxonomy, a: Tensor, c: Tensor) -> "Population":
        """For a sample of this graph that does not say: the narrowest candidates that its own pairs are among."""
        counts = count_intermediates(graph, a, c)
        counts = counts[is_missing(graph, a, c) & (counts > 0)].sort().values
        minimum = int(counts[int(len(counts) * _STRAY_ROWS)]) if len(counts) else 1
        is_stop = general_stop_concepts(graph)
        if bool((take(is_stop, a) | take(is_stop, c)).any()):
            is_stop = torch.zeros_like(is_stop)
        return Population(_short_digest(graph), Reach(minimum), _stop_digest(is_stop))

    def __str__(self) -> str:
        edges = " credible" if self.reach.only_credible else ""
        return f"graph={self.graph} minimum={self.reach.minimum}{edges} stop={self.stop}"

    def shortfall(self, candidates: Candidates) -> str | None:
        """Why a sample of this does not cover those candidates, if it does not."""
        if self.graph != _short_digest(candidates.graph):
            return "the labels were drawn from another graph, or from this one before it changed"
        minimum, only_credible = self.reach
        if minimum > candidates.minimum:
            return f"the labels were drawn at --min-intermediates {minimum}, and this run is at {candidates.minimum}"
        if only_credible and not candidates.reach.only_credible:
            return "the labels were drawn along credible edges, and this run follows all edges"
        is_stop = ~candidates.allowed
        narrower_lists = [is_stop, torch.zeros_like(is_stop)]
        general = general_stop_concepts(candidates.graph)
        if bool(is_stop[general].all()):
            narrower_lists.append(general)
        if self.stop not in map(_stop_digest, narrower_lists):
            return "the labels were drawn with other stop concepts than this run has"
        return None


def _short_digest(graph: Taxonomy) -> str:
    return graph_digest(graph)[:_DIGITS]


def _stop_digest(is_stop: Tensor) -> str:
    return digest(where(is_stop).tolist())[:_DIGITS]
