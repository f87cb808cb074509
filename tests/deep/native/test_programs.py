"""Whole programs: loops, branches, calls out of the engine, lengths that vary, and what the engine declines to run."""

import logging
import signal
from collections import Counter

import numpy as np
import pytest
import torch
from torch.nn.functional import conv2d

from rlcore.core.pausing import Cancelled, at_pause_points
from rlcore.deep.binding import DONE, Diverged
from rlcore.deep.loop.programs import Programs
from rlcore.deep.native.instructions import Unsupported
from rlcore.deep.native.program import Program
from rlcore.deep.nn.primitives import FLOAT_ROWS, compute, in_python, kernel, repeat, require_finite
from rlcore.deep.nn.random import Purpose, Random
from tests.deep.native.replaying import Draw, Holder, assert_same, compiled, natively


@pytest.fixture(params=["native", "eager"])
def bound(request, monkeypatch):
    """Binds a function as a loop would. Returns one that calls it and gives its results."""
    monkeypatch.setenv("RLCORE_EAGER", str(int(request.param == "eager")))

    def bind(function, module, *arrays, **options):
        programs = Programs(1)
        run, results = programs.bind(function, module, *arrays, **options)
        assert programs.are_native == (request.param == "native")
        return lambda length=0: run(length) or results()

    return bind


def floats(*values):
    return np.array(values, np.float32)


def test_a_call_reads_and_writes_the_module_and_the_arrays(bound):
    def accumulate(module, x, out):
        module.total += x.sum()
        out.copy_(x * module.total)
        return {"total": module.total, "is_large": x > 1, "best": x.argmax(0)}

    module, x, out = Holder(total=torch.zeros(())), floats(1, 2), floats(0, 0)
    call = bound(accumulate, module, x, out)
    assert module.total == 0  # recording computes nothing
    first = call()
    x[:] = 4, 1
    assert_same(call(), {"total": np.float32(8), "is_large": np.array([True, False]), "best": np.int64(0)})
    assert (out.tolist(), first["total"], first["best"]) == ([32, 8], 3, 1)


def test_a_loop_follows_a_count_that_changes(bound):
    def power_series(module, count):
        x, total = module.x * 1.0, torch.zeros(3)
        for index in repeat(count[0]):
            total += index * x**2 + (x + 1) * 0  # temporaries of its size must not take the place of x
        return {"total": total}

    call = bound(power_series, Holder(x=torch.tensor([1.0, 2, 3])), count := floats(0))
    for count[0] in (4, 1, 100):
        assert call()["total"].tolist() == [each * sum(range(int(count[0]))) for each in (1, 4, 9)]


def test_an_inner_loop_starts_again_in_each_round_of_the_outer(bound):
    def visit(module):
        for outer in repeat(3):
            for inner in repeat(outer + 1):
                module.log.mul_(10).add_(inner + 1)

    bound(visit, module := Holder(log=torch.zeros(())))()
    assert module.log == 112123


def test_a_loop_passes_on_a_value_that_only_its_next_round_reads(bound):
    def fibonacci(module):
        previous, current = torch.zeros(()), torch.ones(())
        for _ in repeat(10):
            following = previous + current
            previous.copy_(current)
            current.copy_(following)
        return {"current": current}

    assert bound(fibonacci, Holder())()["current"] == 89


def test_branches_take_each_path_and_return_their_own_results(bound):
    def classify(module, x):
        doubled = 2 * x
        if x[0] > 0:
            module.count += 1
            if x[1] > 0:
                return {"both": doubled.sum()}
        elif x[1] > 0:
            doubled = doubled - 100
        return {"doubled": doubled, "count": module.count}

    call = bound(classify, Holder(count=torch.zeros(())), x := floats(0, 0))
    for x[:], expected in [
        ((1, 2), {"both": 6}),
        ((-1, 2), {"doubled": [-102, -96], "count": 1}),
        ((1, -2), {"doubled": [2, -4], "count": 2}),
        ((np.nan, -2), {"doubled": [np.nan, -4], "count": 2}),
    ]:
        assert_same(call(), {name: np.array(each, np.float32) for name, each in expected.items()})


