"""Put the page together. Its columns are deflated and in base 64, so no term is ever read as markup."""

import base64
import hashlib
import zlib
from pathlib import Path
from typing import NamedTuple

import jinja2
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gpu_transit.compute.interning import string_bytes
from gpu_transit.lexicon.terms import single_spaced
from gpu_transit.tasks.browse.page_content import Content
from gpu_transit.threads import parallel_map
from gpu_transit.wording import printable

_DATA = Path(__file__).with_name("data")
_SCRIPTS = "columns hierarchy searching elements quoting tree combobox panel main".split()
"""They become one module, in this order."""
_COMPRESSION = 4


class _Packed(NamedTuple):
    type: str
    base64: str


def render(content: Content) -> bytes:
    script = "\n".join(_read(f"{name}.js") for name in _SCRIPTS)
    style = _read("page.css")
    template = jinja2.Template(_read("page.html.jinja"), autoescape=True, trim_blocks=True, keep_trailing_newline=True)
    page = template.render(
        title=printable(content.title),
        facts=content.facts,
        columns=dict(zip(content.columns, parallel_map(_packed, content.columns.values()), strict=True)),
        script=script,
        script_hash=_hash(script),
        style=style,
        style_hash=_hash(style),
    )
    return page.encode(errors="replace")  # a file's name need not be UTF-8


def _read(name: str) -> str:
    return (_DATA / name).read_text("utf-8")


def _hash(source: str) -> str:
    """By which the Content-Security-Policy lets this alone run."""
    return "sha256-" + base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()


def _packed(column: np.ndarray | pa.Array | pa.ChunkedArray) -> _Packed:
    if isinstance(column, np.ndarray):
        type_name = column.dtype.name
        data = column.astype(column.dtype.newbyteorder("<"))
    else:
        type_name = "lines"
        data = _as_lines(column)
    return _Packed(type_name, base64.b64encode(zlib.compress(data.tobytes(), _COMPRESSION)).decode())


def _as_lines(texts: pa.Array | pa.ChunkedArray) -> np.ndarray:
    one_liners = single_spaced(pa.chunked_array(texts.cast(pa.string())).combine_chunks())
    return string_bytes(pc.binary_join_element_wise(one_liners, "\n", ""))[1]
