import subprocess
import sys
from itertools import count

import gymnasium as gym
import numpy as np
import pytest
from numba import njit
from pytest import approx  # noqa: PT013

import rlcore
from rlcore.core import history
from rlcore.core.jit import cached
from tests.helpers import TABLE_LEARNERS, Script, same_numbers


@pytest.mark.parametrize("algorithm", TABLE_LEARNERS)
def test_a_seed_gives_the_same_numbers_alone_or_among_others(algorithm):
    alone = rlcore.train(algorithm, "FrozenLake-v1", seeds=[7], episodes=300)
    among = rlcore.train(algorithm, "FrozenLake-v1", seeds=[3, 7, 11], episodes=300)
    assert np.array_equal(alone.v[0], among.v[1])
    assert alone.episodes.equals(among.episodes.query("seed == 7").reset_index(drop=True))
    assert np.array_equal(alone.evaluate(30)[0], among.evaluate(30)[1])
    assert not among.episodes.query("seed == 3")["length"].reset_index(drop=True).equals(alone.episodes["length"])


def test_seeds_spread_over_threads_and_real_environments_keep_their_numbers():
    assert np.array_equal(
        rlcore.train("sarsa", "cliff", seeds=600).q[599], rlcore.train("sarsa", "cliff", seeds=[599]).q[0]
    )
    alone, among = (rlcore.train("sarsa", "CartPole-v1", seeds=seeds, episodes=20) for seeds in ([1], 3))
    assert np.array_equal(alone.q[0], among.q[1])


def test_global_random_state_is_neither_used_nor_moved():
    before = np.random.get_state()[1].copy()  # noqa: NPY002
    first, second = (rlcore.train("dyna-q", "Taxi-v4", episodes=20) for _ in range(2))
    assert same_numbers(first, second)
    assert np.array_equal(before, np.random.get_state()[1])  # noqa: NPY002


def test_episodes_frame_and_step_budget():
    episode = (0, (1, 1, None), (2, 2, "terminated"))
    frame = rlcore.train("sarsa", lambda: Script(episode), seeds=[5], steps=201).episodes
    assert len(frame) == 100
    assert frame.iloc[-1].to_dict() == {"seed": 5, "episode": 99, "step": 200, "return": 3, "length": 2}


@pytest.mark.parametrize("budget", [{"episodes": 1000}, {"steps": 1000}])
def test_history_past_its_cap_is_binned_without_losing_totals(monkeypatch, budget):
    whole = rlcore.train("q-learning", "bandit", seeds=2, **budget).episodes
    monkeypatch.setattr(history, "MAX_ROWS", 100)
    binned = rlcore.train("q-learning", "bandit", seeds=2, **budget).episodes
    assert len(binned) <= 100
    assert list(binned.groupby("seed")["episode"].max()) == [999, 999]
    counts = binned["episode"] - binned.groupby("seed")["episode"].shift(fill_value=-1)
    assert (binned["return"] * counts).sum() == approx(whole["return"].sum())


def test_a_rate_given_alone_stays_constant():
    assert rlcore.train("q-learning", "FrozenLake-v1", episodes=1).settings.alpha_end == 0.01
    settings = rlcore.train("monte-carlo", "FrozenLake-v1", episodes=1, alpha=0.3, epsilon=0.2).settings
    assert (settings.alpha_end, settings.epsilon_end, settings.sample_average) == (None, None, False)


class Offset(gym.Env):
    """Observations start at 10 and actions at −1. It reuses one array, and the best action differs by state."""

    observation_space = gym.spaces.MultiDiscrete([2], start=[10])
    action_space = gym.spaces.Discrete(3, start=-1)

    def reset(self, *, seed=None, options=None):
        self.array = np.array([10])
        return self.array, {}

    def step(self, action):
        assert action in self.action_space
        second = self.array[0] == 11
        self.array[0] = 11
        return self.array, float(action == (1 if second else -1)), second, False, {}


def test_agents_speak_the_environments_own_observations_and_actions():
    agent = rlcore.train("q-learning", Offset, episodes=300, alpha=1, epsilon=0.6, gamma=1).agent(0)
    assert (agent.act([10]), agent.act([11])) == (-1, 1)
    assert agent.q_values([10]) == approx([2, 1, 1])
    assert agent.value([11]) == 1
    assert agent.probabilities([11]) == approx([0.2, 0.2, 0.6])
    assert {agent.act([10], greedy=False) for _ in range(100)} == {-1, 0, 1}
    with pytest.raises(ValueError, match="outside its space"):
        agent.act([3])


def test_a_greedy_loop_is_cut_off_and_reported():
    played = rlcore.train("q-learning", "cliff", steps=1).rollouts(2)
    assert (played["arrived"].tolist(), played["length"].tolist()) == ([False, False], [100, 100])


