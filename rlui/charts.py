"""Which curves each page offers. The browser shows those that its arms measure."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Chart:
    title: str
    help: str
    lines: dict[str, str]  # from a field of a learner's curve points to its label
    width: float = 1.0
    skip_start: bool = False  # the first wild episodes may run off the chart
    from_zero: bool = False
    raw: bool = False  # never smoothed
    target_marks: bool = False  # ticks where the target network was copied


Slots = list[list[Chart]]  # a slot with several charts has a menu

_EXPLORING = "The rewards of one episode, summed, with random moves included."
_GREEDY = "What the agent would earn with exploration switched off."

RETURNS = Chart(
    "Return",
    f"{_EXPLORING} Greedy: {_GREEDY.lower()}",
    {"episode_return": "exploring", "greedy_return": "greedy"},
    2.1,
    True,
)
EXPLORING = Chart("Return while exploring", _EXPLORING, {"episode_return": "exploring"}, 1.6, skip_start=True)
GREEDY = Chart("Greedy return", _GREEDY, {"greedy_return": "greedy"}, 1.2, skip_start=True)
ERROR = Chart(
    "Error",
    "Root mean square distance from the exact values (Q*, or the best ε-greedy policy's), weighted by visits.",
    {"error": "vs exact", "soft_error": "vs ε-greedy"},
    1.45,
    from_zero=True,
    raw=True,
)
LENGTH = Chart("Episode length", "Steps in one episode.", {"length": "length"}, skip_start=True, from_zero=True)
TD_ERROR = Chart(
    "TD error",
    "The mean distance between a value and its target: how surprised the agent is.",
    {"td_error": "δ"},
    from_zero=True,
)
EPSILON = Chart("Exploration ε", "The chance of a random action.", {"epsilon": "ε"}, from_zero=True, raw=True)
TEMPERATURE = Chart("Temperature τ", "How random softmax is.", {"temperature": "τ"}, from_zero=True, raw=True)
CHANGE = Chart(
    "Largest change", "The most that any value moved in a sweep.", {"change": "Δ"}, 1.45, from_zero=True, raw=True
)

PREDICTED = Chart(
    "Value",
    "Max Q along a greedy episode, and the discounted return that followed. Predicting more is overestimation.",
    {"predicted_value": "predicted", "obtained_value": "obtained"},
    1.7,
    target_marks=True,
)
LOSS = Chart(
    "Loss",
    "What gradient descent minimises. Its targets move, so it need not fall.",
    {"loss": "loss"},
    1.1,
    from_zero=True,
)

DQN: Slots = [
    [RETURNS],
    [PREDICTED],
    [LOSS, TD_ERROR, LENGTH],
    [replace(ERROR, width=1.1, lines={"error": "vs exact"}), EPSILON],
]
TABULAR: Slots = [[RETURNS], [ERROR], [LENGTH], [TD_ERROR], [EPSILON, TEMPERATURE], [CHANGE]]
COMPARE: Slots = [[EXPLORING], [GREEDY], [LENGTH, ERROR, PREDICTED, LOSS, TD_ERROR, EPSILON, TEMPERATURE, CHANGE]]
