"""What a taxonomy format declares about itself."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from gpu_transit.files.preview import Preview
from gpu_transit.files.sheet import SheetParts
from gpu_transit.files.source import Source
from gpu_transit.taxonomy.formats.pruning import Pruning
from gpu_transit.taxonomy.hierarchy import Hierarchy
from gpu_transit.taxonomy.outline import Link, Outline
from gpu_transit.taxonomy.request import Request

ENDS = "hyponym", "hypernym"
ID_COLUMNS = "hyponym_id", "hypernym_id"


class Document(NamedTuple):
    """A source as it was when it was read."""

    format: str
    name: str
    content: bytes
    address: str
    """What its relative IRIs were resolved against."""
    # For a table: how it was read, and the name of its column of ids.
    columns: list[str] | None = None
    header: bool | None = None
    id_column: str = ""

    def open(self) -> Source:
        return Source(self.name, held=self.content)

    def request(self) -> Request:
        return Request(columns=self.columns, header=self.header)


@dataclass(frozen=True)
class Format:
    name: str
    recognises: Callable[[Preview], bool] = lambda preview: False
    """A layout of tables need not: its header shows it."""
    read: Callable[[Preview], SheetParts | Hierarchy] | None = None
    """A table has columns whose names say which is the hyponym, the hypernym and any count."""
    takes_columns: bool = False
    """Whether those columns are the file's own, so that `--columns` may say otherwise."""
    is_any_table: bool = False
    """Whether they may be called anything, so that the rules for any table apply."""
    has_lookalikes: bool = False
    """Whether a plain table can pass for it. A file that WordNet contradicts is then refused."""
    is_mined: bool = False

    endings: tuple[str, ...] = ()
    """Of the outputs that ask for it."""
    write: Callable[[Outline, Path], None] | None = None
    holds_only_whole: bool = False
    """Whether it cannot hold some edges apart from their taxonomy."""
    own_endings: tuple[str, ...] = ()
    """Of the outputs that give a source back in it, beside the source's own ending."""
    amend: Callable[[Document, Outline, Path, Any], None] | None = None
    """Writes a source to a stream, with nothing changed but for the new links."""
    prune: Callable[[Document, Pruning, Path], bytes] | None = None
    """A source for that output, with nothing changed but for what `clean` removed or labels added."""
    grow: Callable[[Document, list[Link], Path], bytes] | None = None
    """The same, with nothing changed but for a new concept at the low end of each link."""
