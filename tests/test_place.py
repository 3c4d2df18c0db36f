"""`place` and `audit`, with a tiny encoder that knows only which words two texts share, and then with a real one."""

import random
import shutil
import subprocess
import sys

import numpy as np
import pytest
import torch
from graphs import as_table, counting_stages, load_rows, rows_of

import gpu_transit as gt
from gpu_transit.compute.choosing import choose_device
from gpu_transit.models.encoder import Encoder
from gpu_transit.placing.entries import Entry
from gpu_transit.placing.views import Vectors, _ParentMap

CLASSES = {
    "fruit": ["apple", "pear", "plum"],
    "tool": ["saw", "hammer", "drill"],
    "vehicle": ["car", "boat", "truck"],
}
KINDS = [kind for kinds in CLASSES.values() for kind in kinds]
MODIFIERS = "red green large small old new heavy light cheap fine".split()
CODES = [f"code{letter}{other}" for letter in "abcdefghij" for other in "abcdefghij"]
WORDS = [*CLASSES, *KINDS, *MODIFIERS, *CODES, "goods", "purple", "tiny", "type", "1", "2", "zebra", "with", "a", "is"]
EDGES = [
    *((top, "goods") for top in CLASSES),
    *((kind, top) for top, kinds in CLASSES.items() for kind in kinds),
    *((f"{modifier} {kind}", kind) for kind in KINDS for modifier in MODIFIERS),
]


def table(edges):
    return as_table(edges, ["hyponym", "hypernym"])


def glossary(rows):
    return as_table(rows, ["term", "definition"])


def save_encoder(folder, seed):
    import tokenizers
    import transformers

    words = tokenizers.Tokenizer(tokenizers.models.WordLevel(dict(map(reversed, enumerate(["?", *WORDS]))), "?"))
    words.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    transformers.PreTrainedTokenizerFast(tokenizer_object=words, unk_token="?").save_pretrained(folder)
    torch.manual_seed(seed)
    shape = {"hidden_size": 256, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 8}
    model = transformers.BertModel(transformers.BertConfig(vocab_size=len(WORDS) + 1, pad_token_id=None, **shape))
    torch.nn.init.normal_(model.embeddings.word_embeddings.weight)
    model.save_pretrained(folder)
    return folder


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return save_encoder(tmp_path_factory.mktemp("encoder"), seed=0)


