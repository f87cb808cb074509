"""Finding a user's environment, its spaces, and its mistakes."""

import codecs
import re
import subprocess
import sys
from pathlib import Path

import cloudpickle
import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces

import rlcore
from rlcore.algorithms.pairing import fits
from rlcore.algorithms.presets import preset_settings
from rlcore.api.train import run_experiment
from rlcore.cli import main
from rlcore.envs.catalogue import ENVIRONMENTS
from rlcore.envs.environment import open_environment
from rlcore.envs.spaces.bounds import Bounds
from rlcore.envs.spaces.encoding import encoder_for
from rlcore.plugins.catalogue import add_algorithm, add_environment, registrations
from rlcore.storage.sharing import from_toml, to_python, to_toml
from rlui.live.layouts import layout
from tests.deep.tiny import QUICK, Strict
from tests.helpers import experiment, started, tell
from tests.plugins.conftest import EXAMPLES, line_of

STEP = "return self.boat, -1.0, tuple(self.boat) == JETTY, self.strokes == 100, {}"
REGISTERED = (
    "class River",
    'gym.register("River-v0", lambda **options: River(**options), max_episode_steps=7)\nclass River',
)


def test_the_example_is_learned_and_offered_where_it_fits():
    name = add_environment(EXAMPLES / "my_env.py")
    assert (name, ENVIRONMENTS[name].title) == ("my_env.py", "River")
    assert rlcore.environments()[name].startswith("Row across")
    assert [each for each in ("sarsa", "value-iteration", "dqn", "ppo", "sac") if fits(each, name)] == [
        "sarsa",
        "dqn",
        "ppo",
    ]
    # The shortest way takes 8 strokes, and the current adds about 2 more. Rowing at random takes dozens.
    assert rlcore.train("q-learning", name, episodes=400).evaluate(100).mean() > -14
    drawn = layout(name, None)
    assert (drawn["x"]["label"], drawn["labels"][9], drawn["glyphs"][1]) == ("column", "row 1, column 1", "→")


@pytest.mark.parametrize(
    ("edit", "limit"),
    [
        (REGISTERED, 7),
        (("class River", "def make_env():\n    return gym.wrappers.TimeLimit(River(), 9)\nclass River"), 9),
        (
            ("class River(gym.Env)", "class Base(gym.Env): pass\nclass Extra(gym.Wrapper): pass\nclass River(Base)"),
            None,
        ),
    ],
)
def test_what_a_file_means(write, edit, limit):
    assert open_environment(add_environment(write("my_env.py", edit))).time_limit == limit


def test_a_file_as_windows_saves_it_with_a_module_beside_it(write):
    write("river_rules.py", text="COST = 3")
    path = Path(write("my_env.py", ("import numpy", "from river_rules import COST\nimport numpy"), ("-1.0", "-COST")))
    path.write_bytes(codecs.BOM_UTF8 + path.read_bytes().replace(b"\n", b"\r\n"))
    episodes = rlcore.train("sarsa", add_environment(path), episodes=1).episodes
    assert episodes["return"][0] == -3 * episodes["length"][0]


def test_a_package_and_one_of_several(write, tmp_path):
    path = write("my_env.py", ("class River", "class Lake(gym.Env): pass\nclass River"))
    with pytest.raises(ValueError, match=r"more than one environment: Lake, River.*my_env\.py:Lake"):
        add_environment(path)
    with pytest.raises(ValueError, match="Did you mean 'River'"):
        add_environment(f"{path}:Rivr")
    assert add_environment(f"{path}:River") == "my_env.py:River"
    Path(write("my_env.py", REGISTERED)).rename(tmp_path / "rivers.py")
    assert open_environment(add_environment("rivers:River-v0")).time_limit == 7
    with pytest.raises(ValueError, match="Did you mean: `River`"):
        add_environment("rivers:Rivr-v0")


