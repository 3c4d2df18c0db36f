"""Measures of a scorer on labelled pairs that nothing was fitted on."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from sklearn.metrics import average_precision_score

from gpu_transit.compute.rows import where
from gpu_transit.errors import InputError
from gpu_transit.events import stage
from gpu_transit.files.read import TableLike
from gpu_transit.labelling.label_sheets import WEIGHT, read_label_sheet
from gpu_transit.labelling.labels import sheet_terms
from gpu_transit.models.model import Model
from gpu_transit.scoring.default.declaring import Group
from gpu_transit.scoring.default.fitting import signals_of
from gpu_transit.scoring.default.parameters import Parameters
from gpu_transit.scoring.default.prior import shipped_prior
from gpu_transit.scoring.default.signals import names_in
from gpu_transit.scoring.paper.forests import TRIPLES
from gpu_transit.tasks.complete import complete
from gpu_transit.tasks.score import score
from gpu_transit.tasks.train import train
from gpu_transit.taxonomy.graph import Taxonomy

FOLDS = 5
MIN_INTERMEDIATES = 3
"""Of the candidates that methods are compared on."""

_LABELS = "yes", "broad", "vague", "no"
_CALIBRATION_CUTS = 0.05, 0.15, 0.3, 0.45, 0.6, 0.75, 0.9


class LabelledSample:
    """A uniform sample of a graph's candidates, labelled yes, broad, vague or no."""

    def __init__(self, graph: Taxonomy, source: TableLike, seed: int) -> None:
        sheet = read_label_sheet(source)
        if len(np.unique(sheet.weight)) > 1:
            raise InputError(
                f"{sheet.queries.sheet.name} is not a uniform sample: its rows differ in {WEIGHT}. "
                "Give pairs that were all drawn with the same chance."
            )
        self.graph = graph
        self.seed = seed
        self.labels = sheet.verdicts
        self.yes = sheet.is_true
        hyponyms, hypernyms = (_as_the_graph_spells(graph, cells) for cells in sheet.ends())
        weights = np.ones(len(self.yes))  # without them, no precision is measured on the labels
        self.table = pa.table({"hyponym": hyponyms, "hypernym": hypernyms, "label": self.labels, WEIGHT: weights})

    def scores(self, model: Model, judge: str | None = None) -> np.ndarray:
        return score(self.graph, self.table, model=model, judge=judge)["score"].to_numpy()

    def ap(self, scores: np.ndarray) -> float:
        return float(average_precision_score(self.yes, scores))

    def among(self, edges: pa.Table) -> np.ndarray:
        """Whether each labelled pair is one of these edges, which a command found on the graph."""
        added = set(_pairs(edges))
        return np.array([pair in added for pair in _pairs(self.table)])

    def verdicts(self, added: np.ndarray) -> dict[str, float]:
        """How many of the labelled pairs were added, and the share of each label among them."""
        labels = self.labels[added]
        shares = {label: float((labels == label).sum() / max(len(labels), 1)) for label in _LABELS}
        return {"judged": len(labels), "true": shares["yes"] + shares["broad"], **shares}

    def recall(self, added: np.ndarray) -> float:
        return float((added & self.yes).sum() / max(self.yes.sum(), 1))

    def without_labels(self, model: Model) -> dict[str, float | None]:
        result = complete(self.graph, model=model, min_intermediates=MIN_INTERMEDIATES)
        added = self.among(result.edges)
        return {
            "ap": self.ap(self.scores(model)),
            "added": len(result.edges),
            "marked broad": result.broad,
            "expected": result.expected_precision,
            **self.verdicts(added),
            "recall": self.recall(added),
        }

    def folds(self) -> np.ndarray:
        """Each row's fold. A model scores its own labels 1 or 0, so the rows of a repeated pair stay together."""
        numbers: dict[tuple[str, str], int] = {}
        pair_of_row = [numbers.setdefault(pair, len(numbers)) for pair in _pairs(self.table)]
        fold_of_pair = np.random.default_rng(self.seed).permutation(len(numbers)) % FOLDS
        return fold_of_pair[pair_of_row]

    def learning_curve(self, sizes: tuple[int, ...]) -> dict[int, float]:
        """AP of each fold's pairs, from that many labels of the other folds."""
        fold = self.folds()
        curve = {}
        with stage("Learning curve", len(sizes) * FOLDS) as advance:
            for size in sizes:
                scores = np.empty(len(fold))
                for number in range(FOLDS):
                    tested = fold == number
                    generator = np.random.default_rng([self.seed, number])
                    rows = generator.permutation(np.flatnonzero(~tested))[:size]
                    model = train(self.graph, labels=self.table.take(rows), seed=self.seed)
                    scores[tested] = self.scores(model)[tested]
                    advance(1)
                curve[len(rows)] = self.ap(scores)
        return curve

    def cross_validated_ap(self, judge: str | None = None) -> float:
        """From the held-out scores that training on all the labels makes anyway, in ten folds."""
        model = train(self.graph, labels=self.table, judge=judge, seed=self.seed)
        parameters = Parameters.of(model)
        assert parameters.labelled
        assert parameters.learned
        return float(average_precision_score(parameters.labelled.yes, parameters.learned.held_out))

    def promise(self, precision: float) -> dict[str, float]:
        """Train and choose the threshold without a fold, and see what is added of that fold."""
        fold = self.folds()
        added = np.zeros(len(fold), bool)
        estimates = []
        for number in range(FOLDS):
            tested = fold == number
            labels = self.table.filter(~tested)
            try:
                result = complete(
                    self.graph, labels=labels, precision=precision, min_intermediates=MIN_INTERMEDIATES, seed=self.seed
                )
            except InputError:  # the labels do not support it, so nothing is added
                continue
            added |= self.among(result.edges) & tested
            if measured := result.measured_precision:
                estimates.append((measured.precision, measured.low, measured.high))
        figures: dict[str, float] = {"refused": FOLDS - len(estimates)}
        if estimates:
            promised, low, high = np.mean(estimates, 0).tolist()
            figures |= {"promised": promised, "low": low, "high": high}
        return figures | self.verdicts(added) | {"recall": self.recall(added)}

    def ablation(self, model: Model) -> dict[str, float]:
        """AP of the full prior with each group of signals held at its mean, and the weights as they are."""
        a, c = (self.graph.numbers(self.table[end]) for end in ("hyponym", "hypernym"))
        known = where((a >= 0) & (c >= 0))
        columns = signals_of(self.graph, model.forests.get(TRIPLES), a[known], c[known])
        figures = {}
        for group in Group:
            means = {name: columns[name].mean().expand(len(known)) for name in names_in(group) if name in columns}
            odds = shipped_prior().full(columns | means).cpu().numpy()
            figures[group.value] = float(average_precision_score(self.yes[known.cpu().numpy()], odds))
        return figures

    def calibration(self, scores: np.ndarray) -> tuple[list[float], list[float]]:
        """The mean score, and the share that is true, in each band of scores that has a pair."""
        band = np.digitize(scores, _CALIBRATION_CUTS)
        bands = [band == number for number in np.unique(band)]
        mean_scores = [float(scores[rows].mean()) for rows in bands]
        yes_shares = [float(self.yes[rows].mean()) for rows in bands]
        return mean_scores, yes_shares


def _as_the_graph_spells(graph: Taxonomy, cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Normalised, and without a sheet's guard. A term that the graph lacks stays as it is written."""
    return pc.coalesce(graph.detail("term", sheet_terms(graph, cells)), cells)


def _pairs(table: pa.Table) -> list[tuple[str, str]]:
    return list(zip(table["hyponym"].to_pylist(), table["hypernym"].to_pylist(), strict=True))
