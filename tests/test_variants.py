"""Which terms `clean` takes for one concept, and which it keeps apart."""

import pyarrow as pa
import pytest
import torch
from graphs import as_table, random_rows

import gpu_transit as gt
from gpu_transit.tasks.clean.variants import usual_spellings
from gpu_transit.taxonomy.load import load_on

ENGLISH = "dog>animal cat>animal oak>tree rose_bush>plant hammer>tool paris>city trout>fish violin>instrument"


def table_of(edges, synonyms=None, background=ENGLISH):
    """An edge is `a>b` or `a>b>count`, with `_` for a space."""
    rows = [[*edge.replace("_", " ").split(">"), 2][:3] for edge in f"{edges} {background}".split()]
    table = as_table([(low, high, int(count)) for low, high, count in rows])
    for end in ("hyponym", "hypernym"):
        cells = [(synonyms or {}).get(term, "") for term in table[end].to_pylist()]
        table = table.append_column(f"{end}_synonyms", pa.array(cells))
    return table


def merges_in(graph):
    usual = usual_spellings(graph)
    assert (usual.dtype, usual.device) == (torch.int64, graph.count.device)
    assert torch.equal(usual[usual], usual)
    pairs = zip(graph.terms.to_pylist(), graph.names(usual).to_pylist(), strict=True)
    return {term: standing for term, standing in pairs if term != standing}


def merges(edges, synonyms=None, **options):
    return merges_in(gt.load(table_of(edges, synonyms), **options))


@pytest.mark.parametrize(
    ("variant", "usual", "hypernym"),
    [
        ("beta-blocker", "beta blocker", "drug"),
        ("chicken pox", "chickenpox", "disease"),
        ("team mate", "teammate", "person"),
        ("crohn disease", "crohn's disease", "disorder"),
        ("crohn 's disease", "crohn's disease", "disorder"),
        ("crohns disease", "crohn’s disease", "disorder"),
        ("us", "u.s.", "country"),
        ("zurich", "zürich", "city"),
        ("tumour", "tumor", "growth"),
        ("haemophilia", "hemophilia", "disease"),
        ("labour organisation", "labor organization", "group"),
        ("community centre", "community center", "building"),
        ("nsaids", "nsaid", "drug"),
        ("strawberries", "strawberry", "fruit"),
        ("geese", "goose", "bird"),
        ("fbi", "federal bureau of investigation", "agency"),
    ],
)
def test_variants_that_are_used_alike_are_merged(variant, usual, hypernym):
    edges = f"{variant}>{hypernym}>1", f"{usual}>{hypernym}>3"
    assert merges(" ".join(edge.replace(" ", "_") for edge in edges)) == {variant: usual}


@pytest.mark.parametrize(
    "names",
    [
        "hepatitis_a hepatitis_b hepatitis_e hepatitis",
        "type_1_diabetes type_2_diabetes type_i type_ii",
        "c c++ c#",
        "1.5 15 1-5 1,5 -15",
        "version_1_5 version_15 version_1.5",
        "re-sign resign",
        "glasses glass",
        "aids aid",
        "customs custom",
        "windows window",
        "news new",
        "1960s 1960",
        "iphone_3gs iphone_3g",
        "physics physic",
        "four for",
        "a- a a+",
        ".net net",
        "c123 c1234 c12",
        "мой мои",
    ],
)
def test_terms_that_are_merely_alike_stay_apart_even_as_siblings(names):
    assert merges(" ".join(f"{name}>thing {name}>topic" for name in names.split())) == {}


@pytest.mark.parametrize(
    "edges",
    [
        "jobs>entrepreneur jobs>founder job>activity plumber>job",
        "u.s.>country us>pronoun",
        "rosé>wine rose>flower",
        "w.a.s.p.>band wasp>insect",
        "cold_fusion>reaction coldfusion>software",
    ],
)
def test_spellings_that_are_used_differently_stay_apart(edges):
    assert merges(edges) == {}


