"""The links that are sound by themselves: stated, labelled, by a head noun, or inferred for a term that lost one."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import torch
from torch import Tensor

from gpu_transit.compute.rows import pack, take, unpack, where
from gpu_transit.lexicon.terms import look_up
from gpu_transit.pairs.reversals import sound_counts
from gpu_transit.tasks.clean.beliefs import Beliefs
from gpu_transit.tasks.clean.draft import Adjacency, Basis, Draft, Fate
from gpu_transit.tasks.clean.standard import Standard

_AFTER_HEAD = r" (?:of|in|for|from|with|without|by|on|to|at|\().*"
_MOST_HEAD_WORDS = 3
_PLAUSIBLE = 0.2  # the least score of a dropped edge, for its hypernym's parents to be tried


def drop_unsound(draft: Draft, links: Tensor, beliefs: Beliefs, standard: Standard) -> None:
    """Of several reasons, the most telling is given."""
    a, c = draft.terms(links)
    settled = beliefs.scorer.settled
    is_open = ~settled.confirms(a, c)
    is_weak = take(draft.score, links) < standard.stated
    edge = draft.graph.edge(a, c)
    is_stray = (edge >= 0) & (take(sound_counts(draft.graph), edge.clamp(min=0)) == 0)
    draft.drop(links[settled.rejects(a, c)], Fate.LABELLED_NO)
    draft.drop(links[is_open & (take(standard.is_stop, a) | take(standard.is_stop, c))], Fate.VAGUE)
    draft.drop(links[is_weak & is_stray], Fate.REVERSED)
    draft.drop(links[is_weak], Fate.LOW_SCORE)
    if not standard.keeps_broad:
        draft.drop(links[is_open & beliefs.scorer.is_broad(a, c)], Fate.BROAD)


def link_to_heads(draft: Draft, beliefs: Beliefs, standard: Standard) -> None:
    """From "acute lung cancer" to "lung cancer" and "cancer", where those are classes of the graph."""
    graph = draft.graph
    has_edges = graph.up.lengths() + graph.down.lengths() > 0
    phrases, heads = (torch.from_numpy(column).to(graph.device.torch) for column in _endings(graph.terms))
    usable = where(take(has_edges, phrases) & take(graph.down.lengths() > 0, heads))
    _add_likely(draft, take(phrases, usable), take(heads, usable), Basis.HEAD_NOUN, beliefs, standard)


def reattach(draft: Draft, parents: Adjacency, beliefs: Beliefs, standard: Standard) -> Tensor:
    """Where a link a → b has gone, try the parents of b in its place. Returns the new links."""
    is_lost = torch.isin(draft.fate, draft.fate.new_tensor([Fate.LOW_SCORE, Fate.DRIFT, Fate.CYCLE, Fate.LABELLED_NO]))
    a, b = draft.terms(where(is_lost & (draft.score >= _PLAUSIBLE)))
    row, c = parents.nodes.follow(b)
    return _add_likely(draft, take(a, row), take(draft.term, c), Basis.INFERRED, beliefs, standard)


def _add_likely(draft: Draft, a: Tensor, c: Tensor, basis: Basis, beliefs: Beliefs, standard: Standard) -> Tensor:
    a, c = unpack(pack(a, c).unique())
    new = where(draft.are_new(a, c))
    a, c = take(a, new), take(c, new)
    scores = beliefs(a, c)
    likely = where(scores >= standard.added)
    links = draft.add(take(a, likely), take(c, likely), take(scores, likely), basis)
    drop_unsound(draft, links, beliefs, standard)
    return links


def _endings(terms: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """Each of the sorted terms that is a phrase, once with every term that its head noun ends."""
    phrases = np.flatnonzero(pc.match_substring(terms, " "))
    cores = pc.replace_substring_regex(terms.take(phrases), _AFTER_HEAD, "")
    words = pc.split_pattern(cores, " ")
    stops = words.offsets.to_numpy()[1:]
    owners, heads = [], []
    for length in range(1, _MOST_HEAD_WORDS + 1):
        rows = np.flatnonzero(pc.list_value_length(words).to_numpy() >= length)
        last_words = (words.values.take(stops[rows] - back) for back in range(length, 0, -1))
        found = look_up(terms, pc.binary_join_element_wise(*last_words, pa.scalar(" ", terms.type)))
        owners.append(phrases[rows[found >= 0]])
        heads.append(found[found >= 0])
    return np.concatenate(owners), np.concatenate(heads)
