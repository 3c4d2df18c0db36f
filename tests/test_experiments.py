import hashlib
import json
import os
import re
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import judge
import numpy as np
import pyarrow as pa
import pytest
import torch
from graphs import edges_of, rows_of
from training import calibrating
from typer.testing import CliRunner

import gpu_transit as gt
from gpu_transit.cli.commands import app
from gpu_transit.experiments import hypernymy, liang
from gpu_transit.experiments.answer_sheets import read_answer_sheet, write_answer_sheet
from gpu_transit.experiments.config import read_config
from gpu_transit.experiments.findings import Findings, Plot, Table
from gpu_transit.experiments.labelled_sample import LabelledSample
from gpu_transit.experiments.remedies import retold
from gpu_transit.experiments.report import write_report
from gpu_transit.experiments.ritter import Answer, curve, recall_at
from gpu_transit.experiments.semeval import reciprocal_rank
from gpu_transit.scoring.default.declaring import Group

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


@pytest.mark.slow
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
        ("trees=true", "--set: trees is True. It must be a whole number from 1"),
        ("folds=1", "from 2"),
        ("seed=-1", "seed is -1. It must be a whole number from 0 to 2,147,483,647"),
        ("top_k=[3, 0]", "top_k is 0"),
        ("trees=[]", "whole number"),
        ("stop_concepts=3", "true or false"),
        ("taxonomy=3", "must be a path"),
        ("device=tpu", "^--set device=tpu is not a device"),
        ("strategy=best", "Choose from"),
        ("taxonomy=nowhere.tsv", "there is no nowhere.tsv"),
        ("memory=lots", "^--set: memory lots is not a size"),
        ("seed", "KEY=VALUE"),
        ("seed=!!python/name:os.system", "Mend the YAML"),
    ],
)
def test_a_config_is_checked_before_any_work(tmp_path, setting, message):
    with pytest.raises(gt.InputError, match=message):
        gt.run("quick", tmp_path / "out", [setting])
    assert not (tmp_path / "out").exists()


def test_a_config_resolves_its_paths_and_names_itself_in_errors(tmp_path):
    config = tmp_path / "c.yaml"
    (tmp_path / "e.tsv").touch()
    config.write_text("experiment: liang\ntaxonomy: e.tsv\nStrategy: [Pair, majority]\ntop-k: 3\ncolumns:\n")
    first, second = read_config(config, {}, {"liang": liang.LiangSettings}).runs
    assert (first.taxonomy, first.top_k, first.columns) == (tmp_path / "e.tsv", (3,), None)
    assert (first.strategy, second.strategy) == ("pair", "majority")
    for precision in ("1.5", ".nan"):
        config.write_text(f"experiment: ritter\ncorpus: e.tsv\nprecision: {precision}\n")
        with pytest.raises(gt.InputError, match=r"c\.yaml: precision is .* It must be a number from 0 to 1\.$"):
            gt.run(config, tmp_path / "out")


@pytest.mark.parametrize("name", ["results.json", "report.html", "edges.tsv", "new-edges.tsv", "plots/figure-1.svg"])
@pytest.mark.parametrize("role", ["config", "corpus"])
def test_run_writes_over_neither_its_config_nor_its_inputs(tmp_path, name, role):
    paths = {"config": tmp_path / "c.yaml", "corpus": tmp_path / "t.txt", role: tmp_path / name}
    paths[role].parent.mkdir(exist_ok=True)
    paths["corpus"].write_text("We saw animals such as dogs.")
    paths["config"].write_text(f"experiment: pipeline\ncorpus: {paths['corpus']}\n")
    before = paths[role].read_text()
    with pytest.raises(gt.InputError, match="is also an input"):
        gt.run(paths["config"], tmp_path)
    assert paths[role].read_text() == before


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("No text. Name one with --text-field.", "No text. Name one with --set text_field=."),
        ("No GPU. Use --device cpu, or wait.", "No GPU. Use --set device=cpu, or wait."),
        ("--memory 2MB is small. Set --memory to more.", "--set memory=2MB is small. Set --set memory= to more."),
        ("Full. Raise --memory, use --top, or wait.", "Full. Raise --set memory=, or wait."),
        ("Bad. Mend it, or pass --skip-bad-records.", "Bad. Mend it."),
        ("Few. Pass --labels for some, or use more text.", "Few. Use more text."),
        ("a/--memory/b--device is empty. Pass --labels.", "a/--memory/b--device is empty."),
    ],
)
def test_an_error_recommends_only_what_run_takes(message, expected):
    assert retold(message, {"text_field": "text", "device": "auto", "memory": None}) == expected


