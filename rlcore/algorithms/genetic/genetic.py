"""A genetic algorithm over a policy's weights (Such et al., 2017). It uses no gradient, only each policy's score."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from rlcore.algorithms.genetic.spec import Genetic
from rlcore.core.state_io import SeedIO
from rlcore.deep.interface import Interface
from rlcore.deep.learner import DeepLearner, RollingOut, Rollout, Terms
from rlcore.deep.nn.primitives import in_python
from rlcore.deep.nn.random import Purpose, Random
from rlcore.deep.nn.saving import keep_tensor
from rlcore.deep.on_policy.actor import StochasticPolicy


def select(scores: Tensor, share: Any) -> Tensor:
    """Truncation selection: the best members, best first. A tie goes to the earlier, which has survived longer."""
    count = (torch.as_tensor(share) * len(scores)).round().clamp(1, len(scores) - 1)
    return scores.argsort(descending=True, stable=True)[: int(count)]


def breed(parents: Tensor, count: int, mutation: float, random: Random) -> Tensor:
    """The parents unchanged, then children up to `count`: each a random parent with Gaussian noise on its weights."""
    chosen = parents[(random.uniform([count - len(parents)]) * len(parents)).long()]
    return torch.cat([parents, chosen + mutation * random.normal(chosen.shape)])


class GeneticLearner(DeepLearner):
    """Members play in turn. Survivors are scored again in each generation, so that one lucky score does not last."""

    settings: Genetic
    policy: StochasticPolicy  # the best of the latest whole generation

    def __init__(self, interface: Interface, settings: Genetic, seed: int) -> None:
        super().__init__(interface, settings, seed)
        self.data = RollingOut(steps=1, time_limit=settings.max_wait)
        self.policy = StochasticPolicy(interface, settings, seed, self.device, has_critic=False)
        self.acting, self.mutating = (Random(seed, each, self.device) for each in (Purpose.ACTIONS, Purpose.NOISE))
        self.on_trial = self.policy.actor.copy()
        self.population = breed(self.on_trial.weights[None], settings.population, settings.mutation, self.mutating)
        self.scores = torch.zeros(settings.population, device=self.device)
        self.last_scores = torch.full_like(self.scores, torch.nan)  # of the latest whole generation
        self.episode_return = torch.zeros(1, device=self.device)
        self.episodes = torch.zeros(1, device=self.device)  # of this generation
        self.generations = torch.zeros(())

    def act(self, obs: Tensor, episode_step: Tensor) -> Tensor:
        distribution = self.policy(obs, self.on_trial)
        return distribution.sample(self.acting) if self.settings.sample_actions else distribution.mode()

    @torch.no_grad()
    def update(self, step: Rollout) -> Terms:
        """A member's score is its mean discounted return."""
        settings = self.settings
        self.episode_return *= step.episode_step > 0
        self.episode_return += settings.gamma**step.episode_step * step.reward
        if step.done > 0:
            self.scores.index_add_(0, self.member(), self.episode_return / settings.trials)
            self.episodes += 1
            if self.episodes == settings.population * settings.trials:
                in_python(self, GeneticLearner.next_generation)
            self.on_trial.weights.copy_(self.population[self.member()][0])
        return Terms(scores=self.last_scores)

    def member(self) -> Tensor:
        """The one whose turn it is."""
        return (self.episodes / self.settings.trials).long()

    def next_generation(self) -> None:
        settings = self.settings
        parents = self.population[select(self.scores, settings.survivors)]
        self.population.copy_(breed(parents, settings.population, settings.mutation, self.mutating))
        self.policy.actor.weights.copy_(parents[0])
        self.last_scores.copy_(self.scores)
        self.scores.zero_()
        self.episodes.zero_()
        self.generations += 1

    def declare_state(self, io: SeedIO) -> None:
        self.policy.actor.declare_state(io / "actor")
        self.on_trial.declare_state(io / "on_trial")
        self.on_trial.declare_state(io / "population", self.population)
        keep_tensor(io, "scores", self.scores, float)
        per_generation = self.settings.population * self.settings.trials
        if io.format > 1:
            keep_tensor(io, "last_scores", self.last_scores)
            keep_tensor(io, "generations", self.generations, np.int64)
            keep_tensor(io, "trials", self.episodes[0], np.int64, below=per_generation)
            keep_tensor(io, "episode_return", self.episode_return[0])
            return
        # Format 1 had only the count of all episodes, and the best of the last scores.
        episodes = io.first_rows("history/episodes", np.zeros(0, np.int64), None).sum()
        self.generations[...], self.episodes[0] = divmod(int(episodes), per_generation)
        self.last_scores.fill_(-torch.inf)
        self.last_scores[0] = io.number("best_score", 0.0)
