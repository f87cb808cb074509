"""What the live view shows of learners that have no table, and of tables beside them."""

import gymnasium as gym
import numpy as np
import pytest
from pytest import approx  # noqa: PT013

import rlcore
from rlcore.analysis.state_map import StateAxes
from rlcore.api.train import run_experiment
from rlcore.core.experiment import Budget
from rlcore.envs.builtin.known import Quantity
from rlcore.envs.environment import open_environment
from rlcore.live.commands import ChooseAxes, Hold, Paint
from rlcore.training.clip_recorder import ClipRecorder
from tests.helpers import experiment, started, tell


def in_steps(steps, *algorithms, **options):
    return experiment(*algorithms, **options).but(budget=Budget(steps=steps))


def test_being_on_show_changes_no_number():
    runner = started(
        in_steps(1200, "rainbow", env="CartPole-v1"), "step", "episode", ChooseAxes(across=0, upward=1), "play"
    )
    alone = rlcore.train("rainbow", "CartPole-v1", steps=1200).agent(0)
    last_episode, survey = runner.snapshot.clips[0], runner.snapshot.map
    assert np.array_equal(
        runner.session.run.learners[0].agent(0).q_values([0, 0, 0.1, 0]), alone.q_values([0, 0, 0.1, 0])
    )
    assert last_episode["q"][0] == approx(alone.q_values(last_episode["pictures"][0]), rel=1e-5)
    assert last_episode["state_value"][:, None] + last_episode["advantage"] == approx(last_episode["q"], abs=1e-3)
    assert last_episode["distribution"] @ last_episode["atoms"] == approx(last_episode["q"], abs=1e-3)
    # The map's first cell is its top left: the lowest position and the highest speed.
    assert survey["value"][0] == approx(alone.value([-2.4 * 31 / 32, 2 * 31 / 32, *survey["held"][2:]]), rel=1e-5)
    assert survey["held"] in last_episode["points"].tolist()


def test_clips_join_up_into_a_real_episode():
    agent = rlcore.train("linear-sarsa", "MountainCar-v0", steps=10).agent(0)
    clip_recorder = ClipRecorder(open_environment("MountainCar-v0"), seed=0)
    clips = [clip_recorder.clip(agent, 1)]
    while not clips[-1]["ends"]:
        clips.append(clip_recorder.clip(agent, 1))
    position, speed = np.concatenate([clip["pictures"] for clip in clips]).T
    assert np.concatenate([clip["totals"] for clip in clips]).tolist() == list(range(0, -201, -1))
    assert np.diff(position) == approx(speed[1:], abs=1e-6)


def test_a_clip_lists_the_returns_of_the_episodes_played_before_it():
    agent = rlcore.train("linear-sarsa", "CartPole-v1", steps=1).agent(0)
    clip_recorder = ClipRecorder(open_environment("CartPole-v1"), seed=0)
    episodes = [clip_recorder.clip(agent, 20) for _ in range(4)]
    assert episodes[-1]["earlier"] == [clip["totals"][-1] for clip in episodes[2::-1]]
    assert clip_recorder.last_episode(agent)["earlier"] == []  # it may be of an earlier moment


def test_other_environments_send_their_own_frames():
    clip = started(in_steps(5, "dqn", env="catch"), "play").snapshot.clips[0]
    assert (clip["pictures"].dtype, clip["pictures"].shape) == (np.uint8, (10, 240, 240, 3))


def test_an_angle_is_one_axis():
    axes = StateAxes(open_environment("Pendulum-v1").quantities)
    assert [axis.name for axis in axes.axes] == ["angle", "spin"]
    assert axes.observe(np.array([[np.pi / 2, 3]])) == approx(np.array([[0, 1, 3]]))
    assert axes.locate(np.array([[0, -1, 3]])) == approx(np.array([[-np.pi / 2, 3]]))


class Boiler(gym.Env):
    """Its pressure is near 300, and its declared bounds say nothing of that."""

    observation_space = gym.spaces.Box(np.float32([0, -np.inf, -1e4]), np.float32([10, np.inf, 1e4]))
    action_space = gym.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        self.time = 0
        return np.float32([0, 0, 298]), {}

    def step(self, action):
        self.time += 1
        return np.float32([self.time, -10 * self.time, 298 + self.time]), 0.0, self.time == 5, False, {}


