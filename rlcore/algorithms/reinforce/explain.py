"""REINFORCE's return and baseline, as the inspector shows them."""

from rlcore.core.update import Line, line
from rlcore.deep.loop.explainer import first
from rlcore.deep.on_policy.batch import UpdateRecord
from rlcore.deep.on_policy.explain import OnPolicyExplainer

_BASELINES = {"learned": "V(s)", "mean": "the mean of recent returns"}


class ReinforceExplainer(OnPolicyExplainer):
    def advantage_lines(self, record: UpdateRecord) -> list[Line]:
        settings, steps, estimates, terms = record.settings, record.steps, record.estimates, record.estimates.terms
        reward, total, continues = first(steps.reward), first(estimates.target), terms["continues"][0, 0]
        lines = [line("Return", "G = r", total)]
        if continues or (settings.baseline == "learned" and not steps.terminated[0, 0]):
            symbol, later = ("G′", estimates.target[0, 1]) if continues else ("V(s′)", first(estimates.next_value))
            lines = [line("Return", f"G = r + γ {symbol}", total, "{} + {} × {}", reward, settings.gamma, later)]
        symbols, template, operands = "G", "{}", [total]
        if settings.baseline in _BASELINES:
            lines.append(line("Baseline", f"b = {_BASELINES[settings.baseline]}", first(terms["baseline"])))
            symbols, template, operands = "G − b", "{} − {}", [total, lines[-1].value]
        if "discount" in terms and steps.episode_step[0, 0]:
            symbols, template = f"γᵗ ({symbols})", f"{{}} × ({template})"
            operands.insert(0, first(terms["discount"]))
        return [*lines, line("Advantage", f"A = {symbols}", first(estimates.advantage), template, *operands)]
