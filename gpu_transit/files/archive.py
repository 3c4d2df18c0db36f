"""The container of models, prepared graphs and shards: a ZIP archive with a JSON index. Nothing in one is run."""

import json
import tokenize
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any, NamedTuple

from gpu_transit.errors import InputError, TransitError
from gpu_transit.files.atomic import replacing
from gpu_transit.files.source import PathLike, Source

_MAX_INDEX_BYTES = 1 << 30
UNREADABLE = (
    zipfile.BadZipFile,
    zlib.error,
    OSError,
    EOFError,
    RuntimeError,
    SyntaxError,
    tokenize.TokenError,
    LookupError,
    TypeError,
    AttributeError,
    ValueError,
    ArithmeticError,
)


class Kind(NamedTuple):
    noun: str
    version: int
    command: str
    """What makes one."""

    @contextmanager
    def writing(self, path: PathLike, index: dict[str, Any]) -> Iterator[zipfile.ZipFile]:
        """`index` is written last, so it may grow while the members are."""
        with replacing(path) as file, zipfile.ZipFile(file, "w") as archive:
            yield archive
            with new_member(archive, f"{self.noun}.json", zipfile.ZIP_DEFLATED) as member:
                stamp = {"format": f"gpu-transit {self.noun}", "version": self.version}
                member.write(json.dumps(stamp | index, indent=1).encode())

    def open(self, source: Source) -> tuple[zipfile.ZipFile, dict[str, Any]]:
        with source.seekable() as stream, self.reading(source.name):
            archive = zipfile.ZipFile(stream)
            if archive.getinfo(f"{self.noun}.json").file_size > _MAX_INDEX_BYTES:
                raise ValueError("its index is over 1 GiB")
            index = json.loads(archive.read(f"{self.noun}.json"))
            if index["format"] != f"gpu-transit {self.noun}":
                raise ValueError("it has another format")
            if index["version"] not in range(1, self.version + 1):
                raise InputError(
                    f"{source.name} has format version {index['version']}, and this release reads up to "
                    f"{self.version}. Upgrade gpu-transit, or make the {self.noun} again."
                )
            return archive, index

    @contextmanager
    def reading(self, name: str) -> Iterator[None]:
        """Turns whatever a damaged file can cause into one error."""
        try:
            yield
        except TransitError:
            raise
        except UNREADABLE as error:
            reason = str(error).partition("\n")[0]
            raise InputError(
                f"{name} is not a gpu-transit {self.noun}, or is damaged ({reason}). "
                f"Make one with `gpu-transit {self.command}`."
            ) from None


def new_member(archive: zipfile.ZipFile, name: str, compression: int = zipfile.ZIP_STORED) -> IO[bytes]:
    entry = zipfile.ZipInfo(name)  # with its fixed date, equal contents are equal files
    entry.compress_type = compression
    entry._compresslevel = 1  # type: ignore[attr-defined]
    return archive.open(entry, "w", force_zip64=True)


def is_archive(source: Source) -> bool:
    return source.head(4) == b"PK\x03\x04"


def has_index(source: Source, noun: str) -> bool:
    """Whether this is an archive that is meant as that kind, or one too damaged to tell."""
    if not is_archive(source):
        return False
    with source.seekable() as stream:
        try:
            return f"{noun}.json" in zipfile.ZipFile(stream).namelist()
        except UNREADABLE:
            return True
