"""Dynamic programming: settings, presets and card."""

from functools import partial

from rlcore.core.algorithm import Algorithm, Card
from rlcore.core.memory_needs import estimator
from rlcore.core.settings import setting
from rlcore.tabular.spec import FixedPolicy, Planning


class PolicyEvaluation(FixedPolicy, Planning):
    pass


class PolicyIteration(Planning):
    evaluation_sweeps: int = setting(
        20,
        "Sweeps per evaluation",
        "The most sweeps before the policy is improved. 1 behaves like value iteration.",
        main=True,
        live=True,
        ge=1,
        le=100_000,
    )


planner = partial(
    Algorithm,
    family="planning",
    learns_from="model",
    tabular=True,
    observations="model",
    actions="discrete",
    memory=estimator("rlcore.tabular.needs:planner_needs"),
    shown_in="maze",
)

POLICY_EVALUATION_SPEC = planner(
    name="policy-evaluation",
    title="Policy evaluation",
    summary="Computes a fixed policy's values from the model, one sweep at a time.",
    settings=PolicyEvaluation,
    learner="rlcore.algorithms.dynamic_programming.dynamic_programming:PolicyEvaluation",
    card=Card(
        update=r"V(s) \leftarrow \textstyle\sum_a \pi(a \mid s) \sum_{s^\prime,r} p(s^\prime,r \mid s,a)\,[\,r + "
        r"\gamma\, V(s^\prime)\,]",
        fails="It needs the whole model. With γ = 1, a policy that never ends has no finite values.",
        paper="Sutton and Barto, *Reinforcement learning: an introduction*, 2018, §4.1",
    ),
)

POLICY_ITERATION_SPEC = planner(
    name="policy-iteration",
    title="Policy iteration",
    summary="Evaluates a policy, makes it greedy, and repeats until nothing changes.",
    settings=PolicyIteration,
    learner="rlcore.algorithms.dynamic_programming.dynamic_programming:PolicyIteration",
    default_in=("corner-grid",),
    card=Card(
        update=r"V \leftarrow v_\pi \qquad \pi(s) \leftarrow \arg\max_a \textstyle\sum_{s^\prime,r} p(s^\prime,r \mid"
        r" s,a)\,[\,r + \gamma\, V(s^\prime)\,]",
        fails="It needs the whole model, and spends many sweeps on policies that it is about to discard.",
        paper="Howard, *Dynamic programming and Markov processes*, 1960",
    ),
)

VALUE_ITERATION_SPEC = planner(
    name="value-iteration",
    title="Value iteration",
    summary="Backs up the best action's value in every state until the values converge.",
    settings=Planning,
    learner="rlcore.algorithms.dynamic_programming.dynamic_programming:ValueIteration",
    tuned_by_default=True,
    card=Card(
        update=r"V(s) \leftarrow \max_a \textstyle\sum_{s^\prime,r} p(s^\prime,r \mid s,a)\,[\,r + \gamma\, "
        r"V(s^\prime)\,]",
        fails="It needs the whole model, and every sweep visits every state, however many there are.",
        paper="Bellman, *Dynamic programming*, 1957",
    ),
)
