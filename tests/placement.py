"""A second device for machines that have only one, to catch tensors that are left on the wrong side.

Tensors "on" it are CPU tensors with a mark. As with CUDA, mixing them with unmarked ones is an error,
and so is handing one to NumPy.
"""

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

ELSEWHERE = torch.device("lazy")


def is_marked(value):
    return getattr(value, "elsewhere", False)


class SecondDevice(TorchFunctionMode):
    def __torch_function__(self, function, types, args=(), kwargs=None):
        kwargs, name = dict(kwargs or {}), getattr(function, "__name__", "")
        tensors = [leaf for leaf in tree_leaves((args, kwargs)) if isinstance(leaf, torch.Tensor)]
        marked = any(map(is_marked, tensors))
        if function == torch.Tensor.device.__get__ and marked:
            return ELSEWHERE
        if name == "cpu" or (name == "to" and isinstance(args[1], torch.device)):
            marked = name == "to" and args[1] == ELSEWHERE
            result = args[0] if marked == is_marked(args[0]) else args[0].clone()
        else:
            if marked and name in ("numpy", "__array__"):
                raise TypeError("a tensor on the device was handed to NumPy")
            if marked and not all(is_marked(tensor) or not tensor.dim() for tensor in tensors):
                raise RuntimeError(f"{name} got tensors on two devices")
            if kwargs.get("device") == ELSEWHERE:
                marked, kwargs["device"] = True, "cpu"
            result = function(*args, **kwargs)
        for leaf in tree_leaves(result):
            if isinstance(leaf, torch.Tensor):
                leaf.elsewhere = marked
        return result


def launch_checked(launch):
    """Wrap the interpreter's launch, which has to see plain CPU tensors."""

    def checked(kernel, *args, **kwargs):
        assert all(is_marked(arg) and arg.is_contiguous() for arg in args if isinstance(arg, torch.Tensor))
        with torch._C.DisableTorchFunction():
            return launch(kernel, *args, **kwargs)

    return checked
