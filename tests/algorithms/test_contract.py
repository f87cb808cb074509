"""What every algorithm in the catalogue promises. A new one is tested here without being named."""

import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pkgutil import resolve_name

import gymnasium as gym
import numpy as np
import pytest
import torch
from gymnasium import spaces

import rlcore
from rlcore.algorithms.presets import preset_budget, preset_settings
from rlcore.api.train import run_experiment
from rlcore.core.algorithm import ALGORITHMS
from rlcore.core.experiment import Budget, Change
from rlcore.core.state_io import StateIO
from rlcore.envs.catalogue import ENVIRONMENTS, FROM_FILES
from rlcore.envs.presets import ANY, ATARI, CONTINUOUS, NOT_BUILT_IN, NUMBERED
from tests.deep import tiny, tiny_off_policy, tiny_on_policy
from tests.helpers import CONTROL, LOPSIDED

BUILT_IN = [name for name, each in ALGORITHMS.items() if not each.plugin]
# Planners have no seeds. Starting workers takes seconds, so test_a3c.py and test_dppo.py check those.
LEARNERS = [name for name in BUILT_IN if not (ALGORITHMS[name].plans or ALGORITHMS[name].has_workers)]
# A variant with a single switch is covered by the one that has them all.
DISTINCT = [name for name in LEARNERS if len(ALGORITHMS[name].switches) != 1]
ANY_ACTIONS = [name for name in LEARNERS if ALGORITHMS[name].actions == "any"]
_WAITS = {"learning_starts", "rollout_steps", "batch_episodes", "population"}
BATCHED = [name for name in DISTINCT if _WAITS & ALGORITHMS[name].settings.model_fields.keys()]

# Each algorithm takes those that it has.
SMALL = {"hidden": (8,), "learning_starts": 10, "train_every": 2, "target_every": 10, "batch_size": 6, "n_envs": 2}
SMALL |= {"rollout_steps": 8, "epochs": 2}
# These switch on the parts that have random numbers or state of their own.
OPTIONS = tiny_on_policy.QUICK | {
    "rainbow": {"max_gradient_norm": 0.1, "random_hold": 2},
    "dpg": {"noise": "ornstein-uhlenbeck"},
    "ddpg": {"noise": "parameter"},
}


def small(algorithm, **settings):
    fields = ALGORITHMS[algorithm].settings.model_fields
    return {name: value for name, value in SMALL.items() if name in fields} | OPTIONS.get(algorithm, {}) | settings


def lockstep(algorithm, env, seeds=(0,), **settings):
    return tiny.lockstep(algorithm, env, seeds, **small(algorithm, **settings))


def learner(*arguments, **options):
    return lockstep(*arguments, **options).learners[0]


def finished(*arguments, watched=False, **options):
    return tiny_on_policy.finished(learner(*arguments, **options), watched)


def weights(algorithm, subject):
    """All that it has learned, with a row for each seed."""
    if ALGORITHMS[algorithm].tabular:
        agents = map(subject.agent, range(len(subject.seeds)))
        return np.array([agent.q if algorithm in CONTROL else agent.v for agent in agents])
    helpers = {"policy": tiny_on_policy, "continuous": tiny_off_policy}.get(ALGORITHMS[algorithm].family, tiny)
    return helpers.weights(subject)


def brief_pendulum():
    """Episodes of a length that differs by seed."""
    env = gym.make("Pendulum-v1")
    step = env.step

    def sometimes_ending(action):
        seen, reward, *_ = step(action)
        return seen, reward, env.np_random.random() < 0.1, False, {}

    env.step = sometimes_ending
    return env


def uneven(algorithm):
    """An environment that suits it, in which the seeds' episodes differ in length."""
    if ALGORITHMS[algorithm].tabular:
        return "corner-grid"
    return brief_pendulum if ALGORITHMS[algorithm].actions == "continuous" else "CartPole-v1"


@pytest.mark.parametrize("algorithm", BUILT_IN)
def test_its_declaration_is_complete_and_its_presets_are_valid(algorithm):
    spec, names = ALGORITHMS[algorithm], {*ENVIRONMENTS, *FROM_FILES}
    assert all(spec.card)
    assert resolve_name(spec.learner)
    rows = [key for table in spec.presets if isinstance(table, dict) for key in table]
    named = {name for key in rows for name in ([key] if isinstance(key, str) else key)}
    assert named | set(spec.default_in) <= names | {ANY, ATARI, CONTINUOUS, NOT_BUILT_IN, NUMBERED}
    for env in [*names, None]:
        assert type(preset_settings(algorithm, env)) is spec.settings
        assert bool(preset_budget(algorithm, env).episodes) == spec.tabular


