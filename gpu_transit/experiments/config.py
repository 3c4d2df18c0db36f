"""An experiment's settings: typed, checked before any work, and swept where a value is a list."""

import dataclasses
import itertools
import os
import typing
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from gpu_transit.errors import InputError
from gpu_transit.files.settings import as_key, check_keys, parse_yaml, read_settings
from gpu_transit.files.source import PathLike
from gpu_transit.memory import parse_size
from gpu_transit.taxonomy import EXAMPLE
from gpu_transit.taxonomy.graph import Taxonomy
from gpu_transit.taxonomy.load import load

T = TypeVar("T")

MAX_RUNS = 256


@dataclass(frozen=True, kw_only=True)
class Settings:
    """What every experiment has. The names are those of the commands' options."""

    seed: int = dataclasses.field(default=0, metadata={"least": 0})
    device: str = "auto"
    memory: str | None = None
    keep_case: bool = False


@dataclass(frozen=True, kw_only=True)
class OnTaxonomy(Settings):
    taxonomy: Path
    columns: str | None = None


class Workshop:
    """Holds the stages that the runs of a sweep share, and the folder that they write to."""

    def __init__(self, folder: Path) -> None:
        self.folder, self._made = folder, dict[Hashable, Any]()

    def once(self, make: Callable[..., T], *arguments: Hashable) -> T:
        if (key := (make, *arguments)) not in self._made:
            self._made[key] = make(*arguments)
        return self._made[key]

    def graph(self, settings: OnTaxonomy) -> Taxonomy:
        return self.once(
            _load, settings.taxonomy, settings.columns, settings.keep_case, settings.device, settings.memory
        )


def _load(path: Path, columns: str | None, keep_case: bool, device: str, memory: str | None) -> Taxonomy:
    return load(path, columns=columns, keep_case=keep_case, device=device, memory=memory)


class Config(NamedTuple):
    experiment: str
    swept: list[str]
    runs: list[Any]


def read_config(source: PathLike, overrides: Mapping[str, Any] | Iterable[str], kinds: Mapping[str, type]) -> Config:
    """A path in the file is relative to the file, and one in `overrides` to the working directory."""
    path = _locate(source)
    given = {key: (value, path.parent, str(source)) for key, value in read_settings(path).items()}
    given |= {as_key(key): (value, Path(), "--set") for key, value in _as_mapping(overrides).items()}
    name = str(given.pop("experiment", [""])[0]).lower()
    if name not in kinds:
        raise InputError(f"{source}: `experiment` must be one of {', '.join(kinds)}.")
    types, fields = typing.get_type_hints(kinds[name]), {field.name: field for field in dataclasses.fields(kinds[name])}
    for key, (_, _, origin) in given.items():
        check_keys([key], fields, origin)
    if missing := [key for key, field in fields.items() if field.default is dataclasses.MISSING and key not in given]:
        raise InputError(f"{source} needs {missing[0]}. Add it, or pass --set {missing[0]}=VALUE.")

    choices = {}
    for key, (value, folder, origin) in given.items():
        is_sweep = isinstance(value, list) and bool(value) and not _takes_a_list(types[key])
        where, least = f"{origin}: {key}", fields[key].metadata.get("least", 1)
        choices[key] = [_typed(one, types[key], folder, where, least) for one in (value if is_sweep else [value])]
    for size in filter(None, choices.get("memory", [])):
        parse_size(size)
    combinations = list(itertools.islice(itertools.product(*choices.values()), MAX_RUNS + 1))
    if len(combinations) > MAX_RUNS:
        raise InputError(f"{source} sweeps over more than {MAX_RUNS} runs. Shorten its lists.")
    runs = [kinds[name](**dict(zip(choices, values, strict=True))) for values in combinations]
    return Config(name, [key for key, values in choices.items() if len(values) > 1], runs)


def _locate(source: PathLike) -> Path:
    """A file, or else the name of a config that ships in the package."""
    packaged = Path(str(files("gpu_transit.configs") / f"{Path(source).stem}.yaml"))
    if not Path(source).exists() and Path(source).parent.name in ("", "configs") and packaged.exists():
        return packaged
    if not Path(source).exists():
        names = ", ".join(sorted(path.stem for path in packaged.parent.glob("*.yaml")))
        raise InputError(f"There is no {source}. Give a config's path, or one of these names: {names}.")
    return Path(source)


def _as_mapping(overrides: Mapping[str, Any] | Iterable[str]) -> Mapping[str, Any]:
    if isinstance(overrides, Mapping):
        return overrides
    pairs = [text.partition("=") for text in overrides]
    if malformed := [key for key, equals, _ in pairs if not equals]:
        raise InputError(f"--set {malformed[0]} has no value. Write KEY=VALUE.")
    return {key: parse_yaml(os.fsencode(value), f"--set {key}") for key, _, value in pairs}


def _takes_a_list(kind: Any) -> bool:
    return typing.get_origin(kind) is tuple


def _typed(value: Any, kind: Any, folder: Path, where: str, least: int) -> Any:
    if _takes_a_list(kind):
        values = value if isinstance(value, list | tuple) and value else [value]
        return tuple(_typed(one, typing.get_args(kind)[0], folder, where, least) for one in values)
    if typing.get_origin(kind) is typing.Literal:
        value = value.lower() if isinstance(value, str) else value
        if value not in typing.get_args(kind):
            raise InputError(f"{where} is {value!r}. Choose from {', '.join(typing.get_args(kind))}.")
        return value
    if options := typing.get_args(kind):  # X | None
        return None if value is None else _typed(value, options[0], folder, where, least)
    if kind is Path and isinstance(value, str | Path):
        path = EXAMPLE if value == "bundled" else folder / Path(value).expanduser()
        if not path.exists():
            raise InputError(f"{where}: there is no {path}. Name it with --set {where.rpartition(' ')[2]}=PATH.")
        return path.resolve()
    if kind is float and type(value) in (int, float) and 0 <= value <= 1:
        return float(value)
    if type(value) is kind is not float and (kind is not int or least <= value < 2**31):
        return value
    wanted = {
        Path: "a path",
        str: "text",
        bool: "true or false",
        float: "a number from 0 to 1",
        int: f"a whole number from {least}",
    }
    raise InputError(f"{where} is {value!r}. It must be {wanted[kind]}.")
