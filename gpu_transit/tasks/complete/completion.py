"""What `complete` returns."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import pyarrow as pa

from gpu_transit.wording import counted

if TYPE_CHECKING:
    from torch import Tensor

    from gpu_transit.labelling.precision import Estimate
    from gpu_transit.taxonomy.formats.matrices import Entries


@dataclass(frozen=True)
class Completion:
    edges: pa.Table
    """`hyponym, hypernym, score, via`, best first. The default method adds `broad`."""
    added: int
    """The number of those, also if they were not collected."""
    candidates: int
    triples: int
    accepted: int
    """The candidates that reach the threshold, whatever `top` is."""
    threshold: float
    expected_precision: float | None = None
    """The mean score of the edges, if the scores are probabilities."""
    measured_precision: "Estimate | None" = None
    """The same from labels, if they are a sample of the candidates and enough of them score as high."""
    why_unmeasured: str | None = None
    """If there are labels, and no measured precision."""
    broad: int | None = None
    """How many of the edges are broad, if the method tells."""
    merged: pa.Table | None = None
    """If asked for: the taxonomy's edges and the new ones, as `hyponym, hypernym, count, inferred, score, via`."""
    weak_edges: pa.Table | None = None
    """For a curated taxonomy: `hyponym, hypernym, rejected, inferences`, by the rejections that pass through each."""
    _scores: "Entries | None" = field(default=None, repr=False, compare=False)

    def matrix(self, terms: Sequence[str] | None = None) -> "Tensor":
        """The new edges' scores as a `torch.sparse_csr` tensor on the device, laid out as `Taxonomy.matrix` is."""
        assert self._scores
        return self._scores.matrix(terms)

    def __str__(self) -> str:
        summary = f"{counted(self.candidates, 'candidate')} from {counted(self.triples, 'triple')}; "
        summary += f"{counted(self.added, 'edge')} added"
        if self.broad:
            summary += f", {self.broad:,} of them broad"
        if self.accepted != self.added:
            summary += f" ({self.accepted:,} reach the threshold)"
        if measured := self.measured_precision:
            return f"{summary}. Expected precision {measured}, measured on {measured.labels:,} of your labels."
        if self.expected_precision is None:
            return f"{summary}."
        why = f"a prior, because {self.why_unmeasured}" if self.why_unmeasured else "a prior, as there are no labels"
        return f"{summary}. Expected precision {self.expected_precision:.0%}: {why}."
