"""The inspector's lines for a critic's update: the first transition of the latest batch."""

from typing import ClassVar

import numpy as np

from rlcore.core.update import Experience, Line, Update, line
from rlcore.deep.explainer import Explainer, Record
from rlcore.deep.learner import Batch, Terms


class CriticExplainer(Explainer):
    """The update's terms include `next_action`, `next_value`, `target`, and each critic's `q` and `value_loss`."""

    measures: tuple[str, ...] = ("policy_loss", "value_loss", "td_error")
    paced_by = ("learning_starts", "train_every")
    if_diverged = "Lower learning_rate, or use scale_rewards"
    reward_powers: ClassVar[dict[str, int]] = {"value_loss": 2} | dict.fromkeys(
        ("q", "next_q", "next_value", "target", "td_error", "policy_loss"), 1
    )

    def measure(self, batch: Batch, terms: Terms) -> Terms:
        return {"td_error": (terms["q"].detach() - terms["target"]).abs()}

    def next_value_lines(self, record: Record) -> list[Line]:
        """How the value of s′ came about. The last line is that value, and its symbols start with its name."""
        symbols = "Q′(s′, μ′(s′))" if self.learner.data.samples else "Q(s′, μ(s′))"
        return [line("Next value", symbols, record("next_value"))]

    def other_next_values(self, record: Record) -> list[Line]:
        """What other rules would bootstrap from."""
        return []

    def explain(self, record: Record) -> Update:
        n_step = record.settings.n_step
        reward, discount, target, q = record("reward"), record("discount"), record("target"), record("q")

        def target_line(name: str, next_value: Line, value: float) -> Line:
            symbols = f"{'r + γ' if n_step == 1 else 'R + γᵏ'} {next_value.symbols.partition(' = ')[0]}"
            return line(name, symbols, value, "{} + {} × {}", reward, discount, next_value.value)

        name = "Q(s, a)" if self.learner.policy.critics.copies == 1 else "Q₁(s, a)"
        lines = self.next_value_lines(record)
        lines += [
            target_line("Target y", lines[-1], target),
            line("Prediction", name, q),
            line("Loss", f"({name} − y)²", record("value_loss"), "({} − {})²", q, target),
        ]
        values = self.other_next_values(record)
        others = tuple(target_line(each.name, each, reward + discount * each.value) for each in values)
        note = f"One of the {np.size(record.terms['reward']):,} transitions sampled from the replay buffer"
        note = note if self.learner.data.samples else "The latest transition, which is used once"
        note += "." if n_step == 1 else f"; R sums k ≤ {n_step} discounted rewards, and s′ is k steps later."
        return Update(sampled_step(record, 0), tuple(lines), note, alternatives=others)


def sampled_step(record: Record, at: int) -> Experience:
    """A terminal transition has no s′: the buffer holds the next episode there."""
    terminated = bool(record.terms["discount"][at] == 0 < record.settings.gamma)
    step = Experience(record.observation("obs", at), record.action("action", at), float(record.terms["reward"][at]))
    if terminated:
        return step._replace(terminated=True)
    return step._replace(next_state=record.observation("next_obs", at), next_action=record.action("next_action", at))
