"""Reading the values to vary, and the points that they make."""

import itertools
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rlcore.algorithms.presets import preset_settings
from rlcore.core.algorithm import ALGORITHMS
from rlcore.core.experiment import Change
from rlcore.sweeps.composing import base_experiment
from rlcore.sweeps.sweep import Sweep
from rlcore.sweeps.varying import Listed, Span, parse_values, parse_varied, varied_from
from rlui.sweeps.form import usual_values


def sweep_of(*texts, algorithms="n-step-sarsa", seeds=1, **choices):
    varied = [parse_varied(text) for text in texts]
    base = base_experiment(algorithms, "cliff", [each.name for each in varied], {}, seeds)
    return Sweep.checked(base=base, varied=varied, **choices)


def values(text, **options):
    return [value for (value,) in sweep_of(text, **options).points()]


@pytest.mark.parametrize(
    ("text", "algorithm", "expected"),
    [
        ("alpha=0.1,0.5,1", "sarsa", [0.1, 0.5, 1.0]),
        (" Alpha = .5; 0.50  1, ", "sarsa", [0.5, 1.0]),
        ("alpha=0.1..1:10", "sarsa", [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0]),
        ("initial-value=−1 … 1", "sarsa", [-1, -0.5, 0, 0.5, 1]),
        ("gamma=0.99990..0.99992:3", "sarsa", [0.9999, 0.99991, 0.99992]),
        ("learning_rate=1e-4..1e-2:LOG:5", "dqn", [0.0001, 0.0003162, 0.001, 0.003162, 0.01]),
        ("n_step=1..16:5:log", "n-step-sarsa", [1, 2, 4, 8, 16]),
        ("n_step=1 to 16, 3 values, log", "n-step-sarsa", [1, 4, 16]),
        ("n_step=1..3:50", "n-step-sarsa", [1, 2, 3]),
        ("alpha_end=none,0.1", "sarsa", [None, 0.1]),
        ("baseline=none,Mean", "reinforce", ["none", "mean"]),
        ("double=false,TRUE", "dqn", [False, True]),
        ("hidden=none,16,64x32", "dqn", [(), (16,), (64, 32)]),
    ],
)
def test_values_as_people_write_them(text, algorithm, expected):
    assert values(text, algorithms=algorithm) == expected


@pytest.mark.parametrize(
    ("texts", "options", "message"),
    [
        (["alhpa=0.1"], {}, "Did you mean 'alpha'"),
        (["alpha"], {}, "needs a setting, = and its values"),
        (["alpha="], {}, "needs 1 to 1,000 values"),
        (["alpha=0.5,2"], {}, "alpha = '2' is not allowed"),
        (["alpha=nan"], {}, "alpha = 'nan' is not allowed"),
        (["alpha=1..0.1"], {}, "from a lower number to a higher"),
        (["alpha=0.1..1:many"], {}, "cannot be read"),
        (["epsilon=0..1:log"], {}, "must start above 0"),
        (["exploration=0..1"], {}, "is not a number"),
        (["temperature=1,2"], {}, "does nothing while exploration is epsilon-greedy"),
        (["n_step=1,2"], {"algorithms": "n-step-sarsa,sarsa"}, "no setting of sarsa called 'n_step'"),
        (["gamma=0.5,0.9"], {"algorithms": "value-iteration"}, "plays no episodes"),
        (["alpha=0.1", "alpha=0.2"], {}, "two different ones"),
        (["alpha=0.1", "gamma=1", "epsilon=0"], {}, "two different ones"),
        (["alpha=0.1..1:1000000000000"], {}, "2 to 1,000 values"),
        (["alpha=" + "1," * 6000], {}, "the limit is 10,000"),
        (["alpha=0.1..1:40", "gamma=0..1:40"], {}, "1,600 points; the limit is 1,000"),
        (["alpha=0.1..1:101"], {"seeds": 10_000}, "the limit is 1,000,000"),
        (["alpha=0.1..1"], {"random": 10**9}, "random = 1000000000 is not allowed"),
    ],
)
def test_mistakes_name_their_cause(texts, options, message):
    with pytest.raises(ValueError, match=message):
        sweep_of(*texts, **options)


