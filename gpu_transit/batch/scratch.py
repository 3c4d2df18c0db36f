"""A folder for one job's finished parts and for what its workers share: local, or anywhere that fsspec reaches."""

import os
import re
import secrets
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from fsspec.core import url_to_fs
from fsspec.implementations.local import LocalFileSystem

from gpu_transit.batch.digest import digest
from gpu_transit.batch.parts import Part
from gpu_transit.errors import InputError
from gpu_transit.events import log, stage
from gpu_transit.files.atomic import beside, temporary_folder
from gpu_transit.files.source import PathLike

T = TypeVar("T")

PART, _NOTE = ".part", "gpu-transit.txt"
_OURS = rf"[0-9a-f]{{32}}\{PART}|{_NOTE}|\.?\w+\.shared(\.\w+\.partial)?"


class Scratch:
    """A part is written in place, since its checksum tells a torn one. Workers get a copy of this object."""

    def __init__(self, parent: str, name: str) -> None:
        self.shown = f"{parent.rstrip('/')}/{name}"
        with self._storing("opened"):
            self._fs, root = url_to_fs(parent) if "://" in parent else (LocalFileSystem(), str(Path(parent).resolve()))
        self._folder = f"{root.rstrip('/')}/{name}"

    def create(self) -> set[str]:
        """Returns the names that are in it from earlier runs."""
        with self._storing("written"):
            if (bucket := self._folder.partition("/")[0]) and not self._fs.exists(bucket):  # `makedirs` would make one
                raise FileNotFoundError(f"there is no bucket {bucket}")
            self._fs.makedirs(self._folder, exist_ok=True)
            self._fs.pipe_file(
                self._path(_NOTE), b"Unfinished work of gpu-transit. It is safe to delete between runs.\n"
            )
            return self._names()

    def remove(self, keep_parts: bool) -> None:
        """Only files that a job makes are touched. The folder goes too once it is empty."""
        with suppress(Exception):  # the run has its outcome already
            names = [name for name in self._names() if re.fullmatch(_OURS, name)]
            if keep_parts and any(name.endswith(PART) for name in names):
                names = [name for name in names if not name.endswith((PART, _NOTE))]
            for name in names:
                with suppress(FileNotFoundError):
                    self._fs.rm_file(self._path(name))  # `rm` would take the name for a pattern
            self._fs.rmdir(self._folder)

    def save(self, name: str, part: Part) -> None:
        with stage("checkpoints"), self._storing("written"):
            self._fs.pipe_file(self._path(name), part.to_bytes(name))

    def load(self, name: str) -> Part | None:
        try:
            with stage("checkpoints"):
                return Part.from_bytes(name, self._fs.cat_file(self._path(name)))
        except Exception:
            log.warning(f"A checkpoint in {self.shown} is damaged or unfinished, so its work is done again.")
            return None

    def share(self, name: str, write: Callable[[Path], object]) -> None:
        """Put a file where the workers can `fetch` it. Its name ends in .shared."""
        if isinstance(self._fs, LocalFileSystem):
            write(Path(self._path(name)))
            return
        with temporary_folder() as folder:
            write(Path(folder, name))
            with self._storing("written"):
                self._fs.put_file(str(Path(folder, name)), self._path(name))

    def fetch(self, name: str, read: Callable[[Path], T]) -> T:
        with ExitStack() as stack:
            with self._storing("read by a worker"):
                if isinstance(self._fs, LocalFileSystem):
                    (path := Path(self._path(name))).stat()
                else:
                    self._fs.get_file(
                        self._path(name), str(path := Path(stack.enter_context(temporary_folder()), name))
                    )
            return read(path)

    def _names(self) -> set[str]:
        return {path.rpartition("/")[2] for path in self._fs.ls(self._folder, detail=False, refresh=True)}

    def _path(self, name: str) -> str:
        return f"{self._folder}/{name}"

    @contextmanager
    def _storing(self, verb: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # each file system's library has errors of its own
            raise InputError(
                f"{self.shown} could not be {verb}: {getattr(error, 'strerror', None) or error}. Free some space, or "
                "give --scratch a folder that every worker reaches. No output was replaced, and finished work is kept."
            ) from None


def scratch_for(out: PathLike | None, parent: PathLike | None) -> Scratch:
    """The same folder for every run that writes `out`: beside it, or inside `parent`."""
    if out is not None and parent is None:
        return Scratch(str(beside(out, "work").parent), beside(out, "work").name)
    name = secrets.token_hex(16) if out is None else digest(os.fsencode(Path(out).resolve()))
    return Scratch(str(parent or tempfile.gettempdir()), f"gpu-transit-{name}")
