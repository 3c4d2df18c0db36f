import itertools

import pyarrow as pa
import pyarrow.parquet
import pytest
from graphs import as_table, load_rows, rows_of

import gpu_transit as gt

FRUITS = "apple pear plum mango peach cherry".split()
COMPANIES = "apple microsoft google intel nokia sony".split()
MINED = [
    *((term, "fruit", 20) for term in FRUITS),
    *((term, "food", 20) for term in [*FRUITS, *"bread rice cheese meat fish soup pasta egg".split()]),
    *((term, "company", 25) for term in COMPANIES),
    *((term, "thing", 60) for term in dict.fromkeys(FRUITS + COMPANIES)),
    ("hammer", "tool", 9),
    ("fruit", "food", 30),
]
TREE = [
    ("poodle", "dog"), ("beagle", "dog"), ("pug", "dog"), ("dog", "mammal"), ("cat", "mammal"), ("mammal", "animal"),
    ("trout", "fish"), ("fish", "animal"), ("animal", "world"), ("oak", "tree"), ("tree", "plant"), ("plant", "world"),
    ("bosnia, herzegovina", "country"), ("peru", "country"),
]  # fmt: skip


def found(taxonomy, terms, **options):
    return gt.concepts(taxonomy, terms, **options)["concept"].to_pylist()


@pytest.fixture(scope="module")
def mined():
    return gt.load(as_table(MINED))


@pytest.fixture(scope="module")
def tree():
    return gt.load(as_table([(*edge, 1) for edge in TREE]))


def test_the_other_members_choose_the_sense_and_the_basic_level_wins(device):
    graph = load_rows(MINED, device)
    assert found(graph, ["apple", "pear"])[:2] == ["fruit", "food"]
    assert found(graph, ["apple", "microsoft"])[0] == "company"
    assert set(found(graph, "apple", k=3)) == {"company", "fruit", "food"}


def test_a_curated_graph_answers_with_the_lowest_common_ancestor(device):
    graph = load_rows([(*edge, 1) for edge in TREE], device)
    assert found(graph, "poodle, beagle") == ["dog", "mammal", "animal", "world"]
    assert found(graph, "poodle, trout") == ["animal", "world"]
    assert found(graph, "poodle, beagle, pug, oak")[0] == "dog"
    assert found(graph, "poodle, peru") == []


def test_scores_follow_the_formula(tree):
    weights = {"tree": 1, "plant": 0.5, "world": 0.25}
    sizes = {"tree": 1, "plant": 2, "world": 12}
    typical = {c: n / 2.75 * (n / (sizes[c] + 50)) ** 0.3 for c, n in weights.items()}
    expected = {c: value / (sum(typical.values()) + 0.003) for c, value in typical.items()}
    assert dict(rows_of(gt.concepts(tree, "oak"), "concept", "score")) == pytest.approx(expected, abs=1e-6)


def test_plurals_case_repeats_unknown_terms_and_an_odd_member(mined, caplog):
    plain = gt.concepts(mined, ["pear", "plum"])
    assert gt.concepts(mined, "The Pears, plums, pear, qqq").equals(plain)
    assert "lacks 1 of the 4 terms: 'qqq'" in caplog.text
    assert found(mined, "pear, plum, mango, hammer")[0] == "fruit"


def test_a_term_may_have_a_comma(tree):
    assert found(tree, "Bosnia, Herzegovina") == found(tree, 'peru, "bosnia, herzegovina"') == ["country"]


def test_namesakes_synonyms_and_ids(tmp_path):
    rows = [("1", "Fruit", ""), ("2", "Firm", ""), ("3", "Apple", "1"), ("4", "Apple", "2"), ("5", "Pear", "1")]
    stanzas = [f"[Term]\nid: X:{i}\nname: {name}\n" + (f"is_a: X:{up}\n" if up else "") for i, name, up in rows]
    stanzas.append('[Term]\nid: X:6\nname: IBM\nsynonym: "Big Blue" EXACT []\nis_a: X:2\n')
    (tmp_path / "t.obo").write_text("format-version: 1.2\n\n" + "\n".join(stanzas))
    table = gt.concepts(tmp_path / "t.obo", groups=["apple, X:5", "apples, big blue"])
    assert rows_of(table, "concept", "concept_id") == [("Fruit", "X:1"), ("Firm", "X:2")]


