"""Large MDPs, from files and arrays, against the textbook and dense linear algebra."""

import tomllib
import tracemalloc
import zipfile

import numpy as np
import pytest
from PIL import Image
from scipy import sparse

import rlcore
from rlcore import Mdp
from rlcore.cli import main
from rlcore.envs.files import mdp_cells
from rlcore.envs.files.reading import parse_environment
from rlcore.storage.sharing import from_toml, to_link, to_python, to_toml
from rlui.live.layouts import layout

HEADER = "state,action,next state,probability,reward\n"
# pymdptoolbox's forest, and the values that its manual gives for γ = 0.9.
FOREST = np.array([[[0.1, 0.9, 0], [0.1, 0, 0.9], [0.1, 0, 0.9]], [[1, 0, 0]] * 3])
FOREST_REWARDS, FOREST_VALUES = np.array([[0, 0], [0, 1], [4, 2]]), [26.244, 29.484, 33.484]


def gambler(goal=100, least=1):
    """Sutton & Barto, Example 4.3."""
    return HEADER + "".join(
        f"{capital},{stake},{after},{probability},{int(after == goal)}\n"
        for capital in range(1, goal)
        for stake in range(least, min(capital, goal - capital) + 1)
        for after, probability in ((capital + stake, 0.4), (capital - stake, 0.6))
    )


def bold_play(capital, goal=100, depth=60):
    """The probability of winning by staking all that helps, which is optimal (Dubins & Savage, 1965)."""
    if capital in (0, goal) or not depth:
        return capital / goal
    later = bold_play(2 * capital - goal * (2 * capital > goal), goal, depth - 1)
    return 0.4 + 0.6 * later if 2 * capital > goal else 0.4 * later


def scattered(n_states, n_actions=3, width=4):
    random, rows = np.random.default_rng(0), np.arange(n_states).repeat(width)

    def matrix():
        probabilities = random.dirichlet(np.ones(width), n_states).ravel()
        return sparse.csr_array((probabilities, (rows, random.integers(n_states, size=len(rows)))), (n_states,) * 2)

    return [matrix() for _ in range(n_actions)], random.normal(size=(n_states, n_actions))


@pytest.mark.parametrize("least", [0, 1])
def test_the_gambler_has_the_textbooks_values_under_his_own_numbers(least):
    mdp, truth = parse_environment(gambler(least=least).encode()), [*map(bold_play, range(100)), 0]
    solution = rlcore.solve(mdp, gamma=1)
    assert solution.v[[25, 50, 75]] == pytest.approx([0.16, 0.4, 0.64])
    assert solution.v == pytest.approx(truth)
    assert solution.to_frame().loc["50"].tolist() == [pytest.approx(0.4), "50"]
    assert solution.to_frame()["action"].isna().tolist() == [True, *[False] * 99, True]
    assert np.isfinite(solution.q[3]).sum() == 4 - least
    for planner in ("value-iteration", "policy-iteration"):
        run = rlcore.train(planner, mdp, gamma=1, tolerance=1e-12)
        assert run.v[0] == pytest.approx(truth)
        assert run.greedy_return().value == pytest.approx(truth[1])


def test_a_learner_keeps_to_each_states_own_actions():
    run = rlcore.train("q-learning", parse_environment(gambler(40).encode()), gamma=1, episodes=3000)
    assert np.isfinite(run.q[0, 1:40]).sum(axis=1).tolist() == [min(each, 40 - each) for each in range(1, 40)]
    assert 0 <= run.greedy_return().value <= bold_play(1, 40) + 1e-12


@pytest.mark.parametrize("gamma", [0.9, 0.9999])
def test_states_that_lead_all_over_agree_with_a_dense_solve(gamma):
    transitions, rewards = scattered(1500)
    solution, states = rlcore.solve(Mdp.from_arrays(transitions, rewards), gamma), np.arange(1500)
    dense, best = np.stack([each.toarray() for each in transitions]), solution.policy.argmax(axis=1)
    values = np.linalg.solve(np.eye(1500) - gamma * dense[best, states], rewards[states, best])
    assert solution.v == pytest.approx(values, rel=1e-9)
    assert (rewards.T + gamma * dense @ values).max(axis=0) == pytest.approx(values, rel=1e-9)


def test_a_long_walk_without_a_discount():
    """A fair walk from k ends at n with probability k / n."""
    rows = (f"{at},go,{at + by},0.5,{int(at + by == 10_000)}\n" for at in range(1, 10_000) for by in (-1, 1))
    values = rlcore.solve(parse_environment("".join(rows).encode()), gamma=1).v
    assert values[:-1] == pytest.approx(np.arange(10_000) / 10_000)


