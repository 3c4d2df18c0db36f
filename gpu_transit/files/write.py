"""Write a table in the format that its file's ending names."""

import codecs
import io
import lzma
import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import chain
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from gpu_transit.errors import InputError
from gpu_transit.events import stage
from gpu_transit.files.atomic import replacing
from gpu_transit.files.delimited_text import write_csv, write_tsv
from gpu_transit.files.json_lines import write_json_lines
from gpu_transit.files.parquet import write_parquet
from gpu_transit.files.sheet import Append, Writer
from gpu_transit.files.source import CODECS, PathLike
from gpu_transit.files.workbook import write_xlsx
from gpu_transit.wording import printable

WRITERS: dict[str, Writer] = {
    "": write_tsv,
    ".tsv": write_tsv,
    ".txt": write_tsv,
    ".csv": write_csv,
    ".jsonl": write_json_lines,
    ".parquet": write_parquet,
    ".xlsx": write_xlsx,
}
USUAL_ENDINGS = ".tsv", ".csv", ".xlsx", ".parquet", ".jsonl"


def unpacked_name(path: PathLike) -> Path:
    """In lower case, and without an ending such as .gz."""
    name = Path(str(path).lower())
    return name.with_suffix("") if name.suffix in CODECS else name


def table_writer(path: PathLike) -> Writer | None:
    return WRITERS.get(unpacked_name(path).suffix)


def is_csv(path: PathLike | None) -> bool:
    return path is not None and table_writer(path) is write_csv


def check_ending(path: PathLike | None, suggested: Sequence[str] = USUAL_ENDINGS) -> None:
    if path is not None and table_writer(path) is None:
        endings = f"{', '.join(suggested[:-1])} or {suggested[-1]}"
        raise InputError(f"{path}: unknown format for this output. End the name in {endings}.")


def written(table: pa.Table, path: PathLike | None) -> pa.Table:
    """The table, after writing it with its header if there is a path."""
    if path is not None:
        with stage("Writing"), writing(path, table.schema) as write:
            write(table)
    return table


def write_all(tables: Iterator[pa.Table], path: PathLike | None) -> int:
    """Write one or more tables as one, and return the number of rows."""
    first = next(tables)
    rows = 0
    with writing(path, first.schema) as write:
        for table in chain([first], tables):
            with stage("writing"):
                write(table)
            rows += len(table)
    return rows


@contextmanager
def writing(path: PathLike | None, schema: pa.Schema) -> Iterator[Append]:
    """The same, for a table that comes in parts."""
    if path is None:
        yield lambda table: None
        return
    writer = table_writer(path)
    assert writer, "the destination was not checked"
    with opened_for_writing(path) as stream, writer(stream, schema) as append:
        yield append


@contextmanager
def opened_for_writing(path: PathLike) -> Iterator[Any]:
    """A stream of bytes, which are compressed if the ending says so. They replace the file once they are whole."""
    codec = CODECS.get(Path(path).suffix.lower())
    with ExitStack() as stack:
        stream: Any = stack.enter_context(replacing(path))
        if codec:  # a compressor closes the file under it, which `replacing` still has to sync
            borrowed = stack.enter_context(os.fdopen(stream.fileno(), "wb", closefd=False))
            stream = stack.enter_context(_compressed(borrowed, codec))
        elif stream.isatty():
            stream = _Terminal(stream)
        yield stream


def _compressed(stream: IO[bytes], codec: str) -> Any:
    return lzma.open(stream, "wb") if codec == "xz" else pa.output_stream(stream, codec)


class _Terminal(io.RawIOBase):
    """Spells out the characters that a terminal would obey."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        self._decoder = codecs.getincrementaldecoder("utf-8")("backslashreplace")

    def writable(self) -> bool:
        return True

    def write(self, piece: Any) -> int:
        text = self._decoder.decode(bytes(piece))
        self._stream.write(printable(text).encode())
        return len(piece)
