"""A path from the top for each concept, as in `Animals > Mammals > Dogs`, with or without an id before it.

Without an id, a concept's path is its id.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from gpu_transit.events import log
from gpu_transit.files.added_column import encoded_like, lines_of
from gpu_transit.files.delimited_text import write_tsv
from gpu_transit.files.edited_rows import NewRows
from gpu_transit.files.layout import find_header
from gpu_transit.files.preview import Preview
from gpu_transit.files.sheet import Sheet
from gpu_transit.files.write import opened_for_writing
from gpu_transit.taxonomy.columns import Roles, gives_edges, header_roles
from gpu_transit.taxonomy.concepts import tidied
from gpu_transit.taxonomy.formats.format import Document, Format
from gpu_transit.taxonomy.formats.own_table import cells_of, grown_table
from gpu_transit.taxonomy.header import header_test
from gpu_transit.taxonomy.hierarchy import Builder, Hierarchy
from gpu_transit.taxonomy.outline import Entry, Link, Outline
from gpu_transit.wording import counted

SEPARATOR = " > "

_SPACED = r"\s+[>›»]+(?:\s+|$)"
_UNSPACED = r"(?<![\\=-])>"  # and no arrow
_ID = r"(\S+)\s+[-:]\s+(.*)"
_HELD_PER_BYTE = 10


class PathRow(NamedTuple):
    names: Sequence[str]
    id: str = ""
    definition: str = ""
    synonyms: Sequence[str] = ()


def path_text(names: Iterable[str], mark: str = SEPARATOR) -> str:
    """A backslash keeps a name's own marks from being read as the format's."""
    text = mark.join(re.sub(r"[\\>›»]", r"\\\g<0>", name) for name in names)
    return re.sub(r"^[#\"<{\[?@]", r"\\\g<0>", text)


def names_in(text: str, separator: str = _SPACED) -> list[str]:
    names = (re.sub(r"\\([\\>›»#\"<{\[?@])", r"\1", name) for name in re.split(separator, text))
    return list(filter(None, map(tidied, names)))


def from_paths(name: str, rows: list[PathRow]) -> Hierarchy:
    builder = Builder(name)
    for row, chain in zip(rows, _chains(rows), strict=True):
        for concept, spelling in zip(chain, row.names, strict=True):
            builder.describe(concept, spelling)
        for parent, concept in pairwise(chain):
            builder.link(concept, parent)
        if chain:
            builder.describe(chain[-1], synonyms=row.synonyms, definition=tidied(row.definition))
    return builder.finish()


def _chains(rows: list[PathRow]) -> Iterator[list[str]]:
    """The ids along each path.

    A concept is under the latest row with its parent's path, or else the first. Letter case does not matter.
    """
    ids = {_key(row.names): row.id for row in reversed(rows) if row.id}
    for row in rows:
        if row.id:
            ids[_key(row.names)] = row.id
        starts = (row.names[:depth] for depth in range(1, len(row.names) + 1))
        yield [ids.get(_key(names)) or ids.setdefault(_key(names), path_text(names)) for names in starts]


class Berth(NamedTuple):
    """Where a new concept goes among paths."""

    link: Link
    path: list[str]
    first_row: int
    """Of those whose paths have its parent."""
    last_row: int


def berths(rows: list[PathRow], new: list[Link]) -> list[Berth]:
    """The deepest first, so that of those after one row, each is still among its parent's descendants."""
    first: dict[str, tuple[int, int]] = {}
    last = {}
    for number, chain in enumerate(_chains(rows)):
        for depth, concept in enumerate(chain, 1):
            first.setdefault(concept, (number, depth))
            last[concept] = number
    found = []
    for link in new:
        number, depth = first[link.high.id]
        found.append(Berth(link, [*rows[number].names[:depth], link.low.name], number, last[link.high.id]))
    return sorted(found, key=lambda berth: -len(berth.path))


def _key(names: Sequence[str]) -> str:
    return "\t".join(names).lower()


def table_rows(sheet: Sheet, roles: Roles, paths: list[list[str]]) -> list[PathRow]:
    """A table's paths, with what its other columns say of their ends."""
    ids, definitions, synonyms = (
        sheet.prose(roles[role]).to_pylist() if role in roles else [""] * len(paths)
        for role in ("hyponym_id", "definition", "synonyms")
    )
    lists = (re.split("[|;]", cell) for cell in synonyms)
    return list(map(PathRow, paths, map(str.strip, ids), definitions, lists))


def read_column(sheet: Sheet, roles: Roles) -> Hierarchy:
    return from_paths(sheet.name, _column_rows(sheet, roles))


def _column_rows(sheet: Sheet, roles: Roles) -> list[PathRow]:
    cells = sheet.text(roles["path"]).to_pylist()
    separator = _separator(cells)
    return table_rows(sheet, roles, [names_in(cell, separator) for cell in cells])


def _separator(lines: list[str]) -> str:
    return _SPACED if any(re.search(_SPACED, line) for line in lines) else _UNSPACED


def _data_lines(lines: Iterable[str]) -> list[str]:
    """Without comments, and without the quotes that a spreadsheet puts around a line with a comma."""
    kept = (line.strip() for line in lines if line.strip() and not line.startswith("#"))
    return [line[1:-1].replace('""', '"') if re.fullmatch(r'"([^"]|"")*"', line) else line for line in kept]


