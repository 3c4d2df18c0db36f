"""Published layouts, RDF, merged taxonomies, term lists, and the limits."""

import gzip
import itertools
import json
import os
import threading
import zlib
from contextlib import suppress
from xml.etree import ElementTree

import pyarrow as pa
import pyarrow.parquet
import pytest
import rdflib
from graphs import as_table, edges_of, random_rows, rows_of
from rdflib.namespace import RDFS, SKOS

import gpu_transit as gt
from gpu_transit.files import source
from gpu_transit.files.term_lists import read_terms


def webisa(number, low, high, count, sources=1):
    return f"{number},{low},{high},{count},1,1,,x,,,y,,p8b;,{'a.com;' * sources},{'184109777;' * sources}\n"


def conceptnet(relation, start, end, weight=1.0):
    info = json.dumps({"dataset": "/d/x", "surfaceText": 'a "b", c', "weight": weight})
    return f"/a/[/r/{relation}/,{start}/,{end}/]\t/r/{relation}\t{start}\t{end}\t{info}\n"


PUBLISHED = {
    "WebIsA": (webisa(71, "zq", "yx", 3) + webisa(5, '"a, b"', "yx", 2), {("zq", "yx"): 3, ("a, b", "yx"): 2}),
    "WebIsA with lines of 5 MB": (
        webisa(9, "zq", "yx", 300_000, 300_000) + webisa(5, "w", "yx", 2) + webisa(7, "v", "yx", 1, 600_000),
        {("zq", "yx"): 300_000, ("w", "yx"): 2, ("v", "yx"): 1},
    ),
    "ConceptNet": (
        conceptnet("Antonym", "/c/en/hot", "/c/en/cold")
        + conceptnet("IsA", "/c/en/gift/n/wn/act", "/c/en/kind_act/n", 2.5)
        + conceptnet("IsA", "/c/de/gift/n", "/c/de/stoff"),
        {("gift", "kind act"): 2.5, ("gift@de", "stoff"): 1},
    ),
    "TExEval": ("0\tzq\tyx\r\n1\tyx\tw\r\n", {("zq", "yx"): 1, ("yx", "w"): 1}),
    "TExEval from a spreadsheet": ("Food;;;\n0;zq;yx;\n;;;\n1;yx;w;\n", {("zq", "yx"): 1, ("yx", "w"): 1}),
}


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=pytest.mark.slow) if "5 MB" in name else name for name in PUBLISHED]
)
def test_a_published_layout_fixes_the_direction(tmp_path, name):
    content, edges = PUBLISHED[name]
    (tmp_path / "t").write_bytes(gzip.compress(content.encode(), 1))
    graph = gt.load(tmp_path / "t")
    assert (edges_of(graph), graph.origin.direction) == (edges, name.split()[0])


@pytest.mark.parametrize("ids", [range(4), [9, 9, 2, 1]], ids=["hypernym first", "counts first"])
def test_what_only_looks_like_texeval_is_refused(tmp_path, ids):
    edges = "fruit\tapple", "animal\tdog", "tree\toak", "tool\thammer"
    (tmp_path / "t").write_text("".join(f"{number}\t{edge}\n" for number, edge in zip(ids, edges, strict=True)))
    with pytest.raises(gt.InputError, match="--columns"):
        gt.load(tmp_path / "t")


@pytest.mark.parametrize(
    ("name", "edge"),
    [
        ("concept-graph.tsv", ("copper", "metal")),
        ("taxi.tsv", ("chemistry", "science")),
        ("weighted.tsv", ("%", "unit")),
        ("webisa.csv", ("ford model a", "choice")),
        ("conceptnet-assertions.csv", ("assay", "test")),
        ("texeval.taxo", ("croquette", "dish")),
    ],
)
def test_real_published_files(data, name, edge):
    assert edge in edges_of(gt.load(data / "formats" / name))


def test_a_graph_that_is_read_backwards_is_pointed_out(caplog):
    gt.load(gt.EXAMPLE)
    assert "backwards" not in caplog.text
    gt.load(gt.EXAMPLE, columns="hypernym,hyponym,count")
    assert "probably read backwards" in caplog.text


@pytest.mark.slow
def test_the_plurals_and_qualifiers_of_a_thesaurus_are_understood():
    def best(*chain):
        rows = [(low, high, 1) for low, high in itertools.pairwise(chain)]
        return gt.complete(as_table(rows), top=1).edges["score"][0].as_py()

    assert best("poodles", "dogs", "mammals") == pytest.approx(best("poodle", "dog", "mammal"), abs=0.05)
    assert best("poodle (breed)", "dog", "mammal") > 0.5


