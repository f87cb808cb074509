"""A user's class as an arm."""

import numpy as np
import pytest

import rlcore
from examples.my_agent import MySarsa
from rlcore.algorithms.pairing import fits
from rlcore.api.train import run_experiment
from rlcore.cli import main
from rlcore.core.experiment import Budget
from rlcore.envs.files.reading import parse_environment
from rlcore.live.commands import Paint, Seek
from rlcore.plugins.catalogue import add_algorithm
from rlcore.storage.sharing import to_python
from rlcore.training.live_run import LiveRun
from rlcore.training.lockstep import Lockstep
from rlui.server.frames import encode_frame
from tests.helpers import Script, experiment, same_numbers, started, tell
from tests.plugins.conftest import EXAMPLES, line_of


class Noisy:
    """It keeps a dictionary, and draws from its generator even when it is only looked at."""

    def __init__(self, n_states, n_actions, rng, gamma, bonus=0.5, restless=True, name="noisy"):
        self.rows, self.n, self.rng, self.gamma = {}, n_actions, rng, gamma

    def q_values(self, state):
        self.rng.random()
        return self.rows.get(state, np.zeros(self.n))

    def act(self, state):
        return np.argmax(self.q_values(state) + 0.1 * self.rng.random(self.n))

    def learn(self, state, action, reward, next_state, terminated):
        future = 0 if terminated else self.q_values(next_state).max()
        self.rows.setdefault(state, np.zeros(self.n))[action] = reward + self.gamma * future


class Aimless:
    def __init__(self, action_space):
        self.space = action_space

    def act(self, state):
        return self.space.sample()

    def learn(self):
        pass


def test_it_is_given_each_step_and_takes_the_next_action_that_it_chose():
    calls = []

    class Listener:
        def __init__(self, n_states, n_actions):
            self.turn = 0

        def act(self, state):
            self.turn += 1
            return self.turn

        def learn(self, truncated, terminated, next_action, next_state, reward, action, state):
            calls.append((state, action, reward, next_state, next_action, terminated, truncated))

    episodes = (0, (5, 1, None), (6, 2, "truncated")), (3, (7, 0, "both"))
    run = rlcore.train(Listener, lambda: Script(*episodes, actions=9), episodes=2)
    assert calls == [(0, 1, 5, 1, 2, False, False), (1, 2, 6, 2, 3, False, True), (3, 4, 7, 0, 5, True, False)]
    assert run.episodes[["step", "return", "length"]].to_numpy().tolist() == [[2, 11, 2], [3, 7, 1]]


def test_the_example_learns_as_the_built_in_sarsa_does():
    settings = {"episodes": 60, "alpha": 0.5, "epsilon": 0.1}
    own, built_in = (
        rlcore.train(algorithm, "cliff", seeds=seeds, **settings).episodes.groupby("seed")["return"].mean()
        for algorithm, seeds in ((MySarsa, 6), ("sarsa", 200))
    )
    assert own.mean() == pytest.approx(built_in.mean(), abs=3 * built_in.std() / np.sqrt(6))


@pytest.mark.parametrize("kind", [MySarsa, Noisy])
@pytest.mark.parametrize("budget", [Budget(episodes=12), Budget(steps=200)])
def test_numbers_depend_on_the_seed_alone(kind, budget):
    plan = experiment(add_algorithm(kind), env="FrozenLake-v1", seeds=(4, 9)).but(budget=budget)
    watched = started(plan, "step", "episode", Seek(clock=1), "play").session.run.learners[0]
    plain = run_experiment(plan)[0]
    assert np.array_equal(watched.history.rows, plain._learner.history.rows)
    alone = Lockstep(plan.but(seeds=(9,)))
    while not alone.finished:
        alone.advance(7)
    assert (
        alone.learners[0].history.columns((9,))["length"].tolist()
        == plain.episodes.query("seed == 9")["length"].tolist()
    )
    assert np.array_equal(watched.agent(1).q, plain.q[1])


def test_it_feeds_the_inspector_and_the_exact_comparison_and_can_be_painted():
    plan = experiment(add_algorithm(Noisy), add_algorithm(MySarsa), env="three-routes", episodes=100)
    snapshot = started(experiment(add_algorithm(MySarsa), alpha=0.5), "step").snapshot
    update, reward = snapshot.updates[0], snapshot.updates[0]["experience"]["reward"]
    assert [line["value"] for line in update["lines"]] == [0, reward, reward / 2]
    assert {line["value"] for line in update["alternatives"]} == {reward}
    assert snapshot.scene["arms"][0]["source"][0]["name"] == "learn"
    assert snapshot.scene["arms"][0]["solutions"].keys() == {"exact", "soft"}

    runner = started(plan, "episode", Paint(cells=[(0, 2)], letter="#"), "play")
    view, curves = runner.snapshot.views["arms"][1], runner.snapshot.curves[1]
    assert (view["path"]["arrived"], curves["bands"]["greedy_return"][0, -1], curves["x"][-1]) == (True, 1, 100)
    assert curves["bands"]["error"][0, -1] < curves["bands"]["error"][0, 0]
    assert np.array_equal(run_experiment(runner.session.run.experiment)[1].q[0], view["q"])


