"""The inspector's lines for a critic's update: the first transition of the first seed's latest batch."""

from typing import Any

from rlcore.core.update import Line, Update, line
from rlcore.deep.loop.explainer import Explainer, first
from rlcore.deep.off_policy.critics import CriticTerms


class CriticExplainer(Explainer):
    def next_value_lines(self, terms: CriticTerms, has_targets: bool) -> list[Line]:
        """How the value of s′ came about. The last line is that value, and its symbols start with its name."""
        return [line("Next value", "Q′(s′, μ′(s′))" if has_targets else "Q(s′, μ(s′))", first(terms.next_value))]

    def other_next_values(self, terms: CriticTerms) -> list[Line]:
        """What other rules would bootstrap from."""
        return []

    def explain(self, learner: Any) -> Update:
        batch, terms, gamma = learner.record
        n_step, replays = learner.settings.n_step, learner.made_of.has_replay
        reward, discount, target, q = map(first, (batch.reward, batch.discount, terms.target, terms.q))

        def target_line(name: str, next_value: Line, value: float) -> Line:
            symbols = f"{'r + γ' if n_step == 1 else 'R + γᵏ'} {next_value.symbols.partition(' = ')[0]}"
            return line(name, symbols, value, "{} + {} × {}", reward, discount, next_value.value)

        lines, name = self.next_value_lines(terms, replays), "Q(s, a)" if terms.q.shape[2] == 1 else "Q₁(s, a)"
        lines += [
            target_line("Target y", lines[-1], target),
            line("Prediction", name, q),
            line("Loss", f"({name} − y)²", first(terms.loss), "({} − {})²", q, target),
        ]
        values = self.other_next_values(terms)
        others = tuple(target_line(each.name, each, reward + discount * each.value) for each in values)

        actions = map(learner.interface.actions.scale, (batch.action[0, 0], terms.next_action[0, 0].cpu().numpy()))
        note = f"One of the {batch.reward.shape[1]:,} transitions sampled from the replay buffer"
        note = note if replays else "The latest transition, which is used once"
        note += "." if n_step == 1 else f"; R sums k ≤ {n_step} discounted rewards, and s′ is k steps later."
        return Update(batch.experience(0, *actions, gamma), tuple(lines), note, alternatives=others)
