"""Write tables and models so that a file is either complete or untouched."""

import json
import lzma
import os
import secrets
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet

from gpu_transit.errors import InputError
from gpu_transit.events import stage
from gpu_transit.files.source import CODECS, PathLike

_BATCH_ROWS = 1 << 16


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


def table_format(path: PathLike) -> tuple[Callable[[pa.Table, Any], None], str | None]:
    """The writer and the compression that a file's ending asks for."""
    name = Path(str(path).lower())
    codec = CODECS.get(name.suffix)
    ending = (name.with_suffix("") if codec else name).suffix
    if ending not in _WRITERS:
        raise InputError(f"{path}: unknown format {ending}. End the name in .tsv, .csv, .parquet or .jsonl.")
    return _WRITERS[ending], codec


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
    writer, codec = table_format(path)
    with stage("Writing"), replacing(path) as file:
        if codec is None:
            writer(table, file)
            return
        # A compressor closes the file under it, which `replacing` still has to sync.
        with open(file.fileno(), "wb", closefd=False) as borrowed:  # noqa: SIM117
            with lzma.open(borrowed, "wb") if codec == "xz" else pa.output_stream(borrowed, codec) as stream:
                writer(table, stream)


def _write_tsv(table: pa.Table, stream: Any) -> None:
    """Arrow's writer refuses a quote mark in an unquoted cell, so the lines are joined here."""
    stream.write(("\t".join(" ".join(name.split()) for name in table.column_names) + "\n").encode())
    for batch in table.to_batches(_BATCH_ROWS):
        cells = [pc.fill_null(column.cast(pa.string()), "") for column in _flattened(batch).columns]
        text = _join_lines(cells)
        if np.count_nonzero(np.frombuffer(text, np.uint8) <= ord("\r")) != len(cells) * len(batch):
            text = _join_lines([pc.replace_substring_regex(column, "[\t\r\n]", " ") for column in cells])
        stream.write(text)


def _join_lines(cells: list[pa.Array]) -> pa.Buffer:
    lines = pc.binary_join_element_wise(pc.binary_join_element_wise(*cells, "\t"), "", "\n")
    return pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "")[0].as_buffer()


def _flattened(table: Any) -> Any:
    """Lists and records, which Parquet and JSON input may carry along, as JSON text."""
    for index, field in enumerate(table.schema):
        if pa.types.is_nested(field.type):
            table = table.set_column(index, field.name, pa.array(map(_to_json, table[index].to_pylist()), pa.string()))
    return table


def _to_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


def _write_csv(table: pa.Table, stream: Any) -> None:
    pyarrow.csv.write_csv(_flattened(table), stream)


def _write_json_lines(table: pa.Table, stream: Any) -> None:
    for batch in table.to_batches(_BATCH_ROWS):
        stream.write("".join(_to_json(row) + "\n" for row in batch.to_pylist()).encode())


def _write_parquet(table: pa.Table, stream: Any) -> None:
    pyarrow.parquet.write_table(table, stream, use_dictionary=False)


_WRITERS = {
    "": _write_tsv,
    ".tsv": _write_tsv,
    ".txt": _write_tsv,
    ".csv": _write_csv,
    ".jsonl": _write_json_lines,
    ".parquet": _write_parquet,
}
