"""All that decides which edges a completion adds, and what is known of their precision."""

from functools import cached_property

from gpu_transit.compute.rows import unpack
from gpu_transit.errors import InputError
from gpu_transit.events import log
from gpu_transit.labelling.precision import Curve, Estimate, Unmeasured, measure, samples_among
from gpu_transit.options import AcceptingOptions
from gpu_transit.pairs.candidates import Candidates, is_missing
from gpu_transit.pairs.reach import Reach
from gpu_transit.pairs.scanning import Scan
from gpu_transit.scoring.scorer import HeldOut, Scorer
from gpu_transit.taxonomy.finding import all_named
from gpu_transit.wording import counted

_FEW_LABELS = 10  # at or above a threshold, to say anything about its precision


class Plan:
    def __init__(self, scorer: Scorer, stop: list[str], options: AcceptingOptions) -> None:
        graph = scorer.graph
        self.scorer = scorer
        self.stop = stop
        self.keeps_broad = options.get("broad", True)
        self._precision = options.get("precision")
        minimum = options.get("min_intermediates")
        self.candidates = Candidates(graph, Reach(minimum) if minimum else self._choose_reach(), all_named(graph, stop))
        self.threshold = self._choose_threshold(options.get("threshold"))

    @cached_property
    def scan(self) -> Scan:
        return self.scorer.scan(self.candidates, self.keeps_broad)

    def count_confirmed_left_out(self) -> int:
        """The missing pairs that labels confirm, and that are no candidates."""
        a, c = unpack(self.scorer.settled.confirmed)
        if not len(a):
            return 0
        return int((is_missing(self.scorer.graph, a, c) & ~self.candidates.includes(a, c)).sum())

    def precision_at(self, threshold: float) -> Estimate | Unmeasured | None:
        """None if there are no labels."""
        if not isinstance(self._curve, Curve):
            return self._curve
        estimate = self._curve.at(threshold)
        if estimate and (self._precision is not None or estimate.labels >= _FEW_LABELS):
            return estimate
        labels = counted(estimate.labels if estimate else 0, "label")
        return Unmeasured(
            f"only {labels} would score as high if held out, and it takes {_FEW_LABELS}", "Label more rows"
        )

    @cached_property
    def _curve(self) -> Curve | Unmeasured | None:
        held_out = self.scorer.held_out()
        if not isinstance(held_out, HeldOut):
            return held_out
        admit = self.scorer.narrowed(self.scorer.admit_unlabelled, self.keeps_broad)
        return measure(held_out.labels, held_out.scores, self.candidates, admit)

    def _choose_reach(self) -> Reach:
        """A precision can be promised only for the candidates that the labels were drawn from."""
        graph = self.scorer.graph
        has_judge = self.scorer.settings.judge is not None
        usual = self.scorer.usual_reach(graph, has_judge)
        if self._precision is not None and isinstance(held_out := self.scorer.held_out(), HeldOut):
            sampled = min((population.reach for population, _ in samples_among(held_out.labels, graph)), default=usual)
            if not sampled.covers(usual):
                log.info(f"As when the labels were drawn, {sampled}.")
                return sampled
        if usual.only_credible:
            log.info(f"The graph is large, so {usual}.")
        else:
            log.info(f"By default{' with a judge' if has_judge else ''}, {usual}.")
        return usual

    def _choose_threshold(self, asked: float | None) -> float:
        if asked is not None:
            if asked > 1 and self.scorer.gives_probabilities:
                log.warning(f"No score reaches --threshold {asked:g}: they are probabilities, up to 1.")
            return asked
        if self._precision is None:
            return self.scorer.threshold
        if isinstance(self._curve, Curve):
            return self._curve.threshold_for(self._precision)
        cause, remedy = self._curve or Unmeasured(
            "there are none", "Label a sheet from `sample` and pass it to --labels"
        )
        raise InputError(f"--precision is measured on labels for this taxonomy, but {cause}. {remedy}.")
