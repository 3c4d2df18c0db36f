"""Ritter et al.'s (2009) precision-recall curves, from a corpus and a file of labelled answers."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from gpu_transit.experiments.answer_sheets import (
    NOUN_KINDS,
    SHEET,
    Nouns,
    Pair,
    Verdicts,
    read_answer_sheet,
    write_answer_sheet,
)
from gpu_transit.experiments.findings import Cell, Findings, Plot, Table
from gpu_transit.experiments.schema import OnCorpus
from gpu_transit.experiments.sweep import Sweep
from gpu_transit.extraction.tokens import Tokens, read_tokens
from gpu_transit.options import Range
from gpu_transit.tasks.hypernyms import MOST_ANSWERS
from gpu_transit.tasks.hypernyms.finder import Finder
from gpu_transit.taxonomy.marks import TRUE_VERDICTS
from gpu_transit.threads import thread_count

_TAGS = {"proper": b"PL", "common": b"NS"}
_DRAWS_A_PHRASE = 20  # most draws repeat a phrase
_FINDERS = "freq", "filtered", "svm", "hmm", "default"
_FINDERS_WITHOUT_WORDNET = "freq", "filtered"
_COUNT_BINS = {"1": (0, 1), "2": (1, 2), "3 to 9": (2, 9), "10 to 39": (9, 39), "40 or more": (39, np.inf)}

# For proper nouns, and for common ones.
_PAPER_RECALL = {"WordNet": (0.17, 0.64), "filtered": (0.32, 0.67), "svm": (0.37, 0.70)}
_PAPER_ACCURACY = {"1": (0.49, 0.30), "40 or more": (0.87, 0.86)}

Curve = tuple[list[float], list[float]]
"""Recall and precision at each threshold."""


class Answer(NamedTuple):
    hyponym: str
    hypernym: str
    score: float
    source: str

    @property
    def pair(self) -> Pair:
        return self.hyponym, self.hypernym

    @property
    def is_from_wordnet(self) -> bool:
        return self.source == "wordnet"


@dataclass(frozen=True, kw_only=True)
class RitterSettings(OnCorpus):
    answers: Path | None = None
    """`hyponym, hypernym, nouns, label`. Without it, the run draws phrases and writes a sheet to label."""
    phrases: int = 200
    """Of each kind, if they are drawn."""
    k: int = field(default=5, metadata={"range": Range(1, MOST_ANSWERS)})
    precision: float = 0.9


def run_ritter(settings: RitterSettings, sweep: Sweep) -> Findings:
    nouns, verdicts = _questions(settings, sweep)
    answers = {finder: _ask(settings, sweep, finder, nouns, wordnet=True) for finder in _FINDERS}
    from_wordnet = [answer for answer in answers["freq"] if answer.is_from_wordnet]
    answers = {"WordNet": from_wordnet, **answers}
    alone = {finder: _ask(settings, sweep, finder, nouns, wordnet=False) for finder in _FINDERS_WITHOUT_WORDNET}
    answered = {answer.pair for found in [*answers.values(), *alone.values()] for answer in found}
    unlabelled = write_answer_sheet(sweep.folder, nouns, verdicts, answered)

    right = {pair for pair, label in verdicts.items() if label in TRUE_VERDICTS}
    phrases = {kind: {phrase for phrase in nouns if nouns[phrase] == kind} for kind in NOUN_KINDS}
    curves = {kind: _curves(answers, right, phrases[kind]) for kind in NOUN_KINDS}
    headline: dict[str, Cell] = {}
    rows = []
    for name in answers:
        recall = {kind: recall_at(*curves[kind][name], settings.precision) for kind in NOUN_KINDS}
        headline |= {f"{name}, {kind}": recall[kind] for kind in NOUN_KINDS}
        rows.append({"finder": name, **recall, **_paper_columns(_PAPER_RECALL.get(name))})

    edges, _ = sweep.extracted(settings)
    note = _recall_note(phrases, unlabelled, _share_right(from_wordnet, right) or 0)
    paper_alone = "The paper: 0.11 and 0.23 at precision 0.9."
    sections: dict[str, Table | Plot] = {
        "recall": Table(f"Recall at precision {settings.precision:g}", rows, note),
        "figure-3": _plot("Figure 3: frequency, without WordNet", _curves(alone, right, set(nouns)), paper_alone),
        "figure-4": _plot("Figure 4: proper nouns", curves["proper"]),
        "figure-5": _plot("Figure 5: common nouns", curves["common"]),
        "frequency": _accuracy_by_frequency(edges, alone["freq"], right, phrases),
    }
    return Findings(headline, sections)


def curve(answers: list[Answer], right: set[Pair], phrases: set[str]) -> Curve:
    """Equal scores are taken together. As in the paper, WordNet's answers come first and count as right."""

    def threshold(answer: Answer) -> float:
        return np.inf if answer.is_from_wordnet else answer.score

    ranked = sorted((answer for answer in answers if answer.hyponym in phrases), key=threshold, reverse=True)
    covered = set()
    hits = 0
    recall = {}
    precision = {}
    for given, answer in enumerate(ranked, 1):
        if answer.is_from_wordnet or answer.pair in right:
            covered.add(answer.hyponym)
            hits += 1
        recall[threshold(answer)] = len(covered) / len(phrases)
        precision[threshold(answer)] = hits / given
    return list(recall.values()), list(precision.values())


