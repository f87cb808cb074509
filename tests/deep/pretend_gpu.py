"""A device that computes on the CPU, but refuses to mix its tensors with the CPU's wherever CUDA would."""

from contextlib import contextmanager

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

DEVICE = torch.device("meta")
TAKE_CPU_NUMBERS = {"add", "sub", "rsub", "mul", "div", "pow", "lt", "le", "gt", "ge", "eq", "ne", "where", "fill"}
TAKE_CPU_NUMBERS |= {"bitwise_and", "bitwise_or"}


class OnDevice(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    def __new__(cls, on_cpu):
        layout = on_cpu.shape, on_cpu.stride(), on_cpu.storage_offset()
        tensor = torch.Tensor._make_wrapper_subclass(cls, *layout, dtype=on_cpu.dtype, device=DEVICE)
        tensor.on_cpu = on_cpu
        return tensor

    def __repr__(self):
        return f"OnDevice({self.on_cpu})"

    @classmethod
    def __torch_dispatch__(cls, *_):
        raise RuntimeError("The pretend GPU is off.")


class _Operators(TorchDispatchMode):
    @classmethod
    def _should_skip_dynamo(cls):
        return False

    def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
        name, kwargs = operator.overloadpacket.__name__, kwargs or {}
        tensors = [each for each in tree_leaves((args, kwargs)) if isinstance(each, torch.Tensor)]
        on_cpu = [each for each in tensors if each.is_cpu]
        is_on_device = len(on_cpu) < len(tensors)
        if is_on_device and on_cpu and not _may_mix(name, args[0], on_cpu):
            raise RuntimeError(f"{operator} expected all tensors to be on the same device.")
        if kwargs.get("device") is not None:
            is_on_device, kwargs = kwargs["device"] == DEVICE, kwargs | {"device": torch.device("cpu")}
        plain_args, plain_kwargs = tree_map_only(OnDevice, lambda each: each.on_cpu, (args, kwargs))
        result = operator(*plain_args, **plain_kwargs)
        if name.endswith("_"):
            return args[0]
        return tree_map_only(torch.Tensor, OnDevice, result) if is_on_device else result


def _may_mix(name, first, on_cpu):
    if name in ("copy_", "index"):
        return name == "copy_" or not first.is_cpu
    writes_to_cpu = name.endswith("_") and first.is_cpu
    return name.removesuffix("_") in TAKE_CPU_NUMBERS and not writes_to_cpu and not any(each.dim() for each in on_cpu)


class _Conversions(TorchFunctionMode):
    """Those that torch does not pass to `_Operators`."""

    def __torch_function__(self, function, types, args=(), kwargs=None):
        kwargs = kwargs or {}
        if function in (torch.tensor, torch.as_tensor) and kwargs.get("device") == DEVICE:
            return function(*args, **kwargs | {"device": None}).to(DEVICE)
        if function is torch.Tensor.tolist or (function is torch.Tensor.numpy and kwargs.get("force")):
            args = (args[0].cpu(),)
        return function(*args, **kwargs)


@contextmanager
def pretend_gpu():
    with _Conversions(), _Operators():
        yield
