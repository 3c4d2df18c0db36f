"""A small network that chooses among a term's candidates, or none of them."""

import math

import torch
from torch import Tensor, nn

from gpu_transit.placing.shortlists import FEATURES, Shortlists

_UNITS = 48
_DROPPED = 0.15
_BATCH = 64
_PASSES = 25
_MOST_STEPS = 2400
_RATE = 4e-3
_DECAY = 300  # over the number of terms, so that a few are not learned by heart
_IMPOSSIBLE = -1e4  # log-odds
_LOWEST = -8  # standard deviations
_START = {
    "meaning: itself": 3,
    "meaning: close children": 3,
    "meaning: votes": 1,
    "ends the name": 1,
    "ends the genus": 1,
}
"""The log-odds before any learning, which is most of what a taxonomy of a few edges has."""


class Ranker(nn.Module):
    """A candidate is seen beside the best of the others, and beside those that are its children and parents."""

    def __init__(self) -> None:
        super().__init__()
        self.means = nn.Buffer(torch.zeros(len(FEATURES)))
        self.spreads = nn.Buffer(torch.ones(len(FEATURES)))
        self.start = nn.Buffer(torch.tensor([float(_START.get(name, 0)) for name in FEATURES]))
        self.own = nn.Linear(len(FEATURES), _UNITS)
        self.rivals = nn.Linear(len(FEATURES), _UNITS, bias=False)
        self.in_context = nn.Linear(4 * _UNITS, _UNITS)
        self.odds = nn.Linear(_UNITS, 1)
        self.direct = nn.Linear(len(FEATURES), 1, bias=False)
        self.none = nn.Linear(_UNITS, 1)
        for part in (*self.odds.parameters(), *self.direct.parameters(), *self.none.parameters()):
            nn.init.zeros_(part)

    def forward(self, lists: Shortlists) -> Tensor:
        """[terms, candidates + 1] Log-odds. The last is that the parent is none of them."""
        is_absent = (lists.concept < 0)[..., None]
        inputs = (lists.features - self.means) / self.spreads
        best = inputs.masked_fill(is_absent, _LOWEST).amax(1, keepdim=True)
        own = (self.own(inputs) + self.rivals(best)).relu().masked_fill(is_absent, 0)
        own = nn.functional.dropout(own, _DROPPED, self.training)
        first = self.direct(inputs)[..., 0] + lists.features @ self.start
        attention = first.masked_fill(is_absent[..., 0], _IMPOSSIBLE).softmax(1)
        weighted = own * attention[..., None]
        under = lists.is_under.float()
        rest = weighted.sum(1, keepdim=True)
        context = torch.cat([own, under @ weighted, under.mT @ weighted, rest.expand_as(own)], 2)
        odds = first + self.odds(self.in_context(context).relu())[..., 0]
        return torch.cat([odds.masked_fill(is_absent[..., 0], _IMPOSSIBLE), self.none(rest[:, 0])], 1)


def train_ranker(lists: Shortlists, seed: int) -> Ranker:
    """It learns to put first any of a term's stated parents. It is small, so it is trained on the host."""
    with torch.random.fork_rng(devices=[]), torch.enable_grad():
        torch.default_generator.manual_seed(seed)
        ranker = Ranker()
        present = lists.features[lists.concept >= 0]
        ranker.means.copy_(present.mean(0))
        ranker.spreads.copy_(present.std(0).clamp(min=0.05))
        size = len(lists.concept)
        steps = min(math.ceil(_PASSES * size / _BATCH), _MOST_STEPS)
        optimiser = torch.optim.AdamW(ranker.parameters(), _RATE, weight_decay=_DECAY / size, fused=True)
        order = torch.cat([torch.randperm(size) for _ in range(math.ceil(steps * _BATCH / size))])
        for step, rows in enumerate(order.split(_BATCH)[:steps]):
            optimiser.param_groups[0]["lr"] = _RATE * min((step + 1) / 10, 1 - step / steps)
            batch = lists.select(rows)
            is_right = torch.cat([batch.is_stated, ~batch.is_stated.any(1, keepdim=True)], 1)
            loss = -ranker(batch).log_softmax(1).masked_fill(~is_right, _IMPOSSIBLE).logsumexp(1).mean()
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
    return ranker.eval()
