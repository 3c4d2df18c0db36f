"""A trained model and its file: a ZIP of `model.json` and Treelite forests. Nothing in it is ever run."""

import zipfile
from dataclasses import dataclass, field
from typing import Any

from gpu_transit.errors import InputError
from gpu_transit.files.archive import Kind, new_member
from gpu_transit.files.source import PathLike, Source
from gpu_transit.models.forest import Forest
from gpu_transit.models.migrations import MIGRATIONS

MODEL = Kind("model", version=2, command="train")

_MAX_BYTES = 1 << 31  # unpacked; the forest of 10,000 triples takes 15 MB


@dataclass(frozen=True)
class Model:
    """What `train` learned. It loads and scores the same on every device."""

    method: str
    forests: dict[str, Forest]
    parameters: dict[str, Any] = field(default_factory=dict)
    """Plain JSON values: what else the method fitted, and what it was trained on."""
    name: str = "the model"

    def forest(self, role: str, features: tuple[str, ...]) -> Forest:
        """The forest for a role, which must read exactly these features."""
        if role not in self.forests or self.forests[role].features != features:
            raise InputError(f"{self.name} has no {role} forest over this version's features. Train it again.")
        return self.forests[role]

    def save(self, path: PathLike) -> None:
        """Write the model. An existing file is replaced only by a complete one."""
        forests = {role: {"features": forest.features} for role, forest in self.forests.items()}
        index = {"method": self.method, "forests": forests, "parameters": self.parameters}
        with MODEL.writing(path, index) as archive:
            for role, forest in self.forests.items():
                with new_member(archive, f"{role}.treelite", zipfile.ZIP_DEFLATED) as member:
                    member.write(forest.to_bytes())


def load_model(path: PathLike) -> Model:
    """Read a model that `Model.save` or `gpu-transit train` wrote."""
    return read_model(path, MODEL)


def read_model(path: PathLike, kind: Kind) -> Model:
    """`kind` names the command that makes one, for an error."""
    source = Source(path)
    archive, index = kind.open(source)
    with archive, kind.reading(source.name):
        if sum(member.file_size for member in archive.infolist()) > _MAX_BYTES:
            raise ValueError("it unpacks to more than 2 GiB")
        for version in range(index["version"], MODEL.version):
            index = MIGRATIONS[version](index)
        forests = {
            role: Forest.from_bytes(archive.read(f"{role}.treelite"), entry["features"])
            for role, entry in index["forests"].items()
        }
        return Model(index["method"], forests, dict(index["parameters"]), source.name)
