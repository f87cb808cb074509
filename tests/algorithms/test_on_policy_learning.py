"""They learn. `benchmarks/reinforce.py` prints the known results of REINFORCE."""

import numpy as np
import pytest

import rlcore
from benchmarks.reinforce import BEST_P, corridor, three_routes
from rlcore.algorithms.presets import preset_budget, preset_settings
from rlcore.envs.catalogue import ENVIRONMENTS, OWN_MAP
from tests.deep.tiny_on_policy import every_algorithm


def test_reinforce_finds_the_corridors_random_policy():
    """The final probability varies between seeds with a std of 0.02."""
    assert corridor(range(10)).mean() == pytest.approx(BEST_P, abs=0.025)


def test_an_entropy_bonus_keeps_all_three_routes():
    spread, collapsed = (three_routes(range(5), bonus, episodes=10_000) for bonus in (0.04, 0.0))
    assert spread.min() > 0.1 > collapsed.min(axis=1).max()
    assert spread.max() < 0.5 < collapsed.max(axis=1).min()


@pytest.mark.parametrize("algorithm", ["a2c", "trpo", "ppo", "ppo-kl"])
def test_a_gaussian_policy_learns_to_stop_the_puck(algorithm):
    idle = -30  # a puck that is never pushed: 40 steps at a mean squared distance of 0.75
    returns = rlcore.train(algorithm, "puck", steps=12_000, seeds=9).evaluate(40)
    assert np.median(returns.mean(axis=1)) > idle / 3


@every_algorithm
def test_every_environment_has_a_valid_preset(algorithm):
    for world in [*ENVIRONMENTS, OWN_MAP, None]:
        settings = preset_settings(algorithm, world)
        assert preset_budget(algorithm, world).steps > 10 * getattr(settings, "rollout_steps", 1)
