"""The default method's signals and the labels' correction, written with dictionaries, loops and dense matrices.

The factorisation's basis is taken from the package, and test_default.py holds that to an exact SVD.
"""

import math
from collections import Counter, defaultdict
from functools import cache
from pathlib import Path

import numpy as np
import pyarrow.parquet
from reference import Graph
from student_reference import student

import gpu_transit
from gpu_transit.scoring.default.factors import RANK

DATA = Path(gpu_transit.__file__).parent / "lexicon/data"


class Nouns:
    def __init__(self):
        lemmas = pyarrow.parquet.read_table(DATA / "wordnet-lemmas.parquet").to_pydict()
        synsets = pyarrow.parquet.read_table(DATA / "wordnet-synsets.parquet").to_pydict()
        columns = zip(lemmas["senses"], lemmas["counts"], lemmas["capitalised"], strict=True)
        self.entries = dict(zip(lemmas["lemma"], columns, strict=True))
        self.ancestors = synsets["ancestors"]
        self.is_instance = synsets["instance"]
        self.below = Counter(above for ancestors in self.ancestors for above in ancestors)

    def chances(self, lemma, as_class):
        """Of each sense."""
        weights = {}
        for rank, (sense, count, capitalised) in enumerate(zip(*self.entries.get(lemma, ((), (), ())), strict=True), 1):
            weights[sense] = (count + 0.5 / rank) ** 0.7
            if as_class:
                weights[sense] *= 0.01 if self.is_instance[sense] else 1 if self.below[sense] > 1 else 0.3
                weights[sense] *= 0.2 if capitalised else 1
        return shares_of(weights)

    def under(self, low, high):
        return sum(
            chance * class_chance
            for sense, chance in self.chances(low, as_class=False).items()
            for class_sense, class_chance in self.chances(high, as_class=True).items()
            if class_sense in self.ancestors[sense]
        )


nouns = cache(Nouns)


def shares_of(weights):
    return {key: weight / sum(weights.values()) for key, weight in weights.items()}


def unit(vector):
    return vector / max(np.linalg.norm(vector), 1e-30)


def as_bytes(vector):
    """Directions are stored in 127ths."""
    return np.round(vector * 127) / 127


def share_below(sample, value):
    return sum(one < value for one in sample) / (len(sample) + 1)


def rarity(sample, value):
    return -math.log(1 - share_below(sample, value))