def recall_at(recalls: list[float], precisions: list[float], precision: float) -> float:
    precise_enough = [recall for recall, reached in zip(recalls, precisions, strict=True) if reached >= precision]
    return max(precise_enough, default=0.0)


def _questions(settings: RitterSettings, sweep: Sweep) -> tuple[Nouns, Verdicts]:
    if settings.answers:
        return read_answer_sheet(settings.answers, settings.keep_case)
    return _draw_phrases(_tokens(settings, sweep), settings.phrases, settings.seed), {}


def _tokens(settings: RitterSettings, sweep: Sweep) -> Tokens:
    return sweep.once(read_tokens, settings.corpus, settings.text_field, settings.keep_case, thread_count())


def _draw_phrases(tokens: Tokens, count: int, seed: int) -> Nouns:
    """Occurrences at random, so that a frequent phrase is the likelier."""
    generator = np.random.default_rng(seed)
    nouns: Nouns = {}
    for kind, tags in _TAGS.items():
        occurrences = tokens.ids[np.isin(tokens.tags, list(tags))]
        drawn = generator.permutation(occurrences)[: _DRAWS_A_PHRASE * count]
        distinct = dict.fromkeys(tokens.spellings.take(drawn).to_pylist())
        usable = [phrase for phrase in distinct if len(phrase) > 1 and phrase not in nouns]
        nouns |= dict.fromkeys(usable[:count], kind)
    return nouns


def _ask(settings: RitterSettings, sweep: Sweep, name: str, nouns: Nouns, wordnet: bool) -> list[Answer]:
    _, graph = sweep.extracted(settings)
    corpus = _tokens(settings, sweep) if name == "hmm" else None
    finder = sweep.once(Finder, graph, finder=name, corpus=corpus, wordnet=wordnet, seed=settings.seed)
    table = finder(nouns, settings.k).select(Answer._fields)
    return [Answer(**row) for row in table.to_pylist()]


def _curves(answers: dict[str, list[Answer]], right: set[Pair], phrases: set[str]) -> dict[str, Curve]:
    return {finder: curve(found, right, phrases) for finder, found in answers.items()}


def _plot(title: str, curves: dict[str, Curve], note: str = "") -> Plot:
    return Plot(title, "Recall", "Precision", {"": curves}, note)


def _share_right(answers: list[Answer], right: set[Pair]) -> float | None:
    if not answers:
        return None
    return sum(answer.pair in right for answer in answers) / len(answers)


def _paper_columns(figures: tuple[float, float] | None) -> dict[str, Cell]:
    proper, common = figures or (None, None)
    return {"proper, paper": proper, "common, paper": common}


def _recall_note(phrases: dict[str, set[str]], unlabelled: int, wordnet_right: float) -> str:
    return (
        f"{len(phrases['proper'])} proper and {len(phrases['common'])} common phrases. Recall is the share of them "
        f"with a right answer. A vague answer is wrong, and so are the {unlabelled:,} that {SHEET} leaves blank. "
        f"WordNet's count as right, as in the paper; {wordnet_right:.0%} of them were labelled so. "
        "The paper's figures are at precision 0.9, from 117M web pages."
    )


def _accuracy_by_frequency(
    edges: pa.Table, answers: list[Answer], right: set[Pair], phrases: dict[str, set[str]]
) -> Table:
    pairs = zip(edges["hyponym"].to_pylist(), edges["hypernym"].to_pylist(), strict=True)
    counts = dict(zip(pairs, edges["count"].to_pylist(), strict=True))
    rows = []
    for name, (low, high) in _COUNT_BINS.items():
        inside = [answer for answer in answers if low < counts.get(answer.pair, 0) <= high]
        row: dict[str, Cell] = {"sentences": name, "answers": len(inside)}
        for kind in NOUN_KINDS:
            row[kind] = _share_right([answer for answer in inside if answer.hyponym in phrases[kind]], right)
        rows.append(row | _paper_columns(_PAPER_ACCURACY.get(name)))
    return Table("Accuracy by frequency", rows)
