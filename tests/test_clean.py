"""`clean`: what it promises of any graph, and what it makes of the cases that it exists for."""

import random

import networkx as nx
import numpy as np
import pyarrow as pa
import pytest
from graphs import as_table, load_rows, random_rows

import gpu_transit as gt
from gpu_transit.compute.acyclic import closes_cycle

PEOPLE = [
    *((name, "scientist", 9) for name in ("einstein", "newton", "darwin")),
    ("scientist", "profession", 20),
    ("scientist", "person", 8),
    *(("teacher", c, 12) for c in ("profession", "person")),
]
APPLES = [
    *((variety, "apple", 6) for variety in ("granny smith", "golden delicious", "red delicious")),
    *((a, "fruit", 20) for a in ("apple", "pear", "plum")),
    *((a, "company", 20) for a in ("apple", "microsoft", "ibm")),
    ("fruit", "food", 9),
    ("company", "organization", 9),
]
ANIMALS = [
    *((a, "dog", 9) for a in ("poodle", "beagle", "terrier")),
    *((a, "mammal", 9) for a in ("dog", "cat", "horse")),
    *((a, "animal", 9) for a in ("mammal", "bird", "dog")),
    ("dog", "pet", 9),
    ("sparrow", "bird", 9),
]
ALL = [*PEOPLE, *APPLES, *ANIMALS]


def pairs_of(table):
    return list(zip(table["hyponym"].to_pylist(), table["hypernym"].to_pylist(), strict=True))


def reachable(result):
    return set(nx.transitive_closure(nx.DiGraph(pairs_of(result.edges))).edges)


def in_any_sense(pairs):
    return {(a.partition(" (")[0], c.partition(" (")[0]) for a, c in pairs}


def reasons(result):
    return dict(zip(pairs_of(result.removed), result.removed["reason"].to_pylist(), strict=True))


def clean(rows, **options):
    return gt.clean(as_table(rows), **options)


def labels(*rows):
    return as_table(rows, ["hyponym", "hypernym", "label"])


def check_promises(source, result):
    """Of any result: no cycle, nothing implied, and a true account of every edge."""
    kept = pairs_of(result.edges)
    graph = nx.DiGraph(kept)
    assert len(kept) == graph.number_of_edges() == nx.transitive_reduction(graph).number_of_edges()
    assert sorted([*pairs_of(result.removed), *source & set(kept)]) == sorted(source)
    standing = dict(zip(*result.synonyms.to_pydict().values(), strict=True))
    joined = in_any_sense(reachable(result))
    for row in result.removed.to_pylist():
        pair = tuple(standing.get(row[end], row[end]) for end in ("hyponym", "hypernym"))
        assert row["reachable"] == (pair in joined)
        assert row["reachable"] or row["reason"] != "implied"
        assert row["kept_as"] is None or tuple(row["kept_as"].split(" → ")) in kept
    assert result.terms == len(graph)
    assert sum(result.reasons.values()) == len(result.removed)


def test_a_path_that_is_false_as_a_whole_is_not_left():
    found = reachable(clean(PEOPLE))
    assert {("einstein", "scientist"), ("einstein", "person"), ("teacher", "profession")} <= found
    assert not [pair for pair in found if pair[0] in ("einstein", "newton", "darwin") and pair[1] == "profession"]


def test_three_terms_are_enough_to_see_drift():
    found = reachable(clean([("einstein", "scientist", 5), ("scientist", "profession", 5)]))
    assert ("einstein", "scientist") in found
    assert ("einstein", "profession") not in found


def test_a_word_with_two_meanings_gets_two_senses():
    result = clean(APPLES)
    found = reachable(result)
    assert {("granny smith", "food"), ("apple", "fruit"), ("apple (company)", "organization")} <= found
    assert not {("granny smith", "company"), ("apple", "company"), ("apple (company)", "food")} & found
    [row] = result.removed.to_pylist()
    assert (row["hypernym"], row["reason"], row["kept_as"]) == ("company", "own sense", "apple (company) → company")


def test_one_hyponym_is_enough_to_tell_two_meanings_apart():
    rows = [("granny smith", "apple"), ("apple", "fruit"), ("apple", "company"), ("apple", "technology company")]
    found = reachable(clean([(*pair, 5) for pair in [*rows, ("google", "company")]]))
    assert {c for a, c in found if a == "granny smith"} == {"apple", "fruit"}


def test_a_sense_never_takes_the_name_of_a_term():
    edges = pairs_of(clean([*APPLES, ("apple (company)", "brand", 9)]).edges)
    assert ("apple (company 2)", "company") in edges


def test_each_kind_of_bad_edge_goes_with_its_reason():
    bad = {
        ("animal", "poodle"): "reversed",
        ("sparrow", "company"): "low score",
        ("dog", "thing"): "vague",
        ("certain dog", "dog"): "vague",
    }
    result = clean([*ALL, *((*pair, 1) for pair in bad)])
    assert bad.items() <= reasons(result).items()
    assert reasons(result)["dog", "animal"] == "implied"


