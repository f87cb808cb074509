"""The training loop around an update rule: over a transition table, or one real step at a time."""

import math
from collections.abc import Callable
from functools import cache
from pkgutil import resolve_name
from typing import NamedTuple

import numpy as np

from rlcore.core.jit import compiled
from rlcore.core.streams import AGENT, ENVIRONMENT, EVALUATION, restart
from rlcore.envs.simulation import Dynamics, draw_outcome, draw_start
from rlcore.tabular.compiling import kernel, of_seed
from rlcore.tabular.curves import ends_a_point
from rlcore.tabular.exploration import commit_to_action, compute_probabilities
from rlcore.tabular.loop.records import TERMINATED, Records, log_episode, log_errors, log_move
from rlcore.tabular.loop.simulation import play, play_many
from rlcore.tabular.state import UNDECIDED, Agent, Step, agent_of

# One step of a real environment. `next_start` is the first state of the next episode, if this one is over.
TRANSITION = np.dtype(
    [("index", "i8"), ("next_state", "i8"), ("reward", "f8"), ("terminated", "?"), ("done", "?"), ("next_start", "i8")],
    align=True,
)


class Limits(NamedTuple):
    episodes: int  # the budget
    per_episode: float  # how far along its schedules one episode takes a seed
    per_step: float


class Loops(NamedTuple):
    simulate: Callable[..., None]
    observe: Callable[..., None]


@cache
def loops(rule: str) -> Loops:
    """Kernels with this rule's `learn` compiled in."""
    learn = resolve_name(rule).learn

    def simulate(
        agents: Agent,
        memories: object,
        records: Records,
        limits: Limits,
        dynamics: Dynamics,
        first: int,
        last: int,
        until_episode: int,
    ) -> None:
        """Run seeds `first` … `last` − 1 until their steps are due or they have finished `until_episode` episodes."""
        for index in range(first, last):
            agent, memory = agent_of(agents, index), of_seed(memories, index)
            now = agent.now
            while now.step < now.due and now.episode < until_episode and math.isfinite(now.error):
                next_state, reward, terminated = draw_outcome(
                    dynamics, agent.streams, ENVIRONMENT, now.true_state, now.action
                )
                if now.stranded > 0 and not math.isnan(dynamics.stranded_reward[now.true_state]):
                    reward = dynamics.stranded_reward[now.true_state]
                done = terminated or now.length + 1 == dynamics.time_limit or now.stranded > 0
                next_obs = dynamics.observation[next_state]
                step = _take_step(agent, records, index, reward, next_state, next_obs, terminated, done)
                if _finish_step(agent, records, index, step, learn(agent, memory, step)):
                    if ends_a_point(records.points, records.stride, now.episode, limits.episodes):
                        _measure(agent, records, index, dynamics)
                    _start_in_table(agent, dynamics)
                _choose_action(agent, limits)

    def observe(agents: Agent, memories: object, records: Records, limits: Limits, transitions: np.ndarray) -> None:
        for transition in transitions:
            index, next_state = transition.index, transition.next_state
            agent, memory = agent_of(agents, index), of_seed(memories, index)
            step = _take_step(
                agent, records, index, transition.reward, next_state, next_state, transition.terminated, transition.done
            )
            if _finish_step(agent, records, index, step, learn(agent, memory, step)):
                agent.now.true_state = agent.now.state = transition.next_start
            _choose_action(agent, limits)

    name = rule.rpartition(".")[2]
    return Loops(kernel(simulate, name), kernel(observe, name))


@compiled
def _take_step(
    agent: Agent,
    records: Records,
    index: int,
    reward: float,
    next_state: int,
    next_obs: int,
    terminated: bool,
    done: bool,
) -> Step:
    """Move the agent on, and describe the step for its rule."""
    now = agent.now
    step = Step(now.state, now.action, reward, next_obs, 0.0 if terminated else agent.settings.gamma, done)
    if index == 0:
        log_move(records, agent, reward, next_state, TERMINATED if terminated else int(done))
    count_step(agent, reward, next_state, next_obs)
    return step


