"""`clean` gives a curated source back in its own format, with nothing changed but for what went."""

import csv
import json
import logging
import random
import re

import pronto
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import rdflib
from openpyxl import Workbook, load_workbook
from rdflib.compare import isomorphic

import gpu_transit as gt

SIZE = 14
ROOT = 2
SPACE = "http://example.org/"
PREFIXES = f"""@prefix : <{SPACE}> . @prefix skos: <{rdflib.SKOS}> . @prefix owl: <{rdflib.OWL}> .
@prefix rdf: <{rdflib.RDF}> . @prefix rdfs: <{rdflib.RDFS}> .
"""
RDF_SYNTAXES = {".ttl": "turtle", ".nt": "nt", ".rdf": "xml", ".jsonld": "json-ld"}
HEADER = ["id", "name", "parent_id", "colour"]


def random_links(seed):
    """With cycles and shortcuts."""
    chance = random.Random(seed)
    tree = {(low, chance.randrange(1, low)) for low in range(5, SIZE)} | {(2, 1), (3, 2), (4, 3), (4, 2)}
    others = {tuple(chance.sample(range(5, SIZE), 2)) for _ in range(6)}
    return sorted(tree | others)


def parents_of(concept, links):
    return [high for low, high in links if low == concept]


def as_skos(concepts, links):
    text = "".join(f':c{n} a skos:Concept ; skos:prefLabel "kind {n}"@en, "sorte {n}"@fr .\n' for n in concepts)
    for low, high in links:
        if (low + high) % 3:
            text += f":c{low} skos:broader :c{high} .\n"
            text += f"[] rdf:subject :c{low} ; rdf:predicate skos:broader ; rdf:object :c{high} ; :by 'Ann' .\n"
        if (low + high) % 3 != 1:
            text += f":c{high} skos:narrower :c{low} .\n"
    return PREFIXES + text


def as_owl(concepts, links):
    text = ""
    for n in concepts:
        text += (
            f':c{n} a owl:Class ; rdfs:label "kind {n}" ; rdfs:subClassOf [ owl:onProperty :p ; owl:hasValue {n} ] .'
        )
    for low, high in links:
        text += f":c{low} rdfs:subClassOf :c{high} . [] a owl:Axiom ; owl:annotatedSource :c{low} ;"
        text += f" owl:annotatedProperty rdfs:subClassOf ; owl:annotatedTarget :c{high} ; :by 'Ann' .\n"
    return PREFIXES + text


def as_obo(concepts, links):
    text = "format-version: 1.4\nremark: ours\n\n"
    for n in concepts:
        is_a = "".join(f'is_a: X:{high} {{by="Ann"}} ! kind {high}\n' for high in parents_of(n, links))
        text += f"[Term]\nid: X:{n}\nname: kind {n}\nxref: Y:{n}\n{is_a}\n"
    return text + "[Typedef]\nid: near\n"


def as_obo_graph(concepts, links):
    nodes = [{"id": f"X:{n}", "lbl": f"kind {n}", "meta": {"xrefs": [{"val": "X:1"}]}} for n in concepts]
    edges = [{"sub": f"X:{low}", "pred": "is_a", "obj": f"X:{high}"} for low, high in links]
    return json.dumps({"graphs": [{"id": "ours", "nodes": nodes, "edges": edges}]}) + "\n"


def rows_of(concepts, links):
    return [[n, f"kind {n}", high, f"red,\n{n}"] for n in concepts for high in parents_of(n, links) or [None]]


def records_of(concepts, links):
    return [dict(zip(HEADER, row, strict=True)) for row in rows_of(concepts, links)]


def as_records(concepts, links):
    return json.dumps({"version": 3, "items": records_of(concepts, links)}) + "\n"


def as_lists(concepts, links):
    records = [{"id": n, "name": f"kind {n}", "parent_id": parents_of(n, links), "more": {"n": n}} for n in concepts]
    return json.dumps(records) + "\n"


def as_json_lines(concepts, links):
    return "".join(json.dumps(record) + "\n" for record in records_of(concepts, links))


def as_tsv(concepts, links):
    rows = (f'{n}\tkind {n}\t{"|".join(map(str, parents_of(n, links)))}\t{n}" wide\r\n' for n in concepts)
    return "# Our kinds\r\nid\tname\tparent_id\tsize\r\n" + "".join(rows)


