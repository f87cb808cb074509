"""DQN and its extensions: settings, presets and card."""

from functools import partial
from typing import Any, ClassVar, Literal, Self

from pydantic import model_validator

from rlcore.core.algorithm import Algorithm, Card
from rlcore.core.memory_needs import estimator
from rlcore.core.settings import Presets, Values, exploration_rate, final_exploration_rate, lookahead, setting
from rlcore.deep.spec import (
    SEED_SET,
    Approximation,
    ScaledValues,
    batch_size,
    buffer_size,
    gradient_steps,
    learning_starts,
    random_hold,
    soft_update,
    train_every,
)
from rlcore.envs.presets import ANY, ATARI, CONTINUOUS, NOT_BUILT_IN, NUMBERED

_EXTENSIONS = ("double", "dueling", "prioritized", "noisy", "categorical")
_REPLAYS: dict[str, list[Any]] = {"replay": [True]}
_PRIORITIZES = _REPLAYS | {"prioritized": [True]}
_CATEGORICAL: dict[str, list[Any]] = {"categorical": [True]}
_USES_EPSILON: dict[str, Any] = {"when": {"noisy": [False]}, "unless": "noisy_epsilon"}


class DQN(ScaledValues, Approximation):
    epsilon: float = exploration_rate(1.0, **_USES_EPSILON)
    epsilon_end: float | None = final_exploration_rate(0.05, **_USES_EPSILON)

    replay: bool = setting(
        True,
        "Experience replay",
        "Learn from random batches of a replay buffer. Off, each transition is used once.",
        main=True,
    )
    target_network: bool = setting(
        True,
        "Target network",
        "Compute targets with a delayed copy of the network. Off, targets move with every update.",
        main=True,
    )
    double: bool = setting(
        False,
        "Double",
        "The online network selects the next action and the target network evaluates it: less overestimation.",
        main=True,
        search=(False, True),
    )
    dueling: bool = setting(
        False,
        "Dueling",
        "Learn the state value V and each action's advantage A in separate heads.",
        main=True,
        search=(False, True),
    )
    prioritized: bool = setting(
        False, "Prioritized replay", "Sample transitions with large TD errors more often.", main=True, when=_REPLAYS
    )
    noisy: bool = setting(False, "Noisy network", "Explore by learned noise in the weights, in place of ε.", main=True)
    categorical: bool = setting(
        False, "Categorical (C51)", "Learn the distribution of the return, not just its mean.", main=True
    )
    n_step: int = lookahead(1)

    random_hold: int = random_hold()
    loss: Literal["mse", "huber"] = setting(
        "mse",
        "Loss",
        "Mean squared error, or the Huber loss, which is more stable but underweights rare large errors.",
        when={"categorical": [False]},
    )
    clip_rewards: bool = setting(
        False, "Clip rewards", "Learn from rewards clipped to −1 … 1, as on Atari. Reported returns are not clipped."
    )
    batch_size: int = batch_size(when=_REPLAYS)
    buffer_size: int = buffer_size(100_000, when=_REPLAYS)
    learning_starts: int = learning_starts()
    train_every: int = train_every(4)
    gradient_steps: int = gradient_steps()
    target_update: Literal["hard", "soft"] = setting(
        "hard",
        "Target update",
        "Copy the online network periodically (hard), or move towards it after every update (soft).",
        when={"target_network": [True]},
    )
    target_every: int = setting(
        200,
        "Target update interval",
        "Steps between copies to the target network. Too many propagate values slowly; too few are unstable.",
        when={"target_network": [True], "target_update": ["hard"]},
        ge=1,
        le=10**9,
        search=(25, 50, 100, 200, 500, 1000, 2000, 5000),
    )
    tau: float = soft_update(when={"target_network": [True], "target_update": ["soft"]})
    priority: Literal["proportional", "rank"] = setting(
        "proportional",
        "Priority",
        "Proportional to the TD error, or to 1 / its rank, which is robust to outliers.",
        when=_PRIORITIZES,
    )
    priority_alpha: float = setting(
        0.5,
        "Priority exponent α",
        "0 samples uniformly. Too high replays the same few transitions.",
        when=_PRIORITIZES,
        ge=0,
        le=1,
    )
    priority_beta: float = setting(
        0.4,
        "Importance sampling β",
        "How much of the sampling bias is corrected at first; it rises to 1. Low is fast but biased.",
        when=_PRIORITIZES,
        ge=0,
        le=1,
    )
    noise_scale: float = setting(
        0.5,
        "Initial noise σ₀",
        "The initial scale of the weight noise. Too high swamps the values; too low does not explore.",
        when={"noisy": [True]},
        gt=0,
        le=10,
    )
    noisy_epsilon: bool = setting(
        False,
        "Keep ε with the noise",
        "Also explore ε-greedily. Weight noise alone seldom gets past pits to a distant goal.",
        when={"noisy": [True]},
    )
    atoms: int = setting(
        51,
        "Atoms",
        "Points in the support of the return distribution. Too few are coarse; too many are slow.",
        when=_CATEGORICAL,
        ge=2,
        le=501,
    )
    v_min: float | None = setting(
        None,
        "Lowest return",
        "The first atom: lower returns are clipped to it. Too low is coarse. Empty follows the rewards seen.",
        when=_CATEGORICAL,
        ge=-1e9,
        le=1e9,
    )
    v_max: float | None = setting(
        None,
        "Highest return",
        "The last atom: higher returns are clipped to it. Too high is coarse. Empty follows the rewards seen.",
        when=_CATEGORICAL,
        ge=-1e9,
        le=1e9,
    )
    fit_range: bool = setting(
        True,
        "Fit the range to the rewards",
        "Moves the lowest and highest return if the rewards or γ call for another range. Off keeps them as given.",
        when=_CATEGORICAL,
    )

    @model_validator(mode="after")
    def ordered_atoms(self) -> Self:
        if self.v_min is not None and self.v_max is not None and self.v_min >= self.v_max:
            raise ValueError(f"v_min = {self.v_min:g} must be below v_max = {self.v_max:g}: change one, or empty both.")
        return self

    named_switches: ClassVar[tuple[str, ...]] = (*_EXTENSIONS, "replay", "target_network")
    switches_off: ClassVar[dict[str, str]] = {"v_min": "fit_range", "v_max": "fit_range"}
    added_later: ClassVar[Values] = ScaledValues.added_later | {"fit_range": False}

    def method_title(self) -> str:
        used = [name for name in _EXTENSIONS if getattr(self, name) and self.matters(name)]
        lacks = [words for words, has in (("replay", self.replay), ("target network", self.target_network)) if not has]
        of_rainbow = [name for name in _EXTENSIONS if name not in used] + ["n-step"] * (self.n_step == 1)
        if len(of_rainbow) <= 1:
            name, lacks = "Rainbow", of_rainbow + lacks
        else:
            words = [each.title() for each in used if each != "categorical"]
            name = " ".join([*words, "C51" if self.categorical else "DQN"])
        return f"{name} without {' or '.join(lacks)}" if lacks else name

    def revised(self, **given: Any) -> Self:
        """As for any settings. Given alone, `train_every` means one update each time, and `tau` soft updates."""
        implied: dict[str, Any] = {"gradient_steps": 1} if "train_every" in given else {}
        if ("tau" in given) != ("target_every" in given):
            implied["target_update"] = "soft" if "tau" in given else "hard"
        return super().revised(**implied | given)


