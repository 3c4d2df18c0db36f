"""The answers that a user's labels confirm or reject. Either term may be one that the graph lacks."""

from collections import defaultdict

import numpy as np
from scipy.sparse import csr_array

from gpu_transit.labelling.label_sheets import LabelSheet
from gpu_transit.labelling.labels import Verdict
from gpu_transit.tasks.hypernyms.answer_classes import Classes

FEWEST_TERMS = 10
"""That labels must speak of, to teach anything about other terms."""


def is_answer_key(sheets: list[LabelSheet], verdicts: list[Verdict]) -> bool:
    """Whether the labels list the answers that are wanted for some terms, and do not judge a sample of pairs."""
    if not sheets or any(any(sheet.weight) for sheet in sheets):
        return False
    return all(verdict.yes for verdict in verdicts) and len({verdict.hyponym for verdict in verdicts}) >= FEWEST_TERMS


class LabelledAnswers:
    def __init__(self, classes: Classes, verdicts: list[Verdict]) -> None:
        self._width = classes.size
        self.terms = sorted({verdict.hyponym for verdict in verdicts})
        numbers = classes.numbers([verdict.hypernym for verdict in verdicts])
        self._classes_of: defaultdict[tuple[str, bool], set[int]] = defaultdict(set)
        for verdict, number in zip(verdicts, numbers.tolist(), strict=True):
            if number >= 0:
                self._classes_of[verdict.hyponym, verdict.yes].add(number)

    def confirmed(self, terms: list[str]) -> csr_array:
        """[terms, classes]"""
        rows, columns = self._cells(terms, yes=True)
        return csr_array((np.ones(len(rows)), (rows, columns)), (len(terms), self._width))

    def rejects(self, terms: list[str], row: np.ndarray, answer: np.ndarray) -> np.ndarray:
        """Whether each answer, for one of these terms, is rejected."""
        rows, columns = self._cells(terms, yes=False)
        return np.isin(row << 32 | answer, rows << 32 | columns)

    def _cells(self, terms: list[str], yes: bool) -> np.ndarray:
        cells = [(row, number) for row, term in enumerate(terms) for number in self._classes_of.get((term, yes), ())]
        return np.array(cells, np.int64).reshape(-1, 2).T
