"""Action masks hold in every deep method: exploring, in targets, in evaluation, in agents and in exports."""

from contextlib import closing
from functools import partial

import gymnasium as gym
import numpy as np
import pytest
from onnx.reference import ReferenceEvaluator

import rlcore
from rlcore.analysis.state_map import StateAxes
from rlcore.core.algorithm import ALGORITHMS
from rlcore.core.state_io import StateIO
from rlcore.deep.buffers.replay_buffer import BatchArrays, fill_batch
from rlcore.training.policy_map import PolicyMap
from tests.deep.native.replaying import assert_same
from tests.deep.native.test_learners import trained
from tests.deep.tiny import DEEP, learner, lockstep
from tests.envs.masked import Shelves
from tests.storage.cases import through_a_file
from tests.storage.test_continuing import assert_same_training

DISCRETE = [name for name in DEEP if ALGORITHMS[name].actions != "continuous"]
SHORT = {"learning_starts": 12, "batch_size": 8, "train_every": 2, "target_every": 10, "hidden": (16,), "atoms": 11}
SHORT |= {"rollout_steps": 4, "n_envs": 2, "epochs": 2, "batch_episodes": 1, "population": 3, "random_hold": 3}
SHORT |= {"entropy_bonus": 0.05, "replay_rollouts": 1, "workers": 2}


def short(algorithm):
    return {name: value for name, value in SHORT.items() if name in ALGORITHMS[algorithm].settings.model_fields}


class Lottery(gym.Env):
    """Each step has a random mask, which the observation does not show. Action i pays i, and an illegal one raises."""

    action_space = gym.spaces.Discrete(5, start=1)

    def __init__(self, image=False):
        self.observation_space = gym.spaces.Box(0, 255, (5, 5), np.uint8) if image else gym.spaces.Box(0, 255, (2,))

    def observe(self):
        self.mask = self.np_random.permutation([True, True, False, False, False])
        code = self.mask @ 2 ** np.arange(5) if self.observation_space.dtype == np.uint8 else self.time
        return np.full(self.observation_space.shape, code, self.observation_space.dtype)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.time = 0
        return self.observe(), {"action_mask": self.mask}

    def step(self, action):
        assert self.mask[action - 1]
        self.time += 1
        return self.observe(), float(action), self.time == 2 and action > 3, self.time == 4, {"action_mask": self.mask}


@pytest.mark.parametrize("algorithm", DISCRETE)
def test_training_curves_scores_agents_and_exports_keep_to_the_mask(algorithm, tmp_path):
    run = rlcore.train(algorithm, Lottery, steps=100, curves=True, **short(algorithm))
    agent, obs = run.agent(0), np.zeros(2, np.float32)
    assert run.notices == []
    assert agent.play(5)[0].min() > 0
    masks = np.eye(5, dtype=bool) | np.eye(5, k=2, dtype=bool)
    for mask in masks:
        assert all(mask[agent.act(obs, mask, greedy=greedy) - 1] for greedy in (True, False, False, False))
        assert agent.probabilities(obs, mask)[mask].sum() == pytest.approx(1)
    chosen = [agent.act(obs, mask) for mask in masks]
    assert (agent.outline([obs] * 5, masks)["action"] + 1).tolist() == chosen
    run.export(tmp_path / "policy.onnx")
    inputs = {"observation": np.array([obs] * 5), "action_mask": masks}
    assert ReferenceEvaluator(str(tmp_path / "policy.onnx")).run(None, inputs)[0].tolist() == chosen


@pytest.mark.parametrize("algorithm", ["dqn", "ppo", "q-learning"])
def test_an_exported_table_takes_any_mask(algorithm, tmp_path):
    run = rlcore.train(algorithm, Shelves, steps=100, **short(algorithm))
    run.export(tmp_path / "policy.onnx")
    masks = np.array([[number >> bit & 1 for bit in range(4)] for number in range(1, 16)], bool)
    inputs = {"observation": np.ones(15, np.int64), "action_mask": masks}
    (exported,) = ReferenceEvaluator(str(tmp_path / "policy.onnx")).run(None, inputs)
    assert exported.tolist() == [run.agent(0).act(1, mask) for mask in masks]


@pytest.mark.parametrize("algorithm", ["dqn", "rainbow", "ppo-kl", "trpo", "a2c", "linear-sarsa"])
def test_the_engine_masks_as_eager_torch_does(algorithm, monkeypatch):
    monkeypatch.setattr("rlcore.deep.nn.optimiser._EPSILON", 1e-3)
    results = []
    for is_eager in "01":
        monkeypatch.setenv("RLCORE_EAGER", is_eager)
        results.append(trained(algorithm, Lottery, short(algorithm)))
    (is_native, *native), (is_native_too, *eager) = results
    assert (is_native, is_native_too) == (True, False)
    for found, expected in zip(native, eager, strict=True):
        assert_same(found, expected, 3e-4, algorithm)