def test_one_action_with_thousands_of_outcomes_costs_the_others_nothing():
    """Padding every action to 5,000 outcomes would take 10 GB."""
    n = 5000
    home = sparse.csr_array((np.ones(n), (np.arange(n), np.zeros(n, int))), (n, n))
    spread = sparse.csr_array((np.full(n, 1 / n), (np.zeros(n, int), np.arange(n))), (n, n))
    rewards = np.c_[np.zeros(n), np.tile(np.arange(n)[:, None] / n, 9)]
    tracemalloc.start()
    mdp = Mdp.from_arrays([spread, *[home] * 9], rewards)
    value, peak = rlcore.solve(mdp, 0.5).v[0], tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50e6
    assert value == pytest.approx(0.5 * (n - 1) / (2 * n) / (1 - 0.5 / n - 0.25 * (n - 1) / n))
    assert (rlcore.train("q-learning", mdp, steps=20_000).v[0] > 0).sum() > 2000


def test_arrays_in_each_of_pymdptoolboxs_forms():
    by_move, boxed = FOREST_REWARDS.T[:, :, None].repeat(3, axis=2), np.empty(2, object)
    boxed[:] = [sparse.csr_matrix(each) for each in FOREST]
    for transitions in (FOREST, FOREST.tolist(), tuple(FOREST), boxed, [sparse.coo_array(each) for each in FOREST]):
        for rewards in (FOREST_REWARDS, sparse.csr_matrix(FOREST_REWARDS), by_move, [*map(sparse.lil_matrix, by_move)]):
            assert rlcore.solve(Mdp.from_arrays(transitions, rewards), 0.9).v == pytest.approx(FOREST_VALUES)
    waiting = np.linalg.solve(np.eye(3) - 0.9 * FOREST[0], [0, 0, 4])
    assert rlcore.solve(Mdp.from_arrays(FOREST.astype("f4"), [0, 0, 4]), 0.9).v == pytest.approx(waiting)


def test_a_gif_marks_the_action_taken_among_many(tmp_path):
    def colours(image):
        return {colour for _, colour in image.convert("RGB").crop((0, 80, image.width, 280)).getcolors(10**6)}

    mdp = parse_environment((HEADER + "".join(f"start,{n},end,1,{int(n == 70)}\n" for n in range(80))).encode())
    rlcore.train("value-iteration", mdp).export(tmp_path / "choice.gif")
    with Image.open(tmp_path / "choice.gif") as film:
        before = colours(film)
        film.seek(1)
        assert max(max(colour) - min(colour) for colour in colours(film) - before) > 100  # the others are grey


def test_a_row_of_zeros_or_a_reward_of_minus_infinity_is_an_action_that_the_state_lacks():
    transitions, rewards = FOREST.copy(), FOREST_REWARDS.astype(float)
    transitions[1, 0], rewards[2, 0] = 0, -np.inf
    solution = rlcore.solve(Mdp.from_arrays(transitions, rewards, actions=["wait", "cut"]))
    assert np.isfinite(solution.q).tolist() == [[True, False], [True, True], [False, True]]
    assert solution.to_frame()["action"].iloc[[0, 2]].tolist() == ["wait", "cut"]


@pytest.mark.parametrize(
    ("transitions", "rewards", "message"),
    [
        (FOREST * 0.995, FOREST_REWARDS, r"P\[0\]\[0, :\] adds up to 0.995, not 1"),
        (FOREST.transpose(0, 2, 1), FOREST_REWARDS, "pass each matrix transposed"),
        (FOREST.transpose(1, 0, 2), FOREST_REWARDS, r"pass P.transpose\(1, 0, 2\)"),
        (FOREST[0], FOREST_REWARDS, r"P must be an array shaped \(actions"),
        ([FOREST[0], np.eye(2)], FOREST_REWARDS, r"P\[1\] is shaped \(2, 2\)"),
        ([[[1.5, -0.5], [0, 1]]], [1, 0], r"P\[0\]\[0, 1\] is -0.5"),
        ([[[np.nan, 1], [0, 1]]], [1, 0], r"P\[0\]\[0, 0\] is nan"),
        ([[[1], [0, 1]]], [1, 0], "not all equally long"),
        (FOREST, FOREST_REWARDS.T, "pass R.T"),
        (FOREST, np.ones((3, 3)), r"R\[state, next state\]"),
        (FOREST, [0, np.nan, 1], "For '0' in state '1', reward = nan"),
        (FOREST, None, "R must hold numbers"),
        ([sparse.eye_array(100_001)], np.ones(100_001), "100,001 states; the limit is 100,000"),
        (np.broadcast_to(1 / 3000, (1, 3000, 3000)), np.ones(3000), "9,000,000 rows; the limit"),
    ],
)
def test_faulty_arrays_name_the_cause(transitions, rewards, message):
    with pytest.raises(ValueError, match=message):
        Mdp.from_arrays(transitions, rewards)


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace(",", ";").replace(".", ","),
        lambda text: text.replace(",", " , ").replace("\n", "\n\n"),
        lambda text: text.replace(",", "   ").replace("next state", "next"),
        lambda text: text.replace("0.4", "2/5").replace("0.6", "60 %"),
        lambda text: text.replace("\n40,1,", f"\n# more\n{HEADER}40,1,"),
        lambda text: text.replace("\n41,1,", f"\n{HEADER},,,,\n41,1,"),
        lambda text: text.replace("\n45,", '\n"45",').replace(",45,", ', "45",'),
        lambda text: text.replace("reward", "reward,note").replace("0.4,0\n", '0.4,0,"two\nlines"\n'),
    ],
)
def test_later_blocks_of_a_file_are_read_as_its_beginning_is(saved, monkeypatch):
    monkeypatch.setattr(mdp_cells, "_BLOCK", 4000)
    assert parse_environment(saved(gambler(70)).encode()) == parse_environment(gambler(70).encode())


