"""Two Triton kernels that walk sparse rows without writing out their entries.

Row lengths follow a power law, so rows are cut into tiles of one warp's width and every program gets the
same number of tiles. Sums are integer atomics, which give the same bits in any order.
"""

import torch
import triton
import triton.language as tl
from torch import Tensor

from gpu_transit.compute.primitives import UNIT_BITS
from gpu_transit.compute.rows import Rows, ranges, take

LANES = 32
TILES = 16


def add_products(dots: Tensor, base: Tensor, scale: Tensor, matrix: Rows, weights: Tensor, rows: Tensor) -> None:
    """`dots[base[i] + 2 * column] += scale[i] * weight` for every entry of `matrix[rows[i]]`."""
    grid, tiles = _tiles(matrix, rows)
    if grid:
        add_products_kernel[grid,](*tiles, matrix.columns, weights, scale, base, dots, TILES, LANES)


def sum_noisy_or(dots: Tensor, base: Tensor, lists: Rows, rows: Tensor) -> Tensor:
    """For each i, sum the noisy-or of the two cosines at `dots[base[i] + 2 * column]` over `lists[rows[i]]`."""
    sums = torch.zeros(len(rows), dtype=torch.int64, device=dots.device)
    grid, tiles = _tiles(lists, rows)
    if grid:
        sum_noisy_or_kernel[grid,](*tiles, lists.columns, base, dots, sums, UNIT_BITS, TILES, LANES)
    return sums


def _tiles(matrix: Rows, rows: Tensor) -> tuple[int, tuple[Tensor, Tensor, Tensor, Tensor, int]]:
    starts, lengths = take(matrix.offsets, rows), matrix.lengths(rows)
    owners, numbers = ranges(torch.zeros_like(starts), (lengths + LANES - 1) // LANES)
    return triton.cdiv(len(owners), TILES), (owners, numbers, starts, lengths, len(owners))


@triton.jit
def _open_tiles(
    owners: tl.tensor,
    numbers: tl.tensor,
    starts: tl.tensor,
    lengths: tl.tensor,
    count: tl.tensor,
    TILES: tl.constexpr,
    LANES: tl.constexpr,
) -> tuple[tl.tensor, tl.tensor, tl.tensor, tl.tensor]:
    """This program's tiles: whether each is there and its owner; the position of each lane and whether it is live."""
    tile = tl.program_id(0).to(tl.int64) * TILES + tl.arange(0, TILES)
    there = tile < count
    owner = tl.load(owners + tile, there, 0)
    place = tl.load(numbers + tile, there, 0)[:, None] * LANES + tl.arange(0, LANES)[None, :]
    live = place < tl.load(lengths + owner, there, 0)[:, None]
    return there, owner, tl.load(starts + owner)[:, None] + place, live


@triton.jit(do_not_specialize=["count"])
def add_products_kernel(
    owners: tl.tensor,
    numbers: tl.tensor,
    starts: tl.tensor,
    lengths: tl.tensor,
    count: tl.tensor,
    columns: tl.tensor,
    weights: tl.tensor,
    scale: tl.tensor,
    base: tl.tensor,
    dots: tl.tensor,
    TILES: tl.constexpr,
    LANES: tl.constexpr,
) -> None:
    _, owner, position, live = _open_tiles(owners, numbers, starts, lengths, count, TILES, LANES)
    product = tl.load(scale + owner).to(tl.int64)[:, None] * tl.load(weights + position, live, 0).to(tl.int64)
    cell = tl.load(base + owner)[:, None] + 2 * tl.load(columns + position, live, 0).to(tl.int64)
    tl.atomic_add(dots + cell, product, live, sem="relaxed")


@triton.jit(do_not_specialize=["count"])
def sum_noisy_or_kernel(
    owners: tl.tensor,
    numbers: tl.tensor,
    starts: tl.tensor,
    lengths: tl.tensor,
    count: tl.tensor,
    columns: tl.tensor,
    base: tl.tensor,
    dots: tl.tensor,
    sums: tl.tensor,
    BITS: tl.constexpr,
    TILES: tl.constexpr,
    LANES: tl.constexpr,
) -> None:
    there, owner, position, live = _open_tiles(owners, numbers, starts, lengths, count, TILES, LANES)
    cell = tl.load(base + owner)[:, None] + 2 * tl.load(columns + position, live, 0).to(tl.int64)
    s = tl.load(dots + cell, live, 0) >> BITS
    t = tl.load(dots + cell + 1, live, 0) >> BITS
    tl.atomic_add(sums + owner, tl.sum(s + t - (s * t >> BITS), 1), there, sem="relaxed")
