"""Rank the classes of groups of terms by P(concept | instance) and P(instance | concept)."""

import math
from typing import NamedTuple

import torch
from torch import Tensor

from gpu_transit.compute.exact import Totals
from gpu_transit.compute.rows import Rows, pack, search, take, unpack, where
from gpu_transit.tasks.concepts.members import Members
from gpu_transit.tasks.concepts.memberships import Memberships

CANDIDATES = 40
"""Classes that are weighed for a group, unless more answers are wanted."""

_SPECIFICITY = 0.3  # the power of P(instance | concept). At 0 the vaguest class wins, and at 1 the rarest
_UNSEEN_MEMBERS = 50  # added to a class's size, so that one seen once or twice does not look typical
_ODD_MEMBER = 0.002  # the typicality of a member that is not in a class, beside those that are
_IF_STOP_CONCEPT = 0.02
_NO_CONCEPT = 0.003  # the typicality of having nothing in common, so that a lone weak class does not score 1


class Ranked(NamedTuple):
    group: Tensor
    concept: Tensor
    score: Tensor


class Typicality:
    def __init__(self, members: Members, places: Tensor, memberships: Memberships, is_stop: Tensor) -> None:
        """`places` says where each entry of `members.senses` is among the terms of `memberships`."""
        self._members = members
        self._places = places
        self._memberships = memberships
        self._is_stop = is_stop
        self._totals = memberships.links.rows.sums(memberships.links.weight) + 1

    def costs(self, candidates: int) -> Tensor:
        """[groups] The pairs that each takes."""
        per_sense = self._memberships.links.rows.lengths(self._places) + candidates
        per_member = self._members.senses.sums(per_sense.double())
        return self._members.of_group.sums(take(per_member, self._members.of_group.columns)).long()

    def rank(self, groups: Tensor, candidates: int, k: int) -> Ranked:
        """A score is the class's share of the typicality of all that hold most of the group."""
        members, _ = self._members.of_group.select(groups)
        group, concept = self._candidates(members, candidates)
        pair, member = members.follow(group)
        logs = self._log_typicality(member, take(concept, pair))
        is_held = logs > -math.inf
        held = torch.bincount(pair[is_held], minlength=len(group))
        sizes = members.lengths(group)
        mean = Totals(len(group), group.device).add(pair[is_held], logs[is_held]).get() / held.clamp(min=1)
        mean += math.log(_ODD_MEMBER) * (1 - held / sizes)
        mean += math.log(_IF_STOP_CONCEPT) * take(self._is_stop, concept)

        kept = where(2 * held > sizes)
        group, concept, typicality = take(group, kept), take(concept, kept), take(mean, kept).exp()
        totals = Rows.from_sorted(group, concept, len(groups), 1).sums(typicality) + _NO_CONCEPT
        scores = (typicality / take(totals, group)).round(decimals=6)
        best = _best_of_each(group, scores, k)
        return Ranked(take(groups, take(group, best)), take(concept, best), take(scores, best))

    def _candidates(self, members: Rows, count: int) -> tuple[Tensor, Tensor]:
        """The classes that the most members have, and the most often. No member is a class of its own group."""
        links = self._memberships.links
        owner, sense = self._members.senses.entries(members.columns)
        group = take(members.owners(), owner)
        place = take(self._places, sense)
        linked, entry = links.rows.entries(place)
        share = take(links.weight, entry) / take(self._totals, take(place, linked))
        keys, which = pack(take(group, linked), take(links.rows.columns, entry)).unique(return_inverse=True)
        support = Totals(len(keys), keys.device).add(which, share.sqrt().sqrt()).get()
        own = pack(group, take(self._members.senses.columns, sense)).sort().values
        usable = where((search(own, keys) < 0) & (support > 0))
        keys = take(keys, usable)
        return unpack(take(keys, _best_of_each(keys >> 32, take(support, usable), count).sort().values))

    def _log_typicality(self, member: Tensor, concept: Tensor) -> Tensor:
        """ln of P(c | e) P(e | c) ** _SPECIFICITY, in the member's best sense."""
        owner, sense = self._members.senses.entries(member)
        place = take(self._places, sense)
        c = take(concept, owner)
        weight = self._memberships.weights(place, c)
        of_instance = weight / take(self._totals, place)
        of_concept = weight / (take(self._memberships.sizes, c) + _UNSEEN_MEMBERS)
        logs = (of_instance * of_concept**_SPECIFICITY * self._memberships.worth(place, c)).log()
        return logs.new_full((len(member),), -math.inf).scatter_reduce_(0, owner, logs, "amax")


def _best_of_each(group: Tensor, values: Tensor, count: int) -> Tensor:
    """The places of each ascending group's greatest values, in that order. The earlier wins a tie."""
    order = values.argsort(descending=True, stable=True)
    order = take(order, take(group, order).argsort(stable=True))
    rank = torch.arange(len(group), device=group.device) - torch.searchsorted(group, group)
    return order[rank < count]
