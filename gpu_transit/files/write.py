"""Write tables and models so that a file is either complete or untouched."""

import lzma
import os
import secrets
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from gpu_transit.errors import InputError
from gpu_transit.events import stage
from gpu_transit.files.formats import WRITERS, Writer
from gpu_transit.files.source import CODECS, PathLike


def check_destination(path: PathLike, inputs: Iterable[object] = ()) -> None:
    """Refuse, before any work, an output that cannot be written or that is one of the inputs."""
    if _is_stream(path):
        return
    target = Path(path).resolve()
    if target.is_dir() or str(path).endswith(os.sep):
        raise InputError(f"{path} is a folder. Give the name of a file to write.")
    if not os.access(target.parent, os.W_OK) or not target.parent.is_dir():
        raise InputError(f"{path} cannot be written. Create {target.parent}, or choose a writable folder.")
    for source in (item for given in inputs for item in (given if isinstance(given, list | tuple) else [given])):
        origin = source if isinstance(source, str | os.PathLike) else getattr(source, "name", "")  # if it is loaded
        if target.exists() and os.path.exists(origin) and target.samefile(origin):
            raise InputError(f"{path} is also an input. Write the result to another file.")


@contextmanager
def replacing(path: PathLike) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` once it is whole. `-` is standard output."""
    target = Path(path).resolve()
    partial = target.with_name(f".{target.name[:100]}.{secrets.token_hex(4)}.partial")
    try:
        if _is_stream(path):
            with open(sys.stdout.fileno() if str(path) == "-" else path, "ab", closefd=str(path) != "-") as stream:
                yield stream
            return
        with open(partial, "xb") as file:
            if target.exists():
                shutil.copymode(target, partial)
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(partial, target)
    except BrokenPipeError:
        raise
    except (OSError, pa.ArrowNotImplementedError) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"{path} could not be written: {reason}. Nothing was replaced.") from None
    finally:
        if not _is_stream(path):
            partial.unlink(missing_ok=True)


def _is_stream(path: PathLike) -> bool:
    named = str(path) in ("-", "/dev/stdout", "/dev/stderr") or str(path).startswith("/dev/fd/")
    return named or Path(path).is_fifo() or Path(path).is_char_device()


def table_format(path: PathLike) -> tuple[Writer, str | None]:
    """The writer and the compression that a file's ending asks for."""
    name = Path(str(path).lower())
    codec = CODECS.get(name.suffix)
    ending = (name.with_suffix("") if codec else name).suffix
    if ending not in WRITERS:
        raise InputError(f"{path}: unknown format {ending}. End the name in .tsv, .csv, .parquet or .jsonl.")
    return WRITERS[ending], codec


def check_table_destination(path: PathLike | None, inputs: Iterable[object]) -> None:
    if path is not None:
        check_destination(path, inputs)
        table_format(path)


def written(table: pa.Table, path: PathLike | None) -> pa.Table:
    """The table, after writing it if there is a path."""
    if path is not None:
        write_table(table, path)
    return table


def write_table(table: pa.Table, path: PathLike) -> None:
    """Write a table with its header, in the format that the ending names."""
    with stage("Writing"), writing(path, table.schema) as write:
        write(table)


@contextmanager
def writing(path: PathLike, schema: pa.Schema) -> Iterator[Callable[[pa.Table], None]]:
    """The same, for a table that comes in parts."""
    writer, codec = table_format(path)
    with ExitStack() as stack:
        stream = stack.enter_context(replacing(path))
        if codec:  # a compressor closes the file under it, which `replacing` still has to sync
            borrowed = stack.enter_context(os.fdopen(stream.fileno(), "wb", closefd=False))
            stream = stack.enter_context(_compressed(borrowed, codec))
        yield stack.enter_context(writer(stream, schema))


def _compressed(stream: IO[bytes], codec: str) -> Any:
    return lzma.open(stream, "wb") if codec == "xz" else pa.output_stream(stream, codec)
