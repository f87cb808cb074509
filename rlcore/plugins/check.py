"""Feeding a user's learner and a built-in one the same transitions, to find the first update that differs."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.wrappers import TimeLimit

from rlcore.core.algorithm import ALGORITHMS, Algorithm, find_algorithm
from rlcore.core.experiment import Arm, Budget
from rlcore.core.update import line
from rlcore.envs.environment import open_environment
from rlcore.envs.table import Outcome, Table, TableEnv
from rlcore.plugins.adapter import Adapter
from rlcore.plugins.common_bugs import NEXT_VALUES, Comparison, is_close, likely_bug
from rlcore.plugins.rollout import Transition
from rlcore.tabular.loop.records import TERMINATED, TRAIL_LENGTH
from rlcore.tabular.loop.simulated import SimulatedLearner

STEPS = 1000
SETTINGS = {"alpha": 0.3, "gamma": 0.9, "epsilon": 0.2, "lam": 0.6, "n_step": 3}  # no two can be mistaken
# What the user's class must take, to be compared with each rule.
NEEDS = {
    "q-learning": ("alpha", "gamma"),
    "sarsa": ("alpha", "gamma"),
    "expected-sarsa": ("alpha", "gamma", "epsilon"),
    "n-step-sarsa": ("alpha", "gamma", "n_step"),
    "sarsa-lambda": ("alpha", "gamma", "lam"),
    "q-lambda": ("alpha", "gamma", "lam"),
    "monte-carlo": ("gamma",),
}
_SAMPLING = ("sarsa", "n-step-sarsa", "sarsa-lambda", "q-lambda")  # these learn from the next action
_STATES, _ACTIONS, _TIME_LIMIT = 6, 3, 10
_NO_GUESS = "none of the usual ones. If it changes α or ε as it goes, keep them constant for this check."
# Textbooks allow either.
_VARIANTS: dict[str, tuple[str, dict[str, Any]]] = {
    "traces": ("with accumulating traces", {"traces": "accumulating"}),
    "visits": ("counting every visit", {"visits": "every"}),
}


@dataclass(frozen=True)
class Verdict:
    agrees: bool
    lines: list[str]


def check(name: str, rule: str) -> Verdict:
    algorithm, title = find_algorithm(name), find_algorithm(rule).title
    _require_comparable(algorithm, rule)
    own = next((text for key, text in _VARIANTS.items() if key in ALGORITHMS[rule].settings.model_fields), None)
    trials = [(words, *_feed(algorithm, rule, changes)) for words, changes in [("", {}), *filter(None, [own])]]
    words, cases, choices = max(trials, key=lambda trial: _agreeing(trial[1]))
    title, agreed = f"{title} {words}".strip(), _agreeing(cases)
    if agreed < len(cases):
        when = f"step {agreed + 1:,}, in episode {cases[agreed].episode + 1}"
        heading = f"{algorithm.title} first differs from {title} at {when}."
        bug = likely_bug(rule, cases) if rule in NEXT_VALUES else _multi_step_bug(algorithm, rule, cases, agreed)
        return Verdict(False, [heading, *_working(rule, cases[agreed]), f"Likely bug: {bug or _NO_GUESS}"])

    ends, cuts = (sum(getattr(case.step, how) for case in cases) for how in ("terminated", "truncated"))
    lines = [f"{algorithm.title} agrees with {title} on all {len(cases):,} steps ({ends} endings, {cuts} time limits)."]
    if choices != _feed(algorithm, rule, {})[1]:
        lines.append(
            "But the same seed gives other actions each time. Draw only from `rng`, not from np.random or random."
        )
    return Verdict(True, lines)


def _require_comparable(algorithm: Algorithm, rule: str) -> None:
    if rule not in NEEDS:
        raise ValueError(
            f"{rule} cannot be followed update by update: it draws random numbers as it learns, or keeps no table of "
            f"action values. Choose from: {', '.join(NEEDS)}."
        )
    if not (plugin := algorithm.plugin):
        raise ValueError(f"{algorithm.title} is built in. Name a file of your own, such as my_agent.py.")
    if lacking := [
        name for name in ("n_states", "n_actions", *NEEDS[rule]) if name not in (*plugin.start, *plugin.parameters)
    ]:
        raise ValueError(f"To be compared with {rule}, {algorithm.title}.__init__ must take {' and '.join(lacking)}.")
    if rule in _SAMPLING and "next_action" not in plugin.step:
        raise ValueError(
            f"{rule} learns from the action that it takes next, so {algorithm.title}.learn must take next_action. "
            "It is then chosen with act() before the update, and taken after it."
        )


def _tricky_environment(time_limit: int | None) -> gym.Env[Any, Any]:
    """Episodes end in states that have values of their own, so that a wrong ending shows in the numbers."""
    random = np.random.default_rng(0)

    def outcomes() -> list[Outcome]:
        next_states, rewards = (
            random.integers(_STATES, size=3).tolist(),
            random.choice([-3.0, -2, -1, 1, 2, 4], 3).tolist(),
        )
        return list(map(Outcome, (0.5, 0.4, 0.1), next_states, rewards, (False, False, True)))

    env = TableEnv(Table.from_lists([[outcomes() for _ in range(_ACTIONS)] for _ in range(_STATES)], {0: 0.5, 1: 0.5}))
    return TimeLimit(env, time_limit) if time_limit else env


def _feed(algorithm: Algorithm, rule: str, changes: dict[str, Any]) -> tuple[list[Comparison], list[int]]:
    """The built-in plays, and starts each step from the user's values. Also returns what `act` would have done."""
    assert algorithm.plugin
    # Textbook Monte Carlo does not handle a time limit.
    environment = open_environment(partial(_tricky_environment, None if rule == "monte-carlo" else _TIME_LIMIT))
    theirs, ours = (
        kind.checked(**{name: value for name, value in SETTINGS.items() if name in kind.model_fields})
        for kind in (algorithm.settings, ALGORITHMS[rule].settings)
    )
    ours = ours.but(sample_average="alpha" not in algorithm.plugin.parameters, **changes)
    adapter, states = Adapter(algorithm.plugin, environment, theirs, seed=0), list(range(_STATES))
    if not adapter.has_values:
        raise ValueError(
            f"{algorithm.title} shows no values to compare. Keep them in an array self.q, or add q_values(self, state)."
        )
    learner = SimulatedLearner(environment, Arm(algorithm=rule, settings=ours), (0,), Budget(steps=STEPS))
    now, q, cases, choices = learner.now[0], learner.agents.q[0], [], []
    for number in range(STEPS):
        choices.append(adapter.act(int(now["state"])))
        q[:] = before = adapter.all_values(states)
        episode = int(now["episode"])
        if rule in _SAMPLING and now["length"] + 1 == _TIME_LIMIT:
            now["epsilon"] = 0  # an action that is chosen and never taken leaves no record, so let it be the best
        learner.advance(1)
        state, action, reward, next_state, ending = learner.trail[number % TRAIL_LENGTH].item()
        next_action = int(before[int(next_state)].argmax() if ending else now["action"])
        step = Transition(
            int(state), int(action), reward, int(next_state), next_action, ending == TERMINATED, ending == 1
        )
        adapter.learn(**step._asdict())
        after, (alpha, gamma, epsilon, *_) = adapter.all_values(states), SETTINGS.values()
        cases.append(Comparison(number, episode, step, before, after, q.copy(), alpha, gamma, epsilon))
        if not np.isfinite(after).all():
            break
    return cases, choices