def test_an_odd_hyponym_goes_and_its_class_keeps_its_parents():
    found = reachable(clean([*ANIMALS, ("hot dog", "dog", 4), ("hot dog", "food", 9)]))
    assert {("poodle", "animal"), ("hot dog", "food")} <= found
    assert ("hot dog", "mammal") not in found


def test_spellings_are_merged_and_can_still_be_asked_for(tmp_path):
    rows = [*ANIMALS, ("guard dog", "dog", 9), ("guard-dog", "dog", 2), ("poodles", "dog", 2)]
    result = clean(rows, out=tmp_path / "clean.csv", synonyms=tmp_path / "synonyms.tsv")
    assert (tmp_path / "synonyms.tsv").read_text() == "synonym\tterm\nguard-dog\tguard dog\npoodles\tpoodle\n"
    assert [row["stated"] for row in result.edges.to_pylist() if row["hyponym"] == "guard dog"] == [11]
    above = gt.ancestors(tmp_path / "clean.csv", "Guard-Dog")["hypernym"].to_pylist()
    assert set(above) == {c for a, c in reachable(result) if a == "guard dog"} >= {"dog", "animal"}


def test_what_has_no_parent_gets_one():
    rows = [*ALL, ("collie", "sheep dog", 9), ("sheep dog", "thing", 2), ("robin", "songbird", 9)]
    rows += [("trout", "kind of animal", 9)]
    basis = {(row["hyponym"], row["hypernym"]): row["basis"] for row in clean(rows).edges.to_pylist()}
    assert basis["sheep dog", "dog"] == basis["trout", "animal"] == "head noun"
    assert basis["songbird", "bird"] == "wordnet"
    assert "wordnet" not in clean(rows, wordnet=False).added


def test_a_term_is_inferred_across_the_parent_that_it_lost():
    rows = [*ALL, ("sparrow", "pet", 1), ("hamster", "pet", 9), ("pet", "animal", 9)]
    result = clean(rows, wordnet=False, stop_concepts=[], labels=labels(("hamster", "pet", "no")))
    assert reasons(result)["hamster", "pet"] == "labelled no"
    assert ("hamster", "animal", "inferred") in [(*pair, basis) for pair, basis in with_basis(result)]


def with_basis(result):
    return zip(pairs_of(result.edges), result.edges["basis"].to_pylist(), strict=True)


def test_roots_keep_their_branches():
    whole = reachable(clean(ALL))
    result = clean(ALL, root=["Mammal", "fruit"])
    inside = {"mammal", "fruit"} | {a for a, c in whole if c in ("mammal", "fruit")}
    assert reachable(result) == {(a, c) for a, c in whole if {a, c} <= inside}
    assert result.roots == 2
    assert reasons(result)["mammal", "animal"] == "outside the roots"
    with pytest.raises(gt.InputError, match=r"'mamal' is not a term.*'mammal'"):
        clean(ALL, root="mamal")
    with pytest.raises(gt.InputError, match="No edge under 'poodle'"):
        clean(ALL, root="poodle")


def test_a_path_list_needs_one_parent(tmp_path):
    rows = [*ANIMALS, ("poodle", "pet", 9), ("cat", "pet", 9)]
    out, removed = tmp_path / "facets.paths.txt", tmp_path / "removed.tsv"
    with pytest.raises(gt.InputError, match="--one-parent"):
        clean(rows, out=out, removed=removed)
    assert not list(tmp_path.iterdir())
    clean(rows, out=out, one_parent=True)
    assert "animal > bird > sparrow\n" in out.read_text()


@pytest.mark.parametrize("ending", [".tsv", ".xlsx", ".parquet", ".ttl", ".owl", ".obo", ".json", ".parents.csv"])
def test_every_format_reads_back_as_the_same_curated_hierarchy(tmp_path, ending):
    result = clean([*ALL, ("poodles", "dog", 2)], out=tmp_path / f"clean{ending}")
    graph = gt.load(tmp_path / f"clean{ending}")
    assert graph.is_curated
    again = gt.clean(graph)
    assert pairs_of(again.edges) == pairs_of(result.edges)
    assert not len(again.removed)
    assert gt.ancestors(graph, "poodles")["hyponym"][0].as_py() == "poodle"


def test_cleaning_a_clean_table_changes_nothing():
    edges = clean([*ALL, ("poodles", "dog", 2), ("robin", "songbird", 9)]).edges
    assert (again := gt.clean(edges)).edges == edges
    assert not again.added


def test_a_curated_taxonomy_loses_only_cycles_and_what_is_implied(tmp_path):
    source = tmp_path / "ours.csv"
    text = "id,name,parent_id\n1,Animals,\n2,Dog,1\n3,Poodle,2\n3,Poodle,1\n1,Animals,3\n4,Dogs,5\n5,Thing,\n6,Lone,\n"
    source.write_text(text)
    result = gt.clean(source, tmp_path / "clean.csv")
    assert reasons(result) == {("Poodle", "Animals"): "implied", ("Animals", "Poodle"): "cycle"}
    written = (tmp_path / "clean.csv").read_text("utf-8-sig").replace('"', "").splitlines()
    assert sorted(written) == sorted(set(text.splitlines()) - {"3,Poodle,1", "1,Animals,3"})
    assert source.read_text() == text
    with pytest.raises(gt.InputError, match="also an input"):
        gt.clean(source, removed=source)


