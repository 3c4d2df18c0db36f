"""Several sources' evidence, lined up by the answer that it is for."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

_NEGLIGIBLE = 1e-4


class Offers(NamedTuple):
    """Each answer that any source gives, in order of row and answer."""

    row: np.ndarray
    """Which of the asked terms each is for."""
    answer: np.ndarray
    evidence: dict[str, np.ndarray]
    """Each source's strength, from 0 to 1."""

    def matrices(self, shape: tuple[int, int]) -> dict[str, csr_array]:
        """As `lined_up` takes them."""
        return {name: csr_array((one, (self.row, self.answer)), shape) for name, one in self.evidence.items()}

    def has_evidence_beside(self, source: str) -> np.ndarray:
        return np.any([one > 0 for name, one in self.evidence.items() if name != source], axis=0)

    def strongest(self, claims: dict[str, float]) -> np.ndarray:
        """Which of these sources, each times its claim. The earlier wins a tie."""
        return np.stack([claim * self.evidence[name] for name, claim in claims.items()], 1).argmax(1)


def lined_up(sources: dict[str, csr_array], allowed: np.ndarray, itself: np.ndarray) -> Offers:
    """From [terms, classes] matrices. No term is offered the class that it is `itself`."""
    keys = []
    values = []
    for matrix in sources.values():
        cells = matrix.tocoo()
        is_kept = (cells.data > _NEGLIGIBLE) & allowed[cells.col] & (cells.col != itself[cells.row])
        keys.append(cells.row[is_kept].astype(np.int64) << 32 | cells.col[is_kept])
        values.append(cells.data[is_kept].clip(max=1))
    joined = np.sort(np.concatenate(keys), kind="stable")
    distinct = joined[np.diff(joined, prepend=-1) != 0]
    evidence = {name: np.zeros(len(distinct)) for name in sources}
    for column, some_keys, some_values in zip(evidence.values(), keys, values, strict=True):
        column[distinct.searchsorted(some_keys)] = some_values
    return Offers(distinct >> 32, distinct & 0xFFFFFFFF, evidence)
