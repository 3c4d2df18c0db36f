"""The device, the back ends that serve it, and work in blocks under its memory budget."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field
from typing import TypeVar

import torch
from torch import Tensor

from gpu_transit.compute import gpu_memory
from gpu_transit.errors import NotEnoughMemory
from gpu_transit.events import log
from gpu_transit.memory import format_size
from gpu_transit.threads import all_cores, parallel_map, thread_count
from gpu_transit.wording import counted

T = TypeVar("T")
DType = torch.dtype  # inside `Device`, torch is a field

_CORE_BLOCK_BYTES = 1 << 28  # for each core; larger blocks are no faster
_FILLED_ROWS = 1 << 15  # under what torch would spread over threads, and within the cache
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
    fallback: "Device | None" = field(default=None, compare=False)
    """Where work goes that does not fit here, if the user left the choice to us."""
    resident: int = field(default=0, compare=False)
    """The bytes that a loaded graph already has here."""

    def __str__(self) -> str:
        detail = torch.cuda.get_device_name(self.torch) if self.is_gpu else counted(thread_count(), "thread")
        return (
            f"{self.torch} ({detail}, {format_size(self.memory)}); terms: {self.tables}, "
            f"features: torch + {self.kernels}, training: {self.training}, scoring: {self.scoring}"
        )

    @property
    def _overhead(self) -> int:
        return self.if_gpu(gpu_memory.CONTEXT_BYTES + gpu_memory.ALLOCATOR_SLACK)

    @property
    def is_gpu(self) -> bool:
        return self.torch.type != "cpu"

    @property
    def spare_bytes(self) -> int:
        return self.memory - self._overhead - sum(self.reserved.values())

    @property
    def cache_bytes(self) -> int:
        """What may be kept between blocks."""
        return self.spare_bytes // _SHARES

    @property
    def block_bytes(self) -> int:
        """What one block may take. Threads that run blocks side by side divide the memory as they do the cores."""
        if self.is_gpu:
            return self.cache_bytes
        return min(self.cache_bytes // all_cores(), _CORE_BLOCK_BYTES) * thread_count()

    def if_gpu(self, size: int) -> int:
        """The cost of tables that do not grow with the input. On a CPU they come on top, as the libraries do."""
        return size if self.is_gpu else 0

    def needed(self, what: str, held: int, building: int) -> int:
        """The least budget under which `reserve` succeeds."""
        return self._overhead + sum((self.reserved | {what: held}).values()) + building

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
    def reserving(self, what: str, held: int, building: int) -> Iterator[None]:
        """The same, for something that the graph outlives."""
        self.reserve(what, held, building)
        try:
            yield
        finally:
            self.reserved.pop(what, None)

    def run_or_fall_back(self, run: Callable[["Device"], T]) -> T:
        """`run` on this device or, if there is too little memory and a fallback, on that. The user is told."""
        try:
            return run(self)
        except NotEnoughMemory as error:
            if not self.fallback:
                raise
            log.warning(f"{str(error).partition('. Raise')[0]}. So the run goes to {self.fallback}.")
        return run(self.fallback)  # outside the handler, whose traceback keeps the first attempt's tensors alive

    def made_current(self) -> AbstractContextManager[object]:
        """RAPIDS works on the thread's current GPU, wherever its input is."""
        return torch.cuda.device(self.torch) if self.is_gpu else nullcontext()

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Make this the current GPU, hold torch's allocator to the budget, and name a lack of memory."""
        try:
            if not self.is_gpu:
                yield
                return
            allowed = self.memory - gpu_memory.CONTEXT_BYTES - self.resident
            with self.made_current(), gpu_memory.capped(self.torch, allowed):
                yield
        except (MemoryError, RuntimeError) as error:
            if isinstance(error, NotEnoughMemory) or not _is_out_of_memory(error):
                raise
            raise NotEnoughMemory(
                f"{self.torch} ran out of memory with a budget of {format_size(self.memory)}. "
                "Raise --memory, or use a device with more."
            ) from error

    def blocks(self, sizes: Tensor | int, bytes_each: int, run: Callable[[slice], T]) -> Iterator[T]:
        """Call `run` on consecutive slices of some items, as many at a time as the budget allows.

        `sizes` is the number of elements in each item, or the number of items if each is one element.
        A block that runs out of memory is halved and tried again, so `run` must have no side effects.
        With no items, `run` gets one empty slice.
        """
        if isinstance(sizes, int):
            ends: Sequence[int] = range(sizes + 1)
        else:
            ends = torch.nn.functional.pad(sizes.cumsum(0), (1, 0)).cpu().numpy()  # type: ignore[assignment]
        count = len(ends) - 1
        start = 0
        limit = self.block_bytes // bytes_each
        while True:
            fitting = bisect_right(ends, ends[start] + limit) - 1
            stop = min(max(fitting, start + 1), count)
            try:
                result = run(slice(start, stop))
            except (MemoryError, RuntimeError) as error:
                if stop - start <= 1 or not _is_out_of_memory(error):
                    raise
                limit = (ends[stop] - ends[start]) // 2 - 1
                continue
            yield result
            if stop == count:
                return
            start = stop

    def filled(self, shape: tuple[int, int], dtype: DType, columns: Callable[[slice], list[Tensor]]) -> Tensor:
        """A table, from the `columns` of any slice of its rows. On a CPU the steps to a slice stay in the cache."""
        table = torch.empty(shape, dtype=dtype, device=self.torch)
        step = len(table) // 8 + _FILLED_ROWS if self.is_gpu else _FILLED_ROWS

        def fill(start: int) -> None:
            some = slice(start, start + step)
            for number, column in enumerate(columns(some)):
                table[some, number] = column

        if self.is_gpu:
            for start in range(0, len(table), step):
                fill(start)
        else:
            parallel_map(fill, range(0, len(table), step))
        return table


def _is_out_of_memory(error: Exception) -> bool:
    # torch's CPU allocator, Triton and RAPIDS each raise a plain RuntimeError.
    return isinstance(error, MemoryError | torch.OutOfMemoryError) or bool(
        re.search(r"can't allocate memory|out.of.memory", str(error))
    )


def hold_torch_to_this_thread() -> None:
    """In a thread of a pool, give torch that thread's part of the cores. It lasts as long as the thread."""
    if thread_count() < all_cores() and torch.get_num_threads() > thread_count():
        torch.set_num_threads(thread_count())


@contextmanager
def keeping_torch_threads() -> Iterator[None]:
    """Goes around such a pool, since torch also gives its latest setting to threads that start later."""
    before = torch.get_num_threads()
    try:
        yield
    finally:
        torch.set_num_threads(before)
