"""The classic mistakes in a one-step update, each as the value that it would leave behind."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rlcore.deep.probabilities import action_probabilities
from rlcore.plugins.rollout import Transition

# What each one-step rule bootstraps from.
NEXT_VALUES: dict[str, tuple[str, Callable[["Comparison"], float]]] = {
    "q-learning": ("max Q(s′, ·)", lambda each: each.row.max()),
    "sarsa": ("Q(s′, a′)", lambda each: each.row[each.step.next_action]),
    "expected-sarsa": ("Σ π(· | s′) Q(s′, ·)", lambda each: action_probabilities(each.row, each.epsilon) @ each.row),
}


@dataclass(frozen=True)
class Comparison:
    """One transition, the user's table before and after it, and the built-in's after it."""

    number: int
    episode: int
    step: Transition
    before: np.ndarray
    theirs: np.ndarray
    ours: np.ndarray
    alpha: float
    gamma: float
    epsilon: float

    @property
    def row(self) -> np.ndarray:
        return self.before[self.step.next_state]

    @property
    def pair(self) -> tuple[int, int]:
        return self.step.state, self.step.action

    @cached_property
    def differing(self) -> np.ndarray:
        return np.argwhere(~is_close(self.theirs, self.ours))


def is_close(first: np.ndarray | float, second: np.ndarray | float) -> np.ndarray:
    """Loosely enough for a table of float32."""
    return np.isclose(first, second, rtol=1e-5, atol=1e-6)


def likely_bug(rule: str, cases: list[Comparison]) -> str | None:
    """Early on most values are 0 and many bugs look alike, so take the one that also explains the most other steps."""
    first = next(case for case in cases if len(case.differing))
    scores = dict.fromkeys(_explaining(rule, first), 0)
    for case in cases if scores else ():
        for bug in scores.keys() & set(_explaining(rule, case)):
            scores[bug] += 1
    return max(scores, key=scores.__getitem__, default=None)


def _explaining(rule: str, case: Comparison) -> Iterator[str]:
    changed = ~is_close(case.theirs, case.before)
    changed[case.pair] = False
    if changed.any():
        yield "It changes another entry than Q(state, action). Look at the indices on the left of the update."
        return
    bugs = _bugs(rule, case)
    matches = is_close(np.array([value for _, value in bugs]), case.theirs[case.pair])
    yield from (bug for (bug, _), match in zip(bugs, matches, strict=True) if match)


def _bugs(rule: str, case: Comparison) -> list[tuple[str, float]]:
    step, row, alpha, gamma, epsilon = (case.step, case.row, case.alpha, case.gamma, case.epsilon)
    symbols, next_value = NEXT_VALUES[rule][0], NEXT_VALUES[rule][1](case)
    old, reward, continues = case.before[case.pair], step.reward, not step.terminated
    target, others = reward + continues * gamma * next_value, row.sum() - row.max()

    next_values = [
        (f"It uses {name} in place of {symbols}. That is {other}.", read(case))
        for other, (name, read) in NEXT_VALUES.items()
        if other != rule
    ]
    next_values += [
        (f"It uses Q(s′, a), with the action just taken, in place of {symbols}.", row[step.action]),
        (f"It uses argmax, the best action's number, in place of the value {symbols}.", float(row.argmax())),
        (f"It uses min Q(s′, ·) in place of {symbols}.", row.min()),
        (f"It uses the plain mean of Q(s′, ·) in place of {symbols}.", row.mean()),
        ("It bootstraps from the state that it left. Use next_state.", NEXT_VALUES[rule][1](_stayed(case))),
        ("It bootstraps from the state that it left. Use next_state.", case.before[step.state, step.action]),
        (f"It never bootstraps: its target is the reward alone, without γ {symbols}.", 0.0),
    ]
    if rule == "expected-sarsa":
        share = "A random action can be the best one too: that has probability 1 − ε + ε / n, and each other ε / n."
        greedy = (1 - epsilon) * row.max()
        next_values += [
            (f"It shares ε among the other actions only. {share}", greedy + epsilon * others / (len(row) - 1)),
            (f"It gives the best action only 1 − ε. {share}", greedy + epsilon * others / len(row)),
            (
                "It gives each tied best action the whole 1 − ε. Share it.",
                greedy * (row == row.max()).sum() + epsilon * row.mean(),
            ),
        ]
    if rule == "sarsa":
        afresh = (
            "It bootstraps from another action than next_action, the one that it will really take. Do not choose again."
        )
        next_values += [(afresh, value) for value in row]

    targets = [
        (
            "It bootstraps past the end. When terminated, nothing follows: the target is the reward alone.",
            reward + gamma * next_value,
        ),
        (
            "It treats a time limit as the end. When truncated, the future was only cut off, so go on bootstrapping.",
            reward + (continues and not step.truncated) * gamma * next_value,
        ),
        ("Its test of terminated is the wrong way round.", reward + step.terminated * gamma * next_value),
        ("It drops the reward when terminated. Only the future is 0 there.", continues * target),
        *((bug, reward + continues * gamma * value) for bug, value in next_values),
        (f"It does not discount: multiply {symbols} by γ.", reward + continues * next_value),
        ("It discounts the reward too. Only the future is multiplied by γ.", gamma * (reward + continues * next_value)),
        (
            "It discounts the reward too. Only the future is multiplied by γ.",
            gamma * (reward + next_value) if continues else reward,
        ),
        ("It leaves the reward out of its target.", target - reward),
    ]
    update = "The update is Q ← Q + α (target − Q)."
    return [
        *((bug, old + alpha * (value - old)) for bug, value in targets),
        (f"It leaves out α, and jumps all the way to the target. {update}", target),
        (f"It does not subtract the old value from the target. {update}", old + alpha * target),
        (f"It moves away from the target: a sign is wrong. {update}", old - alpha * (target - old)),
        (f"It overwrites the value with the change: = in place of +=. {update}", alpha * (target - old)),
        (f"It swaps α and 1 − α. {update}", old + (1 - alpha) * (target - old)),
        (
            "It discounts the old value too: a bracket closes too late.",
            old + alpha * (reward + gamma * (continues * next_value - old)),
        ),
        (
            "Its table holds whole numbers, which cut every change off. Make it of floats.",
            np.trunc(old + alpha * (target - old)),
        ),
        ("It leaves the value as it was. See that the result is stored in the table, not in a copy.", old),
    ]


def _stayed(case: Comparison) -> Comparison:
    return replace(case, step=case.step._replace(next_state=case.step.state))