def endless():
    return rlcore.make("jump-grid").unwrapped


SHARED = Script((0, (0, 1, "terminated")))


@pytest.mark.parametrize(
    ("algorithm", "env", "options", "message"),
    [
        ("Q-Learning", "cliff", {}, "Did you mean 'q-learning'"),
        ("sarsa", "clif", {}, "Did you mean 'cliff'"),
        ("sarsa", "CliffWalking-v0", {}, "CliffWalking-v1"),
        ("sarsa", "missing.txt", {}, "missing.txt cannot be read"),
        ("sarsa", SHARED, {}, "pass a function"),
        ("sarsa", lambda: SHARED, {"seeds": 2}, "a new environment each time"),
        ("sarsa", "cliff", {"alhpa": 0.1}, "Did you mean 'alpha'"),
        ("sarsa", "cliff", {"alpha": 2}, "alpha = 2 is not allowed: should be at most 1"),
        ("sarsa", "cliff", {"alpha": "fast"}, r"^alpha = 'fast' is not allowed: should be a number\.$"),
        ("dqn", "cliff", {"hidden": "abc"}, r"^hidden = 'abc' is not allowed: should be a whole number\.$"),
        ("dqn", "cliff", {"hidden": [4] * 9}, r"should be a list of at most 8\.$"),
        ("dqn", "cliff", {"hidden": range(1, 10**12)}, "hidden has over 100,000 values"),
        ("sarsa", "cliff", {"seeds": range(10**12)}, "seeds has over 10,000 values"),
        ("sarsa", "cliff", {"seeds": count()}, "seeds has over 10,000 values"),
        ("td-prediction", "cliff", {"policy": 3}, r"should be 'uniform' or 'optimal' or a list\.$"),
        ("sarsa", "cliff", {"gamma": float("nan")}, "gamma = nan"),
        ("sarsa", "cliff", {"episodes": 0}, "episodes = 0"),
        ("sarsa", "cliff", {"seeds": 0}, "seeds = 0"),
        ("sarsa", "cliff", {"seeds": [1, 1]}, "repeated"),
        ("sarsa", "cliff", {"seeds": [-1]}, "seeds = -1"),
        ("sarsa", rlcore.Grid(rows=["SG" * 50] * 100), {"seeds": 5000}, "the limit is"),
        ("sarsa", "Pendulum-v1", {}, "discrete actions"),
        ("sarsa", "Acrobot-v1", {}, "discrete observations"),
        ("sarsa", endless, {"episodes": 1}, "may never be spent"),
        ("sarsa", lambda: Script((0, (float("nan"), 1, None))), {}, "reward of nan"),
        ("sarsa", lambda: Script((0, (0, 99, None))), {}, "bad observation"),
        ("sarsa-lambda", "cliff", {"alpha": 1, "lam": 1, "traces": "accumulating", "epsilon": 1}, "grew to infinity"),
        ("td-prediction", "cliff", {"n_step": 2, "lam": 0.5}, "set n_step to 1 or lam to 0"),
        ("td-prediction", "cliff", {"policy": [[1, 0]]}, "48 rows"),
        ("value-iteration", "CartPole-v1", {}, "exact transition table"),
        ("value-iteration", "short-corridor", {}, "look alike"),
        ("value-iteration", "cliff", {"episodes": 5}, "plays no episodes"),
        ("value-iteration", "jump-grid", {"gamma": 1}, "gamma below 1"),
        ("policy-evaluation", "cliff", {"gamma": 1, "policy": [[1, 0, 0, 0]] * 48}, "gamma below 1"),
    ],
)
def test_bad_requests_name_the_cause(algorithm, env, options, message):
    with pytest.raises(ValueError, match=message):
        rlcore.train(algorithm, env, **options)


@pytest.mark.parametrize(
    ("algorithm", "name", "budget"),
    [("sarsa", "CartPole-v1", "episodes"), ("sarsa", "CartPole-v1", "steps"), ("dqn", "CartPole-v1", "steps")],
)
def test_evaluation_never_plays_in_the_training_environment(algorithm, name, budget):
    env, options = gym.make(name), {budget: 1100 if algorithm == "dqn" else 50}
    fresh = rlcore.train(algorithm, lambda: gym.make(name), curves=True, **options)
    assert rlcore.train(algorithm, lambda: env, **options).episodes.equals(fresh.episodes)
    with pytest.raises(ValueError, match="training and evaluation cannot share one"):
        rlcore.train(algorithm, lambda: env, curves=True, **options)


