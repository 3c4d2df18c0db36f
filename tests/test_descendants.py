"""`ancestors` and `descendants`, against a plain reference and against each other."""

import logging
import random
from dataclasses import replace
from itertools import pairwise

import networkx
import pytest
import torch
from graphs import as_cleaned, as_table, counting_stages, edges_of, load_rows, random_rows, rows_of, with_blocks
from reference import Graph

import gpu_transit as gt
from gpu_transit.pairs.key_map import ABSENT, KeyMap
from gpu_transit.taxonomy.load import load_on

PAIR = ["hyponym", "hypernym"]
PETS = [
    *[("poodle", "dog", 0.99), ("pug", "dog", 0.8), ("dog", "mammal", 0.95), ("cat", "mammal", 0.97)],
    *[("mammal", "animal", 0.9), ("bird", "animal", 0.98), ("poodle", "animal", 0.6)],
]


def rejecting(*pairs):
    return as_table([(a, c, "no") for a, c in pairs], [*PAIR, "label"])


def by_pair(table, *columns):
    return {(a, c): tuple(rest) for a, c, *rest in rows_of(table, *PAIR, *columns)}


def scores_of(graph, **options):
    terms = graph.terms.to_pylist()
    pairs = as_table([(a, c) for a in terms for c in terms if a != c], PAIR)
    return {pair: score for pair, (score,) in by_pair(gt.score(graph, pairs, **options), "score").items()}


def plain_paths(edges, holds):
    """By pair, every path whose edges hold, and whose terms hold against both of its ends."""
    plain = networkx.DiGraph([edge for edge in edges if edge in holds])
    paths = {}
    for a in plain:
        for path in networkx.all_simple_paths(plain, a, set(plain) - {a}):
            c = path[-1]
            if (a, c) in holds and all((a, b) in holds and (b, c) in holds for b in path[1:-1]):
                paths.setdefault((a, c), []).append(path)
    return paths


def both_ways(graph, **options):
    terms = graph.terms.to_pylist()
    return gt.ancestors(graph, terms, **options), gt.descendants(graph, terms, **options)


def assert_shortest_of(paths, table):
    found = by_pair(table, "steps", "path")
    assert found.keys() == paths.keys()
    for pair, (steps, path) in found.items():
        assert path.split(" → ") in paths[pair]
        assert steps == min(map(len, paths[pair])) - 1


def runs_backwards(reference, plain, a, c):
    if plain.has_edge(a, c):
        return (a, c) in reference.strays
    if set(plain[a]) & set(plain.pred[c]):
        return not reference.follows_direction(a, c)
    return plain.has_edge(c, a) or bool(set(plain[c]) & set(plain.pred[a]))