def test_a_known_environment_in_a_file_keeps_its_table_and_presets(write):
    name = add_environment(
        write("lake.py", text="import gymnasium\nmake_env = lambda: gymnasium.make('FrozenLake-v1')")
    )
    assert fits("value-iteration", name)
    assert preset_settings("sarsa", name) == preset_settings("sarsa", "FrozenLake-v1")
    assert np.array_equal(rlcore.solve(name).q, rlcore.solve("FrozenLake-v1").q)


@pytest.mark.parametrize("wrapped", [False, True])
@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        (STEP, "return self.boat, -1.0, False, {}", "4 values, as in the old Gym API.*terminated"),
        (
            "return self.boat, {}",
            "return self.boat  # old",
            r"in place of \(observation, info\).*return observation, \{\}",
        ),
        (STEP, "return self.boat[:1], 0, False, False, {}", r"shaped \(1,\), but its space calls for \(2,\)"),
        (STEP, "return self.boat + 9, 0, False, False, {}", "outside its space.*observation_space"),
        (STEP, "return self.boat, np.nan, False, False, {}", "reward of nan.*division by 0"),
        (STEP, "return self.boat, None, False, False, {}", "reward of None.*single number"),
        ("self.strokes += 1", "self.strokes += 1 / 0", r"step\(.*\) raised ZeroDivisionError"),
        ("np.array([2, 0]), 0", "np.array([2, 0]), {}[1]", r"reset\(\) raised KeyError"),
    ],
)
@pytest.mark.filterwarnings("ignore::UserWarning", "ignore::DeprecationWarning")
def test_mistakes_name_their_line_and_the_fix(write, old, new, words, wrapped):
    path = write("my_env.py", (old, new), *[REGISTERED] * wrapped)
    with pytest.raises(rlcore.TrainingError, match=words) as caught:
        add_environment(path)
    assert line_of(path, new) in str(caught.value)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("import gymnasium as gym", "import gym", r"line 5: import gym\). That is the old Gym"),
        ("ROWS, COLUMNS = 5, 8", "ROWS, COLUMNS = 5 8", r"SyntaxError.*my_env.py, line 8"),
        ("ROWS, COLUMNS = 5, 8", "raise SystemExit", "__main__"),
        ("River(gym.Env)", "River", "Derive its class from gymnasium.Env"),
        ("def reset(self, *, seed: int | None = None,", "def reset(self,", "takes no seed.*line 28"),
        ("self.action_space =", "self.actions =", "has no action_space"),
        ("(self, render_mode", "(self, size, render_mode", "make_env"),
        ("str | None = None", "str = 'human'", "would open a window"),
    ],
)
def test_files_that_cannot_start(write, old, new, words, capsys):
    assert main(["train", "sarsa", "--env", write("my_env.py", (old, new))]) == 2
    assert re.search(words, capsys.readouterr().err)


def test_a_late_mistake_reaches_python_and_the_page(write):
    path = write("my_env.py", ("-1.0,", "-1.0 if self.strokes < 5 else np.nan,"))
    name, place = add_environment(path), line_of(path, "np.nan")
    with pytest.raises(rlcore.TrainingError, match=place):
        rlcore.train("sarsa", name)
    with pytest.warns(RuntimeWarning, match=f"Seed 0 stopped.*{place}"):
        rlcore.train("linear-sarsa", name)


@pytest.mark.parametrize("size", [2, 100])
def test_an_observation_with_nan_from_a_function(size):
    space = spaces.Box(-1, 1, (size,))
    env = rlcore.make(lambda: gym.wrappers.TransformObservation(Strict(space), lambda seen: seen * np.nan, space))
    with pytest.raises(rlcore.TrainingError, match=r"NaN or infinity from reset\(\)"):
        env.reset(seed=0)


def test_no_environment_and_two_files_of_one_name(write):
    with pytest.raises(ValueError, match=r"has no environment\. Define a subclass"):
        add_environment(write("empty.py", text="x = 1"))
    add_environment(EXAMPLES / "my_env.py")
    with pytest.raises(ValueError, match="Rename one"):
        add_environment(write("my_env.py"))


