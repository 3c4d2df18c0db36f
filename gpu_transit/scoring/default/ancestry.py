"""How far WordNet says that one lemma lies under another, over all their senses."""

from typing import NamedTuple

import torch
from torch import Tensor

from gpu_transit.compute.exact import totals
from gpu_transit.compute.rows import pack, search, take, where
from gpu_transit.lexicon.wordnet import wordnet_on
from gpu_transit.scoring.default.senses import senses_on
from gpu_transit.taxonomy.graph import Taxonomy

_LEMMA_BYTES = 4000  # for all that lies above each of a lemma's senses


class Ancestry(NamedTuple):
    """Σ P(sense of a) P(sense of c), over the senses of a that are at or under that sense of c."""

    keys: Tensor
    """The lemmas of c and a, packed and sorted."""
    chances: Tensor
    """A 0, and then one for each key."""

    @staticmethod
    def of(graph: Taxonomy, lemmas: Tensor) -> "Ancestry":
        """For these lemmas as a, and those of the graph's terms as c. A lemma may be -1."""
        nouns = wordnet_on(lemmas.device)
        senses = senses_on(lemmas.device)
        lows = lemmas[lemmas >= 0].unique()
        names, name_entries = senses.names, senses.name_entries
        in_graph = torch.bincount(graph.lemma[graph.lemma >= 0], minlength=names.width) > 0

        def run(block: slice) -> tuple[Tensor, Tensor]:
            owner, sense = nouns.senses.entries(lows[block])
            path, ancestor = nouns.ancestors.follow(take(nouns.senses.columns, sense))
            step, name = names.entries(ancestor)
            kept = where(take(in_graph, take(names.columns, name)))
            name = take(name, kept)
            path = take(path, take(step, kept))
            chance = take(senses.as_hyponym, take(sense, path)) * take(senses.as_hypernym, take(name_entries, name))
            keys = pack(take(names.columns, name), take(lows[block], take(owner, path)))
            keys, which = keys.unique(return_inverse=True)
            return keys, totals(which, chance, len(keys))

        blocks = graph.device.blocks(nouns.senses.lengths(lows), _LEMMA_BYTES, run)
        keys, chances = map(torch.cat, zip(*blocks, strict=True))
        keys, order = keys.sort()
        return Ancestry(keys, torch.nn.functional.pad(take(chances, order), (1, 0)))

    def between(self, a: Tensor, c: Tensor) -> Tensor:
        """For lemmas; 0 if either is -1. It is fastest when equal `c` are adjacent."""
        return take(self.chances, search(self.keys, pack(c, a)) + 1)
