"""The default method's signals and the labels' correction against the plain reference, on every device."""

import random
from functools import cache

import numpy as np
import pytest
import torch
from default_reference import DefaultGraph, corrected_odds
from graphs import as_table, load_rows, random_rows
from scipy.special import expit, logit
from test_paper import predict

import gpu_transit as gt
from gpu_transit.lexicon.stop import stop_concepts
from gpu_transit.scoring.default import default_scorer
from gpu_transit.scoring.default.declaring import Group
from gpu_transit.scoring.default.factors import factors
from gpu_transit.scoring.default.fitting import signals_of
from gpu_transit.scoring.default.prior import shipped_prior
from gpu_transit.scoring.default.signals import CHEAP, SIGNALS, names_in

ROWS = [
    *random_rows(4, terms=20, edges=90),
    *(("zorb dog", c, n) for c, n in (("dog", 3), ("animal", 1), ("person", 1))),
    *(("zorblat", "zorb dog", 2), ("quux", "zorblat", 1), ("tank", "person", 4), ("cook", "person", 2)),
]
TOLERANCES = {"words": 0.1, "c_broad": 0.04}  # a tie in the student's rounding may fall either way
TOLERANCES |= {"centre_cosine": 0.02, "c_coherence": 0.01}  # an edge's own part is taken from a centre in bytes


def reference_for(graph):
    slot, basis, *_ = (part.cpu().numpy() for part in factors(graph))
    vectors = dict(zip(graph.terms.to_pylist(), basis[slot].astype(float), strict=True))
    return DefaultGraph(ROWS, vectors, stop_concepts(True))


def ends(graph, pairs):
    return [graph.numbers(terms) for terms in zip(*pairs, strict=True)]


def test_every_signal_matches_the_reference(device, paper_model):
    graph = load_rows(ROWS, device)
    reference, forest = reference_for(graph), paper_model.forests["triples"]
    pairs = [(a, c) for a in reference.terms for c in reference.terms if a != c]
    pairs = [*random.Random(0).sample(pairs, 120), ("zorb dog", "dog"), ("quux", "zorb dog"), ("cook", "person")]
    vote = cache(lambda *triple: predict(forest, [reference.features(*triple)])[0])
    expected = [reference.signals(a, c, vote) for a, c in pairs]
    got = signals_of(graph, forest, *ends(graph, pairs))
    assert got.keys() == expected[0].keys() == SIGNALS.keys()
    for name, column in got.items():
        assert column.tolist() == pytest.approx([row[name] for row in expected], abs=TOLERANCES.get(name, 2e-3)), name
    assert [name for name, column in got.items() if not column.any()] == ["no_vote"]
    assert signals_of(graph, None, *ends(graph, pairs))["no_vote"].tolist() == [
        row["chained_once"] > 0 for row in expected
    ]


def test_the_shipped_prior_reads_the_declared_signals():
    for blend, declared in ((shipped_prior().screen, CHEAP), (shipped_prior().full, SIGNALS)):
        assert set(blend.reading.signals) == declared.keys() - {"legibility"}
        assert set(blend.blind.signals) == declared.keys() - set(names_in(Group.WORDS))


def test_the_prior_mixes_two_plain_networks_by_legibility():
    def plainly(network, columns):
        table = np.stack([columns[name] for name in network.signals], 1)
        inputs = np.clip((table - network.means) / network.spreads, -8, 8)
        units = np.maximum(inputs @ np.array(network.hidden).T + network.biases, 0) / 1024
        odds = network.bias + (inputs @ network.direct + units @ network.output) / 1024
        return logit(np.maximum(expit(odds) * network.ceiling, 1e-15))

    columns = dict(zip(SIGNALS, torch.rand(len(SIGNALS), 90, generator=torch.Generator().manual_seed(0)), strict=True))
    columns["legibility"] = share = torch.tensor([0, 0.3, 1] * 30)
    prior = shipped_prior().full
    expected = share.numpy() * plainly(prior.reading, columns) + (1 - share.numpy()) * plainly(prior.blind, columns)
    assert prior(columns).numpy() == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("sampled", [0, 25, 40])
def test_the_correction_matches_the_reference(sampled, monkeypatch):
    monkeypatch.setattr(default_scorer, "HOPELESS", 1e-12)
    graph, rng = gt.load(as_table(ROWS)), random.Random(sampled)
    reference = reference_for(graph)
    pairs = rng.sample(reference.candidates(1), 70)
    yes = np.array([rng.random() < 0.5 for _ in range(40)])
    is_sampled = np.arange(40) < sampled
    rows = [(*pair, bool(label), int(weight)) for pair, label, weight in zip(pairs, yes, is_sampled, strict=False)]
    labels = as_table(rows, ["hyponym", "hypernym", "label", "sampling_weight"])

    columns = signals_of(graph, None, *ends(graph, pairs))
    prior = shipped_prior().full(columns).cpu().numpy()
    signals = torch.stack(list(columns.values()), 1).cpu().double().numpy()
    expected = 1 / (1 + np.exp(-corrected_odds(reference, pairs, prior, signals, yes, is_sampled)))
    got = gt.score(graph, as_table(pairs, ["hyponym", "hypernym"]), labels=labels)["score"].to_numpy()
    assert got[:40].tolist() == yes.tolist()
    assert got[40:] == pytest.approx(expected, abs=2e-3)
    assert np.abs(got[40:] - 1 / (1 + np.exp(-prior[40:]))).max() > 0.1
