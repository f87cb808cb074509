"""Curves, pictures and worked examples show the real numbers."""

import inspect
import re

import numpy as np
import pytest

from rlcore.envs.builtin.bandit import BANDIT_MEANS
from tests.deep.tiny import learner
from tests.deep.tiny_on_policy import QUICK, TEXTBOOK, finished, small

VARIANTS = [(name, {}) for name in QUICK] + [
    ("reinforce", {"returns": "episode", "baseline": "mean"}),
    ("reinforce", {"baseline": "none", "discount_updates": True, "max_wait": 7, "gamma": 0.9, "scale_rewards": False}),
    ("actor-critic", {"average_reward": True}),
    ("a2c", {"n_step": 3, "normalise_advantages": False}),
    ("a2c", {"replay_rollouts": 2, "learning_rate": 0.1}),
    ("ppo", {"clip": 0.01, "learning_rate": 0.1}),
]


def worked_out(numbers):
    arithmetic = numbers.replace("−", "-").replace("×", "*")
    assert re.fullmatch(r"([-+*/(),.\de ]|min|clip)+", arithmetic)
    return eval(arithmetic, {"clip": np.clip})


@pytest.mark.parametrize("world", ["three-routes", "puck"])
@pytest.mark.parametrize(("algorithm", "settings"), VARIANTS, ids=str)
def test_worked_examples_add_up_and_every_promised_curve_is_drawn(algorithm, settings, world):
    subject, sums = small(algorithm, world, steps=84, **settings), 0
    subject.watch({})
    assert subject.last_update() is None
    while not subject.finished:
        subject.advance(4)
        for line in update.lines if (update := subject.last_update()) else ():
            if line.numbers:
                largest = max(map(float, re.findall(r"\d[\d.]*(?:e[-+]\d+)?", line.numbers.replace("−", "-"))))
                assert worked_out(line.numbers) == pytest.approx(line.value, rel=5e-3, abs=2e-3 * largest), line
                sums += 1
    assert sums > 10
    assert all(inspect.getsource(function) for function in subject.update_code)
    drawn = {name for name in subject.measures if np.isfinite(subject.points()[name]).any()}
    assert subject.metrics.intersection(subject.measures) <= drawn


def test_the_worked_step_is_one_that_was_played():
    subject = finished(small("ppo", "cliff", steps=16), watched=True)
    state, action, reward, after, _ = subject.look()["trail"][:5]
    assert subject.last_update().experience[:4] == (state, action, reward, after)


def test_ppos_curves_and_ratios_come_from_the_policy_before_and_after():
    subject = small("ppo", "three-routes", steps=32, learning_rate=0.1, clip=0.1)
    subject.watch({})
    subject.advance(16)
    before = subject.agent(0)
    after, record, point = finished(subject).agent(0), subject.record().terms, subject.points()[0, -1]
    states, actions = subject.loops[0].buffer.steps.obs[:, 0].astype(int), subject.loops[0].buffer.steps.action[:, 0]
    actions, target = actions.astype(int), record["target"] * record["reward_scale"]
    old, new = before.policy[states], after.policy[states]
    ratio, shown = (new / old)[np.arange(16), actions], subject.look()["ratios"]
    assert (shown["ratio"], shown["clip"]) == (pytest.approx(ratio, rel=1e-4), 0.1)
    assert shown["clipped"].tolist() == (abs(ratio - 1) > 0.1).tolist()
    assert shown["clip_fraction"] == point["clipped"]
    expected = {
        "kl": (old * np.log(old / new)).sum(axis=1).mean(),
        "entropy": -(new * np.log(new)).sum(axis=1).mean(),
        "clipped": (abs(ratio - 1) > 0.1).mean(),
        "policy_loss": -np.minimum(ratio * shown["advantage"], ratio.clip(0.9, 1.1) * shown["advantage"]).mean(),
    }
    assert {name: point[name] for name in expected} == pytest.approx(expected, rel=1e-3)
    misses = record["advantage"] * record["reward_scale"]
    assert point["value_loss"] == pytest.approx(np.mean(misses**2) / 2)
    assert point["explained_variance"] == pytest.approx(1 - misses.var() / target.var())


def test_gradient_variance_is_the_true_one():
    """At the even policy, a pull of lever a with reward r gives the gradient r (eₐ − 0.1)."""
    means = np.array(BANDIT_MEANS)
    exact = 0.9 * np.mean(means**2 + 1) - np.sum((0.1 * (means - means.mean())) ** 2)
    options = TEXTBOOK | {"baseline": "none", "batch_episodes": 1, "learning_rate": 1e-9, "scale_rewards": True}
    subject = finished(learner("reinforce", "bandit", tuple(range(10)), steps=150, **options), watched=True)
    assert np.nanmean(subject.points()["gradient_variance"]) == pytest.approx(exact, rel=0.12)


def test_curves_that_do_not_apply_are_not_offered():
    assert not {"value_loss", "predicted_value"} & small("reinforce", "cliff", steps=1, baseline="none").metrics
    assert "average_reward" not in small("actor-critic", "cliff", steps=1).metrics
    assert {"average_reward", "reward_per_step"} <= learner("actor-critic", "jump-grid", steps=1).metrics


def test_ratios_keep_an_earlier_batch_once_the_learning_rate_has_decayed():
    subject = small("ppo", "CartPole-v1", steps=640, learning_rate=0.05, learning_rate_end=0.0)
    subject.watch({})
    assert subject.look()["ratios"] is None
    seen = {}
    while not subject.finished:
        subject.advance(16)
        seen[subject.updates[0]] = subject.look()["ratios"]
    first, last = seen[1], seen[subject.updates[0]]
    assert "earlier" not in first
    assert last["ratio"] == pytest.approx(1, abs=1e-5)
    assert np.array_equal(last["earlier"]["ratio"], seen[last["earlier"]["update"]]["ratio"])
    assert np.ptp(last["earlier"]["ratio"]) > 0.2
