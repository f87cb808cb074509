"""An agent is scored in the environment that it learned in."""

import threading
import zipfile
from dataclasses import dataclass
from datetime import date

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
from gymnasium import spaces
from gymnasium.wrappers import NormalizeObservation, NormalizeReward, TransformObservation

import rlcore
from rlcore.envs.copies.attributes import pack, unpack
from rlcore.envs.environment import open_environment
from rlcore.training.clip_recorder import ClipRecorder


@dataclass
class Door:
    number: int


class Doors(gym.Env):
    """One door pays 1. Which is drawn by the constructor, and no observation shows it."""

    observation_space, action_space = spaces.Discrete(1), spaces.Discrete(8)

    def __init__(self, hide=int, find=int):
        self.prize, self.find = hide(np.random.default_rng().integers(8)), find

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return 0, {}

    def step(self, action):
        return 0, float(action == self.find(self.prize)), True, False, {}


class Gauge(gym.Env):
    """Say whether a reading of 1000 ± 1 is high. A normaliser that has seen nothing cannot tell."""

    observation_space, action_space = spaces.Box(-np.inf, np.inf, (1,)), spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.steps = 0
        return self.read(), {}

    def step(self, action):
        reward, self.steps = float(action == self.is_high), self.steps + 1
        return self.read(), reward, self.steps == 3, False, {}

    def read(self):
        self.is_high = int(self.np_random.integers(2))
        return np.float32([999 + 2 * self.is_high])


class AboveMean(gym.ObservationWrapper):
    def __init__(self, env):
        super().__init__(env)
        self.observation_space, self.stats = spaces.Discrete(2), {"count": 0, "sum": 0.0}

    def observation(self, reading):
        self.stats["count"] += 1
        self.stats["sum"] += float(reading[0])
        return int(reading[0] > self.stats["sum"] / self.stats["count"])


def in_closure():
    count = total = 0

    def above_mean(reading):
        nonlocal count, total
        count, total = count + 1, total + float(reading[0])
        return int(reading[0] > total / count)

    return TransformObservation(Gauge(), above_mean, spaces.Discrete(2))


def normalised():
    return TransformObservation(NormalizeObservation(Gauge()), lambda reading: int(reading[0] > 0), spaces.Discrete(2))


def reloaded(run, make, tmp_path):
    return rlcore.load(rlcore.save([run], tmp_path / "run.rlrun"), env=make)


TABLE = {"epsilon": 0.5, "epsilon_end": 0.5, "gamma": 0.0}
LAYOUTS = [
    Doors,
    lambda: Doors(lambda door: {(int(door), 0)}, lambda cells: min(cells)[0]),
    lambda: Doors(lambda door: [Door(at) for at in range(door + 1)], lambda doors: doors[-1].number),
    lambda: Doors(lambda door: "." * door + "G", lambda row: row.index("G")),
]


@pytest.mark.parametrize("make", LAYOUTS)
def test_a_drawn_layout_is_one_for_the_run_and_is_saved(make, tmp_path):
    run = rlcore.train("q-learning", make, episodes=120, seeds=3, curves=True, **TABLE)
    assert len({run.agent(at).act(0) for at in range(3)}) == 1
    assert (run.evaluate(3) == 1).all()
    for _ in range(2):
        loaded = reloaded(run, make, tmp_path)
        assert (loaded.evaluate(3) == 1).all()
    (resumed,) = rlcore.resume([loaded], episodes=60)
    assert resumed.agent().act(0) == run.agent().act(0)


@pytest.mark.parametrize("make", [normalised, in_closure, lambda: AboveMean(Gauge())])
def test_running_statistics_are_scored_saved_and_continued(make, tmp_path):
    run = rlcore.train("q-learning", make, steps=200, curves=True, **TABLE)
    assert (run.evaluate(10) == 3).all()
    loaded = reloaded(run, make, tmp_path)
    assert (loaded.evaluate(10) == 3).all()
    whole = rlcore.train("q-learning", make, steps=300, **TABLE)
    assert rlcore.resume([loaded], steps=100)[0].episodes.equals(whole.episodes)
    recorder = ClipRecorder(open_environment(make), 0)
    assert [recorder.last_episode(run.agent())["totals"][-1] for _ in range(4)] == [3] * 4


def test_a_networks_parallel_environments_share_one_normaliser_that_scoring_leaves_alone(tmp_path):
    def make():
        return NormalizeReward(NormalizeObservation(Gauge()))

    def train(curves):
        return rlcore.train("a2c", make, steps=1200, n_envs=4, learning_rate=0.01, curves=curves)

    run = train(curves=True)
    assert run.episodes.equals(train(curves=False).episodes)
    for each in run, reloaded(run, make, tmp_path):
        env = each.agent().environment.make()
        statistics = env.get_wrapper_attr("obs_rms")
        assert statistics.count == pytest.approx(4 + 1200 + len(run.episodes), abs=0.01)  # each reset and each step
        assert each.evaluate(10) * np.sqrt(env.get_wrapper_attr("return_rms").var) == pytest.approx(3)


