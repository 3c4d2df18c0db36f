"""Score a forest on the CPU, 64 rows at a time.

Rows that are next to each other are alike (triples come sorted by their upper edge, which fixes 12 of their 19
features), so they take nearly the same paths. A tile of 64 rows therefore goes down each tree together, as a bit
mask: one vector comparison splits it at a node, and an empty half goes no further. A queue takes the place of
recursion, which leaves the loop without a branch to mispredict.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.extending import intrinsic
from numpy import ndarray

from gpu_transit.threads import parallel_map, thread_count

TILE = 64


class Nodes(NamedTuple):
    """The splits of all trees. A child or root that is a leaf is stored as LEAF + its value, which is negative."""

    roots: ndarray
    splits: ndarray
    """[splits, 4] int32: feature, the bits of the float32 threshold, left child, right child."""


LEAF = -(1 << 30)


def walk(nodes: Nodes, columns: ndarray) -> ndarray:
    """The int32 sum of the leaves that each row reaches. `columns` is [features, rows], float32."""
    sums = np.empty(columns.shape[1], np.int32)
    step = max(len(sums) // (4 * thread_count() * TILE), 16) * TILE
    thresholds = nodes.splits.view(np.float32)

    def run(start: int) -> None:
        _walk(*nodes, thresholds, columns, start, min(start + step, len(sums)), sums)

    parallel_map(run, range(0, len(sums), step))
    return sums


@njit(cache=True, nogil=True, error_model="numpy")
def _walk(
    roots: ndarray, splits: ndarray, thresholds: ndarray, columns: ndarray, start: int, stop: int, sums: ndarray
) -> None:
    tile, totals = np.zeros((len(columns), TILE), np.float32), np.zeros(TILE, np.int32)
    room = len(splits) + len(roots) + 2
    queue, masks = np.empty(room, np.uint32), np.empty(room, np.int64)
    leaves, reached = np.empty(room, np.int32), np.empty(room, np.int64)
    lefts, children = np.empty(room, np.int64), np.empty((room, 2), np.int32)
    for first in range(start, stop, TILE):
        size = min(TILE, stop - first)
        for feature in range(len(columns)):
            for row in range(size):
                tile[feature, row] = columns[feature, np.uint64(first + row)]
        head = tail = found = np.uint64(0)
        for root in roots:
            everyone = -1 if size == TILE else (1 << size) - 1
            queue[tail], masks[tail], leaves[found], reached[found] = root, everyone, root, everyone
            tail, found = tail + np.uint64(root >= 0), found + np.uint64(root < 0)
        while head < tail:
            # Two loops, because the second's stores would stall the first's loads.
            level = range(head, tail)
            head = tail
            for i in level:
                node = queue[i]
                lefts[i] = masks[i] & _at_most(tile, splits[node, 0], thresholds[node, 1])
                children[i, 0], children[i, 1] = splits[node, 2], splits[node, 3]
            for i in level:
                for child, rows in ((children[i, 0], lefts[i]), (children[i, 1], masks[i] ^ lefts[i])):
                    # Write to both lists, and move on only in the one that was meant.
                    queue[tail], masks[tail], leaves[found], reached[found] = child, rows, child, rows
                    tail += np.uint64((rows != 0) & (child >= 0))
                    found += np.uint64((rows != 0) & (child < 0))
        totals[:] = 0
        for leaf in range(found):
            _add_where(totals, reached[leaf], np.int32(leaves[leaf] - LEAF))
        sums[first : first + size] = totals[:size]


# Numba cannot express a comparison that yields a bit mask, nor its inverse, so these two say it in LLVM's
# portable vector types. They compile to AVX2, AVX-512 or NEON as the machine allows.


def _lanes(context: Any, builder: Any, array_type: Any, array: Any, row: Any, element: Any) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    return builder.gep(builder.bitcast(data, ir.VectorType(element, TILE).as_pointer()), [row])


def _broadcast(builder: Any, value: Any) -> Any:
    empty = ir.Constant(ir.VectorType(value.type, TILE), None)
    first = builder.insert_element(empty, value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, empty, ir.Constant(ir.VectorType(ir.IntType(32), TILE), None))


@intrinsic
def _at_most(_: Any, tile: Any, feature: Any, threshold: Any) -> tuple[Any, Callable[..., Any]]:
    """Bit i is set if `tile[feature, i] <= threshold`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        row = builder.load(_lanes(context, builder, tile, values[0], values[1], ir.FloatType()), align=4)
        return builder.bitcast(builder.fcmp_ordered("<=", row, _broadcast(builder, values[2])), ir.IntType(TILE))

    return types.int64(tile, types.int32, types.float32), generate


@intrinsic
def _add_where(_: Any, totals: Any, mask: Any, value: Any) -> tuple[Any, Callable[..., Any]]:
    """Add `value` to `totals[i]` if bit i of `mask` is set."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        pointer = _lanes(context, builder, totals, values[0], ir.IntType(32)(0), ir.IntType(32))
        chosen, before = builder.bitcast(values[1], ir.VectorType(ir.IntType(1), TILE)), builder.load(pointer, align=4)
        added = builder.select(chosen, _broadcast(builder, values[2]), ir.Constant(before.type, None))
        builder.store(builder.add(before, added), pointer, align=4)

    return types.void(totals, types.int64, types.int32), generate
