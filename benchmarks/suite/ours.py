"""`rlcore`'s learners on a task."""

import time
from typing import Any

import rlcore
from benchmarks.suite.method import Policy, Task, Trained, mask_of


def train(task: Task, algorithm: str, seed: int, **settings: Any) -> Trained:
    """`settings` are for tuning. The defaults are judged with none."""
    began = time.process_time()
    run = rlcore.train(algorithm, task.make, seeds=[seed], **settings)
    return Trained(_greedy(run.agent()), run.steps, time.process_time() - began)


def _greedy(agent: Any) -> Policy:
    def policy(envs: list[Any], observations: list[Any]) -> Any:
        if mask_of(envs[0]) is None:
            return agent.outline(observations)["action"]
        return [agent.act(obs, mask=mask_of(env)) for env, obs in zip(envs, observations, strict=True)]

    return policy
