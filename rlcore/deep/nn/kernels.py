"""For a tape: the cheapest call that repeats a torch operator, into the same memory and with the same bits."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

import torch
from torch import Tensor

_ATEN = torch.ops.aten
_ZEROS = {"zeros", "new_zeros", "zeros_like"}
# For these, `torch.add` and the like take the operator's own arguments, and parse them half a microsecond faster.
_FUNCTIONS = {
    *("add", "sub", "mul", "div", "neg", "exp", "tanh", "addcmul", "clamp", "minimum"),
    *("bmm", "baddbmm", "sum", "min", "amax", "argmax", "cat", "gather"),
}


def kernel_of(operator: Any, args: Sequence[Any], kwargs: dict[str, Any], made: list[Tensor]) -> Callable[[], object]:
    """`made` are the output tensors of the recorded call."""
    if args and getattr(args[0], "dtype", None) == torch.float32:
        operator, args = _without_plain_numbers(operator, args)
    name = operator.overloadpacket.__name__
    if operator._schema.is_mutable:
        return partial(operator.op, *args, **kwargs)
    if name in _ZEROS:
        return made[0].zero_
    if name == "clone":
        return partial(made[0].copy_, args[0])
    if writer := _writing_form(operator):
        if name in _FUNCTIONS:
            return partial(getattr(torch, name), *args, **kwargs, out=made[0] if len(made) == 1 else made)
        outs = [each.name for each in writer._schema.arguments if each.is_out]
        return partial(writer.op, *args, **kwargs, **dict(zip(outs, made, strict=True)))
    if len(made) != 1:
        raise TypeError(f"{operator} cannot be taped. Read numbers from the function's result, not inside it.")
    return lambda: made[0].copy_(operator(*args, **kwargs))


def _without_plain_numbers(operator: Any, args: Sequence[Any]) -> tuple[Any, list[Any]]:
    """Convert Python numbers to tensors once. Torch would at every call, which costs more than the arithmetic."""
    tensor = args[0].new_tensor
    if operator is _ATEN.rsub.Scalar and len(args) == 2:  # it has no factor
        return _ATEN.sub.Tensor, [tensor(args[1]), args[0]]
    operator = {_ATEN.mul.Scalar: _ATEN.mul.Tensor, _ATEN.div.Scalar: _ATEN.div.Tensor}.get(operator, operator)
    return operator, [
        tensor(each) if isinstance(each, int | float) and str(declared.type) == "Tensor" else each
        for each, declared in zip(args, operator._schema.arguments, strict=False)
    ]


@cache
def _writing_form(operator: Any) -> Any:
    """The overload with the same arguments and an `out`, if torch has one."""

    def inputs(overload: Any) -> list[str]:
        return [f"{each.type} {each.name}" for each in overload._schema.arguments if not each.is_out]

    overloads = [getattr(operator.overloadpacket, name) for name in operator.overloadpacket.overloads()]
    return next((each for each in overloads if each._schema.is_mutable and inputs(each) == inputs(operator)), None)