def test_labels_that_only_two_senses_can_satisfy():
    told = ("einstein", "scientist", "yes"), ("scientist", "profession", "yes"), ("einstein", "profession", "no")
    result = clean(PEOPLE, labels=labels(*told))
    found = reachable(result)
    assert {("einstein", "scientist"), ("newton", "scientist"), ("scientist (profession)", "profession")} <= found
    assert ("einstein", "profession") not in in_any_sense(found)
    assert reasons(result)["scientist", "profession"] == "own sense"


def test_labels_may_use_a_merged_spelling_or_the_name_of_a_sense():
    told = ("poodles", "animal", "no"), ("apple (company)", "organization", "no")
    result = clean([*ALL, ("poodles", "dog", 2)], labels=labels(*told))
    assert result.synonyms.to_pylist() == [{"synonym": "poodles", "term": "poodle"}]
    assert not {("poodle", "animal"), ("apple", "organization")} & in_any_sense(reachable(result))
    assert {("beagle", "animal"), ("ibm", "organization")} <= reachable(result)


def test_spellings_that_labels_tell_apart_stay_apart():
    result = clean([*ALL, ("poodles", "dog", 2)], labels=labels(("poodles", "dog", "no"), ("poodle", "dog", "yes")))
    assert not len(result.synonyms)
    assert ("poodle", "dog") in reachable(result)


def test_drift_is_seen_over_many_steps():
    rows = [(drug, "antibiotic", 9) for drug in ("doxycycline", "penicillin", "vancomycin", "erythromycin")]
    rows += [("antibiotic", "therapy", 9), ("therapy", "intervention", 9), ("intervention", "military action", 9)]
    found = reachable(clean([*rows, ("invasion", "intervention", 9), ("air strike", "intervention", 9)]))
    assert ("penicillin", "antibiotic") in found
    assert ("penicillin", "military action") not in found


@pytest.mark.parametrize("seed", range(24))
def test_the_promises_hold_for_any_graph_labels_and_shape(seed):
    rng = random.Random(seed)
    rows = random_rows(seed, terms=14, edges=45)
    graph = gt.load(as_table(rows), curated=seed % 3 == 0)
    terms = graph.terms.to_pylist()
    told = {tuple(rng.sample(terms, 2)): rng.choice(["yes", "no"]) for _ in range(14 * (seed % 4 > 0))}
    sheet = labels(*((*pair, label) for pair, label in told.items())) if told else None
    result = gt.clean(graph, labels=sheet, one_parent=seed % 2 == 1, threshold=rng.choice([0, 0.05]))
    check_promises({(a, c) for a, c, _ in rows if a != c}, result)
    joined = in_any_sense(reachable(result))
    assert {pair: "yes" if pair in joined else "no" for pair in told} == told
    if seed % 2:
        assert len(set(result.edges["hyponym"].to_pylist())) == len(result.edges)


@pytest.mark.parametrize("edges", [60, 3000])
def test_an_edge_is_left_out_only_if_those_before_it_lead_round(edges):
    nodes = edges // 6
    low, high = np.array(nx.gnm_random_graph(nodes, edges, seed=1, directed=True).edges)[
        np.random.default_rng(0).permutation(edges)
    ].T.copy()
    kept = nx.empty_graph(nodes, nx.DiGraph)
    expected = []
    for a, c in zip(low, high, strict=True):
        expected.append(nx.has_path(kept, c, a))
        if not expected[-1]:
            kept.add_edge(a, c)
    assert closes_cycle(low, high, nodes).tolist() == expected


def test_every_device_gives_the_same_tables(device):
    rows = [*ALL, *random_rows(1, terms=10, edges=20), ("poodles", "dog", 2), ("robin", "songbird", 9)]
    options = {"labels": labels(("poodle", "animal", "no"), ("plum", "dog", "yes")), "one_parent": True}
    expected = gt.clean(as_table(rows), device="cpu", threshold=0.2, **options)
    assert gt.clean(load_rows(rows, device), threshold=0.2, **options) == expected


def test_neither_the_budget_nor_the_order_of_rows_matters(example):
    edges = pa.table({"hyponym": example.names(example.hyponym), "hypernym": example.names(example.hypernym)})
    shuffled = edges.append_column("count", [example.count.cpu().numpy()])
    shuffled = shuffled.take(np.random.default_rng(0).permutation(len(edges)))
    result = gt.clean(example)
    check_promises(set(pairs_of(edges)), result)
    assert gt.clean(shuffled, device="cpu", memory="40MB") == result


def test_merged_gives_stated_edges_their_scores():
    merged = gt.complete(as_table(ALL), merged=True).merged
    assert merged["score"].to_pylist() == gt.score(as_table(ALL), merged.select([0, 1]))["score"].to_pylist()
