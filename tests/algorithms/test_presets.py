"""What the presets promise. `benchmarks/presets.py` measures what they score."""

import gymnasium as gym
import pytest

from benchmarks.suite.classics import cart_pole_subclass
from rlcore.algorithms.presets import preset_budget, preset_settings
from rlcore.core.algorithm import ALGORITHMS
from rlcore.envs.catalogue import ENVIRONMENTS, FROM_FILES
from rlcore.envs.entry import Entry
from rlcore.envs.environment import preset_name
from rlcore.envs.presets import NOT_BUILT_IN, preset_values

SWITCHES = {
    "double-dqn": {"double": True},
    "dueling-dqn": {"dueling": True},
    "prioritized-dqn": {"prioritized": True},
    "noisy-dqn": {"noisy": True},
    "c51": {"categorical": True},
    "rainbow": {"double": True, "dueling": True, "prioritized": True, "noisy": True, "categorical": True, "n_step": 3},
}
EVERY_ENVIRONMENT = [*ENVIRONMENTS, *FROM_FILES, "ALE/Pong-v5", "one with no preset"]


def test_every_variant_of_dqn_is_checked():
    assert {name for name, spec in ALGORITHMS.items() if spec.family == "dqn"} == {"dqn", *SWITCHES}


def test_dqn_is_plain_in_every_environment():
    for env in EVERY_ENVIRONMENT:
        settings = dict(preset_settings("dqn", env))
        assert (settings["n_step"], settings["replay"], settings["target_network"]) == (1, True, True), env
        assert not any(settings[name] for name in SWITCHES["rainbow"] if name != "n_step"), env


@pytest.mark.parametrize("variant", SWITCHES)
def test_a_variant_differs_from_dqn_by_its_own_switches_alone(variant):
    for env in EVERY_ENVIRONMENT:
        plain = dict(preset_settings("dqn", env))
        changed = {name: value for name, value in preset_settings(variant, env) if value != plain[name]}
        assert changed == SWITCHES[variant], env
        assert preset_budget(variant, env) == preset_budget("dqn", env), env


def test_general_defaults_go_to_environments_that_no_other_preset_suits(monkeypatch):
    def gets_them(env):
        return preset_values([{NOT_BUILT_IN: {"steps": 1}}], preset_name(env)) == {"steps": 1}

    assert not any(map(gets_them, [*ENVIRONMENTS, *FROM_FILES, "ALE/Pong-v5", lambda: gym.make("CartPole-v1")]))
    for kind in "vector", "numbered":
        monkeypatch.setitem(ENVIRONMENTS, f"{kind}.py", Entry("", "", kind=kind, reference=f"{kind}.py"))
    assert all(map(gets_them, [cart_pole_subclass, "vector.py", "Hopper-v5"]))
    assert not gets_them("numbered.py")
