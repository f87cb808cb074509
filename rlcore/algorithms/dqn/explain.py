"""What a Q-network said of one batch, and one step of that batch as a worked example."""

from typing import NamedTuple

from torch import Tensor

from rlcore.algorithms.dqn.spec import DQN
from rlcore.core.update import Experience, Line, Update, line
from rlcore.deep.buffers.replay_buffer import Batch


class Fit(NamedTuple):
    """Each is shaped (seeds, batch, …)."""

    predicted: Tensor  # Q(s, a); if categorical, log chances over the atoms
    target: Tensor  # if categorical, chances over the atoms
    loss: Tensor
    picking: Tensor  # the action values at s′ that choose a′
    target_next: Tensor  # the target network's outputs at s′


def worked_example(settings: DQN, batch: Batch, fit: Fit, atoms: Tensor | None) -> Update:
    """The first seed's step with the largest loss."""
    at = int(fit.loss[0].argmax())
    predicted, target, loss, picking, target_next = (part[0, at].detach().cpu() for part in fit)
    action, reward, discount = (part[0, at].item() for part in (batch.action, batch.reward, batch.discount))
    best = int(picking.argmax())
    if atoms is None:
        q, next_q = predicted.item(), target_next[best].item()
    else:
        q, next_q = (float(chances @ atoms[0, 0].cpu()) for chances in (predicted.exp(), target_next[best].softmax(-1)))

    lagging = "Q⁻" if settings.target_network else "Q"
    ahead = f"{lagging}(s′, argmax Q(s′, ·))" if settings.double else f"max {lagging}(s′, ·)"
    symbols = f"r + γ {ahead}" if settings.n_step == 1 else f"Σ γⁱ rᵢ + γᵏ {ahead}"
    name, y = "Target y" if atoms is None else "Target's mean", reward + discount * next_q
    lines = [
        line(name, symbols, y, "{} + {} × {}", reward, discount, next_q)
        if discount
        else line(name, symbols.split(" + ")[0], reward),
        line("TD error δ", "y − Q(s, a)", y - q, "{} − {}", y, q),
        _loss_line(settings, y - q, target, predicted, loss.item()),
    ]
    notes = [f"The most surprising of the {fit.loss.shape[1]} steps in the latest batch."]
    if settings.target_network:
        notes.append("Q⁻ is the target network.")
    if settings.n_step > 1:
        notes.append(f"s′ is k ≤ {settings.n_step} steps later.")
    state, next_state = (seen if seen.ndim else int(seen) for seen in batch.observations[:, 0, at])
    ended = discount == 0 and settings.gamma > 0
    experience = Experience(state, action, reward, terminated=ended)
    if not ended:  # past an ending, the replay has the next episode
        experience = experience._replace(next_state=next_state, next_action=best)
    return Update(experience, tuple(lines), " ".join(notes))


def _loss_line(settings: DQN, error: float, target: Tensor, predicted: Tensor, loss: float) -> Line:
    if settings.categorical:
        cross = float(-(target @ predicted))
        return line("Loss", "−Σ m log p − H(m)", loss, "{} − {}", cross, float(-target.xlogy(target).sum()))
    if settings.loss == "mse":
        return line("Loss", "δ²", loss, "{}²", error)
    if abs(error) <= 1:
        return line("Loss", "δ² / 2", loss, "{}² / 2", error)
    return line("Loss", "|δ| − ½", loss, "{} − 0.5", abs(error))
