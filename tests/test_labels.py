"""The labelling loop: sample, label, learn, promise a precision."""

import csv
import zlib
from dataclasses import replace
from itertools import compress
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pytest
from graphs import as_table, edges_of, load_rows, random_rows, rows_of

import gpu_transit as gt
from gpu_transit.labelling.precision import Curve
from gpu_transit.scoring.default import posterior

PAIR = ["hyponym", "hypernym"]
RELEASED = Path(__file__).with_name("released")
WIDE = {"min_intermediates": 2}


def is_right(hypernym):
    """A user's taste, which the prior cannot know."""
    return zlib.crc32(hypernym.encode()) % 2 == 0


def filled(sheet):
    labels = ["yes" if is_right(c) else "no" for c in sheet["hypernym"].to_pylist()]
    return sheet.set_column(sheet.column_names.index("label"), "label", pa.array(labels))


@pytest.fixture(scope="module")
def labels(example, default_model):
    return filled(gt.sample(example, model=default_model, n=1200, **WIDE))


@pytest.fixture(scope="module")
def learned(example, labels):
    return gt.train(example, labels=labels)


def test_a_sheet_is_seeded_and_its_weights_undo_its_bias(example, default_model, labels):
    everything = gt.complete(example, model=default_model, top=10**6, **WIDE).edges
    score = dict(zip(rows_of(everything, *PAIR), everything["score"].to_pylist(), strict=True))
    drawn, weight = (
        np.array([score[a.removeprefix("'"), c.removeprefix("'")] for a, c in rows_of(labels, *PAIR)]),
        labels["sampling_weight"].to_numpy(),
    )
    truth = np.mean(list(score.values()))
    assert len(set(rows_of(labels, *PAIR))) == 1200
    assert drawn.mean() > 1.3 * truth
    assert (np.average(drawn, weights=weight), weight.mean()) == pytest.approx((truth, 1), rel=0.1)
    again, other = (gt.sample(example, model=default_model, n=1200, seed=seed, **WIDE) for seed in (0, 1))
    assert rows_of(again, *PAIR) == rows_of(labels, *PAIR) != rows_of(other, *PAIR)
    assert again["label"].null_count == 1200


def test_the_promised_precision_holds_on_unlabelled_edges(example, labels, learned, tmp_path):
    learned.save(tmp_path / "m")
    result = gt.complete(example, model=tmp_path / "m", precision=0.9, **WIDE)
    seen = set(rows_of(labels, *PAIR))
    fresh = [is_right(c) for a, c in rows_of(result.edges, *PAIR) if (a, c) not in seen]
    assert len(fresh) > 300
    assert 0.9 <= result.measured_precision.precision <= result.measured_precision.high
    assert np.mean(fresh) >= result.measured_precision.low
    assert "of your labels" in str(result)
    assert all(is_right(c) for a, c in rows_of(result.edges, *PAIR) if (a, c) in seen)


def test_a_precision_that_the_labels_cannot_support_writes_nothing(example, labels, tmp_path):
    with pytest.raises(
        gt.InputError, match=r"cannot support a precision of 0.999. Allowing for luck, they support --precision"
    ) as refusal:
        gt.complete(example, tmp_path / "o.tsv", labels=labels[:300], precision=0.999, **WIDE)
    assert not list(tmp_path.iterdir())
    offered = float(str(refusal.value).split("--precision ")[1].split()[0])
    assert len(gt.complete(example, labels=labels[:300], precision=offered, **WIDE).edges)


def test_much_of_a_sheet_is_what_would_be_added(example, default_model):
    options = {"model": default_model, "min_intermediates": 1}
    added = gt.complete(example, **options)
    drawn = rows_of(gt.sample(example, n=200, **options), *PAIR)
    assert added.added < added.candidates / 3
    assert len(set(drawn) & set(rows_of(added.edges, *PAIR))) > 80


