"""Liang et al.'s completion as a competent user would write it with SciPy and scikit-learn.

    baseline.py TRAIN.tsv TARGET.tsv OUT.parquet [--concept-first] [--top N]

No public implementation of the paper exists, so this is the speed baseline. It trains a forest on
TRAIN (hyponym, hypernym, count; labels from the package's WordNet tables) and completes TARGET by
weighted voting, with no stop concepts. docs/method.md defines every quantity.
"""

import argparse
import time
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet
import scipy.sparse as sp
from sklearn.ensemble import RandomForestRegressor
from sklearn.preprocessing import normalize

FEATURES = (
    "sib_r sib sim sc_b s_a sc_c u_a u_b u_c v_a v_b v_c freq_a freq_b freq_c freq_ab freq_bc pmi_ab pmi_bc"
).split()
BLOCK = 20_000_000  # cells or paths held at once


class WordNet:
    """The noun hierarchy: lemmas, direct hypernyms and direct hyponyms by synset; synsets by lemma."""

    def __init__(self) -> None:
        self.lemmas, self.down = defaultdict(set), defaultdict(list)
        self.up = dict(enumerate(_column("synsets", "hypernyms")))
        self.senses = dict(zip(_column("lemmas", "lemma"), _column("lemmas", "senses"), strict=True))
        for lemma, senses in self.senses.items():
            for synset in senses:
                self.lemmas[synset].add(lemma)
        for synset, targets in self.up.items():
            for target in targets:
                self.down[target].append(synset)


def _column(table: str, name: str) -> list:
    path = Path(__file__).parents[1] / f"gpu_transit/lexicon/data/wordnet-{table}.parquet"
    return pyarrow.parquet.ParquetFile(path).read([name])[name].to_pylist()


