"""SemEval-2018 Task 9, hypernym discovery."""

from pathlib import Path

import numpy as np
import pyarrow as pa

from gpu_transit.files.read import TableLike, read_terms
from gpu_transit.files.source import Source
from gpu_transit.finders.finder import Finder
from gpu_transit.lexicon.terms import normalise
from gpu_transit.taxonomy.graph import Taxonomy

ANSWERS = 15


def evaluate_semeval(
    source: Taxonomy | TableLike, terms: Path, gold: Path, vocabulary: Path, finder: str, seed: int
) -> dict[str, float]:
    """Mean reciprocal rank of the first right answer, and the share of terms with any. WordNet's are hidden."""
    asked = _normalised(read_terms(terms))
    with Source(gold).text() as lines:
        right = [set(_normalised(line.rstrip("\r\n").split("\t"))) for line in lines]
    table = Finder(source, finder=finder, vocabulary=vocabulary, wordnet=False, seed=seed)(asked, ANSWERS)
    answers: dict[str, list[str]] = {}
    for term, answer in zip(table["hyponym"].to_pylist(), table["hypernym"].to_pylist(), strict=True):
        answers.setdefault(term, []).append(answer)
    ranks = [
        next((1 / rank for rank, answer in enumerate(answers.get(term, []), 1) if answer in wanted), 0)
        for term, wanted in zip(asked, right, strict=True)
    ]
    return {"mrr": float(np.mean(ranks)), "answered": float(np.mean([term in answers for term in asked]))}


def _normalised(terms: list[str]) -> list[str]:
    return normalise(pa.array(terms, pa.string())).to_pylist()