def _agreeing(cases: list[Comparison]) -> int:
    return next((case.number for case in cases if len(case.differing)), len(cases))


def _multi_step_bug(algorithm: Algorithm, rule: str, cases: list[Comparison], at: int) -> str | None:
    """For rules in which one step can change many values."""
    case, step = cases[at], cases[at].step
    assert algorithm.plugin
    episode = [each.pair for each in cases[: at + 1] if each.episode == case.episode]
    strays = {tuple(pair) for pair in case.differing.tolist()} - set(episode)
    if (strays or step.truncated) and "truncated" not in algorithm.plugin.step and rule != "monte-carlo":
        return "It cannot tell when time ran out. Take `truncated` too, and close the episode on either."
    if strays:
        return "It changes values that this episode has not visited. Clear its traces or stored steps when one ends."
    unmoved = is_close(case.theirs, case.before)[tuple(case.differing.T)].all()
    if rule == "n-step-sarsa" and (step.terminated or step.truncated) and unmoved:
        return "It does not update the last steps of an episode, which have fewer than n rewards to wait for."
    if rule == "monte-carlo":
        return "Its return differs. Go backwards with G ← r + γ G, and learn only once the episode is over."
    if rule == "q-lambda" and is_close(case.ours, case.before)[tuple(case.differing.T)].all():
        return "It keeps its traces after an exploratory action. Cut them to 0 unless next_action is a best one."
    own_value_agrees = is_close(case.theirs[case.pair], case.ours[case.pair])
    if rule != "n-step-sarsa" and (own_value_agrees or episode.count(case.pair) > 1):
        return "Its traces differ. Mark Q(s, a), update every value by α δ z, and only then multiply z by γ λ."
    if step.terminated:
        return "It bootstraps past the end. When terminated, nothing follows the reward."
    if step.truncated:
        return "It treats a time limit as the end. When truncated, the future was only cut off, so go on bootstrapping."
    if rule == "n-step-sarsa":
        if unmoved or is_close(case.ours, case.before).all():
            return "It updates at the wrong time. A value is due once n rewards have followed it."
        return "Its return differs from r₁ + γ r₂ + … + γⁿ Q(s′, a′). Look at the powers of γ."
    return f"Its error differs from r + γ {NEXT_VALUES['q-learning' if rule == 'q-lambda' else 'sarsa'][0]} − Q(s, a)."


