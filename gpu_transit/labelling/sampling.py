"""Draw candidates for a user to label, the useful ones more often, and record how.

It is priority sampling (Duffield, Lund and Thorup 2007): each pair draws u uniformly, and those with the highest
chance / u are taken. A pair's chance depends on how many others score as it does, which is known only after the
pass. So the pass keeps the luckiest pairs of each band of scores, among which the winners must be.
"""

import math

import pyarrow as pa
import torch
from torch import Tensor

from gpu_transit.compute.exact import uniform
from gpu_transit.compute.rows import offsets_of, pack, take, where
from gpu_transit.labelling.label_sheets import POPULATION, WEIGHT, origin_cells
from gpu_transit.labelling.labels import Settled
from gpu_transit.labelling.population import Population
from gpu_transit.pairs.ranked import Ranked, shortlist
from gpu_transit.pairs.scanning import Scan
from gpu_transit.pairs.triples import Triples

_BAND_WIDTH = 0.25  # in log-odds
_BANDS_EACH_SIDE = 40  # of the threshold
_TOP_RANKS = 30  # that count as equally high

# How the rows of a sheet are divided.
_FOR_THE_ADDED = 0.4  # evenly over what a run would add, which decides its precision
_FOR_THE_BEST = 0.15  # evenly over the logarithm of the rank, for a graph on which nothing scores high
_FOR_THE_NEXT = 0.45  # on what labels may yet raise above the threshold. Every other pair has some chance too


def draw_sheet(scan: Scan, threshold: float, size: int, settled: Settled, seed: int) -> pa.Table:
    """`size` of the admitted candidates that have no label yet, or all of them if there are no more."""
    graph = scan.candidates.graph
    this_round = len(settled.confirmed) + len(settled.rejected)
    luckiest = _Luckiest(threshold, size + 1, seed, this_round, graph.device.torch)

    def run(triples: Triples) -> tuple[Ranked, Tensor]:
        scores = scan.score(triples)
        is_open = scan.admit(triples, ~settled.confirms(triples.a, triples.c))
        bands = luckiest.band(scores.pairs)
        is_lucky = luckiest.draw(triples.a, triples.c) <= take(luckiest.cuts, bands)
        return shortlist(graph, triples, scores, is_open & is_lucky), bands[is_open]

    for ranked, bands in scan.candidates.map(run):
        luckiest.add(ranked, bands)

    pairs = luckiest.trimmed()
    chance = take(_chances(luckiest.counts, threshold), luckiest.band(pairs.score))
    priority, order = (chance / luckiest.draw(pairs.a, pairs.c)).sort(descending=True, stable=True)
    # The first priority that misses the cut gives every drawn pair's chance of being drawn.
    included = (chance / priority[size]).clamp_(max=1) if len(order) > size else torch.ones_like(chance)
    drawn = order[:size]
    drawn = take(drawn, uniform(take(pack(pairs.c, pairs.a), drawn), seed).argsort())  # so any part is a sample too

    weight = len(drawn) / max(int(luckiest.counts.sum()), 1) / take(included, drawn)
    pairs = pairs.select(drawn)
    table = pairs.to_table(graph).drop_columns("score")
    table = table.append_column("label", pa.nulls(len(table), pa.string()))
    table = table.append_column(WEIGHT, pa.array([float(f"{one:.6g}") for one in weight.tolist()], pa.float64()))
    origins = origin_cells(str(Population.of(scan.candidates)), len(table))
    return graph.with_ids(table.append_column(POPULATION, pa.array(origins, pa.string())), pairs.a, pairs.c)


class _Luckiest:
    """For each band of scores, how many pairs it has, and those `size` of them that drew the least."""

    def __init__(self, threshold: float, size: int, seed: int, this_round: int, device: torch.device) -> None:
        self._size = size
        self._seed = seed
        self._round = this_round
        self._edges = _band_edges(threshold).to(device)
        self._parts: list[Ranked] = []
        self._trim_at = 0
        self.counts = torch.zeros(len(self._edges) + 1, dtype=torch.int64, device=device)
        self.cuts = torch.ones(len(self.counts), dtype=torch.float64, device=device)
        """No pair that draws more than its band's can be kept."""

    def band(self, scores: Tensor) -> Tensor:
        return torch.searchsorted(self._edges, scores, right=True)

    def draw(self, a: Tensor, c: Tensor) -> Tensor:
        return uniform(pack(a, c) + self._round, self._seed)

    def add(self, lucky: Ranked, bands: Tensor) -> None:
        """`bands` are those of all pairs of the block, of which `lucky` made the cuts."""
        self.counts += torch.bincount(bands, minlength=len(self.counts))
        self._parts.append(lucky)
        if sum(len(part.a) for part in self._parts) > self._trim_at:
            self._parts = [self.trimmed()]
            self._trim_at = 2 * len(self._parts[0].a)

    def trimmed(self) -> Ranked:
        held = Ranked.joined(self._parts)
        draws, order = self.draw(held.a, held.c).sort()
        bands, by_band = self.band(take(held.score, order)).sort(stable=True)
        band_starts = offsets_of(torch.bincount(bands, minlength=len(self.counts)))
        place = torch.arange(len(bands), device=bands.device) - take(band_starts, bands)
        last = where(place == self._size - 1)
        self.cuts[take(bands, last)] = take(draws, take(by_band, last))
        return held.select(take(order, by_band[place < self._size]))


def _band_edges(threshold: float) -> Tensor:
    """The threshold is the middle one."""
    steps = torch.arange(-_BANDS_EACH_SIDE, _BANDS_EACH_SIDE + 1, dtype=torch.float64)
    edges = (steps * _BAND_WIDTH + math.log(threshold / (1 - threshold))).sigmoid_()
    edges[_BANDS_EACH_SIDE] = threshold
    return edges


def _chances(counts: Tensor, threshold: float) -> Tensor:
    """[bands] In proportion to each pair's chance of being drawn, given how many pairs the bands have."""
    sizes = counts.cpu().double()
    score = torch.nn.functional.pad(_band_edges(threshold), (1, 0))  # the least of each band
    rank = sizes.flip(0).cumsum(0).flip(0) - sizes / 2
    aims = (
        (_FOR_THE_ADDED, (score >= threshold).double()),
        (_FOR_THE_BEST, 1 / (rank + _TOP_RANKS)),
        (_FOR_THE_NEXT, (0.005 + score**2) * (score < threshold)),
    )
    chances = torch.zeros_like(sizes)
    for part, interest in aims:
        if total := float(interest @ sizes):
            chances += part * interest / total
    return chances.to(counts.device)