@pytest.mark.parametrize("settings", [{}, {"double": True, "dueling": True, "n_step": 2}, {"categorical": True}])
def test_targets_bootstrap_from_the_best_legal_action(settings):
    """Nothing trains an illegal action's value, so here it is made far too high."""
    options = {"hidden": (), "gamma": 1.0, "learning_rate": 0.1, "learning_starts": 50, "target_every": 20}
    with closing(learner("dqn", Shelves, steps=3000, **options | settings)) as subject:
        dqn = subject.loops[0].learner
        for network in (dqn.online, dqn.target):
            network.arrays[-1].detach()[:, -1] = 20
        subject.advance(3000)
        values = [subject.agent(0).value(shelf, Shelves.LEGAL[shelf]) for shelf in range(3)]
    assert values == pytest.approx([6, 4, 1], abs=0.4)


def test_entropy_is_that_of_the_legal_actions():
    with closing(learner("ppo", Lottery, steps=64, **short("ppo"), learning_rate=1e-9)) as subject:
        subject.watch({})
        subject.advance(64)
        assert subject.points()["entropy"][0, -1] == pytest.approx(np.log(2))


def test_a_dueling_agent_shows_the_mean_of_the_legal_actions():
    agent = rlcore.train("dueling-dqn", Shelves, steps=60, **short("dqn")).agent(0)
    parts = agent.explain([1], [Shelves.LEGAL[1]])
    assert np.isneginf(parts["q"][0]).tolist() == np.isneginf(parts["advantage"][0]).tolist() == [1, 0, 0, 1]
    assert parts["state_value"][0] == pytest.approx(parts["q"][0, 1:3].mean())


def test_each_sampled_frame_has_its_own_mask_also_when_stacked_truncated_or_restored(tmp_path):
    """An image's brightness spells out its mask."""

    def stacked():
        return gym.wrappers.FrameStackObservation(Lottery(image=True), 3)

    run = lockstep("dqn", stacked, steps=80, **short("dqn"), buffer_size=30)
    run.advance(50)
    for each in (run, through_a_file(run, tmp_path / "run")):
        loop = each.learners[0].loops[0]
        batch = BatchArrays.empty(loop.envs.interface, 30)
        fill_batch(loop.buffer.arrays._replace(**_as_records(loop.buffer.arrays)), np.arange(30), 2, 0.9, batch)
        assert loop.envs.interface.encoder.stack == 3
        for rows in (batch.obs, batch.next_obs):
            assert np.array_equal(rows[:, -5:] @ 2 ** np.arange(5), rows[:, -6])


def _as_records(replay):
    """Outside compiled code, only record arrays have their fields as attributes."""
    return {"counts": np.array([replay.counts]).view(np.recarray)[0], "steps": replay.steps.view(np.recarray)}


@pytest.mark.parametrize("algorithm", ["dqn", "a2c", "linear-sarsa"])
def test_a_saved_run_goes_on_exactly_and_one_without_masks_goes_on_too(algorithm, tmp_path):
    start = partial(lockstep, algorithm, Lottery, steps=90, **short(algorithm))
    (whole := start()).advance(45)
    restored = through_a_file(whole, tmp_path / "run")
    whole.learners[0].declare_state(io := StateIO())
    earlier = start().learners[0]
    earlier.declare_state(StateIO({name: each.copy() for name, each in io.arrays.items() if "mask" not in name}))
    earlier.resume_episodes()
    for each in (whole, restored, earlier):
        each.advance(45)
    assert_same_training(whole.learners[0], restored.learners[0])
    assert (earlier.finished, earlier.notices) == (True, [])


def test_an_agent_asks_for_the_mask_where_there_is_one_and_takes_one_anywhere():
    with pytest.raises(ValueError, match=r"agent.act\(observation, mask\)"):
        rlcore.train("ppo", Shelves, steps=10, **short("ppo")).agent(0).act(0)
    agent = rlcore.train("dqn", "Taxi-v4", steps=20, **short("dqn")).agent(0)
    assert [agent.act(7, mask) for mask in np.eye(6, dtype=np.int8)] == list(range(6))


def test_the_map_gives_each_point_the_mask_of_the_nearest_visited_state():
    agent = rlcore.train("dqn", Lottery, steps=20, **short("dqn")).agent(0)
    policy_map = PolicyMap(agent.environment, StateAxes(agent.environment.quantities), 0)
    policy_map.note(np.array([[0.0, 100.0], [255.0, 100.0]]), np.eye(5, dtype=bool)[[1, 3]])
    assert policy_map.survey(agent)["action"].reshape(32, 32).tolist() == [[1] * 16 + [3] * 16] * 32


@pytest.mark.parametrize("algorithm", ["a3c", "dppo"])
def test_workers_keep_to_the_mask(algorithm):
    run = rlcore.train(algorithm, Lottery, steps=64, **short(algorithm))
    assert (run.notices, len(run.episodes) > 10) == ([], True)
