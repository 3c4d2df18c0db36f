"""From numbered rows to the graph: drop what is no edge, orient, and add up repeats."""

from dataclasses import replace
from functools import reduce

import numpy as np
import pyarrow as pa
import torch
from torch import Tensor

from gpu_transit.compute.device import Device
from gpu_transit.compute.interning import Interned
from gpu_transit.compute.rows import Rows, offsets_of, pack, slots, take, unpack, where
from gpu_transit.errors import InputError
from gpu_transit.events import stage
from gpu_transit.lexicon.wordnet import wordnet
from gpu_transit.taxonomy.direction import orient
from gpu_transit.taxonomy.edge_rows import EdgeRows
from gpu_transit.taxonomy.graph import Origin, Taxonomy

# The graph and the tables that a completion derives from it, and the sorting that builds them.
_HELD_PER_EDGE, _HELD_PER_TERM, _SORTING_PER_EDGE = 72, 72, 48


def reserve_graph(device: Device, name: str, rows: int, terms: int, sorted_already: bool = False) -> None:
    held = _HELD_PER_EDGE * rows + _HELD_PER_TERM * terms
    device.reserve(f"{name}, with {rows:,} rows,", held, 0 if sorted_already else _SORTING_PER_EDGE * rows)


def build_taxonomy(rows: EdgeRows, interned: Interned, device: Device, keep_case: bool) -> Taxonomy:
    (terms, numbers), size = interned, len(rows.counts)
    device = replace(device, reserved={})
    reserve_graph(device, rows.name, size, len(terms))

    with stage("Building the graph"), device.in_use():
        codes, count = (torch.as_tensor(part).to(device.torch) for part in (numbers, rows.counts))
        low, high = (codes if rows.ends is None else take(codes, rows.ends.to(device.torch).flatten())).view(2, size)
        reasons = _non_edges(rows, terms, low, high, count)
        left_out = {reason: number for reason, mask in reasons.items() if (number := int(mask.sum()))}
        origin = Origin(size, left_out, rows.direction or "WordNet", rows.note)
        kept: Tensor | slice = slice(None)
        resources = (
            None
            if rows.resources is None
            else rows.resources.take(np.unique(numbers, return_index=True)[1]).combine_chunks()
        )
        if left_out or rows.ends is not None:  # also drop the terms that no edge has
            kept = where(~reduce(torch.logical_or, reasons.values()))
            if not len(kept):
                raise InputError(f"{rows.name} has no edges ({origin}). Check what it holds, and --columns.")
            low, high, count = take(low, kept), take(high, kept), take(count, kept)
            used = torch.zeros(len(terms), dtype=torch.bool, device=low.device)
            used[low] = used[high] = True
            slot, in_use = slots(used), np.asarray(used.cpu())
            low, high, terms, resources = (
                take(slot, low),
                take(slot, high),
                terms.filter(in_use),
                resources and resources.filter(in_use),
            )

        lemma = wordnet().look_up_graph(terms, lower=keep_case).to(device.torch)
        low, high = orient(rows.name, rows.direction, lemma, low, high)
        keys, count = _add_up_repeats(pack(high, low), count)
        down = Rows.from_sorted(*unpack(keys), len(terms), len(terms))
        graph = Taxonomy(
            rows.name,
            device,
            terms,
            keep_case,
            lemma,
            down,
            *down.transpose(),
            (keys >> 32).int(),
            count,
            origin,
            resources,
        )
        for name, column in rows.evidence.items():
            how = "amax" if name in ("determiner_share", "proper") else "sum"
            values = torch.from_numpy(column).to(device.torch)[kept]
            graph.evidence[name] = torch.zeros_like(count).scatter_reduce_(0, graph.edge(low, high), values, how)
    return graph


def _non_edges(rows: EdgeRows, terms: pa.Array, low: Tensor, high: Tensor, count: Tensor) -> dict[str, Tensor]:
    """The rows to leave out, each under one reason."""
    empty = torch.minimum(low, high) == (0 if terms[0].as_py() == "" else -1)
    loop = (low == high) & ~empty
    reasons = {"self-loop": loop, "row with an empty term": empty}
    rest = ~(empty | loop)
    for reason, marked in rows.excluded.items():
        reasons[reason] = torch.tensor(marked).to(low.device) & rest
        rest &= ~reasons[reason]
    return reasons | {"row with a count of 0": (count == 0) & rest}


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
