"""An input file as a stream of bytes that can be opened again and again."""

import io
import lzma
import os
import re
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from gpu_transit.errors import InputError, NotEnoughMemory
from gpu_transit.memory import format_size, free_host_memory
from gpu_transit.wording import line_start

PathLike = str | os.PathLike[str]

CODECS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd", ".xz": "xz"}
MAX_LINE_BYTES = 1 << 26
MAX_RATIO = 100  # real tables unpack to 3 to 20 times their size
RATIO_FROM = 1 << 28  # unpacked bytes
NOT_UTF8 = "the text is not UTF-8. Save the file as UTF-8."

_MAGIC_BYTES = 8
_MAGIC = {rb"\x1f\x8b": "gzip", rb"BZh\d1AY": "bz2", rb"\x28\xb5\x2f\xfd": "zstd", rb"\xfd7zXZ": "xz"}


class Source:
    """A file, a pipe or standard input (`-`), compressed or not, whatever its name ends in."""

    def __init__(self, path: PathLike, once: bool = False, held: bytes | None = None) -> None:
        """What is read of a pipe is kept in a temporary file, unless the pipe will be opened only `once`.

        With the bytes `held` in memory, the path only names them.
        """
        self._held = held
        self.path = Path(path)
        self.name = "standard input" if str(path) == "-" else str(path)
        self._pipe: Any = None
        self._recording: _Recording | None = None
        try:
            if held is None and (str(path) == "-" or not self.path.is_file()):
                self._pipe = sys.stdin.buffer if str(path) == "-" else open(path, "rb")  # noqa: SIM115
                self._recording = None if once else _Recording(self._pipe)
            start = self._pipe.peek(_MAGIC_BYTES) if self._pipe and once else self._raw().read(_MAGIC_BYTES)
        except OSError as error:
            reason = os.strerror(error.errno) if error.errno else error
            raise InputError(f"{self.name}: {reason}. Give the path of a readable file.") from None
        self.codec = next((codec for magic, codec in _MAGIC.items() if re.match(magic, start)), None)
        self.position: Callable[[], int] = lambda: 0
        """How many bytes of the file itself the latest stream has read."""
        self._room = free_host_memory() // 2

    @property
    def size(self) -> int | None:
        """The bytes on disk; None for a pipe."""
        if self._held is not None:
            return len(self._held)
        return None if self._pipe else self.path.stat().st_size

    def _raw(self) -> Any:
        if self._held is not None:
            return pa.BufferReader(self._held)
        if self._recording:
            return io.BufferedReader(_Replay(self._recording))
        return self._pipe or pa.OSFile(str(self.path))

    @contextmanager
    def open(self) -> Iterator[Any]:
        """The decompressed bytes. A failure to read them becomes an `InputError`."""
        try:
            raw = self._raw()
            self.position = (lambda: 0) if raw is self._pipe else raw.tell
            if self.codec == "xz":
                yield lzma.open(raw)  # noqa: SIM115
            else:
                yield pa.input_stream(raw, self.codec) if self.codec else raw
        except (OSError, EOFError, lzma.LZMAError) as error:
            raise InputError(f"{self.name} is cut off or damaged ({error}). Copy or download it again.") from None

    @contextmanager
    def guarded(self) -> Iterator[Any]:
        """The same for a reader that keeps what it reads: the stream fails before the machine would."""
        with self.open() as stream:
            harmless = not self.codec and self.size is not None and self.size < self._room // 4
            yield stream if harmless else _Guarded(stream, self)

    @contextmanager
    def seekable(self) -> Iterator[Any]:
        """The decompressed bytes, for a format that has its index at the end."""
        if not (self.codec or self._pipe):
            with self.open() as stream:
                yield stream
            return
        yield pa.BufferReader(self._buffer())

    def content(self, held_per_byte: int = 1) -> bytes:
        """All the decompressed bytes, if there is room for what a parser makes of them."""
        return self._buffer(held_per_byte).to_pybytes()

    def _buffer(self, held_per_byte: int = 1) -> pa.Buffer:
        with self.guarded() as stream:
            held = pa.BufferOutputStream()
            for piece in iter(lambda: stream.read(1 << 22), b""):
                held.write(piece)
                self.require_room(held_per_byte * held.tell())
        return held.getvalue()

    def decoded(self, held_per_byte: int = 1) -> str:
        """The same as text."""
        try:
            return self.content(held_per_byte).decode("utf-8-sig")
        except UnicodeDecodeError as error:
            raise self.error_at(error.object.count(b"\n", 0, error.start) + 1, NOT_UTF8) from None

    def as_stored(self) -> bytes:
        """All the bytes, still compressed."""
        return self._raw().read()

    @contextmanager
    def text(self) -> Iterator[IO[str]]:
        """The lines, with bytes that are not UTF-8 kept as lone surrogates."""
        with self.open() as stream:
            yield io.TextIOWrapper(stream, "utf-8-sig", "surrogateescape", newline="")

    def head(self, size: int) -> bytes:
        with self.open() as stream:
            return stream.read(size)

    def error_at(self, line: int | None, problem: str) -> InputError:
        """For a parser's complaint, which quotes the start of its line. Lines count from 1."""
        if line is None:
            return InputError(f"{self.name}: {problem}")
        return InputError(f"{self.name}, line {line}: {problem} {self.quote(line)}".rstrip())

    def quote(self, line: int) -> str:
        with self.text() as text:
            lines = iter(lambda: text.readline(MAX_LINE_BYTES), "")
            return line_start(next(islice(lines, max(line - 1, 0), None), ""))

    def require_room(self, size: int) -> None:
        if size > self._room:
            raise NotEnoughMemory(
                f"{self.name} takes more than {format_size(self._room)} to read, which is half of the free memory. "
                "Check that it ends, or use a machine with more."
            )


