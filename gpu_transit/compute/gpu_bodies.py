"""The primitives on a GPU: expand, sort and search in torch, and Triton where expanding would cost too much.

Nothing here needs CUDA, so the tests run it on CPU tensors, with Triton's interpreter.
"""

from collections.abc import Iterator

import torch
from torch import Tensor

from gpu_transit.compute.device import Device
from gpu_transit.compute.primitives import UNIT_BITS, Paths, Space
from gpu_transit.compute.rows import Rows, offsets_of, pack, ranges, take, unpack, where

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


def similarity_sums(device: Device, spaces: tuple[Space, Space], items: Tensor, lists: Rows, chosen: Tensor) -> Tensor:
    if device.kernels == "Triton":
        from gpu_transit.compute.triton_kernels import LANES, add_products, sum_noisy_or
    else:
        LANES, add_products, sum_noisy_or = 1, _add_products, _sum_noisy_or
    asked = where(lists.lengths(chosen) > 0)
    distinct, row, counts = torch.unique_consecutive(take(items, asked), return_inverse=True, return_counts=True)
    bounds, width = offsets_of(counts).tolist(), 2 * lists.width

    def run(block: slice) -> Tensor:
        """A dense row for each item of the block, with its two dot products side by side, used once and dropped."""
        dots = torch.zeros(len(distinct[block]) * width, dtype=torch.int64, device=items.device)
        for side, space in enumerate(spaces):
            owner, entry = space.vectors.entries(distinct[block])
            dimensions, weights = take(space.vectors.columns, entry), take(space.weights, entry)
            add_products(dots, owner * width + side, weights, space.inverted, space.inverted_weights, dimensions)
        queries = slice(bounds[block.start], bounds[block.stop])
        return sum_noisy_or(dots, (row[queries] - block.start) * width, lists, take(chosen, asked[queries]))

    # Beside its 8-byte cells, an item takes the tiles that its products and its lists are cut into.
    tiles = torch.zeros_like(counts).index_add_(0, row, lists.lengths(take(chosen, asked)) // LANES + 1)
    for space in spaces:
        owner, dimension = space.vectors.follow(distinct)
        tiles.index_add_(0, owner, space.inverted.lengths(dimension) // LANES + 1)
    sums = torch.zeros(len(items), dtype=torch.int64, device=items.device)
    return sums.index_copy_(0, asked, torch.cat(list(device.blocks(width + 8 * tiles, 8, run))))


# Triton builds its launcher with a C compiler. On a node without one, these two stand in for its kernels.


def _add_products(dots: Tensor, base: Tensor, scale: Tensor, matrix: Rows, weights: Tensor, rows: Tensor) -> None:
    owner, entry = matrix.entries(rows)
    cell = take(base, owner).add_(take(matrix.columns, entry), alpha=2)
    dots.index_add_(0, cell, take(scale, owner).long() * take(weights, entry))


def _sum_noisy_or(dots: Tensor, base: Tensor, lists: Rows, rows: Tensor) -> Tensor:
    owner, column = lists.follow(rows)
    cell = take(base, owner).add_(column, alpha=2)
    s, t = take(dots, cell) >> UNIT_BITS, take(dots, cell + 1) >> UNIT_BITS
    return torch.zeros_like(base).index_add_(0, owner, s + t - (s * t >> UNIT_BITS))
