"""The device, the back ends that serve it, and work in blocks under its memory budget."""

import os
import re
import shutil
import sysconfig
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from importlib.util import find_spec
from pathlib import Path
from typing import TypeVar

import torch
from torch import Tensor

from gpu_transit.errors import DeviceError, InputError, NotEnoughMemory
from gpu_transit.memory import format_size, free_host_memory, parse_size
from gpu_transit.threads import thread_count

T = TypeVar("T")

_CUDA_CONTEXT_BYTES = 800 * 10**6  # the driver's and the libraries' share, which torch does not count
_CPU_BLOCK_BYTES = 1 << 30  # larger blocks are no faster on a CPU
_SHARES = 3  # a block, the blocks nested in it, and what is cached between blocks


@dataclass(frozen=True)
class Device:
    """Where the tensors live, how many bytes they may take, and which library does each job."""

    torch: torch.device
    memory: int
    reserved: dict[str, int] = field(default_factory=dict, compare=False)
    """The bytes that a graph and its lasting tables take, by what they are for."""
    kernels: str = "Numba"
    tables: str = "Arrow"
    training: str = "scikit-learn"
    scoring: str = "Numba"

    def __str__(self) -> str:
        if self.torch.type == "cuda":
            detail = torch.cuda.get_device_name(self.torch)
        else:
            detail = f"{thread_count()} thread{'s' * (thread_count() > 1)}"
        return (
            f"{self.torch} ({detail}, {format_size(self.memory)}); terms: {self.tables}, "
            f"features: torch + {self.kernels}, training: {self.training}, scoring: {self.scoring}"
        )

    @property
    def _overhead(self) -> int:
        return _CUDA_CONTEXT_BYTES if self.torch.type == "cuda" else 0

    @property
    def block_bytes(self) -> int:
        share = (self.memory - self._overhead - sum(self.reserved.values())) // _SHARES
        return share if self.torch.type == "cuda" else min(share, _CPU_BLOCK_BYTES)

    def needed(self, what: str, held: int, building: int) -> int:
        """The least budget under which `reserve` succeeds."""
        return self._overhead + sum(size for name, size in self.reserved.items() if name != what) + held + building

    def reserve(self, what: str, held: int, building: int) -> None:
        """Set `held` bytes aside for something that takes `building` more while it is built."""
        needed = self.needed(what, held, building)
        if needed > self.memory:
            raise NotEnoughMemory(
                f"{what} needs {format_size(needed)} on {self.torch}, and the budget is {format_size(self.memory)}. "
                "Raise --memory, or use a device with more."
            )
        self.reserved[what] = held

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Make this the current GPU, hold torch's allocator to the budget, and name a lack of memory."""
        try:
            if self.torch.type != "cuda":
                yield
                return
            with torch.cuda.device(self.torch):
                before = torch.cuda.get_per_process_memory_fraction()
                allowed = max(self.memory - self._overhead, 0) / torch.cuda.mem_get_info()[1]
                torch.cuda.set_per_process_memory_fraction(min(allowed, before))
                try:
                    yield
                finally:
                    torch.cuda.set_per_process_memory_fraction(before)
        except (MemoryError, RuntimeError) as error:
            if isinstance(error, NotEnoughMemory) or not _is_out_of_memory(error):
                raise
            raise NotEnoughMemory(
                f"{self.torch} ran out of memory with a budget of {format_size(self.memory)}. "
                "Raise --memory, keep fewer edges with --top, or use a device with more."
            ) from error

    def blocks(self, sizes: Tensor | int, bytes_each: int, run: Callable[[slice], T]) -> Iterator[T]:
        """Call `run` on consecutive slices of some items, as many at a time as the budget allows.

        `sizes` is the number of elements in each item, or the number of items if each is one element.
        A block that runs out of memory is halved and tried again, so `run` must have no side effects.
        With no items, `run` gets one empty slice.
        """
        ends = None if isinstance(sizes, int) else torch.nn.functional.pad(sizes.cumsum(0), (1, 0)).cpu()
        count = sizes if isinstance(sizes, int) else len(sizes)
        start, limit = 0, self.block_bytes // bytes_each
        while True:
            stop = start + limit if ends is None else int(torch.searchsorted(ends, ends[start] + limit, right=True)) - 1
            stop = min(max(stop, start + 1), count)
            try:
                result = run(slice(start, stop))
            except (MemoryError, RuntimeError) as error:
                if stop - start <= 1 or not _is_out_of_memory(error):
                    raise
                limit = (stop - start if ends is None else int(ends[stop] - ends[start])) // 2 - 1
                continue
            yield result
            if (start := stop) == count:
                return


def _is_out_of_memory(error: Exception) -> bool:
    # torch's CPU allocator, Triton and RAPIDS each raise a plain RuntimeError.
    return isinstance(error, MemoryError | torch.OutOfMemoryError) or bool(
        re.search(r"can't allocate memory|out.of.memory", str(error))
    )


def choose_device(name: str = "auto", memory: str | int | None = None) -> Device:
    """The device called `auto`, `cpu`, `cuda` or `cuda:N`, with the best back ends that are installed."""
    match = re.fullmatch(r"auto|cpu|cuda(?::(\d+))?", name.lower())
    if not match:
        raise InputError(f"--device {name} is not a device. Use auto, cpu, cuda or cuda:N.")
    budget = None if memory is None else parse_size(memory)
    if match[0] == "cpu" or (match[0] == "auto" and not torch.cuda.is_available()):
        return Device(torch.device("cpu"), int(free_host_memory() * 0.8) if budget is None else budget)

    found = torch.cuda.device_count() if torch.cuda.is_available() else 0
    if int(match[1] or 0) >= found:
        cause = f"torch finds {found} GPUs" if torch.version.cuda else "this build of torch has no CUDA"
        raise DeviceError(f"--device {name} is not available: {cause}. Use --device cpu, or run `gpu-transit doctor`.")
    gpu = torch.device("cuda", int(match[1]) if match[1] else torch.cuda.current_device())
    free = torch.cuda.mem_get_info(gpu)[0] + torch.cuda.memory_reserved(gpu)
    return Device(
        gpu,
        int(free * 0.9) if budget is None else budget,
        kernels="Triton" if _triton_can_build() else "no kernels",
        tables="cuDF" if find_spec("cudf") else "Arrow",
        training="cuML" if find_spec("cuml") else "scikit-learn",
        scoring="nvForest" if find_spec("nvforest") else "Numba",
    )


def _triton_can_build() -> bool:
    compiler = os.environ.get("CC") or shutil.which("gcc") or shutil.which("clang")
    return bool(find_spec("triton") and compiler and Path(sysconfig.get_path("include"), "Python.h").exists())


def share_of_machine(name: str, memory: str | int | None, number: int, workers: int) -> Device:
    """The device of one of a machine's workers. They take the GPUs in turn, and split what is free on each."""
    gpus = torch.cuda.device_count() if name.lower() in ("auto", "cuda") and torch.cuda.is_available() else 0
    device = choose_device(f"cuda:{number % gpus}" if gpus else name, memory)
    sharing = len(range(number % gpus, workers, gpus)) if gpus else workers
    return replace(device, memory=device.memory // sharing) if memory is None else device