def _working(rule: str, case: Comparison) -> list[str]:
    step, (state, action) = (case.step, (case.pair if case.pair in map(tuple, case.differing) else case.differing[0]))
    ending = ", terminated" if step.terminated else ", truncated" if step.truncated else ""
    next_action = f", a′ = {step.next_action}" if rule in _SAMPLING and not step.terminated else ""
    used = ", ".join(f"{name} = {SETTINGS[name]:g}" for name in NEEDS[rule])
    rows = {
        "transition": f"s = {step.state}, a = {step.action}, r = {step.reward:g}, s′ = {step.next_state}"
        f"{next_action}{ending}",
        "settings": used,
        "before": f"Q({state}, {action}) = {case.before[state, action]:.6g}, "
        f"Q({step.next_state}, ·) = [{', '.join(f'{value:.6g}' for value in case.row)}]",
        "built-in": f"Q({state}, {action}) = {case.ours[state, action]:.6g}",
        "yours": f"Q({state}, {action}) = {case.theirs[state, action]:.6g}",
    }
    if rule in NEXT_VALUES and (state, action) == case.pair:
        (symbols, read), old = NEXT_VALUES[rule], case.before[case.pair]
        sums = line("", "", 0, "{} + {} × {}", step.reward, case.gamma, read(case)).numbers
        ours, theirs = (old + (table[case.pair] - old) / case.alpha for table in (case.ours, case.theirs))
        rows["built-in"] += f", towards {'r' if step.terminated else f'r + γ {symbols} = {sums}'} = {ours:.6g}"
        rows["yours"] += f", as if towards {theirs:.6g}"
    return [f"  {name:11} {text.replace('−', '-')}" for name, text in rows.items()]
