"""What every learner with an actor shares: its agent, and torch's settings while it trains."""

from typing import Any

import torch

from rlcore.core.experiment import Arm, Budget
from rlcore.deep.agent import PolicyAgent
from rlcore.deep.loop.learner import SteppingLearner
from rlcore.deep.nn.hardware import torch_threads
from rlcore.deep.policy import ActorPolicy
from rlcore.envs.environment import Environment
from rlcore.envs.spaces.encoding import policy_actions


class PolicyLearner(SteppingLearner):
    policy: ActorPolicy

    def __init__(self, environment: Environment, arm: Arm, seeds: tuple[int, ...], budget: Budget) -> None:
        super().__init__(environment, arm, seeds, budget, policy_actions(environment))

    def agent(self, position: int) -> PolicyAgent:
        return PolicyAgent(self.policy.frozen([position]), self.seeds[position])

    def _tables(self, agent: PolicyAgent) -> dict[str, Any]:
        return {"v": agent.v, "policy": agent.policy, "actor": True}

    def _advance(self, steps: int, until_episode: int) -> None:
        with torch_threads(self.settings.threads), torch.enable_grad():
            super()._advance(steps, until_episode)