def test_a_graph_outside_wordnet_needs_labels_and_works_with_them(caplog):
    rows = [(f"種{i}", f"属{i % 40}") for i in range(200)] + [(f"属{i}", f"科{i % 5}") for i in range(40)]
    graph = gt.load(as_table(rows, ["hyponym", "hypernym"]))
    assert not gt.complete(graph).edges
    assert "needs --labels" in caplog.text
    sample = [(f"種{i}", f"科{i % 5}", "yes", 1) for i in range(40)]
    labels = as_table(sample, ["hyponym", "hypernym", "label", "sampling_weight"])
    caplog.clear()
    assert len(gt.complete(graph, labels=labels).edges) == 200
    assert "needs --labels" not in caplog.text


@pytest.mark.parametrize("ending", ["tsv", "csv.gz", "parquet", "jsonl", "ttl", "nt.gz", "rdf", "rdfs.ttl", "rdfs"])
def test_a_merged_taxonomy_reads_back_as_the_original(tmp_path, ending):
    odd = [('12" <b> & c', "fruit", 2), ("100% #1/2", "中 é", 0.1), ("中 é", "a.", 3)]
    graph, out = gt.load(as_table(random_rows(3) + odd)), tmp_path / f"all.{ending}"
    result = gt.complete(graph, out, merged=True, top=1000)
    again = gt.load(out)
    assert edges_of(again) == edges_of(graph)
    assert again.origin.left_out == {"row marked as inferred": len(result.edges)}
    assert gt.complete(again, merged=True, top=1000).merged.equals(result.merged)


def test_merging_adds_exactly_what_complete_adds():
    graph = gt.load(as_table(random_rows(3)))
    every = rows_of(gt.complete(graph, top=1000).edges, "hyponym", "hypernym")
    expected = dict.fromkeys(edges_of(graph), False) | dict.fromkeys(every, True)
    result = gt.complete(graph, merged=True, top=1000).merged
    assert {(a, c): inferred for a, c, inferred in rows_of(result, "hyponym", "hypernym", "inferred")} == expected
    assert len(result) == len(graph.count) + len(every) > len(graph.count)


def test_an_inferred_row_is_no_evidence_whatever_its_count(tmp_path):
    (tmp_path / "t").write_text("hyponym;hypernym;count;Inferred\na;b;2;FALSE\na;c;9;TRUE\na;d;;yes\n")
    assert edges_of(gt.load(tmp_path / "t")) == edges_of(gt.load(tmp_path / "t", columns="hyponym,hypernym,count"))
    assert edges_of(gt.load(tmp_path / "t")) == {("a", "b"): 2}


def test_merging_keeps_what_extract_counted(tmp_path):
    (tmp_path / "t.txt").write_text("Pets such as cats hide. Animals such as pets eat. Paris is a city.")
    graph = gt.load(gt.extract(tmp_path / "t.txt"))
    again = gt.load(gt.complete(graph, merged=True, top=5).merged)
    assert {name: v.tolist() for name, v in again.evidence.items()} == {
        n: v.tolist() for n, v in graph.evidence.items()
    }
    assert again.evidence


@pytest.mark.parametrize(
    ("ending", "link", "label"),
    [
        ("ttl", SKOS.broader, SKOS.prefLabel),
        ("rdf", SKOS.broader, SKOS.prefLabel),
        ("rdfs.nt", RDFS.subClassOf, RDFS.label),
    ],
)
def test_another_library_reads_the_rdf(tmp_path, ending, link, label):
    result = gt.complete(as_table(random_rows(3)), tmp_path / f"o.{ending}", merged=True, top=20)
    rdf = rdflib.Graph().parse(tmp_path / f"o.{ending}")
    edges = rdf.subject_objects(link | SKOS.broaderTransitive)
    named = {tuple(str(rdf.value(end, label)) for end in edge) for edge in edges}
    assert named == set(rows_of(result.merged, "hyponym", "hypernym"))
    assert len(list(rdf.subjects(rdflib.URIRef("urn:gpu-transit:inferred"), rdflib.Literal(True)))) == len(result.edges)