def test_a_setting_may_be_switched_on_by_the_other_one():
    assert len(sweep_of("temperature=1,2", "exploration=softmax,ucb").points()) == 4


def test_changes_made_during_a_run_are_refused():
    sweep = sweep_of("alpha=0.1")
    with pytest.raises(ValueError, match="changes made during a run"):
        sweep.but(base=sweep.base.but(changes=[Change(step=3)]))


def test_python_gives_arrays_but_nothing_endless():
    assert varied_from("n_step", np.arange(1, 3)).values == (1, 2)
    with pytest.raises(ValueError, match="1 to 1,000 values"):
        varied_from("n_step", itertools.count())


def test_random_points_are_seeded_and_evenly_spread():
    linear, log = (np.array(values(f"alpha=0.0001..1{how}", random=400)) for how in ("", ":log"))
    assert np.quantile(linear, [0.25, 0.5, 0.75]) == pytest.approx([0.25, 0.5, 0.75], abs=0.07)
    assert np.quantile(np.log10(log), [0.25, 0.5, 0.75]) == pytest.approx([-3, -2, -1], abs=0.28)
    assert (
        values("alpha=0.0001..1", random=5) == linear[:5].tolist() != values("alpha=0.0001..1", random=5, random_seed=1)
    )
    assert sorted(values("n_step=1..4", random=100)) == [1, 2, 3, 4]


NUMBERS = st.floats(-1e15, 1e15)


@st.composite
def spans(draw):
    low, high = sorted(draw(st.lists(NUMBERS, min_size=2, max_size=2, unique=True)))
    return Span(
        name="x", low=low, high=high, count=draw(st.none() | st.integers(2, 30)), log=low > 0 and draw(st.booleans())
    )


@given(spans(), st.floats(0, 1, exclude_max=True))
def test_a_range_reads_back_and_keeps_within_its_ends(span, share):
    assert parse_varied(str(span)) == span
    grid = span.grid(whole=False)
    assert (grid[0], grid[-1], len(grid)) == (span.low, span.high, span.count or 5)
    assert all(span.low <= value <= span.high for value in [*grid, span.draw(share, whole=False)])


@given(st.lists(st.floats(0, 1, exclude_min=True), min_size=1, max_size=8, unique=True))
def test_a_list_reads_back_to_the_last_digit(numbers):
    assert values(str(Listed(name="alpha", values=numbers))) == numbers


PIECES = [
    "..",
    " to ",
    ".",
    ":",
    ",",
    "log",
    "-",
    "e",
    "0",
    "1",
    "0.5",
    "999",
    "1e-320",
    "inf",
    "nan",
    "x",
    "none",
    " ",
    "=",
]


@given(
    st.sampled_from(["gamma", "n_step", "hidden", "double", "epsilon_end", "device", ""]),
    st.text(max_size=20) | st.lists(st.sampled_from(PIECES), max_size=7).map("".join),
    st.sampled_from([None, 3]),
)
def test_any_text_gives_points_or_a_value_error(name, text, random):
    with suppress(ValueError):
        assert sweep_of(f"{name}={text}", algorithms="dqn", random=random).points()


def test_the_page_suggests_allowed_values_for_every_setting():
    for algorithm in {each.settings: name for name, each in ALGORITHMS.items()}.values():
        settings = preset_settings(algorithm, "CartPole-v1")
        for name in type(settings).model_fields:
            varied = parse_values(name, usual_values(name, settings))
            assert len(set(varied.grid(whole=False))) > 1, (algorithm, name)


def test_epsilon_can_be_varied_where_a_noisy_network_keeps_it():
    assert values("epsilon=0.5,1", algorithms="rainbow") == [0.5, 1]
    with pytest.raises(ValueError, match="epsilon does nothing while noisy is true"):
        Sweep.checked(
            base=base_experiment("rainbow", "cliff", [], {"noisy_epsilon": False}), varied=[parse_varied("epsilon=0,1")]
        )
