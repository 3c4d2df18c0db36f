"""From a user's options to a scorer. This is the only place that goes by a method's name."""

from dataclasses import replace

from gpu_transit.errors import InputError
from gpu_transit.labelling.label_sheets import read_label_sheets
from gpu_transit.labelling.labels import Verdict, verdicts_of
from gpu_transit.models.language import Judge
from gpu_transit.models.model import Model, load_model
from gpu_transit.options import Method, ScoringOptions, Strategy, choose
from gpu_transit.scoring.default.default_scorer import DefaultScorer
from gpu_transit.scoring.paper.paper_scorer import PaperScorer
from gpu_transit.scoring.scorer import Scorer, ScorerSettings
from gpu_transit.taxonomy.graph import Taxonomy
from gpu_transit.taxonomy.load import load_on
from gpu_transit.taxonomy.room import wherever_it_fits

_SCORERS: dict[Method, type[Scorer]] = {Method.DEFAULT: DefaultScorer, Method.PAPER: PaperScorer}


class Recipe:
    """Checks the options and opens their files, all of which can be done before the taxonomy is there."""

    def __init__(self, options: ScoringOptions) -> None:
        model = options.get("model")
        self._model = model if model is None or isinstance(model, Model) else load_model(model)
        self._train_on = options.get("train_on")
        self.kind = _SCORERS[_method(options.get("method"), self._model)]
        self.will_train = self._model is None
        if self._model and (options.get("labels") is not None or self._train_on is not None):
            raise InputError("--model is already trained, so it learns nothing more. Leave it out, or `train` anew.")
        strategy = choose(Strategy, options.get("strategy") or Strategy.WEIGHTED)
        self.kind.check(options, self._model)

        judge = options.get("judge")
        self.settings = ScorerSettings(
            seed=options.get("seed", 0),
            strategy=strategy,
            sheets=read_label_sheets(options.get("labels")),
            judge=Judge(str(judge)) if judge else None,
        )

    def make_room(self, graph: Taxonomy) -> Taxonomy:
        """The graph on a device that also holds the scorer's tables and the judge."""

        def reserve(graph: Taxonomy) -> None:
            self.kind.reserve(graph)
            if self.settings.judge:
                self.settings.judge.load_on(graph.device)

        return wherever_it_fits(graph, reserve)

    def verdicts(self, graph: Taxonomy) -> list[Verdict]:
        """The labels that its scorer will obey, without training one."""
        if self._model:
            return self.kind.verdicts_in(self._model)
        return [verdict for sheet in self.settings.sheets for verdict in verdicts_of(sheet, graph)]

    def model(self, graph: Taxonomy, to_keep: bool = False) -> Model:
        """The model that was given, or a new one."""
        if self._model:
            return self._model
        teacher = graph if self._train_on is None else self._train_on
        if not isinstance(teacher, Taxonomy):
            teacher = load_on(teacher, replace(graph.device, fallback=None), graph.keep_case)
        return self.kind.train(graph, teacher, self.settings, to_keep)

    def scorer(self, graph: Taxonomy) -> Scorer:
        return self.kind(graph, self.model(graph), self.settings)


def _method(asked: str | None, model: Model | None) -> Method:
    if not model:
        return choose(Method, asked or Method.DEFAULT)
    if model.method not in _SCORERS:
        raise InputError(f"{model.name} is for `hypernyms` or `place` ({model.method}). Make a model with `train`.")
    if asked and choose(Method, asked) != model.method:
        raise InputError(f"The model was trained for --method {model.method}. Leave --method out, or train another.")
    return Method(model.method)
