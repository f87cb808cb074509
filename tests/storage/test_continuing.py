"""A run that is saved and continued is the run that never stopped."""

from collections import deque
from contextlib import closing
from random import Random

import gymnasium as gym
import numpy as np
import pytest
import torch

import rlcore
from rlcore.api.train import run_experiment
from rlcore.core.algorithm import ALGORITHMS
from rlcore.core.experiment import Change
from rlcore.deep.envs import python
from rlcore.live.reopening import preview, reopen
from rlcore.live.views.rewind import Rewind
from rlcore.storage import run_state, saved_run
from rlcore.storage.about import Label
from rlcore.storage.documents import from_document
from rlcore.training.live_run import LiveRun
from rlcore.training.lockstep import Lockstep
from tests.helpers import same_numbers
from tests.storage.cases import arm, small, through_a_file, to_the_end

# All else that a learner holds must come back from a file. Add new state to its `declare_state`, or name it here.
NOT_KEPT = {
    "working space, written before it is read": {
        "Agent.probabilities", "now.due", "Interface.every_state", "Interface.action_mask",
        "EnvArrays.action", "EnvArrays.outcome", "SeedLoop.episode_steps", "OffPolicyLoop.batch",
        "SteppedSeeds._endings", "Shared.endings", "DeepLearner.live_values", "DeepLearner.settings",
        "Shared.clock", "SeedLoop.clock", "clocks.until_step", "clocks.until_episode", "clocks.longest_episode",
        "clocks.defers", "Curves._clocks", "_Twins.streams", "Optimiser.rate", "WatchedSeeds._error_of_values",
    },
    "recorded and timed again": {
        "SteppedSeeds._programs", "SteppedSeeds._is_bound", "SteppedSeeds._has_been_bound", "SeedLoop.run",
        "SeedLoop.learn", "SteppedSeeds._is_training", "SteppedSeeds._step_seconds", "SteppedSeeds._update_seconds",
    },
    "the live part is kept, and beyond it lie leftovers": {
        "Window.steps", "Traces.active", "PriorityQueue.slot", "RolloutBuffer.steps", "History.rows",
    },
    "shown only, and back with the next update": {
        "Learner._latest", "SteppingLearner.record", "WatchedSeeds._record", "OffPolicyLoop._draws",
        "SeedLoop.explainer", "SteppedSeeds._explainer", "SteppedSeeds._to_measure", "Shared.to_measure",
    },
    "kept only where it is used, which going on exactly tests": {
        "counts.learned_episodes", "RolloutBuffer.running_returns", "EpsilonGreedy._held", "_Tables.trail",
        "_Tables.moves",
    },
    "chosen by the page or program that opens the run": {"History._most_shared_rows"},
    "a greedy episode for the curves": {
        "Curves._evaluations", "Curves._played_for", "Curves._states", "Curves._allowed_steps",
    },
}  # fmt: skip
_EXCUSED = set().union(*NOT_KEPT.values())


def differences(first, second, where="", seen=None):
    """Where two objects differ, through everything that they hold."""
    seen = set() if seen is None else seen
    if first is second or isinstance(first, gym.Env | gym.Space) or type(first).__name__ in ("Environment", "Table"):
        return
    if isinstance(first, torch.Tensor):
        first, second = first.numpy(force=True), second.numpy(force=True)
    if isinstance(first, np.random.Generator | Random):
        first, second = (
            each.getstate() if isinstance(each, Random) else each.bit_generator.state for each in (first, second)
        )
    if isinstance(first, np.ndarray | np.void) and first.dtype.names:
        parts = {name: (first[name], second[name]) for name in first.dtype.names}
        owners = [where.rpartition(".")[2]]
    elif isinstance(first, np.ndarray | np.generic | float):
        yield from [] if second is not None and np.array_equal(first, second, equal_nan=True) else [where]
        return
    elif hasattr(first, "_asdict") or (type(first).__module__.startswith("rlcore") and hasattr(first, "__dict__")):
        if id(first) in seen:
            return
        seen.add(id(first))
        names = first._fields if isinstance(first, tuple) else {*vars(first), *getattr(second, "__dict__", ())}
        owners = [kind.__name__ for kind in type(first).__mro__]
        parts = {name: (getattr(first, name, None), getattr(second, name, None)) for name in names}
    elif isinstance(first, dict | list | tuple | deque) and type(first) is type(second) and len(first) == len(second):
        keys, owners = first if isinstance(first, dict) else range(len(first)), []
        parts = {key: (first[key], second[key]) for key in keys}
    else:
        yield from [] if callable(first) or (not isinstance(second, np.ndarray) and first == second) else [where]
        return
    for name, pair in parts.items():
        if not any(f"{owner}.{name}" in _EXCUSED for owner in owners):
            yield from differences(*pair, f"{where}.{name}", seen)


