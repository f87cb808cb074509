"""The catalogue of algorithms: one folder for each, or for each close family.

In a folder, the module with the algorithm's name is the method. `spec.py` has its settings, presets and card, and
imports neither torch nor Numba. `explain.py` formats its updates for the page.
"""

from importlib import import_module

from rlcore.core.algorithm import ALGORITHMS, Algorithm

# In the order of the menus.
FOLDERS = (
    "q_learning",
    "sarsa",
    "expected_sarsa",
    "double_q_learning",
    "n_step_sarsa",
    "sarsa_lambda",
    "q_lambda",
    "monte_carlo",
    "dyna_q",
    "prioritized_sweeping",
    "td_prediction",
    "dynamic_programming",
    "linear_sarsa",
    "dqn",
    "reinforce",
    "actor_critic",
    "a2c",
    "trpo",
    "ppo",
    "genetic",
    "a3c",
    "dppo",
    "dpg",
    "ddpg",
    "td3",
    "sac",
)

for folder in FOLDERS:
    declared = vars(import_module(f"{__name__}.{folder}.spec")).values()
    ALGORITHMS.update({each.name: each for each in declared if isinstance(each, Algorithm)})
