"""An input file as a stream of bytes that can be opened again and again."""

import io
import lzma
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from gpu_transit.errors import InputError

PathLike = str | os.PathLike[str]

_MAGIC = {rb"\x1f\x8b": "gzip", rb"BZh\d1AY": "bz2", rb"\x28\xb5\x2f\xfd": "zstd", rb"\xfd7zXZ": "xz"}
CODECS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd", ".xz": "xz"}


class Source:
    """A file, a pipe or standard input (`-`), compressed or not, whatever its name ends in."""

    def __init__(self, path: PathLike, once: bool = False) -> None:
        """A pipe is held in memory, unless it will be opened only `once`."""
        self.path = Path(path)
        self.name = "standard input" if str(path) == "-" else str(path)
        self._held: bytes | None = None
        self._pipe: Any = None
        try:
            if str(path) == "-" or not self.path.is_file():
                pipe: Any = sys.stdin.buffer if str(path) == "-" else open(path, "rb")  # noqa: SIM115
                self._pipe, self._held = (pipe, None) if once else (None, pipe.read())
            start = self._pipe.peek(8) if self._pipe else self.raw().read(8)
        except OSError as error:
            reason = os.strerror(error.errno) if error.errno else error
            raise InputError(f"{self.name}: {reason}. Give the path of a readable file.") from None
        self.codec = next((codec for magic, codec in _MAGIC.items() if re.match(magic, start)), None)
        self.position: Callable[[], int] = lambda: 0
        """How many bytes of the file itself the latest stream has read."""

    def raw(self) -> pa.NativeFile:
        if self._pipe:
            return pa.PythonFile(self._pipe, "r")
        return pa.OSFile(str(self.path)) if self._held is None else pa.BufferReader(self._held)

    @contextmanager
    def open(self) -> Iterator[Any]:
        """The decompressed bytes. A failure to read them becomes an `InputError`."""
        try:
            raw = self.raw()
            self.position = (lambda: 0) if self._pipe else raw.tell
            yield lzma.open(raw) if self.codec == "xz" else pa.input_stream(raw, self.codec)  # noqa: SIM115
        except (OSError, EOFError, lzma.LZMAError) as error:
            raise InputError(f"{self.name} is cut off or damaged ({error}). Copy or download it again.") from None

    @contextmanager
    def text(self) -> Iterator[IO[str]]:
        """The lines, with bytes that are not UTF-8 kept as lone surrogates."""
        with self.open() as stream:
            yield io.TextIOWrapper(stream, "utf-8-sig", "surrogateescape", newline="")

    def head(self, size: int) -> bytes:
        with self.open() as stream:
            return stream.read(size)