@compiled
def count_step(agent: Agent, reward: float, next_state: int, next_obs: int) -> None:
    now = agent.now
    agent.visits[now.state, 0 if agent.settings.predicts else now.action] += 1
    now.true_state, now.state, now.action = next_state, next_obs, UNDECIDED
    now.step += 1
    now.length += 1
    now.reward += reward


@compiled
def _finish_step(agent: Agent, records: Records, index: int, step: Step, error: float) -> bool:
    """Close the episode if it is over. An error that is not finite stays in `now.error`, and stops the seed."""
    now = agent.now
    now.error += abs(error)
    if not step.done or not math.isfinite(now.error):
        return False
    log_episode(records, index, agent)
    now.episode += 1
    now.length, now.reward, now.error, now.action = 0, 0.0, 0.0, UNDECIDED
    return True


@compiled
def _choose_action(agent: Agent, limits: Limits) -> None:
    """Choose the next action, unless the rule has already committed to one."""
    _follow_schedules(agent, limits)
    if agent.now.action == UNDECIDED:
        commit_to_action(agent, agent.now.state)


@compiled
def _follow_schedules(agent: Agent, limits: Limits) -> None:
    now, settings = agent.now, agent.settings
    along = min(max(now.episode * limits.per_episode, now.step * limits.per_step), 1.0)
    now.alpha = settings.alpha + along * (settings.alpha_end - settings.alpha)
    now.epsilon = settings.epsilon + along * (settings.epsilon_end - settings.epsilon)
    now.temperature = settings.temperature + along * (settings.temperature_end - settings.temperature)


@compiled
def _start_in_table(agent: Agent, dynamics: Dynamics) -> None:
    restart(agent.streams, ENVIRONMENT, agent.now.seed, agent.now.episode)
    agent.now.true_state, agent.now.stranded = draw_start(dynamics, agent.streams, ENVIRONMENT), 0
    agent.now.state = dynamics.observation[agent.now.true_state]


@compiled
def _measure(agent: Agent, records: Records, index: int, dynamics: Dynamics) -> None:
    point = records.points[index, (agent.now.episode - 1) // records.stride]
    log_errors(records, point, agent)
    if agent.settings.predicts:
        point.greedy_return = point.arrived = math.nan
        return
    restart(agent.streams, EVALUATION, agent.now.seed, agent.now.episode)
    total, arrivals = 0.0, 0
    for _ in range(records.rollouts):
        episode_return, _length, arrived = play(dynamics, agent.streams, agent.q, False)
        total, arrivals = total + episode_return, arrivals + arrived
    point.greedy_return, point.arrived = total / records.rollouts, arrivals / records.rollouts


@kernel
def start_in_table(agents: Agent, dynamics: Dynamics) -> None:
    for index in range(len(agents.now)):
        _start_in_table(agent_of(agents, index), dynamics)


@kernel
def prepare(agents: Agent, limits: Limits) -> None:
    """Bring every seed in line with its settings, and give those that have not moved yet their first action."""
    for index in range(len(agents.now)):
        agent = agent_of(agents, index)
        if agent.now.step == 0:
            restart(agent.streams, AGENT, agent.now.seed, 0)
            agent.now.action = UNDECIDED
        _choose_action(agent, limits)


@kernel
def measure_errors(agents: Agent, records: Records, points: np.ndarray, first_seed: int) -> None:
    for index in range(len(points)):
        log_errors(records, points[index], agent_of(agents, first_seed + index))


@kernel
def play_seeds(agents: Agent, dynamics: Dynamics, streams: np.ndarray, played: np.ndarray) -> None:
    for index in range(len(played)):
        agent = agent_of(agents, index)
        follows_policy = bool(agent.settings.predicts)
        scores = agent.policy if follows_policy else agent.q
        play_many(dynamics, streams, scores, follows_policy, agent.now.seed, played[index])


@kernel
def fill_probabilities(agents: Agent, index: int, probabilities: np.ndarray) -> None:
    """One seed's action probabilities in every state."""
    agent = agent_of(agents, index)
    for state in range(len(probabilities)):
        compute_probabilities(agent, state)
        for action, probability in enumerate(agent.probabilities):
            probabilities[state, action] = probability