def test_300_labels_confirm_a_precision_among_many_hopeless_candidates():
    """One candidate in fifty is a breed under "animal", and 19 in 20 of those are labelled right."""
    rows = [(f"x{i} {breed}", breed, 5) for i in range(60) for breed in ("dog", "horse", "cat")]
    rows += [(breed, "animal", 9) for breed in ("dog", "horse", "cat")]
    rows += [(f"quux{i}", "matter", 1) for i in range(100)] + [("matter", f"zorb{i}", 1) for i in range(90)]
    graph = gt.load(as_table(rows))
    sheet = gt.sample(graph, n=300)
    verdicts = [c == "animal" and zlib.crc32(a.encode()) % 20 > 0 for a, c in rows_of(sheet, *PAIR)]
    result = gt.complete(graph, labels=sheet.set_column(3, "label", pa.array(verdicts)), precision=0.9)
    assert set(result.edges["hypernym"].to_pylist()) == {"animal"}
    assert result.added > 150


def test_a_list_of_good_pairs_is_added_and_moves_nothing_else_far(example, default_model):
    before = gt.complete(example, model=default_model, threshold=0)
    good = before.edges.filter(np.array([is_right(c) for c in before.edges["hypernym"].to_pylist()]))[::150]
    after = gt.complete(example, labels=good.append_column("label", pa.repeat("yes", len(good))))
    assert set(rows_of(good, *PAIR)) <= set(rows_of(after.edges, *PAIR))
    assert after.added - len(good) == pytest.approx(len(gt.complete(example, model=default_model).edges), rel=0.1)
    assert after.measured_precision is None
    assert "a prior, because the labels are not known to be a random sample" in str(after)


def test_reviewed_pairs_teach_without_moving_the_base_rate(example, default_model):
    everything = gt.complete(example, model=default_model, threshold=0).edges
    is_good = np.array([is_right(c) for c in everything["hypernym"].to_pylist()])
    reviewed = np.r_[np.flatnonzero(is_good)[::8], np.flatnonzero(~is_good)[::80]]
    labels = everything.take(reviewed).append_column("label", pa.array(is_good[reviewed]))
    rest = np.setdiff1d(np.arange(len(everything)), reviewed)
    before = everything["score"].to_numpy()[rest]
    after = gt.score(example, everything.take(rest), labels=labels)["score"].to_numpy()
    assert after.mean() == pytest.approx(before.mean(), abs=0.05)
    assert (after - before)[is_good[rest]].mean() > (after - before)[~is_good[rest]].mean() + 0.05


@pytest.mark.parametrize("recorded", [True, False])
@pytest.mark.parametrize(
    ("run", "cause"),
    [
        ({"min_intermediates": 2}, None),
        ({"min_intermediates": 3}, None),
        ({"min_intermediates": 1}, "drawn at --min-intermediates 2, and this run is at 1"),
        ({"min_intermediates": 2, "stop_concepts": False}, "other stop concepts"),
    ],
)
def test_labels_vouch_only_for_the_candidates_that_they_were_drawn_from(example, labels, recorded, run, cause):
    sheet = labels[:300] if recorded else labels[:300].drop_columns("drawn_from")
    result = gt.complete(example, labels=sheet, threshold=0.3, **run)
    assert (result.measured_precision is None) == bool(cause)
    if cause:
        assert cause in str(result)
        with pytest.raises(gt.InputError, match=cause):
            gt.complete(example, labels=sheet, precision=0.5, **run)


def test_a_plain_table_is_declared_uniform_by_its_weights(example, labels):
    plain = labels[:300].select([*PAIR, "label"])
    assert gt.complete(example, labels=plain, **WIDE).measured_precision is None
    assert gt.complete(example, labels=plain.append_column("sampling_weight", [[1] * 300]), **WIDE).measured_precision


@pytest.mark.parametrize("wrong_rows_kept", [0, 1, 20])
@pytest.mark.parametrize("fate", ["left blank", "deleted"])
def test_a_sheet_without_its_wrong_rows_is_no_sample(example, labels, fate, wrong_rows_kept):
    sheet = labels[:300]
    is_kept = np.array(sheet["label"]) == "yes"
    is_kept[np.flatnonzero(~is_kept)[:wrong_rows_kept]] = True
    blanked = sheet.set_column(3, "label", pa.array(np.where(is_kept, sheet["label"], "")))
    result = gt.complete(example, labels=sheet.filter(is_kept) if fate == "deleted" else blanked, **WIDE)
    assert result.measured_precision is None
    assert result.added < 1.3 * gt.complete(example, **WIDE).added


