"""What is written reads back as the same graph, and a source that is given back has lost nothing."""

import gzip
import json
import random
import warnings
from pathlib import Path

import pronto
import pyarrow as pa
import pytest
import rdflib
from graphs import rows_of
from rdflib.compare import isomorphic

import gpu_transit as gt

RELEASED = Path(__file__).with_name("released")
PIECES = [*"aB é中 ,;|>#\"'\\!{}[]<&=@-_:%.", "e\u0301", " > ", " - ", "007", "null", "dog", "😀"]
TREES = ["paths.txt", "levels.csv", "levels.xlsx", "nested.json"]
DETAILED = ["parents.tsv", "parents.xlsx", "json", "obo", "obo.json", "ttl", "rdf", "jsonld", "owl", "rdfs.nt", "nq"]
EDGES = ["tsv", "csv", "xlsx", "jsonl", "parquet"]


def random_taxonomy(seed, is_tree):
    rng = random.Random(seed)

    def text():
        return "".join(rng.choices(PIECES, k=rng.randint(1, 5))) + rng.choice(["", "x"])

    names = [text() for _ in range(25)]
    ids = [
        rng.choice(["{}", "0{}", "X:{}", "http://x.org/{}", "a b{}", "{}!"][: 1 + seed * 3]).format(n)
        for n in range(40)
    ]
    rows = []
    for number, own in enumerate(ids):
        details = {"name": rng.choice(names), "definition": text(), "synonyms": rng.choice(["", "one|t w o"])}
        parents = rng.sample(ids[:number], 1 if is_tree else rng.randint(1, 2)) if number > 1 else [""]
        rows += [{"id": own, "parent_id": parent, **details} for parent in parents]
    return gt.load(pa.Table.from_pylist(rows))


def described(graph, *fields):
    """The links by ids, and the fields of each id."""
    ids = graph.concepts["id"].to_pylist()
    links = {(ids[a], ids[c]) for a, c in zip(graph.hyponym.tolist(), graph.hypernym.tolist(), strict=True)}
    linked = {end for link in links for end in link}
    details = zip(ids, *(graph.concepts[field].to_pylist() for field in fields), strict=True)
    return links, {row for row in details if row[0] in linked}


@pytest.mark.parametrize("ending", [*TREES, *DETAILED, *EDGES])
def test_a_random_taxonomy_reads_back_from_each_format(tmp_path, ending):
    fields = ["name", "definition", "synonyms"] if ending in (*DETAILED, "nested.json") else ["name"]
    for seed in range(4):
        graph = random_taxonomy(seed, ending in TREES)
        gt.complete(graph, tmp_path / f"first.{ending}", merged=True, top=5)
        again = gt.load(tmp_path / f"first.{ending}")
        assert described(again, *fields) == described(graph, *fields)
        gt.complete(again, tmp_path / f"second.{ending}", merged=True, top=9)
        assert described(gt.load(tmp_path / f"second.{ending}"), *fields) == described(graph, *fields)


@pytest.mark.parametrize("ending", TREES)
def test_a_tree_format_refuses_what_it_cannot_hold(tmp_path, ending):
    with pytest.raises(gt.InputError, match="is under both"):
        gt.complete(random_taxonomy(0, is_tree=False), tmp_path / f"o.{ending}", merged=True)
    with pytest.raises(gt.InputError, match="--merged"):
        gt.complete(random_taxonomy(0, is_tree=True), tmp_path / f"o.{ending}")
    assert not list(tmp_path.iterdir())


def test_a_table_of_ids_gains_one_column(tmp_path):
    lines = ["\ufeffPets;;;", 'id;name;parent;"my note"', "1;animal;;", '2;"dog";1;"a\r\nb"', "3;poodle;2;x", ""]
    (tmp_path / "t.csv").write_bytes("\r\n".join(lines).encode())
    gt.complete(tmp_path / "t.csv", tmp_path / "once.csv", merged=True, top=1)
    cells = ["", ";inferred_ancestors", ";", ";", ";1", ""]
    assert (tmp_path / "once.csv").read_bytes().decode() == "\r\n".join(map(str.__add__, lines, cells))
    assert gt.load(tmp_path / "once.csv").origin.left_out["row marked as inferred"] == 1
    gt.complete(tmp_path / "once.csv", tmp_path / "twice.csv", merged=True, threshold=2)
    assert "row marked as inferred" not in gt.load(tmp_path / "twice.csv").origin.left_out
    gt.complete(tmp_path / "t.csv", tmp_path / "o.edges.csv", merged=True, top=1)
    assert (tmp_path / "o.edges.csv").read_text().startswith('"hyponym"')


THESAURUS = """@prefix skos: <http://www.w3.org/2004/02/skos/core#> . @prefix : <http://example.org/> .
:1 skos:prefLabel "Poodle"@en, "Pudel"@de ; skos:broader :2 ; skos:exactMatch [ :note "kept" ] .
:2 skos:prefLabel "Dog"@en ; skos:broader :3 ; skos:related :1 . :3 skos:prefLabel "Animal"@en .
"""
SYNTAXES = {"ttl": "turtle", "nt": "nt", "rdf": "xml", "jsonld": "json-ld"}


