"""The primitives on a GPU: expand, sort and search in torch, and Triton where expanding would cost too much.

Nothing here needs CUDA, so the tests run it on CPU tensors, with Triton's interpreter.
"""

from collections.abc import Iterator

import torch
from torch import Tensor

from gpu_transit.compute import triton_kernels
from gpu_transit.compute.device import Device
from gpu_transit.compute.primitives import Paths, Vectors
from gpu_transit.compute.rows import Rows, pack, ranges, take, unpack, where

_EXPANDED_BYTES = 96  # for each element of a range, while it is searched for


def frequent_paths(device: Device, first: Rows, second: Rows, starts: Tensor, own: Tensor, minimum: int) -> Paths:
    owner, first_step = first.entries(starts)
    via, second_step = second.entries(take(first.columns, first_step))
    keys, order = torch.sort(pack(take(take(starts, owner), via), take(second.columns, second_step)))
    keys, counts = torch.unique_consecutive(keys, return_counts=True)

    frequent = where(counts >= minimum)
    start, end = unpack(take(keys, frequent))
    new = where((second.find(start, end) < 0) & (take(own, start) != end))
    kept = take(frequent, new)
    pair, place = ranges(take(counts.cumsum(0) - counts, kept), take(counts, kept))
    path, back = torch.sort(take(order, place))
    steps = take(first_step, take(via, path)), take(second_step, path)
    return Paths(*(part.int() for part in (*steps, take(pair, back), take(start, new), take(end, new))))


def overlaps(device: Device, left: Rows, x: Tensor, right: Rows, y: Tensor) -> Tensor:
    parts = _shared_columns(device, left, x, right, y)
    return torch.cat([torch.bincount(owner, minlength=count) for owner, _, count in parts])


def intersections(device: Device, left: Rows, x: Tensor, right: Rows, y: Tensor, sizes: Tensor) -> Tensor:
    parts = _shared_columns(device, left, x, right, y)
    return torch.cat([take(column, torch.argsort(owner, stable=True)) for owner, column, _ in parts])


def _shared_columns(
    device: Device, left: Rows, x: Tensor, right: Rows, y: Tensor
) -> Iterator[tuple[Tensor, Tensor, int]]:
    """Block by block: the pair and the column of every match, and the number of pairs."""
    ours, theirs = left.lengths(x), right.lengths(y)
    left_is_shorter = ours <= theirs

    def probe(short: Rows, rows: Tensor, long: Rows, others: Tensor, chosen: Tensor) -> tuple[Tensor, Tensor]:
        owner, column = short.follow(take(rows, chosen))
        hit = where(long.find(take(take(others, chosen), owner), column) >= 0)
        return take(chosen, take(owner, hit)), take(column, hit)

    def run(block: slice) -> tuple[Tensor, Tensor, int]:
        from_left = probe(left, x[block], right, y[block], where(left_is_shorter[block]))
        from_right = probe(right, y[block], left, x[block], where(~left_is_shorter[block]))
        return torch.cat([from_left[0], from_right[0]]), torch.cat([from_left[1], from_right[1]]), len(x[block])

    return device.blocks(torch.minimum(ours, theirs) + 1, _EXPANDED_BYTES, run)


def similarity_sums(device: Device, vectors: Vectors, items: Tensor, lists: Rows, chosen: Tensor) -> Tensor:
    sums = torch.zeros(len(items), dtype=torch.int64, device=items.device)
    asked = where(lists.lengths(chosen) > 0)
    distinct, row, counts = torch.unique_consecutive(take(items, asked), return_inverse=True, return_counts=True)
    bounds = [0, *counts.cumsum(0).tolist()]
    width = vectors.by_dimension.width

    def run(block: slice) -> Tensor:
        """A dense row of dot products for each item of the block, used once and dropped."""
        dots = torch.zeros(len(distinct[block]) * width, dtype=torch.int64, device=items.device)
        owner, entry = vectors.by_item.entries(distinct[block])
        dimensions, weights = take(vectors.by_item.columns, entry), take(vectors.item_weights, entry)
        triton_kernels.add_products(
            dots, owner * width, weights, vectors.by_dimension, vectors.dimension_weights, dimensions
        )
        queries = slice(bounds[block.start], bounds[block.stop])
        return triton_kernels.sum_noisy_or(
            dots, (row[queries] - block.start) * width, lists, take(chosen, asked[queries])
        )

    # A row's products are held as tiles, so they count towards its size beside its 8-byte cells.
    owner, dimension = vectors.by_item.follow(distinct)
    tiles = vectors.by_dimension.lengths(dimension) // triton_kernels.LANES + 1
    sizes = torch.full_like(counts, width).index_add_(0, owner, 8 * tiles)
    sums[asked] = torch.cat(list(device.blocks(sizes, 8, run)))
    return sums
