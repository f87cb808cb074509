"""DQN's lines in the inspector: the transition with the largest loss in the first seed's latest batch."""

from typing import Any

from torch import Tensor

from rlcore.algorithms.dqn.spec import DQN
from rlcore.core.update import Line, Update, line
from rlcore.deep.loop.explainer import Explainer


class DQNExplainer(Explainer):
    def explain(self, learner: Any) -> Update:
        settings, (batch, terms, atoms) = learner.settings, learner.record
        at = int(terms.loss[0].argmax())
        predicted, target, loss, selection_q, next_outputs = (part[0, at].detach().cpu() for part in terms)
        action, reward, discount = (part[0, at].item() for part in (batch.action, batch.reward, batch.discount))
        best = int(selection_q.argmax())
        if atoms is None:
            name, q, next_q, y = "Target y", predicted.item(), next_outputs[best].item(), target.item()
        else:  # the update has distributions, which are shown by their means
            q, next_q = (float(each @ atoms[0, 0].cpu()) for each in (predicted.exp(), next_outputs[best].softmax(-1)))
            name, y = "Target's mean", reward + discount * next_q

        network = "Q⁻" if settings.target_network else "Q"
        next_value = f"{network}(s′, argmax Q(s′, ·))" if settings.double else f"max {network}(s′, ·)"
        rewards, gamma = ("r", "γ") if settings.n_step == 1 else ("Σ γⁱ rᵢ", "γᵏ")
        lines = (
            line(name, f"{rewards} + {gamma} {next_value}", y, "{} + {} × {}", reward, discount, next_q)
            if discount
            else line(name, rewards, y),
            line("TD error δ", "y − Q(s, a)", y - q, "{} − {}", y, q),
            _loss_line(settings, y - q, target, predicted, loss.item()),
        )
        notes = [f"Of the {terms.loss.shape[1]} transitions in the latest batch, the one with the largest loss."]
        if settings.target_network:
            notes.append("Q⁻ is the target network.")
        if settings.n_step > 1:
            notes.append(f"s′ is k ≤ {settings.n_step} steps later.")
        return Update(batch.experience(at, action, best, settings.gamma), lines, " ".join(notes))


def _loss_line(settings: DQN, error: float, target: Tensor, predicted: Tensor, loss: float) -> Line:
    if settings.categorical:
        cross = float(-(target @ predicted))
        return line("Loss", "−Σ m log p − H(m)", loss, "{} − {}", cross, float(-target.xlogy(target).sum()))
    if settings.loss == "mse":
        return line("Loss", "δ²", loss, "{}²", error)
    if abs(error) <= 1:
        return line("Loss", "δ² / 2", loss, "{}² / 2", error)
    return line("Loss", "|δ| − ½", loss, "{} − 0.5", abs(error))
