"""What `place` returns."""

from dataclasses import dataclass, field, replace

import pyarrow as pa
import pyarrow.compute as pc
import torch
from torch import Tensor

from gpu_transit.compute.rows import where
from gpu_transit.placing.entries import Entry
from gpu_transit.placing.placer import Judged, Placer
from gpu_transit.placing.twins import may_be_twins
from gpu_transit.taxonomy.finding import captions
from gpu_transit.taxonomy.graph import Taxonomy
from gpu_transit.wording import counted

EXISTS = "exists as "
MAY_EXIST = "may exist as "
NOWHERE = "fits nowhere"

_HOPELESS = 0.2  # a best score
_DECIMALS = 4


@dataclass(frozen=True)
class Placements:
    parents: pa.Table
    """`hyponym, hypernym, score, note`, best first for each term. A note says that it exists, or fits nowhere."""
    confident: pa.Table
    """The first row of each term that has no note and reaches the threshold, with its `definition`."""
    accuracy: dict[str, float]
    """How often a held-out concept got its own parent first: `with definitions`, or `by names alone`."""
    notes: list[str]
    """For each term."""
    _parent_numbers: pa.Array = field(repr=False, compare=False)

    def for_growing(self) -> pa.Table:
        new = self.confident.select(["hyponym", "definition", "score"]).rename_columns({"hyponym": "name"})
        return new.append_column("parent", self._parent_numbers)

    def with_ids(self, new_ids: pa.ChunkedArray) -> "Placements":
        if "hyponym_id" not in self.confident.column_names:
            return self
        column = self.confident.column_names.index("hyponym_id")
        return replace(self, confident=self.confident.set_column(column, "hyponym_id", new_ids))

    def describe(self, is_merged: bool) -> str:
        existing = sum(note.startswith((EXISTS, MAY_EXIST)) for note in self.notes)
        nowhere = self.notes.count(NOWHERE)
        counts = {
            "added" if is_merged else "placed with confidence": len(self.confident),
            "in doubt": len(self.notes) - len(self.confident) - existing - nowhere,
            "there already": existing,
            "fitting nowhere": nowhere,
        }
        parts = ", ".join(f"{number:,} {fate}" for fate, number in counts.items() if number)
        advice = (
            " Run without --merged to see the others." if is_merged and len(self.confident) < len(self.notes) else ""
        )
        return f"{counted(len(self.notes), 'term')}: {parts or 'nothing to place'}.{advice}"


def placements_of(placer: Placer, terms: list[Entry], k: int, threshold: float) -> Placements:
    graph = placer.graph
    own = torch.tensor([next(iter(placer.catalogue.mentions.like(term)), -1) for term in terms], dtype=torch.int64)
    parents = torch.full([len(terms), k], -1)
    scores = torch.zeros(len(terms), k, dtype=torch.float64)
    notes = [""] * len(terms)
    for judged in placer.judge(terms, own):
        shares, order = judged.shares.sort(dim=1, descending=True, stable=True)
        width = min(k, shares.shape[1])
        parents[judged.rows, :width] = judged.lists.concept.gather(1, order[:, :width])
        scores[judged.rows, :width] = judged.panel.calibrated(shares[:, :width]).round(decimals=_DECIMALS)
        for row, note in zip(judged.rows.tolist(), _notes(placer, terms, own, judged, scores), strict=True):
            notes[row] = note

    _list_own_parents(graph, own, parents, scores)
    is_listed = parents >= 0
    is_listed[:, 0] = True  # so that a term with no candidate still has its note
    term, rank = is_listed.nonzero().T
    parent = parents[is_listed]
    columns = {
        "hyponym": pa.array([one.name for one in terms], pa.string()).take(term.numpy()),
        "hypernym": graph.names(parent),
        "score": (scores[is_listed] * (parent >= 0)).numpy(),
        "note": pa.array(notes, pa.string()).take(term.numpy()),
    }
    table = graph.with_ids(pa.table(columns), own[term], parent)
    is_confident = ((rank == 0) & (parent >= 0) & (scores[is_listed] >= threshold)).numpy()
    is_confident &= pc.equal(table["note"], "").to_numpy()
    definitions = pa.array([one.definition for one in terms], pa.string()).take(term.numpy()[is_confident])
    confident = table.filter(is_confident).drop_columns("note").append_column("definition", definitions)
    return Placements(table, confident, placer.accuracies(), notes, pa.array(parent.numpy()[is_confident]))


def _list_own_parents(graph: Taxonomy, own: Tensor, parents: Tensor, scores: Tensor) -> None:
    """A term that exists gets the parents that it has, in place of a guess."""
    existing = where(own >= 0)
    above, _ = graph.up.select(own[existing].to(graph.device.torch))
    above = above.to(own.device)
    row = above.owners().long()
    rank = torch.arange(len(row)) - above.offsets[row]
    is_shown = rank < parents.shape[1]
    parents[existing] = -1
    scores[existing] = 1
    parents[existing[row[is_shown]], rank[is_shown]] = above.columns[is_shown].long()


def _notes(placer: Placer, terms: list[Entry], own: Tensor, judged: Judged, scores: Tensor) -> list[str]:
    lists = judged.lists
    same = torch.where(own[judged.rows] >= 0, own[judged.rows], lists.twin)
    is_outlying = (lists.nearness < judged.panel.least_nearness) | (scores[judged.rows, 0] < _HOPELESS)
    is_alike = lists.likeness >= judged.panel.least_likeness
    notes = []
    for place, (row, name) in enumerate(zip(judged.rows.tolist(), captions(placer.graph, same), strict=True)):
        if own[row] >= 0:
            notes.append(EXISTS + name)
        elif is_alike[place] and may_be_twins(terms[row], placer.concepts[same[place]]):
            notes.append(MAY_EXIST + name)
        else:
            notes.append(NOWHERE if is_outlying[place] else "")
    return notes
