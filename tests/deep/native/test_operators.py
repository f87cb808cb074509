"""Every operator of the engine against eager torch, forward and backward, over sizes, layouts and broadcasting."""

import inspect
from functools import partial
from math import inf, nan

import numpy as np
import pytest
import torch
from torch.nn import functional
from torch.utils._python_dispatch import TorchDispatchMode

from rlcore.deep.native.operators import COMPOSITE, ELEMENTWISE
from rlcore.deep.nn.optimiser import adam_step
from tests.deep.native import replaying
from tests.deep.native.replaying import Draw, Holder, assert_same, check, natively

TRIALS = 8
SUMS = 2e-4  # the tolerance where hundreds of terms are added in another order

SMOOTH = {
    "add": lambda a, b: a + b,
    "add a multiple": lambda a, b: torch.add(a, b, alpha=0.3) + 2,
    "sub": lambda a, b: a - b,
    "sub a multiple": lambda a, b: torch.sub(a, b, alpha=3),
    "rsub": lambda a: 1.5 - a,
    "mul": lambda a, b: a * b * 3,
    "div": lambda a, b: a / (b.abs() + 0.5) / 4,
    "neg": lambda a: -a,
    "reciprocal": lambda a: 2 / (a.abs() + 0.5),
    "addcmul": lambda a, b, c: torch.addcmul(a, b, c),
    "addcmul a multiple": lambda a, b, c: torch.addcmul(a, b, c, value=-0.5),
    "lerp": lambda a, b: torch.lerp(a, b, 0.25) + torch.lerp(a, b, 0.75),
    "lerp by a tensor": lambda a, b, c: torch.lerp(a.detach(), b.detach(), c.detach()),
    "sqrt": lambda a: (a.abs() + 0.1).sqrt(),
    "exp": lambda a: a.exp(),
    "expm1": lambda a: a.expm1(),
    "log": lambda a: (a.abs() + 0.01).log(),
    "tanh": lambda a: (3 * a).tanh(),
    "erfinv": lambda a: a.detach().clamp(-0.999, 0.999).erfinv(),
    "pow": lambda a: a**2 + a**1 + a**0,
    "pow of tensors": lambda a, b: (a.detach().abs() + 0.1) ** b.detach().abs(),
    "softplus": lambda a: functional.softplus(15 * a),
    "softplus, sharper": lambda a: functional.softplus(a, beta=5),
    "clone": lambda a: a.clone(),
    "contiguous": lambda a: a.clone(memory_format=torch.contiguous_format).view(-1),
    "like": lambda a: a * torch.full_like(a, 2.5) + torch.ones_like(a) + torch.zeros_like(a),
}
PIECEWISE = {  # these get ties, and values at their corners
    "abs": lambda a: a.abs(),
    "sgn": lambda a: a.detach().sgn(),
    "floor": lambda a: a.floor(),
    "relu": lambda a: a.relu(),
    "relu in place": lambda a: (a * 2).relu_(),
    "maximum": lambda a, b: torch.maximum(a, b),
    "minimum": lambda a, b: torch.minimum(a, b),
    "clamp": lambda a: a.clamp(-0.5, 1),
    "clamp one side": lambda a: a.clamp(min=0.5) + a.clamp(max=-0.5),
    "clamp by tensors": lambda a, b: a.clamp(-b.detach().abs() - 0.5, b.detach().abs()),
    "where": lambda a, b, c: torch.where(a > 0, b, c),
    "where with numbers": lambda a, b: torch.where(a > 0, b, -1.0) + torch.where(a < 0, 2.0, 3.0),
    "masked_fill": lambda a, b: (a + b).masked_fill(b < 0, 7.0),
    "lt": lambda a, b: a < b,
    "le": lambda a, b: a <= b,
    "gt": lambda a, b: a > b,
    "ge": lambda a, b: a >= b,
    "eq": lambda a, b: a == b,
    "ne": lambda a, b: a != b,
    "isnan": lambda a: a.isnan(),
    "nan_to_num": lambda a: a.detach().nan_to_num(),
    "logical_and": lambda a, b: torch.logical_and(a > 0, b),
    "logical_or": lambda a, b: torch.logical_or(a > 0, b),
    "logical_not": lambda a: torch.logical_not(a),
    "bitwise": lambda a, b: ((a > 0) & (b > 0)) | ~(a <= b),
    "booleans as numbers": lambda a, b: (a > 0) * b + (b > 0).float(),
}
INTEGERS = {
    "conversion": lambda a: (3 * a).long(),
    "integer arithmetic": lambda a, b: ((3 * a).long() * 2 - (b > 0).long() + 1).clamp(-2, 4).abs(),
    "integer division": lambda a: (3 * a).long() / 2,
    "count": lambda a: (a > 0).sum(),
}
CASES = {}