class Graph:
    """A taxonomy as a sparse matrix of counts: row = hyponym, column = hypernym."""

    def __init__(self, path: str, wordnet: WordNet, concept_first: bool = False) -> None:
        columns = ["hypernym", "hyponym", "count"] if concept_first else ["hyponym", "hypernym", "count"]
        table = pyarrow.csv.read_csv(
            path,
            pyarrow.csv.ReadOptions(column_names=columns),
            pyarrow.csv.ParseOptions(delimiter="\t", quote_char=False),
            pyarrow.csv.ConvertOptions(column_types={"hyponym": pa.string(), "hypernym": pa.string()}),
        )
        terms = pa.chunked_array(table["hyponym"].chunks + table["hypernym"].chunks)
        words = pc.utf8_split_whitespace(pc.utf8_trim_whitespace(pc.replace_substring(pc.utf8_lower(terms), "_", " ")))
        terms = pc.binary_join(words, " ").dictionary_encode()
        self.terms, size = terms.chunks[0].dictionary, len(terms.chunks[0].dictionary)
        low, high = np.concatenate([chunk.indices.to_numpy() for chunk in terms.chunks]).reshape(2, -1)
        empty = self.terms.index("").as_py()
        keep = (low != high) & (low != empty) & (high != empty)
        self.W = sp.csr_array((table["count"].to_numpy()[keep].astype(float), (low[keep], high[keep])), (size, size))
        self.A = self.W.astype(bool).astype(np.int32)
        self.u, self.v = np.diff(self.A.indptr), np.bincount(self.A.indices, minlength=size)
        self.as_low, self.as_high = self.W.sum(1), self.W.sum(0)
        self.AT, self.above, self.below = self.A.T.tocsr(), normalize(self.W), normalize(self.W.T.tocsr())
        found = pc.index_in(self.terms, pa.array(list(wordnet.senses))).is_valid().to_numpy(zero_copy_only=False)
        self.ids = dict(zip(self.terms.filter(found).to_pylist(), np.flatnonzero(found), strict=False))
        self.s, self.sc = np.ones(size), np.ones(size)
        for term, i in self.ids.items():
            self.s[i] = len(wordnet.senses[term])
            self.sc[i] = sum(synset in wordnet.down for synset in wordnet.senses[term])

    def labelled(self, wordnet: WordNet) -> tuple[np.ndarray, np.ndarray]:
        """Return triples and their labels: same sense of b is +1, different senses -1."""
        same, other = set(), set()
        for term, b in self.ids.items():
            if len(wordnet.senses[term]) < 2 or not (self.u[b] and self.v[b]):
                continue
            sides = []
            for links, matrix in ((wordnet.down, self.AT), (wordnet.up, self.A)):
                near = set(matrix.indices[matrix.indptr[b] : matrix.indptr[b + 1]])
                sides.append(
                    [
                        {self.ids.get(word) for t in links.get(synset, ()) for word in wordnet.lemmas[t]} & near
                        for synset in wordnet.senses[term]
                    ]
                )
            for i, lows in enumerate(sides[0]):
                for j, highs in enumerate(sides[1]):
                    (same if i == j else other).update((a, b, c) for a in lows for c in highs if a != c)
        other -= same
        return np.array(sorted(same) + sorted(other)), np.repeat([1, -1], [len(same), len(other)])

    def candidates(self) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """Yield the triples (a, b, c) of every missing pair with three or more intermediates."""
        paths = (self.AT @ self.v.astype(np.int64)).cumsum()
        bounds = np.unique([0, *paths.searchsorted(np.arange(0, paths[-1], BLOCK)), len(paths)])
        for start, stop in pairwise(bounds):
            direct = self.AT[start:stop]
            reach = direct @ self.AT
            reach.data[reach.data < 3] = 0
            reach.eliminate_zeros()
            c, a = (reach - reach.multiply(direct)).nonzero()
            a, c = a[a != c + start], c[a != c + start] + start
            if len(a):
                pair, b = self.A[a].nonzero()
                linked = self.A[b, c[pair]] > 0
                yield a[pair[linked]], b[linked], c[pair[linked]]

    def features(self, a: np.ndarray, b: np.ndarray, c: np.ndarray) -> np.ndarray:
        """Return the FEATURES of each triple."""
        edges, edge = np.unique(a.astype(np.int64) * len(self.u) + b, return_inverse=True)
        common = self.A[edges // len(self.u)].multiply(self.A[edges % len(self.u)]).tocsr()
        others = np.unique(np.concatenate([common.indices, b]))
        common = sp.csr_array(
            (common.data, others.searchsorted(common.indices), common.indptr), (len(edges), len(others))
        )
        right = [matrix[others].T.tocsr() for matrix in (self.above, self.below, self.AT)]
        sim, sib, targets = np.zeros(len(a)), np.zeros(len(a)), np.unique(c)
        for block in np.array_split(targets, min(len(targets), 1 + len(targets) * len(others) // BLOCK)):
            s_e, s_o, shared = (
                (m[block] @ r).toarray() for m, r in zip((self.above, self.below, self.AT), right, strict=False)
            )
            rows = np.flatnonzero((c >= block[0]) & (c <= block[-1]))
            local, lists = block.searchsorted(c[rows]), common[edge[rows]]
            sizes = np.diff(lists.indptr)
            cell = np.repeat(local, sizes), lists.indices
            values = 1 - (1 - s_e[cell]) * (1 - s_o[cell])
            sim[rows] = np.bincount(np.repeat(np.arange(len(rows)), sizes), values, len(rows)) / np.maximum(sizes, 1)
            sib[rows] = shared[local, others.searchsorted(b[rows])]
        ab, bc, total = self.W[a, b], self.W[b, c], self.as_low.sum()
        counts = [t[x] for t in (self.u, self.v) for x in (a, b, c)]
        counts += [self.as_low[x] + self.as_high[x] for x in (a, b, c)] + [ab, bc]
        pmi = [np.log(n * total / self.as_low[x] / self.as_high[y]) for n, x, y in ((ab, a, b), (bc, b, c))]
        columns = [sib / self.v[b], sib, sim, self.sc[b], self.s[a], self.sc[c], *map(np.log1p, counts), *pmi]
        return np.stack(columns, 1, dtype=np.float32)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name in ("train", "target", "out"):
        parser.add_argument(name)
    parser.add_argument("--concept-first", action="store_true", help="TARGET's first column is the hypernym")
    parser.add_argument("--top", type=int, help="write the N best pairs, not those with a positive vote")
    args = parser.parse_args()

    started, wordnet = time.time(), WordNet()
    graph = Graph(args.train, wordnet)
    triples, labels = graph.labelled(wordnet)
    forest = RandomForestRegressor(100, max_features="sqrt", n_jobs=-1, random_state=0)
    forest.fit(graph.features(*triples.T), labels)
    trained = time.time()

    if args.target != args.train:
        graph = Graph(args.target, wordnet, args.concept_first)
    pairs, votes, scored = [], [], 0
    for a, b, c in graph.candidates():
        keys, pair = np.unique(a.astype(np.int64) << 32 | c, return_inverse=True)
        pairs.append(keys)
        votes.append(np.bincount(pair, forest.predict(graph.features(a, b, c))))
        scored += len(a)
    pairs, votes = np.concatenate(pairs), np.concatenate(votes)
    best = np.argsort(-votes, kind="stable")[: args.top or (votes > 0).sum()]
    names = {"hyponym": graph.terms.take(pairs[best] >> 32), "hypernym": graph.terms.take(pairs[best] & 0xFFFFFFFF)}
    pyarrow.parquet.write_table(pa.table({**names, "score": votes[best]}), args.out)
    print(
        f"{graph.W.nnz} edges, {len(labels)} labelled triples, {len(pairs)} candidates, {scored} triples, "
        f"{len(best)} written; train {trained - started:.1f} s, complete {time.time() - trained:.1f} s"
    )


if __name__ == "__main__":
    main()
