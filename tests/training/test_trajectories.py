import csv
from typing import ClassVar

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces

import rlcore
from rlcore import cli
from rlcore.envs.playing import episode_seed
from rlcore.storage.documents import from_document
from rlcore.training import step_table
from tests.envs.masked import Shelves, ShelvesByMethod


class Shop(gym.Env):
    """It hands out the same array and the same dict at every step, as users' environments often do."""

    metadata: ClassVar = {"observation_names": ["Stock", "=Day"], "action_names": ["Wait", "+5 units"]}
    observation_space, action_space = spaces.MultiDiscrete([20, 4]), spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        self.state, self.info = np.zeros(2, int), {"costs": {"order": 0.0}, "sold": np.zeros(2)}
        return self.state, {}

    def step(self, action):
        self.state += 5 * action, 1
        self.info["costs"]["order"] = -1.5 * action
        self.info["sold"] += 1, 2
        if self.state[1] == 3:
            self.info["note"] = "=1+1"
        return self.state, float(self.state[0]), False, self.state[1] == 3, self.info


def order_on_even_days(obs):
    return obs[1] % 2 == 0


def test_each_step_is_a_row_with_the_environments_own_names():
    table = rlcore.baseline(order_on_even_days, Shop, seeds=[4]).trajectories(episodes=1)
    assert table.drop(columns="info(note)").to_dict("list") == {
        "seed": [4, 4, 4],
        "episode": [0, 0, 0],
        "step": [0, 1, 2],
        "obs(Stock)": [0, 5, 5],
        "obs(=Day)": [0, 1, 2],
        "action": [1, 0, 1],
        "action_name": ["+5 units", "Wait", "+5 units"],
        "reward": [5, 5, 10],
        "next_obs(Stock)": [5, 5, 10],
        "next_obs(=Day)": [1, 2, 3],
        "terminated": [False] * 3,
        "truncated": [False, False, True],
        "info(costs.order)": [-1.5, 0, -1.5],
        "info(sold[0])": [1, 2, 3],
        "info(sold[1])": [2, 4, 6],
    }
    assert table["info(note)"].isna().tolist() == [True, True, False]


def test_users_text_stays_text_in_the_file(tmp_path):
    run = rlcore.train("sarsa", Shop, episodes=5)
    path = rlcore.export({"=A": run, "Rule": order_on_even_days}, tmp_path / "t.csv", "trajectories", episodes=2)
    rows = list(csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines()))
    assert [row["arm"] for row in rows] == ["'=A"] * 6 + ["Rule"] * 6
    assert [rows[-1][name] for name in ("action_name", "info(note)", "info(costs.order)")] == [
        "'+5 units",
        "'=1+1",
        "-1.5",
    ]


@pytest.mark.parametrize(("algorithm", "env"), [("sarsa", "CartPole-v1"), ("ppo", "Pendulum-v1")])
@pytest.mark.filterwarnings("ignore:The run ended before its first update")
def test_they_are_the_episodes_of_evaluate_and_gymnasium_repeats_them(algorithm, env):
    run = rlcore.train(algorithm, env, seeds=[3, 8], steps=200)
    table = run.trajectories(episodes=2)
    assert table.groupby(["seed", "episode"])["reward"].sum().tolist() == pytest.approx(run.evaluate(2).ravel(), 1e-4)
    episode, real = run.trajectories(2, seed=8).query("episode == 1"), gym.make(env)
    before, after = (episode.filter(regex=rf"^{stem}\(").to_numpy() for stem in ("obs", "next_obs"))
    assert np.array_equal(before[0], real.reset(seed=episode_seed(8, 1, "evaluation"))[0])
    actions = episode["action"].to_numpy().reshape(-1, *real.action_space.shape)
    assert np.array_equal(after, [real.step(action)[0] for action in actions])
    assert np.array_equal(before[1:], after[:-1])


def test_a_grid_has_its_cells_and_a_loop_is_truncated():
    run = rlcore.train("q-learning", "cliff", episodes=500, epsilon=0.3)
    table = run.trajectories(1)
    assert table["action_name"].tolist() == ["up", *["right"] * 11, "down"]
    assert table.iloc[-1][["obs", "row", "column", "next_row", "terminated"]].tolist() == [35, 2, 11, 3, True]
    assert not [name for name in table if "mask" in name]
    assert run.trajectories(20, greedy=False)["reward"].min() == -100
    looping = rlcore.baseline(lambda obs: 0, "cliff").trajectories(1)
    assert looping["truncated"].tolist() == [False] * 99 + [True]


def test_an_mdp_has_its_names_and_its_legal_actions():
    rows = [("home", "walk", "park", 1, 1), ("home", "stay", "home", 1, -1), ("park", "walk", "end", 1, 5)]
    env = from_document({"world": "mdp", "mdp": rows, "arms": [{"algorithm": "sarsa"}]}).env
    table = rlcore.train("value-iteration", env).trajectories(1)
    assert table[["state", "mask", "action_name", "next_state"]].to_numpy().tolist() == [
        ["home", "1 1", "walk", "park"],
        ["park", "1 0", "walk", "end"],
    ]


@pytest.mark.parametrize("env", [Shelves, ShelvesByMethod])
def test_the_random_policy_takes_every_legal_action_and_no_other(env):
    table = rlcore.baseline("random", env).trajectories(40)
    assert table.groupby("mask")["action"].agg(set).to_dict() == {"1 1 0 0": {0, 1}, "0 1 1 0": {1, 2}, "1 0 0 0": {0}}
    assert rlcore.baseline("random", env).evaluate(400).mean() == pytest.approx(5, abs=0.1)
    best = rlcore.baseline(lambda obs, mask: np.flatnonzero(mask)[-1], env)
    assert best.trajectories(1)["reward"].sum() == 6
    with pytest.raises(ValueError, match="returned 3, which is not legal"):
        rlcore.baseline(lambda obs: 3, env).trajectories(1)


class Camera(gym.Env):
    observation_space = spaces.Dict(image=spaces.Box(0, 255, (40, 40), np.uint8), speed=spaces.Box(0, 1, (1,)))
    observation_space["order"], action_space = spaces.Text(9), spaces.Box(-1, 1, (2,))

    def reset(self, *, seed=None, options=None):
        return self.observation_space.sample() | {"order": "go"}, {}

    def step(self, action):
        return self.reset()[0], 0.0, True, False, {}


def test_an_image_stays_in_one_cell_and_too_many_steps_are_refused(monkeypatch):
    baseline = rlcore.baseline("random", Camera)
    row = baseline.trajectories(1).iloc[0]
    assert (row["obs(image)"].shape, row["obs(order)"]) == ((40, 40), "go")
    assert {"obs(speed[0])", "action(a[0])", "action(a[1])"} < set(row.index)
    monkeypatch.setattr(step_table, "MAX_NUMBERS", 5000)
    with pytest.raises(ValueError, match="over 3 steps"):
        baseline.trajectories(4)
    with pytest.raises(ValueError, match="no seed 5"):
        baseline.trajectories(seed=5)


def test_the_command_writes_them(tmp_path):
    run = rlcore.train("sarsa", "FrozenLake-v1", seeds=2, episodes=20)
    arguments = [str(run.save(tmp_path / "a.rlrun")), str(file := tmp_path / "t.csv"), "--kind", "trajectories"]
    assert cli.main(["export", *arguments, "--episodes", "3", "--seed", "1"]) == 0
    assert file.read_text() == run.trajectories(3, seed=1).to_csv(index=False, lineterminator="\n")
    assert cli.main(["export", arguments[0], str(tmp_path / "e.csv"), "--episodes", "3"]) == 2
