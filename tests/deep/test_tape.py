"""A tape gives the very bits that running the code as written gives."""

from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy

import gymnasium as gym
import numpy as np
import pytest
import torch
from rlcore.deep.streams import Purpose, Streams

from rlcore.core.algorithm import ALGORITHMS
from rlcore.core.experiment import Budget
from rlcore.deep.nn import tape
from rlcore.deep.nn.layers import Dense
from rlcore.deep.nn.networks import Network
from rlcore.envs.catalogue import ENVIRONMENTS
from rlcore.live.views.rewind import LearnerSnapshot
from rlcore.training.lockstep import Lockstep
from tests.helpers import family
from tests.storage.cases import small, through_a_file, to_the_end
from tests.storage.test_continuing import differences

MASKED = "maximisation-bias"  # its states differ in their actions
TAPED = [name for name in family("dqn", "policy", "continuous") if name not in ("linear-sarsa", "genetic")]
SWITCHED = [
    ("dqn", MASKED, {"double": True, "dueling": True, "noisy": True, "loss": "mse", "target_update": "soft"}),
    ("dqn", "FrozenLake-v1", {"replay": False, "target_network": False, "n_step": 2}),
    ("rainbow", MASKED, {"priority": "rank", "double": False}),
    ("ppo", "Pendulum-v1", {"normalise_observations": True, "batch_size": 4, "entropy_bonus": 0.1}),
    ("ppo", MASKED, {"hidden": [], "entropy_bonus": 0.1, "optimiser": "sgd"}),
    ("a2c", "FrozenLake-v1", {"replay_rollouts": 2, "activation": "relu"}),
    ("trpo", "Pendulum-v1", {}),
    ("actor-critic", None, {"lam": 0.0, "average_reward": True}),
    ("ddpg", None, {"noise": "parameter"}),
    ("td3", None, {"noise": "ornstein-uhlenbeck", "n_step": 3}),
    ("sac", "puck", {"actor_gradient": "score-function", "baseline": True}),
    ("sac", None, {"actor_gradient": "score-function", "baseline": False, "learn_entropy_weight": False}),
]
CHANGES = [{"step": 40, "arms": [{"gamma": 0.8}]}]


def brief(algorithm, world=None, **settings):
    return small(algorithm, world, **{"steps": 70, "changes": CHANGES} | settings)


def trained(experiment):
    return to_the_end(Lockstep(experiment)).learners[0]


@pytest.fixture
def as_written(monkeypatch):
    def run(function, *arguments):
        with monkeypatch.context() as patch:
            patch.setattr(tape, "MOST_TAPES", 0)
            return function(*arguments)

    return run


def assert_same(taped, written):
    assert taped._tapes._tapes
    assert not written._tapes._tapes
    assert min(taped.updates) > 0
    assert list(differences(taped, written)) == []


@pytest.mark.parametrize(("algorithm", "world", "settings"), [(name, None, {}) for name in TAPED] + SWITCHED)
def test_every_learner_ends_the_same(algorithm, world, settings, as_written):
    experiment = brief(algorithm, world, **settings)
    assert_same(trained(experiment), as_written(trained, experiment))


@pytest.mark.parametrize("algorithm", TAPED)
def test_every_setting_that_can_change_during_a_run_takes_effect(algorithm, as_written):
    """Each shrinks in turn. A tape that kept the old value would part from the code."""

    def train():
        subject = Lockstep(brief(algorithm, steps=2000, changes=[], **start)).learners[0]
        subject.advance(30)
        for name, value in subject.settings:
            if subject.settings.hints(name)["live"] and isinstance(value, float) and value:
                subject.revise(
                    subject.interface.environment, subject.settings.revised(**{name: 0.9 * value}), subject.budget
                )
                subject.advance(16)
        return subject

    start = {"entropy_bonus": 0.1} if "entropy_bonus" in ALGORITHMS[algorithm].settings.model_fields else {}
    assert_same(train(), as_written(train))


