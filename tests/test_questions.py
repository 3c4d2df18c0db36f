"""`check` and `explain`, against plain references and against `complete`."""

import json
from xml.etree import ElementTree

import networkx
import pytest
from graphs import WORDS, as_cleaned, as_table, edges_of, load_rows, random_rows, rows_of

import gpu_transit as gt
from gpu_transit.pairs import candidates
from gpu_transit.taxonomy.cycles import components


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
    largest = max(networkx.strongly_connected_components(plain), key=len)
    assert report.cycles["largest"] == len(largest)
    assert report.cycles["largest_terms"] == sorted(largest, key=lambda term: (-plain.degree(term), term))[:5]
    assert report.cycles["two_way_pairs"] == sum(plain.has_edge(c, a) for a, c in plain.edges) / 2
    assert list(report.hubs.items()) == sorted(plain.in_degree, key=lambda hub: (-hub[1], hub[0]))[:5]
    result = gt.complete(graph, min_intermediates=2)
    assert (report.candidates["pairs"], report.candidates["triples"]) == (result.candidates, result.triples)
    assert json.loads(report.to_json())["chains"] == report.chains


def test_check_names_what_is_wrong(example):
    [problem] = gt.check(example).problems
    assert problem.startswith("A cycle joins 594 terms, among them 'object', 'person'")
    assert "read backwards" in str(gt.check(gt.EXAMPLE, columns="hypernym,hyponym,count"))
    assert "needs --labels" in str(gt.check(as_table([("犬", "動物", 1)])))


@pytest.mark.parametrize("seed", range(3))
def test_components_are_the_strongly_connected_ones(device, seed):
    graph = load_rows(random_rows(seed, edges=34), device)
    plain = networkx.DiGraph(list(zip(graph.hyponym.tolist(), graph.hypernym.tolist(), strict=True)))
    cycles = [members for members in networkx.strongly_connected_components(plain) if len(members) > 1]
    lowest = {term: min(members) for members in cycles for term in members}
    labels = components(graph.hyponym, graph.hypernym, len(graph.terms))
    assert labels.tolist() == [lowest.get(term, -1) for term in range(len(plain))]


@pytest.mark.parametrize(
    ("size", "curated", "is_problem"), [(2, True, True), (9, False, False), (10, False, True), (0, True, False)]
)
def test_a_large_cycle_is_a_problem_and_in_a_curated_taxonomy_any(size, curated, is_problem):
    ring = [(WORDS[i], WORDS[(i + 1) % size], 1) for i in range(size)]
    report = gt.check(as_table([("poodle", "dog", 1), *ring]), curated=curated)
    assert json.loads(report.to_json())["cycles"]["largest"] == size
    assert any(f"joins {size} terms" in problem and "`clean`" in problem for problem in report.problems) == is_problem


def test_a_cleaned_taxonomy_may_have_a_hub_and_nothing_to_complete():
    edges = [(f"dog {i}", "dog", 0.9) for i in range(1001)]
    assert gt.check(as_cleaned(edges)).problems == []
    assert len(gt.check(as_table(edges), curated=True).problems) == 2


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


def test_escape_codes_in_terms_are_spelled_out(tmp_path):
    sly = "\x1b[2j\x9b"
    graph = gt.load(as_table([("poodle", sly, 1), (sly, "animal", 1)]))
    explanation, report = gt.explain(graph, "poodle", "animal", picture=tmp_path / "p.svg"), gt.check(graph)
    picture = "".join(ElementTree.parse(tmp_path / "p.svg").getroot().itertext())
    for text in (str(explanation), explanation.to_json(), str(report), report.to_json(), picture):
        assert r"\u001b[2j\u009b" in text
        assert not {"\x1b", "\x9b"} & set(text)
    assert sly in json.loads(report.to_json())["hubs"]
