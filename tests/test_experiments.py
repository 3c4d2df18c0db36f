import hashlib
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from graphs import edges_of, rows_of
from typer.testing import CliRunner

import gpu_transit as gt
from gpu_transit.cli.commands import app
from gpu_transit.experiments import liang
from gpu_transit.experiments.findings import Findings, Table
from gpu_transit.experiments.report import write_report
from gpu_transit.experiments.ritter import curve, recall_at

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="module")
def quick(tmp_path_factory):
    folder = tmp_path_factory.mktemp("quick")
    return folder, gt.run("quick", folder)


def test_the_quick_config_records_its_figures_and_their_making(quick):
    folder, results = quick
    assert results == json.loads((folder / "results.json").read_text())
    assert list(results["inputs"].values()) == [hashlib.sha256(gt.EXAMPLE.read_bytes()).hexdigest()]
    assert (results["seed"], results["config"]["strategy"], "torch" in results["versions"]) == (0, "weighted", True)
    [run] = results["runs"]
    random_folds, grouped = list(run["headline"].values())[:2]
    assert random_folds > grouped > 0.6
    assert len(run["sections"]["table-2"]["rows"]) == 19
    assert [row["measured"] for row in run["sections"]["table-4"]["rows"]][:3] == [
        "random folds",
        "each b in one fold",
        "paper, on Probase",
    ]
    assert (folder / "plots/figure-1.pdf").read_bytes().startswith(b"%PDF")
    assert "simulated" in (folder / "report.html").read_text()


def test_a_sweep_shares_its_stages_and_a_seed_repeats(quick, tmp_path, monkeypatch):
    calls, real = [], liang._other_classifiers
    monkeypatch.setattr(liang, "_other_classifiers", lambda *arguments: calls.append(1) or real(*arguments))
    first, second = gt.run(ROOT / "configs/quick.yaml", tmp_path, ["Min-Intermediates=[3, 2]"])["runs"]
    assert first["sections"] == quick[1]["runs"][0]["sections"]
    assert (second["swept"], calls) == ({"min_intermediates": 2}, [1])
    assert second["headline"]["candidates"] > first["headline"]["candidates"]
    assert "The runs compared" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("tres=3", "unknown key 'tres'. Did you mean 'trees'"),
        ("trees=many", "whole number"),
        ("folds=1", "from 2"),
        ("strategy=best", "Choose from"),
        ("taxonomy=nowhere.tsv", "there is no nowhere.tsv"),
        ("memory=lots", "not a size"),
        ("seed", "KEY=VALUE"),
        ("seed=!!python/name:os.system", "Mend the YAML"),
    ],
)
def test_a_config_is_checked_before_any_work(tmp_path, setting, message):
    with pytest.raises(gt.InputError, match=message):
        gt.run("quick", tmp_path / "out", [setting])
    assert not (tmp_path / "out").exists()


def test_a_command_takes_options_from_a_config(example, paper_model, tmp_path):
    shutil.copy(gt.EXAMPLE, tmp_path / "edges.gz")
    (tmp_path / "c.yaml").write_text(
        "taxonomy: edges.gz\nout: new.tsv\nmethod: paper\ntop: 9\nno-stop-concepts: true\n"
    )
    assert CliRunner().invoke(app, ["complete", "--config", str(tmp_path / "c.yaml"), "--top", "4"]).exit_code == 0
    gt.complete(example, tmp_path / "expected.tsv", model=paper_model, top=4, stop_concepts=False)
    assert (tmp_path / "new.tsv").read_text() == (tmp_path / "expected.tsv").read_text()
    (tmp_path / "c.yaml").write_text("topp: 3")
    assert "Did you mean 'top'" in str(
        CliRunner().invoke(app, ["complete", f"--config={tmp_path / 'c.yaml'}"]).exception
    )


def test_recall_counts_phrases_and_precision_counts_answers():
    found = [("a", "x", 0.9, ""), ("a", "y", 0.8, ""), ("b", "x", 0.5, ""), ("c", "x", 0.5, ""), ("other", "x", 1, "")]
    points = curve(found, {("a", "x"): True, ("a", "y"): True, ("b", "x"): True}, set("abcd"))
    assert points == ([0.25, 0.25, 0.5], [1, 1, 0.75])
    assert (recall_at(*points, 0.9), recall_at(*points, 0.7)) == (0.25, 0.5)


