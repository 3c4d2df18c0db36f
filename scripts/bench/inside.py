"""The measurements that are made inside one Python process. Each runs in a fresh one, and reports as JSON."""

import json
import os
import sys
import time
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import baseline
import numpy as np
import pyarrow as pa
import torch

import gpu_transit as gt
from gpu_transit.compute.primitives import overlaps
from gpu_transit.models.hmm import Hmm, pack_sentences
from gpu_transit.pairs.candidates import Candidates
from gpu_transit.pairs.reach import Reach
from gpu_transit.pairs.triples import Triples
from gpu_transit.scoring.paper.similarity import concepts

_COMPARED_TRIPLES = 20_000


def agreement(graph: gt.Taxonomy, path: str, columns: str) -> dict:
    """Fail unless the baseline has the same triples, and the same features on a sample of them."""
    theirs = baseline.Graph(path, baseline.WordNet(), concept_first=columns.startswith("hypernym"))
    a, b, c = (np.concatenate(part) for part in zip(*theirs.candidates(), strict=True))
    ours = graph.numbers(pa.chunked_array([theirs.terms])).cpu().numpy()
    blocks = Candidates(graph, Reach(3), graph.numbers([])).map(
        lambda triples: torch.stack([triples.a[triples.pair], graph.hyponym[triples.upper], triples.c[triples.pair]])
    )
    found = torch.cat(list(blocks), 1).cpu().numpy()
    expected = ours[np.stack([a, b, c])]
    if not np.array_equal(found[:, np.lexsort(found)], expected[:, np.lexsort(expected)]):
        raise SystemExit("The candidates differ from the baseline's.")

    rows = np.random.default_rng().permutation(len(a))[:_COMPARED_TRIPLES]
    sample = {name: theirs.terms.take(ids[rows]) for name, ids in zip("abc", (a, b, c), strict=True)}
    features = np.stack(gt.features(graph, pa.table(sample)).select(baseline.FEATURES).columns, 1)
    if not np.allclose(features, theirs.features(a[rows], b[rows], c[rows]), rtol=1e-4, atol=1e-4):
        raise SystemExit("The features differ from the baseline's.")
    return {"triples": len(a)}


def api(graph: gt.Taxonomy, path: str, columns: str) -> dict:
    """Seconds for each call on a loaded graph, the second time that it is made."""
    model = gt.train(graph, method="paper")
    edges = gt.complete(graph, model=model, top=10_000).edges
    calls: dict[str, Callable[[], object]] = {
        "load": lambda: gt.load(path, columns=columns, device=str(graph.device.torch)),
        "train": lambda: gt.train(graph, method="paper", seed=1),  # seed 0 is trained only once
        "complete": lambda: gt.complete(graph, model=model),
        "score 10,000 pairs": lambda: gt.score(graph, edges, model=model),
        "explain": lambda: gt.explain(graph, edges["hyponym"][0].as_py(), edges["hypernym"][0].as_py()),
        "ancestors": lambda: gt.ancestors(graph, edges["hyponym"][0].as_py()),
        "score 1 pair": lambda: gt.score(graph, edges[:1], model=model),
    }
    return {"calls": {name: [_seconds(call), _seconds(call)][1] for name, call in calls.items()}}


def finder(graph: gt.Taxonomy, path: str, columns: str) -> dict:
    """Four in five of the terms are the graph's, and the rest are new phrases."""
    rng = np.random.default_rng()
    terms = np.array(graph.terms.to_pylist(), object)
    known = rng.permutation(terms)[:80_000]
    size = 100_000 - min(len(terms), 80_000)
    asked = [*known, *(rng.choice(terms, size) + " " + rng.choice(terms, size))]
    started = time.perf_counter()
    ask = gt.Finder(graph)
    calls = {"make a `Finder`": time.perf_counter() - started, "ask it 100,000 terms": _seconds(lambda: ask(asked))}
    calls["ask it one term (median)"] = float(np.median([_seconds(partial(ask, term)) for term in asked[::1000]]))
    return {"calls": calls}


def hmm(graph: gt.Taxonomy, path: str, columns: str) -> dict:
    """One step of Baum-Welch: 32 states, 500,000 tokens, 10,000 words."""
    rng = np.random.default_rng()
    device = graph.device
    lengths = rng.integers(5, 46, 20_000)
    words = 10_000
    tokens = rng.zipf(1.2, lengths.sum()) % words
    model = Hmm.random(torch.ones(words, device=device.torch), 32, 0)
    ours = torch.from_numpy(tokens).to(device.torch)
    calls = {
        "gpu-transit": _seconds(
            lambda: model.improved(ours, pack_sentences(device, torch.from_numpy(lengths).to(device.torch), 32))
        )
    }
    if find_spec("hmmlearn"):
        from hmmlearn.hmm import CategoricalHMM

        peer = CategoricalHMM(32, n_features=words, n_iter=1, implementation="scaling")
        calls["hmmlearn"] = _seconds(lambda: peer.fit(tokens[:, None], lengths))
    return {"calls": calls}


def floors(graph: gt.Taxonomy, path: str, columns: str) -> dict:
    """The bytes that each stage cannot avoid touching, and the speed at which the device copies memory."""
    candidates = Candidates(graph, Reach(3), graph.numbers([]))
    up = graph.up
    down = graph.down
    a, b = graph.hyponym[candidates.lower_edges], graph.hypernym[candidates.lower_edges]
    shared = torch.zeros_like(graph.hyponym)
    shared[candidates.lower_edges] = overlaps(graph.device, up, a, up, b).int()

    def count(triples: Triples) -> list[int]:
        upper, tops = triples.upper.unique(), triples.c.unique()
        siblings = torch.minimum(down.lengths(graph.hyponym[upper]), down.lengths(graph.hypernym[upper]))
        products = sum(int(s.inverted.lengths(s.vectors.follow(tops)[1]).sum()) for s in concepts(graph).spaces)
        return [len(triples.pair), int(siblings.sum()), products, int(shared[triples.lower].sum())]

    triples, siblings, products, look_ups = np.sum(list(candidates.map(count)), 0).tolist()
    block = torch.ones(1 << 28, dtype=torch.uint8, device=graph.device.torch)
    copy = torch.zeros_like(block)
    bandwidth = 20 * len(block) / _seconds(lambda: [int(copy.copy_(block)[0]) for _ in range(10)])
    moved = {
        "candidates": 4 * int(up.lengths(b).sum()) + 12 * triples,  # read each chain's end; write each triple
        "shared hypernyms": 8 * int(torch.minimum(up.lengths(a), up.lengths(b)).sum()),  # a column and its match
        "siblings": 8 * siblings,
        "similarity": 16 * products + 20 * look_ups,  # an entry and its cell; a list entry and two cells
        "gathering": 2 * 76 * triples,  # 19 float32, read and written
        "forest": 80 * triples,
    }
    return {"bytes": moved, "bandwidth": bandwidth}


def _seconds(call: Callable[[], object]) -> float:
    started = time.perf_counter()
    call()
    return time.perf_counter() - started


if __name__ == "__main__":
    job, path, columns, device = sys.argv[1:]
    result = globals()[job](gt.load(path, columns=columns, device=device), path, columns)
    Path(os.environ["REPORT"]).write_text(json.dumps(result))
