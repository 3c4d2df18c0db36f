"""How the library tells whoever listens what it is doing. By itself it prints nothing."""

import logging
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar

log = logging.getLogger("gpu_transit")
log.addHandler(logging.NullHandler())

Advance = Callable[[int], None]
Watcher = Callable[[str, int | None], AbstractContextManager[Advance]]

_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


@contextmanager
def watch(watcher: Watcher) -> Iterator[None]:
    """Hand every stage that starts inside this context to `watcher`, such as a progress bar or a timer."""
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


def stage(name: str, total: int | None = None) -> AbstractContextManager[Advance]:
    """Mark a stretch of work, and give a function to report progress towards `total`.

    Stages may nest. A capitalised name is meant for the user; a lower-case one is a step that every block repeats.
    """
    watcher = _watcher.get()
    return watcher(name, total) if watcher else nullcontext(lambda done: None)


@contextmanager
def quiet() -> Iterator[None]:
    """Hold back the messages of work that is done on the side."""
    before, log.disabled = log.disabled, True
    try:
        yield
    finally:
        log.disabled = before


def counted(number: int, noun: str) -> str:
    """As in "1 edge" and "2,000 edges". The first word is the one that takes the plural."""
    head, space, rest = noun.partition(" ")
    return f"{number:,} {head}{'s' * (number != 1)}{space}{rest}"