@pytest.fixture(autouse=True)
def cache(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.getbasetemp() / "cache"
    monkeypatch.setenv("GPU_TRANSIT_CACHE", str(folder))
    return folder


def first_parents(result):
    return dict(reversed(rows_of(result.parents, "hyponym", "hypernym")))


def test_new_terms_get_their_parents_best_first(encoder):
    terms = [f"Purple {kind}" for kind in KINDS]
    result = gt.place(table(EDGES), terms, k=3, encoder=encoder)
    assert result.parents.column_names == ["hyponym", "hypernym", "score", "note"]
    assert result.parents["hyponym"].to_pylist() == [term for term in terms for _ in range(3)]
    assert first_parents(result) == dict(zip(terms, KINDS, strict=True))
    scores = result.parents["score"].to_numpy().reshape(-1, 3)
    assert (np.diff(scores) <= 0).all()
    assert scores[:, 0].min() > 0.7 > scores[:, 1].max()
    assert result.accuracy["by names alone"] > 0.85


def test_the_accuracy_is_of_edges_that_were_held_out(encoder):
    """Where the names say nothing of the parents, nothing can be learned, and the run must not claim otherwise."""
    rng = random.Random(0)
    edges = [(code, rng.choice(KINDS)) for code in CODES]
    result = gt.place(table(edges), "zebra", encoder=encoder)
    assert result.accuracy["by names alone"] < 0.3
    assert result.parents["score"][0].as_py() < 0.4


def test_definitions_place_what_names_cannot(encoder, tmp_path):
    rng = random.Random(0)
    edges = [(code, rng.choice(KINDS)) for code in CODES]
    defined = [(code, f"{code} is a {rng.choice(MODIFIERS)} {kind} with {rng.choice(KINDS)}") for code, kind in edges]
    terms = tmp_path / "new.csv"
    terms.write_text("Our new terms\n\nDefinition;Term\n" + "".join(f"{text};{code}\n" for code, text in defined[90:]))
    result = gt.place(table(edges[:90]), terms_file=terms, definitions=glossary(defined[:90]), encoder=encoder)
    assert first_parents(result) == dict(edges[90:])
    assert list(result.accuracy) == ["with definitions"]
    assert gt.place(table(edges[:90]), CODES[90:], definitions=glossary(defined), encoder=encoder) == result


@pytest.mark.parametrize(
    "text",
    ["tiny car\ntiny, old saw\n", "term\ntiny car\n\ntiny, old saw\ntiny car\n", "tiny car\t\ntiny, old saw\t\n"],
)
def test_a_plain_list_of_terms_is_read_whole(encoder, tmp_path, text):
    (tmp_path / "terms.txt").write_text(text)
    result = gt.place(table(EDGES), terms_file=tmp_path / "terms.txt", k=1, encoder=encoder)
    assert result.parents["hyponym"].to_pylist() == ["tiny car", "tiny, old saw"]


def test_terms_that_exist_or_fit_nowhere_are_reported(encoder):
    edges = [*EDGES, ("type 1 saw", "saw")]
    terms = ["Red Apples", "apple, green", "car fine", "type 2 saw", "zebra"]
    result = gt.place(table(edges), terms, encoder=encoder)
    assert result.notes == ["exists as red apple", "exists as green apple", "may exist as fine car", "", "fits nowhere"]
    assert result.confident["hyponym"].to_pylist() == ["type 2 saw"]
    assert rows_of(result.parents[:2], "hypernym", "score") == [("apple", 1), ("apple", 1)]


def test_namesakes_stay_apart(encoder):
    asked = glossary([("zebra", "a red car"), ("Zebra", "a green pear"), ("zebra", "")])
    result = gt.place(table(EDGES), terms_file=asked, k=1, encoder=encoder)
    assert result.parents["hyponym"].to_pylist() == ["zebra", "Zebra"]
    cased = table([*EDGES, ("Apple", "car")])
    result = gt.place(cased, ["apple", "Apple"], keep_case=True, encoder=encoder)
    assert rows_of(result.parents, "hyponym", "hypernym") == [("apple", "fruit"), ("Apple", "car")]


@pytest.mark.parametrize("text", ['New term,Definition\nzebra,"a car, red"\n', 'zebra,"a car, red"\nzorb,a saw\n'])
def test_a_csv_of_terms_is_read_as_a_table(encoder, tmp_path, text):
    (tmp_path / "terms.csv").write_text(text)
    result = gt.place(table(EDGES), terms_file=tmp_path / "terms.csv", encoder=encoder)
    assert result.parents["hyponym"][0].as_py() == "zebra"
    with pytest.raises(gt.InputError, match=r"defines no concept.*'zebra'"):
        gt.audit(table(EDGES), definitions=tmp_path / "terms.csv", encoder=encoder)


def test_merged_adds_the_confident_terms_under_new_ids(encoder, tmp_path):
    ids = {name: number for number, name in enumerate(["goods", *dict(EDGES)], 1)}
    lines = ["id,name,parent_id", "1,goods,", *(f"{ids[low]},{low},{ids[high]}" for low, high in EDGES)]
    source, out = tmp_path / "ours.csv", tmp_path / "grown.csv"
    source.write_text("\n".join(lines) + "\n")
    result = gt.place(source, ["Tiny Car", "zebra", "red car"], out, merged=True, encoder=encoder)
    new_id = str(len(ids) + 1)
    assert sorted(out.read_text().splitlines()) == sorted([*lines, f"{new_id},Tiny Car,{ids['car']}"])
    assert rows_of(result.confident, "hyponym_id", "hypernym_id") == [(new_id, str(ids["car"]))]


@pytest.mark.parametrize("edges", [[("car", "vehicle")], [("car", "vehicle"), ("vehicle", "car"), ("saw", "tool")]])
def test_a_tiny_taxonomy_is_ranked_without_learning(encoder, edges):
    result = gt.place(table(edges), ["red car", "vehicle"], encoder=encoder)
    assert first_parents(result)["red car"] == "car"
    assert result.accuracy == {}
    assert gt.audit(table(edges), encoder=encoder).checked == len(edges)


def test_audit_puts_misplaced_terms_first_with_their_parents(encoder):
    moved = {"red apple": "drill", "old boat": "vehicle", "fine saw": "hammer"}
    edges = [*(dict(EDGES) | moved).items(), ("red cars", "car"), ("red car", "goods")]
    result = gt.audit(table(edges), encoder=encoder)
    assert sorted(rows_of(result.edges, "hyponym", "hypernym")) == sorted(edges)
    assert result.edges["score"].to_pylist() == sorted(result.edges["score"].to_pylist())
    rows = {row[0]: row[1:] for row in rows_of(result.edges[:8], "hyponym", "better_hypernym", "reason")}
    assert rows["red apple"] == ("apple", "its name ends in apple")
    assert rows["old boat"] == ("boat", "boat is more specific")
    assert rows["fine saw"][0] == "saw"
    assert rows_of(result.duplicates, "term", "duplicate") == [("red car", "red cars")]
    assert gt.audit(table(edges), top=2, encoder=encoder).edges == result.edges[:2]


def test_a_second_run_neither_encodes_nor_learns(encoder, tmp_path, monkeypatch):
    monkeypatch.setenv("GPU_TRANSIT_CACHE", str(tmp_path / "cache"))
    slow = {"Encoding", "Learning from the taxonomy"}

    def run(encoder, edges=EDGES):
        with counting_stages() as stages:
            return gt.place(table(edges), "tiny car", encoder=encoder), slow & stages.keys()

    first, stages = run(encoder)
    assert stages == slow
    assert run(shutil.copytree(encoder, tmp_path / "moved")) == (first, set())
    assert run(encoder, EDGES[1:])[1] == {"Learning from the taxonomy"}
    assert run(save_encoder(tmp_path / "moved", seed=1))[1] == slow
    for path in (tmp_path / "cache").glob("*/*"):
        assert path.parent.stat().st_mode & 0o077 == 0
        path.write_bytes(path.read_bytes()[:200])
    assert first_parents(run(encoder)[0]) == first_parents(first)


def test_what_was_learned_is_saved_and_used_again(encoder, tmp_path):
    model = tmp_path / "ours.model"
    expected = gt.place(table(EDGES), "tiny car", save_model=model, encoder=encoder)
    assert gt.place(table(EDGES), "tiny car", model=model, encoder=encoder) == expected
    with counting_stages() as stages:
        assert first_parents(gt.place(table(EDGES[5:]), "tiny car", model=model, encoder=encoder)) == {
            "tiny car": "car"
        }
    assert "Learning from the taxonomy" not in stages
    with pytest.raises(gt.InputError, match="Pass it as --encoder"):
        gt.place(table(EDGES), "tiny car", model=model, encoder=save_encoder(tmp_path / "other", seed=1))
    with pytest.raises(gt.InputError, match="Leave out --no-wordnet"):
        gt.audit(table(EDGES), model=model, encoder=encoder, wordnet=False)
    with pytest.raises(gt.InputError, match="Make a model with `train`"):
        gt.complete(table(EDGES), model=model)


def test_the_command_encodes_and_prints(encoder, tmp_path, monkeypatch):
    monkeypatch.setenv("GPU_TRANSIT_CACHE", str(tmp_path / "cache"))
    (tmp_path / "edges.tsv").write_text("hyponym\thypernym\ncar\tvehicle\nsaw\ttool\n")
    command = [sys.executable, "-m", "gpu_transit", "place", tmp_path / "edges.tsv", "red car", "--encoder", encoder]
    header, first, *_ = subprocess.check_output(command, text=True).splitlines()
    assert header == "hyponym\thypernym\tscore\tnote"
    assert first.startswith("red car\tcar\t")


def test_without_a_network_one_message_says_how_to_bring_a_folder(tmp_path, monkeypatch):
    (tmp_path / "edges.tsv").write_text("hyponym\thypernym\ncar\tvehicle\n")
    monkeypatch.setenv("HF_HOME", str(tmp_path / "empty"))
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "empty"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    command = [sys.executable, "-m", "gpu_transit", "place", tmp_path / "edges.tsv", "truck"]
    run = subprocess.run(command, capture_output=True, text=True)
    assert (run.returncode, run.stdout) == (2, "")
    assert run.stderr.splitlines()[-1].endswith("bring that folder, and pass --encoder encoder.")
    assert "Traceback" not in run.stderr
    with pytest.raises(gt.InputError, match="no safetensors weights"):
        Encoder(str(tmp_path), choose_device("cpu"))


def test_leaving_a_concept_out_of_the_regression_equals_fitting_without_it():
    graph = gt.load(table(EDGES), device="cpu")
    generator = torch.Generator().manual_seed(0)
    concepts = Vectors(*torch.randn(3, len(graph.terms), 8, generator=generator))
    asked = Vectors(*torch.randn(3, 1, 8, generator=generator))
    fitted = _ParentMap(graph, concepts)
    own = graph.numbers(["red car"])
    others = graph.hyponym != own
    inputs = torch.cat(concepts, 1)[graph.hyponym[others]]
    weights = torch.linalg.solve(inputs.T @ inputs + torch.eye(24), inputs.T @ fitted.targets[graph.hypernym[others]])
    expected = torch.nn.functional.normalize(torch.cat(asked, 1) @ weights)
    assert fitted(asked, own).numpy() == pytest.approx(expected.numpy(), abs=1e-4)


@pytest.mark.parametrize(
    ("name", "definition", "title", "genus"),
    [
        (
            "Acids, Amino",
            "Amino acids are a class of organic acids that hold nitrogen.",
            "amino acids",
            "organic acids",
        ),
        ("Poodle", "A dog that is often clipped", "poodle", "dog"),
        ("Print, Copy & Fax", "", "print, copy & fax", "fax"),
    ],
)
def test_a_definition_names_its_class(name, definition, title, genus):
    assert (Entry(name, definition).title, Entry(name, definition).genus) == (title, genus)


def test_every_device_and_budget_places_alike(encoder, device, tmp_path):
    terms = [f"purple {kind}" for kind in KINDS]
    model = tmp_path / "model"
    expected = gt.place(table(EDGES), terms, k=1, encoder=encoder, device="cpu", save_model=model).parents
    graph = load_rows([(*edge, 1) for edge in EDGES], device, block_bytes=1_000_000)
    found = gt.place(graph, terms, k=1, encoder=encoder, model=model).parents
    assert found["hypernym"] == expected["hypernym"]
    assert found["score"].to_numpy() == pytest.approx(expected["score"].to_numpy(), abs=0.02)


def test_a_real_encoder_beats_the_parent_of_the_nearest_term(data, tmp_path):
    """That baseline has 0.41 on this set."""
    settings = {"sets": data / "placement", "name": "food", "encoder": "sentence-transformers/all-MiniLM-L6-v2"}
    results = gt.run("placement", tmp_path, settings)
    assert results["runs"][0]["headline"]["right first, validation"] > 0.6