def test_a_singular_stands_for_a_class_and_the_commonest_for_a_name():
    assert merges("robin>birds>50 wren>birds>50 bird>animal>1") == {"birds": "bird"}
    assert merges("goldman_sachs>bank>50 goldman_sach>bank>1") == {"goldman sach": "goldman sachs"}


def test_the_spellings_of_an_abbreviated_class_become_one(device):
    long = "nonsteroidal anti-inflammatory drug"
    variants = [
        "nsaid",
        "nsaids",
        "nsaid drug",
        "non-steroidal anti-inflammatory drug",
        "non-steroidal anti-inflammatory",
        "nonsteroidal anti-inflammatory medication",
    ]
    edges = [f"{drug}>{term.replace(' ', '_')}" for term in [long, *variants] for drug in ("aspirin", "ibuprofen")]
    edges += ["naproxen>nonsteroidal_anti-inflammatory_drug>9", "nonsteroidal_anti-inflammatory_agent>option"]
    edges += ["cortisone>steroidal_anti-inflammatory_drug", "nonsteroidal_anti-inflammatory_gel>ointment"]
    graph = load_on(table_of(" ".join(edges), {long: "NSAID"}), device)
    assert merges_in(graph) == dict.fromkeys([*variants, "nonsteroidal anti-inflammatory agent"], long)


@pytest.mark.parametrize(
    ("edges", "expected"),
    [
        ("ms>disease", {"ms": "multiple sclerosis"}),
        ("ms>degree ms>title", {}),
        ("ms>disease ms>degree ms>title ms>company", {}),
        ("ms>disease mitral_stenosis>disease", {}),
        ("ms>disease mitral_stenosis>narrowing", {"ms": "multiple sclerosis"}),
        ("all>word acute_lymphoblastic_leukemia>cancer", {}),
        ("cane>aids crutch>aids acquired_immunodeficiency_syndrome>disease", {}),
        ("aids>disease acquired_immunodeficiency_syndrome>disease", {"aids": "acquired immunodeficiency syndrome"}),
    ],
)
def test_an_abbreviation_is_merged_with_the_one_term_that_it_is_used_as(edges, expected):
    synonyms = {
        "multiple sclerosis": "MS",
        "mitral stenosis": "MS",
        "acute lymphoblastic leukemia": "ALL",
        "acquired immunodeficiency syndrome": "AIDS",
    }
    assert merges(f"multiple_sclerosis>disease {edges}", synonyms) == expected


def test_initials_alone_are_not_enough():
    assert merges("cfs>disease chronic_fatigue_syndrome>disease") == {}


def test_case_tells_terms_apart_where_it_is_kept():
    edges = "Apple>thing apple>thing X-ray>test>3 X_ray>test x_ray>test"
    assert merges(edges, keep_case=True) == {"X ray": "X-ray"}


def test_another_language_keeps_its_accents_and_endings():
    edges = "año>palabra ano>palabra pai>palavra pais>palavra porte-clé>objeto>3 porte_clé>objeto perro>mamífero"
    assert merges_in(gt.load(table_of(edges, background=""))) == {"porte clé": "porte-clé"}


def test_concepts_with_ids_are_never_merged():
    table = pa.table({"id": ["1", "2", "3"], "name": ["test", "x-ray", "x ray"], "parent_id": ["", "1", "1"]})
    assert merges_in(gt.load(table)) == {}


def test_a_graph_without_variants_is_left_alone(device):
    assert merges_in(load_on(as_table(random_rows(0)), device)) == {}
    assert merges_in(load_on(as_table([("dog", "animal", 1)]), device)) == {}


def test_of_two_as_common_the_one_that_kept_its_marks_stands():
    edges = "paul_eluard>poet paul_éluard>poet hodgkins_disease>cancer hodgkin's_disease>cancer"
    assert merges(edges) == {"paul eluard": "paul éluard", "hodgkins disease": "hodgkin's disease"}
