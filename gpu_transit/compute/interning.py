"""Turn strings into integers, numbered in the strings' own order.

That numbering depends on nothing but the set of strings, so results cannot depend on the order of the input,
and comparing two numbers compares their terms. Whole strings are compared throughout: nothing rests on a hash.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gpu_transit.threads import parallel_map

Interned = tuple[pa.Array, np.ndarray]
"""The distinct strings in ascending order of their bytes, and the int32 number of every row."""

_BUCKET_ROWS = 1 << 16  # small enough for a bucket's hash table and sort to stay in the cache
_MAX_BUCKETS = 512


def intern_with_cudf(chunks: list[pa.Array]) -> Interned:
    import cudf

    codes, terms = cudf.Series.from_arrow(pa.chunked_array(chunks)).factorize(sort=True)
    return terms.to_arrow().cast(pa.large_string()), codes.astype("int32").get()


def intern_with_arrow(chunks: list[pa.Array]) -> Interned:
    """A sample sort: deal the strings into ordered buckets by their prefix, then intern each on its own thread."""
    sample = pa.concat_arrays([chunk.take(np.arange(0, len(chunk), 61)) for chunk in chunks])
    buckets = min(sum(map(len, chunks)) // _BUCKET_ROWS + 1, _MAX_BUCKETS)
    shared = _shared_prefix(chunks)
    prefixes = np.sort(_prefixes(sample, shared))
    splitters = np.unique(prefixes[np.arange(1, buckets) * len(prefixes) // buckets])

    def deal(chunk: pa.Array) -> tuple[list[pa.Array], np.ndarray]:
        encoded = chunk.dictionary_encode()
        bucket = splitters.searchsorted(_prefixes(encoded.dictionary, shared)).astype(np.uint16)
        order = bucket.argsort(kind="stable")
        dealt, ends = encoded.dictionary.take(order), np.bincount(bucket, minlength=len(splitters) + 1).cumsum()
        hands = [dealt[start:stop] for start, stop in zip([0, *ends], ends, strict=False)]
        return hands, _inverse(order)[encoded.indices.to_numpy()]

    def intern_bucket(hands: tuple[pa.Array, ...]) -> tuple[pa.Array, list[np.ndarray]]:
        encoded = pa.concat_arrays(hands).dictionary_encode()
        order = _sort_order(encoded.dictionary, shared)
        codes = _inverse(order)[encoded.indices.to_numpy()]
        return encoded.dictionary.take(order).cast(pa.large_string()), np.split(codes, np.cumsum([*map(len, hands)]))

    hands, places = zip(*parallel_map(deal, chunks), strict=True)
    terms, codes = zip(*parallel_map(intern_bucket, zip(*hands, strict=True)), strict=True)
    firsts = np.cumsum([0, *map(len, terms)], dtype=np.int32)

    def collect(chunk: int) -> np.ndarray:
        return np.concatenate([part[chunk] + first for part, first in zip(codes, firsts, strict=False)])[places[chunk]]

    return pa.concat_arrays(terms), np.concatenate(parallel_map(collect, range(len(chunks))))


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
    words = np.ndarray(len(data) + 1, ">u8", padded, strides=1)[starts[:-1] + skip].astype(np.uint64)
    beyond = (8 * np.clip(8 + skip - np.diff(starts), 0, 8)).astype(np.uint64)
    return words >> beyond << beyond


def _sort_order(strings: pa.Array, skip: int) -> np.ndarray:
    """Sort by prefix, which is quick, and compare whole strings only where prefixes tie."""
    prefixes = _prefixes(strings, skip)
    order = prefixes.argsort()
    same = np.diff(prefixes[order]) == 0
    tied = np.flatnonzero(np.append(same, False)[: len(order)] | np.append(False, same)[: len(order)])
    order[tied] = order[tied][pc.sort_indices(strings.take(order[tied])).to_numpy()]
    return order


def _inverse(order: np.ndarray) -> np.ndarray:
    inverse = np.empty(len(order), np.int32)
    inverse[order] = np.arange(len(order), dtype=np.int32)
    return inverse
