"""Trust region policy optimisation (Schulman et al., 2015): the best step that stays within a KL limit."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from rlcore.algorithms.trpo.spec import TRPO
from rlcore.core.state_io import SeedIO
from rlcore.deep.interface import Interface
from rlcore.deep.learner import DeepLearner, RollingOut, Rollout, Terms
from rlcore.deep.nn.networks import Network
from rlcore.deep.nn.optimiser import OPTIMISERS
from rlcore.deep.nn.primitives import repeat
from rlcore.deep.nn.random import Purpose, Random
from rlcore.deep.on_policy.actor import StochasticPolicy
from rlcore.deep.on_policy.equations import critic_loss, discounted_sums, mean_and_std, minibatches, td_errors

Product = Callable[[Tensor], Tensor]
_ATTEMPTS, _BACKTRACKING = 15, 0.8  # of the line search


def fisher_product(kl: Tensor, actor: Network, damping: float) -> Product:
    """v ↦ F v. The Fisher matrix F, the Hessian of the KL divergence, is too large to form, and is never needed."""
    kl_gradient = actor.joined(torch.autograd.grad(kl, actor.arrays, create_graph=True))
    return lambda vector: actor.gradient(kl_gradient.dot(vector)) + damping * vector


def conjugate_gradient(product: Product, target: Tensor, steps: int) -> Tensor:
    """Solve F x = target approximately, using only products with F."""
    solution, residual, direction = torch.zeros_like(target), target.clone(), target.clone()
    small_enough = 1e-10 * target.dot(target)
    for _ in repeat(steps):
        f_direction, error = product(direction), residual.dot(residual)
        curvature = direction.dot(f_direction)
        unsolved = (error > small_enough) & (curvature > 0)
        step_size = torch.where(unsolved, error / curvature, 0.0)
        solution += step_size * direction
        residual -= step_size * f_direction
        kept = torch.where(unsolved, residual.dot(residual) / error, 0.0)
        direction.copy_(residual + kept * direction)
    return solution


def natural_step(gradient: Tensor, product: Product, max_kl: Any, cg_steps: int) -> Tensor:
    """Along F⁻¹ g, as far as the quadratic approximation of the KL divergence, ½ stepᵀ F step, allows."""
    direction = conjugate_gradient(product, gradient, cg_steps)
    approximate_kl = direction.dot(product(direction)) / 2
    return direction * torch.where(approximate_kl > 0, (max_kl / approximate_kl).sqrt(), 0.0)


def is_acceptable(kl: Any, gain: Any, max_kl: Any) -> Any:
    return (kl <= max_kl) & (gain > 0)


@torch.no_grad()
def line_search(actor: Network, step: Tensor, kl_and_gain: Callable[[], Tensor], max_kl: Any) -> Tensor:
    """The step comes from approximations, so shorten it until it really gains within the KL limit. Else stay.

    Returns the KL divergence and the gain of each attempt.
    """
    start, tried = actor.weights.clone(), step.new_zeros((_ATTEMPTS, 2))
    for attempt in repeat(_ATTEMPTS):
        actor.weights.copy_(start + _BACKTRACKING**attempt * step)
        kl, gain = outcome = kl_and_gain()
        tried.index_add_(0, attempt[None].to(step.device), outcome[None])
        if is_acceptable(kl, gain, max_kl):
            break
        actor.weights.copy_(start)
    return tried


class TRPOLearner(DeepLearner):
    settings: TRPO
    policy: StochasticPolicy

    def __init__(self, interface: Interface, settings: TRPO, seed: int) -> None:
        super().__init__(interface, settings, seed)
        self.data = RollingOut(steps=settings.n_envs * settings.rollout_steps)
        self.policy = StochasticPolicy(interface, settings, seed, self.device)
        optimiser = OPTIMISERS[settings.optimiser]
        self.critic_optimiser = optimiser(self.policy.critic, self.settings.learning_rate, settings.max_gradient_norm)
        self.acting, self.shuffling = (Random(seed, each, self.device) for each in (Purpose.ACTIONS, Purpose.SHUFFLING))

    def act(self, obs: Tensor, episode_step: Tensor) -> Tensor:
        return self.policy(obs).sample(self.acting)

    def update(self, rollout: Rollout) -> Terms:
        settings, policy, actor = self.settings, self.policy, self.policy.actor
        distribution = policy(rollout.obs)
        with torch.no_grad():
            old = policy.distribution(distribution.outputs.detach())
            old_log_prob = old.log_prob(rollout.action)
            value, next_value = policy.value(rollout.obs), policy.value(rollout.next_obs)
            td_error = td_errors(rollout, value, next_value, settings.gamma)
            advantage = discounted_sums(td_error, settings.gamma * settings.lam * rollout.continues, settings.n_envs)
            target = value + advantage
            mean, std = mean_and_std(advantage, settings.normalise_advantages)
            weight = (advantage - mean) / std

        def surrogate(new: Any) -> Tensor:
            """ρ A estimates how much better a new policy is. It is accurate only near the old one."""
            ratio = (new.log_prob(rollout.action) - old_log_prob).exp()
            return (ratio * weight + settings.entropy_bonus * new.entropy()).mean()

        def kl_and_gain() -> Tensor:
            new = policy(rollout.obs)
            return torch.stack([old.kl(new).mean(), surrogate(new) - objective])

        objective = surrogate(distribution)
        product = fisher_product(old.kl(distribution).mean(), actor, settings.damping)
        step = natural_step(actor.gradient(objective), product, settings.max_kl, settings.cg_steps)
        tried = line_search(actor, step, kl_and_gain, settings.max_kl)
        policy.clamp_log_std()

        for rows in minibatches(len(target), settings.batch_size, settings.epochs, self.shuffling):
            self.critic_optimiser.minimise(critic_loss(policy.value(rollout.obs[rows]), target[rows]).mean())

        estimates = Terms(value=value, next_value=next_value, td_error=td_error, advantage=advantage, target=target)
        return Terms(estimates, mean=mean, std=std, weight=weight, old_log_prob=old_log_prob, tried=tried)

    def declare_state(self, io: SeedIO) -> None:
        self.policy.actor.declare_state(io / "actor")
        self.critic_optimiser.declare_state(io / "critic")
