"""Links that the graph does not state: to head nouns, across a lost link, and to classes that WordNet suggests."""

import torch
from torch import Tensor

from gpu_transit.compute.rows import pack, take, unpack, where
from gpu_transit.scoring.default.ancestry import Ancestry
from gpu_transit.tasks.clean.beliefs import Beliefs
from gpu_transit.tasks.clean.closure import joins
from gpu_transit.tasks.clean.draft import Adjacency, Basis, Draft, Fate
from gpu_transit.tasks.clean.soundness import drop_unsound
from gpu_transit.tasks.clean.standard import Standard
from gpu_transit.tasks.clean.term_words import compounds, fragments

_LOST = Fate.LOW_SCORE, Fate.CYCLE, Fate.VAGUE, Fate.BROAD, Fate.LABELLED_NO
_PLAUSIBLE = 0.3  # the least score of a lost link, to infer across it
# The least chance that two words are meant in senses of which WordNet has one under the other: for a term with few
# hyponyms, and for a larger class, which would take them all along.
_POSSIBLE_SENSES = 0.1
_USUAL_SENSES = 0.5
_FEW_HYPONYMS = 20


def link_to_heads(draft: Draft, beliefs: Beliefs, standard: Standard) -> None:
    """From "acute lung cancer" to "lung cancer" and "cancer". And "kind of fruit" hands its hyponyms to "fruit"."""
    graph = draft.graph
    wordy, cores = fragments(graph)
    row, hyponyms = graph.down.follow(wordy[cores >= 0])
    pairs = torch.cat([compounds(graph), pack(hyponyms, take(cores[cores >= 0], row))]).unique()
    _add_likely(draft, *_open_pairs(draft, pairs, standard), Basis.HEAD_NOUN, beliefs, standard)


def reattach(draft: Draft, parents: Adjacency, beliefs: Beliefs, standard: Standard) -> Tensor:
    """Where a link a → b is lost, try the `parents` of b in its place. Returns the new links."""
    is_lost = torch.isin(draft.fate, draft.fate.new_tensor(_LOST))
    is_lost |= (draft.fate == Fate.DRIFT) & take(draft.hyponym_counts() == 0, draft.low)  # a class would drift again
    a, b = draft.terms(where(is_lost & ((draft.score >= _PLAUSIBLE) | (draft.fate == Fate.LABELLED_NO))))
    row, c = parents.nodes.follow(b)
    pairs = pack(take(a, row), take(draft.term, c)).unique()
    return _add_unreached(draft, pairs, Basis.INFERRED, beliefs, standard)


def link_by_wordnet(draft: Draft, beliefs: Beliefs, standard: Standard) -> Tensor:
    """Texts seldom say what everyone knows, as that a golfer is a player. Returns the new links."""
    graph = draft.graph
    terms = where((graph.lemma >= 0) & (graph.up.lengths() + graph.down.lengths() > 0))
    if not len(terms):
        return terms
    lemmas = take(graph.lemma, terms).long()
    term_of = terms.new_full([int(graph.lemma.max()) + 1], -1).scatter_reduce_(0, lemmas, terms, "amax")
    ancestry = Ancestry.of(graph, lemmas)
    high, low = unpack(ancestry.keys)
    chances = ancestry.chances[1:]
    is_synonym = ancestry.between(high, low) > 0
    rows = where((chances >= _POSSIBLE_SENSES) & (take(term_of, high) >= 0) & ~is_synonym)
    a, c = take(term_of, take(low, rows)), take(term_of, take(high, rows))

    hyponyms = draft.hyponym_counts()
    may_be_large = (take(chances, rows) >= _USUAL_SENSES) & ~beliefs.scorer.is_broad(a, c)
    pairs = pack(a, c)[(take(hyponyms, c) > 0) & (may_be_large | (take(hyponyms, a) <= _FEW_HYPONYMS))]
    return _add_unreached(draft, pairs, Basis.WORDNET, beliefs, standard)


def _open_pairs(draft: Draft, pairs: Tensor, standard: Standard) -> tuple[Tensor, Tensor]:
    """Those that have no link yet, from a term that has edges to a class, and with no vague end."""
    graph = draft.graph
    a, c = unpack(pairs)
    is_class = graph.down.lengths() > 0
    may_be_low = (is_class | (graph.up.lengths() > 0)) & ~standard.is_vague
    rows = where(take(may_be_low, a) & take(is_class & ~standard.is_vague, c) & draft.are_new(a, c))
    return take(a, rows), take(c, rows)


def _add_unreached(draft: Draft, pairs: Tensor, basis: Basis, beliefs: Beliefs, standard: Standard) -> Tensor:
    a, c = _open_pairs(draft, pairs, standard)
    rows = where(~joins(draft, a, c))
    return _add_likely(draft, take(a, rows), take(c, rows), basis, beliefs, standard)


def _add_likely(draft: Draft, a: Tensor, c: Tensor, basis: Basis, beliefs: Beliefs, standard: Standard) -> Tensor:
    scores = beliefs(a, c)
    likely = where(scores >= standard.least_score(a, torch.full_like(a, basis == Basis.WORDNET, dtype=torch.bool)))
    links = draft.add(take(a, likely), take(c, likely), take(scores, likely), basis)
    drop_unsound(draft, links, beliefs.scorer, standard)
    return links
