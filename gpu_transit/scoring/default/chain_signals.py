"""The signals that are pooled over a pair's chains a → b → c, the paper's features and vote among them."""

from functools import cached_property

import torch
from torch import Tensor

from gpu_transit.compute.factored import Factored
from gpu_transit.compute.rows import take
from gpu_transit.models.forest import Forest
from gpu_transit.scoring.default.declaring import Group, Level, signal
from gpu_transit.scoring.default.weights import weights
from gpu_transit.scoring.paper.triple_features import FEATURES, Features


class Chains:
    """What the formulas read of some triples, which are in order of their `upper` edges."""

    def __init__(self, features: Features, forest: Forest | None, lower: Tensor, upper: Tensor) -> None:
        self.graph = features.graph
        self.lower = lower
        self.upper = upper
        self.upward = take(weights(self.graph).upward, lower)
        """upward(a → b): the share of what is said of a that goes to b."""
        self.flow = self.upward * take(weights(self.graph).upward, upper).sqrt_()
        self._paper = features
        self._forest = forest

    def feature(self, name: str) -> Tensor:
        return self._features.column(FEATURES.index(name))

    @cached_property
    def votes(self) -> Tensor:
        """The paper's, or 0."""
        if not self._forest:
            return torch.zeros_like(self.upward)
        return self._forest.votes(self.graph.device, self._features) * (1 / self._forest.scale)

    @cached_property
    def strength(self) -> Tensor:
        """How much each speaks for its pair, which orders the intermediates that are shown."""
        return self.flow * (self.votes + 1.5) * 0.4

    @cached_property
    def _features(self) -> Factored:
        return self._paper.compute(self.lower, self.upper)


@signal(Group.CHAINS, Level.ROOT_OF_SUM, cheap=True)
def chain_flow(chains: Chains) -> Tensor:
    """upward(a → b) × √upward(b → c)"""
    return chains.flow


@signal(Group.CHAINS, Level.ROOT_OF_SUM)
def chain_count(chains: Chains) -> Tensor:
    """upward(a → b) × the rarity of the count of b → c"""
    return chains.upward * take(weights(chains.graph).rarity, chains.upper)


@signal(Group.VOTES, Level.ROOT_OF_SUM)
def chain_sim(chains: Chains) -> Tensor:
    """upward(a → b) × sim"""
    return chains.upward * chains.feature("sim")


@signal(Group.VOTES, Level.MAXIMUM)
def best_vote(chains: Chains) -> Tensor:
    """(vote + 1) / 2"""
    return (chains.votes + 1) * 0.5


@signal(Group.VOTES, Level.MAXIMUM)
def best_siblings(chains: Chains) -> Tensor:
    """√sib_r"""
    return chains.feature("sib_r").sqrt()


@signal(Group.VOTES, Level.MEAN)
def vote(chains: Chains) -> Tensor:
    """The paper's vote."""
    return chains.votes
