"""From numbered rows to the graph: drop what is no edge, orient, and add up repeats."""

from dataclasses import dataclass, replace
from functools import reduce

import numpy as np
import pyarrow as pa
import torch
from torch import Tensor

from gpu_transit.compute.device import Device
from gpu_transit.compute.rows import Rows, offsets_of, pack, slots, take, unpack_int32, where
from gpu_transit.errors import InputError
from gpu_transit.events import stage
from gpu_transit.taxonomy.concepts import Concepts, lemmas_of
from gpu_transit.taxonomy.curation import kind_of, with_kind
from gpu_transit.taxonomy.direction import orient
from gpu_transit.taxonomy.edge_rows import EdgeRows
from gpu_transit.taxonomy.graph import Origin, Taxonomy
from gpu_transit.taxonomy.marks import EVIDENCE, FINDINGS
from gpu_transit.taxonomy.numbering import Numbering
from gpu_transit.taxonomy.request import Request
from gpu_transit.taxonomy.room import room_for_graph


@dataclass
class _Draft:
    """The graph so far. It changes in place, so that each tensor is freed once it is replaced."""

    terms: pa.Array
    lemma: np.ndarray
    concepts: Concepts | None
    low: Tensor
    high: Tensor
    count: Tensor

    @staticmethod
    def of(rows: EdgeRows, numbering: Numbering, device: Device) -> "_Draft":
        numbers = torch.as_tensor(numbering.numbers).to(device.torch)
        if rows.ends is not None:
            numbers = take(numbers, torch.as_tensor(rows.ends).to(device.torch).flatten())
        low, high = numbers.view(2, len(rows))
        count = torch.as_tensor(np.ones(len(rows)) if rows.counts is None else rows.counts).to(device.torch)
        return _Draft(numbering.terms, numbering.lemma, numbering.concepts, low, high, count)

    def keep(self, kept: Tensor) -> None:
        """Keep these rows, and the terms that they have. A concept with an id stays even if it has no edge."""
        self.low = take(self.low, kept)
        self.high = take(self.high, kept)
        self.count = take(self.count, kept)
        if self.concepts:
            return
        used = torch.zeros(len(self.terms), dtype=torch.bool, device=kept.device)
        used[self.low] = True
        used[self.high] = True
        slot = slots(used)
        self.low = take(slot, self.low)
        self.high = take(slot, self.high)
        is_used = used.cpu().numpy()
        self.terms = self.terms.filter(is_used)
        self.lemma = self.lemma[is_used]


def build_taxonomy(rows: EdgeRows, numbering: Numbering, device: Device, request: Request) -> Taxonomy:
    device = room_for_graph(device, rows.name, len(rows), len(numbering.terms))
    with stage("Building the graph"), device.in_use():
        draft = _Draft.of(rows, numbering, device)
        origin, kept = _drop_non_edges(rows, draft)
        lemma = torch.from_numpy(lemmas_of(draft.terms, draft.concepts, request.keep_case, draft.lemma)).to(
            device.torch
        )
        low, high = orient(rows.name, rows.reading, lemma, draft.low, draft.high)

        keys, draft.count = _add_up_repeats(pack(high, low), draft.count)
        if rows.counts is None or rows.evidence.keys() == FINDINGS.keys():
            draft.count.fill_(1)
        hypernym, hyponym = unpack_int32(keys)
        del keys
        down = Rows.from_sorted(hypernym, hyponym, len(draft.terms), len(draft.terms))
        up, up_edge = down.transpose(hypernym)
        graph = Taxonomy(
            rows.name,
            device,
            draft.terms,
            request.keep_case,
            lemma,
            down,
            up,
            up_edge,
            hypernym,
            draft.count,
            origin,
            draft.concepts,
            rows.document,
            synonyms=rows.synonyms.listing(draft.terms) if rows.synonyms else None,
        )
        for name, column in rows.evidence.items():
            values = torch.from_numpy(column).to(device.torch)[kept]
            combined = torch.zeros_like(graph.count)
            how = (EVIDENCE | FINDINGS)[name]
            graph.evidence[name] = combined.scatter_reduce_(0, graph.edge(low, high), values, how)
        graph = with_kind(graph, kind_of(graph, request.curated, rows.reading.is_mined))
    return graph.on(device)


def with_edges(graph: Taxonomy, low: Tensor, high: Tensor, count: Tensor) -> Taxonomy:
    """The same terms with other edges, which may repeat. It needs room beside the graph."""
    device = room_for_graph(graph.device, f"A copy of {graph.name}", len(count), len(graph.terms))
    keys, count = _add_up_repeats(pack(high, low), count)
    hypernym, hyponym = unpack_int32(keys)
    down = Rows.from_sorted(hypernym, hyponym, len(graph.terms), len(graph.terms))
    up, up_edge = down.transpose(hypernym)
    return replace(graph, device=device, down=down, up=up, up_edge=up_edge, hypernym=hypernym, count=count, evidence={})


def _drop_non_edges(rows: EdgeRows, draft: _Draft) -> tuple[Origin, Tensor | slice]:
    """Returns an account of what was left out, and the rows that were kept."""
    reasons = _non_edges(rows, draft)
    left_out = {reason: number for reason, mask in reasons.items() if (number := int(mask.count_nonzero()))}
    origin = Origin(len(rows), rows.left_out | left_out, rows.reading.direction or "WordNet", rows.reading.note)
    if not left_out and (rows.ends is None or rows.concepts):  # a matrix may have terms that no edge has
        return origin, slice(None)
    kept = where(~reduce(torch.logical_or, reasons.values()))
    if not len(kept):
        remedy = "Check what it holds"
        if rows.reading.takes_columns:
            remedy += ", and --columns"
        raise InputError(f"{rows.name} has no edges ({origin}). {remedy}.")
    draft.keep(kept)
    return origin, kept


def _non_edges(rows: EdgeRows, draft: _Draft) -> dict[str, Tensor]:
    """The rows to leave out, each under one reason."""
    empty_term = 0 if draft.terms[0].as_py() == "" and not draft.concepts else -1
    empty = (draft.low == empty_term) | (draft.high == empty_term)
    loop = (draft.low == draft.high) & ~empty
    reasons = {"self-loop": loop, "row with an empty term": empty}
    rest = ~(empty | loop)
    for reason, marked in rows.excluded.items():
        reasons[reason] = torch.tensor(marked).to(rest.device) & rest
        rest &= ~reasons[reason]
    reasons["row with a count of 0"] = (draft.count == 0) & rest
    return reasons


def _add_up_repeats(keys: Tensor, count: Tensor) -> tuple[Tensor, Tensor]:
    keys, order = torch.sort(keys)
    count = take(count, order)
    if not bool((keys[1:] == keys[:-1]).any()):
        return keys, count
    keys, group, sizes = torch.unique_consecutive(keys, return_inverse=True, return_counts=True)
    # Floating-point sums of three or more depend on their order, so fix it: the smallest count first.
    many = where(take(sizes, group) > 2)
    ascending = take(many, torch.argsort(take(count, many)))
    count[many] = take(count, take(ascending, torch.argsort(take(group, ascending), stable=True)))
    return keys, torch.segment_reduce(count, "sum", offsets=offsets_of(sizes), unsafe=True)
