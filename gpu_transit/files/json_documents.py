"""A file that is one JSON value: reading it, and writing it back in the style that it had."""

import json
import re
from typing import Any

from gpu_transit.errors import InputError
from gpu_transit.files.source import Source

_HELD_PER_BYTE = 8  # as Python's objects
_START = rb'(\xef\xbb\xbf)?\s*(\{\s*"([^"\\\n]|\\.)*"\s*:|\[\s*(\{\s*"|\[\s*"))'
_NEXT_RECORD = rb"[^\n]*\}[ \t\r]*\n\s*\{"
_FLAT_RECORD = rb'[^{]*\{(?![^:]*:\s*\[)("([^"\\]|\\.)*"|[^{}"\n])*\}\s*'


def is_json_document(head: bytes) -> bool:
    """JSON Lines is not, even if it has one record."""
    if not re.match(_START, head):
        return False
    if head.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"[") or re.search(rb'"@context"\s*:', head):
        return True
    return not re.match(_NEXT_RECORD, head.lstrip()) and not re.fullmatch(_FLAT_RECORD, head)


def read_json(file: Source) -> Any:
    """None if it turns out to be JSON Lines, with long ones."""
    try:
        return json.loads(file.decoded(_HELD_PER_BYTE))
    except json.JSONDecodeError as error:
        if error.msg == "Extra data" and error.lineno > 1 and error.colno == 1:
            return None
        raise file.error_at(
            error.lineno, f"this is not JSON ({error.msg}, at column {error.colno}). Mend it."
        ) from None
    except (RecursionError, ValueError):
        raise InputError(
            f"{file.name} is nested too deeply, or has a number of thousands of digits. Mend it."
        ) from None


def as_json(value: Any, like: Source | None = None) -> bytes:
    """With the indent, the spaces and the escapes of another file."""
    head = like.head(1 << 16) if like else b'{\n  "": 0'
    indent = re.match(rb"[^\n]{0,8}\n([ \t]*)\S", head)
    colon = re.search(rb'"( ?: ?)', head)
    after_key = colon[1].decode() if colon else ": "
    after_item = ", " if after_key.endswith(" ") and not indent else ","
    text = json.dumps(
        value,
        ensure_ascii=head.isascii() and b"\\u" in head,
        indent=indent[1].decode() if indent else None,
        separators=(after_item, after_key),
    )
    return f"{text}\n".encode(errors="backslashreplace")
