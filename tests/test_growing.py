"""A taxonomy that is written with new concepts reads back as its old links and the new ones, with all else kept."""

import csv
import json
import random
from collections import Counter

import pyarrow as pa
import pytest
import rdflib
from openpyxl import load_workbook
from test_clean_formats import FILES, PREFIXES, SIZE, random_links
from test_round_trips import DETAILED, EDGES, PIECES, TREES, described, ontology, random_taxonomy

import gpu_transit as gt
from gpu_transit.taxonomy.curation import is_cleaned
from gpu_transit.taxonomy.growing import write_grown

HOSTILE = ["=1+1", '"a, b"', "x\n[Term]\nid: X:1", "</rdf:RDF>", "a > b", "N/A", "3", "# no comment", "a\tb\\"]
SHOP = [["Pets"], ["Pets", "Dogs"], ["Pets", "Dogs", "Toys"], ["Pets", "Cats"], ["Pets", "Cats", "Toys"], ["Food"]]
SHOP += [["Food", "Fruit"]]


def placements(graph, seed):
    chance = random.Random(seed)
    names = HOSTILE + ["".join(chance.choices(PIECES, k=4)) + str(number) for number in range(6)]
    parents = [chance.randrange(len(graph.terms)) for _ in names]
    definitions = [chance.choice(["", *HOSTILE]) for _ in names]
    return pa.table({"name": names, "definition": definitions, "parent": parents, "score": [0.75] * len(names)})


def one_placement(graph, parent, name="new kind"):
    return pa.table(
        {"name": [name], "definition": ["A kind."], "parent": graph.numbers([parent]).tolist(), "score": [1]}
    )


def check_growth(graph, out, seed, fields=("name",)):
    """Returns the new concepts."""
    new = write_grown(graph, placements(graph, seed), out).to_pylist()
    ids = graph.concepts["id"].to_pylist()
    links, details = described(graph, *fields)
    links_after, details_after = described(gt.load(out), *fields)
    assert links_after == links | {(row["id"], ids[row["parent"]]) for row in new}
    assert details_after >= details | {(row["id"], *(" ".join(row[one].split()) for one in fields)) for row in new}
    assert len({row["id"] for row in new} - set(ids)) == len(new)
    assert write_grown(graph, placements(graph, seed), None).to_pylist() == new
    return new


def parts_of(path):
    """What must all be there still: statements, rows, values or lines."""
    if path.suffix in (".ttl", ".nt", ".rdf", ".jsonld", ".owl"):
        said = rdflib.Graph().parse(path)
        return Counter(tuple(None if isinstance(node, rdflib.BNode) else node for node in one) for one in said)
    if path.suffix == ".xlsx":
        rows = (row for sheet in load_workbook(path) for row in sheet.values)
        return Counter(tuple(cell for cell in row if cell is not None) for row in rows)
    if path.suffix == ".parquet":
        return Counter(map(str, pa.parquet.read_table(path).to_pylist()))
    if path.suffix == ".json":
        found = []
        json.loads(path.read_text(), object_pairs_hook=found.extend)
        return Counter(str(pair) for pair in found if not isinstance(pair[1], list))
    return Counter(path.read_bytes().splitlines(keepends=True))


@pytest.mark.parametrize("name", FILES)
def test_a_source_is_given_back_with_only_the_new_concepts(tmp_path, caplog, name):
    source, out = tmp_path / name, tmp_path / f"grown-{name}"
    for seed in range(3):
        FILES[name][0](source, range(1, SIZE), random_links(seed))
        graph = gt.load(source)
        check_growth(graph, out, seed)
        assert parts_of(source) <= parts_of(out)
        assert write_grown(graph, placements(graph, seed)[:0], out).column_names[-1] == "id"
        assert out.read_bytes() == source.read_bytes()
    assert "could not be edited" not in caplog.text


