"""A worked example for each update rule, and the functions that are worth reading with it."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from rlcore.algorithms.monte_carlo import monte_carlo_prediction as prediction
from rlcore.algorithms.q_learning import q_learning as q_learning_rule
from rlcore.core.update import Experience, Line, Update, line
from rlcore.tabular.explain.case import Case
from rlcore.tabular.exploration import commit_to_action, expected_value, greedy_action
from rlcore.tabular.memory import model, priority_queue, traces, window
from rlcore.tabular.state import Step, move_towards, step_size
from rlcore.tabular.streams import AGENT, uniform

_MOST_TERMS = 3  # of a sum that is written out


def q_learning(case: Case) -> Update:
    note = "It learns from the best next action, whichever it takes."
    return case.update(
        case.experience(case.next_action), _best(case), note=note, alternatives=_both(case, case.next_action)
    )


def sarsa(case: Case) -> Update:
    chosen = commit_to_action(case.agent, case.step.next_state)
    note = "It learns from a′, the action that it has chosen to take next."
    return case.update(case.experience(chosen), _taken(case, chosen), note=note, alternatives=_both(case, chosen))


def expected_sarsa(case: Case) -> Update:
    mean = expected_value(case.agent, case.step.next_state)
    target = case.target("Σ π(· | s′) Q(s′, ·)", mean)
    note = "It averages over the next actions, by their chances."
    return case.update(case.experience(case.next_action), target, note=note, alternatives=_both(case, case.next_action))


def double_q_learning(case: Case) -> Update:
    agent, (state, action, _, next_state, _, _) = case.agent, case.step
    coin = int(uniform(agent.streams, AGENT) < 0.5)
    (learner, ours), (judge, theirs) = [(case.memory[index], "Q" + "₁₂"[index]) for index in (coin, 1 - coin)]
    best = greedy_action(agent, learner[next_state])
    target = case.target(f"{theirs}(s′, a′)", judge[next_state, best])
    old, other, alpha = learner[state, action], judge[state, action], step_size(agent, state, action)
    alpha = min(2 * alpha, 1.0) if agent.settings.sample_average else alpha
    error = target.value - old
    new = (old + alpha * error + other) / 2
    lines = (
        line("Old value", f"({ours} + {theirs}) / 2", (old + other) / 2, "({} + {}) / 2", old, other),
        target,
        line("TD error", f"δ = target − {ours}(s, a)", error, "{} − {}", target.value, old),
        line("New value", f"({ours} + α δ + {theirs}) / 2", new, "({} + {} × {} + {}) / 2", old, alpha, error, other),
    )
    note = (
        f"A coin chose {ours} to learn. It picks its best a′, {theirs} prices that, and the agent acts on their mean."
    )
    return Update(case.experience(best), lines, note)


def n_step_sarsa(case: Case) -> Update:
    return _n_steps(case, case.memory, commit_to_action(case.agent, case.step.next_state))


def sarsa_lambda(case: Case) -> Update:
    chosen = commit_to_action(case.agent, case.step.next_state)
    return _with_traces(case, case.memory, chosen, _taken(case, chosen), _both(case, chosen))


def q_lambda(case: Case) -> Update:
    chosen = commit_to_action(case.agent, case.step.next_state)
    update = _with_traces(case, case.memory, chosen, _best(case), _both(case, chosen))
    values = case.agent.q[case.step.next_state]
    cut = " a′ is exploratory, so the traces are then cut." if values[chosen] < values.max() else ""
    return update if case.step.last else replace(update, note=update.note + cut)


def td_prediction(case: Case) -> Update:
    waiting, eligible = case.memory
    if case.agent.settings.lam == 0:
        return _n_steps(case, waiting, None)
    return _with_traces(case, eligible, None, case.target("V(s′)", case.agent.q[case.step.next_state, 0]), ())


def monte_carlo(case: Case) -> Update:
    """Of the episode's first state and action. Returns are worked out backwards, so its last visit comes first."""
    agent, settings, (episode, _, samples) = case.agent, case.agent.settings, case.memory
    steps = _waiting_steps(case, episode)
    same = (steps.state == steps.state[0]) & ((steps.action == steps.action[0]) | settings.predicts)
    steps = steps[np.flatnonzero(same)[-1] if settings.visits_every else 0 :]
    landing = case.step.next_state
    future = agent.q[landing, 0] if settings.predicts else expected_value(agent, landing)
    working, share = _return(case, steps.reward, "V(s′)", future), 1.0
    note = (
        f"The return of the last {len(steps):,} step{'s' * (len(steps) > 1)}. The rest of the episode learned likewise."
    )
    if settings.importance_sampling_ordinary or settings.importance_sampling_weighted:
        wanted, at_random = agent.policy[steps.state, steps.action], agent.uniform[steps.state, steps.action]
        ratio, sampled = np.prod(wanted / ((1 - settings.epsilon) * wanted + settings.epsilon * at_random)), working[-1]
        weight = line("Weight", "ρ = Π π(a | s) / b(a | s)", ratio)
        if settings.importance_sampling_weighted:
            working, share, note = [weight, *working], ratio, "α is in proportion to the weight ρ. " + note
        else:
            target = line("Target", "ρ G", ratio * sampled.value, "{} × {}", ratio, sampled.value)
            working = [weight, *working[:-1], sampled._replace(name="Return", symbols=f"G = {sampled.symbols}"), target]
    seen = samples[steps.state[0], case.column(steps.action[0])] + share
    alpha = share and (share / seen if settings.sample_average else min(share * agent.now.alpha, 1.0))
    experience = Experience(int(steps.state[0]), int(steps.action[0]), None, None if case.terminated else landing)
    return case.update(experience, *working, note=note, alpha=alpha, error_name="Error")


