"""The one spelling under which terms are compared."""

import unicodedata

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gpu_transit.compute.interning import string_bytes
from gpu_transit.threads import map_chunks


def normalise(terms: pa.Array, keep_case: bool = False) -> pa.Array:
    """NFC, lower case, `_` as a space, white space collapsed and trimmed. `terms` is `string`, without nulls."""
    starts, data = string_bytes(terms)
    if not len(data):
        return terms
    data = data - (data == ord("_")).view(np.uint8) * np.uint8(ord("_") - ord(" "))
    terms = pa.StringArray.from_buffers(len(terms), pa.py_buffer(starts), pa.py_buffer(data))
    if not keep_case:
        terms = pc.ascii_lower(terms)

    # That settles nearly every term. The Unicode rules are ten times slower, so only the rest go through them.
    space = data == ord(" ")
    suspect = data.view(np.int8) < ord(" ")  # a control character, or not ASCII
    suspect[1:] |= space[1:] & space[:-1]
    unusual = space.take(starts[:-1], mode="clip") | space.take(starts[1:] - 1, mode="clip")
    unusual[starts.searchsorted(np.flatnonzero(suspect), "right") - 1] = True
    if not unusual.any():
        return terms
    rest = terms.filter(unusual)
    rest = _composed(rest if keep_case else pc.utf8_lower(rest))
    rest = pc.binary_join(pc.utf8_split_whitespace(pc.utf8_trim_whitespace(rest)), " ")
    return pc.replace_with_mask(terms, unusual, rest)


def _composed(terms: pa.Array) -> pa.Array:
    """NFC. Arrow's own `utf8_normalize` decomposes instead in some releases, 25 among them."""
    return pa.array([unicodedata.normalize("NFC", term) for term in terms.to_pylist()], pa.string())


def index_in(terms: pa.Array | pa.ChunkedArray, known: pa.Array) -> np.ndarray:
    """The position of each term in `known`, or -1. Quick for many `terms`, and few `known`."""
    known = known.cast(terms.type)
    return np.concatenate(map_chunks(lambda chunk: pc.fill_null(pc.index_in(chunk, known), -1), terms).chunks)