def test_a_cleaned_graph_has_its_senses_tried():
    rows = [("apple", "fruit"), ("pear", "fruit"), ("apple (company)", "company"), ("sony", "company")]
    table = as_table([(*row, 0.9, True) for row in rows], ["hyponym", "hypernym", "score", "stated"])
    assert found(table, "apple, sony") == ["company"]


def test_a_rejected_pair_is_no_answer(mined, tree):
    labels = as_table([("pear", "fruit", "no"), ("oak", "plant", "no")], ["hyponym", "hypernym", "label"])
    assert "fruit" not in found(mined, "pear", labels=labels)
    assert found(tree, "oak", labels=labels) == ["tree", "world"]


@pytest.mark.parametrize(
    "text",
    [
        "poodle, pug\n\n# a comment\ncat,trout\n",
        "poodle\tpug\ncat\ttrout\t\n",
        'term1,term2\npoodle,pug\n"cat",trout\n',
        'group,term\n"poodle, pug",poodle\n"cat, trout",cat\n"poodle, pug",pug\n"cat, trout",trout\n',
        '{"terms": ["poodle", "pug"]}\n{"terms": ["cat", "trout"]}\n',
    ],
)
def test_groups_are_read_from_a_file(tree, tmp_path, text):
    (tmp_path / "groups.txt").write_text(text)
    table = gt.concepts(tree, groups=tmp_path / "groups.txt", k=1)
    assert table.column_names == ["group", "concept", "score"]
    assert [(group.replace(" ", ""), concept) for group, concept in rows_of(table, "group", "concept")] == [
        ("poodle,pug", "dog"), ("cat,trout", "animal"),
    ]  # fmt: skip


@pytest.mark.parametrize("header", ["", "term 1;term 2\n"])
def test_a_spreadsheet_with_semicolons_gives_the_same_groups(mined, tmp_path, header):
    (tmp_path / "groups.csv").write_text(f"{header}apple;sony\n;\napple;{FRUITS[1]}\n")
    expected = gt.concepts(mined, groups=[["apple", "sony"], ["apple", FRUITS[1]]])
    assert len(expected)
    assert gt.concepts(mined, groups=tmp_path / "groups.csv") == expected


def test_groups_are_read_from_parquet_columns(tree, tmp_path):
    pyarrow.parquet.write_table(pa.table({"a": ["poodle", "oak"], "b": ["cat", None]}), tmp_path / "g.parquet")
    assert gt.concepts(tree, groups=tmp_path / "g.parquet", k=1)["concept"].to_pylist() == ["mammal", "tree"]


def test_a_group_does_not_depend_on_the_others(mined):
    groups = [["qqq"], *itertools.combinations([*FRUITS[:3], "sony", "hammer"], 2)]
    together = rows_of(gt.concepts(mined, groups=groups), "group", "concept", "score")
    apart = [
        (", ".join(one), *row) for one in groups[1:] for row in rows_of(gt.concepts(mined, one), "concept", "score")
    ]
    assert together == apart


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "nothing to ask"),
        ({"terms": "oak", "groups": ["oak"]}, "not both"),
        ({"terms": "poodel"}, "The nearest are 'poodle'"),
        ({"terms": "qqq, zzz"}, "None of the 2 terms"),
        ({"terms": "oak", "k": 0}, "out of range"),
    ],
)
def test_bad_questions_are_refused(tree, arguments, message):
    with pytest.raises(gt.InputError, match=message):
        gt.concepts(tree, **arguments)
