"""Users' labels, matched with the terms of a graph."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import torch
from torch import Tensor

from gpu_transit.compute.rows import pack, search
from gpu_transit.errors import InputError
from gpu_transit.events import log
from gpu_transit.labelling.label_sheets import LabelSheet, unguarded
from gpu_transit.lexicon.terms import normalise
from gpu_transit.taxonomy.finding import RowError, find, without_row
from gpu_transit.taxonomy.graph import Taxonomy
from gpu_transit.wording import counted


class Verdict(NamedTuple):
    hyponym: str
    hypernym: str
    yes: bool
    """Whether it is true: `yes` or `broad`."""
    broad: bool | None = None
    """None unless it is true, and its sheet tells the two apart by using `broad` somewhere."""


@dataclass(frozen=True)
class Labels:
    """One row a pair, in order of the terms."""

    a: np.ndarray
    c: np.ndarray
    yes: np.ndarray
    weight: np.ndarray
    """How many pairs of a uniform sample each stands for; 0 if it was not sampled."""
    population: np.ndarray
    """What it was drawn from, as `sample` wrote it, or else a name for its sheet."""
    broad: tuple[bool | None, ...] = ()
    """As in `Verdict`."""
    unmatched: tuple[Verdict, ...] = ()
    """The other labels, which have a term that the graph lacks."""

    def ends(self, graph: Taxonomy) -> tuple[Tensor, Tensor]:
        return torch.from_numpy(self.a).to(graph.device.torch), torch.from_numpy(self.c).to(graph.device.torch)


class _Label(NamedTuple):
    verdict: Verdict
    weight: float
    population: str


class Settled(NamedTuple):
    """The pairs that labels decide, packed and sorted."""

    confirmed: Tensor
    rejected: Tensor

    @staticmethod
    def of(graph: Taxonomy, verdicts: list[Verdict]) -> "Settled":
        """A pair with a term that the graph lacks is left out."""
        keys = pack(graph.numbers([one.hyponym for one in verdicts]), graph.numbers([one.hypernym for one in verdicts]))
        yes = torch.tensor([one.yes for one in verdicts], dtype=torch.bool, device=keys.device)
        return Settled(*(keys[side & (keys >= 0)].sort().values for side in (yes, ~yes)))

    def confirms(self, a: Tensor, c: Tensor) -> Tensor:
        return _among(self.confirmed, a, c)

    def rejects(self, a: Tensor, c: Tensor) -> Tensor:
        return _among(self.rejected, a, c)


def _among(keys: Tensor, a: Tensor, c: Tensor) -> Tensor:
    return search(keys, pack(a, c)) >= 0 if len(keys) else torch.zeros_like(a, dtype=torch.bool)


def resolve_labels(graph: Taxonomy, sheets: list[LabelSheet]) -> Labels:
    """Join the sheets, leave out pairs with an unknown term, and count a repeated pair once."""
    labels: dict[tuple[int, int], _Label] = {}
    unmatched = []
    for number, sheet in enumerate(sheets, 1):
        found = _found(graph, sheet)
        pairs = zip(*(end.tolist() for end in found), strict=True)
        verdicts = _verdicts(sheet, graph, found)
        for i, pair in enumerate(pairs):
            if min(pair) < 0:
                unmatched.append(verdicts[i])
                continue
            label = _Label(verdicts[i], sheet.weight[i], sheet.population[i] or f"sheet {number}")
            earlier = labels.setdefault(pair, label)
            if earlier.verdict.yes != label.verdict.yes:
                problem = "this pair also has the opposite label. Keep one of the two."
                raise sheet.error(i, problem)
            if not earlier.weight:
                labels[pair] = label
    if not labels:
        name = sheets[0].queries.sheet.name
        raise InputError(f"{name}: no labelled pair has both terms in {graph.name}. Label pairs from `sample`.")

    order = sorted(labels)
    a, c = np.array(order).T.copy()
    matched, weight, population = zip(*(labels[pair] for pair in order), strict=True)
    yes = np.array([verdict.yes for verdict in matched])
    summary = f"{counted(len(order), 'pair')} labelled, {int(yes.sum()):,} of them true"
    if unmatched:
        summary += f"; {len(unmatched):,} more have a term that the taxonomy lacks, and decide only their own pairs"
    log.info(f"{summary}.")
    broad = tuple(verdict.broad for verdict in matched)
    return Labels(a, c, yes, np.array(weight), np.array(population), broad, tuple(unmatched))


def verdicts_of(sheet: LabelSheet, graph: Taxonomy) -> list[Verdict]:
    """By the graph's terms, or else by normalised spellings."""
    return _verdicts(sheet, graph, _found(graph, sheet))


def _verdicts(sheet: LabelSheet, graph: Taxonomy, found: list[Tensor]) -> list[Verdict]:
    ends = []
    for cells, numbers in zip(sheet.ends(), found, strict=True):
        spelled = normalise(unguarded(cells).combine_chunks(), graph.keep_case)
        ends.append(pc.coalesce(graph.detail("term", numbers), spelled).to_pylist())
    meanings = {"broad": True, "yes": False} if "broad" in sheet.verdicts else {}
    return list(map(Verdict, *ends, sheet.is_true.tolist(), map(meanings.get, sheet.verdicts)))


def _found(graph: Taxonomy, sheet: LabelSheet) -> list[Tensor]:
    return [sheet_terms(graph, *columns, sheet.error) for columns in zip(sheet.ends(), sheet.ids(), strict=True)]


def sheet_terms(
    graph: Taxonomy, cells: pa.ChunkedArray, ids: pa.ChunkedArray | None = None, error_in: RowError = without_row
) -> Tensor:
    """A leading apostrophe is a sheet's guard, unless only the term with it is known, as in 's-hertogenbosch."""
    without = find(graph, unguarded(cells), None if ids is None else unguarded(ids), error_in)
    found = torch.where(without >= 0, without, graph.numbers(cells))
    return torch.where(found >= 0, found, _terms_of_senses(graph, unguarded(cells)))


def _terms_of_senses(graph: Taxonomy, cells: pa.ChunkedArray) -> Tensor:
    """A label on "apple (company)", as `clean` calls a sense, is one on apple. -1 unless the graph has both terms."""
    parts = pc.extract_regex(cells, r"^(?P<term>.+) \((?P<parent>.+)\)\s*$")
    term, parent = (graph.numbers(pc.fill_null(pc.struct_field(parts, name), "")) for name in ("term", "parent"))
    return term.masked_fill_(parent < 0, -1)