def test_a_network_samples_from_a_known_table_and_so_can_share_its_environment():
    env, options = gym.make("FrozenLake-v1"), {"steps": 1100, "curves": True}
    fresh = rlcore.train("dqn", lambda: gym.make("FrozenLake-v1"), **options)
    assert rlcore.train("dqn", lambda: env, **options).episodes.equals(fresh.episodes)


def test_a_function_may_build_on_the_environment_of_another():
    inner = rlcore.train("sarsa", make := lambda: gym.make("CartPole-v1"), episodes=5, curves=True)
    assert same_numbers(rlcore.train("sarsa", lambda: rlcore.make(make), episodes=5, curves=True), inner)


def test_a_kernel_compiles_where_no_cache_can_be_written():
    exec(compile("def double(x): return 2 * x", "<no file>", "exec"), names := {})
    assert cached(njit)(names["double"])(21) == 42


def test_a_grid_that_is_built_in_python_is_refused_in_plain_words():
    with pytest.raises(ValueError, match=r"^wind = 'a' is not allowed: should be a whole number\.$"):
        rlcore.Grid(rows=["S.G"], wind=["a", "b", "c"])


@pytest.mark.parametrize(
    ("line", "message"), [('world =\xa0"cliff"', "no-break space"), ("world = “cliff”", "left double quotation mark")]
)
def test_an_experiment_copied_from_a_page_is_told_which_character_is_wrong(line, message, tmp_path):
    (path := tmp_path / "copied.toml").write_text(f"seeds = 2\n{line}", encoding="utf-8")
    with pytest.raises(ValueError, match=f"line 2, column .*{message}"):
        rlcore.run(path)


def test_sweeps_and_experiments_refuse_endless_seeds_at_once():
    with pytest.raises(ValueError, match="seeds has over"):
        rlcore.sweep("sarsa", "cliff", vary={"alpha": [0.1]}, seeds=range(10**12))
    with pytest.raises(ValueError, match="seeds has over"):
        rlcore.run({"world": "cliff", "arms": [{"algorithm": "sarsa"}], "seeds": range(10**12)})


def test_a_seed_that_diverges_leaves_the_others_alone():
    unstable = {"traces": "accumulating", "lam": 1, "alpha": 0.05, "steps": 5500}
    with pytest.warns(RuntimeWarning, match="grew to infinity"):
        run = rlcore.train("sarsa-lambda", "cliff", seeds=12, **unstable)
    survivors = [seed for seed in run.seeds if not any(f"Seed {seed} " in notice for notice in run.notices)]
    assert np.array_equal(run.q[survivors], rlcore.train("sarsa-lambda", "cliff", seeds=survivors, **unstable).q)


def test_a_function_takes_its_ids_preset_and_a_changing_environment_has_no_table():
    assert same_numbers(
        rlcore.train("sarsa", lambda: gym.make("FrozenLake-v1")), rlcore.train("sarsa", "FrozenLake-v1")
    )
    with pytest.raises(ValueError, match="exact transition table"):
        rlcore.solve(lambda: gym.make("FrozenLake-v1", map_name=None))


def test_a_bandit_of_any_size():
    run = rlcore.train("q-learning", rlcore.bandit([0, 3, 1]), sample_average=True, epsilon=1)
    assert run.q[0, 0] == approx([0, 3, 1], abs=0.1)
    assert len({run.agent(0).act(0, greedy=False) for _ in range(50)}) == 3


@pytest.mark.parametrize(("side", "gamma"), [(50, 0.8), (100, 0.9), (100, 0.5)])
def test_exact_values_of_large_open_maps(side, gamma):
    grid = rlcore.Grid(rows=["S" + "." * (side - 1), *["." * side] * (side - 2), "." * (side - 1) + "G"])
    distance = np.add.outer(*[np.arange(side)[::-1]] * 2).ravel()
    assert rlcore.solve(grid, gamma=gamma).v == approx(-(1 - gamma**distance) / (1 - gamma), rel=1e-7)


def test_no_exact_answer_is_made_up():
    with pytest.raises(ValueError, match="circling is free"):
        rlcore.solve(rlcore.Grid(rows=["S..G"], step_reward=0), gamma=1)
    with pytest.raises(ValueError, match="look alike"):
        rlcore.solve("short-corridor")
    with pytest.raises(ValueError, match="gamma below 1"):
        rlcore.solve(rlcore.Grid(rows=["S.G"]).rewarded([(0, 1)], 5), gamma=1)


def test_training_a_table_imports_neither_torch_nor_streamlit_nor_pandas():
    program = "import sys, rlcore; rlcore.train('sarsa', 'cliff').evaluate()\n"
    program += "print({'torch', 'streamlit', 'pandas'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "set()"
