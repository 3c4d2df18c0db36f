"""YAML files, loaded so that nothing in them is run."""

import difflib
import re
from collections.abc import Collection, Iterable
from typing import Any

import yaml

from gpu_transit.errors import InputError
from gpu_transit.files.source import PathLike, Source

_MAX_BYTES = 1 << 20


def read_yaml(path: PathLike) -> Any:
    source = Source(path)
    if len(content := source.head(_MAX_BYTES + 1)) > _MAX_BYTES:
        raise InputError(
            f"{source.name} is over 1 MiB, which is too large for settings. Check that it is the right file."
        )
    return parse_yaml(content, source.name)


def parse_yaml(content: bytes, name: str) -> Any:
    try:
        return yaml.safe_load(content.expandtabs(1) if b"\0" not in content else content)  # YAML has no tabs
    except yaml.YAMLError as error:
        line = f", line {mark.line + 1}" if (mark := getattr(error, "problem_mark", None)) else ""
        raise InputError(
            f"{name}{line}: {getattr(error, 'problem', None) or 'this is not UTF-8 text'}. Mend the YAML."
        ) from None


def read_settings(path: PathLike) -> dict[str, Any]:
    """A file of `key: value` lines. A key may be written in any case, and with - for _."""
    content = read_yaml(path)
    if not isinstance(content, dict):
        raise InputError(f"{path} is not a config. Write one `key: value` a line.")
    return {as_key(key): _with_decimal_point(value) for key, value in content.items()}


def _with_decimal_point(value: Any) -> Any:
    is_fraction = isinstance(value, str) and re.fullmatch(r"-?(0,\d+|\d+,\d\d?)", value)
    return float(value.replace(",", ".")) if is_fraction else value


def as_key(name: object) -> str:
    return str(name).strip().lower().replace("-", "_")


def check_keys(given: Iterable[str], valid: Collection[str], source: object) -> None:
    for key in given:
        if key not in valid:
            nearest = difflib.get_close_matches(key, valid, n=1, cutoff=0)[0]
            raise InputError(
                f"{source}: unknown key {key!r}. Did you mean {nearest!r}? Valid keys: {', '.join(valid)}."
            )
