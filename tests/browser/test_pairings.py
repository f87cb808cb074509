"""A few of the pairings that `python -m benchmarks.pairings` checks in full: those far from each page's opening one."""

from itertools import combinations

import pytest

from benchmarks.pairings import check, comparisons, pairings
from rlcore.core.algorithm import ALGORITHMS
from rlcore.envs.catalogue import ENVIRONMENTS
from rlui.live.opening import CONTINUOUS, DQN, POLICY_GRADIENT, TABULAR, offered


@pytest.mark.parametrize(
    ("playground", "algorithm", "env"),
    [
        (TABULAR, "policy-iteration", "maximisation-bias"),
        (DQN, "rainbow", "Blackjack-v1"),
        (POLICY_GRADIENT, "genetic", "bandit"),
        (CONTINUOUS, "trpo", "puck"),
    ],
)
def test_an_unusual_pairing_starts_draws_and_resets(visit, playground, algorithm, env):
    assert ((algorithm,), env) in pairings(playground, [env])
    check(visit(f"/{playground.page.replace('_', '-')}").until("paused"), (algorithm,), env)


def test_the_comparisons_cover_every_environment_algorithm_and_pair_of_families():
    def families(names):
        return sorted({ALGORITHMS[name].family for name in names})

    run_sets = comparisons(ENVIRONMENTS)
    met = {pair for arms, _ in run_sets for pair in combinations(families(arms), 2)}
    for env, entry in ENVIRONMENTS.items():
        fitting = families(name for name in ALGORITHMS if offered(name, env, entry.grid))
        assert families(arm for arms, place in run_sets if place == env for arm in arms) == fitting
        assert met >= set(combinations(fitting, 2))
    assert {arm for arms, _ in run_sets for arm in arms} == set(ALGORITHMS)


def test_planners_are_offered_only_where_states_can_be_told_apart():
    environments = ["Blackjack-v1", "short-corridor", "Taxi-v4", "cliff"]
    planned = {env for (algorithm,), env in pairings(TABULAR, environments) if algorithm == "value-iteration"}
    assert planned == {"Taxi-v4", "cliff"}
