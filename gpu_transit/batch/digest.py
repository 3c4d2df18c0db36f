"""Name work by everything that its result depends on, so that stale work is never found."""

import hashlib
import json

import numpy as np

from gpu_transit.threads import parallel_map

_PIECE_BYTES = 1 << 24


def digest(*values: object) -> str:
    """Of bytes, NumPy arrays and what JSON can hold."""
    whole = hashlib.sha256()
    for value in values:
        if isinstance(value, np.ndarray):
            value = np.ascontiguousarray(value).view(np.uint8).data
        content = memoryview(
            value if isinstance(value, bytes | memoryview) else json.dumps(value, default=str).encode()
        )
        pieces = [content[start : start + _PIECE_BYTES] for start in range(0, len(content), _PIECE_BYTES)]
        whole.update(b"".join([b"%d:" % len(content), *parallel_map(lambda p: hashlib.sha256(p).digest(), pieces)]))
    return whole.hexdigest()[:32]
