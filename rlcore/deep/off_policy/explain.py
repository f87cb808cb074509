"""One step of a critic's latest batch, worked through to its loss."""

from typing import NamedTuple

from torch import Tensor

from rlcore.core.update import Experience, Line, Update, line
from rlcore.deep.buffers.replay_buffer import Batch
from rlcore.deep.policy import Interface


class Aim(NamedTuple):
    """A batch's targets, and what they were made from."""

    target: Tensor
    next_action: Tensor
    q_next: Tensor  # of each twin
    alpha: Tensor | None = None
    log_pi_next: Tensor | None = None


class Fit(NamedTuple):
    batch: Batch
    aim: Aim
    q: Tensor
    loss: Tensor
    gamma: float


def work_through(fit: Fit, interface: Interface, n_step: int, steadied: bool) -> Update:
    """The first step of the first seed's batch."""
    batch, aim = fit.batch, fit.aim
    reward, discount, target = (float(part[0, 0, 0]) for part in (batch.reward, batch.discount, aim.target))
    q_next, q, loss = (part[0, 0].tolist() for part in (aim.q_next, fit.q, fit.loss))
    start = "r + γ" if n_step == 1 else "R + γᵏ"

    def aiming(name: str, symbols: str, value: float) -> Line:
        return line(name, f"{start} {symbols}", reward + discount * value, "{} + {} × {}", reward, discount, value)

    alternatives = []
    if len(q) == 1:
        following = "Q′(s′, μ′(s′))" if steadied else "Q(s′, μ(s′))"
        lines = [line("Next value", following, q_next[0])]
    else:
        following = "min(Q₁′, Q₂′)"
        lines = [line("Lower next value", "min(Q₁′, Q₂′)", min(q_next), "min({}, {})", *q_next)]
        alternatives.append(aiming("Trusting the higher critic", "max(Q₁′, Q₂′)", max(q_next)))
    if aim.alpha is not None and aim.log_pi_next is not None:
        alternatives.append(aiming("Without the entropy bonus", following, min(q_next)))
        alpha, log_pi, following = float(aim.alpha[0, 0, 0]), float(aim.log_pi_next[0, 0, 0]), "V(s′)"
        soft, symbols = min(q_next) - alpha * log_pi, "V(s′) = min Q′ − α ln π(a′|s′)"
        lines.append(line("With the entropy bonus", symbols, soft, "{} − {} × {}", min(q_next), alpha, log_pi))
    lines.append(aiming("Target y", following, lines[-1].value)._replace(value=target))
    name = "Q(s, a)" if len(q) == 1 else "Q₁(s, a)"
    lines += [line("Prediction", name, q[0]), line("Loss", f"({name} − y)²", loss[0], "({} − {})²", q[0], target)]

    state, next_state = batch.observations[:, 0, 0].copy()
    action, next_action = map(interface.actions.scale, (batch.action[0, 0], aim.next_action[0, 0].cpu().numpy()))
    experience = Experience(state, action, reward, terminated=discount == 0 < fit.gamma)
    if not experience.terminated:  # past an ending, the replay has the next episode
        experience = experience._replace(next_state=next_state, next_action=next_action)
    size = batch.reward.shape[1]
    note = f"One of the {size:,} steps drawn from the replay" if steadied else "The latest step, which is used once"
    note += "." if n_step == 1 else f"; R sums k ≤ {n_step} discounted rewards, and s′ is k steps on."
    return Update(experience, tuple(lines), note, alternatives=tuple(alternatives))