class DefaultGraph(Graph):
    def __init__(self, rows, basis, stop):
        """`basis` has a vector for each term with two or more hyponyms."""
        super().__init__(rows)
        self.stop = stop
        self.basis = defaultdict(lambda: np.zeros(RANK), basis)
        self.terms = sorted({term for edge in self.n for term in edge})
        self.upward = {a: shares_of({c: n**0.75 for c, n in self.hype[a].items()}) for a in self.terms}
        self.downward = {c: shares_of({a: n**0.5 for a, n in self.hypo[c].items()}) for c in self.terms}
        self.rarity = {edge: rarity(self.n.values(), n) for edge, n in self.n.items()}
        self.sizes = [len(self.hypo[c]) for _, c in self.n]
        self.pmi = {}
        for (a, c), n in self.n.items():
            ratio = n * self.n.total() / sum(self.hype[a].values()) / sum(self.hypo[c].values())
            self.pmi[a, c] = float(np.float32(math.log(ratio)))

    def entry(self, term):
        """The lemma that speaks for a term."""
        return term if term in nouns().entries else term.split()[-1]

    def vector(self, a, but=None):
        return sum((max(self.pmi[a, c], 0) * self.basis[c] for c in self.hype[a] if c != but), np.zeros(RANK))

    def direction(self, a, but=None):
        return as_bytes(unit(self.vector(a, but)))

    def centre(self, c, but=None):
        """The mean of its hyponyms' unit vectors."""
        linked = {a: share for a, share in self.downward[c].items() if len(self.hype[a]) > 1 and a != but}
        if len(self.hypo[c]) < 2 or not linked:
            return np.zeros(RANK)
        return sum(share * unit(self.vector(a)) for a, share in shares_of(linked).items())

    def support(self, a, c):
        return self.n[a, c] + sum(min(self.n[a, b], self.n[b, c]) for b in self.intermediates(a, c))

    def signals(self, a, c, vote):
        """`vote(a, b, c)` is the paper's."""
        found = self.of_words(a, c) | self.of_hypernym(c) | self.of_pair(a, c) | self.of_edge(a, c)
        found |= self.of_chains(a, c, vote)
        found["unlinked"] = not found["edge"] and not found["chained_once"]
        return {name: float(value) for name, value in found.items()}

    def of_words(self, a, c):
        odds, broad = student().odds(a, c, self.upward[a])
        return {
            "words": odds,
            "c_broad": 1 / (1 + math.exp(-broad * student().legible(c) * self.readability())),
            "legibility": min(student().legible(a), student().legible(c)) * self.readability(),
        }

    def readability(self):
        english = np.mean([student().knows_every_word(c) for (_, c), count in self.n.items() if count])
        return np.clip((english - 0.35) / (0.6 - 0.35), 0, 1)

    def of_hypernym(self, c):
        size = len(self.hypo[c])
        return {
            "c_size": share_below(self.sizes, size),
            "c_hub": rarity(self.sizes, size),
            "c_sparsity": (1 + size) ** -0.5,
            "c_repetition": sum(self.rarity[a, c] for a in self.hypo[c]) / max(size, 1),
            "c_dominance": size / max(len(self.n), 30_000),
            "graph_confirmation": np.clip(np.mean(list(self.rarity.values())), 0.17, 0.9),
            "c_stop": c in self.stop,
            "c_phrase": " " in c,
            "c_in_wordnet": c in nouns().entries,
        }

    def of_pair(self, a, c):
        return {
            "a_size": share_below(self.sizes, len(self.hypo[a])),
            "a_sparsity": max(len(self.hype[a]), 1) ** -0.5,
            "wordnet_own": min(nouns().under(self.entry(a), c), 1) ** 0.5,
            "same_head": " " in a and self.entry(a) == c and c in nouns().entries,
            "centre_cosine": self.direction(a, but=c) @ as_bytes(unit(self.centre(c, but=a))),
            "c_coherence": np.linalg.norm(self.centre(c, but=a)),
        }

    def of_edge(self, a, c):
        forward, backward = self.n[a, c], self.n[c, a]
        found = dict.fromkeys(["edge", "edge_count", "edge_pmi", "edge_share", "stray"], 0)
        if forward:
            others = 1 - min(self.n.values()) / forward
            found = {
                "edge": 1,
                "edge_count": self.rarity[a, c],
                "edge_pmi": others and share_below(self.pmi.values(), self.pmi[a, c] + math.log(others)),
                "stray": self.support(c, a) > self.support(a, c),
                "edge_share": self.upward[a][c] ** 0.5,
            }
        return found | {"reversed": backward and backward / (backward + forward)}

    def of_chains(self, a, c, vote):
        sums, siblings, votes = Counter(), [], []
        for b in self.intermediates(a, c):
            paper = self.features(a, b, c)
            share = self.upward[a][b]
            sums["chain_flow"] += share * self.upward[b][c] ** 0.5
            sums["chain_count"] += share * self.rarity[b, c]
            sums["chain_sim"] += share * paper["sim"]
            votes.append(vote(a, b, c))
            siblings.append(paper["sib_r"] ** 0.5)
        return {
            **{name: sums[name] ** 0.5 for name in ("chain_flow", "chain_count", "chain_sim")},
            "best_vote": (max(votes, default=-1) + 1) / 2,
            "best_siblings": max(siblings, default=0),
            "vote": np.mean(votes or [0]),
            "chained_once": 1 / len(votes) if votes else 0,
            "no_vote": 0,
        }

    def covariance(self, pair, other):
        """Of the corrections of two pairs, apart from the signals' weights."""
        (a, c), (x, y) = pair, other
        centres = [as_bytes(unit(self.centre(one))) for one in (c, y)]
        closeness = math.exp(5 * (centres[0] @ centres[1] - 1)) if all(map(np.any, centres)) else 0
        same_head = self.entry(c) == self.entry(y) and self.entry(c) in nouns().entries
        likeness = 0.7 * (c == y) + 0.3 * same_head + 0.7 * closeness
        return likeness * (1 + self.direction(a) @ self.direction(x) * (127 / 128) ** 2) + 0.4 * (a == x)


def corrected_odds(graph, pairs, prior, signals, yes, is_sampled):
    """The first `len(yes)` pairs are labelled. Returns the posterior mode's log-odds for the rest."""
    size = len(yes)
    standard = (signals - signals[:size].mean(0)) / np.maximum(signals[:size].std(0), 0.1)
    is_listed = np.r_[~is_sampled, np.zeros(len(pairs) - size, bool)]
    kernel = np.array([[graph.covariance(pair, other) for other in pairs[:size]] for pair in pairs])
    kernel += 0.01 * standard @ standard[:size].T
    for rows, bias, slope in ((~is_listed, 0.4 + 4 * (1 - graph.readability()), 0.025), (is_listed, 25, 0.25)):
        kernel += np.outer(rows, rows[:size]) * (bias + slope * np.outer(prior, prior[:size]))
    pull = np.zeros(size)
    for _ in range(200):
        chance = 1 / (1 + np.exp(-prior[:size] - kernel[:size] @ pull))
        curvature = np.eye(size) + (chance * (1 - chance))[:, None] * kernel[:size]
        pull += 0.2 * np.linalg.solve(curvature, yes - chance - pull)
    return (prior + kernel @ pull)[size:]