def assert_same_training(whole, continued):
    assert whole.clock == continued.clock
    assert list(differences(whole.history.columns(whole.seeds), continued.history.columns(whole.seeds))) == []
    for position in range(len(whole.seeds)):
        one, other = whole.agent(position), continued.agent(position)
        learned = (
            [one.frozen_policy, other.frozen_policy]
            if hasattr(one, "frozen_policy")
            else [(one.v, one.policy), (other.v, other.policy)]
        )
        assert list(differences(*learned)) == []


_GRID = {"step": 40, "label": "map", "grid": {"slip": 0.3, "rows": ["S..#", "....", "#..G"]}}
CASES = [(name, None, {}) for name, each in ALGORITHMS.items() if each.family != "parallel"] + [
    ("td-prediction", None, {"n_step": 4}),
    ("td-prediction", None, {"lam": 0.8}),
    ("sarsa-lambda", "CartPole-v1", {}),
    ("prioritized-sweeping", "Taxi-v4", {}),
    ("prioritized-dqn", "Taxi-v4", {"priority": "rank", "n_step": 3, "random_hold": 4}),
    ("dqn", "catch", {"replay": False, "target_network": False}),
    ("ppo", "Pendulum-v1", {"normalise_observations": True}),
    ("a2c", "FrozenLake-v1", {"replay_rollouts": 2}),
    ("reinforce", None, {"baseline": "mean", "batch_episodes": 2, "optimiser": "sgd"}),
    ("actor-critic", None, {"lam": 0.8, "average_reward": True}),
    ("ddpg", None, {"noise": "parameter"}),
    ("dpg", None, {"noise": "ornstein-uhlenbeck", "learning_starts": 120, "random_hold": 9}),
]


@pytest.mark.parametrize(("algorithm", "env", "settings"), CASES, ids=str)
def test_all_state_comes_back_and_training_goes_on_exactly(algorithm, env, settings, tmp_path):
    experiment = small(algorithm, env, **settings)
    whole = LiveRun(experiment)
    whole.advance(13 if ALGORITHMS[algorithm].family == "planning" else 109)
    restored = through_a_file(whole, tmp_path / "run")
    assert list(differences(whole.learners[0], restored.learners[0])) == []
    if not ALGORITHMS[algorithm].tabular:
        np.testing.assert_equal(*(run.learners[0].look().get("trail") for run in (whole, restored)))
    assert restored.scene["marks"] == whole.scene["marks"] != []

    (one,), (other,) = to_the_end(whole).learners, to_the_end(restored).learners
    assert_same_training(one, other)
    assert restored.experiment == experiment
    assert np.array_equal(whole.curves()[0]["x"][:100], restored.curves()[0]["x"][:100])


def test_state_that_is_not_kept_is_noticed(tmp_path):
    run = Lockstep(small("sarsa"))
    restored = through_a_file(run, tmp_path / "run").learners[0]
    run.learners[0].momentum, restored.momentum = np.ones(2), np.zeros(2)
    assert list(differences(run.learners[0], restored)) == [".momentum"]


def test_arms_on_a_painted_map_go_on_from_any_step(tmp_path):
    grid = {"rows": ["S...", ".#..", "...G"], "slip": 0.1, "time_limit": 30}
    changes = [{"step": 0, "move": 1}, {"step": 39, "move": 2}, _GRID, {"step": 100, "steps": 130}]
    arms = [arm("q-lambda"), arm("dqn"), arm("ppo"), arm("policy-iteration")]
    experiment = from_document(
        {"world": "map", "grid": grid, "seeds": 2, "steps": 90, "arms": arms, "changes": changes}
    )
    whole, run = to_the_end(Lockstep(experiment)), Lockstep(experiment)
    for stop in (0, 1, 39, 40, 41, 47, 95, 129):
        run.advance(stop - run.clock) if stop else None
        run = through_a_file(run, tmp_path / "run", watch=stop > 41)
    for one, other in zip(whole.learners, to_the_end(run).learners, strict=True):
        assert_same_training(one, other)


def test_workers_go_on_exactly_and_start_only_when_needed(tmp_path):
    with closing(Lockstep(small("dppo", steps=200, seeds=[0]))) as whole:
        whole.advance(77)
        saved_run.save(whole, tmp_path / "run", Label())
        to_the_end(whole)
    loaded = rlcore.load(tmp_path / "run")
    assert loaded.evaluate(1).shape == (1, 1)
    assert loaded._learner.worker_pool is None
    dppo = loaded.resume()
    assert_same_training(whole.learners[0], dppo._learner)
    with np.load(dppo.save(tmp_path / "again")) as arrays:  # its workers are gone by now
        assert arrays["arms/0/workers/1/steps"] == [100]


