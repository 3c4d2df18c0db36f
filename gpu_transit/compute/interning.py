"""Turn strings into integers, numbered in the strings' own order.

That numbering depends on nothing but the set of strings, so results cannot depend on the order of the input,
and comparing two numbers compares their terms. Whole strings are compared throughout: nothing rests on a hash.
"""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gpu_transit.threads import parallel_map

Interned = tuple[pa.Array, np.ndarray]
"""The distinct strings in ascending order of their bytes, and the int32 number of every row."""

_BUCKET_ROWS = 1 << 16  # small enough for a bucket's hash table and sort to stay in the cache
_MAX_BUCKETS = 256
_MARKED_PLACES = 3
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def intern_with_cudf(cudf: Any, chunks: list[pa.Array]) -> Interned:
    codes, terms = cudf.Series.from_arrow(pa.chunked_array(chunks)).factorize(sort=True)
    return terms.to_arrow().cast(pa.large_string()), codes.astype("int32").get()


class _Dealt(NamedTuple):
    """A chunk's distinct strings, bucket after bucket."""

    strings: pa.Array
    bounds: np.ndarray
    """[buckets + 1]"""
    place: np.ndarray
    """[rows] Where in `strings` each row's is."""
    numbers: np.ndarray
    """[strings] Each one's number within its bucket, once that is known."""