@pytest.mark.parametrize("seed", range(2))
def test_a_mined_graph_matches_the_reference_both_ways(device, default_model, seed):
    rows = random_rows(seed, edges=45)
    graph = load_rows(rows, device)
    reference, plain = Graph(rows), networkx.DiGraph(list(edges_of(graph)))
    scores = scores_of(graph, model=default_model)
    scores |= {pair: 0 for pair in scores if runs_backwards(reference, plain, *pair)}
    low = sorted(filter(None, scores.values()))[len(scores) // 10]
    for threshold in (0, low):
        paths = plain_paths(plain.edges, {pair for pair, score in scores.items() if score >= threshold})
        for table in both_ways(graph, threshold=threshold, model=default_model):
            assert_shortest_of(paths, table)
            assert by_pair(table, "score") == {pair: (scores[pair],) for pair in paths}
            assert max(table["steps"].to_pylist()) > 2


def test_each_question_is_the_others_mirror(example, default_model):
    up, down = both_ways(example, model=default_model)
    assert by_pair(up, "score", "steps") == by_pair(down, "score", "steps")
    assert max(up["steps"].to_pylist()) > 3


@pytest.mark.parametrize("seed", range(3))
def test_a_cleaned_taxonomy_gives_the_weakest_edge_of_the_best_path(device, seed):
    rng = random.Random(seed)
    chances = {tuple(sorted(rng.sample("abcdefghijklmn", 2))): rng.randint(5, 10) / 10 for _ in range(30)}
    graph = load_on(as_cleaned([(*edge, chance) for edge, chance in chances.items()]), device)
    pairs = set(networkx.transitive_closure(networkx.DiGraph(list(chances))).edges)

    def weakest(path):
        return min(map(chances.get, pairwise(path)))

    for rejected in ([], rng.sample(sorted(pairs), 6)):
        paths = plain_paths(chances, pairs - set(rejected))
        best = {pair: max(map(weakest, ways)) for pair, ways in paths.items()}
        strongest = {pair: [way for way in ways if weakest(way) == best[pair]] for pair, ways in paths.items()}
        with counting_stages() as stages:
            tables = both_ways(graph, labels=rejecting(*rejected) if rejected else None)
        assert rejected or "Profiling concepts" not in stages
        for table in tables:
            assert_shortest_of(strongest, table)
            assert by_pair(table, "score") == {pair: (score,) for pair, score in best.items()}


def test_a_cleaned_taxonomy_takes_a_threshold():
    found = gt.descendants(as_cleaned(PETS), "mammal", threshold=0.96)
    assert rows_of(found, "hyponym", "score") == [("cat", 0.97)]


def test_a_curated_taxonomy_lists_what_can_be_reached_and_scores_enough(device, default_model):
    graph = replace(load_rows(random_rows(3, edges=35), device), is_curated=True)
    plain = networkx.DiGraph(list(edges_of(graph)))
    scores = scores_of(graph, model=default_model)
    expected = {
        (a, c): (scores[a, c], steps)
        for a, lengths in networkx.shortest_path_length(plain)
        for c, steps in lengths.items()
        if steps and scores[a, c] >= 0.7
    }
    for table in both_ways(graph, model=default_model):
        assert by_pair(table, "score", "steps") == expected


@pytest.mark.parametrize("ask", [gt.ancestors, gt.descendants])
def test_an_answer_depends_on_neither_the_other_terms_nor_the_blocks(default_model, ask):
    graph = gt.load(as_table(random_rows(4, edges=50)))
    options = {"threshold": 0.02, "model": default_model}
    terms = random.Random(0).sample(graph.terms.to_pylist(), 8)
    alone = [ask(graph, term, **options).to_pylist() for term in terms]
    together = ask(graph, terms, **options)
    assert together.to_pylist() == [row for rows in alone for row in rows] != []
    assert ask(with_blocks(graph, 2000), terms, **options) == together
    for rows in alone:
        assert rows == sorted(rows, key=lambda row: (-row["score"], row["steps"]))


def test_unknown_terms_among_many_are_counted(tmp_path, caplog):
    graph = gt.load(as_cleaned(PETS))
    (tmp_path / "terms.txt").write_text("Mammal\ndog\n" + "".join(f"x{i}\n" for i in range(7)))
    found = gt.descendants(graph, "dog", terms_file=tmp_path / "terms.txt")
    assert found["hypernym"].to_pylist() == ["dog"] * 2 + ["mammal"] * 4
    assert "lacks 7 of the 9 terms: 'x0', 'x1', 'x2', 'x3', 'x4' and 2 more." in caplog.text
    with pytest.raises(gt.InputError, match="None of the 2 terms"):
        gt.ancestors(graph, ["x", "y"])
    with pytest.raises(gt.InputError, match="nothing to ask"):
        gt.descendants(graph, [])


def test_other_senses_are_named(caplog):
    graph = gt.load(as_cleaned([("apple", "fruit", 0.9), ("apple (company)", "company", 0.9)]))
    assert gt.ancestors(graph, "apple (company)")["hypernym"].to_pylist() == ["company"]
    assert "Other senses" not in caplog.text
    assert gt.ancestors(graph, "Apple")["hypernym"].to_pylist() == ["fruit"]
    assert "'apple (company)'" in caplog.text


def test_the_summary_names_the_drift(caplog):
    rows = [("einstein", "scientist", 9), ("scientist", "profession", 9)]
    with caplog.at_level(logging.INFO, "gpu_transit"):
        found = gt.ancestors(as_table(rows), "einstein", curated=True)
    assert found["hypernym"].to_pylist() == ["scientist"]
    assert "einstein: 1 ancestor at 0.7 or more; 1 score less, such as profession (0." in caplog.text


def test_ancestors_stop_where_the_meaning_drifts(hearst):
    found = gt.ancestors(hearst, "einstein")["hypernym"].to_pylist()
    assert {"scientist", "person"} <= set(found)
    assert "profession" not in found


@pytest.mark.parametrize(
    ("typed", "meant"), [("anmial", "animal"), ("Dogs", "dog"), ("musical comdey", "musical comedy")]
)
def test_a_mistyped_term_gets_the_nearest(example, typed, meant):
    with pytest.raises(gt.InputError, match=f"The nearest are '{meant}'"):
        gt.ancestors(example, typed)


def test_a_cycle_ends():
    cycle = as_table([("a", "b", 1), ("b", "a", 1)])
    assert gt.ancestors(cycle, "a", threshold=0)["hypernym"].to_pylist() == ["b"]
    assert not gt.complete(cycle, top=5).edges
    with pytest.raises(gt.InputError, match="not a term"):
        gt.ancestors(cycle, "")


def test_ancestors_leave_out_what_the_labels_reject():
    graph = gt.load(as_table([("poodle", "dog", 5), ("dog", "mammal", 5), ("mammal", "animal", 5)]))
    for rejected, rest in (("animal", ["dog", "mammal"]), ("mammal", ["dog"]), ("dog", [])):
        labels = as_table([("poodle", rejected, "no")], ["hyponym", "hypernym", "label"])
        assert sorted(gt.ancestors(graph, "poodle", threshold=0, labels=labels)["hypernym"].to_pylist()) == rest


@pytest.mark.parametrize("threshold", [0, 1e-6])
def test_a_deep_graph_is_searched_in_a_few_passes_and_its_paths_stay_short(threshold):
    graph = gt.load(as_table([(f"x{i}", f"x{i + 1}", 2) for i in range(1000)]))
    with counting_stages() as stages:
        up = dict(rows_of(gt.ancestors(graph, "x0", threshold=threshold), "steps", "path"))
        down = dict(rows_of(gt.descendants(graph, "x1000", threshold=threshold), "steps", "path"))
    assert sorted(up) == sorted(down) == list(range(1, 1001))
    assert stages["describing terms"] < 150
    assert up[30] == " → ".join(f"x{i}" for i in range(31))
    assert up[31] == " → ".join(["x0", "x1", "…", *(f"x{i}" for i in range(3, 32))])
    assert down[1000] == " → ".join([*(f"x{i}" for i in range(29)), "…", "x999", "x1000"])


def test_the_tree_has_the_largest_branch_first(tmp_path):
    graph = gt.load(as_cleaned([*PETS, ("\x1b[2j", "cat", 0.5)]))
    table = gt.descendants(graph, ["animal", "pug"], tmp_path / "tree.txt", tree=True)
    assert table == gt.descendants(graph, ["animal", "pug"])
    assert (tmp_path / "tree.txt").read_text().splitlines() == [
        "animal  (7 below)",
        "  mammal  0.90  (5 below)",
        "    dog  0.90  (2 below)",
        "      poodle  0.90",
        "      pug  0.80",
        "    cat  0.90  (1 below)",
        r"      \u001b[2j  0.50",
        "  bird  0.98",
        "pug",
    ]
    with pytest.raises(gt.InputError, match="plain text"):
        gt.descendants(graph, "animal", tmp_path / "tree.csv", tree=True)


@pytest.mark.parametrize(("curated", "threshold"), [(True, 0.7), (False, 0.02)])
def test_the_tree_has_every_row_once(tmp_path, default_model, curated, threshold):
    graph = gt.load(as_table(random_rows(2, edges=60)), curated=curated)
    terms = graph.terms.to_pylist()
    table = gt.descendants(graph, terms, tmp_path / "t.txt", tree=True, threshold=threshold, model=default_model)
    lines = (tmp_path / "t.txt").read_text().splitlines()
    shown = [line.split("  ")[-2 if line.endswith(")") else -1] for line in lines if line.startswith(" ")]
    assert sorted(shown) == sorted(f"{score:.2f}" for score in table["score"].to_pylist())


def test_a_deep_tree_stops_indenting(tmp_path):
    chain = as_cleaned([(f"x{i + 1}", f"x{i}", 1.0) for i in range(1200)])
    gt.descendants(chain, "x0", tmp_path / "t.txt", tree=True)
    assert (tmp_path / "t.txt").read_text().splitlines()[-1] == " " * 80 + "[1200] x1200  1.00"


def test_a_key_map_gives_the_latest_values(device):
    rng = random.Random(0)
    table, plain = KeyMap(), {}
    for number in range(40):
        keys = sorted(rng.sample(range(500), rng.choice([0, 1, 2, 100])))
        plain |= dict.fromkeys(keys, number)
        added = torch.tensor(keys, dtype=torch.int64, device=device.torch)
        table.add(added, torch.full_like(added, number, dtype=torch.float64))
    assert table.get(torch.arange(500, device=device.torch)).tolist() == [plain.get(key, ABSENT) for key in range(500)]