def as_text(spell):
    return lambda path, *said: path.write_bytes(spell(*said).encode()), lambda path: path.read_bytes()


def as_rdf(spell):
    def write(path, *said):
        rdflib.Graph().parse(data=spell(*said)).serialize(path, RDF_SYNTAXES[path.suffix], encoding="utf-8")

    return write, lambda path: rdflib.compare.to_isomorphic(rdflib.Graph().parse(path, RDF_SYNTAXES[path.suffix]))


def write_csv(path, *said):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([HEADER, *rows_of(*said)])


def write_workbook(path, *said):
    book = Workbook()
    for row in (HEADER, *rows_of(*said)):
        book.active.append(row)
    book.create_sheet("Notes").append(["ours"])
    book.save(path)


FILES = {
    **{f"skos{ending}": as_rdf(as_skos) for ending in RDF_SYNTAXES},
    **{f"owl{ending}": as_rdf(as_owl) for ending in RDF_SYNTAXES},
    "ours.obo": as_text(as_obo),
    "graph.json": as_text(as_obo_graph),
    "records.json": as_text(as_records),
    "lists.json": as_text(as_lists),
    "ours.jsonl": as_text(as_json_lines),
    "ours.tsv": as_text(as_tsv),
    "ours.csv": (write_csv, lambda path: path.read_bytes()),
    "ours.xlsx": (write_workbook, lambda path: [list(sheet.values) for sheet in load_workbook(path)]),
    "ours.parquet": (lambda path, *said: pq.write_table(pa.Table.from_pylist(records_of(*said)), path), pq.read_table),
}


def links_of(edges):
    ends = ([int(re.search(r"\d+$", name)[0]) for name in edges[end].to_pylist()] for end in ("hyponym", "hypernym"))
    return sorted(zip(*ends, strict=True))


def labels(*told):
    return pa.Table.from_pylist([{"hyponym": f"kind {a}", "hypernym": f"kind {c}", "label": say} for a, c, say in told])


def cleaned(tmp_path, name, text, **options):
    """The output, which is read back as the result's edges."""
    (tmp_path / name).write_text(text)
    out = tmp_path / f"clean-{name}"
    result = gt.clean(tmp_path / name, out, **options)
    again = gt.clean(out)
    assert again.edges.select(["hyponym_id", "hypernym_id"]) == result.edges.select(["hyponym_id", "hypernym_id"])
    assert not len(again.removed)
    return out


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize(("seed", "options"), [*enumerate([{}, {"one_parent": True}, {"root": f"kind {ROOT}"}])])
def test_the_output_is_the_file_that_its_owner_would_have_written_without_what_went(tmp_path, name, seed, options):
    write, read = FILES[name]
    source, out, expected = (tmp_path / f"{role}-{name}" for role in ("source", "out", "expected"))
    write(source, range(1, SIZE + 1), random_links(seed))
    result = gt.clean(source, out, **options)
    links = links_of(result.edges)
    assert len(result.removed)
    write(expected, sorted({end for link in links for end in link}) if "root" in options else range(1, SIZE + 1), links)
    assert read(out) == read(expected)
    assert links_of(gt.clean(out).edges) == links


@pytest.mark.parametrize("name", FILES)
def test_labels_remove_and_add_ordinary_links(tmp_path, name, caplog):
    write, _ = FILES[name]
    write(tmp_path / name, range(1, 7), [(2, 1), (3, 2), (4, 3), (5, 1)])
    with caplog.at_level(logging.INFO, "gpu_transit"):
        gt.clean(tmp_path / name, tmp_path / f"out-{name}", labels=labels((4, 3, "no"), (3, 5, "yes"), (6, 5, "yes")))
    assert "has only the ids" not in caplog.text
    graph = gt.load(tmp_path / f"out-{name}")
    assert links_of(gt.clean(graph).edges) == [(2, 1), (3, 2), (3, 5), (5, 1), (6, 5)]
    assert len(graph.terms) == 6


