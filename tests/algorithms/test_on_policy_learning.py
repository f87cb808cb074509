"""They learn. `benchmarks/reinforce.py` has the known results at full length, and these take larger steps."""

import pytest

import rlcore
from benchmarks.reinforce import BEST_P, corridor, three_routes
from rlcore.algorithms.presets import preset_budget, preset_settings
from rlcore.envs.catalogue import ENVIRONMENTS, OWN_MAP
from tests.deep.tiny_on_policy import every_algorithm


def test_reinforce_finds_the_corridors_random_policy():
    assert corridor(range(1), episodes=500, rate=2**-10)[0] == pytest.approx(BEST_P, abs=0.16)


def test_an_entropy_bonus_keeps_all_three_routes():
    std, collapsed = (three_routes(range(1), bonus, episodes=500, rate=2.0)[0] for bonus in (0.04, 0.0))
    assert std.min() > collapsed.min()
    assert std.max() < collapsed.max()


@pytest.mark.parametrize("algorithm", ["a2c", "trpo", "ppo", "ppo-kl"])
def test_a_gaussian_policy_learns_to_stop_the_puck(algorithm):
    idle = -30  # a puck that is never pushed: 40 steps at a mean squared distance of 0.75
    assert rlcore.train(algorithm, "puck", steps=12_000).evaluate(20).mean() > idle / 3


@every_algorithm
def test_every_environment_has_a_valid_preset(algorithm):
    for world in [*ENVIRONMENTS, OWN_MAP, None]:
        settings = preset_settings(algorithm, world)
        assert preset_budget(algorithm, world).steps > 10 * getattr(settings, "rollout_steps", 1)
