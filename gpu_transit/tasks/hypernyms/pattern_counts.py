"""The finders that go by pattern counts: HypernymFinder-freq, with and without its filter, and HypernymFinder-svm."""

from dataclasses import asdict

import numpy as np
import torch
from torch import Tensor

from gpu_transit.compute.exact import uniform
from gpu_transit.compute.rows import take, where
from gpu_transit.errors import InputError
from gpu_transit.events import log, stage
from gpu_transit.labelling.labels import Labels
from gpu_transit.lexicon.wordnet import wordnet
from gpu_transit.models.model import Model
from gpu_transit.models.svm import Svm, train_svm
from gpu_transit.taxonomy.graph import Taxonomy

SVM = "svm"
"""The method of a model that holds these machines."""
FEATURES = "count", "left", "right", "is_a", "determiner_share", "rank"

_TRAINING_ROWS = 3000
_ENOUGH = 10  # rows of each label, for a machine of its own


def by_frequency(graph: Taxonomy, filtered: bool) -> Tensor:
    """[edges] A probability that rises with the count, through the accuracies that the paper found at 1 and at 40.

    Filtered, a pair without one left and one right match comes after all that have both.
    """
    odds = (graph.count / graph.count.min()).log_() * 0.61 - 0.41
    if not filtered:
        return odds.sigmoid_()
    if not graph.pattern_evidence:
        raise InputError(
            f"{graph.name} has no left and right counts to filter by. Use the output of `extract`, or --finder freq."
        )
    both = (graph.evidence["left"] > 0) & (graph.evidence["right"] > 0)
    return (odds.sigmoid_() + both) * 0.5


def edge_features(graph: Taxonomy) -> dict[str, Tensor]:
    """[edges] Those of the six features that the graph has."""
    order = torch.argsort(-graph.count, stable=True)
    order = take(order, torch.argsort(take(graph.hyponym, order), stable=True))
    low, count = take(graph.hyponym, order), take(graph.count, order)
    place = torch.arange(len(order), device=order.device)
    is_new = torch.nn.functional.pad((low[1:] != low[:-1]) | (count[1:] != count[:-1]), (1, 0), value=True)
    first_of_its_count = (place * is_new).cummax(0).values
    rank = torch.empty_like(order).index_copy_(0, order, first_of_its_count - take(graph.up.offsets, low))
    columns = {"count": graph.count, "rank": rank.double(), **graph.pattern_evidence}
    return {
        name: columns[name] if name == "determiner_share" else columns[name].log1p()
        for name in FEATURES
        if name in columns
    }


def train_pattern_model(graph: Taxonomy, labels: Labels | None, seed: int) -> Model:
    """One machine for proper nouns and one for common ones, or one for both where there are too few labels."""
    features = edge_features(graph)
    if lacking := [name for name in FEATURES if name not in features]:
        log.warning(f"{graph.name} has no pattern counts, so the SVM lacks {', '.join(lacking)}.")
    edges, yes = _labelled_edges(graph, labels, seed)
    table = torch.stack([take(column, edges) for column in features.values()], 1).cpu().numpy()
    proper = _is_proper(graph)[edges].cpu().numpy()

    def fit(chosen: np.ndarray, enough: int) -> dict | None:
        rows = np.flatnonzero(chosen)[:_TRAINING_ROWS]
        if min(yes[rows].sum(), (~yes[rows]).sum()) < enough:
            return None
        return asdict(train_svm(graph.device, table[rows], yes[rows], seed))

    with stage("Training the SVM"):
        machines = {"proper": fit(proper, _ENOUGH), "common": fit(~proper, _ENOUGH)}
        if None in machines.values():
            if not (shared := fit(np.ones_like(proper), 3)):
                source = "The labels give" if labels else "WordNet gives"
                raise InputError(
                    f"{source} {yes.sum()} right and {(~yes).sum()} wrong edges of {graph.name}, and the SVM needs "
                    "three of each. Pass --labels for some of its edges, or use another finder."
                )
            machines = {nouns: machine or shared for nouns, machine in machines.items()}
    return Model(SVM, {}, {"features": list(features), **machines})


def by_svm(graph: Taxonomy, model: Model) -> Tensor:
    """[edges] The machine's probability."""
    features = edge_features(graph)
    proper = _is_proper(graph)
    try:
        if lacking := [name for name in model.parameters["features"] if name not in features]:
            raise InputError(f"{model.name} needs {', '.join(lacking)}, which {graph.name} lacks. Train an SVM on it.")
        table = torch.stack([features[name] for name in model.parameters["features"]], 1)
        chance = torch.empty_like(graph.count)
        for nouns, rows in (("proper", where(proper)), ("common", where(~proper))):
            if len(rows):
                chance[rows] = Svm(**model.parameters[nouns]).probability(graph.device, take(table, rows))
    except (KeyError, TypeError):
        raise InputError(f"{model.name} is damaged. Save it again with --save-model.") from None
    return chance


def _is_proper(graph: Taxonomy) -> Tensor:
    return graph.evidence["proper"] > 0 if graph.pattern_evidence else torch.zeros_like(graph.count, dtype=torch.bool)


def _labelled_edges(graph: Taxonomy, labels: Labels | None, seed: int) -> tuple[Tensor, np.ndarray]:
    """In a seeded order. WordNet labels the edges whose two terms it has: right if one lies under the other."""
    if labels:
        edges = graph.edge(*labels.ends(graph))
        order = take(where(edges >= 0), uniform(edges[edges >= 0], seed).argsort())
        return take(edges, order), labels.yes[order.cpu().numpy()]
    low, high = take(graph.lemma, graph.hyponym), take(graph.lemma, graph.hypernym)
    edges = where((low >= 0) & (high >= 0))
    edges = take(edges, uniform(edges, seed).argsort()[: 8 * _TRAINING_ROWS])
    return edges, wordnet().is_below(take(low, edges).cpu(), take(high, edges).cpu()).numpy()
