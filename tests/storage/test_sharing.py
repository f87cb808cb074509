"""An experiment survives being a link, a TOML file and a script."""

import base64
import json
import sys
import zlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

import rlcore
from rlcore.algorithms.pairing import fits
from rlcore.algorithms.presets import preset_settings
from rlcore.api.train import run_experiment
from rlcore.core.algorithm import ALGORITHMS
from rlcore.core.experiment import Arm, Budget, Change, Experiment
from rlcore.envs.catalogue import ENVIRONMENTS
from rlcore.envs.files.reading import parse_environment
from rlcore.storage.documents import from_document, to_document
from rlcore.storage.sharing import MAX_BYTES, from_link, from_toml, to_link, to_python, to_toml
from tests.helpers import experiment, same_numbers

BY_HAND = """world = "cliff"
seeds = 3
episodes = 50

[[arms]]
algorithm = "sarsa"
alpha = 0.5

[[arms]]
algorithm = "q-learning"
alpha = 0.5
"""
MDP = parse_environment(b'a,"go ""on""",b,1,1\nb,stop,end,1,2\n')


def edited():
    start = experiment("sarsa", "q-learning", seeds=(4, 2), alpha_end=0.01)
    calmer = [arm.but(settings=arm.settings.revised(alpha=0.3)) for arm in start.arms]
    return start.but(
        changes=[
            Change(step=100, label="α = 0.3", arms=calmer),
            Change(step=150, move=1),
            Change(step=200, grid=start.grid.painted([(1, 4)], "#")),
            Change(step=900, budget=Budget(episodes=70)),
        ]
    )


@st.composite
def experiments(draw):
    env = draw(st.sampled_from(sorted(ENVIRONMENTS)))
    arms = []
    for name in draw(st.lists(st.sampled_from([n for n in ALGORITHMS if fits(n, env)]), min_size=1, max_size=4)):
        settings = preset_settings(name, env).revised(gamma=draw(st.floats(0, 1)))
        arms.append(Arm(algorithm=name, settings=settings, label=draw(st.text(max_size=20))))
    grid = ENVIRONMENTS[env].grid and ENVIRONMENTS[env].grid.but(slip=draw(st.floats(0, 1)))
    seeds = draw(st.lists(st.integers(0, 2**32 - 1), min_size=1, max_size=5, unique=True))
    budget = Budget(steps=draw(st.integers(1, 10**12)), episodes=draw(st.none() | st.integers(1, 1000)))
    return Experiment(env=env, grid=grid, arms=arms, seeds=seeds, budget=budget)


@given(experiments() | st.sampled_from([edited(), experiment("sarsa").but(env=MDP, grid=None)]))
def test_round_trips(plan):
    assert from_toml(to_toml(plan).encode()) == plan
    assert from_link(to_link(plan)) == plan


@given(st.data())
def test_a_damaged_link_is_never_another_experiment(data):
    link = to_link(edited())
    at = data.draw(st.integers(0, len(link) - 1))
    damaged = link[:at] + data.draw(st.sampled_from(["", link[at + 1 :], "A" + link[at + 1 :], "é" + link[at:]]))
    try:
        opened = from_link(damaged)
    except ValueError as error:
        message = str(error)
    else:
        message, same = "link", opened == edited()
        assert same
    assert "link" in message


JSON = st.recursive(
    st.none() | st.booleans() | st.integers(-2, 5) | st.floats() | st.sampled_from(["none", "sarsa", "map", ""]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["step", "rows", "algorithm"]), inner),
    max_leaves=6,
)


@given(st.data())
def test_any_value_anywhere_is_taken_or_refused_in_words(data):
    document = to_document(edited())
    tables = [document, document["grid"], document["arms"][0], *document["changes"]]
    table = data.draw(st.sampled_from(tables))
    table[data.draw(st.sampled_from(sorted(table)))] = data.draw(JSON)
    try:
        outcome = from_document(document)
    except ValueError as error:
        outcome = str(error)
    assert isinstance(outcome, Experiment) or "\n" not in outcome