@pytest.mark.slow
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
    points = curve([Answer(*row) for row in found], {("a", "x"), ("a", "y"), ("b", "x")}, set("abcd"))
    assert points == ([0.25, 0.25, 0.5], [1, 1, 0.75])
    assert (recall_at(*points, 0.9), recall_at(*points, 0.7)) == (0.25, 0.5)


@pytest.mark.slow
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


def test_an_answer_sheet_comes_back_as_it_was_written(tmp_path):
    nouns = {"=1+1": "proper", "dog": "common", "qq": "common"}
    verdicts = {("=1+1", "sum"): "yes", ("dog", "thing"): "vague"}
    assert write_answer_sheet(tmp_path, nouns, verdicts, {("dog", "pet")}) == 1
    sheet = tmp_path / "to-judge.tsv"
    assert "'=1+1" in sheet.read_text()
    sheet.write_text(sheet.read_text().replace("dog", "Dog").replace("yes", "Y"))
    assert read_answer_sheet(sheet, keep_case=False) == (nouns, verdicts)


def labels(hyponyms, hypernyms, **columns):
    return pa.table({"hyponym": hyponyms, "hypernym": hypernyms, "label": ["yes"] * len(hyponyms), **columns})


def test_a_labelled_pair_is_found_however_it_is_spelled(example):
    sample = LabelledSample(example, labels(["Dairy_Cattle", "'dog", "dog", "qq"], ["MAMMAL ", *["mammal"] * 3]), 0)
    assert sample.among(labels(["dairy cattle"], ["mammal"])).tolist() == [True, False, False, False]
    assert sample.among(labels(["dog"], ["mammal"])).tolist() == [False, True, True, False]
    assert sample.folds()[1] == sample.folds()[2]
    with pytest.raises(gt.InputError, match="not a uniform sample"):
        LabelledSample(example, labels(["dog", "cat"], ["mammal", "mammal"], sampling_weight=[1, 9]), 0)


def test_the_ablation_shows_which_group_the_labels_follow(example, default_model):
    best, worst = (gt.complete(example, model=default_model, top=10**6).edges[::step][:150] for step in (1, -1))
    said = pa.concat_tables([best, worst]).append_column("label", pa.array(["yes"] * 150 + ["no"] * 150))
    figures = LabelledSample(example, said, 0).ablation(default_model)
    assert list(figures) == list(Group)
    assert min(figures, key=figures.get) == Group.WORDS


def test_the_fitting_script_finds_a_planted_interaction():
    first, second, noise = torch.randn(3, 3000, generator=torch.Generator().manual_seed(0))
    label = np.where(first * second > 0, "broad", "vague")
    columns = {"words": first, "vote": second, "edge": noise}
    examples = calibrating.Examples(columns, label, label, label, np.ones(3000), np.zeros(3000, bool))
    network = calibrating.fit_network(examples.select(np.arange(2000)), list(columns), units=8)
    assert ((network(columns) > 0).numpy() == examples.is_true)[2000:].mean() > 0.9


def test_a_hit_counts_only_at_a_rank_that_the_gold_answers_reach():
    answers = ["x", "y", "pet"]
    assert reciprocal_rank(answers, {"pet", "animal", "mammal"}) == 1 / 3
    assert reciprocal_rank(answers, {"pet", "animal"}) == 0
    assert reciprocal_rank(answers, {"x"}) == 1
    assert reciprocal_rank([], {"x"}) == 0


@pytest.fixture
def benchmark(tmp_path, monkeypatch):
    """The figure for a benchmark's rows, if each hyponym has a fixed score."""
    fixed = {"ant": 0.1, "bee": 0.3, "cat": 0.5, "dog": 0.7, "goose": 0.9}
    edges = pa.table({"hyponym": [*fixed, "geese"], "hypernym": ["animal"] * 6})

    def score(graph, pairs, seed):
        return pa.table({"score": [fixed.get(term, 0.0) for term in pairs["hyponym"].to_pylist()]})

    def evaluate(header, *rows):
        lines = [f"word2 word1 {header}", *(f"animal {row}" for row in rows)]
        (tmp_path / "b.tsv").write_text("\n".join(lines).replace(" ", "\t"))
        return hypernymy.evaluate_benchmark(gt.load(edges), tmp_path / "b.tsv", 0)

    monkeypatch.setattr(hypernymy, "score", score)
    return evaluate


