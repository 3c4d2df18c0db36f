"""A curated taxonomy's edges are facts, and only what is inferred across them is scored."""

import logging
import random

import networkx
import pytest
import torch
from graphs import as_table, load_rows, random_rows, rows_of, with_blocks

import gpu_transit as gt
from gpu_transit.pairs.routes import shortest_routes
from gpu_transit.taxonomy.load import load_on

PAIR = ["hyponym", "hypernym"]
TREE = [
    *[("poodle", "dog"), ("dog", "mammal"), ("mammal", "animal"), ("zorblat", "dog"), ("sparrow", "bird")],
    *[("bird", "animal"), ("einstein", "scientist"), ("darwin", "scientist"), ("scientist", "profession")],
]


@pytest.mark.parametrize(
    ("table", "options", "kind"),
    [
        (as_table(TREE, PAIR), {}, "curated, by its shape"),
        (as_table([(*edge, 1) for edge in TREE]), {}, "curated, by its shape"),
        (as_table([(*edge, 2) for edge in TREE]), {}, "mined, by its counts"),
        (as_table([*TREE, ("dog", "poodle")], PAIR), {}, "mined, by its cycles"),
        (as_table([("a", "b"), ("a", "c"), ("a", "d")], PAIR), {}, "mined, by its many parents"),
        (as_table([("a", "b"), ("a", "c"), ("a", "d")], ["id", "parent_id"]), {}, "curated, by its format"),
        (as_table(TREE, PAIR), {"curated": False}, "mined, as you asked"),
        (as_table(random_rows(0)), {"curated": True}, "curated, as you asked"),
    ],
)
def test_the_run_says_which_kind_it_assumed(caplog, table, options, kind):
    with caplog.at_level(logging.INFO, "gpu_transit"):
        report = gt.check(table, **options)
    assert f"taken to be {kind}" in caplog.text
    assert report.kind["curated"] == kind.startswith("curated")


def test_edges_hold_and_drift_is_still_caught(device):
    graph = load_on(as_table(TREE, PAIR), device)
    assert set(gt.score(graph, as_table(TREE, PAIR))["score"].to_pylist()) == {1}
    result = gt.complete(graph)
    assert set(rows_of(result.edges, *PAIR)) >= {("poodle", "mammal"), ("dog", "animal"), ("sparrow", "animal")}
    assert "profession" not in result.edges["hypernym"].to_pylist()
    assert rows_of(result.weak_edges, *PAIR, "rejected", "inferences")[0] == ("scientist", "profession", 2, 2)

    found = gt.ancestors(graph, "zorblat", threshold=0.5)
    assert rows_of(found, "hypernym", "steps")[0] == ("dog", 1)
    assert "zorblat → dog → mammal → animal" in found["path"].to_pylist()
    assert gt.score(graph, found)["score"] == found["score"]
    assert gt.explain(graph, "einstein", "profession").reasons[0].signal == "words"


def test_a_label_overrules_an_edge():
    labels = as_table([("dog", "mammal", "no")], [*PAIR, "label"])
    assert gt.ancestors(as_table(TREE, PAIR), "dog", labels=labels).num_rows == 0


def test_a_score_does_not_depend_on_the_other_pairs():
    graph = gt.load(as_table(random_rows(1, edges=40)), curated=True)
    terms = graph.terms.to_pylist()
    pairs = as_table([(a, c) for a in terms for c in terms], PAIR)
    assert gt.score(with_blocks(graph, 50_000), pairs) == gt.score(graph, pairs)


@pytest.mark.parametrize("seed", range(3))
def test_routes_are_shortest_paths(device, seed):
    graph = load_rows(random_rows(seed, edges=35), device)
    ends = list(zip(graph.hyponym.tolist(), graph.hypernym.tolist(), strict=True))
    plain = networkx.DiGraph(ends)
    pairs = random.Random(seed).sample([(a, c) for a in plain for c in plain], 150)
    routes = shortest_routes(graph, *torch.tensor(pairs).T.contiguous().to(device.torch))
    taken = list(zip(routes.pair.tolist(), routes.edge.tolist(), strict=True))
    for row, ((a, c), steps) in enumerate(zip(pairs, routes.steps.tolist(), strict=True)):
        assert steps == networkx.shortest_path_length(plain, a).get(c, 0)
        path = networkx.DiGraph([ends[edge] for pair, edge in taken if pair == row])
        assert len(path.edges) == steps
        assert not steps or networkx.has_path(path, a, c)


@pytest.mark.slow
def test_published_taxonomies_keep_their_edges(data):
    found = gt.ancestors(data / "curated/disease-ontology-cancer.owl.gz", "glioblastoma")
    assert (
        len(found) == len(gt.ancestors(data / "curated/disease-ontology-cancer.obo.gz", "DOID:3068", threshold=0)) > 0
    )
    wikidata = gt.load(data / "curated/wikidata-subclasses.tsv.gz", names=data / "curated/wikidata-labels.tsv.gz")
    assert ("electrical conductor", "musician") not in rows_of(gt.complete(wikidata, threshold=0).edges, *PAIR)
