"""A user's class is saved as its history and its last policy, and a user's environment as a digest of its code."""

import io
import json
from collections import defaultdict
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

import rlcore
from examples.my_agent import MySarsa
from rlcore.exports.marks import edit_marks
from rlcore.live.reopening import preview, reopen
from rlcore.storage import saved_run
from tests.helpers import same_numbers
from tests.plugins.conftest import EXAMPLES
from tests.storage.cases import as_npy, members, to_the_end, zipped

HISTORY_ONLY = Path(__file__).parents[1] / "fixtures/own/history-only.rlrun"  # 10 episodes of my_agent.py, on 2 seeds
OBSERVATIONS = np.random.default_rng(0).uniform(-0.2, 0.2, (50, 4)).astype(np.float32)


class UnseededTable(MySarsa):
    def __init__(self, n_states, n_actions):
        super().__init__(n_states, n_actions, np.random.default_rng(), 0.5, 0.3, 1.0)


class UnseededDictionary:
    """It shows nothing but its actions."""

    def __init__(self, action_space):
        self.space, self.q = action_space, defaultdict(lambda: np.zeros(2))

    def act(self, state, greedy=False):
        explores = not greedy and np.random.random() < 0.5  # noqa: NPY002
        return self.space.sample() if explores else int(self.q[tuple(state > 0)].argmax())

    def learn(self, state, action):
        self.q[tuple(state > 0)][action] += (action == 1) == (state[3] > 0)


class UnseededNetwork:
    def __init__(self, n_actions):
        import torch

        self.net = torch.nn.Sequential(torch.nn.Linear(4, 8), torch.nn.Tanh(), torch.nn.Linear(8, n_actions))
        self.optimiser, self.as_tensor = torch.optim.Adam(self.net.parameters()), lambda state: torch.as_tensor(state)

    def q_values(self, state):
        return self.net(self.as_tensor(state)).detach().numpy()

    def act(self, state):
        return int(self.net(self.as_tensor(state)).softmax(0).multinomial(1))

    def learn(self, state, action, reward):
        self.optimiser.zero_grad()
        (self.net(self.as_tensor(state))[action] - reward).square().backward()
        self.optimiser.step()


def test_it_goes_on_exactly_and_a_changed_class_is_refused(tmp_path, monkeypatch):
    path = (run := rlcore.train(MySarsa, "FrozenLake-v1", seeds=2, episodes=10)).save(tmp_path / "run")
    longer = rlcore.load(path).resume(episodes=10)
    assert same_numbers(longer, rlcore.train(MySarsa, "FrozenLake-v1", seeds=2, episodes=20))
    monkeypatch.setattr(MySarsa, "act", lambda self, state: 1)
    loaded = rlcore.load(path)
    assert same_numbers(loaded, run)
    with pytest.raises(ValueError, match="other episodes than were saved"):
        loaded.resume(episodes=10)


@pytest.mark.parametrize("budget", [{"episodes": 12}, {"steps": 300}])
@pytest.mark.parametrize(
    ("kind", "env"), [(UnseededTable, "cliff"), (UnseededDictionary, "CartPole-v1"), (UnseededNetwork, "CartPole-v1")]
)
def test_a_class_that_cannot_be_trained_again_opens_whole(kind, env, budget, tmp_path, empty_store):
    run = rlcore.train(kind, env, seeds=2, curves=True, **budget)
    path = saved_run.add_upload(io.BytesIO(rlcore.load(run.save()).save(tmp_path / "again.rlrun").read_bytes()))
    loaded, observations = rlcore.load(path), range(48) if env == "cliff" else OBSERVATIONS
    assert loaded.episodes.equals(run.episodes)
    assert not loaded.notices
    for position in range(2):
        assert list(map(loaded.agent(position).act, observations)) == list(map(run.agent(position).act, observations))
    if env != "cliff":  # as a page's map of states asks
        assert loaded.agent().outline(OBSERVATIONS.astype(float))["action"].tolist() == list(
            map(run.agent().act, observations)
        )
    assert np.array_equal(preview(path)[0].evaluate(2), run.evaluate(2))
    assert reopen(path).learners[0].points().tobytes() == run._learner.points().tobytes()
    with pytest.raises(ValueError, match=r"cannot continue.*np\.random"):
        to_the_end(reopen(path, go_on=True))
    assert "np.random" in saved_run.what_is_saved(run.experiment)