@pytest.mark.parametrize("ending", ["rdf", "owl"])
def test_rdf_xml_is_well_formed_for_any_term(tmp_path, ending):
    odd = [f"aB {chr(code)}/#%41 <&]]>" for code in (*range(0xA0), 0xFFFE, 0xFFFF)]
    rows = [(f"low {number}", term, 2) for number, term in enumerate(odd)] + [(term, "top", 1) for term in odd]
    graph = gt.load(as_table(rows), keep_case=True)
    out = tmp_path / f"all.{ending}"
    gt.complete(graph, out, merged=True, top=1000, min_intermediates=1)
    vias = [element.text for element in ElementTree.parse(out).iter("{urn:gpu-transit:}via")]
    assert any("\\u001b" in via for via in vias)
    assert edges_of(gt.load(out, keep_case=True)) == edges_of(graph)


def test_a_foreign_label_that_xml_cannot_hold_is_spelled_out(tmp_path):
    (tmp_path / "t").write_text(THESAURUS.replace('"Dog"', r'"Dog\u001b"'))
    gt.complete(tmp_path / "t", tmp_path / "all.rdf", merged=True, top=5)
    labels = {element.text for element in ElementTree.parse(tmp_path / "all.rdf").iter(f"{{{SKOS}}}prefLabel")}
    assert "Dog\\u001b" in labels


def test_pairs_to_score_may_come_in_a_taxonomy_format(tmp_path):
    (tmp_path / "t").write_text(PUBLISHED["TExEval"][0])
    scored = gt.score(as_table(random_rows(3)), tmp_path / "t")
    assert rows_of(scored, "hyponym", "hypernym") == [("zq", "yx"), ("yx", "w")]


THESAURUS = """\ufeff# A thesaurus
@prefix skos: <http://www.w3.org/2004/02/skos/core#> . @prefix : <http://example.org/> .
:1 a skos:Concept ; skos:prefLabel "Hund"@de, "Dog"@en-GB ; skos:broader :2 .
:2 skos:prefLabel "Mammal"@en ; skos:narrower :1 .
@prefix xl: <http://www.w3.org/2008/05/skos-xl#> .
:3 xl:prefLabel [ xl:literalForm "Tier"@de ] ; skos:narrower :2 .
:4 skos:prefLabel "bank" ; skos:broader :3 . :5 skos:prefLabel "Bank" ; skos:broader :2 .
"""
ONTOLOGY = """PREFIX rdfs: <http://www.w3.org/2000/01/rdf-schema#> PREFIX owl: <http://www.w3.org/2002/07/owl#>
<#RedWine> a owl:Class ; rdfs:subClassOf <#Wine>, owl:Thing, [ a owl:Restriction ] . <#Rioja> a <#RedWine> .
"""


@pytest.mark.parametrize("syntax", [None, "xml", "pretty-xml", "nt"])
def test_rdf_from_elsewhere_keeps_its_concepts(tmp_path, syntax):
    content = rdflib.Graph().parse(data=THESAURUS[1:]).serialize(format=syntax) if syntax else THESAURUS
    (tmp_path / "t").write_text(content)
    links = [("Dog", "Mammal"), ("Mammal", "Tier"), ("bank", "Tier"), ("Bank", "Mammal")]
    assert edges_of(gt.load(tmp_path / "t")) == dict.fromkeys(links, 1)
    gt.complete(tmp_path / "t", tmp_path / "new.nt", top=5)
    written = rdflib.Graph().parse(tmp_path / "new.nt")
    added, labels = written.subject_objects(SKOS.broaderTransitive), written.objects(None, SKOS.prefLabel)
    assert {label.n3().lower() for label in labels} == {'"dog"@en-gb', '"tier"@de', '"bank"'}
    assert {(a[-5:], c[-5:]) for a, c in added} == {("org/1", "org/3"), ("org/5", "org/3")}


def test_classes_and_their_members(tmp_path):
    (tmp_path / "t").write_text(ONTOLOGY)
    assert edges_of(gt.load(tmp_path / "t")) == {("Red Wine", "Wine"): 1, ("Rioja", "Red Wine"): 1}
    gt.complete(tmp_path / "t", tmp_path / "all.rdfs", merged=True, top=1)
    written = rdflib.Graph().parse(tmp_path / "all.rdfs", format="xml")
    kinds = written.objects(rdflib.URIRef(f"{(tmp_path / 't').as_uri()}#Rioja"), rdflib.RDF.type)
    assert {kind.fragment for kind in kinds} == {"RedWine", "Wine"}
    assert edges_of(gt.load(tmp_path / "all.rdfs")) == edges_of(gt.load(tmp_path / "t"))
    with pytest.raises(gt.InputError, match="unknown format"):
        gt.score(tmp_path / "t", as_table([("a", "b", 1)]), tmp_path / "doubts.ttl")
    for content, message in ((ONTOLOGY[:-9], "not valid RDF"), ("<urn:a> <urn:b> <urn:c> .\n", "no skos:broader")):
        (tmp_path / "t").write_text(content)
        with pytest.raises(gt.InputError, match=message):
            gt.load(tmp_path / "t")


