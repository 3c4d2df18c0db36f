"""Two pretend GPUs, for machines that have none. A tensor "on" one is a CPU tensor whose storage is marked.

They fail where CUDA would: on tensors of two devices in one operation, on a tensor that is handed to NumPy, on a
kernel that is launched while another GPU is current, and on memory beyond the card's or the allocator's cap.
"""

import threading
import weakref
from contextlib import contextmanager

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

from gpu_transit.compute.gpu_memory import ALLOCATOR_SLACK
from gpu_transit.lexicon.wordnet import wordnet_on
from gpu_transit.models.student import student_on
from gpu_transit.scoring.default import network
from gpu_transit.scoring.default.senses import senses_on

CPU = torch.device("cpu")
_ACROSS_DEVICES = {"__set__", "_has_compatible_shallow_copy_type"}  # how a module moves its parameters
_SORTING = {"sort", "argsort", "unique", "topk", "isin"}
_SORTING_BYTES = 24  # for each element, beside the results: the positions, and a second buffer for keys and positions


def forget_lasting_tables():
    """Those that stay on a device from one run to the next."""
    for cached in (wordnet_on, senses_on, student_on, network._tensors):
        cached.cache_clear()


class Card:
    def __init__(self, index):
        self.device = torch.device("cuda", index)
        self.total, self.fraction = 80 * 10**9, 1.0
        self.live = self.peak = 0

    def hold(self, storage, scratch):
        """The worst is assumed of the allocator: it wastes all that the budget leaves for its rounding."""
        size = storage.nbytes()
        if self.live + size + scratch + ALLOCATOR_SLACK > self.total * self.fraction + 1:
            raise torch.OutOfMemoryError(f"CUDA out of memory. Tried to allocate {size + scratch} beside {self.live}.")
        self.live += size
        self.peak = max(self.peak, self.live + scratch)
        storage.card = self
        weakref.finalize(storage, self._free, size)

    def _free(self, size):
        self.live -= size


def _storage(tensor):
    with torch._C.DisableTorchFunction():
        if tensor.layout == torch.sparse_coo:
            return tensor._values().untyped_storage()
        return (tensor if tensor.layout == torch.strided else tensor.values()).untyped_storage()


def card_of(tensor):
    return getattr(_storage(tensor), "card", None)


class PretendGpus(TorchFunctionMode):
    def __init__(self):
        super().__init__()
        self.cards, self.allocator = [Card(0), Card(1)], "native"
        self._thread = threading.local()

    def current(self):
        return getattr(self._thread, "current", 0)

    def card(self, name=None):
        """None for the host."""
        if isinstance(name, int):
            return self.cards[name]
        device = torch.device(name or "cuda")
        if device.type != "cuda":
            return None
        return self.cards[self.current() if device.index is None else device.index]

    def __torch_function__(self, function, types, args=(), kwargs=None):
        kwargs, name = dict(kwargs or {}), getattr(function, "__name__", "")
        tensors = [leaf for leaf in tree_leaves((args, kwargs)) if isinstance(leaf, torch.Tensor)]
        card = next(filter(None, map(card_of, tensors)), None)
        if card and name == "__get__":
            answers = {"device": card.device, "is_cuda": True, "is_cpu": False}
            if function.__self__.__name__ in answers:
                return answers[function.__self__.__name__]
        if card and name in ("numpy", "__array__"):
            raise TypeError("a tensor on a GPU was handed to NumPy")

        if name == "cpu" or (name == "to" and len(args) > 1 and isinstance(args[1], torch.device | str)):
            target = None if name == "cpu" else self.card(args[1])
            result = args[0].to(CPU, *args[2:], **kwargs, copy=target is not card)
            card = target
        elif name in _ACROSS_DEVICES:
            return function(*args, **kwargs)
        else:
            if card and any(card_of(tensor) is not card and tensor.dim() for tensor in tensors):
                raise RuntimeError(f"{name} got tensors on two devices")
            if kwargs.get("device") is not None and (card := self.card(kwargs["device"])):
                kwargs["device"] = CPU
            result = function(*args, **kwargs)

        scratch = _SORTING_BYTES * tensors[0].numel() if name in _SORTING else 0
        for leaf in tree_leaves(result):
            if card and isinstance(leaf, torch.Tensor) and not card_of(leaf):
                card.hold(_storage(leaf), scratch)
        return result

    @contextmanager
    def installed(self, monkeypatch):
        """In this thread and in those that it starts."""
        for name, function in self._cuda_functions().items():
            monkeypatch.setattr(torch.cuda, name, function)
        run = threading.Thread.run

        def run_beside_us(thread):
            with self:
                run(thread)

        monkeypatch.setattr(threading.Thread, "run", run_beside_us)
        with self:
            yield self

    def checking_launches(self, launch):
        """Wrap the launch of Triton's interpreter, which has to see plain CPU tensors."""

        def checked(kernel, *args, **kwargs):
            tensors = [arg for arg in args if isinstance(arg, torch.Tensor)]
            assert all(card_of(tensor) is self.card() and tensor.is_contiguous() for tensor in tensors)
            with torch._C.DisableTorchFunction():
                return launch(kernel, *args, **kwargs)

        return checked

    @contextmanager
    def _made_current(self, name):
        before, self._thread.current = self.current(), self.card(name).device.index
        try:
            yield
        finally:
            self._thread.current = before

    def _cuda_functions(self):
        def counted(name):
            if self.allocator != "native":
                raise RuntimeError("CUDAPluggableAllocator does not yet support this")
            return self.card(name)

        return {
            "is_available": lambda: True,
            "is_initialized": lambda: True,
            "device_count": lambda: len(self.cards),
            "current_device": self.current,
            "device": self._made_current,
            "get_device_name": lambda name: "Pretend",
            "synchronize": lambda name=None: None,
            "empty_cache": lambda: None,
            "get_allocator_backend": lambda: self.allocator,
            "mem_get_info": lambda name: (self.card(name).total - self.card(name).live, self.card(name).total),
            "memory_stats": lambda name: {"active_bytes.all.current": counted(name).live},
            "memory_reserved": lambda name: counted(name).live,
            "max_memory_reserved": lambda name: counted(name).peak,
            "get_per_process_memory_fraction": lambda name: counted(name).fraction,
            "set_per_process_memory_fraction": lambda fraction, name: setattr(counted(name), "fraction", fraction),
        }