def case(function):
    CASES[function.__name__] = function


def _arity(function):
    return len(inspect.signature(function).parameters)


def _elementwise(function, has_ties, draw):
    shape = draw.shape()
    shapes = [shape, *(draw.broadcasting_to(shape) for _ in range(_arity(function) - 1))]
    values = [draw.random.normal(size=each) for each in shapes][:: draw.one_of(1, -1)]
    tensors = [draw.laid_out(np.round(2 * each) / 2 if has_ties else each) for each in values]
    check(draw, function, *tensors, tolerance=SUMS if len(set(map(tuple, shapes))) > 1 else 1e-5)


CASES |= {name: partial(_elementwise, function, False) for name, function in (SMOOTH | INTEGERS).items()}
CASES |= {name: partial(_elementwise, function, True) for name, function in PIECEWISE.items()}


def _reduction(name, draw):
    shape = draw.shape(1, 2, 2, 3)
    over = draw.one_of((), (draw.axis(shape),), (draw.axes(shape),), (draw.axes(shape), True))
    check(draw, lambda x: getattr(x, name)(*over), draw.normal(shape), tolerance=SUMS)


CASES |= {name: partial(_reduction, name) for name in ("sum", "mean", "amax", "amin")}


@case
def dot(draw):
    size = draw.one_of(draw.size(), 4700)
    check(draw, torch.dot, draw.normal([size]), draw.normal([size]), tolerance=SUMS)


@case
def argmax(draw):
    """Of equal values, the first."""
    shape = draw.shape(1, 2, 2, 3)
    axis, keeps = draw.axis(shape), draw.one_of(True, False)
    check(draw, lambda x: x.argmax(axis, keeps), draw.integers(shape, 6))


def _softmax(name, draw):
    shape = draw.shape(1, 2, 2, 3)
    axis, shift = draw.axis(shape), draw.one_of(0, 200, -200)
    check(draw, lambda x: getattr(3 * x + shift, name)(axis), draw.normal(shape), tolerance=SUMS)


CASES |= {name: partial(_softmax, name) for name in ("softmax", "log_softmax")}


def _loss(function, draw):
    shape, reduction = draw.shape(1, 2), draw.one_of("none", "mean", "sum")
    check(draw, partial(function, reduction=reduction), draw.normal(shape), draw.normal(shape), tolerance=SUMS)


CASES["mse_loss"] = partial(_loss, functional.mse_loss)
CASES["huber_loss"] = partial(_loss, functional.huber_loss)
CASES["huber_loss, narrower"] = partial(_loss, partial(functional.huber_loss, delta=0.4))


@case
def mm(draw):
    rows, depth, columns = draw.size(), draw.size(), draw.size()
    check(draw, torch.mm, draw.normal([rows, depth]), draw.normal([depth, columns]), tolerance=SUMS)


@case
def addmm(draw):
    rows, depth, columns = draw.size(), draw.size(), draw.size()
    shapes = draw.broadcasting_to([rows, columns]), [rows, depth], [depth, columns]
    activation = draw.one_of(torch.relu_, torch.tanh_, torch.clone)
    check(draw, lambda *inputs: activation(torch.addmm(*inputs)), *map(draw.normal, shapes), tolerance=SUMS)


@case
def relu_of_a_product_that_is_read_twice(draw):
    def function(a, b):
        product = a @ b
        return product * 2 + product.relu_()

    check(draw, function, draw.normal([size := draw.size(), 5]), draw.normal([5, size]), gradients=False)


@case
def new_tensors(draw):
    shape = draw.shape(1, 2, 3)

    def function(x):
        filled = torch.zeros(shape) + torch.ones(shape) + torch.full(shape, 0.5) + x.new_zeros(shape)
        return x * filled + torch.arange(shape[-1]) + torch.scalar_tensor(3.0) + torch.tensor([0.25])

    check(draw, function, draw.normal(shape))


@case
def writing_in_place(draw):
    shape = draw.shape(1, 2, 3)
    part = tuple(draw.one_of(slice(None), slice(1, None), slice(None, None, 2), 0) for _ in shape)
    change = draw.one_of(
        lambda x, y: x.copy_(y),
        lambda x, y: x.copy_(y > 0),
        lambda x, y: x.fill_(2.0).add_(y),
        lambda x, y: x.mul_(y).sub_(1).clamp_(min=-1),
        lambda x, y: x.lerp_(y, 0.1),
        lambda x, y: x.addcmul_(y, y),
    )

    def function(x, y):
        change((x := x.clone())[part], y)
        x[..., -1].zero_()
        x[0].fill_(4.0) if len(x) > 2 else x.copy_(x * 2)
        return x

    other = draw.normal(draw.broadcasting_to(torch.empty(shape)[part].shape))
    check(draw, function, draw.normal(shape), other, gradients=False)


