"""A prepared graph answers as its source does, and files from earlier releases still open."""

import gc
import io
import random
import weakref
import zipfile
from pathlib import Path

import numpy as np
import pytest
from graphs import as_table, counting_stages, edges_of, load_rows, random_rows

import gpu_transit as gt
from gpu_transit.taxonomy import prepared
from gpu_transit.taxonomy.load import load_on

RELEASED = Path(__file__).with_name("released")


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    gt.prepare(gt.EXAMPLE, path := tmp_path_factory.mktemp("prepared") / "example.transit")
    return path


@pytest.mark.slow
@pytest.mark.parametrize("method", ["default", "paper"])
def test_nothing_is_worked_out_again(example, saved, method):
    with counting_stages() as stages:
        edges = gt.complete(saved, method=method).edges
    assert edges.equals(gt.complete(example, method=method).edges)
    assert not {"Numbering terms", "Building the graph", "factorising", "kinds", "Training", "concept vectors"} & {
        *stages
    }


def test_every_device_writes_and_opens_one(device, default_model, tmp_path):
    graph = gt.prepare(load_rows(random_rows(0), device), tmp_path / "g")
    again = load_on(tmp_path / "g", device)
    assert (edges_of(again), again.origin) == (edges_of(graph), graph.origin)
    assert gt.complete(again, model=default_model, top=50) == gt.complete(graph, model=default_model, top=50)


def test_a_dropped_graph_is_freed_at_once(saved):
    gc.disable()
    try:
        gt.complete(graph := gt.load(saved))
        left, graph = weakref.ref(graph), None
        assert left() is None
    finally:
        gc.enable()


@pytest.mark.slow
def test_other_commands_open_it(example, saved):
    assert gt.hypernyms(saved, "dog", wordnet=False).equals(gt.hypernyms(example, "dog", wordnet=False))
    assert gt.ancestors(saved, "dog").equals(gt.ancestors(example, "dog"))
    assert gt.complete(saved, seed=1, top=9) == gt.complete(example, seed=1, top=9) != gt.complete(saved, top=9)
    with pytest.raises(gt.InputError, match="without --keep-case"):
        gt.load(saved, keep_case=True)


def test_another_version_keeps_the_graph_and_drops_the_rest(example, saved, monkeypatch):
    monkeypatch.setattr(prepared, "code_fingerprint", lambda: "later")
    with counting_stages() as stages:
        assert gt.complete(saved) == gt.complete(example)
    assert stages["factorising"]


@pytest.mark.slow
def test_damage_is_an_error_or_harmless(tmp_path):
    graph = gt.prepare(as_table(random_rows(0)), tmp_path / "g")
    expected, content, rng = gt.complete(graph, top=20), (tmp_path / "g").read_bytes(), random.Random(0)
    spots = [rng.randrange(4, len(content) // 2) for _ in range(8)] + [
        len(content) - rng.randrange(1, 9000) for _ in range(12)
    ]
    errors = 0
    for damaged in [content[:-50], *(content[:i] + bytes([content[i] ^ 16]) + content[i + 1 :] for i in spots)]:
        (tmp_path / "g").write_bytes(damaged)
        try:
            assert gt.complete(tmp_path / "g", top=20) == expected
        except gt.InputError:
            errors += 1
    assert errors > 5


@pytest.mark.parametrize("member", ["down/columns", "up/offsets", "up_edge", "derived/concepts/slot"])
def test_indices_that_lead_astray_are_refused(tmp_path, member):
    gt.prepare(as_table(random_rows(0)), tmp_path / "g")
    with zipfile.ZipFile(tmp_path / "g") as whole, zipfile.ZipFile(tmp_path / "bad", "w") as bad:
        for name in whole.namelist():
            content = io.BytesIO(whole.read(name))
            if name == f"{member}.npy":
                array = np.load(content) + 1000
                np.save(content := io.BytesIO(), array)
            bad.writestr(name, content.getvalue())
    with pytest.raises(gt.InputError, match="damaged"):
        gt.complete(tmp_path / "bad")


def test_files_of_each_released_format_version_open():
    graph = gt.load(RELEASED / "graph-1.transit")
    assert edges_of(graph) == {("Poodle", "dog"): 2.5, ("dog", "animal"): 7, ("犬", "animal"): 1}
    assert (graph.keep_case, graph.evidence["left"].tolist(), graph.origin.left_out) == (
        True,
        [7, 0, 1],
        {"self-loop": 1},
    )
    assert gt.ancestors(graph, "Poodle", threshold=0)["hypernym"].to_pylist() in (["dog", "animal"], ["animal", "dog"])
    released = gt.load_model(RELEASED / "default-1.model")
    assert gt.complete(gt.EXAMPLE, model=released).added == pytest.approx(gt.complete(gt.EXAMPLE).added, rel=0.05)
    assert gt.explain(gt.EXAMPLE, "dairy cattle", "mammal", model=released).intermediates["vote"].null_count == 0
