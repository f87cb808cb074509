"""The twin critics' lines in the inspector."""

from rlcore.core.update import Line, line
from rlcore.deep.loop.explainer import first
from rlcore.deep.off_policy.critics import CriticTerms
from rlcore.deep.off_policy.explain import CriticExplainer


class TD3Explainer(CriticExplainer):
    def next_value_lines(self, terms: CriticTerms, has_targets: bool) -> list[Line]:
        twins = terms.next_q[0, 0].tolist()
        return [line("Lower next value", "min(Q₁′, Q₂′)", first(terms.next_value), "min({}, {})", *twins)]

    def other_next_values(self, terms: CriticTerms) -> list[Line]:
        return [line("With the higher critic", "max(Q₁′, Q₂′)", float(terms.next_q[0, 0].max()))]
