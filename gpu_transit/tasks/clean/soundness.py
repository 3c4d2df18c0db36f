"""What is wrong with a link by itself."""

from torch import Tensor

from gpu_transit.compute.rows import take
from gpu_transit.pairs.reversals import sound_counts
from gpu_transit.scoring.scorer import Scorer
from gpu_transit.tasks.clean.draft import Basis, Draft, Fate
from gpu_transit.tasks.clean.standard import Standard


def drop_unsound(draft: Draft, links: Tensor, scorer: Scorer, standard: Standard) -> None:
    """Of several reasons, the most telling is given."""
    a, c = draft.terms(links)
    is_open = ~scorer.settled.confirms(a, c)
    is_weak = take(draft.score, links) < standard.least_score(a, take(draft.basis, links) == Basis.WORDNET)
    edge = draft.graph.edge(a, c)
    is_stray = (edge >= 0) & (take(sound_counts(draft.graph), edge.clamp(min=0)) == 0)
    draft.drop(links[scorer.settled.rejects(a, c)], Fate.LABELLED_NO)
    draft.drop(links[is_open & (take(standard.is_vague, a) | take(standard.is_vague, c))], Fate.VAGUE)
    draft.drop(links[is_weak & is_stray], Fate.REVERSED)
    draft.drop(links[is_weak], Fate.LOW_SCORE)
    if not standard.keeps_broad:
        draft.drop(links[is_open & scorer.is_broad(a, c)], Fate.BROAD)
