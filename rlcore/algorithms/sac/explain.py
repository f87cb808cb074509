"""SAC's lines in the inspector: TD3's, and the entropy bonus."""

from rlcore.algorithms.td3.explain import TD3Explainer
from rlcore.core.update import Line, line
from rlcore.deep.loop.explainer import first
from rlcore.deep.off_policy.critics import CriticTerms


class SACExplainer(TD3Explainer):
    def next_value_lines(self, terms: CriticTerms, has_targets: bool) -> list[Line]:
        lower = super().next_value_lines(terms._replace(next_value=terms.details[0]), has_targets)
        symbols, soft = "V(s′) = min Q′ − α ln π(a′|s′)", first(terms.next_value)
        return [*lower, line("With the entropy bonus", symbols, soft, "{} − {} × {}", *map(first, terms.details))]

    def other_next_values(self, terms: CriticTerms) -> list[Line]:
        without = line("Without the entropy bonus", "min(Q₁′, Q₂′)", first(terms.details[0]))
        return [*super().other_next_values(terms), without]
