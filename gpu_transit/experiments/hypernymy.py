"""The hypernymy benchmarks, by the protocol of Roller, Kiela and Nickel (2018)."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.stats import spearmanr
from sklearn.metrics import average_precision_score

from gpu_transit.errors import InputError
from gpu_transit.experiments.findings import Cell, Findings, Table
from gpu_transit.experiments.schema import OnTaxonomy
from gpu_transit.experiments.sweep import Sweep
from gpu_transit.lexicon.english import english
from gpu_transit.tasks.score import score
from gpu_transit.taxonomy.graph import Taxonomy
from gpu_transit.taxonomy.queries import read_queries

BENCHMARKS = {
    "BLESS": ("bless.tsv", 0.76),
    "EVALution": ("eval.tsv", 0.47),
    "LEDS": ("leds.tsv", 0.83),
    "Shwartz": ("shwartz.tsv", 0.40),
    "WBLESS": ("wbless.tsv", 0.96),
    "HyperLex": ("hyperlex_rnd.tsv", 0.53),
}
"""Each one's file, and the figure for their SVD of PPMI on the Hearst graph."""


class Scored(NamedTuple):
    """A benchmark's pairs, as the graph sees them."""

    scores: np.ndarray
    known: np.ndarray
    """Whether the graph has both words."""
    fold: np.ndarray
    """train, val or test."""


class Figures(NamedTuple):
    of_any_phrase: float
    of_known_terms: float
    """As for a model whose vocabulary is the graph's."""


@dataclass(frozen=True, kw_only=True)
class HypernymySettings(OnTaxonomy):
    benchmarks: Path
    """The `data` folder of Roller et al.'s hypernymysuite."""


def run_hypernymy(settings: HypernymySettings, sweep: Sweep) -> Findings:
    missing = [file for file, _ in BENCHMARKS.values() if not (settings.benchmarks / file).exists()]
    if missing:
        raise InputError(
            f"{settings.benchmarks} lacks {', '.join(missing)}. Name the folder that has all the benchmarks."
        )
    graph = sweep.graph(settings)
    headline: dict[str, Cell] = {}
    rows = []
    for name, (file, published) in BENCHMARKS.items():
        figures = evaluate_benchmark(graph, settings.benchmarks / file, settings.seed)
        headline[name] = figures.of_any_phrase
        rows.append(
            {
                "benchmark": name,
                "gpu-transit": figures.of_any_phrase,
                "held to the graph's terms": figures.of_known_terms,
                "SVD of PPMI, on the Hearst graph": published,
            }
        )
    note = (
        "On the test folds: Spearman's ρ for HyperLex, and average precision for the rest. "
        "The sets' terms are hidden from WordNet. The student has seen those terms, but none of the pairs."
    )
    return Findings(headline, {"benchmarks": Table("Against Roller et al. 2018", rows, note)})


def evaluate_benchmark(graph: Taxonomy, path: Path, seed: int) -> Figures:
    """hypernymysuite's figure for the nouns of the test fold."""
    table = read_queries(path).table
    if "pos" in table.column_names:
        table = table.filter(pc.equal(pc.utf8_lower(table["pos"]), "n"))
    scored = _score_pairs(graph, table, seed)
    views = scored._replace(known=np.ones_like(scored.known)), scored
    if "score" in table.column_names:
        grades = table["score"].cast(pa.float64()).to_numpy()
        return Figures(*(rank_correlation(view, grades) for view in views))
    yes = pc.equal(table["label"], "True").to_numpy()
    return Figures(*(average_precision(view, yes) for view in views))


def rank_correlation(scored: Scored, grades: np.ndarray) -> float:
    """Spearman's ρ on the test fold. An unknown pair gets the median score of the train fold's known pairs."""
    scores = np.where(scored.known, scored.scores, np.median(_known_scores(scored, "train")))
    tested = scored.fold == "test"
    return float(spearmanr(grades[tested], scores[tested]).statistic)


def average_precision(scored: Scored, yes: np.ndarray) -> float:
    """On the test fold. An unknown pair gets the least score of the val fold's known pairs."""
    scores = np.where(scored.known, scored.scores, _known_scores(scored, "val").min())
    tested = scored.fold == "test"
    return float(average_precision_score(yes[tested], scores[tested]))


def _known_scores(scored: Scored, fold: str) -> np.ndarray:
    scores = scored.scores[scored.known & (scored.fold == fold)]
    if not len(scores):
        raise InputError(
            f"The taxonomy has both words of no pair in a benchmark's {fold} fold, so the benchmark gives no figure. "
            "Use a larger taxonomy of English nouns."
        )
    return scores


def _score_pairs(graph: Taxonomy, table: pa.Table, seed: int) -> Scored:
    """The words as they are written decide what is known, and then their lemmas are scored."""
    hyponyms = pc.utf8_lower(table["word1"]).to_pylist()
    hypernyms = pc.utf8_lower(table["word2"]).to_pylist()
    known = (graph.numbers(hyponyms) >= 0) & (graph.numbers(hypernyms) >= 0)
    lemma = {word: _lemma(word) for word in hyponyms + hypernyms}
    pairs = {"hyponym": [lemma[word] for word in hyponyms], "hypernym": [lemma[word] for word in hypernyms]}
    # The sets overlap WordNet, so their terms' entries are hidden from labels and signals alike.
    blind = graph.without_wordnet([*lemma, *lemma.values()])
    scores = score(blind, pa.table(pairs), seed=seed)["score"].to_numpy()
    return Scored(scores, known.cpu().numpy(), table["fold"].to_numpy())


def _lemma(word: str) -> str:
    """Of the word and its singular, the shorter that WordNet has. So "dive" is not taken for the plural of "diva"."""
    nouns = filter(english().is_noun, [word, english().singular(word)])
    return min(nouns, key=len, default=word)
