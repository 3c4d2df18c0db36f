"""Groups of terms, as a user types or saves them."""

import csv
import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from gpu_transit.events import log
from gpu_transit.files.json_lines import is_json
from gpu_transit.files.parquet import is_parquet
from gpu_transit.files.preview import Preview
from gpu_transit.files.read import read_sheet
from gpu_transit.files.source import PathLike, Source, checked_lines, not_text

_NAME = "group"
_HEADER = r"(group|(term|member|instance|hyponym)s?[ _]?\d*)"


class Group(NamedTuple):
    name: str
    cells: tuple[str, ...]
    """Each is a term, or several with commas between them. Only the taxonomy can tell which."""


def as_group(terms: str | Iterable[str], name: str = "") -> Group:
    given = [terms] if isinstance(terms, str) else terms
    cells = tuple(filter(None, (str(term).strip(" ,\t") for term in given if term is not None)))
    return Group(name or ", ".join(cells), cells)


def split_at_commas(text: str) -> list[str]:
    """A term with a comma of its own is in double quotes."""
    cells = next(csv.reader([" ".join(text.split())], skipinitialspace=True), [])
    return [cell.strip() for cell in cells if cell.strip()]


def read_groups(path: PathLike) -> list[Group]:
    """A group a row. Under a header with `group` and other columns, rows with the same name are one group."""
    header, rows = _read_rows(path)
    names = [cell.strip().lower() for cell in header]
    if _NAME not in names or len(names) == 1:
        return list(map(as_group, rows))
    column = names.index(_NAME)
    members: defaultdict[str, list[str]] = defaultdict(list)
    for row in rows:
        members["".join(row[column : column + 1]).strip()] += row[:column] + row[column + 1 :]
    return [as_group(cells, name) for name, cells in members.items()]


def _read_rows(path: PathLike) -> tuple[list[str], list[list[str]]]:
    preview = Preview(Source(path), lambda cells, _: _is_header(cells))
    file, head = preview.file, preview.head
    if is_parquet(head) or is_json(head):
        table = read_sheet(file, lambda cells, _: _is_header(cells)).table
        return table.column_names, [_flattened(row.values()) for row in table.to_pylist()]
    if b"\0" in head:
        raise not_text(file, head)
    lines = [line.rstrip("\r\n") for line in checked_lines(file) if line.strip() and not line.startswith("# ")]
    if not any("\t" in line for line in lines) and 2 * sum(";" in line for line in lines) > len(lines):
        lines = ["\t".join(cells) + "\t" for cells in csv.reader(lines, delimiter=";")]
    lines = [line for line in lines if line.strip(" ,\t")]
    rows = [line.rstrip("\t").split("\t") if "\t" in line else split_at_commas(line) for line in lines]
    if rows and _is_header(rows[0]):
        log.info(f"{file.name}: its first line is read as a header.")
        return rows[0], rows[1:]
    return [], [row if "\t" in line or '"' in line else [line] for row, line in zip(rows, lines, strict=True)]


def _is_header(cells: list[str]) -> bool:
    return all(re.fullmatch(_HEADER, cell.strip(), re.IGNORECASE) for cell in cells)


def _flattened(values: Iterable[object]) -> list[str]:
    cells = [cell for value in values for cell in (value if isinstance(value, list) else [value])]
    return ["" if cell is None else str(cell) for cell in cells]
