"""Which curves each page offers. The browser shows those that its arms measure."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Chart:
    title: str
    help: str
    lines: dict[str, str]  # from a field of a learner's curve points to its label
    width: float = 1.0
    skip_start: bool = False  # extreme values at the start may fall outside the axis
    score: bool = False  # higher is better, so the axis always reaches an earlier run that did better
    baselines: bool = False  # it shows their returns as level lines
    from_zero: bool = False
    may_be_log: bool = False  # where one line would flatten another, the scale is logarithmic
    raw: bool = False  # never smoothed
    target_marks: bool = False  # ticks where the target network was copied
    unmeasured: str = ""  # why it is empty, if it still is after greedy episodes have been played


Slots = list[list[Chart]]  # a slot with several charts has a menu

_EXPLORING = "The sum of the rewards of a training episode, exploratory actions included."
_GREEDY = "The return with exploration switched off."

RETURNS = Chart(
    "Return",
    f"{_EXPLORING} Greedy: {_GREEDY.lower()}",
    {"episode_return": "training", "greedy_return": "greedy"},
    2.1,
    skip_start=True,
    score=True,
    baselines=True,
)
EXPLORING = Chart(
    "Training return", _EXPLORING, {"episode_return": "training"}, 1.6, skip_start=True, score=True, baselines=True
)
GREEDY = Chart("Greedy return", _GREEDY, {"greedy_return": "greedy"}, 1.2, skip_start=True, score=True, baselines=True)
ERROR = Chart(
    "Value error",
    "RMS error against the exact value function (Q*, or the best ε-greedy policy's), weighted by visits.",
    {"error": "vs exact", "soft_error": "vs ε-greedy"},
    1.95,
    from_zero=True,
    raw=True,
)
LENGTH = Chart("Episode length", "Steps in one episode.", {"length": "length"}, skip_start=True, from_zero=True)
TD_ERROR = Chart(
    "TD error",
    "The mean absolute difference between a value and its TD target.",
    {"td_error": "δ"},
    from_zero=True,
)
EPSILON = Chart("Exploration ε", "The probability of a random action.", {"epsilon": "ε"}, from_zero=True, raw=True)
TEMPERATURE = Chart(
    "Temperature τ", "Higher makes softmax more random.", {"temperature": "τ"}, from_zero=True, raw=True
)
CHANGE = Chart(
    "Largest change", "The largest change of any value in a sweep.", {"change": "Δ"}, 1.45, from_zero=True, raw=True
)

PREDICTED = Chart(
    "Value",
    "The agent's value estimates for the states of a greedy episode, and the discounted return that followed. "
    "Predicting more is overestimation. States just before a truncation are left out: a lower γ leaves out fewer.",
    {"predicted_value": "predicted", "obtained_value": "obtained"},
    1.7,
    target_marks=True,
    unmeasured="Truncated too soon for this γ",
)
LOSS = Chart(
    "Loss",
    "What gradient descent minimises. Its targets move, so it need not fall.",
    {"loss": "loss"},
    1.1,
    from_zero=True,
)

POLICY_LOSS = Chart(
    "Policy loss",
    "Its gradient improves the policy. Its level and its sign say nothing about how good the policy is.",
    {"policy_loss": "policy loss"},
)
VALUE_LOSS = Chart(
    "Value loss", "How far the critic is from its targets, which move.", {"value_loss": "value loss"}, from_zero=True
)
ENTROPY = Chart(
    "Entropy", "How random the policy is, in nats. Low entropy means little exploration.", {"entropy": "entropy"}, 1.1
)
KL = Chart(
    "KL divergence",
    "How far one update moved the policy. Proposed: how far TRPO's full step would have moved it.",
    {"kl": "taken", "proposed_kl": "proposed"},
    1.1,
    from_zero=True,
    may_be_log=True,
)
CLIPPED = Chart(
    "Clip fraction", "The fraction of samples whose ratio is outside 1 ± ε.", {"clipped": "fraction"}, from_zero=True
)
KL_PENALTY = Chart(
    "KL penalty β",
    "It rises when an update's KL is above the target, and falls when below.",
    {"kl_penalty": "β"},
    raw=True,
)
EXPLAINED = Chart(
    "Explained variance",
    "The fraction of the returns' variance that the critic explains: 1 is all, 0 is no better than their mean.",
    {"explained_variance": "fraction"},
    skip_start=True,
)
GRADIENT_VARIANCE = Chart(
    "Gradient variance",
    "How much the policy's gradient differs from sample to sample. Baselines and critics exist to lower it.",
    {"gradient_variance": "variance"},
    from_zero=True,
    may_be_log=True,
)
ENTROPY_WEIGHT = Chart(
    "Temperature α", "The weight of entropy relative to reward.", {"entropy_weight": "α"}, from_zero=True, raw=True
)
PER_STEP = Chart(
    "Reward per step",
    "The average reward, which is the objective in a continuing task. Estimate: the agent's estimate of it.",
    {"reward_per_step": "actual", "average_reward": "estimate"},
    2.1,
    score=True,
)
BEST_SCORE = Chart("Best of a generation", "The return of the fittest policy.", {"best_score": "best"}, 1.1, score=True)
STALENESS = Chart(
    "Staleness",
    "How many updates the other workers made while one was computing its gradient.",
    {"staleness": "updates"},
    from_zero=True,
)

_OF_ACTORS = [ENTROPY, ENTROPY_WEIGHT, BEST_SCORE, STALENESS]
_OF_CRITICS = [VALUE_LOSS, EXPLAINED, replace(PREDICTED, width=1.1)]
_OF_UPDATES = [KL, CLIPPED, KL_PENALTY, POLICY_LOSS, GRADIENT_VARIANCE]

POLICY: Slots = [[PER_STEP, RETURNS, LENGTH], _OF_ACTORS, [*_OF_CRITICS, TD_ERROR], _OF_UPDATES]
DQN: Slots = [
    [RETURNS],
    [PREDICTED],
    [LOSS, TD_ERROR, LENGTH],
    [replace(ERROR, width=1.1, lines={"error": "vs exact"}), EPSILON],
]
TABULAR: Slots = [[RETURNS], [ERROR], [LENGTH], [TD_ERROR], [EPSILON, TEMPERATURE], [CHANGE]]
COMPARE: Slots = [
    [EXPLORING],
    [GREEDY],
    [LENGTH, ERROR, LOSS, TD_ERROR, EPSILON, TEMPERATURE, CHANGE, PER_STEP, *_OF_ACTORS, *_OF_CRITICS, *_OF_UPDATES],
]
