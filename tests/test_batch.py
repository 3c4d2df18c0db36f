"""Resuming, shards and Dask give the bytes of one undisturbed run."""

import json
import logging
import os
import random
import signal
from contextlib import contextmanager, nullcontext
from unittest import mock

import fsspec
import numpy as np
import pyarrow as pa
import pytest
from distributed import Client, KilledWorker, LocalCluster
from graphs import as_table, counting_stages, load_rows, random_rows
from storage import Noting

import gpu_transit as gt
from gpu_transit.batch import cluster, job
from gpu_transit.batch.digest import digest
from gpu_transit.batch.shards import Shard
from gpu_transit.cli import display
from gpu_transit.errors import WorkerError
from gpu_transit.events import watch
from gpu_transit.extraction import corpus, workers
from gpu_transit.files import delimited
from gpu_transit.files.write import written
from gpu_transit.pairs import candidates
from gpu_transit.pairs.reach import Reach
from gpu_transit.tasks.score import scoring_units

ROWS = random_rows(1, terms=40, edges=400)
PAIRS = as_table([(a, c, n) for n, (a, c, _) in enumerate([*random_rows(2, 45, 300)])], ["hyponym", "hypernym", "row"])
COMMANDS = ["complete", "score", "extract"]


@pytest.fixture(autouse=True)
def small_units(monkeypatch):
    monkeypatch.setattr(candidates, "LEAST_SPAN", 200)
    monkeypatch.setattr(scoring_units, "LEAST_ROWS", 30)
    monkeypatch.setattr(corpus, "_BATCH_BYTES", 600)
    monkeypatch.setattr(workers, "LEAST_BYTES", 500)


@pytest.fixture(scope="module")
def texts(tmp_path_factory):
    """Sentences that come again in other files."""
    folder, rng, nouns = tmp_path_factory.mktemp("texts"), random.Random(0), "dogs cats tools rivers metals".split()
    for number in range(12):
        sentences = (f"In {rng.randrange(4)}, {' such as '.join(rng.sample(nouns, 2))} grew.\n\n" for _ in range(25))
        (folder / f"{number}.txt").write_text("".join(sentences))
    return folder


@pytest.fixture
def run(default_model, texts):
    def run(command, out, rows=ROWS, pairs=PAIRS, **options):
        if command == "extract":
            workers = None if "scheduler" in options else 1
            return gt.extract(options.pop("text", texts), out, **{"workers": workers} | options)
        options = {"model": None if "labels" in options else default_model} | options
        if command == "score":
            return gt.score(as_table(rows), pairs, out, **options)
        return gt.complete(as_table(rows), out, **{"top": 60} | options).edges

    return run


class Stop(BaseException):
    pass


@contextmanager
def after(units, act):
    """Act once that many units are done."""
    done = []

    @contextmanager
    def watcher(name, total):
        def advance(_):
            done.append(name[0].isupper())
            if done[-1] and sum(done) == units:
                act()

        yield advance

    with watch(watcher):
        yield
    assert sum(done) > units


@contextmanager
def stopped(units=3):
    def stop():
        raise Stop

    with pytest.raises(Stop), after(units, stop):
        yield


def counts(run, command, out, **options):
    run(command, out, summary=(summary := out.parent.with_name(f"{out.parent.name}.json")), **options)
    return json.loads(summary.read_text())["counts"]


@pytest.mark.parametrize("ending", ["tsv.gz", "parquet"])
@pytest.mark.parametrize("command", COMMANDS)
def test_a_stopped_run_resumes(run, tmp_path, command, ending):
    run(command, out := tmp_path / f"a [1]*.{ending}")
    whole = out.read_bytes()
    out.write_text("earlier")
    with stopped():
        run(command, out)
    assert out.read_text() == "earlier"
    assert counts(run, command, out)["resumed_units"] == 3
    assert (out.read_bytes(), os.listdir(tmp_path)) == (whole, [out.name])


@pytest.mark.parametrize(("delay", "kept"), [(10**6, False), (0, True)])
def test_checkpoints_are_written_only_once_they_are_due(run, tmp_path, delay, kept):
    parts = []
    with after(3, lambda: parts.extend(tmp_path.glob(".*/*.part"))):
        run("complete", tmp_path / "o.tsv", checkpoint_after=delay)
    assert bool(parts) == kept