def checked_lines(file: Source) -> Iterator[str]:
    """The lines of a file, up to one that is too long or not text."""
    with file.text() as lines:
        for number, line in enumerate(iter(lambda: lines.readline(MAX_LINE_BYTES), ""), 1):
            if len(line) == MAX_LINE_BYTES:
                raise line_too_long(file, number)
            if not line.isascii() and re.search("[\udc80-\udcff]", line):
                raise file.error_at(number, NOT_UTF8)
            yield line


def not_text(file: Source, head: bytes) -> InputError:
    """For a file with a NUL byte in its `head`."""
    line = head.count(b"\n", 0, head.index(0)) + 1
    is_text_so_far = "\ufffd" not in head[: head.index(0)].decode(errors="replace")
    if not is_text_so_far or head.count(0) > len(head) // 4:  # as in UTF-16
        return file.error_at(line, NOT_UTF8)
    return file.error_at(line, "the text has a NUL byte. Remove it.")


def line_too_long(file: Source, number: int) -> InputError:
    return InputError(f"{file.name}, line {number}: the line is over 64 MiB. Check the line endings.")


class _Guarded(io.RawIOBase):
    def __init__(self, stream: Any, source: Source) -> None:
        self._stream = stream
        self._source = source
        self._position = source.position
        self._unpacked = 0
        self._allocated = pa.total_allocated_bytes()

    def readable(self) -> bool:
        return True

    def read(self, size: int = -1) -> bytes:
        piece = self._stream.read(size)
        self._unpacked += len(piece)
        self._source.require_room(pa.total_allocated_bytes() - self._allocated)
        if self._unpacked > max(RATIO_FROM, MAX_RATIO * self._position()):
            raise InputError(
                f"{self._source.name} unpacks to over {MAX_RATIO} times its size, and may never end. "
                "If it is what you meant, unpack it first."
            )
        return piece


class _Recording:
    """A pipe, and a copy of as much of it as anyone has asked for."""

    def __init__(self, pipe: io.BufferedReader) -> None:
        self._pipe = pipe
        self._lock = threading.Lock()
        self._copy = tempfile.SpooledTemporaryFile(1 << 26)  # noqa: SIM115

    def read(self, start: int, size: int) -> bytes:
        with self._lock:
            self._copy.seek(start)
            piece = self._copy.read(size)
            if not piece:
                piece = self._pipe.read1(size)
                self._copy.write(piece)
            return piece


class _Replay(io.RawIOBase):
    def __init__(self, recording: _Recording) -> None:
        self._recording = recording
        self._position = 0

    def readable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def readinto(self, buffer: Any) -> int:
        piece = self._recording.read(self._position, len(buffer))
        buffer[: len(piece)] = piece
        self._position += len(piece)
        return len(piece)
