"""A policy-gradient update's curves, and its lines in the inspector: the first step of the latest batch."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from rlcore.core.update import Experience, Line, Update, line
from rlcore.deep.explainer import Explainer, Record
from rlcore.deep.learner import Rollout, Terms
from rlcore.deep.on_policy.equations import critic_loss, discounted_sums, sum_backwards, td_errors

_ROUNDING = 1e-10  # a variance this small, beside the mean square, is rounding error
GAE_EQUATIONS = td_errors, discounted_sums, sum_backwards


class OnPolicyExplainer(Explainer):
    """By default: a GAE advantage and the plain policy-gradient loss.

    The update's terms include `value`, `next_value`, `target` and `advantage`, in units of the reward scale. `weight`
    is the advantage as the loss has it, (advantage − `mean`) / `std`.
    """

    measures: tuple[str, ...] = ("policy_loss", "value_loss", "entropy", "kl", "explained_variance")
    measures += ("gradient_variance",)
    measured_updates = 4
    paced_by: tuple[str, ...] = ("rollout_steps", "n_envs")
    if_diverged = "Lower learning_rate, or use Adam and scale_rewards"

    def __init__(self, learner: Any, seed: int) -> None:
        super().__init__(learner, seed)
        self._old_actor = learner.policy.actor.copy()
        self._gradient = torch.full_like(self._old_actor.weights, torch.nan)  # of the update before, if it was measured

    def before_update(self) -> None:
        self._old_actor.weights.copy_(self.learner.policy.actor.weights)

    def measure_closely(self, rollout: Rollout, terms: Terms) -> Terms:
        """The critic's error is that on steps which it had not trained on yet."""
        value, target = terms["value"].detach(), terms["target"]
        variance = _variance(target)
        varies = variance > _ROUNDING * target.square().mean()
        explained = torch.where(varies, 1 - _variance(target - value) / variance, torch.nan)
        value_loss = critic_loss(value, target) * rollout.reward_scale.square()
        measured = Terms(value_loss=value_loss, explained_variance=explained)
        if "gradient_variance" in self.measures:
            measured["gradient_variance"] = self._gradient_variance(rollout, terms)
        return measured if "kl" in terms else measured | self.outcome(rollout, terms)

    def skip_measuring(self) -> None:
        self._gradient[0].fill_(torch.nan)

    @torch.no_grad()
    def outcome(self, rollout: Rollout, terms: Terms) -> Terms:
        """Each step's figures under the updated policy."""
        old, new = (self.learner.policy(rollout.obs, actor) for actor in (self._old_actor, None))
        log_prob, old_log_prob = new.log_prob(rollout.action), old.log_prob(rollout.action)
        outcome = Terms(log_prob=log_prob, ratio=(log_prob - old_log_prob).exp(), entropy=new.entropy(), kl=old.kl(new))
        return outcome | self.policy_loss(terms | outcome)

    def policy_loss(self, terms: Terms) -> Terms:
        return {"policy_loss": -terms["weight"] * terms["log_prob"]}

    def average(self, losses: Tensor) -> Tensor:
        """As the learner's loss does, over the steps."""
        return losses.mean()

    def _gradient_variance(self, rollout: Rollout, terms: Terms) -> Tensor:
        """Consecutive batches estimate nearly the same gradient, so half their squared distance is its variance."""
        advantage = terms["advantage"] * rollout.reward_scale  # normalising it would hide what a baseline or λ does
        log_prob = self.learner.policy(rollout.obs, self._old_actor).log_prob(rollout.action)
        gradient = self._old_actor.gradient(self.average(advantage * log_prob))
        variance = (gradient - self._gradient).square().sum() / 2
        self._gradient.copy_(gradient)
        return variance

    def equations(self) -> tuple[Callable[..., Any], ...]:
        return *GAE_EQUATIONS, critic_loss

    def explain(self, record: Record) -> Update:
        count, lines = len(record.terms["advantage"]), (*self.advantage_lines(record), *self.loss_lines(record))
        return Update(first_step(record), lines, f"The first of the {count:,} steps in the batch." if count > 1 else "")

    def advantage_lines(self, record: Record) -> list[Line]:
        settings, advantage, error = record.settings, unscaled(record, "advantage"), td_error_line(record)
        if not record("continues"):
            return [error, line("Advantage", "A = δ", advantage)]
        operands = error.value, settings.gamma, settings.lam, unscaled(record, "advantage", settings.n_envs)
        return [error, line("Advantage", "A = δ + γ λ A′", advantage, "{} + {} × {} × {}", *operands)]

    def loss_lines(self, record: Record) -> list[Line]:
        weight, log_prob = record("weight"), record("old_log_prob")
        is_normalised = "mean" in record.terms and (record("mean"), record("std")) != (0, 1)
        is_scaled = is_normalised or record("reward_scale") != 1
        symbols = f"−{'Â' if is_scaled else 'A'} ln π(a|s)"
        loss = line("Policy loss", symbols, -weight * log_prob, "−{} × {}", weight, log_prob)
        return [scaled_advantage_line(record), loss] if is_scaled else [loss]


def _variance(x: Tensor) -> Tensor:
    return (x - x.mean()).square().mean()


def unscaled(record: Record, name: str, step: int = 0) -> float:
    """A term in the environment's units of reward."""
    return float(record.terms[name].flat[step]) * record("reward_scale")


def td_error_line(record: Record) -> Line:
    reward, value, error = record("reward"), unscaled(record, "value"), unscaled(record, "td_error")
    if record("terminated"):
        return line("TD error", "δ = r − V(s)", error, "{} − {}", reward, value)
    operands = reward, record.settings.gamma, unscaled(record, "next_value"), value
    return line("TD error", "δ = r + γ V(s′) − V(s)", error, "{} + {} × {} − {}", *operands)


def scaled_advantage_line(record: Record) -> Line:
    advantage, has_std = unscaled(record, "advantage"), "std" in record.terms
    std = unscaled(record, "std") if has_std else record("reward_scale")
    if has_std and (mean := unscaled(record, "mean")):
        return line("Normalised", "Â = (A − mean) / std", record("weight"), "({} − {}) / {}", advantage, mean, std)
    return line("Scaled", "Â = A / scale", record("weight"), "{} / {}", advantage, std)


def ratio_line(record: Record) -> Line:
    """The probability ratio at the end of the update."""
    new, old = torch.tensor([record("log_prob"), record("old_log_prob")]).exp().tolist()
    return line("Ratio", "ρ = π(a|s) / π_old(a|s)", record("ratio"), "{} / {}", new, old)


def first_step(record: Record) -> Experience:
    state, action, next_state = record.observation("obs"), record.action("action"), record.observation("next_obs")
    return Experience(state, action, record("reward"), next_state, terminated=bool(record("terminated")))