def test_a_further_budget_gives_the_longer_run(tmp_path):
    options = {"seeds": 3, "alpha": 0.5, "epsilon": 0.1}
    first, whole = (rlcore.train("sarsa", "cliff", episodes=count, **options) for count in (20, 50))
    loaded = rlcore.load(first.save(tmp_path / "first.rlrun"))
    assert same_numbers(loaded, first)
    assert np.array_equal(loaded.evaluate(2), first.evaluate(2))
    assert loaded.agent(1).act(36) == first.agent(1).act(36)
    longer = loaded.resume(episodes=30)
    assert same_numbers(longer, whole)
    assert same_numbers(loaded, first), "the run that it came from is untouched"
    assert same_numbers(run_experiment(longer.experiment)[0], whole)
    with pytest.raises(ValueError, match="spent its budget"):
        longer.resume()
    with pytest.raises(ValueError, match="not in steps: give episodes"):
        longer.resume(steps=5)


def test_arms_are_saved_together_or_alone(tmp_path):
    runs = rlcore.run({"world": "cliff", "episodes": 5, "arms": [arm("sarsa"), arm("q-learning", label="Q")]})
    both = rlcore.load(rlcore.save(runs, tmp_path / "both"))
    assert all(map(same_numbers, both, runs))
    assert all(map(same_numbers, preview(tmp_path / "both"), runs))
    alone = rlcore.load(runs[1].save(tmp_path / "one"))
    assert alone.label == "Q"
    assert same_numbers(alone.resume(episodes=5), rlcore.resume(both, episodes=5)[1])
    with pytest.raises(ValueError, match="one call"):
        rlcore.save([runs[0], alone], tmp_path / "mixed")


@pytest.mark.parametrize(
    ("algorithm", "budget"),
    [
        ("sarsa", {"episodes": 1500}),
        ("sarsa", {"steps": 900}),
        ("linear-sarsa", {"steps": 900}),
        ("value-iteration", {}),
    ],
)
def test_a_run_that_nobody_watched_opens_with_its_curves(algorithm, budget, tmp_path, monkeypatch):
    monkeypatch.setattr("rlcore.tabular.loop.simulated._MAX_UPDATES_RETRAINED", 0)
    experiment = from_document({"world": "FrozenLake-v1", "seeds": 3, "arms": [arm(algorithm)], **budget})
    watched, unwatched = LiveRun(experiment), Lockstep(experiment)
    watched.change(change := Change(step=0, label="mark", budget=experiment.budget))
    unwatched.change(change)
    unwatched.advance(450)
    saved_run.save(unwatched, tmp_path / "run", Label())
    (drawn,), (measured,) = to_the_end(reopen(tmp_path / "run")).curves(), to_the_end(watched).curves()
    assert np.array_equal(drawn["x"], measured["x"])
    for name in {"episode_return", "length", "change"} & set(measured["bands"]):
        np.testing.assert_allclose(drawn["bands"][name], measured["bands"][name], atol=1e-9)


@pytest.mark.parametrize(("algorithm", "curves"), [("sarsa", False), ("linear-sarsa", True)])
def test_a_quick_table_or_a_run_with_curves_opens_with_them_all(algorithm, curves, tmp_path):
    run = rlcore.train(algorithm, "FrozenLake-v1", seeds=2, steps=600, curves=curves)
    (found,), (measured,) = reopen(run.save(tmp_path / "run")).curves(), to_the_end(LiveRun(run.experiment)).curves()
    assert np.isfinite(found["bands"]["greedy_return"]).any()
    assert list(differences(found["bands"], measured["bands"])) == []


def test_a_reopened_table_can_be_rewound_to_before_it_was_saved(tmp_path):
    run = Lockstep(small("sarsa", "cliff"))
    run.advance(40)
    then = run.learners[0].agent(0).q
    run.advance(60)
    past = Rewind(through_a_file(run, tmp_path / "run", watch=True)).at(40)
    assert np.array_equal(past.learners[0].look()["q"], then)


class Restless(gym.Env):
    """It ignores its seed. It shows how far it is into the episode, and which episode of all its copies that is."""

    observation_space, action_space = gym.spaces.MultiDiscrete([11, 300]), gym.spaces.Discrete(2)
    resets = 0

    def reset(self, *, seed=None, options=None):
        Restless.resets += 1
        self.shown = [0, Restless.resets % 300]
        return np.array(self.shown), {}

    def step(self, action):
        self.shown[0] += 1
        return np.array(self.shown), 1.0, self.shown[0] == 10, False, {}


