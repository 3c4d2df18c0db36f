"""The rows of a taxonomy file: normalised terms and checked counts. It needs no torch, so it can start first."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gpu_transit.errors import InputError
from gpu_transit.events import stage
from gpu_transit.files.numbers import is_numeric, read_numbers
from gpu_transit.files.read import Sheet, TableLike, read_sheet
from gpu_transit.lexicon.terms import normalise
from gpu_transit.taxonomy.columns import find_roles, is_edge_header, parse_columns
from gpu_transit.threads import parallel_map, split

MAX_ROWS = 2**30 - 1  # both ends of every row are numbered in 32 bits
EVIDENCE = "left", "right", "is_a", "determiner_share", "proper"
"""What `extract` keeps for the finders."""

_REMEDY = "Mend the line, or say what the columns hold with --columns"


@dataclass(frozen=True)
class EdgeRows:
    name: str
    terms: list[pa.Array]
    """Every row's hyponym, then every row's hypernym."""
    counts: np.ndarray
    note: str
    """What the user should know about how the rows were read."""
    directed: bool
    """False if nothing said which column is which, so that they may yet be swapped."""
    evidence: dict[str, np.ndarray]
    """Those of the `EVIDENCE` columns that the table has."""


def read_edge_rows(source: TableLike, columns: str | Sequence[str] | None, keep_case: bool) -> EdgeRows:
    stated = None if columns is None else parse_columns(columns)
    with stage("Reading"):
        sheet = read_sheet(source, is_edge_header)
        if not 0 < len(sheet.table) <= MAX_ROWS:
            raise InputError(f"{sheet.name} has {len(sheet.table):,} rows. A taxonomy has 1 to {MAX_ROWS:,}.")
        roles, directed = _choose_roles(sheet, stated)
        counts = (
            read_numbers(sheet, roles["count"], "count", _REMEDY) if "count" in roles else np.ones(len(sheet.table))
        )
        chunks = [chunk for role in ("hyponym", "hypernym") for chunk in split(sheet.text(roles[role]))]
        terms = parallel_map(lambda chunk: normalise(chunk, keep_case), chunks)
        return EdgeRows(
            sheet.name, terms, counts, "" if "count" in roles else _uncounted(sheet, roles), directed, _evidence(sheet)
        )


def _uncounted(sheet: Sheet, roles: dict[str, int]) -> str:
    unused = (i for i in range(sheet.table.num_columns) if i not in roles.values() and is_numeric(sheet, i))
    hint = "".join(f" (name column {i + 1} in --columns if it holds the counts)" for i in list(unused)[-1:])
    return f"no count column, so each row counts 1{hint}"


def _choose_roles(sheet: Sheet, stated: dict[str, int] | None) -> tuple[dict[str, int], bool]:
    width = sheet.table.num_columns
    if stated is not None:
        if max(stated.values()) >= width:
            raise InputError(f"{sheet.name} has {width} columns, and --columns lists more. List only those it has.")
        return stated, True
    named = find_roles(sheet.table.column_names) if sheet.has_header else {}
    if {"hyponym", "hypernym"} <= named.keys():
        if is_numeric(sheet, named["hypernym"]) and "id" in map(str.lower, sheet.table.column_names):
            raise InputError(f"{sheet.name} gives each hypernym as an id. Replace the ids with their terms.")
        return named, True
    if (
        width not in (2, 3)
        or (width == 3 and is_numeric(sheet, 0) and not is_numeric(sheet, 2))
        or named.get("count", 2) != 2
    ):
        raise InputError(
            f"{sheet.name} has {width} columns, and no header that names the hyponym and the hypernym. "
            "Add one, or say what they hold with --columns, as in --columns skip,hyponym,hypernym,count."
        )
    return dict(zip(("hyponym", "hypernym", "count"), range(width), strict=False)), False


def _evidence(sheet: Sheet) -> dict[str, np.ndarray]:
    found = find_roles(sheet.table.column_names, {name: [name] for name in EVIDENCE})
    if len(found) < len(EVIDENCE):  # some other table's "left" need not be a number
        return {}
    proper = pc.is_in(pc.utf8_lower(sheet.text(found.pop("proper"))), pa.array(["true", "1"])).to_numpy()
    return {name: read_numbers(sheet, column, name) for name, column in found.items()} | {
        "proper": proper.astype(float)
    }