@case
def cat(draw):
    shape = draw.shape(1, 2, 3)
    axis, parts = draw.axis(shape), []
    for _ in range(draw.one_of(1, 2, 4)):
        shape[axis] = draw.size()
        parts.append(draw.normal(shape))
    check(draw, lambda *parts: torch.cat(parts, axis), *parts)


@case
def stack(draw):
    shape = draw.shape(0, 1, 2)
    axis = draw.axis([1, *shape])
    check(draw, lambda *parts: torch.stack(parts, axis), *(draw.normal(shape) for _ in range(3)))


@case
def select_and_slice(draw):
    shape = draw.shape(2, 3)
    first, step = int(draw.random.integers(shape[0])), draw.one_of(1, 2, 3)
    check(draw, lambda x: x[first::step, ..., -1] * 2, draw.normal(shape))


@case
def views(draw):
    function = draw.one_of(
        lambda x: x.transpose(0, -1).reshape(-1) * 2,
        lambda x: x[None].expand(3, *x.shape).square(),
        lambda x: sum(x.unbind(0)[:3]),
        lambda x: x.chunk(2, -1)[-1].exp(),
    )
    check(draw, function, draw.normal(draw.shape(2, 3)))


def _places(draw):
    """A tensor's shape, an axis, and indices along it."""
    shape = draw.shape(1, 2, 2, 3)
    axis, others = draw.axis(shape), list(shape)
    others[axis] = draw.one_of(1, 3, 20)
    return shape, axis, draw.integers(others, shape[axis])


@case
def gather(draw):
    shape, axis, indices = _places(draw)
    check(draw, lambda x, at: x.gather(axis, at.long()), draw.normal(shape), indices)


def _scatter_add(name, draw):
    shape, axis, indices = _places(draw)
    tensors = draw.normal(shape), indices, draw.normal(indices.shape)
    check(draw, lambda x, at, source: getattr(x.clone(), name)(axis, at.long(), source), *tensors)


def _index_add(name, draw):
    shape, axis, places = _places(draw)
    tensors = draw.normal(shape), draw.integers([places.shape[axis]], shape[axis]), draw.normal(places.shape)
    check(draw, lambda x, at, source: getattr(x.clone(), name)(axis, at.long(), source), *tensors)


CASES |= {name: partial(_scatter_add, name) for name in ("scatter_add", "scatter_add_")}
CASES |= {name: partial(_index_add, name) for name in ("index_add", "index_add_")}


@case
def index_select(draw):
    shape = draw.shape(1, 2, 2, 3)
    axis = draw.axis(shape)
    indices = draw.integers([draw.size()], shape[axis])
    check(draw, lambda x, at: x.index_select(axis, at.long()), draw.normal(shape), indices, tolerance=SUMS)


@case
def index(draw):
    shape = draw.shape(1, 2, 2, 3)
    indices = draw.integers(draw.one_of([1], [draw.size()], [9, 3]), shape[0])
    check(draw, lambda x, at: x[at.long()], draw.normal(shape), indices, gradients=False)


@case
def embedding(draw):
    shape = draw.shape(2)
    tensors = draw.normal(shape), draw.integers([draw.size()], shape[0])
    check(draw, lambda weight, at: functional.embedding(at.long(), weight), *tensors, tolerance=SUMS)


@case
def convolution(draw):
    channels, filters, kernel, padding = draw.one_of(1, 3), draw.one_of(1, 2, 8), draw.one_of(1, 3), draw.one_of(0, 1)
    images = draw.normal([draw.one_of(1, 2, 9, 17), channels, draw.one_of(3, 4, 10), draw.one_of(3, 5)])
    tensors = images, draw.normal([filters, channels, kernel, kernel]).contiguous(), draw.normal([filters])

    def function(images, weight, bias):
        return functional.conv2d(images.detach(), weight, bias, 1, padding).relu_().flatten(1)

    check(draw, function, *tensors, tolerance=SUMS)


@case
def transposed_convolution(draw):
    channels, padding = draw.one_of(1, 3), draw.one_of(0, 1)
    tensors = draw.normal([draw.one_of(1, 9), channels, 4, 5]), draw.normal([channels, draw.one_of(1, 8), 3, 2])
    check(draw, partial(functional.conv_transpose2d, padding=padding), *tensors, gradients=False, tolerance=SUMS)