def dyna_q(case: Case) -> Update:
    note = f"The real step. Then it replayed {case.agent.settings.planning_steps:,} remembered ones by the same rule."
    return case.update(case.experience(), _best(case), note=note)


def prioritized_sweeping(case: Case) -> Update:
    """The first update of its planning, which is of the pair at the head of the queue."""
    agent, (remembered, queue, _, _), step = case.agent, case.memory, case.step
    n_actions = agent.q.shape[1]
    error = abs(_best(case).value - agent.q[step.state, step.action])
    if error > agent.settings.threshold:
        priority_queue.offer(queue, step.state * n_actions + step.action, error)
    if queue.size[0] == 0:
        note = "The error is within the threshold θ and the queue is empty, so α is 0 and nothing moves."
        return case.update(case.experience(), _best(case), note=note, alpha=0.0)
    if (pair := divmod(int(priority_queue.pop(queue)), n_actions)) != step[:2]:
        outcome = remembered.outcome[pair]
        step = Step(
            pair[0], pair[1], outcome.reward, int(outcome.next_state), outcome.goes_on * agent.settings.gamma, False
        )
        case = replace(case, step=step, terminated=not outcome.goes_on)
    note = "The remembered step with the largest error goes first. Those that lead to s then join the queue."
    return case.update(case.experience(), _best(case), note=note)


def outcome_only(case: Case) -> Update:
    """For a rule that has no example of its own."""
    pair, value = (case.step.state, case.column(case.step.action)), case.value()
    lines = line("Old value", value, case.agent.q[pair]), line("New value", value, case.q_after[pair])
    return Update(case.experience(case.next_action), lines, "The Source tab shows how.", case.others_moved(pair))


def _best(case: Case, name: str = "Target") -> Line:
    return case.target("max Q(s′, ·)", case.agent.q[case.step.next_state].max(), name)


def _taken(case: Case, action: int, name: str = "Target") -> Line:
    return case.target("Q(s′, a′)", case.agent.q[case.step.next_state, action], name)


def _both(case: Case, action: int | None) -> tuple[Line, ...]:
    return () if action is None or case.terminated else (_best(case, "Q-learning"), _taken(case, action, "SARSA"))


