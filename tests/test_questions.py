"""`check`, `explain` and `ancestors`, against plain references and against `complete`."""

import json
from xml.etree import ElementTree

import networkx
import pytest
from graphs import as_table, counting_stages, edges_of, load_rows, random_rows, rows_of
from reference import Graph

import gpu_transit as gt
from gpu_transit.pairs import candidates


def as_networkx(graph):
    return networkx.DiGraph(list(edges_of(graph)))


@pytest.mark.parametrize("seed", range(2))
def test_check_counts_what_a_plain_graph_has(device, seed):
    rows = random_rows(seed, edges=60)
    graph = load_rows([*rows, ("", "x", 1), ("x", "y", 0)], device)
    report, plain = gt.check(graph, min_intermediates=2), as_networkx(graph)
    assert (report.terms, report.edges, report.rows) == (len(plain), plain.size(), 62)
    assert report.chains == sum(plain.in_degree(b) * plain.out_degree(b) for b in plain)
    loops = sum(low == high for low, high, _ in rows)
    assert report.left_out == {"self-loop": loops, "row with an empty term": 1, "row with a count of 0": 1}
    assert report.cycles["terms"] == sum(len(c) for c in networkx.strongly_connected_components(plain) if len(c) > 1)
    assert report.cycles["two_way_pairs"] == sum(plain.has_edge(c, a) for a, c in plain.edges) / 2
    assert list(report.hubs.items()) == sorted(plain.in_degree, key=lambda hub: (-hub[1], hub[0]))[:5]
    result = gt.complete(graph, min_intermediates=2)
    assert (report.candidates["pairs"], report.candidates["triples"]) == (result.candidates, result.triples)
    assert json.loads(report.to_json())["chains"] == report.chains


def test_check_names_what_is_wrong(example):
    assert gt.check(example).problems == []
    assert "read backwards" in str(gt.check(gt.EXAMPLE, columns="hypernym,hyponym,count"))
    assert "needs --labels" in str(gt.check(as_table([("犬", "動物", 1)])))


