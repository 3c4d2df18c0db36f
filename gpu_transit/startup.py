"""Every trick that makes a run start or end sooner, or tunes its process. No result depends on any of them.

The other half is a convention: a task starts to read its taxonomy, on other threads, before it imports torch.
"""

import ctypes
import gc
import os
import platform
import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache
from importlib.abc import MetaPathFinder
from importlib.util import find_spec
from typing import TYPE_CHECKING, NoReturn

if TYPE_CHECKING:
    from gpu_transit.compute.device import Device

_M_MMAP_THRESHOLD = -3
_BLOCKS_IN_A_BUDGET = 256


# Safe in a process of our own. A library must not do these to its user's.


def tune_process() -> None:
    # The imports make a million lasting objects and the work makes no cycles, so collecting is pure cost.
    gc.disable()
    # The reading threads need the GIL for moments, and would wait 5 ms each time while torch is imported.
    sys.setswitchinterval(1e-4)
    # Idle OpenMP threads would spin on the cores that the next kernel's threads need.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    # Huge pages for large tensors: blocks come and go, and would fault on every 4 kB.
    os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")


def give_memory_back(budget: int) -> None:
    """glibc keeps freed blocks of up to 32 MiB for later, which is quick, but would outgrow a small budget."""
    size = max(budget // _BLOCKS_IN_A_BUDGET, 1 << 20)
    if size < 1 << 25 and platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_MMAP_THRESHOLD, size)


def exit_at_once(status: int) -> NoReturn:
    """Once every file is closed. Tearing torch down would take half a second."""
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)


def without_pandas(options: Mapping[str, object]) -> AbstractContextManager[None]:
    """Arrow and scikit-learn import pandas if they find it, only to see whether they were given a data frame."""
    may_need_it = find_spec("cudf") or find_spec("cuml") or any(map(options.get, ("judge", "scheduler", "workers")))
    may_import_transformers = "encoder" in options  # which cannot bear a module that is hidden
    return nullcontext() if may_need_it or may_import_transformers else _hidden("pandas")


def import_nltk_alone() -> None:
    """NLTK spends a second importing SciPy and scikit-learn if it finds them, for parts that are not used here."""
    with _hidden("scipy", "sklearn"):
        import nltk  # noqa: F401


@contextmanager
def _hidden(*packages: str) -> Iterator[None]:
    """Those of the packages that are not yet imported cannot be."""

    class Refusal(MetaPathFinder):
        def find_spec(self, name: str, *_: object, **__: object) -> None:
            if name in packages:
                raise ModuleNotFoundError(f"No module named {name!r}", name=name)

    refusal = Refusal()
    sys.meta_path.insert(0, refusal)
    try:
        yield
    finally:
        sys.meta_path.remove(refusal)


# Safe anywhere: work that would be done later is done now, on another thread.


def start_cuda_early(device_name: str) -> None:
    """Have the driver set a GPU up while torch is imported. Any failure is left for torch to meet, and to name."""
    from gpu_transit.threads import in_background

    match = re.fullmatch(r"auto|cuda(?::(\d{1,4}))?", device_name.lower())
    if match and "torch" not in sys.modules:
        in_background(lambda: _retain_context(int(match[1] or 0)))


def _retain_context(index: int) -> None:
    driver = ctypes.CDLL("libcuda.so.1")
    gpu = ctypes.c_int()
    context = ctypes.c_void_p()
    if driver.cuInit(0) == 0 and driver.cuDeviceGet(ctypes.byref(gpu), index) == 0:
        driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), gpu)


@contextmanager
def warming_up(device: "Device", will_train: bool) -> Iterator[None]:
    """Import and load what scoring needs, while a large graph is read and built inside this context."""
    from gpu_transit.threads import in_background

    warming = in_background(lambda: _warm_up(device, will_train))
    try:
        yield
    finally:
        warming.exception()  # waits; what failed there fails again where it is needed, and is told then


def _warm_up(device: "Device", will_train: bool) -> None:
    from gpu_transit.models.training import regressor

    if will_train:
        regressor(device.training, seed=0)  # which imports the library
    if device.scoring == "nvForest":
        import nvforest  # noqa: F401
    if device.kernels != "no kernels":
        _load_kernels(device)


@cache
def _load_kernels(device: "Device") -> None:
    """Numba's and Triton's first call sets the compiler up, even when the code is cached."""
    import torch

    from gpu_transit.compute.primitives import LEAST_COMPILED, Space, mean_similarities
    from gpu_transit.compute.rows import Rows

    size = max(LEAST_COMPILED, 1)
    numbers = torch.arange(size, dtype=torch.int32, device=device.torch)
    diagonal = Rows.from_sorted(numbers, numbers, size, size)
    space = Space(diagonal, numbers, diagonal, numbers)
    mean_similarities(device, (space, space), numbers[:1], diagonal, numbers[:1])
