"""`rlcore check`, on learners written from the textbook and on each classic bug."""

import pytest

from rlcore.cli import main
from tests.plugins.conftest import EXAMPLES

TEXTBOOK = """
import numpy as np

class Learner:
    def __init__(self, n_states, n_actions, rng, alpha, gamma, epsilon, lam, n_step):
        self.q, self.z, self.steps = np.zeros((n_states, n_actions)), np.zeros((n_states, n_actions)), []
        self.rng, self.given = rng, (alpha, gamma, epsilon, lam, n_step)

    def act(self, state):
        return self.rng.integers(3)

    def learn(self, state, action, reward, next_state, next_action, terminated, truncated):
        (alpha, gamma, epsilon, lam, n), q, z, steps = self.given, self.q, self.z, self.steps
        row, over = q[next_state], terminated or truncated
"""
ONE_STEP = """
        future = 0 if terminated else FUTURE
        q[state, action] += alpha * (reward + gamma * future - q[state, action])
"""
TRACES = """
        error, explores = reward + gamma * (0 if terminated else FUTURE) - q[state, action], CUTS
        z[state, action] = 1
        q += alpha * error * z
        z *= 0 if over or explores else gamma * lam
"""
RULES = {
    "q-learning": ONE_STEP.replace("FUTURE", "row.max()"),
    "sarsa": ONE_STEP.replace("FUTURE", "row[next_action]"),
    "expected-sarsa": ONE_STEP.replace("FUTURE", "(1 - epsilon) * row.max() + epsilon * row.mean()"),
    "sarsa-lambda": TRACES.replace("FUTURE", "row[next_action]").replace("CUTS", "False"),
    "q-lambda": TRACES.replace("FUTURE", "row.max()").replace("CUTS", "row[next_action] < row.max()"),
    "n-step-sarsa": """
        steps.append((state, action, reward))
        future = 0 if terminated else row[next_action]
        while len(steps) == n or (over and steps):
            target = sum(gamma**k * step[2] for k, step in enumerate(steps)) + gamma ** len(steps) * future
            pair = steps.pop(0)[:2]
            q[pair] += alpha * (target - q[pair])
        steps[:] = [] if over else steps
""",
    "monte-carlo": """
        steps.append(((state, action), reward))
        total = 0
        while terminated and steps:
            pair, reward = steps.pop()
            total = reward + gamma * total
            if pair not in dict(steps):
                q[pair] += alpha * (total - q[pair])
""",
}


@pytest.fixture
def check(write, capsys, monkeypatch):
    monkeypatch.setattr("rlcore.plugins.check.STEPS", 200)

    def run(rule, *edits):
        status = main(["check", write("agent.py", *edits, text=TEXTBOOK + RULES[rule]), "--against", rule])
        return status, "".join(capsys.readouterr())

    return run


@pytest.mark.parametrize("rule", RULES)
def test_a_correct_learner_agrees(check, rule):
    status, printed = check(rule)
    assert (status, len(printed.splitlines())) == (0, 1)
    assert "on all 200 steps" in printed


@pytest.mark.parametrize(
    ("rule", "old", "new", "words"),
    [
        (
            "sarsa",
            "np.zeros((n_states, n_actions))",
            "rng.random((n_states, n_actions), np.float32)",
            "agrees with SARSA",
        ),
        ("sarsa-lambda", "z[state, action] = 1", "z[state, action] += 1", "with accumulating traces"),
        ("monte-carlo", "if pair not in dict(steps)", "if True", "counting every visit"),
        ("sarsa", "self.rng.integers(3)", "np.random.randint(3)", "Draw only from `rng`"),
    ],
)
def test_other_ways_to_be_right(check, rule, old, new, words):
    status, printed = check(rule, (old, new))
    assert (status, words in printed) == (0, True)


@pytest.mark.parametrize(
    ("rule", "old", "new", "bug"),
    [
        ("sarsa", "0 if terminated else", "", "bootstraps past the end"),
        ("q-learning", "0 if terminated", "0 if over", "treats a time limit as the end"),
        ("q-learning", "0 if terminated", "0 if not terminated", "wrong way round"),
        ("sarsa", "row[next_action]", "row.max()", "That is q-learning"),
        ("q-learning", "row.max()", "row[next_action]", "That is sarsa"),
        ("sarsa", "row[next_action]", "row[action]", "the action just taken"),
        ("sarsa", "row[next_action]", "row[self.act(next_state)]", "Do not choose again"),
        ("q-learning", "row.max()", "row.argmax()", "argmax"),
        ("q-learning", "row.max()", "q[state].max()", "the state that it left"),
        ("q-learning", "gamma * future", "future", "does not discount"),
        ("q-learning", "reward + gamma * future", "gamma * (reward + future)", "discounts the reward too"),
        ("q-learning", "+= alpha *", "+=", "leaves out α"),
        ("q-learning", "+= alpha", "= alpha", "= in place of +="),
        ("q-learning", "+= alpha", "-= alpha", "a sign is wrong"),
        ("q-learning", " - q[state, action])", ")", "does not subtract"),
        ("q-learning", "q[state, action] +=", "q[next_state, action] +=", "another entry"),
        ("q-learning", "np.zeros((n_states, n_actions))", "np.full((n_states, n_actions), 0)", "whole numbers"),
        ("expected-sarsa", "row.mean()", "(row.sum() - row.max()) / 2", "among the other actions only"),
        ("expected-sarsa", "(1 - epsilon) * row.max() + epsilon * row.mean()", "row.mean()", "plain mean"),
        ("q-learning", "+= alpha", "+= 0.123", "none of the usual ones"),
        ("sarsa-lambda", "0 if over or explores else", "", "Clear its traces"),
        ("sarsa-lambda", "gamma * lam", "lam", "multiply z by γ λ"),
        ("q-lambda", "over or explores", "over", "after an exploratory action"),
        ("n-step-sarsa", " or (over and steps)", "", "last steps of an episode"),
        ("n-step-sarsa", "gamma**k * ", "", "powers of γ"),
        ("monte-carlo", "gamma * total", "total", "G ← r + γ G"),
    ],
)
def test_each_classic_bug_is_named(check, rule, old, new, bug):
    status, printed = check(rule, (old, new))
    assert status == 1
    assert bug in printed.splitlines()[-1]


def test_the_report_gives_the_numbers(check):
    lines = check("q-learning", ("+= alpha *", "+="))[1].splitlines()
    reward = float(lines[1].split("r = ")[1].split(",")[0])
    assert "at step 1," in lines[0]
    assert f"= {0.3 * reward:g}, towards" in lines[4]
    assert f"= {reward:g}, as if towards" in lines[5]


def test_the_example_and_what_cannot_be_compared(check, capsys):
    example = str(EXAMPLES / "my_agent.py")
    assert [main(["check", example, "--against", rule]) for rule in ("sarsa", "q-learning", "dyna-q", "q-lambda")] == [
        0,
        1,
        2,
        2,
    ]
    assert "must take lam" in capsys.readouterr().err