@pytest.mark.parametrize("env", ["Pendulum-v1", "CartPole-v1", "three-routes"])
def test_one_that_only_acts_runs_anywhere(env):
    plan = experiment(add_algorithm(Aimless), env=env).but(budget=Budget(steps=3))
    snapshot = tell(started(plan, "step"), "play").snapshot
    assert snapshot.status["state"] == "finished"
    assert encode_frame(snapshot, None)
    assert rlcore.train(Aimless, env, steps=400).episodes.equals(rlcore.train(Aimless, env, steps=400).episodes)


def test_what_it_takes_decides_its_environments_and_settings():
    assert [env for env in ("cliff", "CartPole-v1", "catch", "puck") if fits(add_algorithm(Noisy), env)] == [
        "cliff",
        "CartPole-v1",
    ]
    with pytest.raises(ValueError, match=r"cannot be counted\. Take observation_space"):
        rlcore.train(Noisy, "Acrobot-v1")
    run = rlcore.train(Noisy, "dyna-maze", steps=1, bonus=2)
    assert dict(run.settings) == {"gamma": 0.95, "bonus": 2.0, "restless": True}
    with pytest.raises(ValueError, match="Did you mean 'bonus'"):
        rlcore.train(Noisy, "cliff", bonsu=1)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("return choices[self.rng.integers(len(choices))]", "return 4", "returned 4.*from 0 to 3"),
        ("return choices[self.rng.integers(len(choices))]", "return choices", "whole number"),
        ("future = 0.0", "future = nothing + 0.0 if state else 0.0", "MySarsa.learn raised NameError"),
        ("def learn(", "def learn(self, done): ...\n    def old(", "takes `done`.*terminated"),
        ("def learn(", "def learn(self, nextstate): ...\n    def old(", "Did you mean next_state"),
        ("def act(self, state: int)", "def act(self, state, epsilon)", "the state alone"),
    ],
)
def test_mistakes_name_their_line(write, old, new, words):
    path = write("my_agent.py", (old, new))
    with pytest.raises(rlcore.TrainingError, match=words) as caught:
        rlcore.train(add_algorithm(path), "cliff")
    assert line_of(path, new.splitlines()[0]) in str(caught.value)


def test_the_command_line(write, capsys):
    agent, env = write("my_agent.py", ("gamma: float", "gamma: float, spare=1")), str(EXAMPLES / "my_env.py")
    printed = set()
    for words in (
        [agent, env],
        ["--algorithm", agent, "--env", env],
        [agent, "--env", env],
        [env, "--algorithm", agent],
    ):
        assert main(["train", *words, "--spare", "2", "--episodes", "3", "--csv", "-", "--quiet"]) == 0
        printed.add(capsys.readouterr().out)
    assert len(printed) == 1
    assert same_numbers(*(rlcore.train(each, "my_env.py", episodes=3) for each in ("my_agent.py", MySarsa)))
    assert main(["list", "--env", env, "--env", "CartPole-v1", "--algorithm", agent]) == 0
    assert "SARSA, in plain Python" in capsys.readouterr().out


def test_a_setting_cannot_take_the_name_of_an_option(write, capsys):
    assert main(["train", write("my_agent.py", ("gamma: float", "gamma: float, quiet=True")), "cliff"]) == 2
    assert "--quiet is taken" in capsys.readouterr().err


def test_what_it_learns_of_an_action_that_a_state_lacks_counts_for_the_one_that_it_repeats():
    class Stubborn:
        def __init__(self, n_states, n_actions):
            self.q = np.zeros((n_states, n_actions))

        def act(self, state):
            return 0

        def learn(self, state, action, reward):
            self.q[state, action] = reward

    # In b, action 0 ("go") is missing, and does as "win".
    mdp = parse_environment(b"a,go,b,1,0\nb,win,end,1,5\nb,lose,end,1,-5\n")
    run = rlcore.train(Stubborn, mdp, episodes=3)
    assert run.q[0, 1].tolist() == [-np.inf, 5, 0]
    assert run.evaluate().mean() == 5
    watched = LiveRun(run.experiment)
    watched.advance(6)
    assert watched.learners[0].last_update().experience.action == 1
    assert watched.learners[0].points()["error"].tolist() == [[pytest.approx(4.5 / 2**0.5)] * 3]


def test_the_script_of_a_class_given_from_python_adds_that_class():
    script = to_python(rlcore.train(Aimless, "bandit", episodes=2).experiment)
    assert "rlcore.add_algorithm(Aimless)  # define this class first" in script


def test_a_whole_default_takes_fractions_unless_it_is_annotated():
    given = []

    class Counting:
        def __init__(self, bonus=0, repeats=3, layers: int = 2):
            given.append((bonus, len(range(repeats)), layers))

        def act(self, state):
            return 0

        def learn(self):
            pass

    rlcore.train(Counting, "cliff", steps=1, bonus=0.5, repeats="5")
    assert given == [(0.5, 5, 2)]
    with pytest.raises(ValueError, match="should be a whole number"):
        rlcore.train(Counting, "cliff", steps=1, layers=0.5)