def test_check_estimates_a_large_graph(example, monkeypatch):
    exact = gt.check(example).candidates
    monkeypatch.setattr(candidates, "_COUNTED_CHAINS", exact["triples"] // 3)
    estimate = gt.check(example).candidates
    assert (exact["estimated"], estimate["estimated"]) == (False, True)
    assert estimate["pairs"] == pytest.approx(exact["pairs"], rel=0.1)


def test_the_least_memory_is_the_least(example):
    least = gt.check(example).memory["least"]
    assert gt.complete(gt.EXAMPLE, memory=least).edges.equals(gt.complete(example).edges)
    with pytest.raises(gt.NotEnoughMemory):
        gt.complete(gt.EXAMPLE, memory=least - 1)


@pytest.mark.parametrize("method", ["default", "paper"])
def test_explain_agrees_with_complete_on_every_pair(request, method):
    graph = gt.load(as_table(random_rows(5, terms=9, edges=40)))
    options = {
        "model": request.getfixturevalue(f"{method}_model"),
        "min_intermediates": 2,
        "stop_concepts": ["tank", "dog"],
    }
    options["threshold"] = gt.complete(graph, top=4, **options).edges["score"][-1].as_py()
    added = {
        (a, c): rest
        for a, c, *rest in rows_of(gt.complete(graph, **options).edges, "hyponym", "hypernym", "score", "via")
    }
    plain, counts, verdicts = as_networkx(graph), edges_of(graph), ""
    for a in plain:
        for c in plain:
            found = gt.explain(graph, a, c, **options)
            rows, verdicts = found.intermediates.to_pylist(), verdicts + found.verdict
            assert found.added == ((a, c) in added)
            if found.added:
                assert [found.score, " | ".join(row["intermediate"] for row in rows[:3])] == added[a, c]
            assert {row["intermediate"] for row in rows} == set(plain[a]) & set(plain.pred[c])
            for row in rows:
                b = row["intermediate"]
                siblings = set(plain.pred[b]) & set(plain.pred[c])
                assert (row["count_ab"], row["count_bc"], row["siblings"]) == (
                    counts[a, b],
                    counts[b, c],
                    len(siblings),
                )
                assert set(row["examples"]) <= siblings
            assert len(found.path) == (networkx.has_path(plain, a, c) and len(networkx.shortest_path(plain, a, c)))
    for cause in ("is added", "has it already", "stop concept", "--min-intermediates", "its own", "no hypernym of"):
        assert cause in verdicts


def test_explain_gives_the_votes_and_the_reasons(device, default_model, paper_model):
    rows = [("poodle", "dog", 5), ("dog", "animal", 9), ("dog", "thing", 9), ("cat", "animal", 3), *random_rows(1)]
    graph = load_rows(rows, device)
    good, vague = (gt.explain(graph, "Poodle", c, model=default_model) for c in ("animal", "thing"))
    vote = gt.score(graph, as_table([("poodle", "dog", "animal")], "abc"), model=paper_model)["score"]
    assert good.intermediates["vote"].to_pylist() == vote.to_pylist()
    assert any(reason.signal == "words" and reason.effect > 0 for reason in good.reasons)
    assert any(reason.signal == "words" and reason.effect < 0 for reason in vague.reasons)
    assert json.loads(good.to_json())["intermediates"][0]["intermediate"] == "dog"


def test_explain_tells_of_labels(example):
    a, c = rows_of(gt.complete(example, top=1).edges, "hyponym", "hypernym")[0]
    found = gt.explain(example, a, c, labels=as_table([(a, c, "no")], ["hyponym", "hypernym", "label"]))
    assert "your labels reject it" in found.verdict


@pytest.mark.parametrize("top", ["c", "e", "a"])
def test_a_picture_keeps_terms_as_text(tmp_path, top):
    odd = "<script>$x^$ 中"
    rows = [("a", odd, 1), (odd, "c", 2), ("c", "d", 1), ("d", "e", 1), ("z", "c", 1)]
    found = gt.explain(as_table(rows), "z" if top == "a" else "a", top, picture=tmp_path / "p.svg")
    texts = [text.text for text in ElementTree.parse(tmp_path / "p.svg").findall(".//{*}text")]
    assert (odd in texts, top in texts) == (top != "a", True)
    found.draw(tmp_path / "p.png")
    assert (tmp_path / "p.png").read_bytes().startswith(b"\x89PNG")


def test_ancestors_follow_real_paths_with_the_scores_of_score(device, default_model):
    graph = load_rows(random_rows(2, edges=45), device)
    reference = Graph(random_rows(2, edges=45))
    plain = as_networkx(graph)
    term = max(plain, key=lambda term: max(networkx.shortest_path_length(plain, term).values()))
    found = gt.ancestors(graph, term, threshold=0, model=default_model)
    assert set(found["hypernym"].to_pylist()) == networkx.descendants(plain, term)
    assert found["score"].to_pylist() == sorted(found["score"].to_pylist(), reverse=True)
    scores = dict(rows_of(found, "hypernym", "score"))
    direct = gt.score(graph, found, model=default_model)["score"].to_pylist()
    for row, score in zip(found.to_pylist(), direct, strict=True):
        path = row["path"].split(" → ")
        assert networkx.is_path(plain, path)
        assert (path[0], path[-1], len(path) - 1) == (term, row["hypernym"], row["steps"])
        if row["steps"] > 2:
            assert row["score"] <= scores[path[-2]]
        else:
            assert row["score"] == (score if row["steps"] == 1 or reference.follows_direction(term, path[-1]) else 0)
    assert max(found["steps"].to_pylist()) > 2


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


def test_a_deep_graph_is_climbed_in_a_few_passes_and_its_paths_stay_short():
    chains = [(f"{side}{i}", f"{side}{i + 1}", 1) for side in "xy" for i in range(3000)]
    with counting_stages() as stages:
        found = gt.ancestors(as_table([("a", "x0", 1), ("a", "y0", 1), *chains]), "a", threshold=0)
    paths = dict(rows_of(found, "hypernym", "path"))
    assert (len(found), max(found["steps"].to_pylist()), stages["pair signals"] < 9) == (6002, 3001, True)
    assert paths["x29"] == " → ".join(["a", *(f"x{i}" for i in range(30))])
    assert paths["x30"] == " → ".join(["a", "x0", "…", *(f"x{i}" for i in range(2, 31))])


def test_escape_codes_in_terms_are_spelled_out(tmp_path):
    sly = "\x1b[2j\x9b"
    graph = gt.load(as_table([("poodle", sly, 1), (sly, "animal", 1)]))
    explanation, report = gt.explain(graph, "poodle", "animal", picture=tmp_path / "p.svg"), gt.check(graph)
    picture = "".join(ElementTree.parse(tmp_path / "p.svg").getroot().itertext())
    for text in (str(explanation), explanation.to_json(), str(report), report.to_json(), picture):
        assert r"\u001b[2j\u009b" in text
        assert not {"\x1b", "\x9b"} & set(text)
    assert sly in json.loads(report.to_json())["hubs"]
