"""The hypernymy benchmarks, by the protocol of Roller, Kiela and Nickel (2018)."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.stats import spearmanr
from sklearn.metrics import average_precision_score

from gpu_transit.api import score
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


def evaluate_benchmark(graph: Taxonomy, path: Path, seed: int) -> float:
    """Average precision on the test fold or, for graded labels, Spearman's ρ on all nouns.

    The sets overlap WordNet, so all their terms' entries are hidden from labels and signals alike. A pair with an
    unknown term ranks last, or gets the median score if the labels are graded.
    """
    table = read_queries(path).table
    if "pos" in table.column_names:
        table = table.filter(pc.equal(table["pos"], "N"))
    blind = graph.without_wordnet(table["word1"].to_pylist() + table["word2"].to_pylist())
    scores = score(blind, table.select(["word1", "word2"]), seed=seed)["score"].to_numpy()
    known = ((graph.ids(table["word1"]) >= 0) & (graph.ids(table["word2"]) >= 0)).cpu().numpy()
    if "score" in table.column_names:
        return float(spearmanr(table["score"].cast(pa.float64()), np.where(known, scores, np.median(scores[known])))[0])
    test = pc.equal(table["fold"], "test").to_numpy()
    return float(
        average_precision_score(pc.equal(table["label"], "True").to_numpy()[test], np.where(known, scores, -1)[test])
    )
