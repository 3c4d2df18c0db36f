"""Write a seeded, synthetic is-a graph with the skew of a web-extracted one, for timing only.

    make_taxonomy.py EDGES OUT.tsv [--seed N]

Rows are `concept<TAB>instance<TAB>count`, as in Microsoft Concept Graph. Popularity follows a
power law on both sides, terms cluster in topics (which closes triangles), and a shared core of
terms is both instance and concept (which makes chains). The edges mean nothing: never use this
graph to judge quality.
"""

import argparse

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv


def power_law(rng: np.random.Generator, size: int, ranks: int, slope: float, flat: float) -> np.ndarray:
    """Draw ranks in [0, ranks) with probability proportional to (rank + flat) ** -slope."""
    low, high = flat ** (1 - slope), (ranks + flat) ** (1 - slope)
    drawn = (low + rng.random(size) * (high - low)) ** (1 / (1 - slope)) - flat
    return np.clip(drawn.astype(np.int64), 0, ranks - 1)


def make_edges(edges: int, seed: int = 0) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return (hyponym, hypernym, count) for `edges` distinct edges, in random order."""
    rng = np.random.default_rng(seed)
    draws = int(edges * 1.3)
    concepts, instances, topics = edges // 2, edges * 3, max(8, round(edges**0.4 / 10))

    hypernym = power_law(rng, draws, concepts, 1.03, 5)
    hyponym = power_law(rng, draws, instances, 0.93, max(20, edges**0.5 / 24))
    same_topic = rng.random(draws) < 0.75
    hyponym = np.where(same_topic, hyponym - hyponym % topics + hypernym % topics, hyponym)

    # Instance rank r is also a concept, of a related rank in the same topic; others are leaves.
    rank = np.arange(instances + topics)
    as_concept = (rank // topics * np.exp(rng.normal(0.5, 1.5, rank.size))).astype(np.int64)
    as_concept = (as_concept + rng.geometric(0.1, rank.size) - 1) * topics + rank % topics
    is_concept = (as_concept < concepts) & (rng.random(rank.size) < 0.6)
    is_first = np.zeros(rank.size, bool)
    is_first[np.unique(np.where(is_concept, as_concept, -1), return_index=True)[1]] = True
    hyponym = np.where(is_concept & is_first, as_concept, concepts + rank)[hyponym]

    span = concepts + instances + topics
    keys, count = np.unique((hyponym * span + hypernym)[hyponym != hypernym], return_counts=True)
    keep = rng.permutation(keys.size)[:edges]
    count = count[keep] * np.minimum(rng.zipf(2.5, keep.size), 1000)
    return keys[keep] // span, keys[keep] % span, count


def spell(terms: np.ndarray) -> pa.Array:
    """Spell term numbers as two-word phrases of about real length."""
    words = [pc.cast(pa.array(part), pa.large_string()) for part in (terms * 7919 % 100_003, terms)]
    text = [pa.scalar(piece, pa.large_string()) for piece in ("k", " t", "")]
    return pc.binary_join_element_wise(text[0], words[0], text[1], words[1], text[2])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("edges", type=int)
    parser.add_argument("out")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    hyponym, hypernym, count = make_edges(args.edges, args.seed)
    table = pa.table({"concept": spell(hypernym), "instance": spell(hyponym), "count": count})
    options = pyarrow.csv.WriteOptions(include_header=False, delimiter="\t", quoting_style="none")
    pyarrow.csv.write_csv(table, args.out, options)


if __name__ == "__main__":
    main()
