"""MDP files, against values worked out by hand."""

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rlcore
from rlcore.envs.files.reading import parse_environment
from rlui.live.layouts import layout
from tests.helpers import CONTROL, family

# With γ = 0.9: v(quiz) = 0.5 × 10 + 0.5 × (−2 + 0.9 v(quiz)) = 80/11, and v(home) = −1 + 0.9 v(quiz) = 61/11.
CLEAN = """state,action,next state,probability,reward
home,study,quiz,1,-1
home,give up,done,1,2
quiz,sit,done,0.5,10
quiz,sit,quiz,0.5,-2
"""
VALUES = [61 / 11, 80 / 11, 0]
BODY = CLEAN.split("\n", 1)[1]
# Sutton & Barto, Example 3.3. Searching when high and recharging when low: v(high) = 2 + 0.9 (0.8 + 0.2 × 0.9) v(high).
ROBOT = """high search high 0.8 2
high search low 0.2 2
high wait high 1 1
low search low 0.4 2
low search high 0.6 -3
low wait low 1 1
low recharge high 1 0
"""


@pytest.fixture
def quiz(tmp_path):
    (path := tmp_path / "quiz.csv").write_text(CLEAN)
    return path


@pytest.mark.parametrize(
    "data",
    [
        BODY.encode(),
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.replace(",", "\t").encode("utf-16"),
        ("sep=;\n" + CLEAN.replace(",", ";").replace("0.5", "0,5")).encode(),
        ("Week 3, example 2\n,,,,\n" + CLEAN.replace("\n", ",,\n\n").replace(",", " , ")).encode(),
        ("The quiz\n" + BODY.replace("0.5", "1/2").replace("-", "−")).encode(),
        ("S,A,S',P,R\n" + BODY.replace("0.5", "50 %")).encode(),
        "".join(",".join(line.split(",")[::-1]) + "\n" for line in CLEAN.splitlines()).encode(),
        ("State,Action,Next_State,Probability,Reward,Note\n" + BODY.replace("-1", '-1,"hard, but fair"')).encode(),
        f"```csv\n{CLEAN.replace('-1', '－１')}```\n".encode(),
        ("s,a,s_prime,p,r\n" + BODY).encode(),
        ("# s a s' p r\n" + BODY.replace("give up", '"give up"').replace(",", " ")).encode(),
        ('**State**,Action,Next state,"P(s′ | s, a)",Reward (points)\n' + BODY).encode(),
        "".join(
            f"| {line.replace(',', ' | ')} |\n" for line in CLEAN.replace("\n", "\n--,:-,-:,--,--\n", 1).splitlines()
        ).encode(),
        CLEAN.replace("\nquiz", "\n# Then the quiz, which 1 in 2 pass\n#quiz,cheat,done,1,99\nquiz", 1).encode(),
        CLEAN.replace("10", "10  # passed, at last").encode(),
        CLEAN.replace("\nquiz", f"\n{CLEAN.splitlines()[0]}\nquiz", 1).encode(),
    ],
)
def test_a_file_as_people_save_it_gives_the_same_mdp(data):
    assert parse_environment(data) == parse_environment(CLEAN.encode())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("0.5,10", "0.4,10"), "'sit' in state 'quiz' add up to 0.9"),
        (CLEAN.replace("0.5,10", "half,10"), "Line 4: the probability 'half' is not a number"),
        (CLEAN.replace("0.5,10", "0,5,10"), "Line 4: it has 6 filled cells"),
        (CLEAN.replace("0.5,10", "0.5"), "Line 4: it has 4 filled cells"),
        (CLEAN.replace("0.5,10", ",10"), "Line 4: the probability is empty"),
        (CLEAN.replace("1,2", "1.5,2"), "Line 3: probability = 1.5"),
        (CLEAN.replace("1,2", "1,nan"), "Line 3: reward = nan"),
        (CLEAN.replace("1,2", '1,"2,000"'), "thousands or a decimal"),
        (CLEAN.replace("study,quiz", "study,Quiz"), "'quiz' and 'Quiz' may be one"),
        (CLEAN.replace("study,quiz", "study,quiz."), "may be one"),
        (CLEAN.replace("study,quiz", "study,quiz\u200b"), r"'quiz' and 'quiz\\u200b' may be one"),
        (CLEAN.replace("quiz", "the quiz").replace("study,the", "study,the "), "may be one"),
        ("1,0,2.0,1,-1\n2,0,3.0,1,5\n", "'2' and '2.0' may be one"),
        (CLEAN.splitlines()[0], "has 0 rows"),
        ("state,action,next state,reward\na,go,b,1\n", "Line 1: it has 4 filled cells"),
        pytest.param(
            "".join(f"s{n},go,s{n + 1},1,0\n" for n in range(100_000)), "100,001 states; the limit", id="states"
        ),
        pytest.param("".join(f"a,go {n},b,1,0\n" for n in range(1001)), "1,001 actions; the limit", id="actions"),
        pytest.param("a,go,b,1,0" + "\n" * 6_000_001, "the limit is 5,000,000 rows", id="rows"),
        ("a,stay,a,1,0\n", "Nothing happens"),
        (CLEAN.replace("next state", "whither"), "Line 1: the heading 'whither' is not known, and no column is headed"),
        ("s,a,s',p,r,over\na,go,b,1,1,no\nb,go,a,1,1,yes", "the heading 'over' is not known.*call it 'done'"),
        ("s,a,s',p,r,done\na,go,b,1,1,maybe", "Line 2: 'maybe' does not say whether the episode ends"),
    ],
)
def test_a_faulty_file_names_the_cause(text, message):
    with pytest.raises(ValueError, match=message):
        parse_environment(text.encode())