_NUMBERED: Values = {
    "steps": 20_000,
    "hidden": (128,),
    "learning_rate": 5e-3,
    "target_every": 100,
    "decay_share": 0.5,
    "epsilon_end": 0.1,
    "noisy_epsilon": True,
}
# With a γ nearer 1, a step more or less changes the values by less than their errors, and greedy policies loop.
_GRID = _NUMBERED | {"steps": 40_000, "hidden": (64,), "gamma": 0.95, "noise_scale": 0.1, "atoms": 21}
# One row serves every variant, so that they differ by their switches alone.
PRESETS: Presets = {
    ANY: {"steps": 50_000, "random_hold": 4},
    CONTINUOUS: {"steps": 50_000, "random_hold": 20, "action_bins": 3},
    NUMBERED: _NUMBERED | {"steps": 30_000, "random_hold": 2},
    # Where falls are frequent, returns while exploring are far below any that matter, so C51 is told its range.
    ("cliff", "CliffWalking-v1"): _GRID | {
        "loss": "huber", "target_every": 50, "random_hold": 2, "learning_rate": 1e-2, "v_min": -40.0, "v_max": 0.0,
    },
    "maze": _GRID | {"learning_starts": 5000, "decay_share": 0.8, "v_min": -2.0, "v_max": 10.0},
    "windy": _GRID | {"steps": 50_000, "v_min": -20.0, "v_max": 0.0},
    "four-rooms": _NUMBERED | {"v_min": -50.0, "v_max": 0.0},
    "dyna-maze": _NUMBERED | {"steps": 15_000},
    "FrozenLake-v1": _NUMBERED | {"steps": 40_000, "v_min": 0.0, "v_max": 1.0},
    "Taxi-v4": _NUMBERED | {
        "steps": 200_000, "gamma": 0.95, "loss": "huber", "learning_rate": 1e-2, "train_every": 8, "batch_size": 128,
        "target_every": 250, "v_min": -30.0, "v_max": 20.0,
    },
    # Repeated random actions take the cart to the track's ends. Without them, half of the seeds end up drifting off.
    "CartPole-v1": {
        "steps": 40_000, "hidden": (128,), "gamma": 0.99, "random_hold": 3, "learning_rate": 9e-3, "train_every": 8,
        "batch_size": 128, "target_every": 48, "epsilon_end": 0.15, "priority_alpha": 0.2, "atoms": 11, "v_min": 0.0,
        "v_max": 100.0, "noisy_epsilon": True,
    },
    "Acrobot-v1": {
        "steps": 120_000, "random_hold": 4, "decay_share": 0.2, "epsilon_end": 0.02, "gamma": 0.99,
        "learning_rate": 2e-3, "target_every": 200, "learning_starts": 2000, "atoms": 21, "v_min": -100.0, "v_max": 0.0,
    },
    "MountainCar-v0": {
        "steps": 100_000, "random_hold": 20, "learning_starts": 3000, "decay_share": 0.5, "epsilon_end": 0.02,
        "learning_rate": 5e-3, "train_every": 8, "batch_size": 128, "target_every": 100, "v_min": -100.0, "v_max": 0.0,
    },
    "Pendulum-v1": {"steps": 50_000, "action_bins": 5, "gamma": 0.98, "learning_rate": 4e-3, "target_every": 100},
    # While the replay buffer is full of early crashes, it hovers and does not try to land. A small one forgets them.
    "LunarLander-v3": {
        "steps": 250_000, "hidden": (128, 128), "gamma": 0.995, "learning_rate": 1e-3, "max_gradient_norm": 10.0,
        "buffer_size": 30_000, "target_every": 250, "learning_starts": 2000, "epsilon": 0.5, "decay_share": 0.2,
        "v_min": -200.0, "v_max": 200.0,
    },
    "catch": {"steps": 12_000, "hidden": (64,), "gamma": 0.9, "learning_rate": 4e-3, "target_every": 100},
    ATARI: {
        "steps": 2_000_000, "hidden": (512,), "learning_rate": 1e-4, "learning_rate_end": None, "batch_size": 32,
        "learning_starts": 20_000, "target_every": 2000, "epsilon": 1.0, "epsilon_end": 0.01, "decay_share": 0.1,
        "loss": "huber", "max_gradient_norm": 10.0, "clip_rewards": True, "v_min": -10.0, "v_max": 10.0,
        "fit_range": False, "device": "auto", "threads": None,
    },
}  # fmt: skip
# Tuned on `benchmarks/suite`. Two layers or longer repeats fail more often to balance a pole, and a higher learning
# rate overestimates values where the only reward is for a goal.
GENERAL_DEFAULTS: Presets = {
    NOT_BUILT_IN: {
        "steps": 100_000, "hidden": (256,), "train_every": 8, "batch_size": 128, "buffer_size": 30_000,
        "decay_share": 0.2, "random_hold": 3,
    },
}  # fmt: skip