def test_the_map_holds_the_other_inputs_at_a_visited_state_until_they_are_set_by_hand():
    runner = started(in_steps(10, "dqn", env=Boiler), "step")
    survey, agent = runner.snapshot.map, runner.session.run.learners[0].agent(0)
    assert 298 <= survey["held"][2] <= 302
    assert survey["ranges"][0] == [0, 10]
    assert -100 < survey["ranges"][1][0] < 0 < survey["ranges"][1][1] < 100

    moved = tell(runner, Hold(axis=2, value=250)).snapshot.map
    (left, right), (bottom, top), _ = moved["ranges"]
    assert (moved["held"][2], moved["by_hand"]) == (250, [2])
    corner = np.float32([left + (right - left) / 64, top - (top - bottom) / 64, 250])
    assert moved["value"][0] == approx(agent.value(corner), rel=1e-4)
    assert tell(runner, Hold(axis=None)).snapshot.map["held"] == survey["held"]
    assert "only 3 inputs" in tell(runner, Hold(axis=3)).snapshot.status["notice"]["text"]


def test_the_typical_state_is_one_that_occurred_and_an_angle_wraps():
    plain = StateAxes([Quantity(name, 0, 9) for name in "abc"])
    assert plain.typical(np.array([[0, 0, 0], [1, 1, 0], [2, 1, 9], [3, 9, 1], [4, 2, 2]]), [1, 2]).tolist() == [
        1,
        1,
        0,
    ]
    pendulum = StateAxes(open_environment("Pendulum-v1").quantities)
    hanging = np.array([[2.9, 0], [3.0, 0], [3.1, 0], [-3.1, 0], [-3.0, 0]])
    assert pendulum.typical(hanging, [0]).tolist() == [3.1, 0]


@pytest.mark.parametrize("axes", [(0, 0), (0, 4)])
def test_impossible_axes_are_refused(axes):
    runner = started(in_steps(10, "dqn", env="CartPole-v1"), ChooseAxes(across=axes[0], upward=axes[1]))
    assert "two different axes" in runner.snapshot.status["notice"]["text"]


def test_a_table_beside_a_network_is_drawn_against_steps_and_replays():
    plan = in_steps(1000, "q-learning", "dqn", env="three-routes", seeds=range(2))
    runner = started(plan, "episode", Paint(cells=[(1, 1)], letter="#"), "play")
    table, network = runner.snapshot.curves
    assert runner.snapshot.scene["unit"] == "step"
    assert (table["x"].tolist(), network["x"][-1]) == (list(range(10, 1001, 10)), 1000)
    assert table["figures"]["greedy_return"]["value"] == 1
    assert all(np.isfinite(arm["bands"]["error"][0, -1]) for arm in (table, network))
    for run, view in zip(run_experiment(runner.session.run.experiment), runner.snapshot.views["arms"], strict=True):
        assert np.array_equal(run.q[0], view["q"])


def test_a_tables_step_curve_is_its_own_episodes():
    returns = started(in_steps(1000, "q-learning", env="bandit"), "play").snapshot.curves[0]["bands"]["episode_return"][
        0
    ]
    assert returns == approx(
        rlcore.train("q-learning", "bandit", steps=1000).episodes["return"].to_numpy().reshape(100, 10).mean(axis=1)
    )


def test_a_diverged_seed_is_explained_and_keeps_its_curve():
    unstable = {
        "learning_rate": 10,
        "hidden": (8,) * 8,
        "target_network": False,
        "gamma": 1,
        "train_every": 1,
        "learning_starts": 100,
    }
    runner = started(in_steps(3000, "dqn", env="CartPole-v1", **unstable), "play")
    assert "diverged" in runner.snapshot.status["warnings"][0]
    assert len(runner.snapshot.curves[0]["x"]) > 0
    assert tell(runner, "reset").snapshot.status["warnings"] == []
