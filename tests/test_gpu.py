"""What only a GPU can get wrong: its hard cap on memory, its neighbours in the process, and there being several."""

import json
import logging
import subprocess
import sys
import types
from contextlib import nullcontext

import pyarrow as pa
import pytest
import torch
from graphs import as_table, edges_of, random_rows
from pretend_gpu import forget_lasting_tables

import gpu_transit as gt
from gpu_transit.compute import choosing, cudf_use
from gpu_transit.compute.choosing import choose_device, worker_device
from gpu_transit.events import watch
from gpu_transit.models import hmm
from gpu_transit.tasks import doctor as doctor_module
from gpu_transit.taxonomy import numbering

SMALL = as_table(random_rows(0))
HUB = as_table(
    [(f"dog {i}", kind, 1) for i in range(40_000) for kind in ("hound", "pet", "puppy")]
    + [(kind, "animal", 1) for kind in ("hound", "pet", "puppy")]
)


def least_memory(source, gpu, **options):
    """As `check` prints it. The tables that it leaves on the GPU must not be a head start."""
    least = gt.check(source, device=gpu, **options).memory["least"]
    forget_lasting_tables()
    torch.cuda.empty_cache()
    return least


@pytest.mark.parametrize("method", ["default", "paper"])
@pytest.mark.parametrize("source", [SMALL, gt.EXAMPLE, HUB], ids=["small", "bundled", "hub"])
def test_the_least_memory_that_check_prints_is_enough(gpu, source, method, default_model, paper_model):
    options = {"model": paper_model if method == "paper" else default_model, "top": 1000, "device": gpu}
    tight = gt.complete(source, memory=least_memory(source, gpu), **options)
    assert tight.edges.equals(gt.complete(source, **options).edges)
    assert len(tight.edges) > 10


