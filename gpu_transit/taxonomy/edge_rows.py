"""The rows of a taxonomy file: normalised terms and checked counts. It needs no torch, so it can start first."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gpu_transit.errors import InputError
from gpu_transit.events import stage
from gpu_transit.files.numbers import read_numbers
from gpu_transit.files.read import TableLike
from gpu_transit.files.sheet import Sheet
from gpu_transit.files.source import Source
from gpu_transit.lexicon.terms import normalise
from gpu_transit.taxonomy.columns import Roles, has_both_ends
from gpu_transit.taxonomy.concepts import Concepts, with_terms
from gpu_transit.taxonomy.formats import levels, open_any, parents, paths
from gpu_transit.taxonomy.formats.format import ENDS, Document, Format
from gpu_transit.taxonomy.formats.rdf.vocabulary import address_of
from gpu_transit.taxonomy.header import header_test
from gpu_transit.taxonomy.hierarchy import Hierarchy
from gpu_transit.taxonomy.id_tables import read_id_table, settle_ids
from gpu_transit.taxonomy.marks import Marks, read_evidence, read_findings, read_marks
from gpu_transit.taxonomy.naming import with_names
from gpu_transit.taxonomy.parent_lists import one_parent_a_row
from gpu_transit.taxonomy.relations import Meaning
from gpu_transit.taxonomy.request import Reading, Request
from gpu_transit.taxonomy.roles import choose_roles, says_what_is_what, unread_columns
from gpu_transit.taxonomy.synonyms import TermSynonyms, read_synonyms
from gpu_transit.threads import parallel_map, split

if TYPE_CHECKING:
    from torch import Tensor

MAX_ROWS = 2**30 - 1  # both ends of every row are numbered in 32 bits
MAX_TERM_BYTES = 10_000


@dataclass(frozen=True)
class EdgeRows:
    name: str
    terms: list[pa.Array]
    """Every row's hyponym, then every row's hypernym; or, with `ends`, the terms that those number."""
    counts: "np.ndarray | Tensor | None"
    """None if each distinct edge counts 1."""
    reading: Reading
    ends: "np.ndarray | Tensor | None" = None
    """[2, rows] For edges that came as numbers. A tensor stays on its device."""
    excluded: dict[str, np.ndarray] = field(default_factory=dict)
    """The rows that are no evidence, such as those that an earlier completion added, by the reason."""
    left_out: dict[str, int] = field(default_factory=dict)
    """What is not even among the rows, by the reason."""
    evidence: dict[str, np.ndarray] = field(default_factory=dict)
    """The columns of `extract` or of `clean`, if the table has them."""
    concepts: Concepts | None = None
    """One for each of `terms`, if the source has ids."""
    retired: Collection[str] = ()
    """The source's other ids."""
    document: Document | None = None
    synonyms: TermSynonyms | None = None
    """If the source has no ids."""

    def __len__(self) -> int:
        return len(self.counts) if self.ends is None else self.ends.shape[1]  # type: ignore[arg-type]


def read_edge_rows(source: TableLike | Source, request: Request) -> EdgeRows:
    with stage("Reading"):
        known, found, file = open_any(source, header_test(request), whole=True)
        id_column = ""
        if isinstance(found, Hierarchy):
            assert known
            if request.columns:
                raise says_what_is_what(found.name, known)
            rows = _of_hierarchy(found, Reading(known.name), request)
        else:
            known, rows, id_column = _of_table(found.joined(), known, request)
        if file and known and known.amend and rows.concepts:
            how = request.columns, request.header, id_column
            return replace(rows, document=Document(known.name, file.name, file.as_stored(), address_of(file), *how))
        return rows


def _of_table(sheet: Sheet, known: Format | None, request: Request) -> tuple[Format | None, EdgeRows, str]:
    """Also returns the format in which the table could be given back, and the name of its column of ids."""
    check_size(sheet.name, len(sheet.table))
    roles, reading = choose_roles(sheet, known, request)
    if has_both_ends(roles):
        marks = read_marks(sheet, roles, request.relation)
        roles = settle_ids(sheet, roles, marks, request.names is not None)
        counts = _read_counts(sheet, roles.get("count"), marks, _remedy(reading))
        if "hypernym_id" in roles:
            layout = parents.FORMAT if parents.has_a_row_for_each(sheet, roles) else None
            hierarchy, edge_rows = read_id_table(sheet, roles, marks, counts)
            findings = {name: column[edge_rows] for name, column in read_findings(sheet).items()}
            rows = replace(_of_hierarchy(hierarchy, reading._replace(note=""), request), evidence=findings)
        else:
            layout = None
            rows = _of_terms(sheet, roles, marks, counts, reading, request.keep_case)
    else:
        layout = paths.FORMAT if "path" in roles else levels.FORMAT
        hierarchy = paths.read_column(sheet, roles) if "path" in roles else levels.read_levels(sheet, roles)
        rows = _of_hierarchy(hierarchy, reading, request)
    if known and not known.is_any_table:
        return None, replace(rows, left_out={**sheet.left_out, **rows.left_out}), ""
    left_out = {**sheet.left_out, **unread_columns(sheet, roles), **rows.left_out}
    id_column = sheet.table.column_names[roles["hyponym_id"]] if "hyponym_id" in roles else ""
    return layout and (known or layout), replace(rows, left_out=left_out), id_column


