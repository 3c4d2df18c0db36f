"""Fit the weights of the default finder of `hypernyms` to model-labelled answers, and measure its calibration.

python scripts/build_finder.py DATA WORK fit check                   # after any change to a signal
python scripts/build_finder.py DATA WORK draw --sheet more.tsv --seed 9    # fill in its labels, and then:
python scripts/build_finder.py DATA WORK add --sheet more.tsv

With --test, `draw` takes each term's five best answers, and `check` alone uses their labels.
"""

import argparse
import itertools
import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from training.sources import Labelled, Sources, add_labels, read_hashed, read_rows, term_hash

import gpu_transit as gt
from gpu_transit.files.term_lists import read_terms
from gpu_transit.lexicon.wordnet import wordnet
from gpu_transit.tasks.hypernyms.answer_classes import Classes
from gpu_transit.tasks.hypernyms.answer_signals import WEIGHTS_FILE, Described, fit_weights, shipped_weights, weighed
from gpu_transit.tasks.hypernyms.sources import Asked

SHARES = {"hearst": 4, "wikipedia": 1, "medquad": 1}
"""Of the terms drawn."""
TRUE = ("yes", "broad")
BEST = 5
DEEPER = 3  # answers drawn from below the best
DEPTH = 30
SPREAD = 2.0
WORDNET_TERMS = 6000
MOST_LEVELS = 5
BY_LABELS = (
    "bias",
    "wordnet parent",
    "wordnet ancestor",
    "share of mentions",
    "stated odds",
    "vague",
    "top of wordnet",
    "abstraction",
    "no lemma",
)
"""The signals that WordNet, as a teacher, says nothing of or gets wrong."""
BINS = [0, 0.2, 0.4, 0.6, 0.8, 0.9, 1]
CASES = list(itertools.product(SHARES, (True, False)))
"""A graph, and whether a term's own WordNet entry is used."""


def stratum(uses_wordnet: bool, is_test: bool) -> str:
    return f"{'test' if is_test else 'lesson'}, {'with' if uses_wordnet else 'without'} WordNet"


def tested_terms(sources: Sources) -> set[str]:
    return {term.lower() for path in sources.data.glob("semeval2018/*.data.txt") for term in read_terms(path)}