def test_a_sheet_may_be_stopped_split_sorted_or_have_a_few_gaps(example, labels):
    sheets = [labels[:100].sort_by("hypernym"), labels[100:300].filter(np.arange(200) % 9 > 0)]
    assert all(gt.train(example, labels=sheets).parameters["labelled"]["weight"])


def test_confirmed_pairs_that_are_no_candidates_are_counted(caplog):
    chain = as_table([("poodle", "dog", 1), ("dog", "mammal", 1), ("mammal", "animal", 1)])
    gt.complete(chain, labels=as_table([("poodle", "animal", "yes"), ("poodle", "dog", "yes")], [*PAIR, "label"]))
    assert "the run leaves out 1," in caplog.text


def test_a_graph_with_the_same_totals_is_another_graph(example, labels, learned):
    edges = [(a, c, n) for (a, c), n in edges_of(example).items()]
    counts = [n for _, _, n in edges][::-1]
    other = gt.load(as_table([(a, c, n) for (a, c, _), n in zip(edges, counts, strict=True)]))
    for given in ({"model": learned}, {"labels": labels[:200]}):
        with pytest.raises(gt.InputError, match=r"labels for this taxonomy, but .* another graph"):
            gt.complete(other, precision=0.8, **given, **WIDE)


def test_a_graphs_digest_is_the_same_in_every_release():
    assert gt.sample(RELEASED / "edges.tsv", n=1)["drawn_from"].to_pylist() == [
        "graph=95f01ad7d8b1 minimum=1 stop=8c9acbfcc251 row=1"
    ]


def test_a_released_model_and_sheet_keep_their_labels(tmp_path):
    """The file's weights were for other signals, so its labels are learned from again."""
    graph = gt.load(RELEASED / "edges.tsv", device="cpu")
    model, sheet = {"model": RELEASED / "labelled-1.model"}, {"labels": RELEASED / "sheet-1.csv"}
    pairs = gt.complete(graph, top=10**6).edges
    from_model, from_sheet = (gt.score(graph, pairs, **given)["score"].to_numpy() for given in (model, sheet))
    assert from_model == pytest.approx(from_sheet, abs=3e-3)
    assert np.abs(from_model - pairs["score"].to_numpy())[(from_model > 0) & (from_model < 1)].mean() > 0.02

    said = pyarrow.csv.read_csv(RELEASED / "sheet-1.csv")
    expected = [float(label == "yes") for label in said["label"].to_pylist()]
    gt.load_model(RELEASED / "labelled-1.model").save(tmp_path / "again")
    for path in (RELEASED / "labelled-1.model", tmp_path / "again"):
        assert gt.complete(graph, precision=0.7, model=path).measured_precision.precision >= 0.7
        for taxonomy in (graph, as_table([("some", "other", 1)])):
            assert gt.score(taxonomy, said, model=path)["score"].to_pylist() == expected


def test_labels_are_learned_from_again_under_another_prior(example, learned):
    stored = learned.parameters["learned"] | {"prior": "an older one", "weights": {"a dropped signal": 9.0}}
    stale = replace(learned, parameters=learned.parameters | {"learned": stored})
    assert gt.complete(example, model=stale, **WIDE) == gt.complete(example, model=learned, **WIDE)


def test_only_so_many_hypernyms_are_compared_with_one_another(example, labels, monkeypatch):
    """That keeps memory in proportion to the labels. The others still learn from their own."""
    monkeypatch.setattr(posterior, "MOST_SPREADING", 20)
    model = gt.train(example, labels=labels[:900])
    assert len(set(compress(model.parameters["labelled"]["hypernym"], model.parameters["learned"]["spreads"]))) == 20
    right = np.array(labels["label"][900:]) == "yes"
    before, after = (gt.score(example, labels[900:], **given)["score"].to_numpy() for given in ({}, {"model": model}))
    assert np.abs(after - right).mean() < 0.7 * np.abs(before - right).mean()


