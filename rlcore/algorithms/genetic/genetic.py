"""A genetic search over a policy's weights (Such et al., 2017). It uses no gradient, only each policy's score."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from torch import Tensor

from rlcore.algorithms.genetic.spec import Genetic
from rlcore.core.experiment import Arm, Budget
from rlcore.core.pausing import pausable
from rlcore.core.update import Update, line
from rlcore.deep.loop.collection import Transition
from rlcore.deep.loop.policy_learner import PolicyLearner
from rlcore.deep.nn.distributions import sample
from rlcore.deep.on_policy.actor import StochasticPolicy
from rlcore.deep.streams import Purpose, Streams
from rlcore.envs.environment import Environment


def select(scores: np.ndarray, share: float) -> np.ndarray:
    """The best members, best first. A tie goes to the earlier one, which has survived for longer."""
    count = min(max(round(share * len(scores)), 1), len(scores) - 1)
    return np.argsort(-scores, kind="stable")[:count]


def breed(parents: np.ndarray, count: int, mutation: float, random: np.random.Generator) -> np.ndarray:
    """The parents as they are, then children up to `count`: each a random parent with noise on every weight."""
    chosen = parents[random.integers(len(parents), size=count - len(parents))]
    return np.concatenate([parents, chosen + mutation * random.standard_normal(chosen.shape, np.float32)])


class GeneticLearner(PolicyLearner):
    """Members play in turn. Survivors are scored afresh in each generation, so that luck does not last."""

    settings: Genetic
    player: StochasticPolicy  # the best of the latest whole generation
    measures = ("best_score",)
    paced_by = "population or trials"

    def __init__(self, environment: Environment, arm: Arm, seeds: tuple[int, ...], budget: Budget) -> None:
        super().__init__(environment, arm, seeds, budget)
        settings = self.settings
        self.player = StochasticPolicy.initial(self.interface, settings, seeds, has_critic=False, normalises=False)
        self._on_trial = replace(self.player, actor=self.player.actor.copy())
        self.collector.time_limit = settings.max_wait
        self._choosing, self._mutating = Streams(seeds, Purpose.ACTIONS), Streams(seeds, Purpose.NOISE)
        founders = zip(self.player.actor.flat.numpy(force=True), self._mutating.generators, strict=True)
        self.populations = np.stack(
            [breed(first[None], settings.population, settings.mutation, random) for first, random in pausable(founders)]
        )
        self.scores = np.zeros((len(seeds), settings.population))
        self.best_scores = np.full(len(seeds), np.nan)
        self._latest: Update | None = None

    def _step(self) -> None:
        outputs, distribution = (
            self._on_trial.look_at(self.collector.observations[:, None])[:, 0],
            self.player.distribution,
        )
        actions: Any = distribution.likeliest(outputs).tolist()
        for seed in self.running if self.settings.sample_actions else ():
            actions[seed] = sample(distribution, outputs[seed], self._choosing.generators[seed]).tolist()
        for move in pausable(self._collect(actions)):
            self._score(move)

    def _score(self, move: Transition) -> None:
        """A member's score is its mean discounted return."""
        settings, seed, episodes = self.settings, move.seed, self.collector.episodes[move.seed]
        member = (episodes - move.over) // settings.trials % settings.population
        self.scores[seed, member] += settings.gamma**move.depth * move.reward / settings.trials
        if move.over and episodes % settings.trials == 0:
            if member == settings.population - 1:
                self.next_generation(seed)
            self._on_trial.actor.flat[seed] = self._member(seed, (member + 1) % settings.population)

    def next_generation(self, seed: int) -> None:
        settings, scores, population = self.settings, self.scores[seed], self.populations[seed]
        best = select(scores, settings.survivors)
        if self._curves and seed == 0:
            self._latest = self._worked(scores, best)
        population[:] = breed(population[best], settings.population, settings.mutation, self._mutating.generators[seed])
        self.player.actor.flat[seed], self.best_scores[seed] = self._member(seed, 0), scores[best[0]]
        self.updates[seed] += 1
        scores[:] = 0

    def _member(self, seed: int, member: int) -> Tensor:
        return self.player.tensor(self.populations[seed, member])

    def _worked(self, scores: np.ndarray, best: np.ndarray) -> Update:
        everyone, parents = scores.mean(), scores[best].mean()
        lines = (
            line("Best score", "max F", scores[best[0]]),
            line("Generation's mean", "Σ F / N", everyone, "{} / {}", scores.sum(), len(scores)),
            line("Survivors' mean", "Σ F / k, over the best k", parents, "{} / {}", scores[best].sum(), len(best)),
            line("Gain by selection", "survivors − generation", parents - everyone, "{} − {}", parents, everyone),
        )
        return Update(None, lines, "It learns nothing from single steps, only from each policy's score F.")

    def last_update(self) -> Update | None:
        return self._latest

    @property
    def update_code(self) -> tuple[Callable[..., Any], ...]:
        return select, breed, GeneticLearner.next_generation

    @property
    def metrics(self) -> set[str]:
        return super().metrics - {"predicted_value", "obtained_value"}

    def _enter(self, environment: Environment) -> None:
        super()._enter(environment)
        self._on_trial.interface = self.interface

    def _readings(self) -> dict[str, Any]:
        return {"best_score": self.best_scores}
