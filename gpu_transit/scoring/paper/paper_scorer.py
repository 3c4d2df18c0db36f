"""Liang et al.'s scorer: a forest votes on each triple, and there are three ways to get from triples to a pair."""

from functools import partial

import torch
from torch import Tensor

from gpu_transit.compute.rows import take
from gpu_transit.errors import InputError
from gpu_transit.events import log
from gpu_transit.models.forest import Forest
from gpu_transit.models.model import Model
from gpu_transit.options import Method, ScoringOptions, Strategy
from gpu_transit.pairs.ranked import SCORE_STEPS, Scores, rounded
from gpu_transit.pairs.reach import PAPER_MINIMUM, Reach
from gpu_transit.pairs.scanning import ScorePairs
from gpu_transit.pairs.triples import Triples, find_chains
from gpu_transit.scoring.paper.forests import PAIRS, TRIPLES, FeaturePool, pair_forest, signs, triple_forest
from gpu_transit.scoring.paper.similarity import concepts
from gpu_transit.scoring.paper.triple_features import FEATURES, Features, feature_tables
from gpu_transit.scoring.paper.wordnet_labels import labelled_triples
from gpu_transit.scoring.scorer import Answers, Scorer, ScorerSettings, Table
from gpu_transit.taxonomy.graph import Taxonomy

_FEW_TRIPLES = 200
_NO_CHAIN = -1


class PaperScorer(Scorer):
    """A pair is accepted above 0, and scores 0 with no triple."""

    threshold = 1 / SCORE_STEPS
    gives_probabilities = False
    more_stop_concepts = "person", "people"

    def __init__(self, graph: Taxonomy, model: Model, settings: ScorerSettings) -> None:
        super().__init__(graph, model, settings)
        self._forest = model.forest(TRIPLES, FEATURES)
        self._pair_forest = model.forest(PAIRS, FEATURES) if settings.strategy is Strategy.PAIR else None

    @staticmethod
    def check(options: ScoringOptions, model: Model | None) -> None:
        if options.get("labels") is not None or options.get("judge"):
            raise InputError("The paper's method takes no --labels or --judge. Use the default method with them.")

    @staticmethod
    def train(graph: Taxonomy, teacher: Taxonomy, settings: ScorerSettings, to_keep: bool) -> Model:
        positive, negative = labelled_triples(teacher).counts()
        remedy = "Train on a larger English taxonomy, and use that model here"
        if not positive or not negative:
            raise InputError(
                f"{teacher.name} has no labelled triples to train on: WordNet gives {positive} positive and "
                f"{negative} negative ones, and both kinds are needed. {remedy} with `complete --model`."
            )
        log.info(f"Training on {positive:,} positive and {negative:,} negative triples from WordNet.")
        if positive + negative < _FEW_TRIPLES:
            log.warning(f"That is too few for a reliable forest. {remedy}.")
        forests = {TRIPLES: triple_forest(teacher, settings.seed)}
        if to_keep or settings.strategy is Strategy.PAIR:
            forests[PAIRS] = pair_forest(teacher, settings.seed)
        return Model(Method.PAPER.value, forests, {"seed": settings.seed, "positive": positive, "negative": negative})

    @staticmethod
    def reserve(graph: Taxonomy) -> None:
        """Its tables are counted with the graph."""

    @staticmethod
    def tables(graph: Taxonomy) -> list[Table]:
        return [feature_tables, concepts]

    @staticmethod
    def usual_reach(graph: Taxonomy, has_judge: bool) -> Reach:
        return Reach(PAPER_MINIMUM)

    def for_hyponyms(self, hyponyms: Tensor, lower_edges: Tensor | None = None) -> ScorePairs:
        return partial(self._score, Features(self.graph, lower_edges))

    def score_triples(self, a: Tensor, b: Tensor, c: Tensor) -> Answers:
        """Each triple's own vote."""
        rows, lower, upper = find_chains(self.graph, a, b, c)
        scores = torch.full_like(a, _NO_CHAIN, dtype=torch.float64)
        scores[rows] = chain_votes(self.graph, self._forest, lower, upper)
        return Answers(scores, {"not_chains": len(a) - len(rows)})

    def votes(self, triples: Triples) -> Tensor:
        return chain_votes(self.graph, self._forest, triples.lower, triples.upper)

    def _score(self, features: Features, triples: Triples) -> Scores:
        device = self.graph.device
        pool = FeaturePool(triples) if self._pair_forest else None
        votes = torch.empty(len(triples.pair), dtype=torch.int32, device=device.torch)
        for part, table in features.blocks(triples.lower, triples.upper):
            votes[part] = self._forest.votes(device, table)
            if pool:
                pool.add(part, table)

        if pool and self._pair_forest:
            totals = self._pair_forest.votes(device, pool.means()) * (triples.sizes() > 0)
            return Scores(_as_score(totals, self._pair_forest), votes)
        if self.settings.strategy is Strategy.MAJORITY:
            return Scores(triples.sum(signs(votes > 0)).double(), votes)
        return Scores(_as_score(triples.sum(votes), self._forest), votes)


def chain_votes(graph: Taxonomy, forest: Forest, lower: Tensor, upper: Tensor) -> Tensor:
    """float64, for chains in any order that are given by their edges."""
    upper, order = torch.sort(upper)
    votes = torch.empty_like(order, dtype=torch.float64)
    for part, table in Features(graph).blocks(take(lower, order), upper):
        votes[order[part]] = _as_score(forest.votes(graph.device, table), forest)
    return votes


def _as_score(totals: Tensor, forest: Forest) -> Tensor:
    return rounded(totals.double() * (1 / forest.scale))
