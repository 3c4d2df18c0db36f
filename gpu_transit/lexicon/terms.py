"""The one spelling under which terms are compared."""

import unicodedata
from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gpu_transit.compute.interning import string_bytes
from gpu_transit.errors import InputError
from gpu_transit.threads import map_chunks, parallel_map, split, thread_count

_LETTERS = 26
_SEARCH_COST = 12  # of a binary search, in terms that a pass over all of them covers in that time


def normalise(terms: pa.Array, keep_case: bool = False) -> pa.Array:
    """NFC, lower case, `_` as a space, white space collapsed and trimmed. `terms` is `string`, without nulls."""
    starts, data = string_bytes(terms)
    if not len(data):
        return terms
    if (is_underscore := data == ord("_")).any():
        data = data - is_underscore.view(np.uint8) * np.uint8(ord("_") - ord(" "))
        terms = pa.StringArray.from_buffers(len(terms), pa.py_buffer(starts), pa.py_buffer(data))
    if not keep_case and (data - np.uint8(ord("A"))).min() < _LETTERS:  # text that needs no change is not copied
        terms = pc.ascii_lower(terms)

    # That settles nearly every term. The Unicode rules are ten times slower, so only the rest go through them.
    unusual = _are_unusual(starts, data)
    if not unusual.any():
        return terms
    rest = terms.filter(unusual)
    return pc.replace_with_mask(terms, unusual, _collapsed(_composed(rest if keep_case else pc.utf8_lower(rest))))


def single_spaced(texts: pa.Array) -> pa.Array:
    """With white space collapsed and trimmed, and nothing else changed."""
    starts, data = string_bytes(texts)
    if not len(data) or not (unusual := _are_unusual(starts, data)).any():
        return texts
    return pc.replace_with_mask(texts, unusual, _collapsed(texts.filter(unusual)))


def _are_unusual(starts: np.ndarray, data: np.ndarray) -> np.ndarray:
    """Whether each text has anything but printable ASCII, with single spaces inside it."""
    space = data == ord(" ")
    suspect = data.view(np.int8) < ord(" ")  # a control character, or not ASCII
    suspect[1:] |= space[1:] & space[:-1]
    unusual = space.take(starts[:-1], mode="clip") | space.take(starts[1:] - 1, mode="clip")
    unusual[starts.searchsorted(np.flatnonzero(suspect), "right") - 1] = True
    return unusual


def _collapsed(texts: pa.Array) -> pa.Array:
    return pc.binary_join(pc.utf8_split_whitespace(pc.utf8_trim_whitespace(texts)), " ")


def _composed(terms: pa.Array) -> pa.Array:
    """NFC. Arrow's own `utf8_normalize` decomposes instead in some releases, 25 among them."""
    return pa.array([unicodedata.normalize("NFC", term) for term in terms.to_pylist()], pa.string())


def look_up(known: pa.Array, asked: Sequence[str] | pa.Array | pa.ChunkedArray) -> np.ndarray:
    """The position of each asked spelling among the sorted `known`, or -1."""
    column = asked if isinstance(asked, pa.Array | pa.ChunkedArray) else pa.array(asked, pa.string())
    if len(column) * _SEARCH_COST < len(known):
        return np.concatenate(parallel_map(lambda chunk: _search(known, chunk), split(column, 1 << 14)))
    return look_up_unsorted(known, column)


def look_up_unsorted(known: pa.Array | pa.ChunkedArray, column: pa.Array | pa.ChunkedArray) -> np.ndarray:
    """The same among any strings. The table that is hashed is the smaller."""
    if len(column) >= len(known):
        return _hash(known, column)
    distinct = pa.concat_arrays(split(column.cast(pa.large_string()))).dictionary_encode()
    asked_as = _hash(distinct.dictionary, known)
    places = np.full(len(distinct.dictionary), -1)
    places[asked_as[asked_as >= 0]] = np.flatnonzero(asked_as >= 0)
    return places[distinct.indices.to_numpy()]


def _hash(known: pa.Array | pa.ChunkedArray, asked: pa.Array | pa.ChunkedArray) -> np.ndarray:
    known = known.cast(asked.type)
    rows = max(len(known), len(asked) // (4 * thread_count()), 1 << 17)  # each piece builds the table anew
    pieces = parallel_map(lambda piece: pc.index_in(piece, known).fill_null(-1), split(asked, rows))
    return np.concatenate(pieces, dtype=np.int64)


def _search(terms: pa.Array, asked: pa.Array) -> np.ndarray:
    """A binary search for all of them at once."""
    asked = asked.cast(terms.type)
    low = np.zeros(len(asked), np.int64)
    size = len(terms)
    while size > 1:
        half = size // 2
        low += half * pc.less_equal(terms.take(low + half), asked).to_numpy(zero_copy_only=False)
        size -= half
    return np.where(pc.equal(terms.take(low), asked).to_numpy(zero_copy_only=False), low, -1)


def number_terms(terms: pa.Array, asked: Iterable[str] | pa.Array | pa.ChunkedArray, keep_case: bool) -> np.ndarray:
    """The same for spellings that are not yet normalised."""
    column = asked if isinstance(asked, pa.Array | pa.ChunkedArray) else as_strings(asked)
    return look_up(terms, map_chunks(lambda chunk: normalise(chunk.cast(pa.string()), keep_case), column))


def as_strings(terms: Iterable[str]) -> pa.Array:
    listed = list(terms)
    try:
        if all(isinstance(term, str) for term in listed):
            return pa.array(listed, pa.string())
    except UnicodeError:
        raise InputError("A term is not UTF-8 text. Check the terminal's or the file's encoding.") from None
    raise InputError("Terms must be strings. Convert them with str().")
