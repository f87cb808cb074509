import warnings

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.toy_text import FrozenLakeEnv
from gymnasium.utils.env_checker import check_env
from gymnasium.wrappers import TransformReward
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx  # noqa: PT013

import rlcore
from rlcore import Grid
from rlcore.algorithms.presets import default_algorithm
from rlcore.envs.builtin.grids import grid_table
from rlcore.envs.builtin.known import known_table
from rlcore.envs.catalogue import ENVIRONMENTS
from rlcore.envs.playing import play
from rlcore.envs.spaces.numbering import Axis, discretise, number_space

UP, RIGHT, DOWN, LEFT = range(4)
TABULAR = [name for name, entry in ENVIRONMENTS.items() if entry.tabular]
EXACT = [name for name in TABULAR if name not in ("CartPole-v1", "MountainCar-v0", "short-corridor", "Blackjack-v1")]


@pytest.mark.parametrize("name", [name for name in TABULAR if not ENVIRONMENTS[name].gym_id])
def test_our_environments_pass_gymnasiums_check(name):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(rlcore.make(name).unwrapped, skip_render_check=True)


@pytest.mark.parametrize("name", EXACT)
def test_each_preset_comes_close_to_the_exact_answer(name):
    run = rlcore.train(default_algorithm(name), name, seeds=range(100, 111))
    if run.algorithm == "td-prediction":
        assert np.abs(run.v - rlcore.train("policy-evaluation", name).v).mean() < 0.04
    else:
        best = rlcore.train("value-iteration", name).evaluate(3000).mean()
        assert np.median(run.evaluate(3000).mean(axis=1)) == approx(best, rel=0.04, abs=0.01)


@pytest.mark.parametrize(
    ("name", "at_least"), [("CartPole-v1", 475), ("MountainCar-v0", -150), ("Blackjack-v1", -0.06)]
)
def test_presets_of_environments_that_cannot_be_planned(name, at_least):
    run = rlcore.train(default_algorithm(name), name, seeds=[100, 101, 102])
    assert np.median(run.evaluate(50_000 if name == "Blackjack-v1" else 20).mean(axis=1)) >= at_least


def test_the_corridor_preset_plays_nearly_the_best_random_policy():
    episodes = rlcore.train(default_algorithm("short-corridor"), "short-corridor", seeds=50).episodes
    assert episodes[episodes["episode"] >= 250]["return"].mean() == approx(-11.66, abs=0.6)


def test_our_cliff_is_gymnasiums():
    ours, theirs = grid_table(ENVIRONMENTS["cliff"].grid), gym.make("CliffWalking-v1").unwrapped.P
    for state in np.flatnonzero(ours.reachable):
        for action in range(4):
            assert ours.outcomes_of(state, action)[0].item()[:4] == theirs[state][action][0]


def outcomes(grid, cell, action):
    possible = grid_table(grid).outcomes_of(cell[0] * grid.shape[1] + cell[1], action).tolist()
    return sorted((divmod(state, grid.shape[1]), p, reward, done) for p, state, reward, done, _ in possible)


def test_slip_goes_at_right_angles():
    grid = Grid(rows=[".X.", "#SG", ".C."], slip=0.2, goal_reward=5)
    assert outcomes(grid, (1, 1), RIGHT) == [
        ((0, 1), 0.1, -100, True),
        ((1, 1), 0.1, -100, False),
        ((1, 2), 0.8, 5, True),
    ]
    assert ((1, 1), 0.8, -1, False) in outcomes(grid, (1, 1), LEFT)


def test_wind_is_that_of_the_column_being_left_and_walls_stop_it():
    grid = Grid(rows=["G.#", "...", "...", "S.."], wind=[0, 3, 0])
    assert [outcomes(grid, (3, 1), action)[0][0] for action in (RIGHT, LEFT, DOWN)] == [(1, 2), (0, 0), (1, 1)]
    assert outcomes(grid, (3, 0), RIGHT)[0][0] == (3, 1)


