"""From numbered rows to the graph: drop what is no edge, orient, and add up repeats."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import torch
from torch import Tensor

from gpu_transit.compute.device import Device
from gpu_transit.compute.interning import Interned
from gpu_transit.compute.rows import Rows, offsets_of, pack, slots, take, unpack, where
from gpu_transit.errors import InputError
from gpu_transit.events import log, stage
from gpu_transit.lexicon.wordnet import wordnet
from gpu_transit.taxonomy.direction import is_reversed
from gpu_transit.taxonomy.edge_rows import EdgeRows
from gpu_transit.taxonomy.graph import Taxonomy

# The graph and the tables that a completion derives from it, and the sorting that builds them.
_HELD_PER_EDGE, _HELD_PER_TERM, _SORTING_PER_EDGE = 72, 72, 48


def build_taxonomy(rows: EdgeRows, interned: Interned, device: Device, keep_case: bool) -> Taxonomy:
    terms, codes = interned
    size = len(rows.counts)
    held = _HELD_PER_EDGE * size + _HELD_PER_TERM * len(terms)
    device = replace(device, reserved={})
    device.reserve(f"{rows.name}, with {size:,} rows,", held, _SORTING_PER_EDGE * size)

    with stage("Building the graph"), device.in_use():
        low, high = torch.from_numpy(codes).to(device.torch).view(2, size)
        count = torch.from_numpy(rows.counts).to(device.torch)
        terms, low, high, kept, left_out = _drop_non_edges(terms, low, high, count)
        count = count[kept]
        if not len(count):
            raise InputError(f"{rows.name} has no edges ({left_out}). Check which columns hold what, with --columns.")
        lemma = wordnet().look_up(terms, lower=keep_case).to(device.torch)
        if not rows.directed and is_reversed(take(lemma, low), take(lemma, high), rows.name):
            low, high = high, low
        keys, count = _add_up_repeats(pack(high, low), count)
        down = Rows.from_sorted(*unpack(keys), len(terms), len(terms))
        graph = Taxonomy(rows.name, device, terms, keep_case, lemma, down, *down.transpose(), (keys >> 32).int(), count)
        for name, column in rows.evidence.items():
            how = "amax" if name in ("determiner_share", "proper") else "sum"
            values = torch.from_numpy(column).to(device.torch)[kept]
            graph.evidence[name] = torch.zeros_like(count).scatter_reduce_(0, graph.edge(low, high), values, how)

    notes = [f"{len(terms):,} terms, {len(count):,} edges, {graph.chains():,} chains", left_out, rows.note]
    log.info(f"{rows.name}: {'; '.join(filter(None, notes))}.")
    return graph


def _drop_non_edges(
    terms: pa.Array, low: Tensor, high: Tensor, count: Tensor
) -> tuple[pa.Array, Tensor, Tensor, Tensor | slice, str]:
    """Also drops the terms that only such rows hold. Returns the rows that are kept, and what was left out."""
    empty = torch.minimum(low, high) == (0 if terms[0].as_py() == "" else -1)
    loop = (low == high) & ~empty
    zero = (count == 0) & ~empty & ~loop
    reasons = {"self-loops": loop, "rows with an empty term": empty, "rows with a count of 0": zero}
    left_out = ", ".join(f"{number:,} {reason}" for reason, mask in reasons.items() if (number := int(mask.sum())))
    if not left_out:
        return terms, low, high, slice(None), ""
    kept = where(~(empty | loop | zero))
    low, high = take(low, kept), take(high, kept)
    used = torch.zeros(len(terms), dtype=torch.bool, device=low.device)
    used[low] = used[high] = True
    slot = slots(used)
    terms = terms.filter(np.asarray(used.cpu()))
    return terms, take(slot, low), take(slot, high), kept, f"left out {left_out}"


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