def test_text_with_a_slash_in_it_can_be_a_layout():
    run = rlcore.train("q-learning", lambda: Doors(lambda door: "." * door + "G/", lambda row: row.index("G")))
    assert run.evaluate(5).mean() == 1


def test_comparing_runs_of_different_layouts_warns(tmp_path, recwarn):
    def make():
        return Doors(lambda _: np.random.default_rng().random(), int)

    first, second = (rlcore.train("q-learning", make, episodes=20, seeds=2) for _ in range(2))
    first.save(tmp_path / "first.rlrun")
    rlcore.compare([first, rlcore.load(tmp_path / "first.rlrun", env=make)])
    assert not [each for each in recwarn if "different layouts" in str(each.message)]
    with pytest.warns(RuntimeWarning, match="different layouts"):
        rlcore.compare([first, second])


def test_a_drawn_date_is_part_of_the_layout():
    def make():
        return Doors(lambda door: date(2020, 1, door + 1), lambda day: day.day - 1)

    assert (rlcore.train("q-learning", make, episodes=120, seeds=3, **TABLE).evaluate(3) == 1).all()


def test_a_baseline_plays_in_the_layout_of_the_run_beside_it(tmp_path):
    for _ in range(3):
        run = rlcore.train("q-learning", Doors, episodes=120, **TABLE)
        door = run.agent().act(0)
        for each in run, reloaded(run, Doors, tmp_path):
            table = rlcore.compare([each, lambda obs, door=door: door]).table
            assert table[table["measure"] == "baselines"]["value"].tolist() == [1, 1]


def test_a_network_is_scored_on_every_day_of_a_data_set():
    class Days(gym.Env):
        observation_space, action_space, day = spaces.Discrete(1), spaces.Discrete(2), 0

        def reset(self, *, seed=None, options=None):
            self.day = (self.day + 1) % 7
            return 0, {}

        def step(self, action):
            return 0, self.day, True, False, {}

    run = rlcore.train("reinforce", Days, steps=100)
    assert sorted(run.evaluate(7)[0]) == list(range(7))
    assert run.trajectories(7)["reward"].tolist() == run.evaluate(7)[0].tolist()


def test_workers_refuse_an_environment_that_learns():
    with pytest.raises(ValueError, match="keeps state from one episode to the next"):
        rlcore.train("a3c", normalised, steps=100)


def test_a_layout_that_no_file_can_keep_is_named_after_loading(tmp_path):
    def make():
        return Doors(
            lambda door: pd.DataFrame({"door": [door], "id": np.random.default_rng().random()}),
            lambda frame: frame["door"][0],
        )

    run = rlcore.train("q-learning", make, episodes=120, **TABLE)
    assert run.evaluate(1).item() == 1
    loaded = reloaded(run, make, tmp_path)
    assert np.array_equal(loaded.q, run.q)
    with pytest.raises(ValueError, match=r"cannot be scored .* lacks Doors\.prize"):
        loaded.evaluate(1)


def test_a_layout_that_cannot_be_copied_is_refused():
    class Locked(Gauge):
        def __init__(self):
            self.simulator = threading.Lock(), np.random.default_rng().random()

        def read(self):
            return super().read() * np.float32(self.simulator[1])

    run = rlcore.train(
        "q-learning", lambda: TransformObservation(Locked(), lambda x: int(x[0]), spaces.Discrete(1002)), steps=9
    )
    with pytest.raises(ValueError, match=r"Each copy .* is different.* Locked\.simulator"):
        run.evaluate(1)


def test_copies_keep_their_own_handles_and_random_numbers():
    positions = []

    class Remote(Doors):
        observation_space = spaces.Discrete(6)

        def __init__(self):
            self.handle, self.noise = len(positions), {"rng": np.random.default_rng(), "draws": 0}
            positions.append(0)

        def reset(self, *, seed=None, options=None):
            positions[self.handle] = 0
            return 0, {}

        def step(self, action):
            positions[self.handle] += 1
            return positions[self.handle], 1.0, positions[self.handle] == 5, False, {}

    run = rlcore.train("q-learning", Remote, steps=103, seeds=2, curves=True)
    assert (run.episodes["return"] == 5).all()

    class Noisy(Doors):
        def __init__(self):
            self.demand = {"mean": np.random.default_rng().random(), "rng": np.random.default_rng()}

    first, second = (each.unwrapped.demand for make in [open_environment(Noisy).make] for each in (make(), make()))
    assert first["mean"] == second["mean"]
    assert first["rng"].random() != second["rng"].random()


def test_text_is_neither_saved_nor_restored_outside_a_layout(tmp_path):
    class Secretive(AboveMean):
        def reset(self, **options):
            self.token = "hunter2"
            return super().reset(**options)

    path = rlcore.save([rlcore.train("q-learning", lambda: Secretive(Gauge()), steps=9)], tmp_path / "run.rlrun")
    with zipfile.ZipFile(path) as archive:
        assert not any(b"hunter2" in archive.read(name) for name in archive.namelist())
    with pytest.raises(ValueError, match="Only a number"):
        unpack(pack({"log": "notes.txt"}), {"log": None}, with_text=False)