def test_a_cells_own_reward_is_paid_on_entering_it():
    grid = Grid(rows=["S.G"]).rewarded([(0, 1)], 0.5)
    assert outcomes(grid, (0, 0), RIGHT) == [((0, 1), 1, 0.5, False)]
    assert outcomes(grid, (0, 1), UP) == [((0, 1), 1, -1, False)]
    assert grid.painted([(0, 1)], ".").cell_rewards == ()


@pytest.mark.parametrize("name", ["Blackjack-v1", "FrozenLake-v1", "Taxi-v4"])
def test_simulation_agrees_with_gymnasium_itself(name):
    run = rlcore.train("q-learning", name, episodes=5000)
    env, agent, n = gym.make(name), run.agent(0), 30_000 if name == "Blackjack-v1" else 1500
    real = np.array([play(env, agent.act, seed, 1000)[0] for seed in range(n)])
    assert run.evaluate(200_000).mean() == approx(real.mean(), abs=3.5 * real.std() / np.sqrt(n))


class Mirrored(FrozenLakeEnv):
    def step(self, action):
        return super().step((action + 2) % 4)


def patched():
    env = gym.make("FrozenLake-v1")
    env.unwrapped.step = lambda action: (0, 1.0, True, False, {})
    return env


@pytest.mark.parametrize(
    "make",
    [
        Mirrored,
        patched,
        lambda: TransformReward(rlcore.make("cliff"), abs),
        lambda: gym.make("Taxi-v4", fickle_passenger=True),
        lambda: gym.make("Blackjack-v1", sab=False, natural=True),
    ],
)
def test_no_table_where_it_could_be_untrue(make):
    assert known_table(make()) is None
    with pytest.raises(ValueError, match="exact transition table"):
        rlcore.solve(make)


def test_a_users_wrapper_is_what_the_agent_learns():
    run = rlcore.train(
        "q-learning", lambda: TransformReward(rlcore.make("cliff"), lambda reward: 2 * reward), episodes=300, alpha=0.5
    )
    assert run.evaluate(1)[0, 0] == -26


def test_exact_values_against_plain_value_iteration_on_gymnasiums_table():
    table, values = gym.make("FrozenLake-v1").unwrapped.P, np.zeros(16)
    for _ in range(500):
        q = [[sum(p * (r + 0.95 * values[n] * (not d)) for p, n, r, d in table[s][a]) for a in range(4)] for s in table]
        values = np.max(q, axis=1)
    assert rlcore.solve("FrozenLake-v1", gamma=0.95).q == approx(np.array(q))
    assert rlcore.solve("CliffWalking-v1", gamma=1).v[[36, 47]] == approx([-13, 0])


@given(
    st.lists(st.sampled_from("....#XC"), min_size=14, max_size=14), st.sampled_from([0, 0.3]), st.sampled_from([0.9, 1])
)
def test_planners_agree_with_the_exact_solution_on_random_maps(inner, slip, gamma):
    letters = "S" + "".join(inner) + "G"
    grid = Grid(rows=[letters[at : at + 4] for at in range(0, 16, 4)], slip=slip)
    try:
        reachable = grid_table(grid).reachable
    except ValueError:
        return
    for planner in ("value-iteration", "policy-iteration"):
        planned = rlcore.train(planner, grid, gamma=gamma).v[0]
        assert planned[reachable] == approx(rlcore.solve(grid, gamma=gamma).v[reachable], abs=1e-4)


def test_numbering_round_trips_nested_spaces_with_offsets():
    spaces = gym.spaces
    pair = spaces.Tuple([spaces.Discrete(3, start=-1), spaces.MultiBinary(2)])
    space = spaces.Dict(pair=pair, many=spaces.MultiDiscrete([2, 2], start=[5, 0]))
    numbering = number_space(space)
    assert numbering.size == 48
    for number in range(48):
        assert numbering.decode(number) in space
        assert numbering.encode(numbering.decode(number)) == number


def test_bins_take_values_beyond_their_ends():
    bins = discretise([Axis("a", 0, 1, 2), Axis("b", -1, 1, 4)])
    assert [bins.encode(point) for point in ([0.1, -0.9], [0.6, 0.1], [-9, 9], [9, -9])] == [0, 6, 3, 4]
