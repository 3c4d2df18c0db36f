"""Taxonomies as people keep them: the small files in cases/, and other files of their kinds."""

import json
from pathlib import Path

import openpyxl
import pyarrow as pa
import pytest
import rdflib
from graphs import edges_of, rows_of

import gpu_transit as gt
from gpu_transit.files.settings import read_yaml
from gpu_transit.files.term_lists import read_terms
from gpu_transit.files.write import write_all
from gpu_transit.taxonomy.curation import is_cleaned
from gpu_transit.taxonomy.finding import find_typed, known_term
from gpu_transit.taxonomy.marks import BASES
from gpu_transit.taxonomy.synonyms import synonyms_of

CASES = Path(__file__).with_name("cases")
PETS = "poodle>dog dog>mammal mammal>animal"
OTHER_ROW = {"row of another relation": 1}


def edges(text):
    return {tuple(edge.replace("_", " ").split(">")) for edge in text.split()}


def read(path, **options):
    graph = gt.load(path, **options)
    return {(a.lower(), c.lower()) for a, c in edges_of(graph)}, graph.origin.left_out


@pytest.mark.parametrize(
    ("name", "expected", "left_out"),
    [
        ("other-relations.tsv", PETS, OTHER_ROW),
        ("triple-tables.tsv", "poodle>dog dog>mammal", OTHER_ROW),
        ("inverse-relation.csv", "dog>animal cat>animal poodle>dog", {}),
        ("false-rows.tsv", PETS, {"row labelled false": 2}),
        ("header-as-edge.csv", PETS, {}),
        ("two-row-header.csv", "poodle>dog dog>mammal", {"row above the header": 1}),
        ("parent-ids.csv", "dog>mammal mammal>animal bird>animal", {}),
        ("many-parents.tsv", f"{PETS} poodle>pet dog>pet pet>animal", {}),
        ("level-columns.csv", "lemon>citrus citrus>fruit strawberry>berry berry>fruit carrot>root root>vegetable", {}),
        ("path-lists.txt", "dogs>mammals mammals>animals fruit>food,_drink_&_tobacco", {}),
        ("obo.obo", "dog>animal", {}),
        ("json-ld.jsonld", "poodle>dog", {}),
        ("sparql-literals.tsv", PETS, {}),
        ("quoted-tsv-cells.tsv", PETS, {"column of other text (note)": 1}),
        ("long-ids.jsonl", "18446744073709551001>7 18446744073709551002>8 7>9 8>10", {}),
        ("owl-intersections.ttl", "puppy>dog dog>animal", {"link to a restriction or a built-in class": 1}),
        ("other-broaders.ttl", "poodle>dog beagle>dog dog>animal", {}),
        ("xml-encodings.rdf", "poodle>dog dog>animal", {}),
        ("one-bad-note.rdf", "poodle>dog dog>animal", {}),
    ],
)
def test_a_case_gives_its_edges(name, expected, left_out):
    assert read(CASES / name) == (edges(expected), left_out)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("edge-like-header.tsv", "'concept, entity'.*--no-header"),
        ("owl-syntaxes.owl", "OWL/XML.*RDF/XML or Turtle"),
        ("failed-downloads.tsv", "line 1: .*failed download.*starts: 404: Not Found"),
        ("nul-byte.csv", r"line 2: .*NUL.*starts: poodle\\u0000,dog"),
    ],
)
def test_a_case_is_refused_for_its_cause(name, message):
    with pytest.raises(gt.InputError, match=message):
        gt.load(CASES / name)


@pytest.mark.parametrize(
    "text", ["seed: 1\ntop:\u00a05\n", "labels:\n\u00a0\u00a0- a.csv\n", "seed: 1\n\u00a0top: 5\n"]
)
def test_a_space_that_is_none_is_spelled_out(tmp_path, text):
    (tmp_path / "c.yaml").write_text(text)
    with pytest.raises(gt.InputError, match=r"line 2: .*starts: .*\\u00a0"):
        read_yaml(tmp_path / "c.yaml")


def test_the_header_can_be_overruled(tmp_path):
    found, _ = read(CASES / "edge-like-header.tsv", header=False)
    assert len(found) == 7
    assert found > edges("concept>entity dog>animal")
    (tmp_path / "t").write_text("Art,Gattung\npoodle,dog\n")
    assert read(tmp_path / "t", header=True, columns="hyponym,hypernym")[0] == edges("poodle>dog")