@pytest.mark.parametrize("ending", [*TREES, *DETAILED, *EDGES])
def test_any_format_is_converted_to_and_grows_again(tmp_path, caplog, ending):
    fields = ["name", "definition"] if ending in (*DETAILED, "nested.json") else ["name"]
    for seed in range(3):
        check_growth(random_taxonomy(seed, ending in TREES), first := tmp_path / f"first.{ending}", seed, fields)
        check_growth(gt.load(first), tmp_path / f"second.{ending}", seed + 1, fields)
    if ending != "levels.xlsx":  # whose new rows go last, where two concepts with one path cannot be told apart
        assert "could not be edited" not in caplog.text


def lines(rows):
    return "".join(f"{row}\r\n" for row in rows)


def levels(header, cells=list):
    return lines([header, *(",".join([*cells(path), "", ""][:3]) for path in SHOP)])


def nested(path, shape):
    return shape(path, [nested(one, shape) for one in SHOP if one[:-1] == path])


def by_names(path, children):
    return {path[-1]: children} if path and children else path[-1] if path else children


def by_records(path, children):
    return {"title": path[-1], "subcategories": children, "colour": "red"} if path else children


TREE_FILES = {
    "paths.txt": lines(["# Ours", *map(" > ".join, SHOP)]),
    "leaves.txt": lines(" › ".join(path) for path in SHOP if len(path) > 1),
    "ids.txt": lines(f"{number} - {' > '.join(path)}" for number, path in enumerate(SHOP, 1)),
    "column.csv": lines(["id,path,note", *(f"c{number},{' > '.join(path)},x" for number, path in enumerate(SHOP))]),
    "ranks.csv": levels("department,category,item"),
    "outline.csv": levels("L1,L2,L3", lambda path: [""] * (len(path) - 1) + path[-1:]),
    "names.json": json.dumps({"Shop": {"All": nested([], by_names), "Other": None}}),
    "records.json": json.dumps(nested([], by_records)),
    "paths.json": json.dumps([{"id": number, "path": " > ".join(path)} for number, path in enumerate(SHOP)]),
}


@pytest.mark.parametrize("name", TREE_FILES)
def test_a_tree_is_given_back(tmp_path, caplog, name):
    source, out = tmp_path / name, tmp_path / f"grown-{name}"
    source.write_bytes(TREE_FILES[name].encode())
    for seed in range(4):
        check_growth(gt.load(source), out, seed)
        if name not in ("ranks.csv", "outline.csv", "names.json"):  # which gain a column, or change a value
            assert parts_of(source) <= parts_of(out)
    assert "could not be edited" not in caplog.text


def grown_text(tmp_path, name, text, parent, child="new kind"):
    (tmp_path / name).write_bytes(text.encode())
    graph = gt.load(tmp_path / name)
    [own_id] = write_grown(graph, one_placement(graph, parent, child), tmp_path / f"grown-{name}")["id"].to_pylist()
    return own_id, (tmp_path / f"grown-{name}").read_bytes().decode()


def test_a_path_follows_its_parents_descendants(tmp_path):
    _, text = grown_text(tmp_path, "ids.txt", TREE_FILES["ids.txt"], "dogs")
    assert text == TREE_FILES["ids.txt"].replace("4 - ", "8 - Pets > Dogs > new kind\r\n4 - ")
    same = grown_text(tmp_path, "paths.txt", TREE_FILES["paths.txt"], "pets", "DOGS")
    assert same == ("Pets > Dogs", TREE_FILES["paths.txt"])


def test_a_table_without_room_is_rebuilt_and_says_so(tmp_path, caplog):
    text = lines(["item,category,department", "poodle,dog,pets", "collie,dog,pets"])
    own_id, _ = grown_text(tmp_path, "t.csv", text, "poodle")
    assert own_id in gt.load(tmp_path / "grown-t.csv").concepts["id"].to_pylist()
    assert "could not be edited" in caplog.text