@pytest.mark.parametrize(
    "definition",
    [
        ":c owl:equivalentClass [ owl:intersectionOf ( :a :b [ owl:onProperty :p ; owl:someValuesFrom :a ] ) ] .",
        ":c rdfs:subClassOf [ owl:intersectionOf ( :a :b ) ] .",
        ":c owl:intersectionOf ( :a :b ) .",
        ":a owl:unionOf ( :b :c ) . :c rdfs:subClassOf :b .",
    ],
)
def test_an_owl_definition_goes_whole_with_a_link_in_it(tmp_path, definition, caplog):
    out = cleaned(tmp_path, "o.ttl", f"{PREFIXES} :b rdfs:subClassOf :a . :i a :a, :c . {definition}")
    expected = f"{PREFIXES} :b rdfs:subClassOf :a . :c rdfs:subClassOf :b . :i a :c ."
    assert isomorphic(rdflib.Graph().parse(out), rdflib.Graph().parse(data=expected))
    assert "logical definition" in caplog.text


def test_an_obo_definition_goes_whole_with_a_link_in_it(tmp_path, caplog):
    text = as_obo([1, 2, 3], [(2, 1)])
    definition = "intersection_of: X:1\nintersection_of: X:2 ! kind 2\nintersection_of: near X:1\n"
    out = cleaned(tmp_path, "o.obo", text.replace("Y:3\n", f"Y:3\n{definition}"))
    assert out.read_text() == text.replace("Y:3\n", "Y:3\nis_a: X:2\n")
    assert "logical definition" in caplog.text

    graph = json.loads(as_obo_graph([1, 2, 3], [(2, 1)]))
    graph["graphs"][0]["logicalDefinitionAxioms"] = [{"definedClassId": "X:3", "genusIds": ["X:1", "X:2"]}]
    assert "genusIds" not in cleaned(tmp_path, "o.json", json.dumps(graph)).read_text()


def test_nothing_refers_to_a_concept_outside_the_roots(tmp_path):
    text = as_obo([1, 2, 3], [(2, 1), (3, 2)]).replace("Y:3\n", "Y:3\nrelationship: near X:1\n")
    out = cleaned(tmp_path, "o.obo", text, root="kind 2")
    assert {term.id for term in pronto.Ontology(str(out), encoding="utf-8").terms()} == {"X:2", "X:3"}

    kept = f"{PREFIXES} :c skos:broader :b ."
    rest = """:b skos:broader :a . :c skos:related :a ; skos:broaderTransitive :a .
    :a <http://www.w3.org/2008/05/skos-xl#prefLabel> :label . :label :by [ :name "Ann" ] ."""
    out = cleaned(tmp_path, "o.ttl", kept + rest, root="b")
    assert isomorphic(rdflib.Graph().parse(out), rdflib.Graph().parse(data=kept))


def test_relative_iris_stay_so_and_an_annotation_goes_with_its_link(tmp_path):
    text = f"{PREFIXES} <#b> skos:broader <#a> . <#c> skos:broader <#b>, <#a> {{| :by 'Ann' |}} ."
    assert not re.search("file:|Ann", cleaned(tmp_path, "o.ttl", text).read_text())


def test_a_row_that_says_more_than_the_others_loses_only_its_parent(tmp_path):
    text = "id,name,parent_id,synonyms\n1,Animal,,\n2,Dog,1,\n3,Poodle,1,Caniche\n3,Poodle,2,\n"
    assert cleaned(tmp_path, "o.csv", text).read_text() == text.replace("1,Caniche", ",Caniche")


def test_paths_are_given_back_only_if_nothing_went(tmp_path, caplog):
    text = "# Version 3\n1 - Animal\n2 - Animal > Dog\n3 - Animal > Dog > Poodle\n"
    assert cleaned(tmp_path, "o.txt", text).read_text() == text
    with caplog.at_level(logging.INFO, "gpu_transit"):
        assert "Animal" not in cleaned(tmp_path, "o.txt", text, root="dog").read_text()
    assert "has only the ids" in caplog.text


def test_a_source_that_would_be_read_otherwise_is_rebuilt(tmp_path, caplog):
    """A type is a link only while its class has a subclass or a superclass."""
    cleaned(tmp_path, "o.ttl", f"{PREFIXES} :b rdfs:subClassOf :a . :i a :b .", root="b")
    assert "could not be edited" in caplog.text
