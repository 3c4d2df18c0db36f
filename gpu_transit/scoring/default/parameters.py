"""What a model file holds for the default method, beside the paper's forest."""

from collections.abc import Callable
from dataclasses import asdict, dataclass

import msgspec
import pyarrow as pa
import torch
from torch import Tensor

from gpu_transit.compute.rows import where
from gpu_transit.errors import InputError
from gpu_transit.labelling.labels import Verdict
from gpu_transit.models.language import Judge
from gpu_transit.models.migrations import totals_of_format_1
from gpu_transit.models.model import Model
from gpu_transit.scoring.default.declaring import Columns
from gpu_transit.scoring.default.prior import prior_digest
from gpu_transit.scoring.default.signals import SIGNALS
from gpu_transit.taxonomy.graph import Taxonomy, graph_digest

Spellings = Callable[[Tensor], tuple[pa.Array, pa.Array]]
"""The hyponyms and the hypernyms of some rows."""


@dataclass(frozen=True)
class JudgeWeights:
    """A pair whose score reaches `floor` gets `weight * (the judge's logit - centre)` more log-odds."""

    name: str
    floor: float
    centre: float
    weight: float

    def consult(self, judge: Judge, spell: Spellings, odds: Tensor) -> Tensor:
        """The judge's logit less the centre, for the shortlist; 0 for the rest."""
        asked = where(odds.sigmoid() >= self.floor)
        logits = judge.logits(*(terms.to_pylist() for terms in spell(asked)))
        return torch.zeros_like(odds).index_copy_(0, asked, logits.double() - self.centre)


def spellings(graph: Taxonomy, a: Tensor, c: Tensor) -> Spellings:
    return lambda rows: (graph.phrases(a[rows]), graph.phrases(c[rows]))


@dataclass(frozen=True)
class Labelled:
    """The user's labels, a row in each list. They outlast any change to the scorer."""

    graph: str
    """The digest of the graph that they were given for."""
    hyponym: list[str]
    hypernym: list[str]
    yes: list[bool]
    broad: list[bool | None]
    weight: list[float]
    population: list[str]

    def is_of(self, graph: Taxonomy) -> bool:
        """Model format 1 knew a graph only by its totals, and that is all that can be asked of such a file."""
        return self.graph == graph_digest(graph) or self.graph == totals_of_format_1(_totals(graph))

    def verdicts(self) -> list[Verdict]:
        return list(map(Verdict, self.hyponym, self.hypernym, self.yes, self.broad))


def _totals(graph: Taxonomy) -> list[float]:
    return [len(graph.terms), len(graph.count), float(graph.count.cpu().numpy().sum())]


@dataclass(frozen=True)
class Learned:
    """What the labels add to one prior: `slope` times its log-odds, a line in the signals, and each label's pull."""

    prior: str
    """Its digest."""
    slope: float
    shift: float
    """What the line gives the labelled pairs on average."""
    bias: float
    weights: dict[str, float]
    pull: list[float]
    spreads: list[bool]
    """Whether a label also moves the pairs of merely similar hypernyms."""
    held_out: list[float]

    def line(self, columns: Columns) -> Tensor:
        total = torch.full_like(columns["edge"], self.bias, dtype=torch.float64)
        for name, weight in self.weights.items():
            total.add_(columns[name], alpha=weight)
        return total


@dataclass(frozen=True)
class Parameters:
    judge: JudgeWeights | None = None
    labelled: Labelled | None = None
    learned: Learned | None = None
    unmatched: tuple[Verdict, ...] = ()
    """Labels with a term that the graph lacked. They still decide their own pairs."""

    def __post_init__(self) -> None:
        parts = [vars(part).values() for part in (self.labelled, self.learned) if part]
        if len({len(column) for part in parts for column in part if isinstance(column, list)}) > 1:
            raise ValueError("its lists of labels differ in length")
        if self.learned and not self.labelled:
            raise ValueError("it lacks the labels that it learned from")
        if self.learned and not self.is_stale and not self.learned.weights.keys() <= SIGNALS.keys():
            raise ValueError("it weighs an unknown signal")

    @property
    def is_stale(self) -> bool:
        """Whether it has labels that this version's prior has yet to learn from."""
        return bool(self.labelled) and not (self.learned and self.learned.prior == prior_digest())

    def verdicts(self) -> list[Verdict]:
        return [*(self.labelled.verdicts() if self.labelled else ()), *self.unmatched]

    def to_json(self) -> dict:
        return asdict(self)

    @staticmethod
    def of(model: Model) -> "Parameters":
        try:
            return msgspec.convert(model.parameters, Parameters)
        except msgspec.ValidationError as error:
            raise InputError(f"{model.name} is damaged: {error}. Train it again.") from None