def test_break_and_continue_in_a_loop(bound):
    def halve(module, x):
        odd_rounds = torch.zeros(())
        for index in repeat(6):
            if x[0] < 1:
                break
            x *= 0.5
            if (index / 2).floor() == index / 2:
                continue
            odd_rounds += 1
        else:
            x *= -1
        return {"index": index * 1, "odd_rounds": odd_rounds}

    call = bound(halve, Holder(), x := floats(0))
    for x[0], left, rounds in [(0.5, 0.5, 0), (8, 0.5, 4), (3, 0.75, 2)]:
        assert (call(), x[0]) == ({"index": rounds, "odd_rounds": rounds // 2}, left)
    x[0] = 640
    assert (call()["odd_rounds"], x[0]) == (3, -10)


def test_gradient_descent_in_a_loop_and_second_derivatives(bound):
    def descend(module):
        for _ in repeat(3):
            [gradient] = torch.autograd.grad((module.x**2).sum(), module.x)
            module.x.detach().sub_(0.25 * gradient)
        [first] = torch.autograd.grad((module.x**2 * module.x).sum(), module.x, create_graph=True)
        return {"second": torch.autograd.grad(first.sum(), module.x)[0]}

    assert bound(descend, Holder(x=torch.tensor([8.0, -16.0], requires_grad=True)))()["second"].tolist() == [6, -12]


def _round_up(module):
    module.x.fill_(np.ceil(module.x.item()))


def test_python_is_called_in_its_place_and_only_on_its_branch(bound):
    def grow(module):
        module.inner.x *= 1.5
        if module.inner.x > 2:
            in_python(module.inner, _round_up)
        return {"doubled": 2 * module.inner.x}

    module = Holder()
    module.inner = Holder(x=torch.ones(()))
    call = bound(grow, module)
    assert [call()["doubled"] for _ in range(3)] == [3, 6, 10]


@kernel(FLOAT_ROWS, FLOAT_ROWS, int)
def _cumulative_rows(_, result, x, start):
    for row in range(len(x)):
        for column in range(x.shape[1]):
            result[row, column] = x[row, column] + (result[row, column - 1] if column else start)
    return DONE


def test_a_kernel_gets_contiguous_arrays_and_integers(bound):
    def cumulative(module):
        return {"sums": compute(_cumulative_rows, (2, 3), module.x.T, 10) * 2}

    module = Holder(x=torch.arange(6.0).view(3, 2))
    assert bound(cumulative, module)()["sums"].tolist() == [[20, 24, 32], [22, 28, 38]]


def test_random_numbers_are_those_of_eager_torch_and_move_on():
    def draws(random):
        random.uniform([3])  # unused, but it moves the stream
        return {"uniform": random.uniform([9, 2]), "normal": random.normal([500]), "order": random.permutation(17)}

    (run, results), eager = compiled(draws, Random(3, Purpose.NOISE)), Random(3, Purpose.NOISE)
    for _ in range(3):
        run()
        assert_same(results(), draws(eager))


@pytest.mark.parametrize("number", [np.inf, -np.inf, np.nan])
def test_a_number_that_is_not_finite_stops_the_call_there(bound, number):
    def step(module, x):
        module.before += 1
        require_finite(x[0] * 2)
        module.after += 1

    call = bound(step, module := Holder(before=torch.zeros(()), after=torch.zeros(())), x := floats(number))
    with pytest.raises(Diverged):
        call()
    assert (module.before, module.after) == (1, 0)
    x[0] = 1e30
    call()
    assert (module.before, module.after) == (2, 1)


@pytest.mark.parametrize("unit", [1, 3])
def test_one_recording_serves_every_length(unit):
    def regress(module, x, y, scale):
        hidden = torch.addmm(module.bias, x, module.weight).tanh()
        error = hidden.log_softmax(1).gather(1, (y > 0).long()[:, None])[:, 0] * scale - y
        gradients = torch.autograd.grad(error.square().mean(), [module.weight, module.bias])
        terms = {"error": error, "last": error[-1], "later": y[unit:].sum(), "place": torch.arange(len(y)) / len(y)}
        return terms | {"weight": gradients[0], "bias": gradients[1]}

    draw = Draw(unit)
    module = Holder(weight=draw.normal([5, 9]).requires_grad_(), bias=draw.normal([9]).requires_grad_())
    tensors = [draw.normal(shape).contiguous() for shape in ([600 * unit, 5], [600 * unit], [1])]
    run, results = compiled(regress, module, *(each.numpy() for each in tensors), growing=2, unit=unit)
    for length in (600, 1, 2, 7, 8, 9, 64, 251, 257, 3):
        run(length)
        assert_same(results(), regress(module, *(each[: length * unit] for each in tensors[:2]), tensors[2]), 1e-4)


def test_one_program_serves_several_modules_which_share_nothing():
    def step(module, x):
        module.x.mul_(module.factor).add_(x[0])
        in_python(module, _round_up)
        return {"negated": -module.x}

    modules = [Holder(x=torch.tensor(start), factor=torch.tensor(start + 0.5)) for start in (1.0, 2.0)]
    program = Program(step, modules[0], [floats(0)], 0, 1)
    (first, of_first), (second, of_second) = (program.bind(each, [floats(at)]) for at, each in enumerate(modules))
    assert of_first() == {}
    first(), second(), first()
    assert (of_first(), of_second(), [each.x for each in modules]) == ({"negated": -3}, {"negated": -6}, [3, 6])


def _many_branches(x):
    return x * sum(1.0 if each > 0 else 2.0 for each in x[0])


DECLINED = {
    "an unknown operator": lambda x: x.cumsum(0),
    "an unknown form of one": lambda x: x.div(2, rounding_mode="floor"),
    "an unknown power": lambda x: x**3,
    "argmax over all axes": lambda x: x.argmax(),
    "reading a number": lambda x: x * x[0, 0].item(),
    "doubles": lambda x: x.double().exp(),
    "boolean indices": lambda x: x[x > 0],
    "a strided convolution": lambda x: conv2d(x[None, None], x[None, None, :2, :2], stride=2),
    "many branches": _many_branches,
}


@pytest.mark.parametrize("name", DECLINED)
def test_what_the_engine_cannot_run_runs_in_torch_once_and_says_why(name, caplog, monkeypatch):
    def function(module):
        module.calls += 1
        return {"out": DECLINED[name](module.x)}

    monkeypatch.delenv("RLCORE_EAGER", raising=False)
    module, programs = Holder(x=Draw(0).normal([4, 6]), calls=torch.zeros(())), Programs(1)
    with caplog.at_level(logging.INFO, "rlcore"):
        run, results = programs.bind(function, module)
    run()
    assert (programs.are_native, module.calls, "eager torch, because of" in caplog.text) == (False, 1, True)
    assert_same(results(), function(module), tolerance=0)


def test_writing_to_a_tensor_outside_the_module_is_declined():
    outside = torch.zeros(2)
    with pytest.raises(Unsupported, match="belongs to no module"):
        natively(lambda module: {"out": outside.add_(1)}, Holder())
    assert outside.tolist() == [0, 0]


def test_operators_that_depend_on_the_length_are_declined():
    with pytest.raises(Unsupported, match="length"):
        compiled(lambda module, x: {"total": sum(x.unbind(0))}, Holder(), floats(1, 2), growing=1)


def _fail(module):
    if module.fails:
        raise KeyError("from a callback")


def _press_ctrl_c(module):
    if module.fails:
        signal.raise_signal(signal.SIGINT)


@pytest.mark.parametrize(("method", "error"), [(_fail, KeyError), (_press_ctrl_c, KeyboardInterrupt)])
def test_an_error_in_python_ends_the_call_and_reaches_the_caller(bound, method, error):
    def step(module):
        in_python(module, method)
        module.after += 1

    call = bound(step, module := Holder(fails=True, after=torch.zeros(())))
    with pytest.raises(error):
        call()
    module.fails = False
    call()
    assert module.after == 1


def _long(module):
    for _ in repeat(3000):
        module.x += 1


@pytest.mark.parametrize("error", [Cancelled, KeyboardInterrupt])
def test_a_long_call_can_be_cancelled(bound, error):
    def cancel(_):
        if module.x[0] > 0:
            raise error

    call = bound(_long, module := Holder(x=torch.zeros(50_000)))
    with at_pause_points(cancel), pytest.raises(error):
        call()
    assert 0 < module.x[0] == module.x[-1] < 3000


def test_pause_points_change_nothing(bound):
    call, pauses = bound(_long, module := Holder(x=torch.zeros(50_000))), Counter()
    with at_pause_points(lambda stall: pauses.update([stall])):
        call()
    assert pauses[None] > 1
    assert (module.x == 3000).all()


@pytest.mark.parametrize(
    ("function", "reason"),
    [
        (lambda module, x: {"out": x.sum() * (1 / len(x))}, "from the length"),
        (lambda module, x: {"out": x[:32].sum()}, "fixed slice"),
        (lambda module, x: {"out": (x > 0) + (x > 1)}, "adding booleans"),
        (lambda module, x: {"out": x @ torch.ones(3, 2)}, "cannot be multiplied"),
        (lambda module, x: {"out": x[:, :1].add_(x)}, "does not broadcast"),
        (lambda module, x: {"out": x[:1].gather(1, (x * 0).long())}, "too small"),
    ],
)
def test_what_would_differ_from_torch_is_declined(function, reason):
    with pytest.raises(Unsupported, match=reason):
        compiled(function, Holder(), np.ones((16, 4), np.float32), growing=1)


def test_writing_to_a_tensor_that_only_the_engine_would_copy_is_declined():
    def write(module, x):
        hidden = x * 2
        hidden.reshape(-1)[0] = 7.0
        return {"out": hidden}

    with pytest.raises(Unsupported, match="reshaped"):
        compiled(write, Holder(), np.ones((16, 4), np.float32))


def test_negative_indices_and_negative_bases_are_as_in_torch(bound):
    def function(module, x):
        return {"picked": x[torch.arange(3) - 2], "powers": x ** (torch.arange(3) + 1.0), "root": x ** (x * 0 + 0.5)}

    results = bound(function, Holder(), floats(-2, -3, -4))()
    assert results["picked"].tolist() == [-3, -4, -2]
    assert results["powers"] == pytest.approx([-2, 9, -64], rel=1e-5)
    assert np.isnan(results["root"]).all()


def test_a_function_that_changes_its_module_in_python_runs_in_torch_once_for_each_call():
    def count(module):
        module.calls += 1
        module.history.append(module.calls)

    programs = Programs(1)
    run, _ = programs.bind(count, module := Holder(calls=0, history=[]))
    run()
    run()
    assert (programs.are_native, module.calls, module.history) == (False, 2, [1, 2])


def test_tensors_in_tuples_and_dicts_belong_to_their_own_module():
    def function(module):
        return {"out": module.pair[1] + module.named["x"]}

    first, second = (Holder(pair=(0, torch.tensor(at)), named={"x": torch.tensor(10 * at)}) for at in (1.0, 2.0))
    run, results = Program(function, first, [], 0, 1).bind(second, [])
    run()
    assert results()["out"] == 22
