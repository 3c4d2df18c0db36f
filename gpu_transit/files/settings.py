"""YAML files, loaded so that nothing in them is run, and the settings that `--config` and `run` take from them."""

import difflib
import os
import re
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from gpu_transit.errors import InputError
from gpu_transit.files.source import PathLike, Source

_MAX_BYTES = 1 << 20
# As pasted from a web page: in an indent, in a key or after its colon. YAML takes it for a letter.
_ODD_STRUCTURE = re.compile("(?m)^[ -]*([\\w-]+:? *)?(\u00a0|\u2002|\u2003|\u2009|\u200b|\u202f|\u3000)".encode())
_DECIMAL_COMMA = r"-?(0,\d+|\d+,\d\d?)"


class Setting(NamedTuple):
    key: str
    value: Any
    origin: str
    """The file that gave it, or --set."""
    folder: Path
    """What a path in it is relative to."""

    def path(self, written: PathLike) -> Path:
        return self.folder / Path(written).expanduser()

    def error(self, problem: str) -> InputError:
        return InputError(f"{self.origin}: {self.key} {problem}")


class _AsWritten(yaml.SafeLoader):
    """Keeps 007 and `no` as text, for values that are then read as the command line's are."""


for _kind in ("int", "float", "bool", "timestamp"):
    _AsWritten.add_constructor(f"tag:yaml.org,2002:{_kind}", yaml.SafeLoader.construct_yaml_str)


def read_yaml(path: PathLike, as_written: bool = False) -> Any:
    source = Source(path)
    content = source.head(_MAX_BYTES + 1)
    if len(content) > _MAX_BYTES:
        raise InputError(
            f"{source.name} is over 1 MiB, which is too large for settings. Check that it is the right file."
        )
    if odd := _ODD_STRUCTURE.search(content):
        line = content.count(b"\n", 0, odd.end()) + 1
        raise source.error_at(line, "a character that looks like a space is none. Type a space in its place.")
    return parse_yaml(content, source.name, as_written)


def parse_yaml(content: bytes, name: str, as_written: bool = False) -> Any:
    is_utf16 = b"\0" in content
    if not is_utf16:
        content = content.expandtabs(1)  # YAML has no tabs
    try:
        return yaml.load(content, _AsWritten if as_written else yaml.SafeLoader)
    except yaml.YAMLError as error:
        problem = getattr(error, "problem", None) or "this is not UTF-8 text"
        mark = getattr(error, "problem_mark", None)
        raise Source(name, held=content).error_at(mark and mark.line + 1, f"{problem}. Mend the YAML.") from None


def read_settings(path: Path, as_written: bool = False) -> dict[str, Setting]:
    """A file of `key: value` lines, whose paths are relative to the file."""
    content = read_yaml(path, as_written)
    if not isinstance(content, dict):
        raise InputError(f"{path} is not a config. Write one `key: value` a line.")
    values = {name: _with_decimal_point(value) for name, value in content.items()}
    return _as_settings(values, str(path), path.parent)


def read_overrides(overrides: Mapping[str, Any] | Iterable[str]) -> dict[str, Setting]:
    """A mapping, or texts such as "seed=1". Their paths are relative to the working directory."""
    values = overrides if isinstance(overrides, Mapping) else dict(map(_parse_override, overrides))
    return _as_settings(values, "--set", Path())


def check_keys(settings: Iterable[Setting], valid: Collection[str]) -> None:
    for setting in settings:
        if setting.key not in valid:
            [nearest] = difflib.get_close_matches(setting.key, valid, n=1, cutoff=0)
            raise InputError(
                f"{setting.origin}: unknown key {setting.key!r}. Did you mean {nearest!r}? "
                f"Valid keys: {', '.join(valid)}."
            )


def _as_settings(values: Mapping[str, Any], origin: str, folder: Path) -> dict[str, Setting]:
    """A key may be written in any case, and with - for _."""
    settings = {}
    for name, value in values.items():
        key = str(name).strip().lower().replace("-", "_")
        settings[key] = Setting(key, value, origin, folder)
    return settings


def _parse_override(text: str) -> tuple[str, Any]:
    key, equals, value = text.partition("=")
    if not equals:
        raise InputError(f"--set {key} has no value. Write KEY=VALUE.")
    return key, parse_yaml(os.fsencode(value), f"--set {key}")


def _with_decimal_point(value: Any) -> Any:
    if isinstance(value, str) and re.fullmatch(_DECIMAL_COMMA, value):
        return float(value.replace(",", "."))
    return value
