"""The default scorer's signals for one pair, in groups and in plain words."""

from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor

from gpu_transit.compute.rows import take
from gpu_transit.confidence.kinds import kinds
from gpu_transit.confidence.scorer import DefaultScorer
from gpu_transit.confidence.signals import Part
from gpu_transit.confidence.weights import weights
from gpu_transit.events import counted
from gpu_transit.lexicon.wordnet import KIND_NAMES
from gpu_transit.transitivity.triples import Triples

_GROUPS = {
    "kind": ("kind_match", "a_purity"),
    "hypernym": ("c_",),
    "hyponym": ("a_size", "a_sparsity"),
    "chains": ("chain_count", "chain_quality", "chain_meaning", "chained", "lone_chain", "unlinked"),
    "wordnet": ("wordnet_", "same_head"),
    "similar terms": ("factor_", "centre_cosine"),
    "votes and siblings": ("vote", "no_vote", "best_", "chain_sim"),
    "edge": ("edge", "reversed"),
}
"""How each group's signals begin."""

_NOTICEABLE = 0.3


class Reason(NamedTuple):
    signal: str
    effect: float
    """The log-odds that the pair would lose if this were as it is for the graph's usual chain."""
    words: str


def reasons_for(scorer: DefaultScorer, triples: Triples, usual: dict[str, Tensor]) -> list[Reason]:
    """Those that matter to the one pair of `triples`, the weightiest first. `usual` are other pairs' signals."""
    (part,), prior = scorer.signals(triples)[0], scorer.parameters.prior
    steps = {name: float(odds) for name, odds in scorer.steps(part)}
    effects = {}
    for group, starts in _GROUPS.items():
        replaced = {name: column.mean(0, keepdim=True) for name, column in usual.items() if name.startswith(starts)}
        effects[group] = steps["prior"] - float(prior(part.columns | replaced))
    effects |= {name: steps[name] - steps[before] for before, name in pairwise(steps)}
    silent = ["edge"] * (not part.columns["edge"].any() and not part.columns["reversed"].any())
    silent += ["votes and siblings"] * (not len(triples.lower))
    words = _words(scorer, part, triples, effects)
    found = [Reason(name, round(effect, 2), words[name]) for name, effect in effects.items() if name not in silent]
    return sorted((reason for reason in found if abs(reason.effect) >= _NOTICEABLE), key=lambda r: -abs(r.effect))


def _words(scorer: DefaultScorer, part: Part, triples: Triples, effects: dict[str, float]) -> dict[str, str]:
    graph, hyponyms = scorer.signals.graph, scorer.signals.hyponyms
    a, c = (graph.names(end)[0].as_py() for end in (part.a, part.c))
    value = {name: float(column) for name, column in part.columns.items()}
    own = take(hyponyms.kind, hyponyms.rows(part.a))[0]
    members = take(kinds(graph).members, take(kinds(graph).slot, part.c))[0]
    kind, share = int(own.argmax()), float(take(weights(graph).upward, triples.lower).sum())
    below_a, below_c = graph.down.lengths(torch.cat([part.a, part.c])).tolist()

    def either(name: str, favouring: str, opposing: str) -> str:
        return favouring if effects.get(name, 0) > 0 else opposing

    wordnet = f"WordNet does not put {a}, or much of what it is, under {c}"
    if value["wordnet_own"] > 0.3:
        wordnet = f"WordNet puts {a}, or its head noun, under {c}"
    elif value["wordnet_inherited"] > 0 and effects["wordnet"] > 0:
        wordnet = f"WordNet puts some of the hypernyms of {a} under {c}"
    return {
        "kind": f"{a} belongs with {KIND_NAMES[kind]}, {either('kind', 'and', 'but only')} "
        f"{max(float(members[kind]), 0.01):.0%} of the hyponyms of {c} do{either('kind', ' too', ', at most')}"
        if bool(own.any())
        else f"nothing shows what kind of thing {a} is",
        "hypernym": f"{c} is on the general list of vague concepts"
        if value["c_stop"]
        else f"{c}, with {counted(below_c, 'hyponym')}, looks like a "
        + either("hypernym", "class that says something", "vague or mixed class"),
        "hyponym": either(
            "hyponym",
            f"{a} is specific, with {counted(below_a, 'hyponym')} of its own",
            f"{a} is used in many ways, with {counted(int(graph.up.lengths(part.a)), 'hypernym')} and "
            f"{counted(below_a, 'hyponym')}, and chains from such terms often mislead",
        ),
        "chains": f"{share:.0%} of what is said of {a} leads on to {c}, through "
        + counted(len(triples.lower), "intermediate")
        + either("chains", "", "; that is thin or changes sense on the way")
        if len(triples.lower)
        else f"no chain leads from {a} to {c}",
        "wordnet": wordnet,
        "similar terms": f"terms with hypernyms like those of {a} are {either('similar terms', 'often', 'seldom')} "
        f"under {c}",
        "votes and siblings": f"the intermediates' votes, and their other hyponyms, "
        f"{either('votes and siblings', 'support', 'hardly support')} {c}",
        "edge": f"the taxonomy states it{either('edge', '', ', but weakly')}"
        if value["edge"]
        else "the taxonomy states the reverse",
        "labels": f"your labels on pairs like it are {either('labels', 'better', 'worse')} than the prior expects",
        "judge": f"the judge leans to {either('judge', 'yes', 'no')}",
    }
