"""A greedy policy as ONNX: a batch of the environment's own observations in, its own actions out."""

import io
import warnings
from collections.abc import Callable
from copy import deepcopy
from threading import Lock
from typing import Any

import numpy as np
import onnx
import torch
from onnx.reference import ReferenceEvaluator

from rlcore.envs.environment import Environment
from rlcore.envs.playing import episode_seed, play
from rlcore.envs.spaces.numbering import number_space
from rlcore.exports.onnx.policy_graph import Graph, decider
from rlcore.exports.onnx.tracing import arrays_of
from rlcore.exports.run_set import NamedRun
from rlcore.tabular.spec import FixedPolicy

_OPSET = 18
_TRIALS = 100  # observations from play, and as many from anywhere in the space
_NEAR_TIES = 0.01  # the share of them in which rounding may tip the choice between two actions
_EXPORTER = Lock()  # it keeps global state


def check(member: NamedRun, position: int) -> None:
    environment = member.environment
    if isinstance(member.run.settings, FixedPolicy):
        raise ValueError(f"{member.name} values a given policy and learns none. Export its state values instead.")
    listable = environment.axes or number_space(environment.observation_space)
    if not listable and not hasattr(member.run.agent(position), "_player"):
        raise ValueError(f"{member.name} is plain Python and its observations cannot be listed, so it has no graph.")


def make(member: NamedRun, position: int) -> bytes:
    agent, environment = member.run.agent(position), member.environment
    act = _greedy(agent, environment)
    observations = _trials(environment, act)
    inputs = arrays_of(environment.observation_space, observations, "observation")
    expected = arrays_of(environment.action_space, [act(each) for each in observations], "action")
    model = _traced(Graph(decider(agent, act, environment)), inputs, list(expected))
    given: Any = ReferenceEvaluator(model).run(None, inputs)
    for (name, wanted), got in zip(expected.items(), given, strict=True):
        agrees = np.isclose(got, wanted, rtol=0, atol=1e-4 * np.abs(wanted).max() * (wanted.dtype.kind == "f") + 1e-6)
        if (wrong := 1 - agrees.reshape(len(got), -1).all(axis=1).mean()) > _NEAR_TIES:
            raise ValueError(
                f"The exported {name} differs from agent.act in {wrong:.0%} of trials, so it was not kept."
            )
    return model.SerializeToString()


def _greedy(agent: Any, environment: Environment) -> Callable[[Any], Any]:
    """A planner draws among its best actions. A graph takes the first."""
    if getattr(agent, "_follows_policy", False):
        actions = environment.numberings()[1]
        return lambda observation: actions.decode(int(agent.probabilities(observation).argmax()))
    return agent.act


def _trials(environment: Environment, act: Callable[[Any], Any]) -> list[Any]:
    space = deepcopy(environment.observation_space)
    space.seed(0)
    observations = [space.sample() for _ in range(_TRIALS)]

    def noting(observation: Any) -> Any:
        observations.append(deepcopy(observation))
        return act(observation)

    with environment.make() as env:
        play(env, noting, episode_seed(0, 0, "export"), _TRIALS)
    return observations


def _traced(graph: Graph, inputs: dict[str, np.ndarray], outputs: list[str]) -> onnx.ModelProto:
    """By TorchScript's tracer: torch.export patches torch for the whole process, in which others may be training."""
    file, examples = io.BytesIO(), tuple(torch.from_numpy(array[:2]) for array in inputs.values())
    with _EXPORTER, warnings.catch_warnings(action="ignore"), torch.no_grad():
        torch.onnx.export(
            graph,
            examples,
            file,  # type: ignore[arg-type]
            input_names=list(inputs),
            output_names=outputs,
            dynamic_axes={name: {0: "batch"} for name in [*inputs, *outputs]},
            opset_version=_OPSET,
            dynamo=False,
        )
    model = onnx.load_from_string(file.getvalue())
    onnx.checker.check_model(model)
    return model
