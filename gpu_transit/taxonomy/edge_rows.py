"""The rows of a taxonomy file: normalised terms and checked counts. It needs no torch, so it can start first."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gpu_transit.errors import InputError
from gpu_transit.events import stage
from gpu_transit.files.read import Sheet, TableLike, read_sheet
from gpu_transit.lexicon.terms import normalise
from gpu_transit.taxonomy.columns import find_roles, is_edge_header, is_number, parse_columns
from gpu_transit.threads import map_chunks, parallel_map, split

MAX_ROWS = 2**30 - 1  # both ends of every row are numbered in 32 bits
_COUNT_RANGE = 1e-100, 1e100  # so that squares and sums stay finite


@dataclass(frozen=True)
class EdgeRows:
    name: str
    terms: list[pa.Array]
    """Every row's hyponym, then every row's hypernym."""
    counts: np.ndarray
    has_counts: bool
    directed: bool
    """False if nothing said which column is which, so that they may yet be swapped."""


def read_edge_rows(source: TableLike, columns: str | Sequence[str] | None, keep_case: bool) -> EdgeRows:
    stated = None if columns is None else parse_columns(columns)
    with stage("Reading"):
        sheet = read_sheet(source, is_edge_header)
        if not 0 < len(sheet.table) <= MAX_ROWS:
            raise InputError(f"{sheet.name} has {len(sheet.table):,} rows. A taxonomy has 1 to {MAX_ROWS:,}.")
        roles, directed = _choose_roles(sheet, stated)
        counts = _counts(sheet, roles["count"]) if "count" in roles else np.ones(len(sheet.table))
        chunks = [chunk for role in ("hyponym", "hypernym") for chunk in split(sheet.text(roles[role]))]
        terms = parallel_map(lambda chunk: normalise(chunk, keep_case), chunks)
        return EdgeRows(sheet.name, terms, counts, "count" in roles, directed)


def _choose_roles(sheet: Sheet, stated: dict[str, int] | None) -> tuple[dict[str, int], bool]:
    width = sheet.table.num_columns
    if stated is not None:
        if max(stated.values()) >= width:
            raise InputError(f"{sheet.name} has {width} columns, and --columns lists more. List only those it has.")
        return stated, True
    named = find_roles(sheet.table.column_names) if sheet.has_header else {}
    if {"hyponym", "hypernym"} <= named.keys():
        return named, True
    numbered = width == 3 and all(is_number(cell) for cell in sheet.text(0)[:20].to_pylist())
    if width not in (2, 3) or numbered or named.get("count", 2) != 2:
        raise InputError(
            f"{sheet.name} has {width} columns, and no header that names the hyponym and the hypernym. "
            "Say what they hold with --columns, as in --columns skip,hyponym,hypernym,count."
        )
    return dict(zip(("hyponym", "hypernym", "count"), range(width), strict=False)), False


def _counts(sheet: Sheet, column: int) -> np.ndarray:
    cells = sheet.table[column]
    try:
        numbers = map_chunks(lambda chunk: chunk.cast(pa.float64(), safe=False), cells)
    except pa.ArrowException:
        numbers = _typed_numbers(sheet, column)
    counts = numbers.to_numpy().copy()
    usable = (counts == 0) | ((counts >= _COUNT_RANGE[0]) & (counts <= _COUNT_RANGE[1]))
    if not usable.all():
        row = int(usable.argmin())
        cell = sheet.text(column)[row].as_py()
        problem = f"the count {cell!r} is not a positive number" if cell.strip() else "the count is missing"
        raise sheet.error(row, f"{problem}. Mend the line, or say what the columns hold with --columns.")
    return counts


def _typed_numbers(sheet: Sheet, column: int) -> pa.ChunkedArray:
    """Numbers with spaces around them or a decimal comma. Anything else becomes null."""
    text = pc.utf8_trim_whitespace(sheet.text(column))
    commas = pc.match_substring_regex(text, r"^\d+,\d+$")
    grouped = pc.match_substring_regex(text, r"^[1-9]\d{0,2},\d{3}$")
    if pc.any(grouped).as_py() and grouped.equals(commas):
        row = pc.index(grouped, True).as_py()
        raise sheet.error(
            row,
            f"the comma in the count {text[row].as_py()!r} may mark thousands or decimals. "
            "Save the counts without separators, and with a decimal point.",
        )
    if pc.any(commas).as_py():  # then a point could only be a thousands separator
        text = pc.if_else(pc.match_substring(text, "."), None, pc.replace_substring(text, ",", "."))
    valid = pc.match_substring_regex(text, r"^\+?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$")
    return pc.if_else(valid, pc.utf8_ltrim(text, "+"), None).cast(pa.float64())
