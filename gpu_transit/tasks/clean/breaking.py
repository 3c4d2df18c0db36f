"""Break every cycle at its weakest link."""

import torch
from torch import Tensor

from gpu_transit.compute.rows import take
from gpu_transit.tasks.clean.draft import Draft, Fate
from gpu_transit.taxonomy.cycles import components


def links_on_cycles(draft: Draft) -> Tensor:
    """Cycles are of terms, so that no sense of a term is left above another."""
    links = draft.kept()
    a, c = draft.terms(links)
    cycle = components(a, c, len(draft.graph.terms))
    return links[(take(cycle, a) == take(cycle, c)) & (take(cycle, a) >= 0)]


def break_cycles(draft: Draft, links: Tensor, strength: Tensor) -> None:
    """Put the `links_on_cycles` back one by one, the strongest first, and drop each that would close a cycle.

    So a link goes only if the stronger ones that stay lead round to it again.
    """
    if not len(links):
        return
    from gpu_transit.compute.acyclic import closes_cycle

    by_count = draft.counts(links).argsort(descending=True, stable=True)
    links = take(links, take(by_count, take(strength, by_count).argsort(descending=True, stable=True)))
    terms, (low, high) = torch.stack(draft.terms(links)).cpu().unique(return_inverse=True)
    is_closing = closes_cycle(low.numpy(), high.numpy(), len(terms))
    draft.drop(links[torch.from_numpy(is_closing).to(links.device)], Fate.CYCLE)