CHANGES = [
    ("complete", {"rows": [*ROWS[:-1], (*ROWS[-1][:2], 12345)]}),
    ("complete", {"top": 300}),
    ("complete", {"top": None, "threshold": 0.1}),
    ("complete", {"stop_concepts": ["dog"]}),
    ("complete", {"min_intermediates": 2}),
    ("complete", {"model": None}),
    ("complete", {"labels": as_table([(a, c, "no") for a, c, _ in ROWS[:9]], ["hyponym", "hypernym", "label"])}),
    ("score", {"pairs": PAIRS[1:]}),
    ("score", {"rows": ROWS[1:]}),
    ("score", {"model": None}),
    ("extract", {"keep_case": True}),
    ("extract", {"patterns": [{"name": "namely", "forms": "C namely E"}]}),
    *((command, "version") for command in COMMANDS),
]


@pytest.mark.parametrize(("command", "change"), CHANGES, ids=lambda x: x if isinstance(x, str) else next(iter(x)))
def test_stale_work_is_never_used(run, tmp_path, monkeypatch, command, change):
    with stopped():
        run(command, tmp_path / "o.tsv")
    if change == "version":
        monkeypatch.setattr(job, "code_fingerprint", lambda: "next")
    assert counts(run, command, tmp_path / "o.tsv", **{} if change == "version" else change)["resumed_units"] == 0
    assert os.listdir(tmp_path) == ["o.tsv"]