def test_average_precision_follows_hypernymysuite(benchmark):
    val = ["bee False val", "dog True val", "qq False val"]
    test = ["Geese True test", "cat False test", "dogs True test", "ant False test"]
    # "Geese" is known, and scores as "goose". "dogs" is unknown and gets the 0.3 of "bee", so it comes third.
    figures = benchmark("label fold", *val, *test)
    assert figures.of_known_terms == pytest.approx((1 + 2 / 3) / 2)
    assert figures.of_any_phrase == 1
    with pytest.raises(gt.InputError, match="val fold"):
        benchmark("label fold", *test)


def test_only_a_plural_of_a_wordnet_noun_is_changed():
    assert list(map(hypernymy._lemma, ["beans", "geese", "dive", "qqs"])) == ["bean", "goose", "dive", "qqs"]


def test_rank_correlation_follows_hypernymysuite(benchmark):
    train = ["ant N 9 train", "dog N 5 train", "goose N 1 train", "qq N 1 train", "bee V 1 train"]
    test = ["bee N 2 test", "cat n 1 test", "qq N 3 test", "goose N 4 test", "ant V 9 test"]
    # "qq" gets 0.7, so only the first two of the four nouns change places: 1 - 6 * 2 / (4 * 15).
    assert benchmark("pos score fold", *train, *test).of_known_terms == pytest.approx(0.8)


@pytest.mark.slow
def test_the_trust_config_agrees_with_the_plain_scorer(example, default_model, tmp_path):
    edges = gt.complete(example, model=default_model, top=900, min_intermediates=3).edges
    said = np.random.default_rng(0).choice(["yes", "vague", "no"], len(edges))
    lines = [f"{a}\t{c}\t{label}\n" for (a, c), label in zip(rows_of(edges, "hyponym", "hypernym"), said, strict=True)]
    gold = tmp_path / "pairs.tsv"
    gold.write_text("hyponym\thypernym\tlabel\n" + "".join(lines))
    [run] = gt.run("trust", tmp_path / "t", {"taxonomy": "bundled", "judged": gold, "label_counts": 50})["runs"]

    gt.score(example, gold, tmp_path / "scores.tsv", model=default_model)
    assert round(run["headline"]["default"], 3) == judge.ranking(gold, tmp_path / "scores.tsv")["ap"]
    # The labels are noise, so only a model that was tested on its own could do well.
    _, learning = run["sections"]["labels"]["panels"][""]["with labels"]
    assert max(learning) < 0.4
    assert run["sections"]["promise"]["rows"][0]["refused"] == 5
    assert [row["silenced"] for row in run["sections"]["ablation"]["rows"]] == list(Group)


@pytest.mark.slow
def test_the_semeval_config_runs(tmp_path):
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
    flags += " --allow-file-access-from-files --dump-dom"
    if os.geteuid() == 0:
        flags += " --no-sandbox"
    page = subprocess.check_output(
        [browser, *flags.split(), f"--user-data-dir={folder / 'profile'}", (folder / "frame.html").as_uri()], text=True
    )
    return json.loads(re.search("<title>(.*)</title>", page)[1])


@pytest.mark.slow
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


def test_terms_are_printable_and_never_math(tmp_path):
    term = "$\\nonsense{$ \x1b[2J"
    line = [1, 2], [1, 2]
    sections = {"t": Table(term, [{term: term}]), "p": Plot(term, term, term, {term: {term: line, "_x": line}})}
    write_report(tmp_path, term, term, [({}, Findings({term: term}, sections))], {})
    page = (tmp_path / "report.html").read_text()
    assert page.startswith("<!doctype html>")
    assert "\x1b" not in page
    assert "\\u001b[2J" in page
    ElementTree.parse(tmp_path / "plots/p.svg")
    assert (tmp_path / "plots/p.svg").read_text().count("\\u001b[2J") == 4
