"""The one list of signals, and their values for blocks of pairs."""

from collections.abc import Iterator
from types import ModuleType
from typing import NamedTuple

import torch
from torch import Tensor

from gpu_transit.compute.exact import Totals
from gpu_transit.compute.rows import take
from gpu_transit.events import stage
from gpu_transit.models.forest import Forest
from gpu_transit.pairs.scanning import map_pairs
from gpu_transit.pairs.triples import Triples
from gpu_transit.scoring.default import chain_signals, hypernym_signals, pair_signals, route_signals
from gpu_transit.scoring.default.declaring import Columns, Group, Level, Signal
from gpu_transit.scoring.default.hyponyms import Hyponyms
from gpu_transit.scoring.paper.triple_features import Features


def _declared_in(*modules: ModuleType) -> dict[str, Signal]:
    return {one.name: one for module in modules for one in vars(module).values() if isinstance(one, Signal)}


SIGNALS = _declared_in(hypernym_signals, pair_signals, chain_signals)
OF_ROUTES = _declared_in(route_signals)
"""Those that a curated taxonomy has as well."""
CHEAP = {name: one for name, one in SIGNALS.items() if one.is_cheap}

_CHEAP_PAIR_BYTES = 384
_PAIR_BYTES = 1024
_ROUTE_BYTES = 4096
_CHAIN_BYTES = 384
_STRENGTH_UNIT = 1 << 30


def names_in(group: Group) -> list[str]:
    return [name for name, one in (SIGNALS | OF_ROUTES).items() if one.group is group]


class Block(NamedTuple):
    a: Tensor
    c: Tensor
    columns: Columns


class Signals:
    """Computes the signals of pairs whose a is one of `hyponyms`. `forest` is the paper's, or None for no vote."""

    def __init__(self, features: Features, hyponyms: Tensor, forest: Forest | None) -> None:
        self.graph = features.graph
        self.hyponyms = Hyponyms(self.graph, hyponyms)
        self._of_hyponyms = {
            name: one.formula(self.hyponyms).float() for name, one in SIGNALS.items() if one.level is Level.HYPONYM
        }
        self._features = features
        self._forest = forest

    def __call__(self, triples: Triples, only_cheap: bool = False) -> tuple[Iterator[Block], Tensor]:
        """The signals, for as many pairs at a time as the budget allows, and the int32 strength of each triple."""
        wanted = CHEAP if only_cheap else SIGNALS
        sizes = triples.sizes()
        pooled, strengths = self._of_chains(triples, sizes, only_cheap)

        def run(some: slice) -> Block:
            with stage("cheap signals" if only_cheap else "pair signals"):
                a, c = triples.a[some], triples.c[some]
                pairs = pair_signals.Pairs(self.hyponyms, a, c, sizes[some], triples.are_missing, bool(self._forest))
                columns = {}
                for name, one in wanted.items():
                    if one.level is Level.HYPERNYM:
                        columns[name] = take(one.formula(pairs.hypernyms).float(), pairs.c_row)
                    elif one.level is Level.HYPONYM:
                        columns[name] = take(self._of_hyponyms[name], pairs.a_row)
                    elif one.level is Level.PAIR:
                        columns[name] = one.formula(pairs).float()
                    else:
                        columns[name] = pooled[name][some]
                if self.graph.is_curated:
                    ways = route_signals.Ways(self.graph, a, c, columns["words"])
                    columns |= {name: one.formula(ways).float() for name, one in OF_ROUTES.items()}
                return Block(a, c, columns)

        pair_bytes = _CHEAP_PAIR_BYTES if only_cheap else _ROUTE_BYTES if self.graph.is_curated else _PAIR_BYTES
        return self.graph.device.blocks(len(triples.a), pair_bytes, run), strengths

    def table(self, a: Tensor, c: Tensor) -> Columns:
        """All signals of known pairs in any order."""

        def run(triples: Triples) -> Tensor:
            blocks, _ = self(triples)
            return torch.cat([torch.stack(list(block.columns.values()), 1) for block in blocks])

        names = SIGNALS | OF_ROUTES if self.graph.is_curated else SIGNALS
        return dict(zip(names, map_pairs(self.graph, a, c, run).T, strict=True))

    def _of_chains(self, triples: Triples, sizes: Tensor, only_cheap: bool) -> tuple[Columns, Tensor]:
        wanted = [one for one in (CHEAP if only_cheap else SIGNALS).values() if one.level.is_of_chains]

        def run(part: slice) -> tuple[slice, list[Tensor], Tensor]:
            with stage("cheap signals" if only_cheap else "chain signals"):
                ends = triples.lower[part], triples.upper[part]
                chains = chain_signals.Chains(self._features, self._forest, *ends)
                strength = chains.flow if only_cheap else chains.strength
                return part, [one.formula(chains) for one in wanted], (strength * _STRENGTH_UNIT).int()

        pools = {one.name: _Pool(one.level, sizes) for one in wanted}
        strengths = []
        for part, values, strength in self.graph.device.blocks(len(triples.pair), _CHAIN_BYTES, run):
            pair = triples.pair[part].long()
            for pool, of_chains in zip(pools.values(), values, strict=True):
                pool.add(pair, of_chains)
            strengths.append(strength)
        return {name: pool.get() for name, pool in pools.items()}, torch.cat(strengths)


class _Pool:
    """One signal of the chains, gathered by pair. `sizes` are the pairs' numbers of chains."""

    def __init__(self, level: Level, sizes: Tensor) -> None:
        self._level = level
        self._sizes = sizes
        if level is Level.MAXIMUM:
            self._greatest = torch.zeros_like(sizes, dtype=torch.float32)
        else:
            self._sums = Totals(len(sizes), sizes.device)

    def add(self, pair: Tensor, values: Tensor) -> None:
        if self._level is Level.MAXIMUM:
            self._greatest.scatter_reduce_(0, pair, values, "amax")
        else:
            self._sums.add(pair, values)

    def get(self) -> Tensor:
        if self._level is Level.MAXIMUM:
            return self._greatest
        if self._level is Level.MEAN:
            return (self._sums.get() / self._sizes.clamp(min=1)).float()
        return self._sums.get().sqrt_().float()
