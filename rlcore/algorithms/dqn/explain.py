"""DQN's curves, and its lines in the inspector: the transition with the largest loss in the latest batch."""

from collections.abc import Callable
from typing import Any, ClassVar

import torch

from rlcore.algorithms.dqn.dqn import DQNLearner, categorical_loss, categorical_target, value_loss
from rlcore.algorithms.dqn.q_network import dueling_sum
from rlcore.core.update import Line, Update, line
from rlcore.deep.explainer import Explainer, Record
from rlcore.deep.learner import Batch, Terms
from rlcore.deep.off_policy.explain import sampled_step


class DQNExplainer(Explainer):
    measures = ("loss", "td_error")
    paced_by = ("learning_starts", "train_every")
    if_diverged = "Lower learning_rate, or use a target network, the Huber loss and scale_rewards"
    reward_powers: ClassVar[dict[str, int]] = {"q": 1, "next_q": 1, "td_error": 1, "loss": 2}

    @torch.no_grad()
    def measure(self, batch: Batch, terms: Terms) -> Terms:
        """Distributions are shown by their means."""
        policy, target = self.learner.policy, terms["target"]
        q, next_q = policy.means(terms["output"]), policy.means(terms["next_output"])
        if policy.atoms is None:
            return {"q": q, "next_q": next_q, "td_error": (target - q).abs()}
        return {"q": q, "next_q": next_q, "td_error": ((target * policy.atoms).sum(1) - q).abs()}

    def equations(self) -> tuple[Callable[..., Any], ...]:
        settings = self.learner.settings
        losses = (categorical_target, categorical_loss) if settings.categorical else (value_loss,)
        copying = [DQNLearner.update_target] * bool(self.learner.data.target_every)
        return *losses, *[dueling_sum] * settings.dueling, *copying

    def explain(self, record: Record) -> Update:
        settings, terms = record.settings, record.terms
        at = int(terms["loss"].argmax())
        reward, discount, q, next_q = (float(terms[name][at]) for name in ("reward", "discount", "q", "next_q"))
        name, y = "Target's mean" if settings.categorical else "Target y", reward + discount * next_q
        network = "Q⁻" if settings.target_network else "Q"
        next_value = f"{network}(s′, argmax Q(s′, ·))" if settings.double else f"max {network}(s′, ·)"
        rewards, gamma = ("r", "γ") if settings.n_step == 1 else ("Σ γⁱ rᵢ", "γᵏ")
        lines = (
            line(name, f"{rewards} + {gamma} {next_value}", y, "{} + {} × {}", reward, discount, next_q)
            if discount
            else line(name, rewards, y),
            line("TD error δ", "y − Q(s, a)", y - q, "{} − {}", y, q),
            _loss_line(record, at, y - q),
        )
        notes = [f"Of the {len(terms['loss'])} transitions in the latest batch, the one with the largest loss."]
        if settings.target_network:
            notes.append("Q⁻ is the target network.")
        if settings.n_step > 1:
            notes.append(f"s′ is k ≤ {settings.n_step} steps later.")
        return Update(sampled_step(record, at), lines, " ".join(notes))


def _loss_line(record: Record, at: int, error: float) -> Line:
    loss = float(record.terms["loss"][at])
    if record.settings.categorical:
        target = torch.from_numpy(record.terms["target"][at])
        entropy = float(-target.xlogy(target).sum())
        return line("Loss", "−Σ m log p − H(m)", loss, "{} − {}", loss + entropy, entropy)
    if record.settings.loss == "mse":
        return line("Loss", "δ²", loss, "{}²", error)
    scale = record("reward_scale") if "reward_scale" in record.terms else 1.0
    if abs(error) <= scale:
        return line("Loss", "δ² / 2", loss, "{}² / 2", error)
    if scale != 1:
        return line("Loss", "scale × (|δ| − scale / 2)", loss, "{} × ({} − {} / 2)", scale, abs(error), scale)
    return line("Loss", "|δ| − ½", loss, "{} − 0.5", abs(error))