@pytest.mark.parametrize(("old", "new"), [("CliffWalking-v0", "v1"), ("FrozenLake-v0", "v1"), ("Taxi-v3", "v4")])
def test_retired_ids_name_their_successor(old, new):
    for attempt in (add_environment, rlcore.make, lambda name: from_toml(f'world="{name}"\narms=[{{}}]'.encode())):
        with pytest.raises(ValueError, match=f"retired. Its successor is {old[:-2]}{new}"):
            attempt(old)


def test_names_in_files_and_calls_never_run_code(write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("mine.py", text="open('ran', 'w')")
    for world, algorithm in (("mine.py", "sarsa"), ("cliff", "mine.py")):
        with pytest.raises(ValueError, match="has not been loaded"):
            from_toml(f'world = "{world}"\narms = [{{algorithm = "{algorithm}"}}]'.encode())
        with pytest.raises(ValueError, match="has not been loaded"):
            rlcore.train(algorithm, world)
    assert not Path("ran").exists()


def test_another_process_gets_the_same_code_even_after_an_edit(write):
    env, agent = write("my_env.py"), write("my_agent.py")
    plan = experiment(add_algorithm(agent), env=add_environment(env), episodes=3)
    assert from_toml(to_toml(plan).encode()) == plan
    assert f"rlcore.add_environment({env!r})\nrlcore.add_algorithm({agent!r})" in to_python(plan)
    Path(env).write_text("broken")
    program = (
        "import pickle, sys; from rlcore.api.train import run_experiment\n"
        "repeat, plan = pickle.load(sys.stdin.buffer); repeat(); print(run_experiment(plan)[0].q.sum())"
    )
    printed = subprocess.check_output([sys.executable, "-c", program], input=cloudpickle.dumps((registrations(), plan)))
    assert float(printed) == run_experiment(plan)[0].q.sum() != 0


def test_boxes_of_whole_numbers_suit_tables():
    seen = spaces.Dict(agent=spaces.Box(0, 4, (2,), int), target=spaces.Box(-1, 1, (2,), int))
    run = rlcore.train("sarsa", lambda: Strict(seen, spaces.Box(3, 4, (2,), int)), episodes=20)
    assert run.q.shape == (1, 25 * 9, 4)


def test_text_is_read_by_its_words_and_their_order():
    space = spaces.Dict(mission=spaces.Text(30), direction=spaces.Discrete(4))
    encode = encoder_for(open_environment(lambda: Strict(space))).encode
    missions = ["red key near blue box", "blue key near red box", "red key"]
    assert len({encode({"mission": text, "direction": 1}).tobytes() for text in missions * 2}) == 3
    assert rlcore.train("dqn", lambda: Strict(space), steps=30, **QUICK).evaluate(1) == 1


@pytest.mark.parametrize(
    "space",
    [
        spaces.Box(np.float32([10, -np.inf, 0, 2]), np.float32([11, np.inf, np.inf, 2])),
        spaces.Box(-np.finfo(np.float32).max, np.finfo(np.float32).max, (2, 2)),
        spaces.Dict(pedal=spaces.Box(0, 1, (1,)), wheel=spaces.Box(-30, 30, (2,))),
    ],
)
def test_continuous_actions_with_any_bounds(space):
    def make():
        return Strict(spaces.Box(0, 1, (2,)), space)  # which refuses an action outside its space

    action = rlcore.train("a2c", make, steps=20, n_envs=1, rollout_steps=10).agent().act([0.5, 0.5], greedy=False)
    assert np.abs(spaces.flatten(space, action)).max() < 100
    assert all(-100 < each["low"] < each["high"] < 100 for each in layout(make, None)["controls"])


def test_a_environment_that_nothing_fits_is_refused(write):
    path = write(
        "my_env.py", ("gym.spaces.MultiDiscrete([ROWS, COLUMNS])", "gym.spaces.Sequence(gym.spaces.Discrete(9))")
    )
    with pytest.raises(ValueError, match="no fixed size"):
        add_environment(path)
    assert "my_env.py" not in ENVIRONMENTS


def test_a_tables_picture_follows_its_training_and_survives_a_crash(write):
    crash = "if self.strokes == 3:\n            __import__('os')._exit(9)\n        cells = np.full"
    name = add_environment(write("my_env.py", ("cells = np.full", crash)))
    runner = started(experiment("sarsa", env=name, episodes=20), "step", "step")
    frame, position = runner.snapshot.clips[0]["pictures"][0], runner.snapshot.views["arms"][0]["position"]
    assert np.flatnonzero(frame[::24, ::24, 0] == 240).tolist() == [position]

    clip = tell(runner, "step").snapshot.clips[0]
    assert "crashed (exit status 9)" in clip["note"]
    assert (len(clip["readings"]), clip["readings"][-1] @ [8, 1]) == (4, runner.snapshot.views["arms"][0]["position"])
    assert tell(runner, "play").snapshot.status["state"] == "finished"
    assert np.array_equal(runner.session.run.learners[0].agent(0).q, rlcore.train("sarsa", name, episodes=20).q[0])


def test_a_renderer_that_returns_nothing_is_told_so(write):
    path = write("my_env.py", ("return cells.repeat(24, axis=0).repeat(24, axis=1)", "return print(cells)"))
    clip = started(experiment("linear-sarsa", env=add_environment(path))).snapshot.clips[0]
    assert f"render() returned None ({line_of(path, 'print')})" in clip["note"]
    assert (clip["readings"].tolist(), clip["q"].shape) == ([[2, 0]], (1, 4))


def test_a_environment_that_ignores_its_seed_is_told_so():
    class Unseeded(Strict):
        starts = iter(range(50))

        def reset(self, *, seed=None, options=None):
            return next(self.starts), {}

    plan = experiment("sarsa").but(env=lambda: Unseeded(gym.spaces.Discrete(50)), grid=None)
    assert "super().reset(seed=seed)" in started(plan).snapshot.clips[0]["note"]


def test_an_action_with_one_bound_starts_at_it_and_can_move_away():
    bounds = Bounds(spaces.Box(np.float32([5, -np.inf, -2]), np.float32([np.inf, -3, np.inf])))
    assert bounds.scale(np.array([0.5, -0.5, 0.5])).tolist() == [5.5, -3.5, 0.5]


def test_a_package_that_registers_its_ids_through_an_entry_point(write, tmp_path):
    register = 'def register_ids():\n    gym.register("Boats/River-v0", River, max_episode_steps=5)\nclass River'
    Path(write("my_env.py", ("class River", register))).rename(tmp_path / "boats.py")
    (info := tmp_path / "boats-1.0.dist-info").mkdir()
    (info / "METADATA").write_text("Name: boats\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[gymnasium.envs]\nBoats = boats:register_ids\n")
    sys.path.append(str(tmp_path))
    with pytest.raises(ValueError, match="no environment called"):
        open_environment("Boats/River-v0")  # as a link would name it
    assert open_environment(add_environment("boats:Boats/River-v0")).time_limit == 5


def test_a_reward_may_be_an_array_of_one_number():
    def make():
        return gym.wrappers.TransformReward(gym.make("CliffWalking-v1"), lambda reward: np.array([reward]))

    assert rlcore.train("sarsa", make, episodes=2).episodes["return"].max() <= -13


@pytest.mark.parametrize(
    "space",
    [
        spaces.Box(0, 255, (8, 8, 3), np.uint8),
        spaces.Box(0, 1, (40,), np.int64),
        spaces.Dict(stock=spaces.Box(0, 1000, (4,), np.int32)),
    ],
)
def test_fractions_are_not_cast_to_zeros(space):
    def fractions(_):
        return {"stock": np.full(4, 0.5)} if isinstance(space, spaces.Dict) else np.full(space.shape, 0.5)

    def make():
        return gym.wrappers.TransformObservation(gym.make("CartPole-v1"), fractions, space)

    with pytest.raises(ValueError, match=r"0\.5 would become 0 as"):
        rlcore.train("dqn", make, steps=10)
    with pytest.raises(ValueError, match=r"0\.5 would become 0 as"):  # as when it is given to a trained agent
        encoder_for(open_environment(lambda: Strict(space))).encode(fractions(None))