def test_ids_avoid_those_of_deprecated_concepts(tmp_path):
    text = lines(["id,name,parent_id,obsolete", "1,animal,,", "2,dog,1,", "70,dodo,1,true"])
    assert grown_text(tmp_path, "t.csv", text, "dog")[0] == "71"
    obo = "[Term]\nid: X:1\nname: animal\n\n[Term]\nid: X:2\nname: dog\nis_a: X:1\n"
    first, text = grown_text(tmp_path, "t.obo", obo, "dog")
    second, _ = grown_text(tmp_path, "t.obo", text + "is_obsolete: true\n", "dog")
    assert first.startswith("X:gpu-transit-")
    assert second != first
    assert ontology(tmp_path / "grown-t.obo")[0][second][:2] == ("new kind", "A kind.")


@pytest.mark.parametrize("ending", ["ttl", "rdf", "jsonld"])
def test_rdf_keeps_to_the_sources_ways(tmp_path, ending):
    said = (
        PREFIXES + ':1 skos:prefLabel "Tier"@de ; skos:narrower :2 . :2 skos:prefLabel "Hund"@de ; skos:inScheme :s .'
    )
    before = rdflib.Graph().parse(data=said + ':2 skos:scopeNote "Bellt."@de .')
    text = before.serialize(format={"ttl": "turtle", "rdf": "xml", "jsonld": "json-ld"}[ending])
    own_id, _ = grown_text(tmp_path, f"t.{ending}", text, "hund")
    new = ":" + own_id.removeprefix("http://example.org/")
    added = f"""{new} a skos:Concept ; skos:prefLabel "new kind"@de ; skos:scopeNote "A kind."@de ;
        skos:broader :2 ; skos:inScheme :s . :2 skos:narrower {new} ."""
    assert set(rdflib.Graph().parse(tmp_path / f"grown-t.{ending}")) == set(before.parse(data=PREFIXES + added))


def test_rdf_is_kept_when_a_parent_brings_its_members(tmp_path):
    said = PREFIXES + ":dog rdfs:subClassOf :animal . :breed a owl:Class . :pug a :breed ."
    assert grown_text(tmp_path, "t.ttl", said, "breed")[1].startswith(said)


def test_edges_keep_their_counts_and_mark_the_new(tmp_path):
    own_id, text = grown_text(tmp_path, "t.tsv", "hyponym\thypernym\tcount\ndog\tanimal\t7\n", "dog", "Pug")
    assert own_id == ""
    assert text == "hyponym\thypernym\tcount\tscore\tplaced\ndog\tanimal\t7\t\tfalse\nPug\tdog\t1\t1\ttrue\n"
    again = gt.load(tmp_path / "grown-t.tsv")
    assert (again.count.tolist(), again.origin.left_out) == ([7, 1], {})


@pytest.mark.parametrize("ending", ["ttl", "obo", "parents.csv", "nested.json", "paths.txt"])
def test_a_graph_without_ids_is_converted(tmp_path, ending):
    graph = gt.load(pa.table({"hyponym": ["dog", "cat"], "hypernym": ["animal", "animal"]}))
    write_grown(graph, one_placement(graph, "dog"), tmp_path / f"o.{ending}")
    again = gt.load(tmp_path / f"o.{ending}")
    assert again.edge(again.numbers(["new kind", "dog"]), again.numbers(["dog", "animal"])).min() >= 0


def test_what_clean_wrote_stays_so(tmp_path):
    rows = [
        "hyponym,hypernym,score,stated,basis,hyponym_synonyms",
        "dog,animal,0.5,9,stated,cur",
        "cat,animal,0.75,0,wordnet,",
    ]
    _, text = grown_text(tmp_path, "t.csv", lines(rows), "dog")
    header, cat, dog, new = csv.reader(text.splitlines())
    assert [",".join(row[:6]) for row in (header, dog, cat)] == rows
    assert (new[:5], new[-1]) == (["new kind", "dog", "1", "1", "stated"], "true")
    assert is_cleaned(gt.load(tmp_path / "grown-t.csv"))
