"""How often `place` puts a right parent first, and how many misplaced leaves `audit` finds."""

import random
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from gpu_transit.errors import InputError
from gpu_transit.experiments.findings import Findings, Table
from gpu_transit.experiments.schema import Settings
from gpu_transit.experiments.sweep import Sweep
from gpu_transit.files.read import read_sheet
from gpu_transit.tasks.audit import audit
from gpu_transit.tasks.place import place
from gpu_transit.taxonomy.graph import Taxonomy
from gpu_transit.taxonomy.load import load

_SPLITS = "validation", "test"
_MOVED = 100
_REVIEWED = 200


@dataclass(frozen=True, kw_only=True)
class PlacementSettings(Settings):
    sets: Path
    """A folder for each set: `taxonomy.tsv`, any `definitions.tsv`, and `validation.tsv` or `test.tsv`."""
    name: str
    encoder: str | None = None
    audited: str | None = None
    """The set whose leaves are misplaced too. It must be a tree."""


def run_placement(settings: PlacementSettings, sweep: Sweep) -> Findings:
    """WordNet is hidden, since a set may come from it."""
    folder = settings.sets / settings.name
    files = {split: folder / f"{split}.tsv" for split in _SPLITS if (folder / f"{split}.tsv").exists()}
    if not files:
        raise InputError(f"{folder} has neither validation.tsv nor test.tsv. Name a set that has one.")
    graph = load(folder / "taxonomy.tsv", device=settings.device, memory=settings.memory)
    glossary = folder / "definitions.tsv"
    options: Any = {"encoder": settings.encoder, "seed": settings.seed, "wordnet": False}
    options["definitions"] = glossary if glossary.exists() else None
    rows = [{"split": split, **_measure(graph, path, options)} for split, path in files.items()]
    headline = {f"right first, {row['split']}": row["right first"] for row in rows}
    if settings.audited == settings.name:
        headline[f"of {_MOVED} moved leaves, found"] = _found_by_audit(graph, settings.seed, options)
    return Findings(headline, {"splits": Table("New terms", rows)})


def _measure(graph: Taxonomy, path: Path, options: Any) -> dict[str, Any]:
    asked = read_sheet(path, lambda cells, below: True).table
    parents = zip(asked["term"].to_pylist(), asked["parents"].to_pylist(), strict=True)
    right = {term: {name.strip() for name in cell.split("|")} for term, cell in parents}
    result = place(graph, terms_file=asked, **options)
    answers = defaultdict(list)
    for row in result.parents.to_pylist():
        answers[row["hyponym"]].append((row["hypernym"] in right[row["hyponym"]], row["score"]))
    confident = [row["hypernym"] in right[row["hyponym"]] for row in result.confident.to_pylist()]
    return {
        "terms": len(right),
        "right first": float(np.mean([rows[0][0] for rows in answers.values()])),
        "expected": float(np.mean([rows[0][1] for rows in answers.values()])),
        "right among five": float(np.mean([any(is_right for is_right, _ in rows) for rows in answers.values()])),
        "confident": len(confident) / len(right),
        "right, of those": float(np.mean(confident)) if confident else None,
    }


def _found_by_audit(graph: Taxonomy, seed: int, options: Any) -> int:
    """Leaves are moved to another parent under the same root. How many are among the most doubtful edges?"""
    parent = dict(zip(graph.names(graph.hyponym).to_pylist(), graph.names(graph.hypernym).to_pylist(), strict=True))

    def root_of(term: str) -> str:
        return root_of(parent[term]) if term in parent else term

    classes = defaultdict(list)
    for term in sorted(set(parent.values())):
        classes[root_of(term)].append(term)
    generator = random.Random(seed)
    leaves = sorted(term for term in parent.keys() - parent.values() if len(classes[root_of(term)]) > 1)
    moved = generator.sample(leaves, min(_MOVED, len(leaves)))
    for leaf in moved:
        parent[leaf] = generator.choice([one for one in classes[root_of(leaf)] if one != parent[leaf]])
    edges = pa.table({"hyponym": list(parent), "hypernym": list(parent.values())})
    doubtful = audit(edges, top=_REVIEWED, device=str(graph.device.torch), **options).edges
    return len(set(doubtful["hyponym"].to_pylist()) & set(moved))
