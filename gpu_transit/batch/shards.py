"""One share of a job as a file, for job arrays that have no scheduler."""

import os
import re
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from gpu_transit.batch.parts import Part
from gpu_transit.errors import InputError
from gpu_transit.events import log
from gpu_transit.files.archive import Kind, new_member
from gpu_transit.files.source import PathLike, Source
from gpu_transit.version import code_fingerprint

SHARD = Kind("shard", version=1, command="complete, score or extract --shard")
MAX_SHARDS = 10_000


class Shard(NamedTuple):
    number: int
    """From 1 to `of`."""
    of: int

    @staticmethod
    def parse(text: str) -> "Shard":
        """0 stands for N, so that an array may count from 0 or from 1."""
        match = re.fullmatch(r"\s*(\d{1,9})\s*/\s*(\d{1,9})\s*", str(text))
        if not match or not int(match[1]) <= int(match[2]) <= MAX_SHARDS or not int(match[2]):
            raise InputError(f"--shard {text} is not I/N. Give one such as 3/8, with I up to N, and N up to 10,000.")
        return Shard(int(match[1]) or int(match[2]), int(match[2]))

    def __str__(self) -> str:
        return f"{self.number}/{self.of}"

    def takes(self, unit: int) -> bool:
        return unit % self.of == self.number - 1

    def write(self, path: PathLike, about: dict[str, Any], parts: Iterable[Part]) -> None:
        index: dict[str, Any] = {"shard": list(self), "code": code_fingerprint(), "about": about, "parts": 0}
        with SHARD.writing(path, index) as archive:
            for part in parts:
                with new_member(archive, name := f"{index['parts']}.part") as member:
                    member.write(part.to_bytes(name))
                index["parts"] += 1
        log.info(f"Shard {self} written to {path}. `gpu-transit merge` joins all {self.of}.")


WHOLE = Shard(1, 1)


class Shards:
    """All shards of one job."""

    def __init__(self, paths: Iterable[PathLike]) -> None:
        found: dict[Shard, tuple[PathLike, int]] = {}
        first: tuple[PathLike, Any] | None = None
        for path in paths:
            with _opened(path) as (_, index):
                shard, self.about = Shard.parse("/".join(map(str, index["shard"]))), dict(index["about"])
                if index["code"] != code_fingerprint():
                    raise InputError(f"{path} was made by gpu-transit {index['code']}. Merge it with that version.")
                first = first or (path, (shard.of, self.about))
                if (shard.of, self.about) != first[1]:
                    raise InputError(
                        f"{path} and {first[0]} are shards of different jobs: their input, options, model or "
                        "number of shards differ. Run all with one command, on files of the same content and date."
                    )
                if shard in found:
                    raise InputError(f"{found[shard][0]} and {path} are both shard {shard}. Give each shard once.")
                found[shard] = path, int(index["parts"])
        if not found:
            raise InputError("There is nothing to merge. Give the files that --shard wrote.")
        if missing := [str(Shard(n, shard.of)) for n in range(1, shard.of + 1) if (n, shard.of) not in found]:
            listed = ", ".join(missing[:10]) + f" and {len(missing) - 10} more" * (len(missing) > 10)
            raise InputError(f"Shard {listed} {'are' if missing[1:] else 'is'} missing. Run and give all {shard.of}.")
        self._files = [found[shard] for shard in sorted(found)]

    def parts(self) -> Iterator[Part]:
        """Every shard's first part, then every shard's second, which is the order that units were dealt in."""
        for number in range(max(parts for _, parts in self._files)):
            for path in (path for path, parts in self._files if number < parts):
                with _opened(path) as (archive, _):  # again each time, as there may be more shards than descriptors
                    if (entry := archive.getinfo(f"{number}.part")).file_size > os.path.getsize(path):
                        raise ValueError("a part is larger than the file")
                    part = Part.from_bytes(entry.filename, archive.read(entry))
                yield part


@contextmanager
def _opened(path: PathLike) -> Iterator[tuple[zipfile.ZipFile, dict[str, Any]]]:
    archive, index = SHARD.open(Source(path))
    with archive, SHARD.reading(str(path)):
        yield archive, index