dqn_variant = partial(
    Algorithm,
    family="dqn",
    settings=DQN,
    learner="rlcore.algorithms.dqn.dqn:DQNLearner",
    explainer="rlcore.algorithms.dqn.explain:DQNExplainer",
    trained_by=SEED_SET,
    memory=estimator("rlcore.algorithms.dqn.memory:needs"),
    presets=(PRESETS, GENERAL_DEFAULTS),
    learns_from="off-policy",
    actions="discrete",
)

DQN_SPEC = dqn_variant(
    name="dqn",
    title="DQN",
    summary="Q-learning with a neural network, stabilised by a replay buffer and a target network.",
    tuned_by_default=True,
    card=Card(
        update=r"L = \big(\,r + \gamma \max_b Q^{-}(s^\prime,b) - Q(s,a)\,\big)^2",
        fails="It overestimates values, can forget what it had learned, and needs a small set of discrete actions.",
        paper="Mnih et al., *Human-level control through deep reinforcement learning*, 2015",
    ),
)

DOUBLE_DQN_SPEC = dqn_variant(
    name="double-dqn",
    title="Double DQN",
    summary="One network selects the next action and the other evaluates it, which reduces overestimation.",
    switches={"double": True},
    card=Card(
        update=r"L = \big(\,r + \gamma\, Q^{-}(s^\prime, \arg\max_b Q(s^\prime,b)) - Q(s,a)\,\big)^2",
        fails="It gains nothing where values were not overestimated. Its two networks are alike, so some bias remains.",
        paper="van Hasselt, Guez and Silver, *Deep reinforcement learning with double Q-learning*, 2016",
    ),
)

