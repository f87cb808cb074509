"""The compiled twins, step for step against Gymnasium."""

from functools import cache
from math import pi

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import ks_2samp

from rlcore.deep.envs.twin import TwinEnvs
from rlcore.envs.builtin.twins import state_of
from tests.deep.tiny import learner

# The range of each quantity of the state, a little beyond where an episode ends.
RANGES = {
    "CartPole-v1": [(-2.45, 2.45), (-4, 4), (-0.22, 0.22), (-4, 4)],
    "MountainCar-v0": [(-1.2, 0.6), (-0.07, 0.07)],
    "MountainCarContinuous-v0": [(-1.2, 0.6), (-0.07, 0.07)],
    "Pendulum-v1": [(-30, 30), (-8, 8)],
    "Acrobot-v1": [(-pi, pi), (-pi, pi), (-4 * pi, 4 * pi), (-9 * pi, 9 * pi)],
}
CASES = [("ppo", name) for name in RANGES] + [("dqn", "Pendulum-v1"), ("dqn", "MountainCarContinuous-v0")]
BINS = 5


class Pair:
    """A twin and its original. The learner's actions are converted here by hand."""

    def __init__(self, algorithm, name):
        settings = {"action_bins": BINS} if algorithm == "dqn" else {"n_envs": 1}
        self.twin, self.original = learner(algorithm, name, steps=1, **settings).loops[0].envs, gym.make(name)
        assert isinstance(self.twin, TwinEnvs)
        self.calls, self.state, self.arrays = self.twin.calls(), self.twin._twins.states[0], self.twin.arrays
        self.size, self.n_actions = len(RANGES[name]), self.twin.interface.n_actions

    def start(self, episode):
        self.arrays.episodes[0] = episode, 0, 0
        self.calls.reset(0)
        self.original.reset(seed=episode)

    def step(self, share):
        """Both from the twin's state. `share` is the action's place among all, from 0 to 1. Returns the two flags."""
        space, self.original.unwrapped.state = self.original.action_space, self.state[: self.size].copy()
        action = min(int(share * self.n_actions), self.n_actions - 1) if self.n_actions else 3 * share - 1.5
        self.arrays.action[0] = action
        if isinstance(space, gym.spaces.Box):
            action = space.high * (2 * action / (BINS - 1) - 1 if self.n_actions else np.clip(action, -1, 1))
            action = action.astype(np.float32)
        self.calls.step(0)
        obs, reward, terminated, truncated, _ = self.original.step(action)
        self.arrays.episodes["length"] += 1
        assert self.arrays.obs[0] == pytest.approx(obs, rel=1e-5, abs=2e-6)
        outcome = np.array([reward, terminated, truncated], float)
        assert self.arrays.outcome == pytest.approx(outcome, rel=1e-6, abs=1e-6)
        return terminated, truncated


pair = cache(Pair)


@pytest.mark.parametrize(("algorithm", "name"), CASES)
@given(data=st.data())
def test_a_step_from_any_state(algorithm, name, data):
    both = pair(algorithm, name)
    both.start(0)
    both.state[: both.size] = [data.draw(st.sampled_from(ends) | st.floats(*ends)) for ends in RANGES[name]]
    both.step(data.draw(st.floats(0, 1)))


@pytest.mark.parametrize("name", RANGES)
def test_states_on_either_side_of_an_ending(name):
    both, random, endings = pair("ppo", name), np.random.default_rng(0), 0
    for _ in range(400):
        both.start(0)
        both.state[: both.size] = random.uniform(*np.transpose(RANGES[name]))
        endings += both.step(random.random())[0]
    assert endings == 0 if name == "Pendulum-v1" else 0 < endings < 400


@pytest.mark.parametrize(("algorithm", "name"), CASES)
def test_whole_episodes_end_together(algorithm, name):
    """Pushing in the direction of travel reaches the goal, or upsets the pole. A second episode is random."""
    both, random = pair(algorithm, name), np.random.default_rng(0)
    both.start(0)
    while not any(flags := both.step(float(both.state[both.size - 1] > 0))):
        pass
    assert flags == ((False, True) if name == "Pendulum-v1" else (True, False))
    both.start(1)
    while not any(both.step(random.random())):
        pass


@pytest.mark.parametrize("name", RANGES)
def test_episodes_start_from_the_same_distribution(name):
    both, ours, theirs = pair("ppo", name), [], []
    for episode in range(1000):
        both.start(episode)
        ours.append(both.state.copy())
        theirs.append(state_of(both.original))
    assert (ks_2samp(ours, theirs, method="asymp").pvalue > 1e-4).all()
    varied = np.array(ours)[:, np.std(ours, axis=0) > 0]
    assert np.atleast_2d(np.corrcoef(varied.T)) == pytest.approx(np.eye(varied.shape[1]), abs=0.13)  # 4 standard errors