def _recognises(preview: Preview) -> bool:
    lines = [] if preview.is_binary else _data_lines(preview.lines)
    if not lines or lines[0].startswith(("<", "{")) or any("\t" in line for line in lines) or _is_table(preview):
        return False
    separator = _separator(lines)
    tops = [re.split(separator, line)[0] for line in lines if re.search(separator, line)]
    return bool(tops) and (2 * len(tops) >= len(lines) or not preview.layouts or set(tops) <= set(lines))


def _is_table(preview: Preview) -> bool:
    """One with a header, with ids in a cell of their own, or with an empty last column."""
    if not preview.layouts:
        return False
    layout = find_header(preview.layouts[0], preview.lines, preview.is_header)
    rows = [cells for line, cells in layout.rows(preview.lines) if line > layout.skip]
    if layout.header and gives_edges(header_roles(layout.header)):
        return True
    is_even = all(len(cells) == layout.width for cells in rows)
    are_ids = all(re.fullmatch(r"[\w.:/-]*\d[\w.:/-]*", cells[0]) for cells in rows)
    return is_even and (are_ids or bool(layout.header) or not any(cells[-1] for cells in rows))


def _read(preview: Preview) -> Hierarchy:
    lines = _data_lines(re.split("[\r\n]", preview.file.decoded(_HELD_PER_BYTE)))
    rows = _line_rows(lines)
    tops = {row.names[0].lower() for row in rows if len(row.names) > 1}
    first = rows[0]
    is_title = not first.id and len(first.names) == 1 and _key(first.names) not in tops
    if not is_title or preview.text.startswith("#"):  # a comment is a title already
        return from_paths(preview.file.name, rows)
    hierarchy = from_paths(preview.file.name, rows[1:])
    return replace(hierarchy, left_out={"line above the paths": 1})


def _line_rows(lines: list[str]) -> list[PathRow]:
    separator = _separator(lines)
    return _with_ids(lines, separator) or [PathRow(names_in(line, separator)) for line in lines]


def _with_ids(lines: list[str], separator: str) -> list[PathRow] | None:
    """None unless each path has one. What seem to be ids may be the start of a few top names."""
    rows = []
    for line in lines:
        match = re.fullmatch(_ID, line)
        rows.append(PathRow(names_in(match[2], separator), match[1]) if match else PathRow(names_in(line, separator)))
    if not all(row.id for row in rows if len(row.names) > 1):
        return None
    identified = [row for row in rows if row.id and row.names]
    return rows if len({row.id for row in identified}) > len({row.names[0] for row in identified}) else None


def own_ids(paths: list[list[Entry]]) -> list[str] | None:
    """The id at each path's end. None if there are none but the paths themselves."""
    ids = [path[-1].concept.id for path in paths]
    texts = (path_text(entry.concept.name for entry in path) for path in paths)
    return None if all(one in ("", text) for one, text in zip(ids, texts, strict=True)) else ids


def _write(outline: Outline, out: Path) -> None:
    paths = list(outline.paths("A list of paths"))
    texts = [path_text(entry.concept.name for entry in path) for path in paths]
    ids = own_ids(paths)
    with opened_for_writing(out) as stream:
        if ids and not all(re.fullmatch(r"\w\S*", one) for one in ids):  # only a table can hold those
            table = pa.table({"id": ids, "path": texts})
            with write_tsv(stream, table.schema) as append:
                append(table)
        else:
            lines = [f"{one} - {text}" for one, text in zip(ids, texts, strict=True)] if ids else texts
            stream.write("".join(f"{line}\n" for line in ["# One concept a line, by its path", *lines]).encode())


def give_back(document: Document, new: Outline, out: Path, stream: Any) -> None:
    if len(new):
        log.info(
            f"A path names every ancestor already, so the {counted(len(new), 'new edge')} change no line of {out}."
        )
    stream.write(document.open().content())


def _mark_in(texts: list[str]) -> str:
    """The separator as they write it."""
    separator = _separator(texts)
    marks = (re.search(f"({separator})(?=.)", text) for text in texts)
    return next((mark[0] for mark in marks if mark), SEPARATOR)


def path_rows(sheet: Sheet, roles: Roles, new: list[Link]) -> NewRows:
    mark = _mark_in(sheet.text(roles["path"]).to_pylist())
    rows = defaultdict(list)
    for berth in berths(_column_rows(sheet, roles), new):
        rows[berth.last_row].append(cells_of(berth.link, roles, {"path": path_text(berth.path, mark)}))
    return rows


def _grow(document: Document, new: list[Link], out: Path) -> bytes:
    preview = Preview(document.open(), header_test(document.request()))
    if preview.file is not preview.original or not _recognises(preview):
        return grown_table(document, new, path_rows)
    lines = lines_of(preview)
    newline = lines[0].removeprefix(lines[0].rstrip("\r\n"))
    places = [place for place, line in enumerate(lines) if _data_lines([line])]
    texts = _data_lines(lines)
    rows = _line_rows(texts)
    mark = _mark_in(texts)
    identified = (re.fullmatch(_ID, text) for text, row in zip(texts, rows, strict=True) if row.id)
    after_id = next((f" {match.string[match.end(1) : match.start(2)].strip()} " for match in identified if match), "")
    for berth in berths(rows, new):
        start = berth.link.low.id + after_id if after_id else ""
        place = places[berth.last_row]
        lines[place] = lines[place].rstrip("\r\n") + newline + start + path_text(berth.path, mark) + newline
    return encoded_like(preview, lines)


FORMAT = Format(
    "a list of paths",
    _recognises,
    _read,
    endings=(".paths.txt",),
    write=_write,
    holds_only_whole=True,
    amend=give_back,
    grow=_grow,
)