class Fickle(gym.Wrapper):
    """Its episodes differ in length."""

    def step(self, action):
        observation, reward, *_, info = super().step(action)
        return observation, reward, False, self.np_random.random() < 0.05, info


@pytest.mark.parametrize("algorithm", ["rainbow", "a2c", "ppo-kl", "td3", "sac"])
def test_seeds_that_finish_early_are_masked_alike(algorithm, as_written):
    experiment = brief(algorithm, seeds=(0, 1, 2)).but(budget=Budget(episodes=4))
    if algorithm in family("continuous"):
        experiment = experiment.but(env=lambda: Fickle(gym.make("Pendulum-v1")))
    taped = trained(experiment)
    assert len(set(taped.collector.steps)) > 1
    assert_same(taped, as_written(trained, experiment))


@pytest.mark.parametrize("algorithm", ["dqn", "ppo"])
def test_a_map_can_be_painted(algorithm, as_written):
    top, *rest = ENVIRONMENTS["cliff"].grid.rows
    painted = [{"step": 40, "grid": {"rows": ["#" + top[1:], *rest], "slip": 0.2}}]
    experiment = brief(algorithm, "cliff", changes=painted)
    assert_same(trained(experiment), as_written(trained, experiment))


@pytest.mark.parametrize("algorithm", ["rainbow", "ppo-kl", "sac"])
def test_a_copy_and_a_saved_run_go_on_like_the_original(algorithm, as_written, tmp_path):
    run = Lockstep(experiment := brief(algorithm))
    run.advance(50)
    written = as_written(trained, experiment)
    for each in (deepcopy(run), through_a_file(run, tmp_path / "run"), run):
        assert_same(to_the_end(each).learners[0], written)


@pytest.mark.parametrize("algorithm", ["rainbow", "ppo", "sac"])
def test_what_was_shown_is_kept_while_the_tape_runs_on(algorithm, as_written):
    def watched():
        subject = Lockstep(brief(algorithm, changes=[])).learners[0]
        subject.watch({})
        subject.advance(45)
        still = LearnerSnapshot(subject)
        subject.advance(25)
        return still.look(), still.last_update(), subject.last_update(), subject.points()

    assert list(differences(taped := watched(), as_written(watched))) == []
    assert taped[1].lines != taped[2].lines


def test_the_first_seeds_last_update_outlasts_the_updates_of_the_others():
    subject = Lockstep(brief("dqn", changes=[], steps=200)).learners[0]
    subject.watch({})
    subject.advance(60)
    lines, updates = subject.last_update().lines, list(subject.updates)
    subject._stop(0, "the test says so")
    subject.advance(60)
    assert subject.updates[1] > updates[1]
    assert subject.last_update().lines == lines


def test_runs_in_threads_do_not_get_onto_each_others_tapes(as_written):
    often = [{"step": step, "arms": [{"gamma": step / 100}]} for step in range(25, 60, 10)]  # each records anew
    experiments = [brief(algorithm, changes=often) for algorithm in ("dqn", "ppo", "td3", "sac")]
    with ThreadPoolExecutor(len(experiments)) as pool:
        learners = list(pool.map(trained, experiments))
    for taped, experiment in zip(learners, experiments, strict=True):
        assert_same(taped, as_written(trained, experiment))


@pytest.fixture
def tapes():
    return tape.Tapes(Network.initial([Dense(1, 1)], Streams((0,), Purpose.WEIGHTS), torch.device("cpu")))


def test_python_runs_once_for_each_shape_until_the_tapes_run_out(tapes):
    calls = []

    def double(x):
        calls.append(x.shape[1])
        return 2 * x

    sizes = list(range(1, tape.MOST_TAPES + 2))
    for value, size in enumerate(2 * sizes):
        assert tapes.run(double, None, np.full((1, size), value, np.float32)).tolist() == [[2 * value] * size]
    assert calls == [*sizes, sizes[-1]]


def test_branching_on_a_tensor_is_refused(tapes):
    with pytest.raises(TypeError, match="cannot be taped"):
        tapes.run(lambda x: x if x.sum() > 0 else -x, None, np.ones((1, 1), np.float32))
