"""A greedy policy as ONNX: a batch of the environment's own observations in, its own actions out."""

from collections.abc import Callable
from copy import deepcopy
from typing import Any

import numpy as np
from onnx.reference import ReferenceEvaluator

from rlcore.envs.environment import Environment
from rlcore.envs.playing import choose, episode_seed, play
from rlcore.envs.spaces.numbering import number_space
from rlcore.envs.user.guard import action_mask
from rlcore.exports.onnx.graph import Graph
from rlcore.exports.onnx.policy_graph import batches, greedy_actions
from rlcore.exports.run_set import NamedRun
from rlcore.tabular.spec import FixedPolicy

_TRIALS = 100  # observations from an episode, and as many sampled from the space
_NEAR_TIES = 0.01  # the fraction of them in which rounding may decide between two actions


def check(member: NamedRun, position: int) -> None:
    environment = member.environment
    if isinstance(member.run.settings, FixedPolicy):
        raise ValueError(f"{member.name} evaluates a given policy and learns none. Export its state values instead.")
    listable = environment.axes or number_space(environment.observation_space)
    if not listable and not hasattr(member.run.agent(position), "frozen_policy"):
        raise ValueError(
            f"{member.name} cannot be exported as ONNX: it is plain Python, and its observations are not discrete."
        )


def make(member: NamedRun, position: int) -> bytes:
    """The model is checked against the agent before it is returned."""
    agent, environment = member.run.agent(position), member.environment
    act = _greedy(agent, environment)
    observations, masks = _trials(environment, act)
    inputs = batches(environment.observation_space, observations, "observation")
    inputs |= {"action_mask": np.array(masks)} if environment.has_masks else {}
    chosen = [choose(act, *trial) for trial in zip(observations, masks, strict=True)]
    expected = batches(environment.action_space, chosen, "action")
    graph = Graph(inputs)
    model = graph.model(greedy_actions(graph.inputs, agent, act, environment), expected)
    given: Any = ReferenceEvaluator(model).run(None, inputs)
    for (name, wanted), got in zip(expected.items(), given, strict=True):
        agrees = np.isclose(got, wanted, rtol=0, atol=1e-4 * np.abs(wanted).max() * (wanted.dtype.kind == "f") + 1e-6)
        if (wrong := 1 - agrees.reshape(len(got), -1).all(axis=1).mean()) > _NEAR_TIES:
            raise ValueError(
                f"The exported {name} differs from agent.act in {wrong:.0%} of trials, so it was not kept."
            )
    return model.SerializeToString()


def _greedy(agent: Any, environment: Environment) -> Callable[..., Any]:
    """A planner breaks ties at random. The graph takes the first of the best actions."""
    if getattr(agent, "_follows_policy", False):
        actions = environment.numberings()[1]
        return lambda *state: actions.decode(int(agent.probabilities(*state).argmax()))
    return agent.act


def _trials(environment: Environment, act: Callable[..., Any]) -> tuple[list[Any], list[Any]]:
    """Observations, and for each an action mask or None. The sampled ones get random masks."""
    space = deepcopy(environment.observation_space)
    space.seed(0)
    observations = [space.sample() for _ in range(_TRIALS)]
    masks: list[Any] = [None] * _TRIALS
    if environment.has_masks and (actions := number_space(environment.action_space)):
        draws = space.np_random.random((_TRIALS, actions.size))
        masks = list(draws >= draws.max(axis=1, keepdims=True) / 2)

    def recording(observation: Any, *_: Any) -> Any:
        observations.append(deepcopy(observation))
        masks.append(action_mask(env))
        return choose(act, observation, masks[-1])

    with environment.make() as env:
        play(env, recording, episode_seed(0, 0, "export"), _TRIALS)
    return observations, masks