@pytest.mark.parametrize("algorithm", ["monte-carlo", "sarsa-lambda", "linear-sarsa", "dqn", "ppo", "genetic"])
def test_an_environment_that_does_not_replay_starts_a_new_episode_and_says_so(algorithm, tmp_path):
    settings = {name: value for name, value in arm(algorithm).items() if name != "algorithm"}
    rlcore.train(algorithm, Restless, steps=34, **settings).save(tmp_path / "run")
    with pytest.raises(ValueError, match="Give that function again"):
        rlcore.load(tmp_path / "run")
    with pytest.warns(RuntimeWarning, match=r"At step 34 the run went on with \d new episode"):
        run = rlcore.load(tmp_path / "run", env=Restless).resume(steps=30)
    assert run.episodes["length"].tolist() == run.episodes["return"].tolist() == [10] * 6
    assert run.episodes["step"].iloc[-1] == 64
    assert rlcore.load(run.save(tmp_path / "run"), env=Restless).notices == run.notices


def test_a_seed_that_diverged_stays_stopped(tmp_path):
    class Sour(gym.Wrapper):
        def reset(self, *, seed=None, options=None):
            self.sour = seed % 5 == 0
            return super().reset(seed=seed)

        def step(self, action):
            observation, reward, *rest = super().step(action)
            return observation, np.nan if self.sour else reward, *rest

    experiment = small("linear-sarsa", seeds=range(6)).but(env=lambda: Sour(gym.make("CartPole-v1")))
    whole = Lockstep(experiment)
    whole.advance(30)
    restored = through_a_file(whole, tmp_path / "run")
    assert 0 < len(restored.learners[0].notices) < 6
    assert sorted(restored.learners[0].notices) == sorted(whole.learners[0].notices)
    assert_same_training(to_the_end(whole).learners[0], to_the_end(restored).learners[0])


def test_a_twin_goes_on_from_episodes_that_were_played_in_python(tmp_path):
    """As format 1 has them. A stopped seed's episode is never replayed, and must not spoil the next save."""
    experiment = small("dqn", "Acrobot-v1", changes=[])
    whole = Lockstep(experiment.but(env=lambda: gym.make("Acrobot-v1")))
    whole.advance(30)
    whole.learners[0]._stop(0, "it was told to")
    twin = run_state.restore(run_state.State(experiment, run_state.capture(whole).arrays))
    run_state.carry_on(twin)
    twin = through_a_file(twin, tmp_path / "run")
    for run in (whole, twin):
        run.advance(10)
    assert twin.learners[0].interruptions == ()
    expected, found = (run.learners[0].loops[1].envs for run in (whole, twin))
    assert found.is_compiled
    assert found.arrays.obs == pytest.approx(expected.arrays.obs, abs=1e-5)


def test_an_arm_saved_alone_leaves_behind_the_changes_that_were_for_the_others(tmp_path):
    changes = [{"step": 0, "operation": "evaluate"}, {"step": 1, "move": 1}]
    arms = [{"algorithm": "policy-iteration"}, {"algorithm": "sarsa"}]
    runs = rlcore.run({"format": 1, "world": "cliff", "episodes": 20, "arms": arms, "changes": changes})
    for run, kept in zip(runs, ("operation", "move"), strict=True):
        loaded = rlcore.load(run.save(tmp_path / "alone.rlrun"))
        assert np.array_equal(loaded.v, run.v)
        assert [getattr(change, kept) is not None for change in loaded.experiment.changes] == [True]
        with saved_run.opened(tmp_path / "alone.rlrun") as saved:
            assert saved.restore(watch=True).applied == 1


@pytest.mark.parametrize("env", ["cliff", "MountainCar-v0"])
def test_an_episode_too_long_to_keep_is_given_up(env, tmp_path, monkeypatch):
    monkeypatch.setattr(python, "MOST_PLAYED", 10)
    run = Lockstep(small("dqn", seeds=(3,)).but(env=lambda: gym.Wrapper(rlcore.make(env))))
    run.advance(10)
    assert not through_a_file(run, tmp_path / "run").learners[0].interruptions
    run.advance(1)
    assert len(run.learners[0].loops[0].envs.played[0]) == 10
    restored = through_a_file(run, tmp_path / "run")
    assert "went on with 1 new episode" in restored.learners[0].interruptions[0]
    assert to_the_end(restored).clock == 260
