"""Put a default model together: the shipped prior, the paper's forest, and what labels and a judge add."""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from gpu_transit.compute.rows import take, where
from gpu_transit.confidence.correction import fit_correction
from gpu_transit.confidence.labels import Labels
from gpu_transit.confidence.scorer import JudgeWeights, Learned, Linear, Parameters, Prior, fingerprint
from gpu_transit.confidence.signals import Signals
from gpu_transit.confidence.weights import sample_pairs
from gpu_transit.events import log, stage
from gpu_transit.models.forest import Forest
from gpu_transit.models.language import Judge
from gpu_transit.models.model import Model
from gpu_transit.taxonomy.graph import Taxonomy
from gpu_transit.transitivity.features import Features
from gpu_transit.transitivity.labels import labelled_triples
from gpu_transit.transitivity.paper import train_triple_forest

_ENOUGH_TRIPLES = 100  # of each kind
_JUDGE_FLOOR = 0.15
_ANCHORS = 400
_JUDGE_NEWS = 0.5  # the share of what a judge knows that the signals do not
_JUDGE_VARIANCE = 0.25  # of the weight of a standardised logit, before labels


def vote_forest(graph: Taxonomy, seed: int) -> Forest | None:
    labelled = labelled_triples(graph)
    positive, negative = int(labelled.holds.sum()), int((~labelled.holds).sum())
    counts = f"{positive:,} positive and {negative:,} negative triples from WordNet"
    if min(positive, negative) < _ENOUGH_TRIPLES:
        log.info(f"{counts} are too few to train on, so the paper's vote is left out.")
        return None
    log.info(f"The paper's vote is trained on {counts}.")
    return train_triple_forest(graph, seed)


def train_default(
    graph: Taxonomy, forest: Forest | None, labels: Labels | None, judge: Judge | None, seed: int
) -> Model:
    parameters = Parameters(Prior.shipped(), _weigh_judge(graph, forest, judge) if judge else None)
    if labels:
        parameters = _learn(graph, forest, parameters, labels, judge, seed)
    return Model("default", {"triples": forest} if forest else {}, parameters.to_json())


def _signals(graph: Taxonomy, forest: Forest | None, a: Tensor, c: Tensor) -> dict[str, Tensor]:
    return Signals(Features(graph), a.unique(), forest).table(a, c)


def _weigh_judge(graph: Taxonomy, forest: Forest | None, judge: Judge) -> JudgeWeights:
    """How much a judge knows, without labels: regress its logit on the prior, over a seeded sample of chains.

    If the logit is normal around one mean for right pairs and another for wrong ones, the regression's ends are
    those means, and the log-likelihood ratio is linear. So a better model gets more say by itself.
    """
    a, c = sample_pairs(graph, 20 * _ANCHORS)
    prior = Prior.shipped()(_signals(graph, forest, a, c)).sigmoid()
    rows = where(prior >= _JUDGE_FLOOR / 3)[:_ANCHORS]
    logits = judge.logits(*(graph.names(take(end, rows)).to_pylist() for end in (a, c))).cpu().double().numpy()
    chance = take(prior, rows).cpu().numpy()
    if len(rows) < 20 or not chance.std() or not logits.std():
        log.warning("The taxonomy has too few plausible pairs to weigh the judge by, so only labels can give it a say.")
        return JudgeWeights(judge.name, _JUDGE_FLOOR, 0, 0)
    gap, wrong = np.polyfit(chance, logits, 1)
    weight = _JUDGE_NEWS * max(gap, 0) / np.var(logits - gap * chance)
    return JudgeWeights(judge.name, _JUDGE_FLOOR, float(wrong + gap / 2), float(weight))


def _learn(
    graph: Taxonomy, forest: Forest | None, before: Parameters, labels: Labels, judge: Judge | None, seed: int
) -> Parameters:
    a, c = (torch.from_numpy(end).to(graph.device.torch) for end in (labels.a, labels.c))
    columns = _signals(graph, forest, a, c)
    signals = torch.stack([columns[name] for name in before.prior.signals()], 1).cpu().double().numpy()
    with stage("Learning from labels"):
        fit = fit_correction(graph, a, c, before.prior(columns).cpu().numpy(), signals, labels.yes, seed)
    held_out, judged = fit.held_out, before.judge
    if judge and judged:
        opinion = judged.consult(judge, graph, a, c, torch.from_numpy(held_out).to(a.device)).cpu().numpy()
        judged = replace(judged, weight=_refit_weight(judged.weight, opinion, held_out, labels.yes))
        held_out = held_out + judged.weight * opinion

    linear = Linear(round(fit.bias, 6), dict(zip(before.prior.signals(), fit.weights.round(6).tolist(), strict=True)))
    lists = labels.yes, labels.weight, fit.pull.round(6), (1 / (1 + np.exp(-held_out))).round(6)
    names = graph.names(a).to_pylist(), graph.names(c).to_pylist()
    learned = Learned(round(fit.slope, 6), linear, fingerprint(graph), *names, *(column.tolist() for column in lists))
    return Parameters(before.prior, judged, learned)


def _refit_weight(start: float, opinion: np.ndarray, odds: np.ndarray, yes: np.ndarray) -> float:
    """One logistic weight, drawn towards `start`."""
    if not opinion.any():
        return start
    weight, stiffness = start, np.mean(opinion[opinion != 0] ** 2) / _JUDGE_VARIANCE
    for _ in range(30):
        chance = 1 / (1 + np.exp(-odds - weight * opinion))
        weight += (opinion @ (yes - chance) - stiffness * (weight - start)) / (opinion @ opinion / 4 + stiffness)
    return round(float(weight), 6)
