"""Ctrl-C and errors keep the work so far, in a run that goes on as if it had never stopped."""

import signal
from itertools import count

import gymnasium as gym
import numpy as np
import pytest

import rlcore
from examples.my_agent import MySarsa
from rlcore.api import interruptions
from rlcore.cli import main
from rlcore.storage import store
from tests.plugins.conftest import catalogues_as_they_were, write  # noqa: F401
from tests.storage.cases import arm


@pytest.fixture(autouse=True)
def checkpoints_as_by_default(empty_store, monkeypatch):
    monkeypatch.delenv("RLCORE_CHECKPOINT_SECONDS", raising=False)  # importing the benchmarks sets it


class Troubled(gym.Wrapper):
    def __init__(self, trouble):
        super().__init__(gym.make("CartPole-v1"))
        self.trouble = trouble

    def step(self, action):
        self.trouble()
        return super().step(action)


def cart(at=-1, trouble=None):
    """All its copies share one count of steps. The trouble comes at this one, counting from 1."""
    steps = count(1)
    return lambda: Troubled(lambda: next(steps) == at and trouble())


def unplug():
    raise RuntimeError("the sensor is unplugged")


def ctrl_c():
    signal.raise_signal(signal.SIGINT)


def ctrl_c_twice():
    ctrl_c()
    ctrl_c()


@pytest.mark.parametrize("algorithm", ["sarsa-lambda", "dqn", "ppo", MySarsa])
@pytest.mark.parametrize(
    ("trouble", "error"),
    [(unplug, rlcore.TrainingError), (ctrl_c, KeyboardInterrupt), (ctrl_c_twice, KeyboardInterrupt)],
)
def test_a_stop_between_two_seeds_leaves_a_run_that_goes_on_exactly(algorithm, trouble, error, caplog, monkeypatch):
    monkeypatch.setattr(interruptions, "_EARLY_SECONDS", float("inf"))
    settings = {} if algorithm is MySarsa else arm(algorithm)
    options = {"algorithm": algorithm, **settings, "seeds": 2, "steps": 320}
    with pytest.raises(error) as stop:
        rlcore.train(env=cart(2 * 210, trouble), **options)
    (entry,) = store.entries()
    assert entry.about.steps in (range(210, 301) if trouble is ctrl_c else range(200, 210))
    assert str(entry.path) in caplog.text
    assert str(entry.path) in stop.value.__notes__[-1]
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler

    resumed, whole = rlcore.load(entry.path, cart()).resume(), rlcore.train(env=cart(), **options)
    assert resumed.episodes.equals(whole.episodes)
    observation = np.array([0.01, 0.02, -0.03, 0.04], np.float32)
    assert resumed.agent(1).value(observation) == whole.agent(1).value(observation)


def test_run_and_resume_keep_their_work_too():
    def stop(share):
        ctrl_c()

    plan = {"world": "cliff", "steps": 5000, "arms": [{"algorithm": "sarsa"}, {"algorithm": "q-learning"}]}
    with pytest.raises(KeyboardInterrupt):
        rlcore.run(plan, progress=stop)
    with pytest.raises(KeyboardInterrupt):
        rlcore.resume(rlcore.load(store.entries()[0].path), progress=stop)
    second, first = store.entries()
    assert 0 < first.about.steps < second.about.steps
    for resumed, whole in zip(rlcore.resume(rlcore.load(second.path)), rlcore.run(plan), strict=True):
        assert np.array_equal(resumed.q, whole.q)


def test_no_checkpoint_is_made_where_they_are_switched_off(monkeypatch):
    monkeypatch.setenv("RLCORE_CHECKPOINT_SECONDS", "inf")
    with pytest.raises(KeyboardInterrupt):
        rlcore.train("sarsa", cart(150, ctrl_c), steps=300)
    assert not store.entries()


@pytest.fixture
def river(write, tmp_path, monkeypatch):  # noqa: F811
    """Writes the example, with a statement that is run at each environment's step 1,001."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(interruptions, "_EARLY_SECONDS", float("inf"))
    counting = "self.n = getattr(self, 'n', 0) + 1\n        if self.n == 1001: {}\n        drifts ="
    return lambda statement: write("my_env.py", ("drifts =", counting.format(statement)))


def test_the_terminal_saves_where_it_was_asked_to_and_says_how_to_go_on(river, capsys):
    env = river("raise RuntimeError('capsized')")
    assert main(["train", "sarsa", env, "--steps", "1500", "--save", "river.rlrun", "--name", "Mine"]) == 2
    printed = capsys.readouterr().err
    assert "RuntimeError: capsized (my_env.py, line" in printed
    assert "at step 900 (60 %), in river.rlrun" in printed  # a greedy episode goes on from the training's count
    assert not store.entries()
    river("pass")
    assert main(printed.split("To continue: rlcore ")[1].split()) == 0
    assert "has changed since step 900" in capsys.readouterr().err
    (entry,) = store.entries()
    assert entry.title == "Mine"
    assert rlcore.load(entry.path).episodes.equals(rlcore.train("sarsa", "my_env.py", steps=1500).episodes)


def test_an_unfinished_run_replaces_no_file(river, tmp_path, capsys):
    env = river("import signal; signal.raise_signal(signal.SIGINT)")
    (kept := tmp_path / "river.rlrun").write_text("a whole run")
    assert main(["train", "sarsa", env, "--steps", "1500", "--save", kept.name, "--overwrite"]) == 130
    assert kept.read_text() == "a whole run"
    assert f"in {store.entries()[0].path}" in capsys.readouterr().err


@pytest.mark.parametrize("option", ["--save", "--csv"])
def test_a_file_that_appears_during_training_is_left_alone(option, river, tmp_path, capsys):
    env = river("__import__('pathlib').Path('late.rlrun').write_text('theirs')")
    assert main(["train", "sarsa", env, "--steps", "1100", option, "late.rlrun"]) == 2
    assert (tmp_path / "late.rlrun").read_text() == "theirs"
    (entry,) = store.entries()
    assert entry.about.steps == 1100
    assert f"in {entry.path}" in capsys.readouterr().err