def test_text_that_is_edited_in_place_is_read_again(run, texts, tmp_path):
    (text := tmp_path / "t.txt").write_text("".join(path.read_text() for path in sorted(texts.iterdir())))
    with stopped():
        run("extract", tmp_path / "o.tsv", text=text)
    before = text.stat()
    text.write_text(text.read_text().replace("dogs", "hogs"))
    os.utime(text, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert run("extract", tmp_path / "o.tsv", text=text).equals(run("extract", None, text=text))


def test_checkpoints_can_lie_wherever_fsspec_reaches(run, tmp_path):
    memory = fsspec.filesystem("memory")
    memory.pipe_file("/shared/mine", b"mine")
    with stopped():
        run("complete", tmp_path / "o.tsv", scratch="memory://shared")
    assert not os.listdir(tmp_path)
    assert counts(run, "complete", tmp_path / "o.tsv", scratch="memory://shared")["resumed_units"] == 3
    assert memory.find("/shared") == ["/shared/mine"]


def test_only_a_jobs_own_files_are_removed(run, tmp_path):
    (tmp_path / "big disk").mkdir()
    (tmp_path / "big disk/graph").write_text("mine")
    (tmp_path / ".o.tsv.work").symlink_to("big disk")
    run("extract", tmp_path / "o.tsv")
    assert os.listdir(tmp_path / "big disk") == ["graph"]


def test_a_hub_is_split_among_units(device, default_model):
    hub = [(f"leaf {i}", f"kind {(i + j) % 4}", 1 + i % 3) for i in range(700) for j in range(2)]
    graph = load_rows([*hub, *((f"kind {j}", "top", 1) for j in range(4)), *random_rows(0, edges=40)], device)
    every = candidates.Candidates(graph, Reach(1), graph.numbers([]))
    sizes = [sum(every.map(lambda triples: len(triples.pair), span)) for span in every.spans()]
    assert sum(sizes) == every.count()[1] > 1400
    assert max(sizes) <= 400
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(candidates, "LEAST_SPAN", 10**9)
        whole = gt.complete(graph, model=default_model, top=10**4)
    assert gt.complete(graph, model=default_model, top=10**4) == whole


@pytest.mark.parametrize("ending", ["tsv", "csv.gz", "jsonl", "parquet"])
def test_score_streams(default_model, tmp_path, monkeypatch, ending):
    monkeypatch.setattr(delimited, "_BLOCK_BYTES", 512)
    graph = gt.load(as_table(ROWS))
    written(PAIRS, tmp_path / f"pairs.{ending}")
    with counting_stages() as stages:
        kept = gt.score(graph, tmp_path / f"pairs.{ending}", tmp_path / "o.tsv", model=default_model, collect=False)
    assert (len(kept), stages["writing"] > 3) == (0, True)
    monkeypatch.setattr(scoring_units, "LEAST_ROWS", 10**6)
    gt.score(graph, PAIRS, tmp_path / "whole.tsv", model=default_model)
    assert (tmp_path / "o.tsv").read_text() == (tmp_path / "whole.tsv").read_text()


def test_a_bad_row_far_down_is_named_and_nothing_is_written(run, tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "_BLOCK_BYTES", 512)
    written(PAIRS, tmp_path / "pairs.tsv")
    with open(tmp_path / "pairs.tsv", "a") as file:
        file.write("dog\n")
    with pytest.raises(gt.InputError, match="line 302"):
        run("score", tmp_path / "o.tsv", pairs=tmp_path / "pairs.tsv", summary=tmp_path / "s.json")
    assert not (tmp_path / "o.tsv").exists()
    assert json.loads((tmp_path / "s.json").read_text())["status"] == "failed"


@pytest.mark.parametrize(("shards", "ending"), [(1, "tsv"), (3, "parquet"), (range(0, 14), "csv.gz")])
@pytest.mark.parametrize("command", COMMANDS)
def test_shards_merge_into_the_whole(run, tmp_path, command, shards, ending):
    numbers = range(1, shards + 1) if isinstance(shards, int) else shards
    for number in numbers:
        run(command, tmp_path / f"{number}.shard", shard=f"{number}/{len(numbers)}")
    rows = gt.merge(sorted(tmp_path.iterdir(), reverse=True), tmp_path / f"merged.{ending}")
    assert rows == len(run(command, tmp_path / f"whole.{ending}"))
    assert (tmp_path / f"merged.{ending}").read_bytes() == (tmp_path / f"whole.{ending}").read_bytes()


def test_each_shard_has_its_own_matches(run, tmp_path):
    for shard in ("1/2", "2/2", None):
        run("extract", tmp_path / "o", shard=shard, matches=tmp_path / "m.jsonl")
    lines = {path.name: path.read_text().splitlines() for path in tmp_path.glob("m.*")}
    assert sorted(lines["m.1-of-2.jsonl"] + lines["m.2-of-2.jsonl"]) == sorted(lines["m.jsonl"]) != []


@pytest.mark.parametrize(("command", "change"), [CHANGES[0], CHANGES[1], CHANGES[5], CHANGES[7], CHANGES[10]])
def test_merge_refuses_a_missing_repeated_damaged_or_foreign_shard(run, tmp_path, command, change):
    first, second, other, out = (tmp_path / name for name in ("1", "2", "other", "o.tsv"))
    run(command, first, shard="1/2"), run(command, second, shard="2/2"), run(command, other, shard="2/2", **change)
    content = second.read_bytes()
    second.write_bytes(content[:200] + bytes([content[200] ^ 1]) + content[201:])
    cases = {"2/2 is missing": [], "both shard 1/2": [first], "different jobs": [other], "damaged": [second]}
    for message, more in (cases | {"not a gpu-transit shard": [gt.EXAMPLE]}).items():
        with pytest.raises(gt.InputError, match=message):
            gt.merge([first, *more], out)
    assert not out.exists()


def test_merge_calls_an_impossible_shard_number_damage(tmp_path):
    Shard(3, 2).write(tmp_path / "3.shard", {"command": "score"}, [])
    with pytest.raises(gt.InputError, match="is damaged"):
        gt.merge(tmp_path / "3.shard", tmp_path / "o.tsv")


@pytest.mark.parametrize(("command", "has_option"), [("score", True), ("extract", False)])
def test_killed_workers_bring_advice_that_the_command_can_follow(run, tmp_path, monkeypatch, command, has_option):
    client = mock.Mock(nthreads=lambda: {"worker": 1})
    client.gather.side_effect = KilledWorker("unit", None, 3)
    monkeypatch.setattr(cluster, "connected", lambda address: nullcontext(lambda: client))
    with pytest.raises(WorkerError, match="killed several workers") as raised:
        run(command, tmp_path / "o.tsv", scheduler="unused")
    assert ("--memory" in str(raised.value)) == has_option


def test_digests_stay_what_files_have_stored():
    values = b"", b"bytes", {"a": [1, None]}, np.arange(3 << 20, dtype=np.int64), np.zeros(0)
    assert digest(*values) == "574f7ddc85b8ed3fe7c2ecbeed0195df"


@pytest.fixture(scope="module")
def client():
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": logging.CRITICAL}
    with LocalCluster(n_workers=2, threads_per_worker=2, **loopback) as local, Client(local) as client:
        yield client


@pytest.mark.slow
@pytest.mark.parametrize("command", COMMANDS)
def test_a_cluster_gives_the_same_bytes_with_a_worker_killed_half_way(run, client, tmp_path, command):
    client.wait_for_workers(2)
    victim = min(client.run(os.getpid).values())
    with after(3, lambda: os.kill(victim, signal.SIGKILL)):
        run(command, tmp_path / "spread.tsv", scheduler=client.scheduler.address)
    run(command, tmp_path / "whole.tsv")
    assert (tmp_path / "spread.tsv").read_bytes() == (tmp_path / "whole.tsv").read_bytes()
    assert sorted(os.listdir(tmp_path)) == ["spread.tsv", "whole.tsv"]


@pytest.mark.slow
def test_the_graph_reaches_each_worker_once_through_fsspec(run, client, tmp_path):
    client.wait_for_workers(2)
    fsspec.register_implementation("noting", Noting)
    with pytest.raises(gt.InputError, match="no bucket"):
        run("complete", None, scratch=f"noting://{tmp_path}//bucket")
    (tmp_path / "bucket").mkdir()
    options = {"labels": as_table([(*row[:2], "yes") for row in ROWS[:20]], ["hyponym", "hypernym", "label"])}
    spread = run(
        "complete", None, scheduler=client.scheduler.address, scratch=f"noting://{tmp_path}//bucket", **options
    )
    assert spread.equals(run("complete", None, **options))
    expected = [f"{pid} {name}.shared" for pid in client.run(os.getpid).values() for name in ("graph", "model")]
    assert sorted((tmp_path / "log").read_text().splitlines()) == sorted(expected)
    assert not os.listdir(tmp_path / "bucket")


@pytest.mark.slow
def test_an_error_in_a_worker_is_the_usual_one(client, texts, tmp_path):
    (tmp_path / "bad.jsonl").write_text('{"text": "Fine."}\nnot JSON\n')
    with pytest.raises(gt.InputError, match=r"bad\.jsonl, line 2"):
        gt.extract([texts, tmp_path / "bad.jsonl"], tmp_path / "o.tsv", scheduler=client.scheduler.address)


def test_the_summary(run, tmp_path):
    edges = run("complete", tmp_path / "o.tsv", summary=tmp_path / "s.json")
    summary = json.loads((tmp_path / "s.json").read_text())
    assert (summary["status"], summary["counts"]["added"]) == ("finished", len(edges))
    assert 0 < summary["stages"]["Scoring candidates"] < summary["seconds"]
    assert summary["peak_memory"]["host_bytes"] > 10**8
    assert summary["versions"]["pyarrow"] == pa.__version__


def test_progress_lines_estimate_the_time_left(monkeypatch, caplog):
    clock = iter([0, 0.5, 30, 31, 90])
    monkeypatch.setattr(display, "time", type("Clock", (), {"monotonic": lambda: next(clock)}))
    with caplog.at_level(logging.INFO), display.progress_lines("Scoring", 100) as advance:
        for done in (5, 20, 5, 45):
            advance(done)
    assert caplog.messages == [
        "Scoring: 25% in 0:00:30, about 0:01:30 left.",
        "Scoring: 75% in 0:01:30, about 0:00:30 left.",
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"shard": "3/2"}, "not I/N"),
        ({"shard": "1/2", "out": None}, "Name it with -o"),
        ({"shard": "1/2", "merged": True}, "cannot go with"),
        ({"workers": 0}, "out of range"),
        ({"workers": 2, "scheduler": "tcp://127.0.0.1:1"}, "Pass one of them"),
        ({"scheduler": "nonsense://x"}, "cannot be reached"),
        ({"scheduler": "nonsense://x", "out": None}, "share a folder"),
        ({"summary": "o.tsv"}, "two outputs"),
        ({"summary": gt.EXAMPLE}, "also an input"),
        ({"scratch": "nonsense://x"}, "could not be opened"),
        ({"scratch": gt.EXAMPLE}, "could not be written"),
    ],
)
def test_bad_options_are_refused_before_the_work(tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    with counting_stages() as stages, pytest.raises(gt.InputError, match=message):
        gt.complete(gt.EXAMPLE, **{"out": "o.tsv"} | options)
    assert (os.listdir(tmp_path), stages) == ([], {})
