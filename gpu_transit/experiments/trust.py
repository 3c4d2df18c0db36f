"""The default method against the paper's: ranking, added edges, calibration, ablation and labels."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from sklearn.metrics import precision_recall_curve

from gpu_transit.experiments.findings import Cell, Findings, Plot, Series, Table, random_rows
from gpu_transit.experiments.labelled_sample import FOLDS, LabelledSample
from gpu_transit.experiments.schema import OnTaxonomy
from gpu_transit.experiments.sweep import Sweep
from gpu_transit.models.model import Model
from gpu_transit.tasks.complete import complete
from gpu_transit.tasks.train import train

_EDGES_SHOWN = 20
_LEGEND = {"default": "gpu-transit", "paper": "Liang et al."}


@dataclass(frozen=True, kw_only=True)
class TrustSettings(OnTaxonomy):
    judged: Path
    """A uniform sample of the candidates with three intermediates, labelled yes, broad, vague or no."""
    precision: float = 0.9
    label_counts: tuple[int, ...] = (100, 300, 1000)
    judge: str | None = None


def run_trust(settings: TrustSettings, sweep: Sweep) -> Findings:
    graph = sweep.graph(settings)
    sample = sweep.once(LabelledSample, graph, settings.judged, settings.seed)
    models = {method: train(graph, method=method, seed=settings.seed) for method in _LEGEND}
    scores = {method: sample.scores(model) for method, model in models.items()}

    without_labels = sample.ap(scores["default"])
    with_labels = sweep.once(LabelledSample.cross_validated_ap, sample)
    ranking: dict[str, Cell] = {
        "paper": sample.ap(scores["paper"]),
        "default": without_labels,
        "default, all labels": with_labels,
    }
    if settings.judge:
        model = train(graph, judge=settings.judge, seed=settings.seed)
        ranking["default, judge"] = sample.ap(sample.scores(model, settings.judge))
        ranking["default, all labels, judge"] = sample.cross_validated_ap(settings.judge)

    learning = sweep.once(LabelledSample.learning_curve, sample, settings.label_counts)
    in_nine_folds = len(sample.yes) * 9 // 10
    ranking_rows = [{"run": run, "AP": ap} for run, ap in ranking.items()]
    added_rows = [{"method": method, **sample.without_labels(model)} for method, model in models.items()]
    sections: dict[str, Table | Plot] = {
        "ranking": Table("Average precision", ranking_rows, "With labels, by ten folds."),
        "precision-recall": _precision_recall(sample, scores),
        "added": Table("Edges added without labels", added_rows, "Of the candidates with three intermediates."),
        "promise": _promise(sample, settings.precision),
        "labels": _learning(learning | {in_nine_folds: with_labels}, without_labels),
        "calibration": _calibration(sample, scores["default"]),
        "ablation": _ablation(sample, models["default"]),
        "sample": _added_edges(sample, models["default"]),
    }
    return Findings(ranking, sections)


def _precision_recall(sample: LabelledSample, scores: dict[str, np.ndarray]) -> Plot:
    curves = {}
    for method, its_scores in scores.items():
        precision, recall, _ = precision_recall_curve(sample.yes, its_scores)
        curves[_LEGEND[method]] = recall[:-1].tolist(), precision[:-1].tolist()  # the last point has no threshold
    return Plot("Without labels", "Recall", "Precision", {"": curves})


def _promise(sample: LabelledSample, precision: float) -> Table:
    note = f"Each of {FOLDS} folds is scored by a model and a threshold made without it."
    return Table(f"Asking for a precision of {precision:g}", [sample.promise(precision)], note)


def _learning(ap_by_labels: dict[int, float], without_labels: float) -> Plot:
    counts = sorted(ap_by_labels)
    series: Series = {
        "with labels": (counts, [ap_by_labels[count] for count in counts]),
        "without": ([counts[0], counts[-1]], [without_labels, without_labels]),
    }
    return Plot("Quality against the number of labels", "Labels", "Average precision", {"": series}, log_x=True)


def _calibration(sample: LabelledSample, scores: np.ndarray) -> Plot:
    series: Series = {"measured": sample.calibration(scores), "ideal": ([0, 1], [0, 1])}
    return Plot("Calibration without labels", "Score", "Share that is true", {"": series})


def _ablation(sample: LabelledSample, model: Model) -> Table:
    rows = [{"silenced": group, "AP": ap} for group, ap in sample.ablation(model).items()]
    return Table("Ablation", rows, "The other weights are not refitted.")


def _added_edges(sample: LabelledSample, model: Model) -> Table:
    added = complete(sample.graph, model=model).edges
    rows = random_rows(added, _EDGES_SHOWN, np.random.default_rng(sample.seed))
    return Table("Twenty added edges drawn at random", rows)
