"""A genetic algorithm over a policy's weights (Such et al., 2017). It uses no gradient, only each policy's score."""

from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from rlcore.algorithms.genetic.spec import Genetic
from rlcore.core.experiment import Arm, Budget
from rlcore.core.pausing import pausable
from rlcore.core.state_io import StateIO
from rlcore.deep.loop.collection import Transition
from rlcore.deep.loop.policy_learner import PolicyLearner
from rlcore.deep.nn.distributions import sample
from rlcore.deep.on_policy.actor import StochasticPolicy
from rlcore.deep.streams import Purpose, Streams
from rlcore.envs.environment import Environment


def select(scores: np.ndarray, share: float) -> np.ndarray:
    """Truncation selection: the best members, best first. A tie goes to the earlier, which has survived longer."""
    count = min(max(round(share * len(scores)), 1), len(scores) - 1)
    return np.argsort(-scores, kind="stable")[:count]


def breed(parents: np.ndarray, count: int, mutation: float, random: np.random.Generator) -> np.ndarray:
    """The parents unchanged, then children up to `count`: each a random parent with Gaussian noise on its weights."""
    chosen = parents[random.integers(len(parents), size=count - len(parents))]
    return np.concatenate([parents, chosen + mutation * random.standard_normal(chosen.shape, np.float32)])


class GeneticLearner(PolicyLearner):
    """Members play in turn. Survivors are scored again in each generation, so that one lucky score does not last."""

    settings: Genetic
    policy: StochasticPolicy  # the best of the latest whole generation
    measures = ("best_score",)
    paced_by = ("population", "trials")
    explained_by = "rlcore.algorithms.genetic.explain:GeneticExplainer"

    def __init__(self, environment: Environment, arm: Arm, seeds: tuple[int, ...], budget: Budget) -> None:
        super().__init__(environment, arm, seeds, budget)
        settings = self.settings
        self.policy = StochasticPolicy.initial(self.interface, settings, seeds, has_critic=False, normalises=False)
        self._candidate = replace(self.policy, actor=self.policy.actor.copy())
        self.collector.time_limit = settings.max_wait
        self._action_streams, self._mutation_streams = Streams(seeds, Purpose.ACTIONS), Streams(seeds, Purpose.NOISE)
        founders = zip(self.policy.actor.flat.numpy(force=True), self._mutation_streams.generators, strict=True)
        self.populations = np.stack(
            [breed(first[None], settings.population, settings.mutation, random) for first, random in pausable(founders)]
        )
        self.scores = np.zeros((len(seeds), settings.population))
        self.best_scores = np.full(len(seeds), np.nan)

    def _step(self) -> None:
        distribution = self.policy.distribution
        outputs = self._candidate.outputs_for(self.collector.observations[:, None])[:, 0]
        actions: Any = distribution.mode(outputs).tolist()
        for seed in self.running if self.settings.sample_actions else ():
            actions[seed] = sample(distribution, outputs[seed], self._action_streams.generators[seed]).tolist()
        for transition in pausable(self._collect(actions)):
            self._score(transition)

    def _score(self, transition: Transition) -> None:
        """A member's score is its mean discounted return."""
        settings, seed, episodes = self.settings, transition.seed, self.collector.episodes[transition.seed]
        member = (episodes - transition.done) // settings.trials % settings.population
        self.scores[seed, member] += settings.gamma**transition.episode_step * transition.reward / settings.trials
        if transition.done and episodes % settings.trials == 0:
            if member == settings.population - 1:
                self.next_generation(seed)
            self._candidate.actor.flat[seed] = self._member(seed, (member + 1) % settings.population)

    def next_generation(self, seed: int) -> None:
        settings, scores, population = self.settings, self.scores[seed], self.populations[seed]
        best = select(scores, settings.survivors)
        if self._curves and seed == 0:
            self.record = scores.copy(), scores[best]  # of all members, and of the survivors
        random = self._mutation_streams.generators[seed]
        population[:] = breed(population[best], settings.population, settings.mutation, random)
        self.policy.actor.flat[seed], self.best_scores[seed] = self._member(seed, 0), scores[best[0]]
        self.updates[seed] += 1
        scores[:] = 0

    def _member(self, seed: int, member: int) -> Tensor:
        return self.policy.tensor(self.populations[seed, member])

    def declare_state(self, io: StateIO) -> None:
        super().declare_state(io)
        actor = self.policy.actor
        actor.declare_state(io / "actor")
        self._candidate.actor.declare_state(io / "on_trial")
        actor.declare_state(io / "population", torch.from_numpy(self.populations).flatten(0, 1))
        io.keep("scores", self.scores)
        io.keep("best_score", self.best_scores)
        self._action_streams.declare_state(io, "actions")
        self._mutation_streams.declare_state(io, "mutation")

    def _truncate_episode(self, seed: int, env_index: int, first_observation: np.ndarray) -> None:
        if self.settings.trials == 1:
            self.scores[seed, self.collector.episodes[seed] % self.settings.population] = 0

    update_code = select, breed, next_generation

    @property
    def metrics(self) -> set[str]:
        return super().metrics - {"predicted_value", "obtained_value"}

    def _enter(self, environment: Environment) -> None:
        super()._enter(environment)
        self._candidate.interface = self.interface

    def _readings(self) -> dict[str, Any]:
        return {"best_score": self.best_scores}
