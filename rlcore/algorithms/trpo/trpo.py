"""Trust region policy optimisation (Schulman et al., 2015): the best step that stays within a KL limit."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from rlcore.algorithms.trpo.natural_gradient import conjugate_gradient, fisher_product, natural_step
from rlcore.algorithms.trpo.spec import TRPO
from rlcore.core.pausing import pausable
from rlcore.deep.nn.networks import Network
from rlcore.deep.on_policy.batch import Batch
from rlcore.deep.on_policy.losses import critic_loss, surrogate_loss
from rlcore.deep.on_policy.rollout_learner import GAE_CODE, EpochLearner

_STEP_FRACTIONS = [0.8**tries for tries in range(15)]  # of the proposed step, in the order that they are tried


class LineSearch(NamedTuple):
    """One seed's line search: the KL divergence and the gain in the surrogate objective of each step size tried."""

    kl: list[float]
    gain: list[float]
    limit: float

    @property
    def accepted(self) -> int:
        return len(self.kl) - 1 if self.kl and self.kl[-1] <= self.limit and self.gain[-1] > 0 else -1


class TRPOLearner(EpochLearner):
    settings: TRPO
    measures = (*EpochLearner.measures, "proposed_kl")
    explained_by = "rlcore.algorithms.trpo.explain:TRPOExplainer"
    latest_search: LineSearch | None = None  # of the first seed

    def learn(self, batch: Batch) -> None:
        """Propose a natural-gradient step, shorten it by a line search, then fit the critic."""
        settings, actor = self.settings, self.policy.actor
        start = actor.flat[batch.seeds].requires_grad_()
        objective, kl = self.objective_and_kl(start, batch)
        (gradient,) = torch.autograd.grad(objective.sum(), start, retain_graph=True)
        limits = gradient.new_tensor([[self.kl_limit(seed)] for seed in batch.seeds])
        step = natural_step(gradient, fisher_product(kl, start, settings.damping), limits, settings.cg_steps)
        self.line_search(start.detach(), step, objective.detach(), batch)
        self._fit_critic(batch)

    def objective_and_kl(self, parameters: Tensor, batch: Batch) -> tuple[Tensor, Tensor]:
        """Each seed's surrogate objective and mean KL divergence, if the actor had these parameters."""
        policy = self.policy
        candidate = Network(policy.actor.layers, parameters, policy.actor.activation)
        outputs = policy.outputs_from(candidate(batch.inputs), batch.action_mask)
        objective = -self.actor_loss(outputs, batch).mean((1, 2))
        return objective, policy.distribution.kl(batch.old_outputs, outputs).mean((1, 2))

    def line_search(self, start: Tensor, step: Tensor, before: Tensor, batch: Batch) -> None:
        """The step comes from approximations, so backtrack until it really gains within the KL limit. Else stay."""
        searches = [LineSearch([], [], self.kl_limit(seed)) for seed in batch.seeds]
        for fraction in pausable(_STEP_FRACTIONS):
            candidate = start + fraction * step
            objective, kl = self.objective_and_kl(candidate, batch)
            for row, search in enumerate(searches):
                if search.accepted < 0:
                    search.kl.append(kl[row].item())
                    search.gain.append((objective[row] - before[row]).item())
                    if search.accepted >= 0:
                        self.policy.actor.flat[batch.seeds[row]] = candidate[row]
            if all(search.accepted >= 0 for search in searches):
                break
        self._note(batch.seeds, searches)

    def kl_limit(self, seed: int) -> float:
        return self._scheduled(seed, self.settings.max_kl, self.settings.max_kl_end)

    def policy_loss(self, outputs: Tensor, batch: Batch) -> Tensor:
        return surrogate_loss(self.ratio(outputs, batch), batch.advantage)

    def _fit_critic(self, batch: Batch) -> None:
        assert self.critic_optimiser
        rates = {seed: self.learning_rate(seed) for seed in batch.seeds}
        for minibatch in self.minibatches(batch):
            self.compute_gradient(minibatch)
            rates = {seed: rates[seed] for seed in self.critic_optimiser.step(rates)}
        self._stop_diverged(batch.seeds, list(rates))

    def _differentiate(self, batch: Batch) -> None:
        """Only the critic follows a plain gradient."""
        self._critic_gradient(batch)

    def _note(self, seeds: list[int], searches: list[LineSearch]) -> None:
        for seed, search in zip(seeds, searches, strict=True):
            if self._curves and np.isfinite(search.kl[0]):
                self._curves.note(seed, proposed_kl=search.kl[0])
            if seed == 0:
                self.latest_search = search

    _step_code = natural_step, fisher_product, conjugate_gradient, line_search
    update_code = learn, surrogate_loss, *_step_code, critic_loss, *GAE_CODE
