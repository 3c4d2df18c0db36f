"""Which chains make a candidate, by the graph's size, and the cascade that scores them."""

import logging
from collections import Counter

import pyarrow as pa
import pytest
import torch
from graphs import load_rows, random_rows, rows_of
from reference import Graph

import gpu_transit as gt
from gpu_transit.pairs import reach
from gpu_transit.scoring.default import default_scorer
from gpu_transit.scoring.paper.triple_features import Features

PAIR = ["hyponym", "hypernym"]
EVERY = {"top": 10**6, "stop_concepts": False}
ROWS = [(a, c, count * 400 if number % 3 == 0 else count) for number, (a, c, count) in enumerate(random_rows(2))]


def scored(result):
    return dict(zip(rows_of(result.edges, *PAIR), result.edges["score"].to_pylist(), strict=True))


def credible(rows):
    counts = Graph(rows).n
    said = Counter()
    for (a, _), count in counts.items():
        said[a] += count
    return Graph([(a, c, count) for (a, c), count in counts.items() if count >= said[a] / 200])


@pytest.mark.parametrize(
    ("thinning", "minimum", "rule"),
    [(1, 1, "any chain of credible edges"), (2, 2, "needs 2 chains of credible"), (9, 3, "needs 3 chains of credible")],
)
def test_a_large_graph_follows_credible_edges_and_scores_alike(device, monkeypatch, caplog, thinning, minimum, rule):
    graph = load_rows(ROWS, device)
    with caplog.at_level(logging.INFO, "gpu_transit"):
        every = scored(gt.complete(graph, **EVERY))
        assert "any chain makes a candidate" in caplog.text
        monkeypatch.setattr(reach, "_AFFORDABLE_PER_EDGE", 0)
        monkeypatch.setattr(reach, "LEAST_AFFORDABLE", reach.credible_part(graph).chains() // thinning)
        fewer = scored(gt.complete(graph, **EVERY))
    assert rule in caplog.text
    expected = set(credible(ROWS).candidates(minimum))
    assert fewer == {pair: score for pair, score in every.items() if pair in expected}
    assert 0 < len(fewer) < len(every)
    assert scored(gt.complete(graph, min_intermediates=1, **EVERY)) == every

    left_out = next(pair for pair in every if pair not in fewer and len(Graph(ROWS).intermediates(*pair)) >= minimum)
    assert "it has too few" in gt.explain(graph, *left_out, stop_concepts=False, threshold=0).verdict
    assert "along credible edges" in str(gt.check(graph))


def test_labels_drawn_along_credible_edges_do_not_vouch_for_all(example, default_model, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(default_scorer, "affordable_reach", lambda graph: reach.Reach(1, only_credible=True))
        sheet = gt.sample(example, model=default_model, n=60).to_pydict()
        labels = gt.train(example, labels=pa.table(sheet | {"label": ["yes", "yes", "no"] * 20}))
        assert gt.complete(example, model=labels, threshold=0.3).measured_precision
    assert "along credible edges" in gt.complete(example, model=labels, threshold=0.3).why_unmeasured


def test_the_cascade_spares_most_pairs_and_loses_hardly_an_edge(example, default_model, monkeypatch):
    described, real = [], Features.compute
    monkeypatch.setattr(Features, "compute", lambda self, *ends: described.append(ends[0]) or real(self, *ends))
    result = gt.complete(example, model=default_model)
    assert len(torch.cat(described)) < result.triples * 0.6

    monkeypatch.setattr(default_scorer, "HOPELESS", 1e-12)
    in_full = scored(gt.complete(example, model=default_model))
    assert scored(result).items() <= in_full.items()
    assert result.added >= 0.99 * len(in_full)


def test_a_precision_keeps_to_the_candidates_that_were_sampled(example, default_model):
    sheet = gt.sample(example, model=default_model, n=200, min_intermediates=2).to_pydict()
    labels = pa.table(sheet | {"label": ["yes"] * 190 + ["no"] * 10})
    promised = gt.complete(example, labels=labels, precision=0.7)
    assert promised == gt.complete(example, labels=labels, precision=0.7, min_intermediates=2)
    assert promised.candidates < gt.complete(example, labels=labels).candidates
