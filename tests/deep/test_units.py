"""With no settings given, learning does not depend on the units of observations and rewards, nor on declared bounds."""

from contextlib import closing
from functools import partial

import gymnasium as gym
import numpy as np
import pytest
from onnx.reference import ReferenceEvaluator

import rlcore
from rlcore.core.algorithm import ALGORITHMS
from rlcore.storage.documents import from_document, to_document
from tests.deep.tiny import DEEP, lockstep
from tests.storage.cases import through_a_file
from tests.storage.test_continuing import assert_same_training, differences

SHORT = {"learning_starts": 40, "batch_size": 16, "rollout_steps": 8, "n_envs": 2, "epochs": 2, "population": 4}
SHORT |= {"batch_episodes": 1, "target_every": 20}
# Powers of 2 change no rounding, so that only the offsets do.
OTHER_UNITS = {"factor": [1024, 2**-10, 8], "offset": [4096, 0, -50], "bound": 1e5}


class Drift(gym.Env):
    """A point is pushed along a line. It shows its position, the time and a constant, or else an image of the line."""

    def __init__(
        self, continuous, factor=1, offset=0, bound=np.inf, reward=1.0, silent=0, image=False, dtype=np.float32
    ):
        self.factor, self.offset, self.reward, self.silent, self.image = factor, offset, reward, silent, image
        self.observation_space = (
            gym.spaces.Box(0, 255, (5, 5), np.uint8) if image else gym.spaces.Box(-bound, bound, (3,), dtype)
        )
        self.action_space = gym.spaces.Box(-1, 1, (1,)) if continuous else gym.spaces.Discrete(3, start=-1)
        self.steps = 0

    def observe(self):
        plain = np.array([self.position, self.time, 3.0])
        if self.image:
            plain = np.outer(np.arange(5) == self.time % 5, np.arange(5) == np.clip(round(self.position) + 2, 0, 4))
        return (plain * np.array(self.factor) + self.offset).astype(self.observation_space.dtype)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.position, self.time = self.np_random.uniform(-2, 2), 0
        return self.observe(), {}

    def step(self, action):
        self.position, self.time, self.steps = self.position + np.sum(action) / 2, self.time + 1, self.steps + 1
        cost = self.position**2 * (1 if self.steps < 100 else 9) * (self.steps > self.silent)
        return self.observe(), -self.reward * cost, False, self.time == 6, {}


def trained(algorithm, steps=160, settings=None, **options):
    spec = ALGORITHMS[algorithm]
    env = partial(Drift, spec.actions == "continuous", **options)
    settings = {name: value for name, value in SHORT.items() if name in spec.settings.model_fields} | (settings or {})
    run = lockstep(algorithm, env, steps=200, **settings)
    run.learners[0].watch({})
    run.advance(steps)
    return run, env


def outcome(algorithm, **options):
    """Its returns, and its values in some states, both as multiples of the unit of reward."""
    run, env = trained(algorithm, **options)
    with closing(run):
        learner, unit = run.learners[0], options.get("reward", 1.0)
        values = learner.agent(0).outline([env().reset(seed=seed)[0] for seed in range(8)])["value"]
        assert learner.updates[0] > 1
        return learner.history.rows["reward"][0] / unit, values / unit


def assert_alike(first, second):
    for one, other in zip(first, second, strict=True):
        np.testing.assert_allclose(one, other, rtol=2e-3, atol=2e-3 * np.nanmax(np.abs(one), initial=0))


@pytest.mark.parametrize("algorithm", DEEP)
def test_units_offsets_bounds_and_the_scale_of_rewards_change_nothing(algorithm):
    assert_alike(outcome(algorithm, reward=1000), outcome(algorithm, reward=0.001, **OTHER_UNITS))


@pytest.mark.parametrize("algorithm", ["dqn", "c51", "sac", "ppo"])
def test_nor_does_the_scale_of_rewards_that_are_first_seen_after_many_updates(algorithm):
    assert_alike(outcome(algorithm, reward=1000, silent=60), outcome(algorithm, reward=0.001, silent=60))


@pytest.mark.parametrize("algorithm", ["dqn", "sac", "ppo", "linear-sarsa"])
def test_nor_does_an_offset_that_float32_could_not_hold(algorithm):
    assert_alike(outcome(algorithm, dtype=np.float64), outcome(algorithm, dtype=np.float64, offset=1.7e9))


