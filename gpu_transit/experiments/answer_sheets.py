"""The sheet on which people label the finders' answers."""

from pathlib import Path

import pyarrow as pa

from gpu_transit.errors import InputError
from gpu_transit.events import log
from gpu_transit.labelling.label_sheets import read_verdicts, unguarded, write_sheet
from gpu_transit.lexicon.terms import normalise
from gpu_transit.taxonomy.columns import find_roles
from gpu_transit.taxonomy.queries import read_queries

SHEET = "to-judge.tsv"
NOUN_KINDS = "proper", "common"

Pair = tuple[str, str]
Nouns = dict[str, str]
"""The phrases that are asked about, each with one of `NOUN_KINDS`."""
Verdicts = dict[Pair, str]
"""yes, broad, vague or no, for the pairs that have a label."""


def read_answer_sheet(path: Path, keep_case: bool) -> tuple[Nouns, Verdicts]:
    queries = read_queries(path)
    column = find_roles(queries.table.column_names, {"nouns": ["nouns"]}).get("nouns")
    if column is None:
        raise InputError(f"{path} needs the columns hyponym, hypernym, nouns and label. Start from a run's {SHEET}.")
    kinds = [cell.strip().lower() for cell in queries.sheet.text(column).to_pylist()]
    phrases = _terms(queries.terms[0], keep_case)
    answers = _terms(queries.terms[-1], keep_case)
    labels = read_verdicts(queries).tolist()

    nouns: Nouns = {}
    verdicts: Verdicts = {}
    for row, (phrase, answer, kind, label) in enumerate(zip(phrases, answers, kinds, labels, strict=True)):
        if kind not in NOUN_KINDS:
            raise queries.sheet.error(row, "nouns must be proper or common.")
        nouns[phrase] = kind
        if label:
            verdicts[phrase, answer] = label
    return nouns, verdicts


def write_answer_sheet(folder: Path, nouns: Nouns, verdicts: Verdicts, answered: set[Pair]) -> int:
    """Write a sheet if any answer lacks a label, and return how many do.

    It has every answer in the order of its terms, so blind to its finder, and a row for each phrase that has none.
    """
    unlabelled = len(answered - verdicts.keys())
    if not unlabelled:
        return 0
    pairs = answered | verdicts.keys()
    unanswered = nouns.keys() - {phrase for phrase, _ in pairs}
    pairs |= {(phrase, "") for phrase in unanswered}
    rows = [
        {"hyponym": phrase, "hypernym": answer, "nouns": nouns[phrase], "label": verdicts.get((phrase, answer), "")}
        for phrase, answer in sorted(pairs)
    ]
    path = folder / SHEET
    while path.exists():  # it may hold labels by now
        path = path.with_stem(path.stem + "-next")
    write_sheet(pa.Table.from_pylist(rows), path)
    log.warning(f"{unlabelled:,} answers have no label. Fill in {path} and pass it with --set answers=.")
    return unlabelled


def _terms(cells: pa.ChunkedArray, keep_case: bool) -> list[str]:
    """As the finders spell them."""
    return normalise(unguarded(cells).cast(pa.string()).combine_chunks(), keep_case).to_pylist()
