"""The actor-critic's TD error, as the inspector shows it."""

from rlcore.core.update import Line, line
from rlcore.deep.loop.explainer import first
from rlcore.deep.on_policy.batch import UpdateRecord
from rlcore.deep.on_policy.explain import OnPolicyExplainer, td_error_line


class ActorCriticExplainer(OnPolicyExplainer):
    def advantage_lines(self, record: UpdateRecord) -> list[Line]:
        estimates, error = record.estimates, td_error_line(record)
        if record.settings.average_reward:
            terms = map(first, (record.steps.reward, estimates.terms["average"], estimates.next_value, estimates.value))
            error = line("TD error", "δ = r − r̄ + V(s′) − V(s)", error.value, "{} − {} + {} − {}", *terms)
        return [error, line("Advantage", "A = δ", error.value)]
