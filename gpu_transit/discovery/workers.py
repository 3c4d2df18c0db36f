"""Run a function over a corpus on every core, with results in order and few batches in flight."""

import multiprocessing
import os
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from itertools import chain, islice
from pathlib import Path
from typing import TypeVar

from gpu_transit.discovery.corpus import Batch, batches
from gpu_transit.discovery.tagger import tagger
from gpu_transit.events import stage
from gpu_transit.threads import read_ahead

T = TypeVar("T")


def map_corpus(run: Callable[[Batch], T], files: list[Path], text_field: str, workers: int) -> Iterator[T]:
    size = sum(path.stat().st_size for path in files) if all(path.is_file() for path in files) else None
    stream = chain.from_iterable(batches(path, text_field) for path in files)
    first = list(islice(stream, 2))
    with stage("Reading text (bytes)", size) as advance:
        if workers == 1 or len(first) < 2:
            for batch in read_ahead(chain(first, stream)):
                yield run(batch)
                advance(batch.file_bytes)
            return
        tagger()  # forked workers then share its tables, and none loads them again
        context = multiprocessing.get_context("fork" if sys.platform == "linux" else None)
        pool = ProcessPoolExecutor(workers, context, _follow_parent, (os.getpid(),))
        try:
            pending: deque[tuple[int, Future[T]]] = deque()
            for following in chain(first, stream, [None]):
                if following:
                    pending.append((following.file_bytes, pool.submit(run, following)))
                while len(pending) > (3 * workers if following else 0):
                    done, future = pending.popleft()
                    yield future.result()
                    advance(done)
        finally:
            pool.shutdown(cancel_futures=True)


def _follow_parent(parent: int) -> None:
    """Leave Ctrl-C to the parent, and end if it is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