@pytest.mark.parametrize(
    "columns",
    [
        "skip,hyponym,skip,hypernym",
        "itemLabel,superLabel",
        "hypernym=superlabel,hyponym=ITEMLABEL",
        "id,name,parent_id,hypernym",
    ],
)
def test_columns_go_by_order_or_by_the_header(columns):
    assert read(CASES / "header-as-edge.csv", columns=columns)[0] == edges(PETS)


def test_relations_that_are_not_known_are_named(tmp_path):
    (tmp_path / "t").write_text("subject,predicate,object\npoodle,r1,dog\ntail,r2,dog\near,r2,dog\n")
    with pytest.raises(gt.InputError, match=r"'r2', 'r1'.*--relation"):
        gt.load(tmp_path / "t")
    assert read(tmp_path / "t", relation="R1") == (edges("poodle>dog"), {"row of another relation": 2})


SPARQL = {
    "head": {"vars": ["item", "itemLabel", "class", "classLabel"]},
    "results": {
        "bindings": [
            {
                **{end: {"type": "uri", "value": f"http://x.org/{len(name)}{name[0]}"} for end, name in ends.items()},
                **{f"{end}Label": {"type": "literal", "value": name} for end, name in ends.items()},
            }
            for ends in (dict(zip(("item", "class"), edge, strict=True)) for edge in edges(PETS))
        ]
    },
}
AS_KEPT = {
    "ids saved as decimals": "ID;Name;Parent ID\n1;animal;\n2;mammal;1.0\n3;dog;2.0\n4;poodle;3.0\n",
    "ids with 0 for the top": "tax_id,parent_tax_id,name\n1,0,animal\n2,1,mammal\n3,2,dog\n4,3,poodle\n",
    "a count of something else": "term_id,name,parent,count\n1,animal,0,3\n2,mammal,1,0\n3,dog,2,0\n4,poodle,3,7\n",
    "a second column of parents": "id,name,parent1,parent2\n1,animal,,\n2,mammal,,1\n3,dog,2,\n4,poodle,3,3\n",
    "codes and descriptions": "Code,Description,Parent Code\nA,animal,\nB,mammal,A\nC,dog,B\nD,poodle,C\n",
    "levels with codes": "Segment,Segment Name,Family,Family Name,Class,Class Name,Commodity,Commodity Name\n"
    "1,animal,11,mammal,111,dog,1111,poodle\n1,animal,11,mammal,111,N/A,1112,-\n",
    "a thesaurus": "Term,Broader Term,Narrower Term\npoodle,dog,\ndog,mammal,poodle\nmammal,animal,dog\n",
    "relations last": "from,to,type\npoodle,dog,is_a\ndog,mammal,is_a\nmammal,animal,is_a\ntail,dog,part_of\n",
    "paths of products": "sku,name,categories\n1,Rex,animal > mammal > dog > poodle\n2,Tom,animal > mammal >\n",
    "lists of parents": '{"poodle": ["dog"], "dog": ["mammal"], "mammal": "animal"}',
    "row numbers": "id,term,parent\n1,poodle,dog\n2,dog,mammal\n3,mammal,animal\n",
    "an outline of levels": "Level 1,Level 2,Level 3,Level 4\nanimal,,,\n,mammal,,\n,,dog,\n,,,poodle\n",
    "ranks": "Kingdom\tClass\tGenus\tSpecies\nanimal\tmammal\tdog\tpoodle\n",
    "paths with a title": "My shop\n\nAnimal\nanimal > Mammal > Dog > Poodle\n",
    "paths without spaces": "animal>mammal>dog>poodle\r\n",
    "paths with ids": "c/1 : animal\nc/2 : animal > mammal\nc/3 : animal > mammal > dog > poodle\n",
    "paths in a table": "id,Full Path\n1,animal\n7,animal > mammal > dog > poodle\n",
    "triples with no header": "poodle\tis_a\tdog\ndog\tIsA\tmammal\nanimal\tskos:narrower\tmammal\n",
    "KGTK with labels": "node1\tlabel\tnode2\nQ1\tP31\tQ2\nQ2\tP279\tQ3\nQ3\tP279\tQ4\nQ1\tlabel\t'Pudel'@de\n"
    + "".join(f"Q{n}\tlabel\t'{name}'@en\n" for n, name in enumerate(["poodle", "dog", "mammal", "animal"], 1)),
    "a JSON array": json.dumps([{"child": a, "parent": c} for a, c in edges(PETS)], indent=1),
    "nested keys": '{"animal": {"mammal": {"dog": ["poodle"]}}}',
    "lists of children": '{"animal": ["mammal"], "dog": ["poodle"], "mammal": ["dog"]}',
    "nested records": '{"data": {"title": "animal", "subcategories": [{"title": "mammal", "subcategories": '
    '[{"title": "dog", "subcategories": [{"title": "poodle"}]}]}]}}',
    "SPARQL results": json.dumps(SPARQL),
}


