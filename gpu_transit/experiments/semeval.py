"""SemEval-2018 Task 9, hypernym discovery."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import pyarrow as pa

from gpu_transit.errors import InputError
from gpu_transit.experiments.findings import Findings
from gpu_transit.experiments.schema import OnTaxonomy
from gpu_transit.experiments.sweep import Sweep
from gpu_transit.files.source import Source
from gpu_transit.files.term_lists import read_terms
from gpu_transit.lexicon.terms import normalise
from gpu_transit.tasks.hypernyms.finder import Finder

ANSWERS = 15


@dataclass(frozen=True, kw_only=True)
class SemevalSettings(OnTaxonomy):
    terms: Path
    gold: Path
    vocabulary: Path
    finder: Literal["default", "freq", "filtered", "svm"] = "default"
    folds: int = 1
    """With 2 or more, each term is answered with the gold of the other folds as labels."""


def run_semeval(settings: SemevalSettings, sweep: Sweep) -> Findings:
    """The task's mean reciprocal rank, with the terms' own WordNet entries ignored."""
    asked = _normalised(read_terms(settings.terms))
    gold = _read_gold(settings.gold)
    if len(gold) != len(asked):
        raise InputError(f"{settings.gold} has {len(gold):,} lines for {len(asked):,} terms. Give the matching files.")
    if settings.folds > 1 and settings.finder != "default":
        raise InputError(f"The {settings.finder} finder cannot learn from lists of answers. Set folds to 1.")
    graph = sweep.graph(settings)
    answers: dict[str, list[str]] = {term: [] for term in asked}
    distinct = list(answers)
    for fold in range(settings.folds):
        held_out = distinct[fold :: settings.folds]
        labels = _as_labels(asked, gold, set(held_out)) if settings.folds > 1 else None
        finder = Finder(
            graph,
            finder=settings.finder,
            vocabulary=settings.vocabulary,
            wordnet=False,
            labels=labels,
            seed=settings.seed,
        )
        found = finder(held_out, ANSWERS)
        for term, answer in zip(found["hyponym"].to_pylist(), _normalised(found["hypernym"].to_pylist()), strict=True):
            answers[term].append(answer)
    ranks = [reciprocal_rank(answers[term], right) for term, right in zip(asked, gold, strict=True)]
    answered = [bool(answers[term]) for term in asked]
    figures: dict[str, list] = {
        "MRR": ranks,
        "MRR, odd lines": ranks[::2],
        "MRR, even lines": ranks[1::2] or ranks,
        "terms answered": answered,
    }
    return Findings({name: float(np.mean(values)) for name, values in figures.items()})


def _as_labels(asked: list[str], gold: list[set[str]], held_out: set[str]) -> pa.Table:
    lines = ((term, right) for term, right in zip(asked, gold, strict=True) if term not in held_out)
    rows = [{"hyponym": term, "hypernym": one, "label": "yes"} for term, right in lines for one in sorted(right)]
    return pa.Table.from_pylist(rows)


def reciprocal_rank(answers: list[str], gold: set[str]) -> float:
    """As in the task's scorer, a hit at rank r counts only if the term has at least r gold answers."""
    for rank, answer in enumerate(answers[: len(gold)], 1):
        if answer in gold:
            return 1 / rank
    return 0.0


def _read_gold(path: Path) -> list[set[str]]:
    with Source(path).text() as lines:
        return [set(_normalised(line.strip().split("\t"))) for line in lines if line.strip()]


def _normalised(terms: list[str]) -> list[str]:
    return normalise(pa.array(terms, pa.string())).to_pylist()