def test_it_is_enough_for_many_terms_with_long_ancestries(gpu, default_model):
    kinds = "poodle", "sonata", "sequoia", "trawler", "surgeon", "espresso"
    rows = [(f"name {i}", kind, 1) for i in range(40_000) for kind in (kinds[i % 6], kinds[i // 6 % 6])]
    source = as_table(rows + [(kind, "favourite", 1) for kind in kinds])
    options = {"device": gpu, "min_intermediates": 1}
    least = least_memory(source, gpu, min_intermediates=1)
    assert gt.complete(source, model=default_model, top=5, memory=least, **options).candidates == 40_000


def test_the_budget_is_a_cap_and_is_lifted_afterwards(gpu):
    device = choose_device(gpu, "1GB")
    with pytest.raises(gt.NotEnoughMemory, match="budget of 1GB"), device.in_use():
        torch.empty(10**9, dtype=torch.uint8, device=gpu)
    assert len(torch.empty(10**9, dtype=torch.uint8, device=gpu)) == 10**9


def test_the_users_own_tensors_are_neither_in_the_budget_nor_free(gpu, default_model):
    least, alone = least_memory(SMALL, gpu), choose_device(gpu).memory
    theirs = torch.empty(2 * 10**9, dtype=torch.uint8, device=gpu)
    assert alone - choose_device(gpu).memory == pytest.approx(0.9 * theirs.nbytes, rel=0.1)
    assert len(gt.complete(SMALL, model=default_model, top=5, device=gpu, memory=least).edges) == 5


def test_the_paper_method_gives_the_cpus_bits(gpu, paper_model):
    ours, cpus = (gt.complete(gt.EXAMPLE, model=paper_model, top=10**6, device=name).edges for name in (gpu, "cpu"))
    assert ours.equals(cpus)


def test_an_allocator_that_was_plugged_in_is_not_asked_for_statistics(pretend_gpus, paper_model, tmp_path):
    pretend_gpus.allocator = "pluggable"
    gt.complete(SMALL, model=paper_model, top=5, device="cuda", summary=tmp_path / "s.json")
    assert json.loads((tmp_path / "s.json").read_text())["counts"]["added"] == 5


@pytest.mark.parametrize("room", [0, 50 * 10**6], ids=["for nothing", "for the graph alone"])
def test_auto_goes_to_the_cpu_if_the_gpu_is_too_small(pretend_gpus, default_model, caplog, room):
    pretend_gpus.cards[0].total = int((800 * 10**6 + room) / 0.9)
    edges = gt.complete(SMALL, model=default_model, top=5).edges
    assert "So the run goes to cpu" in caplog.text
    assert edges.equals(gt.complete(SMALL, model=default_model, top=5, device="cpu").edges)
    with pytest.raises(gt.NotEnoughMemory, match=r"needs \d+MB on cuda:0"):
        gt.complete(SMALL, model=default_model, device="cuda")


def test_workers_take_the_gpus_in_turn(pretend_gpus):
    whole = choose_device("cuda").memory
    devices = [worker_device("auto", None, number, 3) for number in range(3)]
    assert [str(device.torch) for device in devices] == ["cuda:0", "cuda:1", "cuda:0"]
    assert [device.memory for device in devices] == [whole // 2, whole, whole // 2]


def test_a_config_runs_on_the_gpu_that_it_names(pretend_gpus, tmp_path):
    current = set()

    def note(name, total):
        if name == "Training":
            current.add(torch.cuda.current_device())
        return nullcontext(lambda done: None)

    with watch(note):
        gt.run("quick", tmp_path, {"device": "cuda:1"})
    assert current == {1}
    assert pretend_gpus.cards[0].peak == 0 < pretend_gpus.cards[1].peak


def test_doctor_gives_each_gpu_a_process(pretend_gpus, monkeypatch):
    def child(command, **_):
        gpu = command[3]
        return subprocess.CompletedProcess(command, int(gpu == "cuda:1"), json.dumps([[gpu, "ok", ""]]), "No driver")

    monkeypatch.setattr(doctor_module, "subprocess", types.SimpleNamespace(run=child))
    checks = gt.doctor()
    assert [check[:2] for check in checks[2:]] == [("cuda:0", "ok"), ("cuda:1", "FAILED")]
    assert "No driver" in checks[-1].detail
    assert [card.peak for card in pretend_gpus.cards] == [0, 0]


@pytest.mark.slow
def test_doctors_child_reports_a_device():
    assert {check.status for check in doctor_module._in_own_process("cpu")} == {"ok"}


def test_the_hmm_does_not_depend_on_the_budget(gpu):
    generator = torch.Generator().manual_seed(0)
    lengths = torch.randint(1, 30, [3000], generator=generator).to(gpu)
    tokens = torch.randint(0, 50, [int(lengths.sum())], generator=generator).to(gpu)
    start = hmm.Hmm.random(torch.ones(50, device=gpu), 8, seed=0)
    tight, roomy = (
        start.improved(tokens, hmm.pack_sentences(choose_device(gpu, memory), lengths, 8))[0]
        for memory in ("815MB", None)
    )
    assert all(map(torch.equal, tight, roomy))


@pytest.fixture
def cudf(pretend_gpus, monkeypatch):
    """A stand-in that notes which GPU is current at each call, and then runs out of memory."""
    gpus = []

    class Frame:
        @staticmethod
        def from_arrow(_):
            gpus.append(torch.cuda.current_device())
            raise MemoryError("std::bad_alloc: out_of_memory")

    monkeypatch.setitem(sys.modules, "cudf", types.SimpleNamespace(Series=Frame, DataFrame=Frame, gpus=gpus))
    monkeypatch.setattr(choosing, "find_spec", lambda name: name == "cudf")
    monkeypatch.setattr(cudf_use, "_claim", {})
    monkeypatch.setattr(numbering, "_CUDF_CALL_SECONDS", 0)
    return sys.modules["cudf"]


def test_arrow_takes_over_from_cudf_which_stays_with_its_first_gpu(cudf, caplog):
    with caplog.at_level(logging.INFO, "gpu_transit"):
        graphs = [gt.load(SMALL, device=name) for name in ("cuda:1", "cuda:0", "cpu")]
    assert cudf.gpus == [1]
    assert "Arrow takes over" in caplog.text
    assert edges_of(graphs[0]) == edges_of(graphs[1]) == edges_of(graphs[2])


def test_cudf_gets_no_text_that_cannot_fit(cudf):
    long_terms = pa.table({"hyponym": [f"{i:09000}" for i in range(2000)], "hypernym": ["number"] * 2000})
    assert len(gt.load(long_terms, device="cuda", memory="850MB").count) == 2000
    assert cudf.gpus == []


def test_extract_counts_on_the_gpu_that_is_named(cudf, tmp_path):
    (tmp_path / "t.txt").write_text("They keep animals such as dogs.")
    assert gt.extract(tmp_path / "t.txt", device="cuda:1", workers=1)["hyponym"].to_pylist() == ["dog"]
    assert set(cudf.gpus) == {1}
