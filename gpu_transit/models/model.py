"""A trained model and its file: a ZIP of `model.json` and Treelite forests. Nothing in it is ever run."""

import json
import zipfile
import zlib
from dataclasses import dataclass, field
from typing import Any

import treelite

from gpu_transit.errors import InputError
from gpu_transit.files.source import PathLike, Source
from gpu_transit.files.write import replacing
from gpu_transit.models.forest import Forest

FORMAT = "gpu-transit model"
VERSION = 1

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
        index = {"format": FORMAT, "version": VERSION, "method": self.method, "forests": forests}
        members = {"model.json": json.dumps({**index, "parameters": self.parameters}, indent=1).encode()}
        members |= {f"{role}.treelite": forest.model.serialize_bytes() for role, forest in self.forests.items()}
        with replacing(path) as file, zipfile.ZipFile(file, "w") as archive:
            for name, content in members.items():  # a bare ZipInfo has a fixed date, so equal models are equal files
                archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, compresslevel=1)


def load_model(path: PathLike) -> Model:
    """Read a model that `Model.save` or `gpu-transit train` wrote."""
    source = Source(path)
    try:
        with zipfile.ZipFile(source.raw()) as archive:
            if sum(member.file_size for member in archive.infolist()) > _MAX_BYTES:
                raise ValueError("it unpacks to more than 2 GiB")
            index = json.loads(archive.read("model.json"))
            if index["format"] != FORMAT:
                raise ValueError("it has another format")
            if index["version"] != VERSION:
                raise InputError(
                    f"{source.name} has format version {index['version']}, and this release reads {VERSION}. "
                    "Upgrade gpu-transit, or train the model again."
                )
            forests = {
                role: Forest(treelite.Model.deserialize_bytes(archive.read(f"{role}.treelite")), entry["features"])
                for role, entry in index["forests"].items()
            }
            return Model(index["method"], forests, dict(index["parameters"]), source.name)
    except InputError:
        raise
    except _UNREADABLE as error:
        raise InputError(
            f"{source.name} is not a gpu-transit model, or is damaged ({str(error).splitlines()[0]}). "
            "Make one with `gpu-transit train`."
        ) from None


_UNREADABLE = (
    zipfile.BadZipFile,
    zlib.error,
    treelite.TreeliteError,
    OSError,
    EOFError,
    RuntimeError,
    LookupError,
    TypeError,
    AttributeError,
    ValueError,
)
