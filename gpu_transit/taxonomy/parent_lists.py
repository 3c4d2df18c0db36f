"""Cells that hold several parents, such as `dog|pet`."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gpu_transit.lexicon.terms import look_up_unsorted

SEPARATORS = "|;,"


def split_lists(cells: pa.Array, known: pa.Array | pa.ChunkedArray, are_ids: bool = False) -> pa.ListArray | None:
    """The parts of each cell, or None if none is a list. No cell may be a hyponym itself.

    It is a list if all its parts are `known`. A bar separates them also if one is, and between ids always.
    """
    lists = pa.ListArray.from_arrays(np.arange(len(cells) + 1, dtype=np.int32), cells)
    has_changed = False
    for separator in reversed(SEPARATORS):
        has_it = pc.match_substring(cells, separator).to_numpy(zero_copy_only=False)
        if not has_it.any():
            continue
        parts = pc.split_pattern_regex(pc.utf8_trim(cells, f"{separator} "), rf"\s*(\{separator}\s*)+")
        is_known = look_up_unsorted(known, parts.flatten()) >= 0
        found = np.bincount(pc.list_parent_indices(parts), is_known, len(cells))
        needed = pc.list_value_length(parts).to_numpy() if separator != "|" else int(not are_ids)
        is_list = has_it & (found >= needed)
        lists = pc.if_else(is_list, parts, lists)
        has_changed |= bool(is_list.any())
    return lists if has_changed else None


def one_parent_a_row(low: pa.ChunkedArray, high: pa.ChunkedArray) -> tuple[np.ndarray, pa.Array] | None:
    """For normalised terms: the row that each link is from, and its hypernym. None if no cell is a list."""
    has_separator = pc.match_substring_regex(high, f"[{SEPARATORS}]").to_numpy()
    suspects = np.flatnonzero(has_separator)
    if len(suspects):
        suspects = suspects[look_up_unsorted(low, high.take(suspects)) < 0]
    if not len(suspects):
        return None
    known = pa.chunked_array([*low.chunks, *high.filter(~has_separator).chunks])
    lists = split_lists(high.take(suspects).combine_chunks(), known)
    if lists is None:
        return None
    others = np.setdiff1d(np.arange(len(high)), suspects, assume_unique=True)
    rows = np.r_[others, suspects[pc.list_parent_indices(lists)]]
    return rows, pa.concat_arrays([*high.take(others).chunks, lists.flatten()])
