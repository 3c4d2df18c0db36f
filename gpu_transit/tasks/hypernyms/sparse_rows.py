"""Row by row work on SciPy matrices that have a row for each term, and a column for each class."""

import threading
from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_array, vstack

_COMPUTED_ROWS = 1 << 14  # at a time, which bounds what computing them takes


class LazyRows:
    """A matrix whose rows are computed when they are first asked for. A row must depend on its number alone."""

    def __init__(self, shape: tuple[int, int], compute: Callable[[np.ndarray], csr_array]) -> None:
        """`compute` gives the rows with some ascending numbers."""
        self._compute = compute
        self._rows = csr_array(shape)
        self._is_done = np.zeros(shape[0], bool)
        self._computing = threading.Lock()

    def __call__(self, numbers: np.ndarray, weights: np.ndarray | float = 1) -> csr_array:
        """As `picked` gives them."""
        self.fill(numbers)
        return picked(self._rows, numbers, weights)

    def after(self, matrix: csr_array) -> csr_array:
        """`matrix` times this one."""
        used, columns = np.unique(matrix.indices, return_inverse=True)
        narrowed = csr_array((matrix.data, columns, matrix.indptr), (matrix.shape[0], len(used)))
        return (narrowed @ self(used)).sorted_indices()

    def fill(self, numbers: np.ndarray | None = None) -> None:
        """By default all rows. -1 is none."""
        with self._computing:
            numbers = np.arange(len(self._is_done)) if numbers is None else numbers[numbers >= 0]
            missing = np.unique(numbers[~self._is_done[numbers]])
            if len(missing):
                pieces = np.array_split(missing, len(missing) // _COMPUTED_ROWS + 1)
                found = vstack([_compact(self._compute(piece)) for piece in pieces], format="csr")
                found = _compact(spread(found, missing, len(self._is_done)))
                self._rows = self._rows + found if self._rows.nnz else found
                self._is_done[missing] = True


def _compact(matrix: csr_array) -> csr_array:
    """With 32-bit indices, and without the spare room that SciPy's operations leave."""
    parts = matrix.data.copy(), matrix.indices.astype(np.int32), matrix.indptr.astype(np.int32)
    return csr_array(parts, matrix.shape)


def spread(matrix: csr_array, rows: np.ndarray, height: int) -> csr_array:
    """The matrix's rows at these ascending places in a taller one."""
    sizes = np.zeros(height + 1, np.int64)
    sizes[rows + 1] = np.diff(matrix.indptr)
    return csr_array((matrix.data, matrix.indices, sizes.cumsum()), (height, matrix.shape[1])).sorted_indices()


def best_in_rows(matrix: csr_array, count: int) -> csr_array:
    """Just the `count` greatest positive entries of each row."""
    entries = matrix.sorted_indices().tocoo()  # ties then go to the first column
    order = by_row_and_value(entries.row, entries.data)
    kept = order[(rank_in_runs(entries.row[order]) < count) & (entries.data[order] > 0)]
    return csr_array((entries.data[kept], (entries.row[kept], entries.col[kept])), matrix.shape)


def row_maxima(matrix: csr_array) -> np.ndarray:
    """Of entries that are not negative."""
    maxima = np.zeros(matrix.shape[0])
    filled = np.flatnonzero(np.diff(matrix.indptr))
    maxima[filled] = np.maximum.reduceat(matrix.data, matrix.indptr[filled])
    return maxima


def scaled(matrix: csr_array, weights: np.ndarray) -> csr_array:
    """Each row times its weight."""
    values = matrix.data * np.repeat(weights, np.diff(matrix.indptr))
    return csr_array((values, matrix.indices, matrix.indptr), matrix.shape)


def softmax_rows(matrix: csr_array, sharpness: float) -> csr_array:
    """Over the entries that each row has."""
    weights = csr_array((np.exp(sharpness * matrix.data), matrix.indices, matrix.indptr), matrix.shape)
    return scaled(weights, 1 / np.maximum(weights.sum(1), 1e-30))


def by_row_and_value(row: np.ndarray, value: np.ndarray) -> np.ndarray:
    """The order of ascending rows and, within each, of descending values that are not negative."""
    descending = 0x7FFFFFFF - value.astype(np.float32).view(np.int32)
    return np.argsort(row.astype(np.int64) << 32 | descending, kind="stable")


def rank_in_runs(keys: np.ndarray) -> np.ndarray:
    """0, 1, 2, ... along each run of equal keys."""
    places = np.arange(len(keys))
    starts_a_run = np.diff(keys, prepend=-1) != 0
    return places - np.maximum.accumulate(np.where(starts_a_run, places, 0))


def one_in_each_row(columns: np.ndarray, width: int, values: np.ndarray) -> csr_array:
    """A row whose column is -1 stays empty."""
    found = columns >= 0
    return csr_array((values[found], columns[found], np.r_[0, found.cumsum()]), (len(columns), width))


def picked(matrix: csr_array, rows: np.ndarray, weights: np.ndarray | float = 1) -> csr_array:
    """These rows of a matrix, scaled; -1 gives an empty one."""
    found = np.flatnonzero(rows >= 0)
    return scaled(spread(matrix[rows[found]], found, len(rows)), weights * np.ones(len(rows)))
