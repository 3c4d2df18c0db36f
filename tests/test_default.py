"""The default method without labels."""

import logging
import random

import numpy as np
import pytest
import torch
from conftest import HAS_GPU
from graphs import as_table, counting_stages, edges_of, load_rows, random_rows, rows_of
from sklearn.metrics import average_precision_score

import gpu_transit as gt
from gpu_transit.compute.choosing import choose_device
from gpu_transit.scoring.default.default_scorer import DefaultScorer
from gpu_transit.scoring.default.factors import RANK, factors
from gpu_transit.scoring.default.signals import Signals
from gpu_transit.scoring.paper.triple_features import Features, feature_tables
from gpu_transit.taxonomy.queries import read_queries

ALL = 10**6
PAIR = ["hyponym", "hypernym"]
SCIENTISTS = ["einstein", "newton", "darwin", "zorblat", "bohr", "faraday"]
SCIENCE = [
    *((name, role, 5) for name in SCIENTISTS for role in ("physicist", "researcher", "thinker")),
    *((name, "scientist", 9) for name in SCIENTISTS if name != "zorblat"),
    *(
        (role, top, 6)
        for role in ("physicist", "researcher", "thinker")
        for top in ("scientist", "profession", "factor")
    ),
    *((job, "profession", 9) for job in ("law", "medicine", "teaching", "nursing")),
    *((thing, "factor", 3) for thing in ("weather", "price", "dog", "steel", "law")),
]


def scores_of(graph, pairs, **options):
    return gt.score(graph, as_table(pairs, PAIR), **options)["score"].to_pylist()


def test_a_name_is_a_scientist_and_no_profession_or_factor(device, caplog):
    with caplog.at_level(logging.INFO, "gpu_transit"):
        scientist, *others = scores_of(
            load_rows(SCIENCE, device), [("zorblat", c) for c in ("scientist", "profession", "factor")]
        )
    assert scientist > 0.5 > max(others)
    assert "vote is left out" in caplog.text


def test_a_score_depends_on_the_graph_and_the_pair_alone(device, default_model):
    rows, options = random_rows(5), {"model": default_model, "min_intermediates": 1, "stop_concepts": False}
    whole = gt.complete(load_rows(rows, device), top=ALL, **options).edges
    random.Random(1).shuffle(rows)
    small = load_rows(rows, device, 15_000)
    with counting_stages() as stages:
        assert gt.complete(small, top=30, **options).edges.equals(whole[:30])
    assert stages["candidates"] > 3
    for some in (whole[:1], whole[5::7]):
        assert scores_of(small, rows_of(some, *PAIR), model=default_model) == some["score"].to_pylist()

    on_cpu = scores_of(load_rows(rows, choose_device("cpu")), rows_of(whole, *PAIR), model=default_model)
    assert on_cpu == pytest.approx(whole["score"].to_pylist(), abs=0.02 if device.is_gpu and HAS_GPU else 0)


def test_threads_change_no_bit(default_model):
    before, results = torch.get_num_threads(), []
    try:
        for threads in (1, 5):
            torch.set_num_threads(threads)
            results.append(gt.complete(gt.EXAMPLE, model=default_model, top=ALL, min_intermediates=1).edges)
    finally:
        torch.set_num_threads(before)
    assert results[0].equals(results[1])


def test_the_unit_of_counting_does_not_matter(example):
    rows = [(*edge, count) for edge, count in edges_of(example).items()][::3]
    pairs = [row[:2] for row in rows[::20]]
    assert scores_of(as_table(rows), pairs) == pytest.approx(
        scores_of(as_table([(a, c, n * 256) for a, c, n in rows]), pairs), abs=1e-5
    )


def test_only_confident_edges_are_added_and_the_summary_says_prior(example, default_model):
    everything, added = (gt.complete(example, model=default_model, top=top) for top in (ALL, None))
    scores = everything.edges["score"].to_numpy()
    assert 0 <= scores.min() < DefaultScorer.threshold < scores.max() <= 1
    assert added.edges.equals(everything.edges[: (scores >= DefaultScorer.threshold).sum()])
    assert added.expected_precision == pytest.approx(scores[scores >= DefaultScorer.threshold].mean())
    assert "a prior" in str(added)
    assert len(gt.complete(example, model=default_model, threshold=0.3).edges) == (scores >= 0.3).sum()


def test_any_pair_gets_a_score(example, default_model, caplog):
    pairs = [("dog", "animal"), ("animal", "dog"), ("dog", "idea"), ("dog", "dog"), ("dog", "zzz"), ("", "dog")]
    with caplog.at_level(logging.INFO, "gpu_transit"):
        edge, backwards, unrelated, itself, unknown, empty = scores_of(example, pairs, model=default_model)
    assert edge > 0.7 > 0.2 > max(backwards, unrelated, unknown) >= min(backwards, unrelated, unknown) > 0
    assert itself == empty == 0
    assert "2 have an unknown term" in caplog.text


@pytest.mark.parametrize("rows", [[("a", "b", 1)], [("a", "b", 1), ("b", "c", 1)], [("a", "b", 1), ("b", "a", 1e90)]])
def test_the_smallest_graphs_give_numbers(device, rows):
    graph = load_rows(rows, device)
    assert all(0 <= score <= 1 for score in scores_of(graph, [("a", "b"), ("b", "a"), ("a", "c")]))
    assert len(gt.complete(graph, min_intermediates=1, top=5).edges) == (("b", "c", 1) in rows)


def test_hidden_terms_give_wordnet_no_say(example):
    a, c = example.numbers(["dog"]), example.numbers(["animal"])
    seen, blind = (
        Signals(Features(graph), a, None).table(a, c) for graph in (example, example.without_wordnet(["Dog", "animal"]))
    )
    for name in ("wordnet_own", "c_in_wordnet"):
        assert float(seen[name]) > 0 == float(blind[name])


def test_the_factors_capture_what_an_exact_svd_does():
    graph = gt.load(gt.EXAMPLE, device="cpu")
    matrix = graph.up.to_torch(feature_tables(graph).pmi[graph.up_edge].clamp(min=0)).to_dense()
    matrix = matrix[graph.up.lengths() > 1][:, graph.down.lengths() > 1]
    basis = factors(graph).basis[:-1]
    assert torch.allclose(basis.T @ basis, torch.eye(RANK), atol=1e-2)
    assert (matrix @ basis).square().sum() > 0.85 * torch.linalg.svdvals(matrix)[:RANK].square().sum()


def test_a_model_file_keeps_its_method(example, default_model, paper_model, tmp_path):
    default_model.save(tmp_path / "m")
    assert gt.complete(example, model=tmp_path / "m").edges.equals(gt.complete(example).edges)
    with pytest.raises(gt.InputError, match="trained for --method paper"):
        gt.complete(example, model=paper_model, method="default")


def test_quality_on_judged_pairs(hearst, data):
    judged = read_queries(data / "judged/pairs.tsv").table
    yes = np.array(judged["label"]) == "yes"
    for method, floor in (("paper", 0.35), ("default", 0.8)):
        assert average_precision_score(yes, gt.score(hearst, judged, method=method)["score"]) >= floor