def test_the_text_configs_run_from_a_corpus(example, tmp_path):
    edges = [edge for edge in edges_of(example) if all(map(str.isalpha, edge))][::25]
    forms = ["We saw {1}s such as {0}s in Paris.", "In Rome, they met the {0} and other {1}s."]
    (tmp_path / "t.txt").write_text(
        " ".join(form.format(*edge) for i, edge in enumerate(edges) for form in forms[: 1 + i % 2])
    )
    corpus = {"corpus": str(tmp_path / "t.txt")}
    headline = gt.run("pipeline", tmp_path / "p", corpus)["runs"][0]["headline"]
    assert headline["edges extracted"] == len((tmp_path / "p/edges.tsv").read_text().splitlines()) - 1 > 300

    gt.run("ritter2009", tmp_path / "r", corpus | {"phrases": 9})
    header, *rows = (tmp_path / "r/to-judge.tsv").read_text().splitlines()
    (tmp_path / "judged.tsv").write_text("\n".join([header, *(row + "yes" for row in rows)]))
    recall = gt.run("ritter2009", tmp_path / "r", corpus | {"answers": str(tmp_path / "judged.tsv")})["runs"][0][
        "headline"
    ]
    assert recall["default, common"] >= recall["WordNet, common"] > 0.5


def test_the_configs_for_judged_pairs_and_benchmarks_run(example, default_model, tmp_path):
    ranked = rows_of(
        gt.complete(example, model=default_model, top=900, min_intermediates=3).edges, "hyponym", "hypernym"
    )
    lines = [f"{a},{c},{'yes' if i < 150 else 'no'}\n" for i, (a, c) in enumerate(ranked)]
    (tmp_path / "pairs.csv").write_text("hyponym,hypernym,label\n" + "".join(lines))
    given = {"taxonomy": "bundled", "judged": str(tmp_path / "pairs.csv"), "label_counts": 50}
    headline = gt.run("trust", tmp_path / "t", given)["runs"][0]["headline"]
    assert headline["paper"] < headline["default"] == pytest.approx(1)

    files = {"terms": "dog\tConcept\nqq\tEntity\n", "gold": "pet\tanimal\nthing\n", "vocabulary": "animal\n"}
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    runs = gt.run("semeval", tmp_path / "s", {"taxonomy": "bundled"} | {name: str(tmp_path / name) for name in files})[
        "runs"
    ]
    assert [run["headline"]["MRR"] for run in runs] == [0.5, 0.5]


MEASURE = """<iframe src="{}" style="width:{}px;border:0" onload="const page = this.contentDocument;
document.title = JSON.stringify([page.documentElement.scrollWidth, [...page.images].filter(i => i.naturalWidth).length,
page.querySelectorAll('script, b').length, page.body.innerText.includes('<script>')])"></iframe>"""


def in_a_browser(report, width, folder):
    browser = shutil.which("chromium") or shutil.which("google-chrome") or pytest.skip("no Chromium")
    (folder / "frame.html").write_text(MEASURE.format(report.as_uri(), width))
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-sync"
    flags += " --disable-background-networking --disable-component-update"
    flags += " --allow-file-access-from-files --dump-dom" + " --no-sandbox" * (os.geteuid() == 0)
    page = subprocess.check_output(
        [browser, *flags.split(), f"--user-data-dir={folder / 'profile'}", (folder / "frame.html").as_uri()], text=True
    )
    return json.loads(re.search("<title>(.*)</title>", page)[1])


@pytest.mark.parametrize("width", [360, 1280])
def test_the_report_fits_the_window_and_needs_no_network(quick, tmp_path, width):
    assert not re.search(r"(src|href)=.https?:", (quick[0] / "report.html").read_text())
    page_width, images, *_ = in_a_browser(quick[0] / "report.html", width, tmp_path)
    assert (page_width <= width, images) == (True, 6)


def test_terms_stay_text_in_a_report(tmp_path):
    term = "<script>alert(1)</script><b>"
    write_report(
        tmp_path,
        term,
        term,
        [({term: term}, Findings({term: term}, {"t": Table(term, [{term: term}], term)}))],
        {term: term},
    )
    assert "<script" not in (tmp_path / "report.html").read_text()
    assert in_a_browser(tmp_path / "report.html", 800, tmp_path)[2:] == [0, True]
