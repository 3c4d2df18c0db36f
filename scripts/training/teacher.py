"""The teacher: a pretrained encoder, fine-tuned to give a pair one of the four labels.

It reads "[CLS] its hypernyms [SEP] hyponym is a" once for a whole lesson. Each candidate hypernym follows at the same
position, and attends to that opening and to itself alone. So a pair costs two or three tokens, and gets the answer
that it would get by itself.
"""

import random
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import torch
import transformers
from rich.progress import track
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from training.lessons import Lesson
from training.sources import LABELS, TRUE

ENCODER = "intfloat/e5-base-v2"

_ROW_TOKENS = 96
_TRAINING_ROWS = 10
_SCORING_ROWS = 20
_TERM_TOKENS = 12
_CONTEXT_TOKENS = 3  # the last of each hypernym
_FROZEN_LAYERS = 3
_HEAD_SPEED = 20  # beside the encoder's learning rate
_WARM_UP = 0.06
_OPENING = -1  # in place of a pair's number
_PADDING = -2


class _Token(NamedTuple):
    word_piece: int
    position: int
    lesson: int
    pair: int


class Teacher(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(ENCODER)
        self.encoder = transformers.AutoModel.from_pretrained(
            ENCODER, add_pooling_layer=False, hidden_dropout_prob=0, attention_probs_dropout_prob=0
        )
        self.head = nn.Linear(self.encoder.config.hidden_size, len(LABELS))
        self.encoder.embeddings.requires_grad_(False)
        self.encoder.encoder.layer[:_FROZEN_LAYERS].requires_grad_(False)
        self.to("cuda" if torch.cuda.is_available() else "cpu")

    def save(self, path: Path) -> None:
        save_file(self.state_dict(), path)

    @staticmethod
    def load(path: Path) -> "Teacher":
        teacher = Teacher()
        teacher.load_state_dict(load_file(path))
        return teacher

    def learn(self, lessons: Sequence[Lesson], rate: float, rng: random.Random) -> None:
        """One pass in random order, at a rate that rises and then falls to nothing."""
        lessons = rng.sample(lessons, len(lessons))
        allowed = allowed_labels([label for lesson in lessons for label in lesson.labels]).to(self.encoder.device)
        batches = list(self._batches(lessons, _TRAINING_ROWS))
        groups = [{"params": self.encoder.parameters()}, {"params": self.head.parameters(), "lr": _HEAD_SPEED * rate}]
        optimiser = torch.optim.AdamW(groups, rate, fused=True)
        steps = len(batches)
        schedule = torch.optim.lr_scheduler.LambdaLR(
            optimiser, lambda step: min((step + 1) / (_WARM_UP * steps), 1 - step / steps)
        )
        for batch in track(batches, "Teaching the teacher"):
            pairs, logits = self(batch)
            label_loss(logits, allowed[pairs]).mean().backward()
            nn.utils.clip_grad_norm_(self.parameters(), 1, foreach=True)
            optimiser.step()
            optimiser.zero_grad()
            schedule.step()

    @torch.no_grad()
    def answer(self, lessons: Sequence[Lesson]) -> Tensor:
        """[pairs, LABELS] The chance of each label, for the lessons' pairs in order."""
        batches = list(self._batches(lessons, _SCORING_ROWS))
        with self._low_precision():  # around all batches, so that the weights are converted once
            return torch.cat([self(batch)[1].softmax(1).cpu() for batch in track(batches, "Asking the teacher")])

    @torch.no_grad()
    def read(self, words: Sequence[str]) -> Tensor:
        """[words, twice the encoder's width] The states of each word's last piece, and of the "a" in "word is a"."""
        parts = []
        with self._low_precision():
            for batch in track(list(self._batches([Lesson("", word, (), ()) for word in words], _SCORING_ROWS))):
                states = self._states(batch).flatten(0, 1).cpu()
                lesson = batch[:, :, _Token._fields.index("lesson")].flatten()
                ends = torch.nonzero((lesson >= 0) & (lesson != lesson.roll(-1)))[:, 0]
                ends = ends[lesson[ends].argsort()]
                parts.append(torch.cat([states[ends - 2], states[ends]], 1).float())
        return torch.cat(parts)

    def forward(self, batch: Tensor) -> tuple[Tensor, Tensor]:
        """The numbers of a batch's pairs, and their logits."""
        pair = batch[:, :, _Token._fields.index("pair")].to(self.encoder.device)
        pairs, which, lengths = pair[pair >= 0].unique(return_inverse=True, return_counts=True)
        logits = self.head(self._states(batch)[pair >= 0]).float()
        return pairs, logits.new_zeros(len(pairs), len(LABELS)).index_add(0, which, logits) / lengths[:, None]

    def _states(self, batch: Tensor) -> Tensor:
        """`batch` is [rows, tokens, the fields of `_Token`]."""
        word_piece, position, lesson, pair = batch.to(self.encoder.device).unbind(2)
        same_lesson = lesson[:, :, None] == lesson[:, None, :]
        sees = same_lesson & ((pair[:, None, :] == _OPENING) | (pair[:, :, None] == pair[:, None, :]))
        with self._low_precision():
            return self.encoder(input_ids=word_piece, position_ids=position, attention_mask=sees[:, None])[0].float()

    def _low_precision(self) -> torch.autocast:
        return torch.autocast(self.encoder.device.type, torch.bfloat16)

    def _batches(self, lessons: Sequence[Lesson], height: int) -> Iterator[Tensor]:
        """Each lesson goes into the first row of the batch that has room for it."""
        rows: list[list[_Token]] = [[] for _ in range(height)]
        for tokens in self._spelled(lessons):
            if min(map(len, rows)) + len(tokens) > _ROW_TOKENS:
                yield _padded(rows)
                rows = [[] for _ in range(height)]
            next(row for row in rows if not row or len(row) + len(tokens) <= _ROW_TOKENS).extend(tokens)
        yield _padded(rows)

    def _spelled(self, lessons: Sequence[Lesson]) -> Iterator[list[_Token]]:
        terms = list({term for one in lessons for term in (one.hyponym, *one.context, *one.hypernyms)} | {",", "is a"})
        spellings = self.tokenizer(terms, add_special_tokens=False)["input_ids"]
        unknown = [self.tokenizer.unk_token_id]
        pieces = {term: spelling[-_TERM_TOKENS:] or unknown for term, spelling in zip(terms, spellings, strict=True)}
        pairs = 0
        for number, lesson in enumerate(lessons):
            context = [piece for term in lesson.context for piece in pieces[term][-_CONTEXT_TOKENS:] + pieces[","]]
            opening = [self.tokenizer.cls_token_id, *context[:-1], self.tokenizer.sep_token_id]
            opening += pieces[lesson.hyponym] + pieces["is a"]
            tokens = [_Token(piece, place, number, _OPENING) for place, piece in enumerate(opening)]
            for hypernym in lesson.hypernyms:
                tokens += [_Token(piece, at, number, pairs) for at, piece in enumerate(pieces[hypernym], len(opening))]
                pairs += 1
            yield tokens


def _padded(rows: list[list[_Token]]) -> Tensor:
    width = max(_ROW_TOKENS, *map(len, rows))
    return torch.tensor([row + [_Token(0, 0, _PADDING, _PADDING)] * (width - len(row)) for row in rows])


def allowed_labels(labels: Sequence[str]) -> Tensor:
    """[pairs, LABELS] Which of the four each label leaves possible."""
    meanings = {label: [label] for label in LABELS} | {TRUE: ["yes", "broad"]}
    return torch.tensor([[one in meanings[label] for one in LABELS] for label in labels])


def label_loss(logits: Tensor, allowed: Tensor) -> Tensor:
    """[pairs] -ln(the chance of any label that is allowed)"""
    return -logits.log_softmax(1).masked_fill(~allowed, -torch.inf).logsumexp(1)