@pytest.mark.parametrize("name", CASES)
def test_values_and_gradients_are_those_of_torch(name):
    for trial in range(TRIALS):
        CASES[name](Draw(trial, *name.encode()))


def test_every_operator_has_a_case(monkeypatch):
    called = set()

    class Listing(TorchDispatchMode):
        def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
            called.add(operator.overloadpacket.__name__)
            return operator(*args, **kwargs or {})

        @classmethod
        def _should_skip_dynamo(cls):
            return False

    def listed(function, module):
        with Listing():
            return {name: each.numpy(force=True) for name, each in function(module).items()}

    monkeypatch.setattr(replaying, "natively", listed)
    for name, run_case in CASES.items():
        for trial in range(2):
            run_case(Draw(trial, *name.encode()))
    assert {*ELEMENTWISE} - {name.removesuffix("_") for name in called} == set()
    assert {*COMPOSITE} - called == set()


EXTREMES = torch.tensor([-inf, -1e30, -100, -1, -0.0, 0, 0.5, 1, 100, 1e30, inf, nan])
AT_EXTREMES = {name: SMOOTH[name] for name in ("add", "sub", "mul", "neg", "exp", "expm1", "tanh", "softplus")}
AT_EXTREMES |= {name: function for name, function in PIECEWISE.items() if name != "clamp by tensors"}
AT_EXTREMES |= {"div": lambda a, b: a / b, "log": lambda a: a.log(), "sqrt": lambda a: a.sqrt()}


@pytest.mark.parametrize("name", AT_EXTREMES)
def test_infinities_and_nans_spread_as_in_torch(name):
    function = AT_EXTREMES[name]
    tensors = torch.meshgrid([EXTREMES] * _arity(function), indexing="ij")
    check(Draw(0), function, *tensors, gradients=False)


@pytest.mark.parametrize("name", ["sum", "mean", "amax", "amin", "softmax", "log_softmax"])
@pytest.mark.parametrize("extreme", [-inf, inf, nan])
def test_one_extreme_anywhere_in_a_row_has_the_effect_that_it_has_in_torch(name, extreme):
    draw = Draw(0)
    for size in (2, 9, 67):
        rows = draw.normal([size, size]).contiguous().fill_diagonal_(extreme)
        for axis in (0, 1):
            check(draw, lambda x, axis=axis: getattr(x, name)(axis), rows, gradients=False)


@pytest.mark.parametrize("excluded", [-inf, -1e9])
def test_a_masked_action_is_never_the_best_and_gets_no_gradient(excluded):
    draw = Draw(0)
    values, mask = draw.normal([33, 5]), draw.integers([33, 5], 2)
    mask[:, 3] = 0
    for name in ("argmax", "amax", "softmax"):
        check(draw, lambda x, mask, name=name: getattr(x.masked_fill(mask > 0, excluded), name)(-1), values, mask)


@pytest.mark.parametrize(
    ("name", "inputs"),
    [
        ("exp", np.linspace(-86, 88, 5001)),
        ("expm1", np.outer([-1, 1], np.geomspace(1e-20, 80, 2000))),
        ("log", np.hstack([np.geomspace(1e-37, 1e38, 3000), np.linspace(0.5, 2, 2000)])),
        ("tanh", np.outer([-1, 1], np.geomspace(1e-20, 30, 2000))),
        ("erfinv", np.outer([-1, 1], np.hstack([np.geomspace(1e-7, 0.5, 999), 1 - np.geomspace(2**-23, 0.5, 999)]))),
    ],
)
def test_approximations_have_small_relative_errors_over_their_whole_range(name, inputs):
    module = Holder(x=torch.tensor(inputs, dtype=torch.float32))
    found = natively(lambda module: {"y": getattr(module.x, name)()}, module)["y"]
    np.testing.assert_allclose(found, getattr(module.x.double(), name)(), 1e-6)


@pytest.mark.parametrize("size", [1, 7, 16, 67])
def test_the_fused_step_of_adam_is_the_written_one(size):
    def step(module):
        adam_step(module.weights, module.mean, module.square, module.gradient, *module.numbers)
        return {"weights": module.weights, "mean": module.mean, "square": module.square}

    def module():
        weights, mean, root, gradient = Draw(size).normal([4, size]).contiguous()
        return Holder(
            weights=weights, mean=mean, square=root**2, gradient=gradient, numbers=torch.tensor([2, 0.1, 0.3])
        )

    assert_same(natively(step, module()), step(module()))