@pytest.mark.parametrize("source", SYNTAXES)
@pytest.mark.parametrize("target", SYNTAXES)
def test_rdf_gains_only_its_new_links(tmp_path, source, target):
    original = rdflib.Graph().parse(data=THESAURUS)
    original.serialize(tmp_path / f"t.{source}", SYNTAXES[source], encoding="utf-8")
    gt.prepare(tmp_path / f"t.{source}", tmp_path / "g")
    gt.complete(tmp_path / "g", tmp_path / f"once.{target}", merged=True, top=1)
    gt.complete(tmp_path / f"once.{target}", tmp_path / f"twice.{target}", merged=True, top=1)
    merged = rdflib.Graph().parse(tmp_path / f"twice.{target}", format=SYNTAXES[target])
    [(low, high)] = merged.subject_objects(rdflib.SKOS.broaderTransitive)
    [note] = merged.subjects(rdflib.RDF.subject, low)
    assert (low[-1], high[-1]) == ("1", "3")
    assert isomorphic(merged.remove((note, None, None)).remove((low, None, high)), original)


def test_shards_keep_ids_and_their_order(tmp_path):
    graph = random_taxonomy(1, is_tree=False)
    shards = [tmp_path / f"{number}.shard" for number in (1, 2)]
    for number, shard in enumerate(shards, 1):
        gt.complete(graph, shard, shard=f"{number}/2", top=30)
    for ending in ("tsv", "ttl"):
        gt.merge(shards, tmp_path / f"merged.{ending}")
        gt.complete(graph, tmp_path / f"single.{ending}", top=30)
        assert (tmp_path / f"merged.{ending}").read_text() == (tmp_path / f"single.{ending}").read_text()


def test_what_0_2_0_made_of_a_thesaurus_opens():
    links = {("Poodle", "Dog"), ("Dog", "Animal"), ("bank", "Animal"), ("Bank", "Dog")}
    for name in ("thesaurus-1.transit", "thesaurus-1.merged.ttl"):
        graph = gt.load(RELEASED / name)
        assert (
            set(zip(*(graph.names(end).to_pylist() for end in (graph.hyponym, graph.hypernym)), strict=True)) == links
        )
        assert graph.terms.to_pylist() == ["animal", "bank (4)", "bank (5)", "dog", "poodle"]
        assert rows_of(gt.ancestors(graph, "http://example.org/4"), "hypernym_id") == [("http://example.org/3",)]


def ontology(path):
    with warnings.catch_warnings(action="ignore"):
        terms = pronto.Ontology(str(path), threads=1, encoding="utf-8").terms()
        details = {term.id: (term.name, str(term.definition), term.synonyms, term.xrefs) for term in terms}
        return details, {(term.id, up.id) for term in terms for up in term.superclasses(1, with_self=False)}


@pytest.mark.parametrize("ending", ["obo", "owl", "obo.json"])
def test_pronto_reads_a_converted_taxonomy(tmp_path, ending):
    table = pa.table({"id": ["X:1", "X:2", "X:3"], "name": ["animal", "dog", "poodle"], "parent": ["", "X:1", "X:2"]})
    gt.complete(table, tmp_path / f"o.{ending}", merged=True, top=1)
    details, links = ontology(tmp_path / f"o.{ending}")
    named = {(details[low][0], details[high][0]) for low, high in links}
    assert named == {("dog", "animal"), ("poodle", "dog"), ("poodle", "animal")}


@pytest.mark.slow
@pytest.mark.parametrize("ending", ["obo", "owl", "json"])
def test_the_disease_ontology_is_given_back_whole(data, tmp_path, ending):
    source = tmp_path / f"do.{ending}"
    source.write_bytes(gzip.decompress((data / f"curated/disease-ontology-cancer.{ending}.gz").read_bytes()))
    if ending == "obo":  # which pronto refuses without this line
        source.write_text(
            source.read_text().replace("ontology:", 'synonymtypedef: OMO:0003012 "acronym"\nontology:', 1)
        )
    result = gt.complete(source, tmp_path / f"all.{ending}", merged=True)
    (details, links), (details_after, links_after) = ontology(source), ontology(tmp_path / f"all.{ending}")
    assert details_after == details
    assert links_after > links
    assert len(links_after - links) == result.added > 0.9 * result.candidates
    lines = iter((tmp_path / f"all.{ending}").read_text().splitlines())
    assert ending == "json" or all(line in lines for line in source.read_text().splitlines())


@pytest.mark.slow
def test_shop_taxonomies_are_given_back_whole(data, tmp_path):
    google, shopify = (data / "curated" / name for name in ("google-products.txt.gz", "shopify-de.json.gz"))
    gt.complete(google, tmp_path / "g.txt", merged=True)
    assert (tmp_path / "g.txt").read_bytes() == gzip.decompress(google.read_bytes())
    gt.complete(shopify, tmp_path / "s.json", merged=True)
    merged = json.loads((tmp_path / "s.json").read_text())
    marks = [record.pop("inferred_ancestors", None) for part in merged["verticals"] for record in part["categories"]]
    assert marks[3] == ["ap"]
    assert merged == json.loads(gzip.decompress(shopify.read_bytes()))