@pytest.mark.parametrize("cell", ['"1,250.5"', '"1.250,5"', "1 250.5", "1'250.5"])
def test_a_reward_with_grouped_thousands_and_a_decimal(cell):
    assert parse_environment(f"a,go,b,1,{cell}".encode()).edges[0].reward == 1250.5


def test_states_may_be_named_with_a_hash():
    assert parse_environment(b"# three rooms\n#1,go,#2,1,0\n#2,go,#3,1,5").states == ["#1", "#2", "#3"]


@pytest.mark.parametrize("header", ["state,action,next_state,probability,reward,done\n", ""])
@pytest.mark.parametrize("goal", ["3,go,3,1,-1,True", "3,go,3,1,-1,False", "3,go,0,1,-1,False"])
def test_a_done_column_ends_the_episode_whatever_rows_the_goal_has(header, goal):
    text = f"{header}0,go,1,1,-1,False\n1,go,2,1,-1,False\n2,go,3,1,-1,True\n{goal}"
    assert rlcore.solve(parse_environment(text.encode()), gamma=0.9).v == pytest.approx([-2.71, -1.9, -1, 0])


def test_a_state_in_which_only_some_episodes_end_keeps_its_rows():
    mdp = parse_environment(b"s,a,s',p,r,done\na,go,b,1,1,0\nb,go,a,0.5,2,1\nb,go,a,0.5,0,0")
    assert mdp.states == ["a", "b", "end"]
    assert rlcore.solve(mdp, gamma=1).v == pytest.approx([4, 3, 0])  # v(b) = 0.5 × 2 + 0.5 (1 + v(b))


def test_one_of_gymnasiums_tables_written_out_has_its_values():
    lake = gym.make("FrozenLake-v1").unwrapped
    rows = [(s, a, *outcome) for s, actions in lake.P.items() for a, listed in actions.items() for outcome in listed]
    text = "s,a,prob,next_state,reward,terminated\n" + "\n".join(",".join(map(str, row)) for row in rows)
    values = dict(zip((mdp := parse_environment(text.encode())).states, rlcore.solve(mdp, gamma=0.9).v, strict=True))
    assert [values[str(state)] for state in range(16)] == pytest.approx(rlcore.solve("FrozenLake-v1", gamma=0.9).v)


def test_an_accent_stored_in_two_ways_names_one_state():
    assert parse_environment("a,go,caf\u00e9,1,0\ncafe\u0301,go,end,1,5\n".encode()).states == ["a", "café", "end"]


@given(st.lists(st.lists(st.sampled_from(["a", "b", "1", "0.5", "0", "", '"', "1/0"]), max_size=6), max_size=5))
def test_any_table_is_solved_and_drawn_or_refused(rows):
    try:
        mdp = parse_environment((BODY + "\n".join(map(",".join, rows))).encode())
    except ValueError:
        return
    assert np.isfinite(rlcore.solve(mdp).v).all()
    assert all(0 <= side <= 1 + 1e-9 for state in layout(mdp, None)["states"] for side in np.round(state["at"], 9))


def test_the_exact_solution_is_the_one_on_the_blackboard(quiz):
    solution = rlcore.solve(quiz, gamma=0.9)
    assert solution.v == pytest.approx(VALUES)
    assert solution.q[:2].ravel() == pytest.approx([61 / 11, 2, -np.inf, -np.inf, -np.inf, 80 / 11])


def test_a_loop_that_pays_nothing_is_an_ending():
    solution = rlcore.solve(parse_environment((CLEAN + "done,stay,done,1,0").encode()), gamma=1.0)
    assert solution.v == pytest.approx([7, 8, 0])


@pytest.mark.parametrize("algorithm", [*CONTROL, "value-iteration", "policy-iteration"])
def test_every_table_method_finds_the_policy(algorithm, quiz):
    run = rlcore.train(algorithm, str(quiz), seeds=5)
    assert np.isneginf(run.q[:, 1, :2]).all()
    if algorithm not in ("dyna-q", "prioritized-sweeping"):  # their model holds only the latest outcome
        assert (run.q[:, 0].argmax(axis=1) == 0).all()
        assert run.v[:, 1].mean() == pytest.approx(VALUES[1], abs=0.6)


@pytest.mark.parametrize("algorithm", [*family("prediction"), "policy-evaluation"])
def test_prediction_finds_the_uniform_policys_values(algorithm, quiz):
    run = rlcore.train(algorithm, quiz, seeds=50)
    assert run.v[:, :2].mean(axis=0) == pytest.approx([(61 / 11 + 2) / 2, 80 / 11], abs=0.5)


def test_an_mdp_that_never_ends_is_cut_into_episodes():
    robot = parse_environment(ROBOT.encode())
    run = rlcore.train("q-learning", robot, episodes=500)
    assert set(run.episodes["length"]) == {100}
    assert run.v[0] == pytest.approx(np.array([1, 0.9]) * 2 / 0.118, abs=0.3)
    assert [robot.actions[action] for action in run.q[0].argmax(axis=1)] == ["search", "recharge"]


def test_states_that_the_first_cannot_reach_are_learned_too():
    run = rlcore.train("q-learning", parse_environment(b"a,go,end,1,1\nb,go,end,1,2\n"))
    assert run.v[0] == pytest.approx([1, 2, 0])


def test_a_point_beside_decimal_commas_may_group_thousands():
    assert parse_environment(b"a;go;b;0.5;1.200\na;go;a;0.5;0").edges[0].reward == 1.2
    with pytest.raises(ValueError, match=r"Line 1: the reward '1\.200' could mean thousands"):
        parse_environment(b"a;go;b;0,5;1.200\na;go;a;0,5;0")
