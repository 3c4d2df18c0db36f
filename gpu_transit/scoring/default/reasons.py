"""The default scorer's signals for one pair, in groups and in plain words."""

import math
from collections import defaultdict
from collections.abc import Callable
from itertools import pairwise

from torch import Tensor

from gpu_transit.compute.rows import take
from gpu_transit.pairs.triples import Triples
from gpu_transit.scoring.default.declaring import Columns, Group
from gpu_transit.scoring.default.signals import names_in
from gpu_transit.scoring.default.weights import weights
from gpu_transit.scoring.scorer import Reason
from gpu_transit.taxonomy.graph import Taxonomy
from gpu_transit.wording import counted

# The steps of a score.
PRIOR = "prior"
LABELS = "labels"
JUDGE = "judge"

_NOTICEABLE = 0.3  # log-odds


def reasons_for(
    prior: Callable[[Columns], Tensor],
    graph: Taxonomy,
    triples: Triples,
    own: Columns,
    usual: Columns,
    steps: dict[str, float],
) -> list[Reason]:
    """Those that matter to the one pair of `triples`, given its `own` signals and its log-odds after each step."""
    effects: dict[str, float] = {}
    for group in Group:
        names = (set(names_in(group)) & usual.keys()) - {"legibility"}
        as_usual = {name: usual[name].mean(0, keepdim=True) for name in names}
        effects[group.value] = steps[PRIOR] - float(prior(own | as_usual))
    for before, step in pairwise(steps):
        effects[step] = steps[step] - steps[before]

    pair = _Pair(graph, triples, own)
    if not pair.signals["edge"] and not pair.signals["reversed"]:
        del effects[Group.EDGE]
    if not pair.chains:
        del effects[Group.VOTES]
    found = [
        Reason(name, round(effect, 2), _WORDS[name](pair, effect > 0))
        for name, effect in effects.items()
        if abs(round(effect, 2)) >= _NOTICEABLE
    ]
    return sorted(found, key=lambda reason: -abs(reason.effect))


class _Pair:
    def __init__(self, graph: Taxonomy, triples: Triples, own: Columns) -> None:
        self.a = graph.names(triples.a)[0].as_py()
        self.c = graph.names(triples.c)[0].as_py()
        self.signals = defaultdict(float, {name: float(column) for name, column in own.items()})
        self.chains = len(triples.lower)
        self.share_through_chains = float(take(weights(graph).upward, triples.lower).sum())
        self.above_a = counted(int(graph.up.lengths(triples.a)), "hypernym")
        self.below_a = counted(int(graph.down.lengths(triples.a)), "hyponym")
        self.below_c = counted(int(graph.down.lengths(triples.c)), "hyponym")


def _words(pair: _Pair, favours: bool) -> str:
    chance = 1 / (1 + math.exp(-pair.signals["words"]))
    likely = f'by the words, "{pair.a} is a kind of {pair.c}" is {min(max(chance, 0.01), 0.99):.0%} likely'
    return likely if favours == (chance > 0.5) else f"{likely}, which is {'more' if favours else 'less'} than usual"


def _hypernym(pair: _Pair, favours: bool) -> str:
    if pair.signals["c_stop"]:
        return f"{pair.c} is on the general list of vague concepts"
    verdict = "class that says something" if favours else "vague or mixed class"
    return f"{pair.c}, with {pair.below_c}, looks like a {verdict}"


def _hyponym(pair: _Pair, favours: bool) -> str:
    if favours:
        return f"{pair.a} is specific, with {pair.below_a} of its own"
    return (
        f"{pair.a} is used in many ways, with {pair.above_a} and {pair.below_a}, "
        "and chains from such terms often mislead"
    )


def _chains(pair: _Pair, favours: bool) -> str:
    if steps := pair.signals["route_length"]:
        path = f"a path of {round(math.exp(steps))} of the taxonomy's own edges leads from {pair.a} to {pair.c}"
        return path if favours else f"{path}, which is long or passes terms with several parents"
    if not pair.chains:
        return f"no chain leads from {pair.a} to {pair.c}"
    flow = f"{pair.share_through_chains:.0%} of what is said of {pair.a} leads on to {pair.c}"
    through = f"{flow}, through {counted(pair.chains, 'intermediate')}"
    return through if favours else f"{through}; that is thin or changes sense on the way"


def _wordnet(pair: _Pair, favours: bool) -> str:
    if pair.signals["wordnet_own"]:
        return f"WordNet puts {pair.a}, or its head noun, under {pair.c}"
    return f"WordNet does not put {pair.a}, or its head noun, under {pair.c}"


def _similar_terms(pair: _Pair, favours: bool) -> str:
    return f"terms with hypernyms like those of {pair.a} are {'often' if favours else 'seldom'} under {pair.c}"


def _votes(pair: _Pair, favours: bool) -> str:
    return f"the intermediates' votes, and their other hyponyms, {'support' if favours else 'hardly support'} {pair.c}"


def _edge(pair: _Pair, favours: bool) -> str:
    if not pair.signals["edge"]:
        return "the taxonomy states the reverse"
    if pair.signals["stray"] and not favours:
        return "the taxonomy states it, but says more for the reverse"
    return "the taxonomy states it" if favours else "the taxonomy states it, but weakly"


def _labels(pair: _Pair, favours: bool) -> str:
    return f"your labels on pairs like it are {'better' if favours else 'worse'} than the prior expects"


def _judge(pair: _Pair, favours: bool) -> str:
    return f"the judge leans to {'yes' if favours else 'no'}"


_WORDS: dict[str, Callable[[_Pair, bool], str]] = {
    Group.WORDS: _words,
    Group.HYPERNYM: _hypernym,
    Group.HYPONYM: _hyponym,
    Group.CHAINS: _chains,
    Group.WORDNET: _wordnet,
    Group.SIMILAR_TERMS: _similar_terms,
    Group.VOTES: _votes,
    Group.EDGE: _edge,
    LABELS: _labels,
    JUDGE: _judge,
}
