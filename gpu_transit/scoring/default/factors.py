"""A low-rank factorisation of the graph's positive PMI (Roller, Kiela and Nickel 2018).

It fills in edges that similar terms have. The dense products are done on whole numbers, where they are exact,
because otherwise the factors, and every score with them, would change with the number of threads.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from gpu_transit.compute.exact import to_bytes, unit_rows
from gpu_transit.compute.rows import Rows, slots, take, where
from gpu_transit.events import stage
from gpu_transit.scoring.default.weights import weights
from gpu_transit.scoring.paper.triple_features import feature_tables
from gpu_transit.taxonomy.graph import Taxonomy, per_graph

RANK = 32
CORE = 1 << 15
"""The hypernyms that are factorised: those with the most hyponyms."""

_ITERATIONS = 2  # more bring the vectors closer to the singular ones, and make the scores no better
_ENTRY_BYTES = 40 + 12 * RANK


class Factors(NamedTuple):
    core_slot: Tensor
    """[terms] The term's row in `basis`, or -1."""
    basis: Tensor
    """[core + 1, RANK] Orthonormal, and near the right singular vectors."""
    slot: Tensor
    """[terms] The term's row in the next two. Terms with under two hyponyms share the last row, which is zeros."""
    centre: Tensor
    """[concepts + 1, RANK] int8: the direction of the mean of its hyponyms' unit vectors."""
    coherence: Tensor
    """[concepts + 1] The length of that mean."""


@per_graph
def factors(graph: Taxonomy) -> Factors:
    with stage("factorising"):
        # Rows and columns with a single entry relate nothing to anything, and they are most of the matrix.
        is_linked = graph.up.lengths() > 1
        is_wide = graph.down.lengths() > 1
        concepts = where(is_wide)
        largest = take(concepts, graph.down.lengths(concepts).argsort(descending=True, stable=True)[:CORE])
        core_slot = slots(torch.zeros_like(is_wide).index_fill_(0, largest, True))
        forward, values = _pmi_rows(graph, where(is_linked), core_slot, len(largest) + 1)
        basis = _leading_vectors(forward, values)
        centre, coherence = _centres(graph, concepts, is_linked, unit_rows(forward.times(values, basis))[0])
        slot = slots(is_wide).masked_fill_(~is_wide, len(concepts))
        return Factors(core_slot, basis, slot, centre, coherence)


def project(graph: Taxonomy, terms: Tensor) -> Tensor:
    """[terms, RANK] int8: their directions as hyponyms."""

    def run(block: slice) -> Tensor:
        return to_bytes(unit_rows(vectors_of(graph, terms[block]))[0])

    return torch.cat(list(graph.device.blocks(graph.up.lengths(terms) + 1, _ENTRY_BYTES, run)))


def vectors_of(graph: Taxonomy, terms: Tensor) -> Tensor:
    """[terms, RANK] The sum of their hypernyms' rows of the basis, by positive PMI."""
    core_slot, basis, *_ = factors(graph)
    rows, values = _pmi_rows(graph, terms, core_slot, len(basis))
    return rows.times(values, basis)


def _pmi_rows(graph: Taxonomy, terms: Tensor, core_slot: Tensor, width: int) -> tuple[Rows, Tensor]:
    """The terms' edges to the core, and their positive PMI."""
    rows, entries = graph.up.select(terms)
    rows, kept = rows.renumber(core_slot, width)
    return rows, take(feature_tables(graph).pmi, take(graph.up_edge, take(entries, kept))).clamp_(min=0)


def _leading_vectors(forward: Rows, values: Tensor) -> Tensor:
    """Subspace iteration, from a seeded start."""
    backward, order = forward.transpose()
    transposed = take(values, order)
    start = np.random.default_rng(0).random((forward.width, RANK), np.float32) - np.float32(0.5)
    basis = torch.from_numpy(start).to(values.device)
    for _ in range(_ITERATIONS):
        basis = _orthonormal(backward.times(transposed, forward.times(values, basis)))
    return basis


def _centres(graph: Taxonomy, concepts: Tensor, is_linked: Tensor, directions: Tensor) -> tuple[Tensor, Tensor]:
    """`directions` are those of the linked terms. A row of zeros follows the concepts'."""
    below, edges = graph.down.renumber(slots(is_linked), len(directions))

    def run(block: slice) -> tuple[Tensor, Tensor]:
        rows, entries = below.select(concepts[block])
        shares = take(weights(graph).downward, take(edges, entries))
        direction, length = unit_rows(rows.times(shares, directions))
        return to_bytes(direction), length / rows.sums(shares.double()).float().clamp_(min=1e-30)

    blocks = graph.device.blocks(below.lengths(concepts) // 16 + 1, _ENTRY_BYTES, run)
    centre, coherence = map(torch.cat, zip(*blocks, strict=True))
    return torch.nn.functional.pad(centre, (0, 0, 0, 1)), torch.nn.functional.pad(coherence, (0, 1))


def _orthonormal(tall: Tensor) -> Tensor:
    """An orthonormal basis for the columns, strongest first. Directions that are only rounding error become zeros."""
    coarse, scale = _whole(tall, 26 - len(tall).bit_length() // 2)
    strengths, directions = np.linalg.eigh((coarse.T @ coarse).cpu().numpy())
    real = strengths > max(strengths[-1] * 1e-9, len(tall))
    turn = directions * np.where(real, scale / np.sqrt(np.maximum(strengths, 1)), 0)
    left, left_scale = _whole(tall, 26)
    right, right_scale = _whole(torch.from_numpy(turn[:, ::-1].copy()), 20)
    return (left @ right.to(tall.device)).float().mul_(1 / (left_scale * right_scale))


def _whole(values: Tensor, bits: int) -> tuple[Tensor, float]:
    """The values scaled by a power of two to whole float64 numbers below 2 ** bits, and that power."""
    scale = 2.0 ** (bits - int(np.frexp(float(values.abs().max()))[1]))
    return (values * scale).round_().double(), scale
