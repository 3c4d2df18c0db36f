"""Messages and progress bars, on standard error."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from gpu_transit.events import Advance, log, watch


class _ToStderr(logging.Handler):
    """Looks up `sys.stderr` for each message, because a live progress bar replaces it."""

    def emit(self, record: logging.LogRecord) -> None:
        print(record.getMessage(), file=sys.stderr)


@contextmanager
def reporting() -> Iterator[None]:
    log.addHandler(_ToStderr())
    log.setLevel(logging.INFO)
    log.propagate = False
    if not sys.stderr.isatty():
        yield
        return

    from rich.console import Console
    from rich.filesize import decimal
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeElapsedColumn

    columns = "{task.description}", BarColumn(), TaskProgressColumn(), "{task.fields[amount]}", TimeElapsedColumn()
    bars = Progress(*columns, console=Console(stderr=True, soft_wrap=True), transient=True, redirect_stdout=False)

    @contextmanager
    def show(name: str, total: int | None) -> Iterator[Advance]:
        if name.islower():  # a step within a block, which only a benchmark wants to know about
            yield lambda done: None
            return
        if name == "Writing" and sys.stdout.isatty():  # rows may be about to land on this terminal
            bars.stop()
        else:
            bars.start()
        task, so_far = bars.add_task(name.removesuffix(" (bytes)"), total=total, amount=""), 0

        def advance(done: int) -> None:
            nonlocal so_far
            so_far += done
            in_bytes = name.endswith(" (bytes)") and total
            bars.update(
                task, completed=so_far, amount=f"{decimal(so_far)} of {decimal(total or 0)}" if in_bytes else ""
            )

        try:
            yield advance
        finally:
            bars.remove_task(task)
            if not bars.tasks:
                bars.stop()

    try:
        with watch(show):
            yield
    finally:
        bars.stop()
