"""YAML files, loaded so that nothing in them is run."""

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


def parse_yaml(content: bytes | str, name: str) -> Any:
    try:
        return yaml.safe_load(content)
    except yaml.YAMLError as error:
        line = f", line {mark.line + 1}" if (mark := getattr(error, "problem_mark", None)) else ""
        raise InputError(
            f"{name}{line}: {getattr(error, 'problem', None) or 'this is not UTF-8 text'}. Mend the YAML."
        ) from None
