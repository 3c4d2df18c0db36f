"""Which terms are spellings, plurals or abbreviations of one concept, and which of them stands for it."""

import pyarrow.compute as pc
import torch
from torch import Tensor

from gpu_transit.compute.rows import take, where
from gpu_transit.scoring.default.words import HARDLY_READ, readability
from gpu_transit.tasks.clean.rewordings import find_rewordings
from gpu_transit.tasks.clean.short_forms import find_by_initials, find_defined
from gpu_transit.tasks.clean.spellings import find_spellings
from gpu_transit.tasks.clean.usage import Pairs, as_tensor
from gpu_transit.taxonomy.graph import Taxonomy

_SHORT_FORM_WEIGHT = 0.2  # of a use of an abbreviation, or of a plural that may be a name
_PLURAL_CLASS_WEIGHT = 0.0
_MARKED_WEIGHT = 1.5
_MARKED = r"\pL'|[^[:ascii:]]"


def usual_spellings(graph: Taxonomy) -> Tensor:
    """[terms] The term that stands for each: itself, or the usual one of its variants."""
    usual = torch.arange(len(graph.terms), device=graph.device.torch)
    if graph.concepts:
        return usual
    is_english = readability(graph) >= HARDLY_READ
    spellings = find_spellings(graph, is_english)
    usual = _joined(usual, spellings.pairs)
    weight = torch.ones_like(usual, dtype=torch.float64)
    weight[spellings.plurals] = _plural_weights(graph, spellings.plurals)
    if is_english:
        # Each step sees the edges of all that the steps before it joined.
        usual = _joined(usual, find_rewordings(graph, usual))
        for find in (find_defined, find_by_initials):
            pairs = find(graph, usual)
            weight[torch.isin(usual, pairs.one)] *= _SHORT_FORM_WEIGHT
            usual = _joined(usual, pairs)
    weight[_with_marks(graph, usual)] *= _MARKED_WEIGHT
    return _heaviest(usual, weight * (graph.sum_up(graph.count) + graph.sum_down(graph.count)))


def _with_marks(graph: Taxonomy, groups: Tensor) -> Tensor:
    """The variants that have an accent or an apostrophe, which text loses more often than it gains."""
    variants = where(take(torch.bincount(groups), groups) > 1)
    return variants[as_tensor(graph, pc.match_substring_regex(graph.phrases(variants), _MARKED))]


def _plural_weights(graph: Taxonomy, plurals: Tensor) -> Tensor:
    is_class = graph.down.lengths(plurals) >= graph.up.lengths(plurals)
    weights = torch.where(is_class, _PLURAL_CLASS_WEIGHT, _SHORT_FORM_WEIGHT).double()
    return weights.masked_fill_(take(graph.lemma, plurals) >= 0, 1)


def _joined(groups: Tensor, pairs: Pairs) -> Tensor:
    """[terms] The lowest term of each one's group, once the groups of each pair are one."""
    one, other = (take(groups, terms) for terms in pairs)
    lowest = torch.arange(len(groups), device=groups.device)
    while not torch.equal(take(lowest, one), take(lowest, other)):
        lowest.scatter_reduce_(0, one, take(lowest, other), "amin")
        lowest.scatter_reduce_(0, other, take(lowest, one), "amin")
    return take(lowest, groups)


def _heaviest(groups: Tensor, weight: Tensor) -> Tensor:
    """[terms] The heaviest term of each one's group, and of two such the first."""
    greatest = torch.zeros_like(weight).scatter_reduce_(0, groups, weight, "amax")
    heaviest = where(weight == take(greatest, groups))
    first = torch.full_like(groups, len(groups)).scatter_reduce_(0, take(groups, heaviest), heaviest, "amin")
    return take(first, groups)