def test_the_catalogue_imports_neither_torch_nor_numba_and_a_table_imports_no_torch():
    script = """
import sys, rlcore.algorithms
assert not {"torch", "numba"} & sys.modules.keys()
rlcore.train("sarsa", "cliff", steps=5)
assert "torch" not in sys.modules
"""
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


@pytest.mark.parametrize("algorithm", DISTINCT)
@pytest.mark.parametrize("budget", [{"episodes": 4}, {"steps": 60}], ids=str)
def test_a_seed_is_not_influenced_by_the_others(algorithm, budget):
    def trained(*seeds):
        return finished(algorithm, uneven(algorithm), seeds, **budget)

    alone, joined = trained(3), trained(5, 3, 4)
    assert ALGORITHMS[algorithm].tabular or alone.updates[0] > 0
    assert np.array_equal(weights(algorithm, joined)[1], weights(algorithm, alone)[0])
    assert np.array_equal(
        joined.history.rows[1][: alone.history.episodes[0]], alone.history.rows[0][: alone.history.episodes[0]]
    )
    assert not np.array_equal(*weights(algorithm, joined)[:2])


@pytest.mark.parametrize("algorithm", DISTINCT)
def test_chunks_and_watching_change_nothing(algorithm):
    spec, steps = ALGORITHMS[algorithm], 44
    env = uneven(algorithm) if spec.actions == "discrete" else "puck"
    plain, whole = (finished(algorithm, env, (0, 1), steps=steps, watched=watched) for watched in (False, True))
    pieces, obs, so_far = learner(algorithm, env, (0, 1), steps=steps), rlcore.make(env).reset(seed=0)[0], []
    pieces.watch({})
    while not pieces.finished:
        pieces.advance(3)
        pieces.advance_episode(5)
        pieces.look(), pieces.last_update(), pieces.agent(0).act(obs, greedy=False)
        so_far.append(pieces.points().copy())
    assert np.array_equal(weights(algorithm, plain), weights(algorithm, pieces))
    assert pieces.points().tobytes() == whole.points().tobytes()
    assert all(points.tobytes() == whole.points()[:, : points.shape[1]].tobytes() for points in so_far)
    assert pieces.clock == steps
    assert ("replay" in pieces.look()) == ("buffer_size" in spec.settings.model_fields)
    if not spec.tabular:
        assert (pieces.clocks["steps"].tolist(), plain.last_update()) == ([steps] * 2, None)
    if spec.actions == "continuous":
        assert all(np.isfinite(pieces.points()[name][:, -1]).all() for name in pieces.measures)


@pytest.mark.parametrize("algorithm", DISTINCT)
def test_an_extended_budget_is_spent_and_replays(algorithm):
    run = lockstep(algorithm, uneven(algorithm), (0, 1, 2), episodes=2)
    run.advance(1000)
    assert (run.finished, run.progress) == (True, 1)
    run.change(Change(step=run.clock, budget=Budget(episodes=4)))
    assert run.progress == 0.5
    run.advance(5000)
    replayed = run_experiment(run.experiment)[0]
    assert replayed.episodes.groupby("seed").size().tolist() == [4, 4, 4]
    assert np.array_equal(weights(algorithm, replayed._learner), weights(algorithm, run.learners[0]))


# For each setting that can move during a run: a value, and one to move it to.
MOVES = {"epochs": (1, 3), "policy_delay": (1, 3), "learn_entropy_weight": (True, False), "baseline": (True, False)}
MOVES |= {"actor_gradient": ("score-function", "reparameterised"), "target_entropy": (-1.0, 0.5)}
MOVES |= {"target_kl": (1e-6, 1.0), "clip": (0.3, 0.001), "target_noise_limit": (0.5, 0.01), "survivors": (0.3, 0.7)}


