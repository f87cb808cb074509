"""An arm is called what its switches make it."""

import pytest

from rlcore.algorithms.presets import preset_settings
from rlcore.analysis.titles import algorithm_title, arm_titles, further_differences
from rlcore.core.algorithm import ALGORITHMS
from rlcore.core.experiment import Arm


def arm(name, **settings):
    return Arm(algorithm=name, settings=preset_settings(name, "CartPole-v1").revised(**settings))


@pytest.mark.parametrize("name", ALGORITHMS)
def test_a_preset_has_its_catalogue_title(name):
    assert algorithm_title(arm(name)) == ALGORITHMS[name].title


def test_switches_change_the_title():
    assert algorithm_title(arm("dqn", double=True, dueling=True, prioritized=True)) == "Double Dueling Prioritized DQN"
    assert algorithm_title(arm("double-dqn", double=False)) == "DQN"
    assert algorithm_title(arm("rainbow", noisy=False)) == "Rainbow without noisy"
    assert algorithm_title(arm("prioritized-dqn", replay=False)) == "DQN without replay"


def test_what_the_titles_do_not_tell_is_listed():
    arms = [arm("dqn", gamma=0.995), arm("noisy-dqn", gamma=0.995, n_step=5, buffer_size=3000), arm("dqn", gamma=0.9)]
    assert arm_titles(arms) == ["DQN, γ = 0.995", "Noisy DQN", "DQN, γ = 0.9"]
    assert [each.partition(" = ")[2] for each in further_differences(arms[1], arms)] == ["0.995", "5", "3,000"]
