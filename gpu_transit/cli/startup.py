"""Shortcuts that are safe in a process of our own, and that a library must not take in its user's."""

import gc
import os
import sys


def tune_process() -> None:
    # The imports make a million lasting objects and the work makes no cycles, so collecting is pure cost.
    gc.disable()
    # The reading threads need the GIL for moments, and would wait 5 ms each time while torch is imported.
    sys.setswitchinterval(1e-4)
    # Idle OpenMP threads would spin on the cores that the next kernel's threads need.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    # Huge pages for large tensors: blocks come and go, and would fault on every 4 kB.
    os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")


def import_nltk_alone() -> None:
    """NLTK spends a second importing SciPy and scikit-learn if it finds them, for parts that are not used here."""
    hidden = [name for name in ("scipy", "sklearn") if name not in sys.modules]
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    try:
        import nltk  # noqa: F401
    finally:
        for name in hidden:
            del sys.modules[name]