def draw_terms(sources: Sources, name: str, count: int, rng: np.random.Generator) -> list[str]:
    """In equal parts: the graph's hyponyms, its often mentioned ones, Wikipedia's, and WordNet's nouns."""
    graph = sources.graph(name)
    wikipedia = sources.graph("wikipedia")
    pools = [
        graph.names(graph.hyponym.unique()),
        graph.names(graph.hyponym),
        wikipedia.names(wikipedia.hyponym.unique()),
        wordnet().lemmas,
    ]
    drawn = [term for pool in pools for term in pool.take(rng.choice(len(pool), count // len(pools))).to_pylist()]
    used = {row.hyponym for other in SHARES for row in read_hashed(f"answers-{other}")}
    used |= set(map(term_hash, tested_terms(sources)))
    return [term for term in dict.fromkeys(drawn) if term_hash(term) not in used]


def draw(sources: Sources, sheet: Path, count: int, is_test: bool, seed: int) -> None:
    """The sheet has no scores, and a term's answers are in alphabetical order."""
    rng = np.random.default_rng(seed)
    lines = ["graph\tstratum\thyponym\thypernym\tlabel"]
    for name, uses_wordnet in CASES:
        terms = draw_terms(sources, name, count * SHARES[name] // (2 * sum(SHARES.values())), rng)
        found = gt.hypernyms(sources.graph(name), terms, k=DEPTH, wordnet=uses_wordnet).to_pylist()
        for term, rows in itertools.groupby(found, lambda row: row["hyponym"]):
            answers = [row["hypernym"] for row in rows]
            chosen = answers[:BEST] if is_test else [*answers[:BEST], *rng.permutation(answers[BEST:])[:DEEPER]]
            untested = sorted(answer for answer in chosen if not sources.is_tested(term, answer))
            lines += [f"{name}\t{stratum(uses_wordnet, is_test)}\t{term}\t{answer}\t" for answer in untested]
    sheet.write_text("\n".join(lines) + "\n")


def add(sheet: Path) -> None:
    for name, rows in itertools.groupby(read_rows(sheet), lambda row: row.pop("graph")):
        add_labels(f"answers-{name}", [Labelled(**row, sampling_weight=1) for row in rows])


def described(graph: gt.Taxonomy, terms: list[str], uses_wordnet: bool) -> tuple[Classes, Described]:
    finder = gt.Finder(graph, wordnet=uses_wordnet)
    classes = finder._classes
    return classes, finder._sources.describe(Asked.of(classes, finder._as_known(terms), uses_wordnet))


def cases(sources: Sources, is_test: bool) -> Iterator[tuple[gt.Taxonomy, bool, dict[tuple[str, str], bool]]]:
    """Each case, with the truth of its labelled pairs."""
    spellings = [sources.graph(name).terms for name in SHARES] + [wordnet().lemmas]
    term_of = {term_hash(term): term for some in spellings for term in some.to_pylist()}
    for name, uses_wordnet in CASES:
        rows = [row for row in read_hashed(f"answers-{name}") if row.stratum == stratum(uses_wordnet, is_test)]
        labels = {(term_of.get(row.hyponym), term_of.get(row.hypernym)): row.label in TRUE for row in rows}
        usable = {pair: truth for pair, truth in labels.items() if all(pair) and not sources.is_tested(*pair)}
        yield sources.graph(name), uses_wordnet, usable


def lessons(sources: Sources) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """The signals of the labelled answers that are still on offer, and their truth."""
    parts = []
    truth = []
    for graph, uses_wordnet, labels in cases(sources, is_test=False):
        terms = sorted({term for term, _ in labels})
        classes, (offers, signals, _) = described(graph, terms, uses_wordnet)
        pairs = list(zip(np.array(terms)[offers.row], classes.names.take(offers.answer).to_pylist(), strict=True))
        rows = [row for row, pair in enumerate(pairs) if pair in labels]
        parts.append({name: values[rows] for name, values in signals.items()})
        truth += [labels[pairs[row]] for row in rows]
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}, np.array(truth)


def is_near_ancestor(low: torch.Tensor, high: torch.Tensor) -> np.ndarray:
    """Of lemmas, in any of their senses."""
    nouns = wordnet()
    pair, sense = nouns.senses.follow(low)
    owner, other = nouns.senses.follow(high[pair])
    levels = nouns.ancestors.lengths(sense[owner]) - nouns.ancestors.lengths(other)
    is_near = (nouns.ancestors.find(sense[owner], other) >= 0) & (levels <= MOST_LEVELS)
    return (torch.bincount(pair[owner[is_near]], minlength=len(low)) > 0).numpy()


def from_wordnet(sources: Sources) -> dict[str, float]:
    """Weights that find a noun's near ancestors while its own entry is hidden. Half the nouns are in the graph."""
    graph = sources.graph("hearst")
    nouns = wordnet()
    rng = np.random.default_rng(0)
    pools = len(nouns.lemmas), graph.lemma[graph.lemma >= 0].numpy()
    drawn = np.concatenate([rng.choice(pool, WORDNET_TERMS // 2) for pool in pools])
    terms = sorted(set(nouns.lemmas.take(drawn).to_pylist()) - tested_terms(sources))
    classes, (offers, signals, _) = described(graph, terms, uses_wordnet=False)
    hyponyms = classes.lemmas(terms)[offers.row]
    hypernyms = classes.lemma[offers.answer]
    pairs = zip(np.array(terms)[offers.row], classes.names.take(offers.answer).to_pylist(), strict=True)
    is_tested = np.array([sources.is_tested(*pair) for pair in pairs])
    says_little = signals["vague"] | signals["top of wordnet"] | signals["abstraction"]
    kept = (hypernyms >= 0) & ~says_little & ~is_tested
    truth = is_near_ancestor(torch.from_numpy(hyponyms[kept]).long(), torch.from_numpy(hypernyms[kept]))
    return fit_weights({name: values[kept] for name, values in signals.items()}, truth, {}, SPREAD)


def fit(sources: Sources) -> None:
    """WordNet has many pairs, and so sets most weights. It lacks many true ones, so the labels set the level."""
    ranking = from_wordnet(sources)
    signals, truth = lessons(sources)
    added = fit_weights(
        {"odds": weighed(signals, ranking)} | {name: signals[name] for name in BY_LABELS}, truth, {}, SPREAD
    )
    weights = {name: round(added["odds"] * weight + added.get(name, 0), 4) for name, weight in ranking.items()}
    WEIGHTS_FILE.write_text(json.dumps(weights, indent=1) + "\n")
    shipped_weights.cache_clear()
    print(f"Fitted to {len(truth):,} answers, {truth.sum():,} of them true.")


def check(sources: Sources) -> None:
    scored = []
    for graph, uses_wordnet, labels in cases(sources, is_test=True):
        found = gt.hypernyms(graph, sorted({term for term, _ in labels}), k=DEPTH, wordnet=uses_wordnet).to_pylist()
        score_of = {(row["hyponym"], row["hypernym"]): row["score"] for row in found}
        scored += [(score_of[pair], truth) for pair, truth in labels.items() if pair in score_of]
    scores, truth = np.array(scored).T
    bins = np.digitize(scores, BINS[1:-1])
    error = 0.0
    for number in np.unique(bins):
        score = scores[bins == number].mean()
        share = truth[bins == number].mean()
        error += abs(score - share) * (bins == number).mean()
        print(f"From {BINS[number]}: {(bins == number).sum()} answers, score {score:.2f}, true {share:.2f}")
    print(f"Expected calibration error {error:.3f}, over {len(truth):,} answers.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="the graphs, texts and test sets")
    parser.add_argument("work", type=Path, help="a folder for the graphs that are extracted from the texts")
    parser.add_argument("steps", nargs="+", choices=["draw", "add", "fit", "check"])
    parser.add_argument("--sheet", type=Path, default=Path("to-label.tsv"), help="for draw and add")
    parser.add_argument("--terms", type=int, default=200, help="for draw")
    parser.add_argument("--test", action="store_true", help="for draw")
    parser.add_argument("--seed", type=int, default=0, help="for draw")
    given = parser.parse_args()
    sources = Sources(given.data, given.work)
    steps = {
        "draw": lambda: draw(sources, given.sheet, given.terms, given.test, given.seed),
        "add": lambda: add(given.sheet),
        "fit": lambda: fit(sources),
        "check": lambda: check(sources),
    }
    for step in given.steps:
        steps[step]()


if __name__ == "__main__":
    main()