DUELING_DQN_SPEC = dqn_variant(
    name="dueling-dqn",
    title="Dueling DQN",
    summary="Learns the state value and each action's advantage separately.",
    switches={"dueling": True},
    card=Card(
        update=r"Q(s,a) = V(s) + A(s,a) - \operatorname{mean}_b A(s,b)",
        fails="It gains little where there are few actions and the choice matters in every state.",
        paper="Wang et al., *Dueling network architectures for deep reinforcement learning*, 2016",
    ),
)

PRIORITIZED_DQN_SPEC = dqn_variant(
    name="prioritized-dqn",
    title="Prioritized DQN",
    summary="Replays transitions with large TD errors more often.",
    switches={"prioritized": True},
    card=Card(
        update=r"P(i) \propto |\delta_i|^{\alpha} \qquad w_i = (N\,P(i))^{-\beta} \qquad L = w_i\,\delta_i^2",
        fails="A noisy reward always has a large TD error, so it is replayed again and again with nothing to learn.",
        paper="Schaul, Quan, Antonoglou and Silver, *Prioritized experience replay*, 2016",
    ),
)

NOISY_DQN_SPEC = dqn_variant(
    name="noisy-dqn",
    title="Noisy DQN",
    summary="Explores by noise in its weights, and learns how much noise it needs.",
    switches={"noisy": True},
    card=Card(
        update=r"W = \mu + \sigma \odot \varepsilon \qquad \varepsilon \text{ is drawn afresh; } \mu \text{ and } "
        r"\sigma \text{ are learned}",
        fails="The noise can fade before a distant reward has been found.",
        paper="Fortunato et al., *Noisy networks for exploration*, 2018",
    ),
)

C51_SPEC = dqn_variant(
    name="c51",
    title="C51",
    summary="Learns the whole distribution of the return, not just its mean.",
    switches={"categorical": True},
    card=Card(
        update=r"m = \text{project}\big(r + \gamma\, Z^{-}(s^\prime,a^*)\big) \qquad L = \mathrm{KL}\big(m \,\|\, "
        r"Z(s,a)\big)",
        fails="Returns outside the range of its atoms are clipped, so it cannot tell them apart.",
        paper="Bellemare, Dabney and Munos, *A distributional perspective on reinforcement learning*, 2017",
    ),
)

RAINBOW_SPEC = dqn_variant(
    name="rainbow",
    title="Rainbow",
    summary="Double, dueling, prioritized, noisy, categorical and n-step DQN in one.",
    switches=dict.fromkeys(_EXTENSIONS, True) | {"n_step": 3},
    card=Card(
        update=r"m = \text{project}\big(\textstyle\sum_{i<n}\gamma^i r_i + \gamma^n Z^{-}(s_n,a^*)\big) \qquad L = "
        r"w\,\mathrm{KL}\big(m \,\|\, Z(s,a)\big)",
        fails="It has many hyperparameters and slow updates. On a small task, most of its extensions do not help.",
        paper="Hessel et al., *Rainbow: combining improvements in deep reinforcement learning*, 2018",
    ),
)