def test_shifted_observations_are_shown_saved_and_exported_as_the_environment_gave_them(tmp_path):
    run, env = trained("dqn", steps=60, dtype=np.float64, offset=1.7e9)
    learner = run.learners[0]
    for shown in (learner.look()["replay"]["held"][0], learner.last_update().experience.state):
        assert shown[2] == 1.7e9 + 3
    learner.interface.origin[:] += 1  # as if the first observation were not repeatable
    assert np.array_equal(through_a_file(run, tmp_path / "run").learners[0].interface.origin, learner.interface.origin)
    exported = rlcore.train("dqn", env, steps=2000, learning_starts=20)
    exported.export(tmp_path / "policy.onnx")
    states = np.array([env().reset(seed=seed)[0] for seed in range(20)])
    (actions,) = ReferenceEvaluator(str(tmp_path / "policy.onnx")).run(None, {"observation": states})
    assert actions.tolist() == list(map(exported.agent(0).act, states))
    assert len(set(actions)) > 1


@pytest.mark.parametrize("algorithm", ["dqn", "ppo"])
def test_nor_does_the_brightness_of_images(algorithm):
    assert_alike(outcome(algorithm, image=True), outcome(algorithm, image=True, factor=200, offset=50))


@pytest.mark.parametrize(("algorithm", "settings"), [("dqn", {"loss": "huber"}), ("sac", {}), ("td3", {})])
def test_curves_and_the_inspector_are_in_the_units_of_the_rewards(algorithm, settings):
    small, large = (trained(algorithm, settings=settings, reward=each)[0].learners[0] for each in (1, 1024))
    powers = {"loss": 2, "value_loss": 2, "gradient_variance": 2, "entropy": 0, "epsilon": 0}
    for name in (*small.measures, "predicted_value"):
        np.testing.assert_allclose(large.points()[name], 1024 ** powers.get(name, 1) * small.points()[name], rtol=1e-4)
    for one, other in zip(small.last_update().lines, large.last_update().lines, strict=True):
        assert other.value == pytest.approx(1024 ** (1 + (one.name == "Loss")) * one.value, rel=1e-4)


@pytest.mark.parametrize("algorithm", ["dueling-dqn", "noisy-dqn", "td3"])
def test_values_stay_the_same_when_the_reward_scale_moves(algorithm):
    run, env = trained(algorithm, steps=99, settings={"train_every": 45})
    learner, states = run.learners[0], [env().reset(seed=seed)[0] for seed in range(8)]
    policy, before = learner.loops[0].learner.policy, learner.agent(0)
    run.advance(30)  # larger rewards, and no update
    after = learner.agent(0)
    after.frozen_policy.inputs = before.frozen_policy.inputs
    assert policy.reward_scale > 1.5 * before.frozen_policy.reward_scale
    np.testing.assert_allclose(after.outline(states)["value"], before.outline(states)["value"], rtol=1e-4)


@pytest.mark.parametrize("algorithm", ["rainbow", "sac", "genetic", "linear-sarsa"])
def test_the_statistics_are_saved(algorithm, tmp_path):
    whole = trained(algorithm, steps=72)[0]
    restored = through_a_file(whole, tmp_path / "run")
    assert list(differences(whole.learners[0].loops[0].learner, restored.learners[0].loops[0].learner)) == []
    for run in (whole, restored):
        run.advance(20)
    assert_same_training(whole.learners[0], restored.learners[0])


def test_only_a_built_in_environment_is_trusted_to_have_the_units_of_its_preset():
    def settings(env):
        return from_document({"world": "function", "arms": [{"algorithm": "dqn"}]}, env).arms[0].settings

    built_in, wrapped = settings("CartPole-v1"), settings(lambda: gym.Wrapper(gym.make("CartPole-v1")))
    switches = ("normalise_observations", "shift_observations", "normalise_images", "scale_rewards")
    assert built_in == wrapped.but(**dict.fromkeys(switches, False))
    assert all(getattr(wrapped, name) for name in switches)


@pytest.mark.parametrize(
    ("algorithm", "lacking"),
    [
        ("dqn", ["normalise_observations", "normalise_images", "scale_rewards"]),
        ("c51", ["normalise_observations", "normalise_images", "scale_rewards", "fit_range"]),
        ("genetic", ["normalise_observations", "normalise_images"]),
        ("linear-sarsa", ["normalise_observations"]),
        ("ppo", ["normalise_images"]),
    ],
)
def test_a_file_from_before_these_settings_means_what_it_did(algorithm, lacking):
    lacking = [*lacking, "shift_observations"]
    document = to_document(
        from_document({"world": "map", "grid": {"rows": ["SG"]}, "arms": [{"algorithm": algorithm}]})
    )
    assert all(document["arms"][0].pop(name) for name in lacking)
    assert not any(getattr(from_document(document).arms[0].settings, name) for name in lacking)