@pytest.mark.parametrize("budget", [{"episodes": 12}, {"steps": 300}])
def test_a_run_saved_without_curves_goes_on_in_the_app(budget):
    reopened = to_the_end(reopen(rlcore.train(MySarsa, "cliff", **budget).save(), go_on=True))
    twice = rlcore.train(MySarsa, "cliff", **{unit: 2 * total for unit, total in budget.items()})
    assert np.array_equal(reopened.learners[0].agent(0).q, twice.q[0])
    assert reopened.learners[0].points()["x"][0, -1] == 2 * sum(budget.values())


def test_saving_leaves_the_global_generator_where_it_was():
    run = rlcore.train(UnseededDictionary, "CartPole-v1", steps=20)
    before = str(np.random.get_state())  # noqa: NPY002
    rlcore.load(run.save())
    assert str(np.random.get_state()) == before  # noqa: NPY002


@pytest.mark.parametrize("tree", ["[" * 100_000, '["list", [["array", ["O", [1]]]]]', json.dumps(["list", []])])
def test_a_policy_that_does_not_fit_leaves_the_history_and_says_so(tree, tmp_path):
    run = rlcore.train(UnseededDictionary, "CartPole-v1", episodes=12)
    parts = members(run.save()) | {"arms/0/policy/tree.npy": as_npy(np.frombuffer(tree.encode(), np.uint8))}
    (path := tmp_path / "odd.rlrun").write_bytes(zipped(parts).getvalue())
    loaded = rlcore.load(path)
    assert loaded.episodes.equals(run.episodes)
    assert "last policy of UnseededDictionary is not in this saved run" in loaded.notices[0]
    with pytest.raises(ValueError, match="last policy"):
        loaded.evaluate()
    assert reopen(path).learners[0].notices == loaded.notices


def test_a_file_with_only_the_history_still_opens(write):
    name = rlcore.add_algorithm(path := write("my_agent.py"))
    expected = rlcore.train(name, "FrozenLake-v1", seeds=2, episodes=10)
    assert same_numbers(rlcore.load(HISTORY_ONLY), expected)
    assert (
        rlcore.add_algorithm(write("my_agent.py", ("self.rng.random()", "np.random.random() / 9"))) == Path(path).name
    )
    assert rlcore.load(HISTORY_ONLY).episodes.equals(expected.episodes)
    points = reopen(HISTORY_ONLY).learners[0].points()
    assert points["length"].ravel().tolist() == expected.episodes["length"].tolist()


def test_an_edit_to_the_environment_is_marked_once_and_a_comment_is_not(write):
    path = rlcore.train("sarsa", rlcore.add_environment(write("my_env.py")), steps=200, curves=True).save()
    rlcore.add_environment(write("my_env.py", ("ROWS, COLUMNS = 5, 8", "# A note.\nROWS, COLUMNS = (5, 8)")))
    assert not rlcore.load(path).resume(steps=100).notices

    rlcore.add_environment(write("my_env.py", ("self.strokes == 100", "self.strokes == 150")))
    with pytest.warns(RuntimeWarning, match=r"my_env\.py has changed since step 200"):
        longer = rlcore.load(path).resume(steps=100)
    assert reopen(again := longer.save()).scene["marks"] == [{"x": [200], "label": "environment edited"}]
    assert edit_marks([longer], "step") == ((200, "environment edited"),)
    assert edit_marks([longer], "episode") == ((len(rlcore.load(path).episodes), "environment edited"),)
    assert sum("has changed" in notice for notice in preview(again)[0].notices) == 1

    rlcore.add_environment(write("my_env.py", ("5, 8", "5, 9")))
    with pytest.raises(ValueError, match=r"has changed since this run was saved.*earlier version"):
        rlcore.load(path)


def test_an_edit_to_a_file_that_it_imports_is_marked(write):
    source = (EXAMPLES / "my_env.py").read_text(encoding="utf-8") + "\nfrom river_rules import COST\n"
    write("river_rules.py", text="COST = 1")
    path = rlcore.train("sarsa", rlcore.add_environment(write("my_env.py", text=source)), steps=20).save()
    write("river_rules.py", text="COST = 2")
    rlcore.add_environment(write("my_env.py", text=source + "\n"))  # as a new process would read it
    assert "has changed since step 20" in rlcore.load(path).notices[0]


def test_a_function_that_now_makes_another_table_is_marked():
    path = rlcore.train("sarsa", lambda: gym.make("FrozenLake-v1"), steps=20).save()
    assert not rlcore.load(path, lambda: gym.make("FrozenLake-v1")).notices
    assert "has changed" in rlcore.load(path, lambda: gym.make("FrozenLake-v1", is_slippery=False)).notices[0]
