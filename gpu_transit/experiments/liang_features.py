"""Liang et al.'s tables and figures that describe the features, and that need no classifier."""

import numpy as np
from scipy.stats import ranksums
from sklearn.metrics import mutual_info_score

from gpu_transit.compute.primitives import overlaps
from gpu_transit.experiments.findings import Cell, Plot, Table
from gpu_transit.experiments.folds import LabelledSet, best_features, chi_squared
from gpu_transit.experiments.liang_published import PAPER, PAPER_FEATURES, PAPER_MEANS, PAPER_SIM
from gpu_transit.pairs.candidates import Candidates
from gpu_transit.pairs.reach import Reach
from gpu_transit.scoring.paper.triple_features import FEATURES
from gpu_transit.taxonomy.graph import Taxonomy

_EXAMPLES = 3  # of each label
_FEATURES_PLOTTED = 3
_DECILES = np.linspace(0, 1, 11)[1:-1]
_PERCENTILES = np.linspace(0, 1, 101)


def direct_frequencies(graph: Taxonomy) -> Plot:
    candidates = Candidates(graph, Reach(1), graph.numbers([]))
    missing = sum(candidates.map(lambda triples: len(triples.a)))
    is_chained = overlaps(graph.device, graph.up, graph.hyponym, graph.down, graph.hypernym) > 0
    counts, pairs = graph.count[is_chained].ceil().unique(return_counts=True)
    x = [1, *(counts + 1).tolist()]
    y = [missing, *pairs.tolist()]
    title = "Figure 1: how often a → c was seen, given a → b → c"
    note = f"{missing:,} chained pairs have no edge and {int(pairs.sum()):,} have one. On Probase, 4.5e9 have none."
    return Plot(title, "1 + n(a, c)", "Pairs", {"": {"pairs": (x, y)}}, note, log_x=True, log_y=True)


def sim_examples(data: LabelledSet, seed: int) -> Table:
    order = np.random.default_rng(seed).permutation(len(data.yes))
    positive = order[data.yes[order]][:_EXAMPLES]
    negative = order[~data.yes[order]][:_EXAMPLES]
    rows = []
    for i in [*positive, *negative]:
        a, b, c = (terms[i] for terms in data.terms)
        rows.append(_sim_row(a, b, c, data.yes[i], float(data.column("sim")[i]), "here"))
    rows += [_sim_row(*example, PAPER) for example in PAPER_SIM]
    return Table("Table 1: examples of sim", rows)


def _sim_row(a: str, b: str, c: str, yes: bool, sim: float, measured: str) -> dict[str, Cell]:
    label = "positive" if yes else "negative"
    return {"triple": f"{a} → {b} → {c}", "label": label, "sim": sim, "measured": measured}


def means(data: LabelledSet) -> Table:
    rows = []
    for name, published in PAPER_MEANS.items():
        positive = data.column(name)[data.yes]
        negative = data.column(name)[~data.yes]
        p_value = float(ranksums(positive, negative).pvalue)
        rows.append(_means_row(name, "here", float(positive.mean()), float(negative.mean()), p_value))
        rows.append(_means_row(name, PAPER, *published, "< 2.2e-16"))
    return Table("Means of sib_r and sim, with Wilcoxon's rank-sum test", rows)


def _means_row(feature: str, measured: str, positive: float, negative: float, p_value: Cell) -> dict[str, Cell]:
    return {"feature": feature, "measured": measured, "positive": positive, "negative": negative, "p": p_value}


def ranking(data: LabelledSet) -> Table:
    chi = chi_squared(data.table, data.yes)
    rows = []
    for i in best_features(data.table, data.yes):
        paper_chi, paper_gain = PAPER_FEATURES[FEATURES[i]]
        row = {
            "feature": FEATURES[i],
            "χ²": float(chi[i]),
            "gain %": _information_gain(data.table[:, i], data.yes),
            f"χ², {PAPER}": paper_chi,
            f"gain %, {PAPER}": paper_gain,
        }
        rows.append(row)
    note = "χ² is on features scaled to [0, 1]; the gain is on ten quantile bins."
    return Table("Table 2: the features by χ²", rows, note)


def _information_gain(values: np.ndarray, yes: np.ndarray) -> float:
    """In percent of a bit."""
    cuts = np.unique(np.quantile(values, _DECILES))
    bins = np.digitize(values, cuts, right=True)
    return float(100 * mutual_info_score(yes, bins) / np.log(2))


def distributions(data: LabelledSet) -> Plot:
    panels = {}
    for i in best_features(data.table, data.yes)[:_FEATURES_PLOTTED]:
        values = data.table[:, i]
        panels[FEATURES[i]] = {"positive": _cumulative(values[data.yes]), "negative": _cumulative(values[~data.yes])}
    note = "On Probase they are sib_r, sc_b and sim."
    return Plot("Figure 4: the three best features", "Value", "Share of triples at or below", panels, note)


def _cumulative(values: np.ndarray) -> tuple[list[float], list[float]]:
    return np.quantile(values, _PERCENTILES).tolist(), _PERCENTILES.tolist()