@pytest.mark.parametrize(
    "data",
    [
        BY_HAND.replace("\n", "\r\n").encode("utf-8-sig"),
        BY_HAND.replace("\n", "\r").encode(),
        BY_HAND.encode("utf-16"),
        BY_HAND.upper().encode(),
        ("# My comparison\n\n" + BY_HAND).encode(),
    ],
)
def test_a_file_as_people_save_it(data):
    assert from_toml(data) == experiment("sarsa", "q-learning", seeds=range(3), alpha=0.5)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (BY_HAND.replace("alpha", "alpah"), "Algorithm 1: .*Did you mean 'alpha'"),
        (BY_HAND.replace("episodes", "epsiodes"), "Did you mean 'episodes'"),
        (BY_HAND.replace("0.5", "5", 1), "Algorithm 1: alpha = 5 is not allowed"),
        (BY_HAND.replace("cliff", "clif"), "Did you mean 'cliff'"),
        (BY_HAND.replace("cliff", "map"), "a map needs one"),
        (BY_HAND.replace('"cliff"', "cliff"), "not TOML.*line 1"),
        (BY_HAND.replace('world = "cliff"', ""), "world: This is missing"),
        (BY_HAND + "[[changes]]\nstep = 'soon'", r"changes \d, step = 'soon' is not allowed"),
        (BY_HAND + "[[changes]]\nlabel = 'late'", r"changes \d, step: This is missing"),
        (BY_HAND.replace("3", "1000000000"), "seeds"),
        ("format = 2\n" + BY_HAND, "later release"),
        (BY_HAND + "[[changes]]\nstep = 1\narms = [{}, {initial_value = 3}]", "Change 1: initial_value cannot change"),
        (BY_HAND + "[[changes]]\nstep = 1\nmove = 0\narms = [{}, {alpha = 0.1}]", "step 1 mixes"),
        ("Format = 2\n" + BY_HAND, "later release"),
        (BY_HAND + "[[changes]]\nstep = 1\nmove = 3\n[[changes]]\nstep = 2\nmove = 4", "Change 2: move = 4.* 0 to 3"),
        ('world = "puck"\narms = [{algorithm = "sac"}]\nchanges = [{step = 1, move = 0}]', "have no numbers"),
        ("#" * (MAX_BYTES + 1), "at most 1,000 kB"),
    ],
    ids=lambda value: value[-20:],
)
def test_a_faulty_file_names_the_cause(text, message):
    with pytest.raises(ValueError, match=message):
        from_toml(text.encode())


def test_letters_in_another_encoding_are_refused_unless_they_are_in_a_comment():
    assert from_toml(f"# Zoë's\n{BY_HAND}".encode("cp1252")) == from_toml(BY_HAND.encode())
    with pytest.raises(ValueError, match="Save it in UTF-8"):
        from_toml(f'{BY_HAND}\nlabel = "Zoë"'.encode("cp1252"))


def test_the_states_of_an_mdp_may_be_numbers():
    read = from_toml(b'world = "mdp"\nmdp = [[1, "go", 2, 1, 5]]\n[[arms]]\nalgorithm = "sarsa"')
    assert read.env == parse_environment(b"1,go,2,1,5")


def test_a_misspelt_operation_is_refused():
    with pytest.raises(ValueError, match="operation called 'improv'"):
        run_experiment(experiment("policy-iteration").but(changes=[Change(step=0, operation="improv")]))


def test_a_document_cannot_name_a_module_to_import(tmp_path, monkeypatch):
    (tmp_path / "uninvited.py").write_text("")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(ValueError, match="no environment called"):
        from_toml(BY_HAND.replace("cliff", "uninvited:Env-v0").encode())
    assert "uninvited" not in sys.modules


def test_a_link_that_unpacks_to_too_much_is_refused():
    bomb = base64.urlsafe_b64encode(zlib.compress(json.dumps({"world": " " * 3 * MAX_BYTES}).encode(), 9)).decode()
    with pytest.raises(ValueError, match="unpacks to over"):
        from_link(bomb)


def test_an_experiment_too_large_for_a_link_is_still_a_file():
    plan = experiment("sarsa", seeds=[seed**3 % 999_983 for seed in range(3000)][::3])
    plan = plan.but(changes=[Change(step=step * 7 + step**2 % 7, move=step % 3) for step in range(2000)])
    assert to_link(plan) is None
    assert from_toml(to_toml(plan).encode()) == plan


@pytest.mark.parametrize(
    "plan",
    [
        edited(),
        experiment("sarsa", "value-iteration", env="FrozenLake-v1", seeds=(3, 1)),
        experiment("q-learning", env="maze", alpha=0.3, alpha_end=0.05).but(
            grid=ENVIRONMENTS["maze"].grid.but(slip=0.2)
        ),
        experiment("sarsa").but(env=MDP, grid=None),
        experiment("rainbow", env="maze", episodes=2, hidden=(8,), learning_starts=10, target_every=7),
    ],
    ids=["edited", "planner", "slippery", "mdp", "deep"],
)
def test_the_script_gives_the_same_numbers(plan, capsys):
    exec(to_python(plan), names := {})
    assert all(map(same_numbers, names["runs"], run_experiment(plan)))
    assert capsys.readouterr().out.count("greedy return:") == len(plan.arms)


def test_run_takes_a_file(tmp_path):
    (tmp_path / "cliff.toml").write_text(BY_HAND)
    sarsa, _ = rlcore.run(tmp_path / "cliff.toml")
    assert same_numbers(sarsa, rlcore.train("sarsa", "cliff", seeds=3, episodes=50, alpha=0.5))
