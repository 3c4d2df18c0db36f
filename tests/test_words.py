"""The student, and what the default method does with it: unknown terms, broad edges, and other languages."""

import logging
import random
import zipfile

import numpy as np
import pyarrow as pa
import pytest
from graphs import as_table, edges_of, load_rows, rows_of
from student_reference import student

import gpu_transit as gt
from gpu_transit.models.student import LAYERS_FILE, PIECES_FILE
from gpu_transit.scoring.default.unknown_terms import phrase_odds
from gpu_transit.scoring.default.words import readability

PAIR = ["hyponym", "hypernym"]
LABELLED = [*PAIR, "label"]
ALL = 10**6
WRITERS = ["huxley", "orwell", "austen", "dickens"]
PEOPLE = [
    *((name, "novelist", 5) for name in WRITERS),
    *(("novelist", top, 5) for top in ("writer", "person", "profession")),
    ("poet", "writer", 5),
    ("nurse", "person", 5),
]
CYRILLIC = str.maketrans("abcdefghijklmnopqrstuvwxyz", "абцдефгхийклмнопщрстувшжыз")


def scores_of(graph, pairs, **options):
    return gt.score(graph, as_table(pairs, PAIR), **options)["score"].to_pylist()


def marks(table):
    return {(a, c): is_broad for a, c, is_broad in rows_of(table, *PAIR, "broad")}


def test_any_phrase_is_read_as_the_reference_reads_it(device):
    rng = random.Random(0)
    words = "dog dogs cities Café zorbamycin of in parkinson's x-ray 1967 u.s. 東京 Ünal (aside) é - qq".split()
    phrases = ["", "a " * 50, *(" ".join(rng.choices(words, k=rng.randint(1, 5))) for _ in range(120))]
    graph = load_rows(PEOPLE, device)
    odds, legible = phrase_odds(graph, pa.array(phrases), pa.array(phrases[::-1]))
    pairs = list(zip(phrases, phrases[::-1], strict=True))
    assert odds.tolist() == pytest.approx([student().odds(a, c, {})[0] for a, c in pairs], abs=0.1)
    assert legible.tolist() == pytest.approx([min(map(student().legible, pair)) for pair in pairs])


def test_the_student_is_small_and_holds_no_pickle():
    assert PIECES_FILE.stat().st_size + LAYERS_FILE.stat().st_size <= 6 * 10**6
    with np.load(LAYERS_FILE, allow_pickle=False) as arrays:
        assert {arrays[name].dtype.kind for name in arrays} == {"i", "f"}
    assert all(name.endswith(".npy") for name in zipfile.ZipFile(LAYERS_FILE).namelist())


def test_a_pair_with_an_unknown_term_is_scored_by_its_words(device, caplog):
    graph = load_rows(PEOPLE, device)
    right = [("Sockeye_Salmon", "fish"), ("poet laureate", "writer"), ("huxley", "author"), ("oboe", "instrument")]
    wrong = [("fish", "sockeye salmon"), ("tractor", "novelist"), ("huxley", "vegetable"), ("wheel", "car")]
    with caplog.at_level(logging.INFO, "gpu_transit"):
        scores = scores_of(graph, right + wrong)
    assert min(scores[:4]) > 0.6 > 0.4 > max(scores[4:])
    assert "8 have an unknown term and are scored by their words alone" in caplog.text
    assert [scores_of(graph, [pair])[0] for pair in right] == scores[:4]
    assert scores_of(graph, [("Trout", "trout"), ("", "fish"), ("鱒", "魚")]) == [0, 0, 0]


def test_a_label_decides_a_pair_with_an_unknown_term():
    labels = as_table([("trout", "fish", "no"), ("wheel", "car", "yes"), ("huxley", "writer", "yes")], LABELLED)
    assert scores_of(as_table(PEOPLE), [("Trout", "fish"), ("wheel", "car")], labels=labels) == [0, 1]


def test_broad_edges_are_marked_and_can_be_left_out(device):
    graph = load_rows(PEOPLE, device)
    result = gt.complete(graph, merged=True)
    assert result.edges.column_names[-1] == result.merged.column_names[-1] == "broad"
    assert marks(result.edges).items() >= {(("huxley", "writer"), False), (("huxley", "person"), True)}
    assert ("huxley", "profession") not in marks(result.edges)
    assert result.broad == sum(marks(result.edges).values())
    assert f"{result.broad} of them broad" in str(result)
    assert marks(result.merged)["huxley", "novelist"] is None

    specific = gt.complete(graph, broad=False).edges
    assert specific.to_pylist() == [row for row in result.edges.to_pylist() if not row["broad"]]
    assert not any(gt.complete(graph, broad=False, top=7).edges["broad"].to_pylist())
    assert "marked as broad" in gt.explain(graph, "huxley", "person").verdict
    assert "not added: it is broad" in gt.explain(graph, "huxley", "person", broad=False).verdict


def test_the_papers_method_cannot_tell_broad_edges(example, paper_model):
    assert "broad" not in gt.complete(example, model=paper_model, top=3).edges.column_names
    with pytest.raises(gt.InputError, match="Only the default method"):
        gt.complete(example, model=paper_model, broad=False)


def test_broad_is_a_true_label_and_moves_its_hypernym(tmp_path):
    graph = gt.load(as_table(PEOPLE))
    said = [("huxley", "writer", "Broad"), ("orwell", "writer", "b"), ("huxley", "person", "yes")]
    gt.train(graph, tmp_path / "m", labels=as_table(said, LABELLED))
    found = gt.complete(graph, model=tmp_path / "m", top=ALL).edges
    assert dict(zip(rows_of(found, *PAIR), found["score"].to_pylist(), strict=True))["huxley", "writer"] == 1
    assert [marks(found)[name, "writer"] for name in WRITERS] == [True] * 4
    assert [marks(found)[name, "person"] for name in ("huxley", "austen")] == [False, True]


def test_yes_in_a_sheet_without_broad_says_only_that_a_pair_is_true():
    labels = as_table([(name, "person", "yes") for name in WRITERS], LABELLED)
    assert marks(gt.complete(as_table(PEOPLE), labels=labels).edges)["huxley", "person"]


@pytest.mark.parametrize("disguise", [lambda term: term.translate(CYRILLIC), lambda term: f"{term[::-1]}ung"])
def test_the_words_have_no_say_in_a_language_that_the_student_cannot_read(example, disguise):
    """Two spellings of one graph then score alike, though one of them shows the student fragments that it knows."""
    edges = list(edges_of(example).items())[::4]
    foreign = gt.load(as_table([(disguise(a), disguise(c), n) for (a, c), n in edges]))
    assert (readability(example), readability(foreign)) == (1, 0)
    best = gt.complete(foreign, top=50).edges
    assert not any(best["broad"].to_pylist())
    reasons = gt.explain(foreign, *rows_of(best, *PAIR)[0]).reasons
    assert reasons
    assert "words" not in [reason.signal for reason in reasons]


def test_explain_says_what_the_words_contribute():
    effects = {}
    for hypernym in ("writer", "profession"):
        reasons = gt.explain(as_table(PEOPLE), "huxley", hypernym).reasons
        (effects[hypernym],) = (reason for reason in reasons if reason.signal == "words")
    assert effects["writer"].effect > 0 > effects["profession"].effect
    assert '"huxley is a kind of profession"' in effects["profession"].words
