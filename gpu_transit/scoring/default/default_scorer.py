"""The default scorer: a prior over the words and the graph, corrected by labels and a judge where there are any."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import torch
from torch import Tensor

from gpu_transit.compute.rows import take, where
from gpu_transit.errors import InputError
from gpu_transit.events import log, stage
from gpu_transit.labelling.labels import Labels, Settled, Verdict, resolve_labels
from gpu_transit.labelling.precision import Unmeasured
from gpu_transit.lexicon.terms import normalise
from gpu_transit.models.model import Model
from gpu_transit.options import ScoringOptions
from gpu_transit.pairs.ranked import Scores, rounded
from gpu_transit.pairs.reach import PAPER_MINIMUM, Reach, affordable_reach
from gpu_transit.pairs.reversals import follows_direction, sound_counts
from gpu_transit.pairs.scanning import ScorePairs
from gpu_transit.pairs.triples import Triples
from gpu_transit.scoring.default.breadth import Breadth
from gpu_transit.scoring.default.correction import Correction
from gpu_transit.scoring.default.declaring import Columns
from gpu_transit.scoring.default.fitting import relearn, train_default, vote_forest
from gpu_transit.scoring.default.hyponyms import profile, reserve_tables
from gpu_transit.scoring.default.parameters import Parameters, spellings
from gpu_transit.scoring.default.prior import shipped_prior
from gpu_transit.scoring.default.reasons import JUDGE, LABELS, PRIOR, reasons_for
from gpu_transit.scoring.default.signals import Block, Signals
from gpu_transit.scoring.default.unknown_terms import obeying, phrase_odds
from gpu_transit.scoring.default.weights import sample_pairs
from gpu_transit.scoring.default.words import HARDLY_READ, readability
from gpu_transit.scoring.paper.forests import TRIPLES
from gpu_transit.scoring.paper.paper_scorer import PaperScorer, chain_votes
from gpu_transit.scoring.paper.triple_features import FEATURES, Features
from gpu_transit.scoring.scorer import HeldOut, Reason, Scorer, ScorerSettings, Table
from gpu_transit.taxonomy.curation import is_vouched_for
from gpu_transit.taxonomy.graph import Taxonomy

HOPELESS = 0.1
"""By the cheap signals."""
_IF_CURATED = 0.7  # the threshold: its keepers imply every inference, so only real doubt keeps one out
_CHAINS_FOR_A_JUDGE = 3_000_000
_USUAL_PAIRS = 128  # that a reason compares a pair with


class _Screened(NamedTuple):
    odds: Tensor
    strengths: Tensor
    is_hopeful: Tensor


class DefaultScorer(Scorer):
    """Gives each pair the probability that it is true.

    It is a cascade. A missing pair that the cheap signals find hopeless keeps the score that they give it.
    In a curated taxonomy no pair is hopeless, and an edge is certain.
    """

    threshold = 0.93
    gives_probabilities = True
    tells_broad = True

    def __init__(self, graph: Taxonomy, model: Model, settings: ScorerSettings) -> None:
        profile(graph)
        self._forest = model.forest(TRIPLES, FEATURES) if model.forests else None
        self._parameters = Parameters.of(model)
        if self._parameters.is_stale:
            log.info(f"{model.name} is from another version, so its labels are learned from again.")
            self._parameters = relearn(graph, self._forest, self._parameters, settings.judge, settings.seed)
            model = replace(model, parameters=self._parameters.to_json())
        super().__init__(graph, model, settings)
        if graph.is_curated:
            self.threshold = _IF_CURATED
        self.verdicts = self._parameters.verdicts()
        self.settled = Settled.of(graph, self.verdicts)
        self._breadth = Breadth(graph, self.verdicts)
        if labelled := self._parameters.labelled:
            self._labelled = graph.numbers(labelled.hyponym), graph.numbers(labelled.hypernym)
        elif readability(graph) < HARDLY_READ and not is_vouched_for(graph):
            log.warning(
                f"The terms of {graph.name} do not read as English. Such a graph needs --labels, and without them its "
                "scores cannot be trusted. Draw a sheet with `sample`."
            )

    @staticmethod
    def check(options: ScoringOptions, model: Model | None) -> None:
        if options.get("strategy"):
            raise InputError("--strategy belongs to the paper's method. Add --method paper.")
        if not model:
            return
        weights = Parameters.of(model).judge
        if weights and not options.get("judge"):  # a name in a file is never loaded by itself
            raise InputError(f"{model.name} was trained with a judge. Pass --judge {weights.name} as well.")
        if options.get("judge") and not weights:
            raise InputError(f"{model.name} was trained without a judge. Train it again with --judge.")

    @staticmethod
    def train(graph: Taxonomy, teacher: Taxonomy, settings: ScorerSettings, to_keep: bool) -> Model:
        labels = resolve_labels(graph, settings.sheets) if settings.sheets else None
        return train_default(graph, vote_forest(teacher, settings.seed), labels, settings.judge, settings.seed)

    @staticmethod
    def reserve(graph: Taxonomy) -> None:
        reserve_tables(graph)

    @staticmethod
    def tables(graph: Taxonomy) -> list[Table]:
        return [*PaperScorer.tables(graph), *profile(graph), sound_counts]

    @staticmethod
    def usual_reach(graph: Taxonomy, has_judge: bool) -> Reach:
        if has_judge and graph.chains() > _CHAINS_FOR_A_JUDGE:
            return Reach(PAPER_MINIMUM)
        return affordable_reach(graph)

    @staticmethod
    def verdicts_in(model: Model) -> list[Verdict]:
        return Parameters.of(model).verdicts()

    def for_hyponyms(self, hyponyms: Tensor, lower_edges: Tensor | None = None) -> ScorePairs:
        return partial(self._score, Signals(Features(self.graph, lower_edges), hyponyms, self._forest))

    def admit_unlabelled(self, triples: Triples, wanted: Tensor) -> Tensor:
        return follows_direction(self.graph, triples, wanted)

    def score_phrases(self, hyponyms: pa.Array, hypernyms: pa.Array) -> Tensor:
        hyponyms, hypernyms = (normalise(phrases, self.graph.keep_case) for phrases in (hyponyms, hypernyms))
        words, legibility = phrase_odds(self.graph, hyponyms, hypernyms)
        line = shipped_prior().alone
        odds = torch.logit((line.slope * words + line.bias).sigmoid_() * legibility)
        if self.settings.judge and (weights := self._parameters.judge):

            def spell(rows: Tensor) -> tuple[pa.Array, pa.Array]:
                return hyponyms.take(rows.cpu().numpy()), hypernyms.take(rows.cpu().numpy())

            odds += weights.weight * weights.consult(self.settings.judge, spell, odds)
        return rounded(obeying(odds.sigmoid_(), hyponyms, hypernyms, self.verdicts))

    def is_broad(self, a: Tensor, c: Tensor) -> Tensor:
        return self._breadth(a, c)

    def votes(self, triples: Triples) -> Tensor | None:
        return chain_votes(self.graph, self._forest, triples.lower, triples.upper) if self._forest else None

    def reasons(self, triples: Triples) -> list[Reason]:
        usual_a, usual_c = sample_pairs(self.graph, _USUAL_PAIRS)
        signals = Signals(Features(self.graph), torch.cat([triples.a, usual_a]).unique(), self._forest)
        is_hopeful = self.graph.is_curated or bool(self._screen(signals, triples).is_hopeful)
        (block,), _ = signals(triples, only_cheap=not is_hopeful)
        steps = {name: float(odds) for name, odds in self._steps(signals, block, is_screening=not is_hopeful)}
        usual = signals.table(usual_a, usual_c)
        return reasons_for(_prior(is_screening=not is_hopeful), self.graph, triples, block.columns, usual, steps)

    def held_out(self) -> HeldOut | Unmeasured | None:
        labelled, learned = self._parameters.labelled, self._parameters.learned
        if not self.verdicts:
            return None
        elsewhere = Unmeasured("the model learned its labels on another graph", "Label a `sample` of this one")
        if not (labelled and learned and labelled.is_of(self.graph)):
            return elsewhere
        a, c = (end.cpu().numpy() for end in self._labelled)
        if min(a.min(), c.min()) < 0:
            return elsewhere
        labels = Labels(a, c, np.array(labelled.yes), np.array(labelled.weight), np.array(labelled.population))
        return HeldOut(labels, np.array(learned.held_out))

    def _score(self, signals: Signals, triples: Triples) -> Scores:
        a, c = triples.a, triples.c
        is_certain = self.settled.confirms(a, c)
        if self.graph.is_curated:
            odds, strengths = self._odds(signals, triples, is_screening=False)
            is_certain |= self.graph.edge(a, c) >= 0
        else:
            odds, strengths, is_hopeful = self._screen(signals, triples)
            hopeful, rows = triples.select(is_hopeful)
            odds[is_hopeful], strengths[rows] = self._odds(signals, hopeful, is_screening=False)
        chances = odds.sigmoid_().masked_fill_(is_certain, 1)
        return Scores(rounded(chances.masked_fill_((a == c) | self.settled.rejects(a, c), 0)), strengths)

    def _screen(self, signals: Signals, triples: Triples) -> _Screened:
        if triples.are_missing:
            odds, strengths = self._odds(signals, triples, is_screening=True)
            return _Screened(odds, strengths, odds >= math.log(HOPELESS / (1 - HOPELESS)))

        # The screen knows only the missing pairs with a chain. The others are all hopeful.
        is_screened = (self.graph.edge(triples.a, triples.c) < 0) & (triples.sizes() > 0)
        missing, rows = triples.select(is_screened)
        found = self._screen(signals, missing._replace(are_missing=True))
        odds = found.odds.new_zeros(len(triples.a)).masked_scatter_(is_screened, found.odds)
        strengths = found.strengths.new_zeros(len(triples.pair)).index_copy_(0, rows, found.strengths)
        return _Screened(odds, strengths, (~is_screened).masked_scatter_(is_screened, found.is_hopeful))

    def _odds(self, signals: Signals, triples: Triples, is_screening: bool) -> tuple[Tensor, Tensor]:
        blocks, strengths = signals(triples, only_cheap=is_screening)
        return torch.cat([list(self._steps(signals, block, is_screening))[-1][1] for block in blocks]), strengths

    def _steps(self, signals: Signals, block: Block, is_screening: bool) -> Iterator[tuple[str, Tensor]]:
        """The log-odds after the prior, then after the labels and the judge if there are any."""
        with stage("weighing"):
            odds = _prior(is_screening)(block.columns)
        yield PRIOR, odds
        if learned := self._parameters.learned:
            directions = take(signals.hyponyms.direction, signals.hyponyms.rows(block.a))
            odds = odds + learned.slope * odds + (learned.shift if is_screening else learned.line(block.columns))
            odds += self._correction(block.a, block.c, directions)
            yield LABELS, odds
        if self.settings.judge and (weights := self._parameters.judge) and not is_screening:
            opinions = weights.consult(self.settings.judge, spellings(self.graph, block.a, block.c), odds)
            yield JUDGE, odds + weights.weight * opinions

    @cached_property
    def _correction(self) -> Correction:
        learned = self._parameters.learned
        assert learned
        a, c = self._labelled
        known = where((a >= 0) & (c >= 0))
        columns = a, c, self._tensor(learned.pull).double(), self._tensor(learned.spreads)
        return Correction(self.graph, *(take(column, known) for column in columns))

    def _tensor(self, values: list) -> Tensor:
        return torch.from_numpy(np.array(values)).to(self.graph.device.torch)


def _prior(is_screening: bool) -> Callable[[Columns], Tensor]:
    return shipped_prior().screen if is_screening else shipped_prior()