@pytest.mark.parametrize("algorithm", [name for name in tiny.DEEP if not ALGORITHMS[name].switches])
def test_each_live_setting_takes_effect_after_the_update_has_been_recorded(algorithm):
    """Moving it before the first step is the same as starting with it, and differs from leaving it."""
    spec = ALGORITHMS[algorithm]
    names = [name for name in spec.settings.model_fields if spec.settings.hints(name)["live"]]
    moves = {name: MOVES.get(name, (0.02, 0.2)) for name in names if not name.endswith("_end")}
    start, env = {name: pair[0] for name, pair in moves.items()} | {"gamma": 0.9}, uneven(algorithm)
    unmoved = saved_state(finished(algorithm, env, steps=60, **start))
    for name, (_, value) in moves.items():
        subject = learner(algorithm, env, steps=60, **start)
        if name == "mutation" or not subject.settings.matters(name):  # the former also makes the first generation
            continue
        subject.warm_up()
        subject.revise(subject.interface.environment, subject.settings.revised(**{name: value}), subject.budget)
        subject.advance(60)
        assert saved_state(subject) == saved_state(finished(algorithm, env, steps=60, **start | {name: value})), name
        assert saved_state(subject) != unmoved, name


def saved_state(subject):
    subject.declare_state(io := StateIO())
    return {name: array.tobytes() for name, array in io.arrays.items()}


@pytest.mark.parametrize("algorithm", [name for name in DISTINCT if ALGORITHMS[name].actions != "continuous"])
def test_illegal_actions_are_never_taken(algorithm):
    subject = finished(algorithm, "maximisation-bias", steps=40, watched=True)
    assert subject.look()["policy"][0, 2:].sum() == 0
    if not ALGORITHMS[algorithm].tabular:
        assert subject.loops[0].envs.visits[0, 2:].sum() == 0
        assert np.isfinite(weights(algorithm, subject)).all()
    assert subject.notices == []


@pytest.mark.parametrize("algorithm", ANY_ACTIONS)
@pytest.mark.parametrize(
    ("observations", "actions"),
    [
        (spaces.Discrete(3, start=5), spaces.Discrete(2, start=-7)),
        (spaces.Discrete(3), LOPSIDED),
        (spaces.Box(0, 255, (6, 6, 3), np.uint8), spaces.Box(-2, 5, (2, 2))),
        (spaces.Dict(a=spaces.Discrete(2), b=spaces.Box(-np.inf, np.inf, (2,))), spaces.MultiDiscrete([2, 3])),
    ],
    ids=["offset", "lopsided", "pictures", "nested"],
)
def test_any_spaces(algorithm, observations, actions):
    settings = small(algorithm, hidden=())
    run = rlcore.train(algorithm, lambda: tiny.Strict(observations, actions), steps=17, initial_std=3, **settings)
    assert run.evaluate(2).tolist() == [[1, 1]]
    assert actions.contains(run.agent(0).act(observations.sample(), greedy=False))


@pytest.mark.parametrize(
    ("algorithm", "pixels"), [("dqn", False), ("dqn", True), ("ppo", True), ("reinforce", False), ("genetic", True)]
)
def test_a_painted_wall_stops_the_agent_mid_episode(algorithm, pixels):
    explores = {"epsilon": 1.0} if algorithm == "dqn" else {}
    run = lockstep(algorithm, rlcore.Grid(rows=("S....", "....G")), steps=150, pixels=pixels, **explores)
    run.advance(2)
    standing = run.learners[0].look()["position"]
    wall = 6 if standing != 6 else 5
    before = run.learners[0].look()["visits"]
    run.change(Change(step=2, grid=run.current.grid.painted([divmod(wall, 5)], "#")))
    run.advance(2 if "n_envs" in small(algorithm) else 1)
    assert run.learners[0].look()["trail"][-5] == standing
    run.advance(150)
    visits = run.learners[0].look()["visits"] - before
    assert visits[wall] == 0 < visits[1]


@pytest.mark.parametrize("algorithm", BATCHED)
def test_a_run_that_ends_before_its_first_update_says_so(algorithm):
    with pytest.warns(RuntimeWarning, match="before its first update"):
        rlcore.train(algorithm, "puck" if ALGORITHMS[algorithm].actions == "continuous" else "CartPole-v1", steps=5)


def test_it_leaves_the_process_as_it_found_it():
    def state():
        return random.getstate(), np.random.get_state()[1].tolist(), torch.get_rng_state().tolist()  # noqa: NPY002

    before, threads = state(), torch.get_num_threads()
    with torch.no_grad():
        rlcore.train("rainbow", "CartPole-v1", steps=40, threads=threads + 1, **small("rainbow")).evaluate(1)
    assert (state(), torch.get_num_threads()) == (before, threads)


def test_learners_in_threads_give_the_same_numbers():
    def train(_):
        return weights("rainbow", finished("rainbow", "CartPole-v1", steps=100))

    with ThreadPoolExecutor(2) as pool:
        assert all(np.array_equal(result, train(0)) for result in list(pool.map(train, range(2))))
