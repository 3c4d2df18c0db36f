"""The rows of a taxonomy file: normalised terms and checked counts. It needs no torch, so it can start first."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gpu_transit.errors import InputError
from gpu_transit.events import stage
from gpu_transit.files.numbers import is_numeric, read_numbers
from gpu_transit.files.rdf import RESOURCE_COLUMNS
from gpu_transit.files.read import TableLike, read_sheet
from gpu_transit.files.sheet import Sheet
from gpu_transit.files.source import Source
from gpu_transit.lexicon.terms import normalise
from gpu_transit.taxonomy.columns import edge_roles, find_roles, is_edge_header, parse_columns
from gpu_transit.threads import parallel_map, split

if TYPE_CHECKING:
    from torch import Tensor

MAX_ROWS = 2**30 - 1  # both ends of every row are numbered in 32 bits
MAX_TERM_BYTES = 10_000
EVIDENCE = "left", "right", "is_a", "determiner_share", "proper"
"""What `extract` keeps for the finders."""

_REMEDY = "Mend the line, or say what the columns hold with --columns"
_IS_A = r"(?i)(^|[\s/:#_])(is[ _-]?an?|hyper(nymy?)?|hyponym.*|broader|(sub[ _]?class|instance|kind|type)[ _]?of)\s*$"
_TRUE, _FALSE = ["true", "t", "1", "1.0", "yes", "y"], ["false", "f", "0", "0.0", "no", "n", ""]


@dataclass(frozen=True)
class EdgeRows:
    name: str
    terms: list[pa.Array]
    """Every row's hyponym, then every row's hypernym; or, with `ends`, the terms that those number."""
    counts: "np.ndarray | Tensor"
    direction: str | None
    """What says which column is which. With None they may yet be swapped."""
    note: str = ""
    """What the user should know about how the rows were read."""
    ends: "Tensor | None" = None
    """[2, rows] For edges that came as numbers, and stay on their device."""
    excluded: dict[str, np.ndarray] = field(default_factory=dict)
    """The rows that are no evidence, such as those that an earlier completion added, by the reason."""
    evidence: dict[str, np.ndarray] = field(default_factory=dict)
    """Those of the `EVIDENCE` columns that the table has."""
    resources: pa.ChunkedArray | None = None
    """One for each of `terms`, if they came from RDF."""


def read_edge_rows(source: TableLike | Source, columns: str | Sequence[str] | None, keep_case: bool) -> EdgeRows:
    stated = None if columns is None else parse_columns(columns)
    with stage("Reading"):
        sheet = read_sheet(source, is_edge_header)
        check_size(sheet.name, len(sheet.table))
        roles, direction = choose_roles(sheet, stated)
        marked = {"row marked as inferred": _marks(sheet, "inferred"), "row of another relation": _not_is_a(sheet)}
        excluded = {reason: rows for reason, rows in marked.items() if rows is not None}
        counts = np.ones(len(sheet.table))
        if "count" in roles:
            counts = read_numbers(_with_zeros(sheet, roles["count"], excluded), roles["count"], "count", _REMEDY)
        terms = normalised(sheet, [roles["hyponym"], roles["hypernym"]], keep_case)
        resources = None
        if sheet.format == "RDF":
            resources = pa.chunked_array([chunk for name in RESOURCE_COLUMNS for chunk in sheet.table[name].chunks])
        note, evidence = uncounted(sheet, roles), _evidence(sheet)
        return EdgeRows(sheet.name, terms, counts, direction, note, None, excluded, evidence, resources)


def check_size(name: str, rows: int) -> None:
    if not 0 < rows <= MAX_ROWS:
        raise InputError(f"{name} has {rows:,} rows of edges. A taxonomy has 1 to {MAX_ROWS:,}.")


def normalised(sheet: Sheet, columns: list[int], keep_case: bool) -> list[pa.Array]:
    """The terms of one column after another, in chunks."""
    chunks = []
    for cells in map(sheet.text, columns):
        if (pc.max(sizes := pc.binary_length(cells)).as_py() or 0) > MAX_TERM_BYTES:
            row = pc.index(pc.greater(sizes, MAX_TERM_BYTES), True).as_py()
            raise sheet.error(row, f"a term is over {MAX_TERM_BYTES:,} bytes long. {_REMEDY}.")
        chunks += split(cells)
    return parallel_map(lambda chunk: normalise(chunk, keep_case), chunks)


def uncounted(sheet: Sheet, roles: dict[str, int]) -> str:
    if "count" in roles:
        return ""
    unused = (i for i in range(sheet.table.num_columns) if i not in roles.values() and is_numeric(sheet, i))
    hint = "".join(f" (name column {i + 1} in --columns if it holds the counts)" for i in list(unused)[-1:])
    return "no count column, so each row counts 1" + hint * (not sheet.format)


def choose_roles(sheet: Sheet, stated: dict[str, int] | None) -> tuple[dict[str, int], str | None]:
    """The column of each role, and what says so."""
    width = sheet.table.num_columns
    if stated is not None:
        if sheet.format in ("RDF", "ConceptNet"):
            raise InputError(f"{sheet.name} is {sheet.format}, which says what is what. Leave --columns out.")
        if max(stated.values()) >= width:
            raise InputError(f"{sheet.name} has {width} columns, and --columns lists more. List only those it has.")
        return stated, "--columns"
    named = edge_roles(sheet.table.column_names) if sheet.has_header else {}
    if {"hyponym", "hypernym"} <= named.keys():
        has_ids = "id" in map(str.lower, sheet.table.column_names) and not sheet.format
        if has_ids and is_numeric(sheet, named["hypernym"]):
            raise InputError(f"{sheet.name} gives each hypernym as an id. Replace the ids with their terms.")
        return named, sheet.format or "the header"
    if (
        width not in (2, 3)
        or (width == 3 and is_numeric(sheet, 0) and not is_numeric(sheet, 2))
        or named.get("count", 2) != 2
    ):
        raise InputError(
            f"{sheet.name} has {width} columns, and no header that names the hyponym and the hypernym. "
            "Add one, or say what they hold with --columns, as in --columns skip,hyponym,hypernym,count."
        )
    return dict(zip(("hyponym", "hypernym", "count"), range(width), strict=False)), None


def _marks(sheet: Sheet, name: str) -> np.ndarray | None:
    """The true and false in the column of that name, if there is one."""
    if (column := find_roles(sheet.table.column_names, {name: [name]}).get(name)) is None:
        return None
    cells = pc.utf8_lower(pc.utf8_trim_whitespace(sheet.text(column)))
    if (row := pc.index(pc.is_in(cells, pa.array(_TRUE + _FALSE)), False).as_py()) >= 0:
        raise sheet.error(row, f"{name} is {cells[row].as_py()!r}. Write true or false.")
    return pc.is_in(cells, pa.array(_TRUE)).to_numpy()


def _not_is_a(sheet: Sheet) -> np.ndarray | None:
    """The other rows, if a column names each row's relation and some are is-a."""
    names = [name.strip().lower() for name in sheet.table.column_names]
    for column in (names.index(name) for name in ("relation", "rel", "predicate") if name in names):
        if (is_a := pc.match_substring_regex(sheet.text(column), _IS_A).to_numpy()).any():
            return ~is_a
    return None


def _with_zeros(sheet: Sheet, column: int, excluded: dict[str, np.ndarray]) -> Sheet:
    if not excluded:
        return sheet
    rows = np.any(list(excluded.values()), 0)
    return replace(sheet, table=sheet.table.set_column(column, "count", pc.if_else(rows, "0", sheet.text(column))))


def _evidence(sheet: Sheet) -> dict[str, np.ndarray]:
    found = find_roles(sheet.table.column_names, {name: [name] for name in EVIDENCE})
    if len(found) < len(EVIDENCE):  # some other table's "left" need not be a number
        return {}
    proper = np.asarray(_marks(sheet, "proper"), float)
    return {name: proper if name == "proper" else read_numbers(sheet, column, name) for name, column in found.items()}
