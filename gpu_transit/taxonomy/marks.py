"""What a taxonomy's other columns say: that a row is no evidence, what `extract` counted, and what `clean` found."""

from dataclasses import replace
from functools import reduce
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gpu_transit.errors import InputError
from gpu_transit.files.numbers import read_numbers
from gpu_transit.files.sheet import Sheet
from gpu_transit.taxonomy.columns import SYNONYM_COLUMNS, Roles, find_roles, in_plain_words
from gpu_transit.taxonomy.hierarchy import INFERRED, OTHER_RELATION
from gpu_transit.taxonomy.relations import Meaning, is_a_rows

EVIDENCE = {"left": "sum", "right": "sum", "is_a": "sum", "determiner_share": "amax", "proper": "amax"}
"""What `extract` keeps for the finders, and how the rows of a repeated edge combine."""
FINDINGS = {"score": "amax", "stated": "amax", "basis": "amax"}
"""The same for what `clean` says of an edge: its probability, the count that its source had, and one of `BASES`."""
BASES = "stated", "head noun", "inferred", "wordnet", "labelled"

INFERRED_ANCESTORS = "inferred_ancestors"
PLACED = "placed"
_OUR_NAMES = ["inferred", "via", "broad", "drawn_from", "obsolete", "basis", INFERRED_ANCESTORS, PLACED]
OUR_COLUMNS = frozenset(map(in_plain_words, [*_OUR_NAMES, *EVIDENCE, *SYNONYM_COLUMNS]))
"""Those that say something of a row, and hold no edges."""
VERDICTS = {
    **dict.fromkeys(["yes", "y", "1", "1.0", "true"], "yes"),
    **dict.fromkeys(["no", "n", "0", "0.0", "false"], "no"),
    **dict.fromkeys(["broad", "b"], "broad"),
    **dict.fromkeys(["vague", "v"], "vague"),
}
"""What a label may be, in any case, and what it means."""
TRUE_VERDICTS = "yes", "broad"

_PROPER = "proper"
_WHERE_BLANK = {"score": "1", "stated": "0"}  # as in a row that a person added
_OBSOLETE = "row that is obsolete"
_OBSOLETE_NAMES = ["obsolete", "deprecated", "is obsolete", "is deprecated"]
_TRUE = ["true", "t", "1", "1.0", "yes", "y"]
_FALSE = ["false", "f", "0", "0.0", "no", "n", ""]


class Marks(NamedTuple):
    """[rows] masks."""

    excluded: dict[str, np.ndarray]
    """For each reason that a row is no edge. A row has one at most."""
    meanings: dict[Meaning, np.ndarray]
    """For those that the relations have."""

    def kept(self, rows: int) -> np.ndarray:
        return ~reduce(np.logical_or, self.excluded.values(), np.zeros(rows, bool))


def read_marks(sheet: Sheet, roles: Roles, asked_relation: str | None) -> Marks:
    reasons = {}
    if found := find_roles(sheet.table.column_names, {INFERRED: ["inferred"]}):
        reasons[INFERRED] = _read_truth(sheet, found[INFERRED], "inferred")
    if found := find_roles(sheet.table.column_names, {_OBSOLETE: _OBSOLETE_NAMES}):
        reasons[_OBSOLETE] = pc.is_in(_plain_cells(sheet, found[_OBSOLETE]), pa.array(_TRUE)).to_numpy()
    meanings = {}
    if "relation" in roles:
        meanings = is_a_rows(sheet, roles["relation"], asked_relation)
        reasons[OTHER_RELATION] = ~(meanings[Meaning.UP] | meanings[Meaning.DOWN])
    elif asked_relation:
        raise InputError(f"{sheet.name} has no column of relations. Name it in --columns, or leave --relation out.")
    if "truth" in roles:
        false = [cell for cell, verdict in VERDICTS.items() if verdict not in TRUE_VERDICTS]
        reasons["row labelled false"] = pc.is_in(_plain_cells(sheet, roles["truth"]), pa.array(false)).to_numpy()

    marks = Marks({}, meanings)
    for reason, marked in reasons.items():
        marks.excluded[reason] = marked & marks.kept(len(marked))
    return marks


def truth_column(sheet: Sheet, columns: list[int]) -> int | None:
    """The first of them that holds nothing but labels."""
    allowed = pa.array(["", *VERDICTS])
    return next((one for one in columns if pc.all(pc.is_in(_plain_cells(sheet, one), allowed)).as_py()), None)


def is_from_clean(sheet: Sheet) -> bool:
    return len(_finding_columns(sheet)) == len(FINDINGS)


def _finding_columns(sheet: Sheet) -> Roles:
    return find_roles(sheet.table.column_names, {name: [name] for name in FINDINGS})


def read_findings(sheet: Sheet) -> dict[str, np.ndarray]:
    """Empty unless `clean` wrote the table."""
    if not is_from_clean(sheet):
        return {}
    columns = _finding_columns(sheet)
    bases = pc.index_in(_plain_cells(sheet, columns.pop("basis")), pa.array(BASES))
    findings = {"basis": pc.fill_null(bases, 0).to_numpy().astype(float)}
    for name, column in columns.items():
        cells = sheet.text(column)
        filled = sheet.table.set_column(column, name, pc.if_else(pc.equal(cells, ""), _WHERE_BLANK[name], cells))
        findings[name] = read_numbers(replace(sheet, table=filled), column, name)
    return findings


def read_evidence(sheet: Sheet) -> dict[str, np.ndarray]:
    found = find_roles(sheet.table.column_names, {name: [name] for name in EVIDENCE})
    if len(found) < len(EVIDENCE):  # some other table's "left" need not be a number
        return {}
    evidence = {name: read_numbers(sheet, column, name) for name, column in found.items() if name != _PROPER}
    evidence[_PROPER] = _read_truth(sheet, found[_PROPER], _PROPER).astype(float)
    return evidence


def _read_truth(sheet: Sheet, column: int, name: str) -> np.ndarray:
    cells = _plain_cells(sheet, column)
    bad_row = pc.index(pc.is_in(cells, pa.array(_TRUE + _FALSE)), False).as_py()
    if bad_row >= 0:
        raise sheet.error(bad_row, f"{name} is {cells[bad_row].as_py()!r}. Write true or false.")
    return pc.is_in(cells, pa.array(_TRUE)).to_numpy()


def _plain_cells(sheet: Sheet, column: int) -> pa.ChunkedArray:
    return pc.utf8_lower(pc.utf8_trim_whitespace(sheet.prose(column)))