@pytest.mark.parametrize(
    "content",
    [
        "dog\nwashington, dc\nterm\n",
        '\ufeffTERM\r\n\r\ndog\r\n"washington, dc"\r\nterm',
        "My list\n\nTerms;\ndog;\n;\nwashington, dc;\nterm;\n",
        "# mine\ndog\t3\nwashington, dc\tx\nterm\t1\n",
        'Asked in May\nid,Term,note\n1,dog,\n2,"washington, dc",x\n,,\n3,term,\n',
        '{"n": 1, "term": "dog"}\n{"term": "washington, dc"}\n{"term": "term"}\n',
    ],
)
def test_term_lists_as_people_save_them(tmp_path, content):
    (tmp_path / "t").write_text(content)
    assert read_terms(tmp_path / "t") == ["dog", "washington, dc", "term"]


def endless(tmp_path, start, piece, compress):
    """A pipe that is written to for as long as anything reads it."""
    os.mkfifo(path := tmp_path / "endless")

    def feed():
        pack = zlib.compressobj(wbits=31).compress if compress else bytes
        with suppress(BrokenPipeError), open(path, "wb") as pipe:
            pipe.write(pack(start))
            while True:
                pipe.write(pack(piece * 100_000))

    threading.Thread(target=feed, daemon=True).start()
    return path


@pytest.mark.parametrize(
    ("start", "piece", "compress", "message"),
    [
        (b"hyponym\thypernym\n", b"apple\tfruit\n", True, "may never end"),
        (b"", b'{"hyponym": "apple", "hypernym": "fruit"}\n', True, "may never end"),
        (b"hyponym\thypernym\n", b"\n", True, "may never end"),
        (b"hyponym\thypernym\n", b"apple\tfruit\n", False, "half of the free memory"),
        (b"", b"apple\t", True, "line 1: the line is over 64 MiB"),
        (b"hyponym\thypernym\n" + b"a\tb\n" * 20, b"apple", False, "line 22: the line is over 64 MiB"),
    ],
    ids=["rows", "JSON", "blank lines", "uncompressed", "the first line", "a later line"],
)
def test_input_that_never_ends_is_refused(tmp_path, monkeypatch, start, piece, compress, message):
    monkeypatch.setattr(source, "RATIO_FROM", 1 << 24 if "never" in message else source.RATIO_FROM)
    if "memory" in message:
        monkeypatch.setattr(source, "free_host_memory", lambda: 10**8)
    with pytest.raises(gt.TransitError, match=message):
        gt.load(endless(tmp_path, start, piece, compress))


def test_entities_that_multiply_are_refused(tmp_path):
    ten = "&e{0};" * 10
    entities = '<!ENTITY e0 "ha">' + "".join(f'<!ENTITY e{i + 1} "{ten.format(i)}">' for i in range(7))
    root = f'<rdf:RDF xmlns:rdf="{rdflib.RDF}"><rdf:Description rdf:about="urn:&e7;"/></rdf:RDF>'
    (tmp_path / "t").write_text(f"<!DOCTYPE r [{entities}]>{root}")
    with pytest.raises(gt.InputError, match="amplification"):
        gt.load(tmp_path / "t")


def test_other_limits(tmp_path, monkeypatch):
    (tmp_path / "t").write_text(f"hyponym,hypernym\n{'a' * 10_000},b\nc,{'d' * 10_001}\n")
    with pytest.raises(gt.InputError, match="line 3: a term is over 10,000 bytes"):
        gt.load(tmp_path / "t")
    monkeypatch.setattr(source, "free_host_memory", lambda: 10**7)
    pyarrow.parquet.write_table(pa.table({end: pa.repeat("a", 10**6) for end in ("child", "parent")}), tmp_path / "t")
    with pytest.raises(gt.NotEnoughMemory):
        gt.load(tmp_path / "t")
