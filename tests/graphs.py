"""Small graphs for the tests, and ways to put them on a device."""

import random
from collections import Counter
from contextlib import contextmanager
from dataclasses import replace

import pyarrow as pa

from gpu_transit.events import watch
from gpu_transit.taxonomy.load import load_on

WORDS = "animal bank bird chair dog fish food fruit plant tank thing tool tree vessel".split()


def random_rows(seed, terms=22, edges=130):
    """Hubs, cycles, self-loops, repeated pairs and fractional counts, on terms inside and outside WordNet."""
    rng = random.Random(seed)
    names = (WORDS + [f"term {i}" for i in range(terms)])[:terms]
    rng.shuffle(names)
    weights = [1 / (rank + 2) for rank in range(terms)]
    counts = [1, 1, 2, 7, 0.1, 0.3, 1500]
    return [(rng.choice(names), rng.choices(names, weights)[0], rng.choice(counts)) for _ in range(edges)]


def as_table(rows, names=("hyponym", "hypernym", "count")):
    return pa.table([list(column) for column in zip(*rows, strict=True)], names=list(names))


def as_cleaned(rows):
    """Edges with their scores, as `clean` writes them."""
    names = "hyponym", "hypernym", "score", "stated", "basis", "hyponym_synonyms", "hypernym_synonyms"
    return as_table([(*row, 1.0, "stated", "", "") for row in rows], names)


def load_rows(rows, device, block_bytes=None):
    graph = load_on(as_table(rows), device)
    return graph if block_bytes is None else with_blocks(graph, block_bytes)


def with_blocks(graph, block_bytes):
    """The same graph, cut into blocks of this size, while the allocator keeps its real limit."""
    device = graph.device
    tiny = type("TinyBlocks", (type(device),), {"block_bytes": block_bytes, "cache_bytes": block_bytes})
    return replace(graph, device=tiny(**vars(device)))


def edges_of(graph):
    names = graph.names(graph.hyponym).to_pylist(), graph.names(graph.hypernym).to_pylist()
    return dict(zip(zip(*names, strict=True), graph.count.tolist(), strict=True))


def rows_of(table, *columns):
    return list(zip(*(table[column].to_pylist() for column in columns), strict=True))


@contextmanager
def counting_stages():
    counts = Counter()

    @contextmanager
    def count(name, total):
        counts[name] += 1
        yield lambda done: None

    with watch(count):
        yield counts
