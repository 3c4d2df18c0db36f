"""Train the student in floats, on the teacher's answers and on labels, and write it in whole numbers."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet
import torch
from rich.progress import track
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits as log_loss

from gpu_transit.compute.exact import BYTE
from gpu_transit.compute.rows import Rows, offsets_of
from gpu_transit.models.student import (
    GREATEST_HIDDEN,
    LAYERS_FILE,
    ODDS,
    PIECE_STEPS,
    PIECES_FILE,
    STEPS,
    WIDTH,
    Bags,
)
from gpu_transit.scoring.default.weights import weights
from training.lessons import Lesson
from training.sources import GRAPHS, Sources

_DIMENSIONS = 128
_HIDDEN = 384
_LESSONS_A_STEP = 384
_RATE = 3e-3
_OWN_RATE = 5e-3  # of what a piece adds to the teacher's view of it
_DROPOUT = 0.05
_BROAD_WEIGHT = 0.3
_GREATEST_INPUT = BYTE / STEPS


class Course(NamedTuple):
    """Lessons with what the student should answer for their pairs."""

    lessons: Sequence[Lesson]
    chances: Tensor
    """[pairs, LABELS]"""
    weight: float
    """Of each pair."""
    share: float = 1
    """Of the lessons, that are taken in each pass."""
    is_curated: bool = False
    """WordNet and Wikidata draw the line elsewhere than the labels do, and do not say what is broad."""


class Syllabus:
    """All courses as tensors. Phrases are numbered, and so are the terms of the graphs that they are read in."""

    def __init__(self, sources: Sources, courses: Sequence[Course], pieces: pa.Array) -> None:
        lessons = [lesson for course in courses for lesson in course.lessons]
        graphs = [sources.graph(name) for name in GRAPHS]
        phrases = {term for lesson in lessons for term in (lesson.hyponym, *lesson.hypernyms)}
        phrases.update(*(graph.terms.to_pylist() for graph in graphs))
        number = {phrase: i for i, phrase in enumerate(sorted(phrases))}
        self.bags = Bags.of(pa.array(list(number)), pieces, torch.device("cpu"))

        # The first row of contexts is empty, for the terms that are read alone.
        context_row: dict[tuple[str, str], int] = {}
        parts = [Rows(torch.zeros(2, dtype=torch.int64), torch.zeros(0, dtype=torch.int32), len(number))]
        for name, graph in zip(GRAPHS, graphs, strict=True):
            terms = graph.terms.to_pylist()
            context_row |= {(name, term): row for row, term in enumerate(terms, len(context_row) + 1)}
            as_phrase = torch.tensor([number[term] for term in terms], dtype=torch.int32)
            parts.append(Rows(graph.up.offsets, as_phrase[graph.up.columns], len(number)))
        self.contexts = Rows.stacked(parts)
        self.context_shares = torch.cat([weights(graph).upward[graph.up_edge] for graph in graphs])

        self.hyponym = torch.tensor([number[lesson.hyponym] for lesson in lessons])
        self.context = torch.tensor([context_row.get((lesson.graph, lesson.hyponym), 0) for lesson in lessons])
        hypernyms = torch.tensor([number[term] for lesson in lessons for term in lesson.hypernyms], dtype=torch.int32)
        self.pairs = Rows(offsets_of(torch.tensor([len(one.hypernyms) for one in lessons])), hypernyms, len(number))
        self.share = torch.cat([torch.full([len(course.lessons)], course.share) for course in courses])
        self.chances = torch.cat([course.chances for course in courses])
        self.weight = torch.cat([torch.full([len(course.chances)], course.weight) for course in courses])
        self.is_curated = torch.cat([torch.full([len(course.chances)], course.is_curated) for course in courses])

    def batches(self, passes: int) -> list[Tensor]:
        taken = [torch.bernoulli(self.share).nonzero()[:, 0] for _ in range(passes)]
        return list(torch.cat([rows[torch.randperm(len(rows))] for rows in taken]).split(_LESSONS_A_STEP))


class Learner(nn.Module):
    """A piece's vector is a projection of the teacher's `features` of it, and something of its own."""

    def __init__(self, features: Tensor) -> None:
        super().__init__()
        self.features = features
        self.projection = nn.Linear(features.shape[1], _DIMENSIONS, bias=False)
        self.own = nn.Parameter(torch.zeros(len(features), _DIMENSIONS))
        self.hyponym = _tower(3 * _DIMENSIONS + 1, WIDTH)
        self.hypernym = _tower(2 * _DIMENSIONS + 1, WIDTH + 1)
        self.curated_line = nn.Parameter(torch.tensor([1.0, 0.0]))

    def vectors(self, pieces: Tensor) -> Tensor:
        vectors = self.projection(self.features[pieces]) + nn.functional.embedding(pieces, self.own)
        if self.training:  # as much as rounding will cost
            vectors = vectors + (torch.rand_like(vectors) - 0.5) / PIECE_STEPS
        return vectors.clamp(-_GREATEST_INPUT, _GREATEST_INPUT)

    def forward(self, syllabus: Syllabus, lessons: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The rows of the lessons' pairs, the log-odds that each is true, and those that it is then broad."""
        owner, rows = syllabus.pairs.entries(lessons)
        hypernyms, hypernym = syllabus.pairs.columns[rows].unique(return_inverse=True)
        contexts, entries = syllabus.contexts.select(syllabus.context[lessons])
        above, entry = contexts.columns.unique(return_inverse=True)
        phrases = [syllabus.hyponym[lessons], hypernyms, above]
        bags, pieces = _chosen(syllabus.bags, torch.cat(phrases))
        inputs = nn.functional.dropout(torch.cat(bags.inputs(self.vectors(pieces)), 1), _DROPOUT, self.training)
        of_hyponyms, of_hypernyms, of_above = inputs.split([len(part) for part in phrases])

        shares = syllabus.context_shares[entries]
        context = Rows(contexts.offsets, entry.int(), len(above)).times(shares, of_above[:, :_DIMENSIONS].contiguous())
        with torch.autocast("cpu", torch.bfloat16):
            low = self.hyponym(torch.cat([of_hyponyms, context], 1)).float()
            high = self.hypernym(of_hypernyms).float().index_select(0, hypernym)
        return rows, ODDS * (low.index_select(0, owner) * high[:, :WIDTH]).sum(1), 2 * ODDS * high[:, WIDTH]

    def learn(self, syllabus: Syllabus, passes: int) -> None:
        batches = syllabus.batches(passes)
        shared = [part for part in self.parameters() if part is not self.own]
        optimiser = torch.optim.AdamW([{"params": shared}, {"params": [self.own]}], weight_decay=0.03, fused=True)
        schedule = torch.optim.lr_scheduler.OneCycleLR(
            optimiser, [_RATE, _OWN_RATE], len(batches), pct_start=0.05, anneal_strategy="linear", cycle_momentum=False
        )
        self.train()
        for lessons in track(batches, "Teaching the student"):
            self._loss(syllabus, *self(syllabus, lessons)).backward()
            optimiser.step()
            optimiser.zero_grad()
            schedule.step()
        self.eval()

    def _loss(self, syllabus: Syllabus, rows: Tensor, odds: Tensor, broad_odds: Tensor) -> Tensor:
        yes, broad, *_ = syllabus.chances[rows].T
        true = (yes + broad).clamp(1e-6, 1)
        is_curated = syllabus.is_curated[rows]
        odds = torch.where(is_curated, self.curated_line[0] * odds + self.curated_line[1], odds)
        of_truth = log_loss(odds, true, reduction="none")
        of_breadth = log_loss(broad_odds, broad / true, reduction="none") * true * ~is_curated
        return (syllabus.weight[rows] * (of_truth + _BROAD_WEIGHT * of_breadth)).mean()

    @torch.no_grad()
    def write(self, pieces: pa.Array) -> None:
        """The two files that `gpu_transit.models.student` reads."""
        greatest = int(_GREATEST_INPUT * PIECE_STEPS)
        vectors = (self.vectors(torch.arange(len(pieces))) * PIECE_STEPS).round().clamp(-greatest, greatest)
        stored = pa.array([row.tobytes() for row in vectors.to(torch.int8).numpy()], pa.binary(_DIMENSIONS))
        table = pa.table({"piece": pieces, "vector": stored})
        PIECES_FILE.parent.mkdir(exist_ok=True)
        pyarrow.parquet.write_table(table, PIECES_FILE, compression="gzip", compression_level=9, use_dictionary=False)

        arrays = {}
        for name, tower in (("hyponym", self.hyponym), ("hypernym", self.hypernym)):
            layers = [part for part in tower if isinstance(part, nn.Linear)]
            for number, layer in enumerate(layers):
                step = layer.weight.abs().amax(1) / BYTE
                output_steps = BYTE if layer is layers[-1] else STEPS
                arrays[f"{name}.{number}.weights"] = (layer.weight.T / step).round().to(torch.int8)
                arrays[f"{name}.{number}.bias"] = (layer.bias * STEPS / step).round()
                arrays[f"{name}.{number}.scale"] = step * output_steps / STEPS
        np.savez_compressed(LAYERS_FILE, **{name: array.numpy() for name, array in arrays.items()})


def _tower(inputs: int, outputs: int) -> nn.Sequential:
    """Its activations are held to the ranges that the whole numbers have."""
    rectifier = nn.Hardtanh(0, GREATEST_HIDDEN / STEPS)
    layers = nn.Linear(inputs, _HIDDEN), nn.Linear(_HIDDEN, _HIDDEN), nn.Linear(_HIDDEN, outputs)
    return nn.Sequential(layers[0], rectifier, layers[1], rectifier, layers[2], nn.Hardtanh())


def _chosen(bags: Bags, phrases: Tensor) -> tuple[Bags, Tensor]:
    """Some phrases, over just the pieces that they use; and those pieces."""
    rows, entries = bags.rows.select(phrases)
    pieces, columns = rows.columns.unique(return_inverse=True)
    head = torch.searchsorted(pieces, bags.head[phrases])
    return Bags(
        Rows(rows.offsets, columns.int(), len(pieces)), bags.weights[entries], head, bags.legible[phrases]
    ), pieces
