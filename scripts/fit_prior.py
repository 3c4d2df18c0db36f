"""Refit the default method's weights, `gpu_transit/confidence/data/prior.json`.

    python scripts/fit_prior.py hearst=hearst_counts.txt.gz

`scripts/data/labels-NAME.tsv.gz` holds model-labelled pairs of the graph NAME. The graphs cannot be redistributed,
so a term is given by its hash. No pair of the judged test set is among them. The printed figures keep each hypernym
inside one fold.
"""

import argparse
import hashlib
import json
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score
from sklearn.model_selection import GroupKFold

import gpu_transit as gt
from gpu_transit.confidence.scorer import PRIOR, THRESHOLD
from gpu_transit.confidence.signals import Signals
from gpu_transit.confidence.training import vote_forest
from gpu_transit.transitivity.features import Features

LABELS = Path(__file__).with_name("data")
HIDDEN_WEIGHT = 0.5


def term_hash(term: str) -> str:
    return hashlib.blake2b(term.encode(), digest_size=5).hexdigest()


def examples(name: str, path: str) -> list[dict[str, np.ndarray]]:
    """Every labelled pair as it is. Then half again without their WordNet entries, some without the vote too."""
    graph = gt.load(path, device="cpu")
    ids = {term_hash(term): number for number, term in enumerate(graph.terms.to_pylist())}
    text = pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(["hyponym", "hypernym"], pa.string()))
    table = pyarrow.csv.read_csv(LABELS / f"labels-{name}.tsv.gz", None, pyarrow.csv.ParseOptions(delimiter="\t"), text)
    a, c = (np.array([ids.get(term, -1) for term in table[end].to_pylist()]) for end in ("hyponym", "hypernym"))
    known, part = (a >= 0) & (c >= 0), np.random.default_rng(0).integers(0, 6, len(a))

    def describe(rows: np.ndarray, hidden: bool, votes: bool) -> dict[str, np.ndarray]:
        low, high = torch.from_numpy(a[rows]), torch.from_numpy(c[rows])
        seen = graph.without_wordnet(graph.names(torch.cat([low, high])).to_pylist()) if hidden else graph
        signals = Signals(Features(seen), low.unique(), vote_forest(seen, 0) if votes else None).table(low, high)
        about = {key: table[key].to_numpy()[rows] for key in ("stratum", "hypernym", "label", "sampling_weight")}
        about |= {"stratum": f"{name}, " + about["stratum"], "hidden": np.full(len(low), hidden)}
        return about | {"names": list(signals), "signals": torch.stack(list(signals.values()), 1).numpy()}

    return [describe(known, False, True), *(describe(known & (part == i), True, i > 0) for i in range(3))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("graphs", nargs="+", metavar="NAME=PATH")
    parts = [part for graph in parser.parse_args().graphs for part in examples(*graph.split("=", 1))]
    data = {key: np.concatenate([part[key] for part in parts]) for key in parts[0] if key != "names"}
    mean, spread = data["signals"].mean(0), data["signals"].std(0)
    table, yes = (data["signals"] - mean) / spread, data["label"] == "yes"

    def fit(rows: np.ndarray | slice) -> LogisticRegression:
        weight = np.where(data["hidden"], HIDDEN_WEIGHT, 1)[rows]
        return LogisticRegression(C=0.1, solver="newton-cholesky").fit(table[rows], yes[rows], weight)

    chance = np.empty(len(yes))
    for train, test in GroupKFold(5).split(table, groups=data["hypernym"]):
        chance[test] = fit(train).predict_proba(table[test])[:, 1]
    for stratum in np.unique(data["stratum"]):
        rows = (data["stratum"] == stratum) & ~data["hidden"]
        weight, added = data["sampling_weight"] * rows, chance >= THRESHOLD
        shares = {
            label: weight @ (added & (data["label"] == label)) / max(weight @ added, 1e-9) for label in ("yes", "no")
        }
        expected = weight @ (added * chance) / max(weight @ added, 1e-9)
        print(
            f"{stratum}: {rows.sum():,} pairs, AP {average_precision_score(yes, chance, sample_weight=weight):.3f}; "
            f"{(rows & added).sum()} added, {shares['yes']:.1%} yes (expected {expected:.1%}), "
            f"{shares['no']:.1%} no, recall {weight @ (added & yes) / (weight @ yes):.3f}"
        )

    final = fit(slice(None))
    weights = final.coef_[0] / spread
    named = {name: round(float(weight), 4) for name, weight in zip(parts[0]["names"], weights, strict=True)}
    PRIOR.write_text(
        json.dumps({"bias": round(float(final.intercept_[0] - weights @ mean), 4), "weights": named}, indent=1) + "\n"
    )


if __name__ == "__main__":
    main()