@pytest.mark.parametrize("form", AS_KEPT)
def test_other_ways_to_keep_the_same_taxonomy(tmp_path, form):
    (tmp_path / "t").write_text(AS_KEPT[form])
    assert read(tmp_path / "t")[0] == edges(PETS)


def test_an_id_that_two_concepts_have_is_refused(tmp_path):
    (tmp_path / "t").write_text("id,name,parent\n1,animal,\n2,dog,1\n3,plant,\n2,rose,3\n")
    with pytest.raises(gt.InputError, match="line 5: the id '2' is that of 'dog'"):
        gt.load(tmp_path / "t")


def test_several_parents_by_id(caplog):
    table = pa.table({"id": [1, 2, 3, 4], "name": ["pet", "dog", "poodle", "cat"], "parents": [[], [1], [1, 2], [9]]})
    assert read(table)[0] == edges("dog>pet poodle>pet poodle>dog cat>9")
    assert "no row for 1 parent, such as '9'" in caplog.text


def test_a_workbook_is_a_taxonomy_a_term_list_or_a_label_sheet(tmp_path):
    def workbook(*rows):
        book = openpyxl.Workbook()
        book.active.append(["Read me first"])
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
        book.save(tmp_path / "t.xlsx")
        return tmp_path / "t.xlsx"

    assert read_terms(workbook(["Term"], ["washington, dc"], [7])) == ["washington, dc", "7"]
    rows = [1, "animal"], [2, "mammal", 1], [3, "dog", 2], [4, "poodle", 3]
    path = workbook(["Pets"], [], ["ID", "Name", "Parent"], *rows)
    assert read(path) == (edges(PETS), {"sheet of the workbook": 1})

    gt.complete(path, tmp_path / "all.xlsx", merged=True)
    first, second = openpyxl.load_workbook(tmp_path / "all.xlsx")
    assert (first["A1"].value, second["A1"].value, second["D3"].value) == (
        "Read me first",
        "Pets",
        "inferred_ancestors",
    )
    assert [cell.value for cell in second[7]] == [4, "poodle", 3, "2"]

    gt.sample(path, tmp_path / "sheet.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "sheet.xlsx")
    sheet.active["D2"] = "No"
    sheet.save(tmp_path / "sheet.xlsx")
    assert gt.complete(path, labels=tmp_path / "sheet.xlsx", top=9).added == 1


def test_long_numbers_pass_through_score(tmp_path):
    gt.score(CASES / "long-ids.jsonl", CASES / "long-ids.jsonl", tmp_path / "o.jsonl")
    rows = [json.loads(line) for line in (tmp_path / "o.jsonl").read_text().splitlines()]
    assert [row["hyponym"] for row in rows] == [18446744073709551001, 18446744073709551002, 7, 8]


@pytest.mark.parametrize("name", ["quoted-terms.csv", "composed-labels.ttl"])
@pytest.mark.parametrize("ending", ["tsv", "csv", "skos.ttl"])
def test_terms_that_differ_stay_apart_when_written(tmp_path, name, ending):
    graph = gt.load(CASES / name)
    gt.complete(graph, tmp_path / f"all.{ending}", merged=True)
    again = gt.load(tmp_path / f"all.{ending}")
    assert (again.terms, edges_of(again)) == (graph.terms, edges_of(graph))


def test_a_deprecated_concept_leaves_its_name_to_the_live_one():
    graph = gt.load(CASES / "deprecated.ttl")
    assert graph.terms.to_pylist() == ["animal", "dog", "poodle"]
    assert graph.origin.left_out["concept that is deprecated"] == 1


def test_new_edges_link_the_sources_own_relative_iris(tmp_path):
    gt.complete(CASES / "relative-iris.rdf", tmp_path / "new.ttl", top=1)
    [link] = rdflib.Graph().parse(tmp_path / "new.ttl").subject_objects(rdflib.SKOS.broaderTransitive)
    assert set(link) < set(rdflib.Graph().parse(CASES / "relative-iris.rdf").subjects())
    gt.complete(CASES / "relative-iris.rdf", tmp_path / "all.rdf", top=1, merged=True)
    merged = rdflib.Graph().parse(tmp_path / "all.rdf")
    [link] = merged.subject_objects(rdflib.SKOS.broaderTransitive)
    assert [str(merged.value(end, rdflib.SKOS.prefLabel)) for end in link] == ["poodle", "animal"]


CONDUCTORS = """id\tname\tparent\tsynonyms
Q1\tMusician\t\t
Q2\tConductor\tQ1\tmaestro
Q3\tChoirmaster\tQ2\t
Q4\tMaterial\t\t
Q5\tconductor\tQ4\t
007\tSuperconductor\tQ5\t
"""


@pytest.fixture
def conductors(tmp_path):
    (tmp_path / "t.tsv").write_text(CONDUCTORS)
    return tmp_path / "t.tsv"


def test_namesakes_stay_apart(conductors):
    found = gt.complete(conductors, top=9).edges
    assert found.column_names[-3:] == ["broad", "hyponym_id", "hypernym_id"]
    assert set(rows_of(found, "hyponym", "via", "hypernym", "hyponym_id", "hypernym_id")) == {
        ("Choirmaster", "Conductor", "Musician", "Q3", "Q1"),
        ("Superconductor", "conductor", "Material", "007", "Q4"),
    }
    assert gt.check(conductors).namesakes == 2


def test_every_command_takes_an_id_or_a_name(conductors, tmp_path):
    graph = gt.prepare(conductors, tmp_path / "g") and gt.load(tmp_path / "g")
    for asked in ("Q2", "q2", "Maestro"):
        assert rows_of(gt.ancestors(graph, asked), "hyponym_id", "hypernym", "score") == [("Q2", "Musician", 1)]
    assert gt.explain(graph, "007", "material").hyponym_id == "007"
    assert ("Q4", "Material") in rows_of(gt.hypernyms(graph, "Q5"), "hypernym_id", "hypernym")
    by_id = pa.table({"hyponym": ["conductor"] * 2, "hypernym": ["musician"] * 2, "hyponym_id": ["Q2", "Q5"]})
    stated, unrelated = gt.score(graph, by_id)["score"].to_pylist()
    assert stated == 1 > unrelated
    assert gt.features(graph, pa.table({"a": ["007"], "b": ["Q5"], "c": ["Material"]}))["sib"].null_count == 0

    ambiguous = by_id.drop_columns("hyponym_id")
    for ask in (
        lambda: gt.ancestors(graph, "conductor"),
        lambda: gt.hypernyms(graph, "conductor"),
        lambda: gt.score(graph, ambiguous),
        lambda: gt.complete(graph, labels=ambiguous.append_column("label", [["yes", "yes"]])),
    ):
        with pytest.raises(gt.InputError, match=r"Q2 \(under Musician\), Q5 \(under Material\)"):
            ask()


def test_a_sheet_and_a_model_keep_to_ids(conductors, tmp_path):
    gt.sample(conductors, tmp_path / "s.csv")
    assert "'007" in (tmp_path / "s.csv").read_text()
    labels = pa.table({"hyponym": ["conductor"], "hypernym": ["x"], "label": ["no"], "hyponym_id": ["Q5"]})
    gt.train(conductors, tmp_path / "m", labels=labels.append_column("hypernym_id", [["Q4"]]))
    assert gt.ancestors(conductors, "Q5", model=tmp_path / "m").num_rows == 0
    assert gt.ancestors(conductors, "Q2", model=tmp_path / "m").num_rows == 1


@pytest.mark.parametrize(
    "names",
    [
        "Q1\tpoodle\nQ2\tdog\nQ3\tmammal\nQ4\tanimal\n",
        "Label,QID\npoodle,Q1\ndog,Q2\nmammal,Q3\nanimal,Q4\n".replace("QID", "Item ID"),
    ],
)
def test_a_file_names_bare_ids(tmp_path, names):
    (tmp_path / "t").write_text("Q2\tQ1\nQ3\tQ2\nQ4\tQ3\n")
    (tmp_path / "names").write_text(names)
    assert read(tmp_path / "t", names=tmp_path / "names")[0] == edges(PETS)
    with pytest.raises(gt.InputError, match="names no id"):
        gt.load(CASES / "parent-ids.csv", names=tmp_path / "names")


WITH_SYNONYMS = pa.table(
    {
        "hypernym_synonyms": ["", "Medicine | remedy", "", "", ""],
        "hyponym_synonyms": ["MS", "NSAID|NSAIDs", "MS", "drug", "NSAID"],
        "hyponym": ["Multiple_Sclerosis", "anti-inflammatory", "mitral stenosis", "narcotic", "anti-inflammatory"],
        "hypernym": ["disease", "drug", "disease", "drug", "analgesic"],
        "count": [2, 3, 1, 1, 1],
    }
)
SYNONYMS = {
    ("MS", "multiple sclerosis"),
    ("MS", "mitral stenosis"),
    ("NSAID", "anti-inflammatory"),
    ("NSAIDs", "anti-inflammatory"),
    ("Medicine", "drug"),
    ("remedy", "drug"),
    ("drug", "narcotic"),
}


def synonyms(graph):
    return {
        (synonym, graph.terms[number].as_py()) for synonym, number in rows_of(synonyms_of(graph), "synonym", "number")
    }


def test_synonyms_are_read_prepared_and_merged(tmp_path):
    graph = gt.load(WITH_SYNONYMS)
    assert edges_of(graph)["anti-inflammatory", "drug"] == 3
    assert graph.origin.left_out == {}
    assert synonyms(graph) == SYNONYMS
    gt.prepare(graph, tmp_path / "graph.transit")
    assert synonyms(gt.load(tmp_path / "graph.transit")) == SYNONYMS
    gt.complete(graph, tmp_path / "merged.tsv", merged=True, min_intermediates=1)
    assert synonyms(gt.load(tmp_path / "merged.tsv")) == SYNONYMS


def test_a_term_is_found_by_a_synonym_that_is_its_alone():
    graph = gt.load(WITH_SYNONYMS)
    found = graph.names(find_typed(graph, ["nsaids", "drug", "REMEDY", "ms", "nothing"]))
    assert found.to_pylist() == ["anti-inflammatory", "drug", "drug", None, None]
    with pytest.raises(gt.InputError, match=r"synonym of 2 terms.*'mitral stenosis', 'multiple sclerosis'"):
        known_term(graph, "MS")


@pytest.mark.parametrize("has_ids", [False, True])
@pytest.mark.parametrize("ending", ["tsv", "csv", "xlsx", "parquet", "jsonl"])
def test_what_clean_wrote_is_recognised(tmp_path, ending, has_ids):
    columns = {
        "hyponym": ["poodle", "dog", "dog", "cat"],
        "hypernym": ["dog", "animal", "animal", "animal"],
        "score": [0.75, 0.5, 0.5, None],
        "stated": [0, 12, 12, None],
        "basis": ["inferred", "stated", "stated", ""],
        "hyponym_synonyms": ["", "hound|cur", "", ""],
        "hypernym_synonyms": ["", "", "", "beast"],
    }
    if has_ids:
        columns |= {"hyponym_id": ["p", "d", "d", "c"], "hypernym_id": ["d", "a", "a", "a"]}
    write_all(iter([pa.table(columns)]), path := tmp_path / f"clean.{ending}")
    graph = gt.load(path)
    assert edges_of(graph) == {("cat", "animal"): 1, ("dog", "animal"): 1, ("poodle", "dog"): 1}
    assert {name: column.tolist() for name, column in graph.evidence.items()} == {
        "score": [1, 0.5, 0.75],
        "stated": [0, 12, 0],
        "basis": [0, 0, BASES.index("inferred")],
    }
    assert synonyms(graph) == {("hound", "dog"), ("cur", "dog"), ("beast", "animal")}
    assert (bool(graph.concepts), graph.origin.left_out, graph.origin.note) == (has_ids, {}, "")
    assert is_cleaned(graph)
    doubted = gt.load(path, curated=False)
    assert not doubted.is_curated
    assert not is_cleaned(doubted)