def _of_terms(
    sheet: Sheet, roles: Roles, marks: Marks, counts: np.ndarray | None, reading: Reading, keep_case: bool
) -> EdgeRows:
    columns = [roles[end] for end in ENDS]
    low, high = (pa.chunked_array(normalised_terms(sheet, one, keep_case, _remedy(reading))) for one in columns)
    synonyms = None
    if found := read_synonyms(sheet):
        terms = pa.chunked_array([*low.chunks, *high.chunks]).take(found.places)
        synonyms = TermSynonyms(terms.combine_chunks(), found.names)
    if marks.meanings and (is_inverse := marks.meanings[Meaning.DOWN]).any():
        low, high = pc.if_else(is_inverse, high, low), pc.if_else(is_inverse, low, high)
    excluded = marks.excluded
    evidence = read_findings(sheet) or read_evidence(sheet)
    if counts is None and not evidence and (lists := one_parent_a_row(low, high)):
        rows, high = lists
        low = low.take(rows)
        excluded = {reason: marked[rows] for reason, marked in excluded.items()}
    counts = np.ones(len(low)) if counts is None else counts
    ends = [*split(low), *split(high)]
    return EdgeRows(sheet.name, ends, counts, reading, excluded=excluded, evidence=evidence, synonyms=synonyms)


def _of_hierarchy(hierarchy: Hierarchy, reading: Reading, request: Request) -> EdgeRows:
    check_size(hierarchy.name, hierarchy.ends.shape[1])
    if request.names is not None:
        hierarchy = with_names(hierarchy, request.names)
    for column in (hierarchy.concepts["name"], hierarchy.concepts["id"]):
        if (row := _first_too_long(column)) >= 0:
            start = column[row].as_py()[:40]
            raise InputError(
                f"{hierarchy.name} has a name or id of over {MAX_TERM_BYTES:,} bytes: {start!r}…. Mend it."
            )
    concepts, terms = with_terms(hierarchy.concepts, request.keep_case)
    rows = EdgeRows(hierarchy.name, split(terms), hierarchy.counts, reading, hierarchy.ends)
    return replace(rows, left_out=hierarchy.left_out, concepts=concepts, retired=hierarchy.retired)


def check_size(name: str, rows: int) -> None:
    if not 0 < rows <= MAX_ROWS:
        raise InputError(f"{name} has {rows:,} rows of edges. A taxonomy has 1 to {MAX_ROWS:,}.")


def normalised_terms(sheet: Sheet, column: int, keep_case: bool, remedy: str) -> list[pa.Array]:
    """In chunks."""
    cells = sheet.text(column)
    if (row := _first_too_long(cells)) >= 0:
        raise sheet.error(row, f"a term is over {MAX_TERM_BYTES:,} bytes long. {remedy}.")
    return parallel_map(lambda chunk: normalise(chunk, keep_case), split(cells))


def _first_too_long(cells: pa.Array | pa.ChunkedArray) -> int:
    sizes = pc.binary_length(cells)
    if (pc.max(sizes).as_py() or 0) <= MAX_TERM_BYTES:
        return -1
    return pc.index(pc.greater(sizes, MAX_TERM_BYTES), True).as_py()


def _remedy(reading: Reading) -> str:
    return "Mend the line, or say what the columns hold with --columns" if reading.takes_columns else "Mend the line"


def _read_counts(sheet: Sheet, column: int | None, marks: Marks, remedy: str) -> np.ndarray | None:
    if column is None:
        return None
    if marks.excluded:  # such a row needs no count
        cells = pc.if_else(marks.kept(len(sheet.table)), sheet.text(column), "0")
        sheet = replace(sheet, table=sheet.table.set_column(column, "count", cells))
    return read_numbers(sheet, column, "count", remedy)
