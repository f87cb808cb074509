"""Exported policies, run by ONNX Runtime, against `agent.act`."""

import os
from functools import partial

import numpy as np
import pytest
import torch
from gymnasium import spaces

import rlcore
from rlcore.exports import export
from rlcore.exports.onnx import policy_graph
from tests.deep.tiny import Strict

pytestmark = pytest.mark.filterwarnings("ignore:The run ended before")
NESTED = spaces.Dict(
    {"at": spaces.Box(-3, 5, (2, 2)), "key": spaces.Discrete(3, start=4), "lit": spaces.MultiBinary(2)}
)
LOPSIDED = spaces.Box(np.float32([-1, 2]), np.float32([5, 3]))


def session(run, tmp_path, **options):
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # or it reports its use to its makers
    import onnxruntime

    return onnxruntime.InferenceSession(export(run, tmp_path / "policy.onnx", **options))


def scrambled(agent):
    """Random weights choose variously, which a policy after a few steps does not."""
    policy, generator = agent.frozen_policy, torch.Generator().manual_seed(0)
    if hasattr(policy, "weights"):
        policy.weights.normal_(generator=generator)
    else:
        network = policy.actor if hasattr(policy, "actor") else policy.network
        network.weights.normal_(std=0.4, generator=generator)
        arrays = iter(network.arrays)
        for layer in network.layers:
            for bias in [next(arrays) for _ in layer.parameters][1:2]:
                bias.detach().zero_()
    return agent


def observations(env, count=150):
    with rlcore.make(env) as made:
        made.observation_space.seed(1)
        return [made.observation_space.sample() for _ in range(count)]


@pytest.mark.parametrize(
    ("algorithm", "env", "settings"),
    [
        ("q-learning", "Taxi-v4", {"steps": 50_000}),
        ("sarsa", "Blackjack-v1", {"steps": 5000}),
        ("sarsa", "CartPole-v1", {"steps": 2000}),
        ("linear-sarsa", "MountainCar-v0", {}),
        ("linear-sarsa", "Acrobot-v1", {}),
        ("dqn", "cliff", {}),
        ("dqn", "Pendulum-v1", {}),
        ("dqn", "catch", {}),
        ("dqn", "Blackjack-v1", {}),
        ("rainbow", "Acrobot-v1", {}),
        ("reinforce", "CartPole-v1", {}),
        ("actor-critic", "Acrobot-v1", {}),
        ("a2c", "CartPole-v1", {}),
        ("ppo", "Pendulum-v1", {"steps": 3000, "rollout_steps": 64, "epochs": 1}),
        ("trpo", "puck", {}),
        ("dpg", "puck", {}),
        ("ddpg", "Pendulum-v1", {}),
        ("td3", partial(Strict, spaces.Box(-1, 1, (3,)), LOPSIDED), {}),
        ("sac", partial(Strict, spaces.Box(-1, 1, (3,)), LOPSIDED), {}),
    ],
)
def test_it_acts_as_the_agent_does(algorithm, env, settings, tmp_path):
    run = rlcore.train(algorithm, env, seeds=[4, 9], **{"steps": 32} | settings)
    agent, seen = run.agent(1), observations(env)
    if hasattr(agent, "frozen_policy"):
        scrambled(agent)
    wanted, model = np.array([agent.act(each) for each in seen]), session(run, tmp_path, seed=9)
    (got,) = model.run(["action"], {"observation": np.array(seen)})
    assert len(np.unique(wanted)) > 1
    assert (got.dtype, got.shape) == (wanted.dtype, wanted.shape)
    assert got == pytest.approx(wanted, abs=1e-3)
    assert model.run(None, {"observation": np.array(seen[:1])})[0] == pytest.approx(wanted[:1], abs=1e-3)


def test_nested_spaces_have_an_array_for_each_part(tmp_path):
    env = partial(Strict, NESTED, spaces.Dict({"arm": spaces.Discrete(3, start=-7), "leg": spaces.Discrete(2)}))
    run, seen = rlcore.train("dqn", env, steps=5), observations(env)
    agent = scrambled(run.agent())
    inputs = {f"observation.{key}": np.array([each[key] for each in seen]) for key in NESTED}
    arms, legs = session(run, tmp_path).run(["action.arm", "action.leg"], inputs)
    assert [{"arm": arm, "leg": leg} for arm, leg in zip(arms, legs, strict=True)] == list(map(agent.act, seen))


def test_integer_boxes_and_nested_continuous_actions(tmp_path):
    env = partial(Strict, spaces.Box(-1, 2, (2,), np.int64), spaces.Discrete(3))
    run, seen = rlcore.train("q-learning", env, steps=500), observations(env)
    assert session(run, tmp_path).run(None, {"observation": np.array(seen)})[0].tolist() == [
        *map(run.agent().act, seen)
    ]

    env = partial(Strict, LOPSIDED, spaces.Dict({"arm": LOPSIDED, "leg": spaces.Box(0, 1, (1,))}))
    run, seen = rlcore.train("ddpg", env, steps=5), observations(env)
    wanted = list(map(scrambled(run.agent()).act, seen))
    for key in ("arm", "leg"):
        (got,) = session(run, tmp_path).run([f"action.{key}"], {"observation": np.array(seen)})
        assert got == pytest.approx(np.array([each[key] for each in wanted]), abs=1e-3)


def test_a_planner_takes_a_best_action(tmp_path):
    (actions,) = session(rlcore.train("value-iteration", "cliff"), tmp_path).run(None, {"observation": np.arange(37)})
    assert rlcore.solve("cliff").policy[np.arange(37), actions].all()


def test_a_graph_that_disagrees_with_the_agent_is_refused(tmp_path, monkeypatch):
    best = policy_graph._best
    monkeypatch.setattr(policy_graph, "_best", lambda scores, *rest: best(0 - scores, *rest))
    with pytest.raises(ValueError, match=r"differs from agent\.act"):
        export(rlcore.train("dqn", "CartPole-v1", steps=5), tmp_path / "a.onnx")
