import json
import os
import pty
import subprocess
import sys
import threading

import pytest
import torch
from typer.testing import CliRunner

import gpu_transit as gt
from gpu_transit.cli.commands import app
from gpu_transit.events import log, quiet

COMMAND = [sys.executable, "-m", "gpu_transit"]


def run(*arguments, **options):
    return subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True, **options)


def invoke(*arguments):
    """In this process, which spares importing torch again."""
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def test_help_does_not_import_torch():
    result = run("complete", "--help", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    assert "--top" in result.stdout
    assert "typer" in result.stderr
    assert "torch" not in result.stderr


def test_data_goes_to_stdout_and_messages_to_stderr(example, paper_model, tmp_path):
    result = run("complete", gt.EXAMPLE, "--method", "paper", "--top", 3)
    gt.complete(example, tmp_path / "o.tsv", model=paper_model, top=3)
    assert (result.returncode, result.stdout) == (0, (tmp_path / "o.tsv").read_text())
    assert result.stdout.startswith("hyponym\thypernym\tscore\tvia\n")
    assert sum(line.startswith("Device: ") for line in result.stderr.splitlines()) == 1
    assert "\x1b" not in result.stderr


def test_the_commands_work_together(tmp_path):
    model, new, scored, triples = (tmp_path / name for name in ("m", "new.csv.gz", "scored.tsv", "triples.csv"))
    invoke("train", gt.EXAMPLE, "--method", "paper", "--seed", 3, "-o", model)
    invoke("complete", gt.EXAMPLE, "--model", model, "--no-stop-concepts", "--memory", "1GB", "--top", 9, "-o", new)
    invoke("score", gt.EXAMPLE, new, "--model", model, "-o", scored)
    header, *rows = (line.split("\t") for line in scored.read_text().splitlines())
    expected = gt.complete(gt.EXAMPLE, model=model, stop_concepts=False, top=9).edges["score"].to_pylist()
    assert (header, [float(row[3]) for row in rows]) == (["hyponym", "hypernym", "via", "score"], expected)

    triples.write_text(f"{rows[0][0]},{rows[0][2].split(' | ')[0]},{rows[0][1]}\n")
    invoke("features", gt.EXAMPLE, triples, "-o", scored)
    assert [len(list(filter(None, line.split("\t")))) for line in scored.read_text().splitlines()] == [23, 23]


def test_questions_are_asked_of_a_prepared_graph(tmp_path):
    invoke("prepare", gt.EXAMPLE, "-o", graph := tmp_path / "g.transit")
    assert json.loads(invoke("check", graph, "--json"))["edges"] == len(gt.load(gt.EXAMPLE).count)
    assert invoke("explain", graph, "Dairy_Cattle", "mammal").startswith("dairy cattle → mammal is added")
    (tmp_path / "c.yaml").write_bytes("Method:\tPaper\r\nThreshold: 99,5\r\n".encode("utf-8-sig"))
    answer = invoke("explain", graph, "dairy cattle", "mammal", "--json", "--config", tmp_path / "c.yaml")
    assert (json.loads(answer)["added"], json.loads(answer)["threshold"]) == (False, 99.5)
    result = run("ancestors", "-", "dairy cattle", stdin=graph.open("rb"))
    assert "\tdairy cattle → cattle → mammal\n" in result.stdout


def test_bad_input_exits_2_with_one_message_and_keeps_the_output(tmp_path):
    (tmp_path / "old.tsv").write_text("old")
    result = run("complete", "-", "-o", tmp_path / "old.tsv", input="hyponym\thypernym\tcount\na\tb\t-3\n")
    assert result.returncode == 2
    assert result.stderr.startswith("Error: standard input, line 2: the count '-3'")
    assert len(result.stderr.splitlines()) == 1
    assert (tmp_path / "old.tsv").read_text() == "old"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"device": f"cuda:{torch.cuda.device_count()}"}, "not available"),
        ({"device": "tpu"}, "not a device"),
        ({"memory": "12"}, "not a size"),
        ({"columns": "hyponym,hyponym"}, "not understood"),
        ({"columns": "hyponym,hypernym,cuont"}, "not understood"),
        ({"top": 0}, "out of range"),
        ({"top": 1e3}, "whole number"),
        ({"seed": -1}, "out of range"),
        ({"strategy": "best"}, "Choose from weighted"),
        ({"strategy": "pair"}, "Add --method paper"),
        ({"method": "paper", "judge": "some/model"}, "takes no --labels or --judge"),
        ({"precision": 90}, "out of range"),
        ({"precision": 0.9}, "Label a sheet"),
        ({"precision": 0.9, "top": 5}, "Pass one of them"),
        ({"out": "missing/folder/o.tsv"}, "cannot be written"),
        ({"out": "o.docx"}, "unknown format"),
        ({"out": gt.EXAMPLE}, "also an input"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(gt.TransitError, match=message):
        gt.complete(gt.EXAMPLE, **options)


def test_a_terminal_gets_progress_bars(tmp_path):
    terminal, child = pty.openpty()
    arguments = [*COMMAND, "complete", gt.EXAMPLE, "-o", tmp_path / "o.tsv"]
    with subprocess.Popen(arguments, stderr=child, env=os.environ | {"TERM": "xterm"}) as process:
        os.close(child)
        shown = b""
        try:
            while chunk := os.read(terminal, 4096):
                shown += chunk
        except OSError:  # Linux's way of saying that the other end has closed
            os.close(terminal)
    assert process.returncode == 0
    assert b"Scoring candidates" in shown


def test_the_library_prints_nothing(capfd, paper_model):
    gt.complete(gt.EXAMPLE, model=paper_model)
    assert capfd.readouterr() == ("", "")


def test_a_tiny_graph_imports_no_compiler_and_no_trainer(tmp_path):
    (tmp_path / "g.tsv").write_text("hyponym\thypernym\npoodle\tdog\ndog\tanimal\n")
    command = [sys.executable, "-X", "importtime", "-m", "gpu_transit", "complete", tmp_path / "g.tsv", "--device=cpu"]
    run = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    assert "poodle\tanimal" in run.stdout
    assert imported & {"torch", "numba", "sklearn", "scipy", "treelite"} == {"torch"}


def test_messages_spell_escape_codes_out(tmp_path):
    (tmp_path / "g.tsv").write_text("hyponym\thypernym\n\x1b[2jx\tdog\n")
    result = run("ancestors", tmp_path / "g.tsv", "\x1b[2jx", "-o", tmp_path / "o.tsv")
    assert r"\u001b[2jx: " in result.stderr
    assert "\x1b" not in result.stderr


def test_quiet_stretches_that_overlap_leave_the_logger_on(caplog):
    inside, outside = threading.Event(), threading.Event()

    def quietly():
        with quiet():
            inside.set()
            outside.wait()

    with quiet():
        other = threading.Thread(target=quietly)
        other.start()
        inside.wait()
        log.warning("held back")
    log.warning("beside another thread's")
    outside.set()
    other.join()
    log.warning("afterwards")
    assert caplog.messages == ["beside another thread's", "afterwards"]


def test_a_config_keeps_terms_as_they_are_written(tmp_path):
    (tmp_path / "g.tsv").write_text("hyponym\thypernym\n007\tagent\nno\tanswer\n7\tnumber\n")
    (tmp_path / "c.yaml").write_text("term: [007, no]\nk: 1\nfinder: freq\nno_wordnet: yes\nmemory:\nout: o.tsv\n")
    invoke("hypernyms", tmp_path / "g.tsv", "--config", tmp_path / "c.yaml")
    assert [line.split("\t")[1] for line in (tmp_path / "o.tsv").read_text().splitlines()[1:]] == ["agent", "answer"]