def _with_traces(case: Case, eligible: traces.Traces, chosen: int | None, target: Line, others: Any) -> Update:
    pair = case.step.state, case.column(case.step.action)
    traces.mark(case.agent, eligible, *pair)
    note = "Every recent step takes the same δ, in proportion to its own trace z."
    return case.update(case.experience(chosen), target, note=note, trace=eligible.strength[pair], alternatives=others)


def _n_steps(case: Case, waiting: window.Window, chosen: int | None) -> Update:
    steps, symbols = _waiting_steps(case, waiting), case.value("s′", "a′")
    next_value = case.agent.q[case.step.next_state, chosen or 0]
    if len(steps) == 1:
        return case.update(case.experience(chosen), case.target(symbols, next_value))
    experience = case.experience(chosen)._replace(state=int(steps.state[0]), action=int(steps.action[0]), reward=None)
    if case.agent.settings.predicts:  # its window keeps no actions
        experience = experience._replace(action=None)
    note = f"s′ is where the agent stood {len(steps)} steps after s."
    return case.update(experience, *_return(case, steps.reward, symbols, next_value), note=note)


def _waiting_steps(case: Case, waiting: window.Window) -> Any:
    window.push(waiting, *case.step[:3])
    return waiting.steps[: waiting.size[0]]


def _return(case: Case, rewards: np.ndarray, symbols: str, next_value: float) -> list[Line]:
    """The discounted rewards, and unless the episode ended, the value of what comes after them."""
    gamma, n = case.agent.settings.gamma, len(rewards)
    discounts = gamma ** np.arange(n)
    terms, rest = min(n, _MOST_TERMS), " + …" if n > _MOST_TERMS else ""
    written = " + ".join(["r₁", "γ r₂", "γ² r₃"][:terms]) + rest
    operands = np.c_[discounts, rewards][:terms].ravel()[1:]
    template = " + ".join(["{}", "{} × {}", "{} × {}"][:terms]) + rest
    if gamma == 1:
        operands, template = rewards[:terms], template.replace("{} × ", "")
    total = line("Target", written, discounts @ rewards, template, *operands)
    if case.terminated:
        return [total]
    value = total.value + gamma**n * next_value
    target = line("Target", f"R + γ^{{{n}}} {symbols}", value, "{} + {} × {}", total.value, gamma**n, next_value)
    return [total._replace(name="Rewards", symbols=f"R = {written}"), target]


Code = tuple[Callable[..., Any], ...]
COMPARED = {"q_learning", "sarsa", "expected_sarsa", "sarsa_lambda", "q_lambda"}  # their examples have alternatives
UNEXPLAINED = outcome_only, lambda _: ()
_TRACES = (traces.mark, traces.spread)

# By the name of the rule's module: its example, and what its `learn` calls with given settings.
EXAMPLES: dict[str, tuple[Callable[[Case], Update], Callable[[Any], Code]]] = {
    "q_learning": (q_learning, lambda _: (move_towards,)),
    "sarsa": (sarsa, lambda _: (move_towards,)),
    "expected_sarsa": (expected_sarsa, lambda _: (expected_value, move_towards)),
    "double_q_learning": (double_q_learning, lambda _: ()),
    "n_step_sarsa": (n_step_sarsa, lambda _: (window.n_step_update, move_towards)),
    "sarsa_lambda": (sarsa_lambda, lambda _: _TRACES),
    "q_lambda": (q_lambda, lambda _: _TRACES),
    "monte_carlo": (monte_carlo, lambda _: ()),
    "dyna_q": (dyna_q, lambda _: (q_learning_rule.learn, model.imagined_target, move_towards)),
    "prioritized_sweeping": (prioritized_sweeping, lambda _: (model.imagined_target, move_towards)),
    "td_prediction": (td_prediction, lambda given: _TRACES if given["lam"] else (window.n_step_update, move_towards)),
    "monte_carlo_prediction": (monte_carlo, lambda _: (prediction.update,)),
}
