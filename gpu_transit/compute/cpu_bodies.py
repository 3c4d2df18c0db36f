"""The primitives on a CPU: Numba loops over a dense scratch row, one share of the rows a thread."""

from collections.abc import Callable
from itertools import pairwise
from typing import TypeVar

import numpy as np
import torch
from numba import njit
from numpy import ndarray
from torch import Tensor

from gpu_transit.compute.device import Device
from gpu_transit.compute.primitives import UNIT_BITS, Paths, Space
from gpu_transit.compute.rows import Rows, offsets_of
from gpu_transit.threads import parallel_map, thread_count

T = TypeVar("T")
Csr = tuple[ndarray, ndarray]

kernel = njit(cache=True, nogil=True, error_model="numpy")

_MIN_SHARE = 1 << 16  # elements that are worth a thread
_SEARCH_COST = 24  # a binary search, in bitmap probes


def in_shares(work: Tensor, run: Callable[[slice], T]) -> list[T]:
    """Run on all threads, on consecutive slices of about equal work."""
    ends = work.cumsum(0).numpy()
    total = int(ends[-1]) if len(ends) else 0
    shares = min(2 * thread_count(), total // _MIN_SHARE + 1)
    cuts = [0, *ends.searchsorted(np.arange(1, shares) * total // shares).tolist(), len(ends)]
    return parallel_map(run, [slice(start, stop) for start, stop in pairwise(cuts)])


def _csr(rows: Rows) -> Csr:
    return rows.offsets.numpy(), _index(rows.columns)


def _index(values: Tensor) -> ndarray:
    """One type keeps Numba to one compilation, and an unsigned one spares its check for negative indices."""
    return values.int().contiguous().numpy().view(np.uint32)


@njit(inline="always")
def _row(rows: Csr, row: int) -> ndarray:
    return rows[1][rows[0][row] : rows[0][row + 1]]


def frequent_paths(device: Device, first: Rows, second: Rows, starts: Tensor, own: Tensor, minimum: int) -> Paths:
    owner, middle = first.follow(starts)
    work = torch.zeros(len(starts), dtype=torch.int64).index_add_(0, owner, second.lengths(middle))

    def run(share: slice) -> Paths:
        # Room for every path. Pages that are never written cost nothing.
        out = np.empty((5, int(work[share].sum())), np.int32)
        arguments = _csr(first), _csr(second), second.width, _index(starts[share]), own.numpy(), minimum
        paths, pairs = _frequent_paths(*arguments, out)
        return Paths(*torch.from_numpy(out[:3, :paths]), *torch.from_numpy(out[3:, :pairs]))

    parts, pairs = in_shares(work, run), 0
    for part in parts:
        part.pair.add_(pairs)
        pairs += len(part.start)
    return Paths(*map(torch.cat, zip(*parts, strict=True)))


@kernel
def _frequent_paths(
    first: Csr, second: Csr, width: int, starts: ndarray, own: ndarray, minimum: int, out: ndarray
) -> tuple[int, int]:
    # Marks only ever rise, so nothing is cleared between starts. For the current start an end's mark is at
    # most `base` if it is unseen, base + its paths so far, or `numbered` + its pair once it has one.
    mark = np.zeros(width, np.int64)
    paths = pairs = base = 0
    for start in starts:
        middles = _row(first, start)
        if len(middles) < minimum:
            continue
        for middle in middles:
            for end in _row(second, middle):
                mark[end] = max(mark[end], base) + 1
        for end in _row(second, start):
            mark[end] = base
        if own[start] >= 0:
            mark[own[start]] = base
        enough, numbered = base + minimum, base + len(middles) + 1 - pairs
        unnumbered = base + len(middles)
        for i, middle in enumerate(middles):
            for j, end in enumerate(_row(second, middle)):
                if mark[end] >= enough:
                    if mark[end] <= unnumbered:
                        mark[end] = numbered + pairs
                        out[3, pairs], out[4, pairs] = start, end
                        pairs += 1
                    out[0, paths], out[1, paths] = first[0][start] + i, second[0][middle] + j
                    out[2, paths] = mark[end] - numbered
                    paths += 1
        base = numbered + pairs
    return paths, pairs


def overlaps(device: Device, left: Rows, x: Tensor, right: Rows, y: Tensor) -> Tensor:
    sizes = torch.empty(len(x), dtype=torch.int64)
    _intersect_all(left, x, right, y, sizes, np.empty(0, np.int32))
    return sizes


def intersections(device: Device, left: Rows, x: Tensor, right: Rows, y: Tensor, sizes: Tensor) -> Tensor:
    offsets = offsets_of(sizes)
    columns = torch.empty(int(offsets[-1]), dtype=torch.int32)
    if len(columns):
        _intersect_all(left, x, right, y, offsets[:-1], columns.numpy())
    return columns


def _intersect_all(left: Rows, x: Tensor, right: Rows, y: Tensor, cursors: Tensor, out: ndarray) -> None:
    def run(share: slice) -> None:
        _intersect(_csr(left), _index(x[share]), _csr(right), _index(y[share]), left.width, cursors[share].numpy(), out)

    in_shares(torch.minimum(left.lengths(x), _SEARCH_COST * right.lengths(y)) + 1, run)


@kernel
def _intersect(left: Csr, x: ndarray, right: Csr, y: ndarray, width: int, cursors: ndarray, out: ndarray) -> None:
    """Write each intersection to `out` from its cursor on or, if `out` is empty, its size to the cursor."""
    bitmap, marked, listing = np.zeros(width // 8 + 1, np.uint8), -1, len(out) > 0
    for i in range(len(x)):
        ours, theirs = _row(left, x[i]), _row(right, y[i])
        found = cursors[i] if listing else 0
        repeated = marked == y[i] or (i + 1 < len(y) and y[i + 1] == y[i])
        if repeated and len(ours) < _SEARCH_COST * len(theirs):
            if marked != y[i]:
                if marked >= 0:
                    for column in _row(right, marked):
                        bitmap[column >> 3] = 0
                for column in theirs:
                    bitmap[column >> 3] |= 1 << (column & 7)
                marked = y[i]
            for column in ours:
                hit = bitmap[column >> 3] >> (column & 7) & 1
                if listing and hit:
                    out[found] = column
                found += hit
        else:
            short, long = (ours, theirs) if len(ours) < len(theirs) else (theirs, ours)
            for column in short:
                low, size = 0, len(long)
                while size > 1:
                    half = size >> 1
                    low += half * (long[low + half] <= column)
                    size -= half
                if long[low] == column:
                    if listing:
                        out[found] = column
                    found += 1
        if not listing:
            cursors[i] = found


def similarity_sums(device: Device, spaces: tuple[Space, Space], items: Tensor, lists: Rows, chosen: Tensor) -> Tensor:
    sums = torch.zeros(len(items), dtype=torch.int64)
    arrays = tuple((_csr(s.vectors), s.weights.numpy(), _csr(s.inverted), s.inverted_weights.numpy()) for s in spaces)

    def run(share: slice) -> None:
        _similarity_sums(
            arrays, lists.width, _index(items[share]), _csr(lists), _index(chosen[share]), sums[share].numpy()
        )

    in_shares(lists.lengths(chosen) + 16, run)
    return sums


@kernel
def _similarity_sums(spaces: tuple, slots: int, items: ndarray, lists: Csr, chosen: ndarray, sums: ndarray) -> None:
    dots, current, products = np.zeros((slots, 2), np.int64), -1, 0
    for i, item in enumerate(items):
        others = _row(lists, chosen[i])
        if len(others) and item != current:
            if products > slots // 4:
                dots[:] = 0
            elif products:
                for side, (vectors, _, index, _) in enumerate(spaces):
                    for dimension in _row(vectors, current):
                        for slot in _row(index, dimension):
                            dots[slot, side] = 0
            current, products = item, 0
            for side, (vectors, weights, index, index_weights) in enumerate(spaces):
                for entry in range(vectors[0][item], vectors[0][item + 1]):
                    dimension, weight = vectors[1][entry], np.int64(weights[entry])
                    start, stop = np.uint64(index[0][dimension]), np.uint64(index[0][dimension + 1])
                    for k in range(start, stop):
                        dots[index[1][k], side] += weight * index_weights[k]
                    products += index[0][dimension + 1] - index[0][dimension]
        total = 0
        for other in others:
            s, t = dots[other, 0] >> UNIT_BITS, dots[other, 1] >> UNIT_BITS
            total += s + t - (s * t >> UNIT_BITS)
        sums[i] = total