def intern_with_arrow(chunks: list[pa.Array]) -> Interned:
    """A sample sort: deal the strings into ordered buckets by their prefix, then intern each on its own thread.

    It empties `chunks`, so that each is freed as soon as it is dealt.
    """
    row_bounds = np.cumsum([0, *map(len, chunks)])
    sample = pa.concat_arrays([chunk.take(np.arange(0, len(chunk), 251)) for chunk in chunks])
    buckets = min(row_bounds[-1] // _BUCKET_ROWS + 1, _MAX_BUCKETS)
    shared = _shared_prefix(chunks)
    sampled = np.sort(_prefixes(sample, shared))
    splitters = np.unique(sampled[np.arange(1, buckets) * len(sampled) // buckets])
    undealt = dict(enumerate(chunks))
    chunks.clear()

    def deal(number: int) -> _Dealt:
        encoded = undealt.pop(number).dictionary_encode()
        prefixes = _prefixes(encoded.dictionary, shared)
        order = prefixes.argsort()
        bounds = np.r_[0, prefixes[order].searchsorted(splitters), len(order)]
        place = _inverse(order).take(encoded.indices.to_numpy())
        return _Dealt(encoded.dictionary.take(order), bounds, place, np.empty(len(order), np.int32))

    dealt = parallel_map(deal, range(len(undealt)))
    bounds = np.stack([chunk.bounds for chunk in dealt], 1).tolist()

    def intern_bucket(bucket: int) -> pa.Array:
        hands = list(zip(dealt, bounds[bucket], bounds[bucket + 1], strict=True))
        strings = pa.concat_arrays([chunk.strings.slice(start, stop - start) for chunk, start, stop in hands])
        encoded = strings.dictionary_encode()
        order = _sort_order(encoded.dictionary, shared)
        numbers = _inverse(order).take(encoded.indices.to_numpy())
        done = 0
        for chunk, start, stop in hands:
            chunk.numbers[start:stop] = numbers[done : done + stop - start]
            done += stop - start
        return encoded.dictionary.take(order).cast(pa.large_string())

    terms = parallel_map(intern_bucket, range(len(splitters) + 1))
    firsts = np.cumsum([0, *map(len, terms[:-1])], dtype=np.int32)
    codes = np.empty(row_bounds[-1], np.int32)

    def collect(number: int) -> None:
        chunk = dealt[number]
        numbers = chunk.numbers + firsts.repeat(np.diff(chunk.bounds))
        codes[row_bounds[number] : row_bounds[number + 1]] = numbers.take(chunk.place)

    parallel_map(collect, range(len(dealt)))
    dealt.clear()
    return pa.concat_arrays(terms), codes


def are_repeated(strings: pa.Array) -> np.ndarray:
    """Whether each occurs more than once. Only those that agree in a few bytes are compared in full."""
    starts, data = string_bytes(strings)
    sizes = np.diff(starts)
    words = np.ndarray(len(data) + 1, np.uint64, np.concatenate([data, np.zeros(8, np.uint8)]), strides=1)
    unused_bits = (8 * np.clip(8 - sizes, 0, 8)).astype(np.uint64)
    marks = sizes.astype(np.uint64)
    for share in range(_MARKED_PLACES):
        offsets = np.maximum(sizes - 8, 0) * share // (_MARKED_PLACES - 1)
        marks = (marks ^ marks >> np.uint64(29) ^ words[starts[:-1] + offsets] << unused_bits >> unused_bits) * _MIXER
    ordered = np.sort(marks)
    is_repeated = pc.is_in(pa.array(marks), pa.array(ordered[1:][ordered[1:] == ordered[:-1]])).to_numpy(False)
    numbers = strings.filter(is_repeated).dictionary_encode().indices.to_numpy()
    is_repeated[is_repeated] = np.bincount(numbers)[numbers] > 1
    return is_repeated


def string_bytes(strings: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """Views of a string array: where each string starts (and the last ends), and their bytes."""
    _, offsets, data = strings.buffers()
    if not len(strings):
        return np.zeros(1, np.int32), np.zeros(0, np.uint8)
    starts = np.frombuffer(offsets, np.int32)[strings.offset : strings.offset + len(strings) + 1]
    return starts - starts[0], np.frombuffer(data or b"", np.uint8)[starts[0] : starts[-1]]


def _shared_prefix(chunks: list[pa.Array]) -> int:
    """The number of bytes that all strings begin with, as URIs do."""
    first = next((chunk[0].as_buffer().to_pybytes() for chunk in chunks if len(chunk)), b"")
    binary = [chunk.view(pa.binary()) for chunk in chunks if len(chunk)]
    size = 0
    while size < len(first) and all(pc.all(pc.starts_with(chunk, first[: size + 8])).as_py() for chunk in binary):
        size += 8
    return min(size, len(first))


def _prefixes(strings: pa.Array, skip: int) -> np.ndarray:
    """Eight bytes of each string, from `skip` on, as an integer that sorts as they do."""
    starts, data = string_bytes(strings)
    padded = np.concatenate([data, np.zeros(8, np.uint8)])
    words = np.ndarray(len(data) + 1, ">u8", padded, strides=1)[np.minimum(starts[:-1] + skip, len(data))]
    words = words.astype(np.uint64)
    beyond = (8 * np.clip(8 + skip - np.diff(starts), 0, 8)).astype(np.uint64)
    return words >> beyond << beyond


def _sort_order(strings: pa.Array, skip: int) -> np.ndarray:
    """Sort by a prefix, which is quick, and compare whole strings only where that ties."""
    prefixes = _prefixes(strings, skip)
    order = prefixes.argsort()
    # The first eight bytes give way to their rank, which leaves room for more.
    ranks = np.cumsum(np.diff(prefixes[order], prepend=np.uint64(0)) != 0, dtype=np.uint64)
    rank_bits = np.uint64(len(order).bit_length() + 1)
    longer = ranks << np.uint64(64) - rank_bits | _prefixes(strings, skip + 8)[order] >> rank_bits
    refined = longer.argsort()
    order = order[refined]
    same = np.diff(longer[refined]) == 0
    tied = np.flatnonzero(np.append(same, False)[: len(order)] | np.append(False, same)[: len(order)])
    order[tied] = order[tied][pc.sort_indices(strings.take(order[tied])).to_numpy()]
    return order


def _inverse(order: np.ndarray) -> np.ndarray:
    inverse = np.empty(len(order), np.int32)
    inverse[order] = np.arange(len(order), dtype=np.int32)
    return inverse