def test_thresholds_keep_their_promise_on_average():
    """Calibrated scores, sampled unevenly, so that the true precision above t is known: (1 + t) / 2."""
    rng, reached, covered = np.random.default_rng(0), [], []
    for _ in range(300):
        scores = np.sqrt(rng.random(1500))
        curve = Curve(scores, rng.random(1500) < scores, 1 / (2 * scores))
        threshold = curve.threshold_for(0.85)
        reached.append((1 + threshold) / 2)
        covered.append(curve.at(threshold).low <= reached[-1] <= curve.at(threshold).high)
    assert 0.848 < np.mean(reached) < 0.87
    assert np.mean(covered) > 0.92


def test_a_second_sheet_asks_about_new_pairs(example, labels, learned):
    second = gt.sample(example, model=learned, n=300, **WIDE)
    assert not set(rows_of(second, *PAIR)) & set(rows_of(labels, *PAIR))
    assert len(gt.train(example, labels=[labels[:50], filled(second)]).parameters["labelled"]["yes"]) == 350


def test_labels_move_scores_alike_on_every_device(device, default_model):
    rows = random_rows(2)
    graph, pairs = load_rows(rows, device), sorted({row[:2] for row in rows if row[0] != row[1]})
    table = as_table([(a, c, "y" if is_right(c) else "n") for a, c in pairs[::2]], [*PAIR, "label"])
    asked = as_table(pairs[1::2], PAIR)
    before, after = (gt.score(graph, asked, **given)["score"].to_numpy() for given in ({}, {"labels": table}))
    right = np.array([is_right(c) for _, c in pairs[1::2]])
    assert np.abs(after - right).mean() < 0.8 * np.abs(before - right).mean()
    assert after == pytest.approx(
        gt.score(as_table(rows), asked, labels=table, device="cpu")["score"].to_numpy(), abs=0.02
    )


def test_a_sheet_survives_a_spreadsheet(tmp_path):
    odd = ['=hyperlink("x")', "+1", "-x", "@home", "007", "1e5", "'s", "true", "may 5", "a, b", "中"]
    taxonomy = as_table([(term, "=middle", 1) for term in odd] + [("=middle", "top", 1)])
    gt.sample(taxonomy, tmp_path / "sheet.csv", n=50, min_intermediates=1)
    with open(tmp_path / "sheet.csv", encoding="utf-8") as file:
        header, *rows = csv.reader(file)
    assert sorted(row[0] for row in rows) == sorted(["'" + term for term in odd[:-2]] + odd[-2:])
    assert {row[2] for row in rows} == {"'=middle"}

    answers = ["YES", " y", "1", "True", "No", "n", "0", "FALSE", "Vague", "yes", ""]
    with open(tmp_path / "sheet.csv", "w", encoding="utf-8-sig", newline="") as file:
        body = [[*row[:3], answer, row[4].replace(".", ","), row[5]] for row, answer in zip(rows, answers, strict=True)]
        csv.writer(file, delimiter=";").writerows([["My labels", "", "", "", "", ""], map(str.title, header), *body])
    learned = gt.train(taxonomy, labels=tmp_path / "sheet.csv").parameters["labelled"]
    terms = [row[0].removeprefix("'") for row in rows]
    assert dict(zip(learned["hyponym"], learned["yes"], strict=True)) == dict(
        zip(terms, [True] * 4 + [False] * 5 + [True], strict=False)
    )
    with pytest.raises(gt.InputError, match="already holds labels"):
        gt.sample(taxonomy, tmp_path / "sheet.csv")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("hyponym,hypernym,label\ndog,animal,yes\ndog,plant,maybe\n", "line 3: 'maybe' is not a label"),
        ("hyponym,hypernym,label\ndog,animal,yes\nDog,animal,no\n", "line 3: this pair also has the opposite"),
        ("hyponym,hypernym,label\ndog,animal,\n", "has 0 labels"),
        ("hyponym,hypernym\ndog,animal\n", "no column called label"),
        ("zzz,yyy,yes\n", "no labelled pair has both"),
    ],
)
def test_bad_labels_name_the_cause(example, tmp_path, content, message):
    (tmp_path / "labels.csv").write_text(content)
    with pytest.raises(gt.InputError, match=f"labels.csv.*{message}"):
        gt.train(example, labels=tmp_path / "labels.csv")
