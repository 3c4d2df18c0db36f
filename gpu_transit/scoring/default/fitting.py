"""Put a default model together: the shipped prior, the paper's forest, and what labels and a judge add."""

from dataclasses import replace
from itertools import compress

import numpy as np
import torch
from torch import Tensor

from gpu_transit.compute.rows import take, where
from gpu_transit.events import log, stage
from gpu_transit.labelling.labels import Labels
from gpu_transit.models.forest import Forest
from gpu_transit.models.language import Judge
from gpu_transit.models.model import Model
from gpu_transit.options import Method
from gpu_transit.scoring.default.declaring import Columns
from gpu_transit.scoring.default.parameters import JudgeWeights, Labelled, Learned, Parameters, spellings
from gpu_transit.scoring.default.posterior import fit_correction, sigmoid
from gpu_transit.scoring.default.prior import prior_digest, shipped_prior
from gpu_transit.scoring.default.signals import SIGNALS, Signals
from gpu_transit.scoring.default.weights import sample_pairs
from gpu_transit.scoring.paper.forests import TRIPLES, triple_forest
from gpu_transit.scoring.paper.triple_features import Features
from gpu_transit.scoring.paper.wordnet_labels import labelled_triples
from gpu_transit.taxonomy.graph import Taxonomy, graph_digest

_ENOUGH_TRIPLES = 100  # of each kind
_JUDGE_FLOOR = 0.15
_ANCHORS = 400
_ENOUGH_ANCHORS = 20
_JUDGE_NEWS = 0.5  # the share of what a judge knows that the signals do not
_JUDGE_VARIANCE = 0.25  # of the weight of a standardised logit, before labels
_DECIMALS = 6


def vote_forest(graph: Taxonomy, seed: int) -> Forest | None:
    if graph.blind_hyponyms:  # the vote reads a's senses
        return None
    positive, negative = labelled_triples(graph).counts()
    counts = f"{positive:,} positive and {negative:,} negative triples from WordNet"
    if min(positive, negative) < _ENOUGH_TRIPLES:
        log.info(f"{counts} are too few to train on, so the paper's vote is left out.")
        return None
    log.info(f"The paper's vote is trained on {counts}.")
    return triple_forest(graph, seed)


def train_default(
    graph: Taxonomy, forest: Forest | None, labels: Labels | None, judge: Judge | None, seed: int
) -> Model:
    parameters = Parameters(_weigh_judge(graph, forest, judge) if judge else None)
    if labels:
        parameters = _learn(graph, forest, parameters, labels, judge, seed)
    return Model(Method.DEFAULT.value, {TRIPLES: forest} if forest else {}, parameters.to_json())


def relearn(graph: Taxonomy, forest: Forest | None, stale: Parameters, judge: Judge | None, seed: int) -> Parameters:
    """Fit a model's labels to this version's prior. Those whose terms this graph lacks still decide their pairs."""
    stored = stale.labelled
    assert stored
    a, c = (graph.numbers(terms).cpu().numpy() for terms in (stored.hyponym, stored.hypernym))
    is_known = (a >= 0) & (c >= 0)
    unmatched = (*compress(stored.verdicts(), ~is_known), *stale.unmatched)
    if not is_known.any():
        return Parameters(stale.judge, unmatched=unmatched)
    yes, weight, population = (np.array(column)[is_known] for column in (stored.yes, stored.weight, stored.population))
    broad = tuple(compress(stored.broad, is_known))
    labels = Labels(a[is_known], c[is_known], yes, weight, population, broad, unmatched)
    fresh = _learn(graph, forest, stale, labels, judge, seed)
    assert fresh.labelled
    return replace(fresh, labelled=replace(fresh.labelled, graph=stored.graph))


def signals_of(graph: Taxonomy, forest: Forest | None, a: Tensor, c: Tensor) -> Columns:
    return Signals(Features(graph), a.unique(), forest).table(a, c)


def _weigh_judge(graph: Taxonomy, forest: Forest | None, judge: Judge) -> JudgeWeights:
    """How much a judge knows, without labels: regress its logit on the prior, over a seeded sample of chains.

    If the logit is normal around one mean for right pairs and another for wrong ones, the regression's ends are
    those means, and the log-likelihood ratio is linear. So a better model gets more say by itself.
    """
    a, c = sample_pairs(graph, 20 * _ANCHORS)
    prior = shipped_prior()(signals_of(graph, forest, a, c)).sigmoid()
    rows = where(prior >= _JUDGE_FLOOR / 3)[:_ANCHORS]
    logits = judge.logits(*(graph.phrases(take(end, rows)).to_pylist() for end in (a, c))).cpu().double().numpy()
    chance = take(prior, rows).cpu().numpy()
    if len(rows) < _ENOUGH_ANCHORS or not chance.std() or not logits.std():
        log.warning("The taxonomy has too few plausible pairs to weigh the judge by, so only labels can give it a say.")
        return JudgeWeights(judge.name, _JUDGE_FLOOR, 0, 0)
    gap, wrong = np.polyfit(chance, logits, 1)
    weight = _JUDGE_NEWS * max(gap, 0) / np.var(logits - gap * chance)
    return JudgeWeights(judge.name, _JUDGE_FLOOR, float(wrong + gap / 2), float(weight))


def _learn(
    graph: Taxonomy, forest: Forest | None, before: Parameters, labels: Labels, judge: Judge | None, seed: int
) -> Parameters:
    a, c = labels.ends(graph)
    columns = signals_of(graph, forest, a, c)
    signals = torch.stack([columns[name] for name in SIGNALS], 1).cpu().double().numpy()
    with stage("Learning from labels"):
        fit = fit_correction(graph, labels, shipped_prior()(columns).cpu().numpy(), signals, seed)

    held_out = fit.held_out
    weights = before.judge
    if judge and weights:
        opinion = weights.consult(judge, spellings(graph, a, c), torch.from_numpy(held_out).to(a.device)).cpu().numpy()
        weights = replace(weights, weight=_refit_weight(weights.weight, opinion, held_out, labels.yes))
        held_out = held_out + weights.weight * opinion

    labelled = Labelled(
        graph=graph_digest(graph),
        hyponym=graph.detail("term", a).to_pylist(),
        hypernym=graph.detail("term", c).to_pylist(),
        yes=labels.yes.tolist(),
        broad=list(labels.broad),
        weight=labels.weight.tolist(),
        population=labels.population.tolist(),
    )
    learned = Learned(
        prior=prior_digest(),
        slope=round(fit.slope, _DECIMALS),
        shift=round(fit.shift, _DECIMALS),
        bias=round(fit.bias, _DECIMALS),
        weights=dict(zip(SIGNALS, fit.weights.round(_DECIMALS).tolist(), strict=True)),
        pull=fit.pull.round(_DECIMALS).tolist(),
        spreads=fit.spreads.tolist(),
        held_out=sigmoid(held_out).round(_DECIMALS).tolist(),
    )
    return Parameters(weights, labelled, learned, labels.unmatched)


def _refit_weight(start: float, opinion: np.ndarray, odds: np.ndarray, yes: np.ndarray) -> float:
    """One logistic weight, drawn towards `start`."""
    if not opinion.any():
        return start
    stiffness = np.mean(opinion[opinion != 0] ** 2) / _JUDGE_VARIANCE
    weight = start
    for _ in range(30):
        gradient = opinion @ (yes - sigmoid(odds + weight * opinion)) - stiffness * (weight - start)
        weight += gradient / (opinion @ opinion / 4 + stiffness)
    return round(float(weight), _DECIMALS)
