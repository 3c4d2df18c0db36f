"""The steps from labels to the weights that ship. Each keeps its result in the work folder for the next."""

import json
import random
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor

from training import calibrating
from training.distilling import Course, Learner, Syllabus
from training.drawing import draw, namesakes, offer, strangers
from training.lessons import LESSON, Lesson, grouped, labelled_lessons, wikidata_lessons, wordnet_lessons
from training.sources import MINED, Labelled, Sources, add_labels, read_rows
from training.teacher import Teacher, allowed_labels
from training.vocabulary import choose_pieces, piece_features

BY_SCORE = f"{LESSON}, by score"
UNSURE = f"{LESSON}, where the teacher was unsure"

_READ_ALONE = 0.3  # of the lessons, so that both models can do without a term's hypernyms
_ASKED_HYPONYMS = {"hearst": 45_000, "wikipedia": 24_000, "medquad": 7_000, "debian": 9_000, "wikidata": 4_000}
_ASKED_NEARBY = 13  # hypernyms for each of them
_ASKED_STRANGERS = 4
_ASKED_NAMESAKES = 3
_STUDENT_PASSES = 10
_LEAST_DOUBT = 0.035


def teach(sources: Sources, wordnet: str) -> None:
    """Three passes: WordNet and Wikidata, the labels that were drawn by score, and all labels."""
    rng = random.Random(0)
    nouns = wordnet_lessons(sources, wordnet, rng)
    teacher = Teacher()
    teacher.learn(rng.sample(nouns, 7000) + rng.sample(wikidata_lessons(sources, rng), 2000), 6e-5, rng)
    for stratum, rate in ((BY_SCORE, 6e-5), (LESSON, 4e-5)):
        teacher.learn(_some_alone(labelled_lessons(sources, stratum), rng) + rng.sample(nouns, 1000), rate, rng)
    teacher.save(sources.work / "teacher.safetensors")


def ask(sources: Sources) -> None:
    """The teacher's answers on unlabelled pairs."""
    rng = np.random.default_rng(2)
    lessons = []
    for name, hyponyms in _ASKED_HYPONYMS.items():
        graph = sources.graph(name)
        nearby = draw(offer(graph, hyponyms, rng), lambda score: (score + 0.03) ** 0.5, _ASKED_NEARBY, rng)
        pairs = [
            (nearby.a, nearby.c),
            strangers(graph, np.unique(nearby.a), _ASKED_STRANGERS, rng),
            namesakes(graph, np.unique(nearby.a), _ASKED_NAMESAKES, rng),
        ]
        lessons += _unlabelled(sources, name, *np.concatenate(pairs, axis=1))
    lessons = _some_alone(lessons, random.Random(2))
    answers = Teacher.load(sources.work / "teacher.safetensors").answer(lessons)
    (sources.work / "asked.json").write_text(json.dumps(lessons))
    save_file({"answers": answers}, sources.work / "answers.safetensors")


def distil(sources: Sources, wordnet: str) -> None:
    """Write the student."""
    torch.manual_seed(0)
    rng = random.Random(0)
    teacher = Teacher.load(sources.work / "teacher.safetensors")
    pieces = choose_pieces(sources, list(teacher.tokenizer.get_vocab()))
    curated = wordnet_lessons(sources, wordnet, rng) + wikidata_lessons(sources, rng)
    learner = Learner(piece_features(teacher, pieces))
    learner.learn(Syllabus(sources, courses(sources, curated), pieces), _STUDENT_PASSES)
    learner.write(pieces)


def courses(sources: Sources, curated: list[Lesson]) -> list[Course]:
    asked = [Lesson(*fields) for fields in json.loads((sources.work / "asked.json").read_text())]
    labelled = labelled_lessons(sources, LESSON)
    terms = set(sources.graph("hearst").terms.to_pylist())
    in_context = [lesson._replace(graph="hearst") for lesson in curated if lesson.hyponym in terms]
    return [
        Course(asked, load_file(sources.work / "answers.safetensors")["answers"], weight=1),
        Course(labelled, _chances(labelled), weight=1, share=0.4),
        Course(curated, _chances(curated), weight=0.3, share=0.06, is_curated=True),
        Course(in_context, _chances(in_context), weight=0.3, share=0.12, is_curated=True),
    ]


def calibrate(sources: Sources) -> None:
    """Write the prior, and print how it does on hypernyms that it was not fitted on."""
    examples = calibrating.Examples.joined([calibrating.examples_of(sources, name) for name in MINED])
    chances = calibrating.held_out(examples)
    for stratum in np.unique(examples.stratum):
        print(calibrating.describe_stratum(examples, chances, stratum))
    calibrating.write_prior(sources, examples)


def draw_unsure(sources: Sources, name: str, hyponyms: int, sheet: Path, seed: int) -> None:
    """A sheet of the pairs that the teacher doubts, most of all those that it leans to."""
    rng = np.random.default_rng(seed)
    drawn = draw(offer(sources.graph(name), hyponyms, rng), lambda score: (score + 0.03) ** 0.6, 11, rng)
    lessons = _unlabelled(sources, name, drawn.a, drawn.c)
    true = Teacher.load(sources.work / "teacher.safetensors").answer(lessons)[:, :2].sum(1)
    pairs = [(lesson.hyponym, hypernym) for lesson in lessons for hypernym in lesson.hypernyms]
    doubts = (true**1.5 * (1 - true)).tolist()
    lines = [f"{a}\t{c}\t\n" for (a, c), doubt in zip(pairs, doubts, strict=True) if doubt > _LEAST_DOUBT]
    with sheet.open("x", encoding="utf-8") as file:
        file.writelines(["hyponym\thypernym\tlabel\n", *lines])


def add_sheet(name: str, sheet: Path) -> None:
    rows = [row for row in read_rows(sheet) if row["label"]]
    allowed_labels([row["label"] for row in rows])  # which raises for any other word
    add_labels(name, [Labelled(UNSURE, row["hyponym"], row["hypernym"], row["label"], 1) for row in rows])


def _unlabelled(sources: Sources, name: str, a: np.ndarray, c: np.ndarray) -> list[Lesson]:
    """Less any pair that has a label, so that those kept for the prior stay unseen."""
    terms = sources.graph(name).terms.to_pylist()
    labelled = {(row.hyponym, row.hypernym) for row in sources.labelled(name)}
    pairs = dict.fromkeys((terms[low], terms[high]) for low, high in zip(a, c, strict=True) if low != high)
    return grouped(sources, name, [(*pair, "") for pair in pairs if pair not in labelled])


def _some_alone(lessons: list[Lesson], rng: random.Random) -> list[Lesson]:
    return [lesson.alone() if rng.random() < _READ_ALONE else lesson for lesson in lessons]


def _chances(lessons: list[Lesson]) -> Tensor:
    allowed = allowed_labels([label for lesson in lessons for label in lesson.labels]).float()
    return allowed / allowed.sum(1, keepdim=True)
