"""Threads for work that releases the GIL: Arrow, NumPy and compiled kernels."""

import contextvars
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from typing import TypeVar

import pyarrow as pa

T = TypeVar("T")
R = TypeVar("R")


def thread_count() -> int:
    """The cores that this process may use. Arrow honours the CPU affinity and `OMP_NUM_THREADS`."""
    return pa.cpu_count()


def parallel_map(function: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """`map` on every core, with results in order."""
    items = list(items)
    if len(items) < 2:
        return [function(item) for item in items]
    with ThreadPoolExecutor(thread_count()) as pool:
        return list(pool.map(function, items))


def map_chunks(function: Callable[[pa.Array], pa.Array], column: pa.Array | pa.ChunkedArray) -> pa.ChunkedArray:
    """Apply an element-wise Arrow function to a column on every core."""
    return pa.chunked_array(parallel_map(function, split(column)))


def split(column: pa.Array | pa.ChunkedArray, rows: int = 1 << 19) -> list[pa.Array]:
    """Cut a column into at least one contiguous array, each of at most `rows` rows."""
    pieces = [column.slice(start, rows) for start in range(0, max(len(column), 1), rows)]
    return parallel_map(pa.ChunkedArray.combine_chunks, pieces) if isinstance(column, pa.ChunkedArray) else pieces


def in_background(function: Callable[[], R]) -> Future[R]:
    """Start `function` on a thread that does not keep the process alive."""
    future: Future[R] = Future()

    def run() -> None:
        try:
            future.set_result(function())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=contextvars.copy_context().run, args=[run], daemon=True).start()
    return future


def read_ahead(items: Iterator[T]) -> Iterator[T]:
    """Fetch each item while the one before it is being used."""
    coming = in_background(lambda: list(islice(items, 1)))
    while fetched := coming.result():
        coming = in_background(lambda: list(islice(items, 1)))
        yield fetched[0]
