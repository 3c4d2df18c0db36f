"""Texts' vectors on disk, by a hash of each text. Losing or damaging the cache costs only time."""

import hashlib
import os
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from gpu_transit.batch.digest import digest
from gpu_transit.errors import InputError
from gpu_transit.files.atomic import replacing

_KEY_BYTES = 16
_SAVED_TOGETHER = 1 << 15  # texts, so that an interrupted run keeps most of its work


def cache_folder(name: str) -> Path:
    """Only its owner may read it, since a vector gives its text away. It may be impossible to create."""
    usual = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "gpu-transit"
    folder = Path(os.environ.get("GPU_TRANSIT_CACHE") or usual) / name
    with suppress(OSError):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


class VectorCache:
    def __init__(self, encoder: str) -> None:
        self._folder = cache_folder(encoder)

    def vectors(self, texts: Sequence[str], encode: Callable[[list[str]], np.ndarray]) -> np.ndarray:
        """[texts, width] There must be a text. `encode` is given those that are not stored yet."""
        keys = [hashlib.blake2b(text.encode(), digest_size=_KEY_BYTES).digest() for text in texts]
        missing = dict(zip(keys, texts, strict=True))
        found: dict[bytes, np.ndarray] = {}
        for stored_keys, vectors in self._stored(missing):
            found |= zip(stored_keys, vectors, strict=True)
        new_keys = [key for key in missing if key not in found]
        for start in range(0, len(new_keys), _SAVED_TOGETHER):
            some = new_keys[start : start + _SAVED_TOGETHER]
            vectors = encode([missing[key] for key in some])
            found |= zip(some, vectors, strict=True)
            self._store(some, vectors)
        return np.stack([found[key] for key in keys])

    def _stored(self, wanted: dict[bytes, str]) -> Iterator[tuple[list[bytes], np.ndarray]]:
        for path in sorted(self._folder.glob("*.npz")):
            with suppress(OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile), np.load(path) as arrays:
                keys = [row.tobytes() for row in arrays["keys"]]
                if rows := [row for row, key in enumerate(keys) if key in wanted]:
                    yield [keys[row] for row in rows], arrays["vectors"][rows]

    def _store(self, keys: list[bytes], vectors: np.ndarray) -> None:
        table = np.frombuffer(b"".join(keys), np.uint8).reshape(len(keys), _KEY_BYTES)
        with suppress(InputError), replacing(self._folder / f"{digest(table.ravel())}.npz") as file:
            np.savez(file, keys=table, vectors=vectors)
