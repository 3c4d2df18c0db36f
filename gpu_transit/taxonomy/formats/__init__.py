"""The formats that a taxonomy comes in, one to a module. To add one, declare its `Format` and list it here.

Matrices and cuDF tables are no files, and their modules import torch, so `taxonomy.load` picks those itself.
"""

from typing import NamedTuple

from gpu_transit.files.layout import HeaderTest
from gpu_transit.files.preview import Preview
from gpu_transit.files.read import FRAME_NAME, TableLike, opened, read_table
from gpu_transit.files.sheet import SheetParts
from gpu_transit.files.source import Source
from gpu_transit.taxonomy.formats import (
    conceptnet,
    json_records,
    levels,
    nested_json,
    obo,
    obo_graph,
    parents,
    paths,
    rdf,
    sparql,
    texeval,
    webisa,
)
from gpu_transit.taxonomy.formats.format import Format
from gpu_transit.taxonomy.hierarchy import Hierarchy

FORMATS = (
    sparql.FORMAT,
    rdf.FORMAT,
    obo.FORMAT,
    obo_graph.FORMAT,
    json_records.FORMAT,
    nested_json.FORMAT,
    webisa.FORMAT,
    conceptnet.FORMAT,
    paths.FORMAT,
    texeval.FORMAT,
    levels.FORMAT,
    parents.FORMAT,
)
"""In the order in which they are tried."""


class Opened(NamedTuple):
    known: Format | None
    """None for a plain table."""
    found: SheetParts | Hierarchy
    file: Source | None


def open_any(source: TableLike | Source, is_header: HeaderTest, whole: bool) -> Opened:
    """Recognise a source and start reading it. `whole` says that all the rows will be held at once."""
    source = opened(source)
    if not isinstance(source, Source):
        return Opened(None, SheetParts.named(FRAME_NAME, [source]), None)
    preview = Preview(source, is_header)
    for known in FORMATS:
        if known.read and known.recognises(preview):
            return Opened(known, known.read(preview), source)
    return Opened(None, read_table(preview, whole), source)


def open_rows(source: TableLike | Source, is_header: HeaderTest, whole: bool) -> SheetParts:
    """The same, always as a table."""
    found = open_any(source, is_header, whole).found
    return SheetParts.named(found.name, [found.as_table()]) if isinstance(found, Hierarchy) else found