@pytest.mark.parametrize(
    ("row", "message"),
    [("a,b,c,1,x", "the reward 'x'"), ("a,b,c,1", "it has 4"), ("a,,c,1,0", "the action is"), ("a,b,c,2,0", "prob")],
)
def test_a_fault_far_down_names_its_line(row, message):
    lines = gambler().splitlines()
    with pytest.raises(ValueError, match=f"Line 4002: {message}"):
        parse_environment("\n".join([*lines[:4000], "", row, *lines[4000:]]).encode())


@pytest.fixture
def large(tmp_path):
    (path := tmp_path / "large.csv").write_text(gambler(140))
    return path


def test_a_saved_run_holds_a_large_mdp(large, tmp_path):
    whole, half = (rlcore.train("value-iteration", large, gamma=1, steps=steps) for steps in (6, 3))
    half.save(path := tmp_path / "half.rlrun")
    large.unlink()
    opened = rlcore.load(path)
    assert opened.experiment == half.experiment
    assert np.array_equal(rlcore.resume(opened, steps=3)[0].v, whole.v)
    opened.export(tmp_path / "report.html")
    assert "large.csv" in (tmp_path / "report.html").read_text()

    with zipfile.ZipFile(path) as source, zipfile.ZipFile(tmp_path / "bad.rlrun", "w") as bad:
        for name in source.namelist():
            bad.writestr(name, source.read("mdp/probability.npy" if name == "mdp/reward.npy" else name))
    with pytest.raises(ValueError, match="not the MDP that it names"):
        rlcore.load(tmp_path / "bad.rlrun")


def test_an_experiment_file_names_a_large_mdp(large, tmp_path, monkeypatch):
    run = rlcore.train("value-iteration", large, steps=3)
    (path := tmp_path / "experiment.toml").write_text(text := to_toml(run.experiment))
    assert to_link(run.experiment) is None
    assert np.array_equal(rlcore.run(path)[0].v, run.v)
    assert from_toml(text.encode(), mdp_source=run.experiment.env) == run.experiment
    monkeypatch.chdir(tmp_path)
    for stop_at in (None, 3):
        exec(to_python(run.experiment, stop_at), script := {})
        assert np.array_equal(script["runs"][0].v, run.v)
    with pytest.raises(ValueError, match="Upload that in the sidebar"):  # an upload reads nothing from the disk
        from_toml(text.encode())
    with pytest.raises(ValueError, match="in the experiment's own folder"):
        rlcore.run(tomllib.loads(text) | {"mdp_file": str(large)})
    large.write_text(gambler(141))
    with pytest.raises(ValueError, match="not the MDP that this experiment was made with"):
        rlcore.run(path)


def test_a_written_out_mdp_keeps_its_numbering():
    run = rlcore.train("value-iteration", parse_environment(gambler(6).encode()), gamma=1)
    assert from_toml(to_toml(run.experiment).encode()) == run.experiment
    exec(to_python(run.experiment), script := {})
    assert script["env"].states == list("0123456")
    earlier = {
        "world": "mdp",
        "mdp": [[2, "go", 1, 1, 5], [1, "go", 0, 1, 1]],
        "arms": [{"algorithm": "value-iteration"}],
    }
    assert rlcore.run(earlier)[0].v[0] == pytest.approx([5.9, 1, 0])


def test_the_command_line_takes_a_file_as_env(large, capsys):
    main(["train", "value-iteration", "--env", str(large), "--gamma", "1", "--csv", "-"])
    assert "\n70,0.4\n" in capsys.readouterr().out


def test_states_that_are_named_by_two_numbers_span_a_heatmap():
    names = [f"({first}, {second})" for first in range(5) for second in range(-1, 7)]
    drawn = layout(Mdp.from_arrays(*scattered(40), states=names), None)
    assert (drawn["x"], drawn["y"]) == (list(range(-1, 7)), list(range(5)))
    assert [names[drawn["cells"][at]] for at in (0, 7, -1)] == ["(4, -1)", "(4, 6)", "(0, 6)"]
    assert layout(parse_environment(gambler().encode()), None)["order"] == list(range(1, 100))
