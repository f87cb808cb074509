"""The settings of the learners that approximate their values: tile coding and the DQN family."""

from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, field_validator, model_validator

from rlcore.spec.settings import Settings, lookahead, setting

Width = Annotated[int, Field(ge=1, le=4096)]
_EXTENSIONS = ("double", "dueling", "prioritized", "noisy", "categorical")
_REPLAYS: dict[str, list[Any]] = {"replay": [True]}
_PRIORITIZES = _REPLAYS | {"prioritized": [True]}
_CATEGORICAL: dict[str, list[Any]] = {"categorical": [True]}
_USES_EPSILON: dict[str, Any] = {"when": {"noisy": [False]}, "unless": "noisy_epsilon"}


def random_share(default: float, **conditions: Any) -> Any:
    help = "The chance of a random action. Too high wastes reward; too low may never find the better way."
    return setting(default, "Exploration ε", help, main=True, live=True, ge=0, le=1, **conditions)


def final_random_share(default: float, **conditions: Any) -> Any:
    help = "ε moves in a straight line to this. Empty keeps it constant."
    return setting(default, "Final ε", help, live=True, ge=0, le=1, **conditions)


class Approximation(Settings):
    epsilon: float = random_share(0.1)
    epsilon_end: float | None = final_random_share(0.0)
    decay_share: float = setting(
        0.3,
        "ε decays over",
        "The share of the budget after which ε is final. Too high leaves no time to refine; too low stops looking.",
        gt=0,
        le=1,
    )
    action_bins: int | None = setting(
        None,
        "Action levels",
        "Evenly spaced levels for each continuous action. Too few are clumsy; too many are slow to tell apart.",
        ge=2,
        le=101,
    )


class LinearSarsa(Approximation):
    alpha: float = setting(
        0.5,
        "Step size α",
        "How far a value moves towards its target, shared among its tiles. Too high never settles; too low is slow.",
        main=True,
        live=True,
        gt=0,
        le=1,
    )
    alpha_end: float | None = setting(
        0.05,
        "Final α",
        "α moves in a straight line to this over the whole budget. Empty keeps it constant.",
        live=True,
        gt=0,
        le=1,
    )
    tilings: int = setting(
        8,
        "Tilings",
        "Shifted grids laid over the observations. More give finer values and cost time; 1 is a plain table.",
        main=True,
        ge=1,
        le=64,
    )
    tiles: int = setting(
        8,
        "Tiles across",
        "Tiles along each quantity. Too many share nothing between neighbours; too few blur states that differ.",
        main=True,
        ge=1,
        le=100,
    )


class Networked(Settings):
    """What every learner with a network has."""

    hidden: tuple[Width, ...] = setting(
        (64, 64),
        "Hidden layers",
        "The width of each layer; none makes it linear. Too small cannot fit the task; too large is slow.",
        max_length=8,
    )
    pixels: bool = setting(
        False,
        "See the grid as pixels",
        "On a grid world, show a convolutional network a picture of the map in place of the cell's number.",
    )
    device: Literal["cpu", "auto", "cuda", "mps"] = setting(
        "cpu", "Device", "auto takes a GPU where there is one. That pays for large pictures, not for small networks."
    )
    threads: int | None = setting(
        1,
        "Threads",
        "Cores for one operation. More help with large pictures and slow small networks. Empty lets torch choose.",
        ge=1,
        le=256,
    )

    @field_validator("hidden", mode="before")
    @classmethod
    def widths(cls, given: Any) -> Any:
        """Also accept one width, or text such as "64,64"."""
        if isinstance(given, str):
            return given.strip("()[]").replace(",", " ").split()
        return (given,) if isinstance(given, int) else () if given is None else given


class Neural(Networked):
    """What every learner has that trains its network by gradient descent."""

    learning_rate: float = setting(
        2e-3,
        "Learning rate",
        "The size of the optimiser's steps. Too high forgets what it learned, or diverges; too low learns slowly.",
        main=True,
        live=True,
        gt=0,
        le=10,
    )
    learning_rate_end: float | None = setting(
        0.0,
        "Final learning rate",
        "The learning rate moves in a straight line to this over the whole budget. Empty keeps it constant.",
        live=True,
        ge=0,
        le=10,
    )
    max_gradient_norm: float | None = setting(
        None,
        "Gradient limit",
        "Longer gradients are shortened to this. Too low makes light of rare large errors. Empty sets no limit.",
        gt=0,
        le=1e6,
    )


class DQN(Neural, Approximation):
    epsilon: float = random_share(1.0, **_USES_EPSILON)
    epsilon_end: float | None = final_random_share(0.05, **_USES_EPSILON)

    replay: bool = setting(
        True, "Experience replay", "Learn from a random batch of old steps. Off, it sees each step once.", main=True
    )
    target_network: bool = setting(
        True, "Target network", "Take targets from a lagging copy. Off, the network chases itself.", main=True
    )
    double: bool = setting(
        False, "Double", "One network picks the next action and the other prices it: less overestimation.", main=True
    )
    dueling: bool = setting(
        False, "Dueling", "Learn a state's value apart from each action's advantage over the others.", main=True
    )
    prioritized: bool = setting(
        False, "Prioritized replay", "Replay the steps with large errors more often.", main=True, when=_REPLAYS
    )
    noisy: bool = setting(False, "Noisy network", "Explore by learned noise in the weights, in place of ε.", main=True)
    categorical: bool = setting(
        False, "Categorical (C51)", "Learn the distribution of the return, not just its mean.", main=True
    )
    n_step: int = lookahead(1)

    random_hold: int = setting(
        1,
        "Hold random actions",
        "The steps that a random action lasts, on average. Too few only dither; too many are reckless.",
        ge=1,
        le=1000,
    )
    loss: Literal["mse", "huber"] = setting(
        "mse",
        "Loss",
        "Squared error learns means. Huber is steadier, but makes light of rare large errors, such as a fall.",
        when={"categorical": [False]},
    )
    clip_rewards: bool = setting(
        False, "Clip rewards", "Learn from rewards cut to −1 … 1, as on Atari. Reported returns stay the real ones."
    )
    batch_size: int = setting(
        64, "Batch size", "Steps in one update. Too few are noisy; too many are slow.", when=_REPLAYS, ge=1, le=4096
    )
    buffer_size: int = setting(
        100_000,
        "Replay size",
        "Steps remembered. Too few forget how to recover from mistakes; too many keep stale experience.",
        when=_REPLAYS,
        ge=1,
        le=10**12,
    )
    learning_starts: int = setting(
        500,
        "Learning starts",
        "Random steps before the first update. Too few overfit the first moves; too many waste the budget.",
        ge=0,
        le=10**9,
    )
    train_every: int = setting(
        4, "Train every", "Steps between updates. Fewer need less experience and more computing.", ge=1, le=10_000
    )
    gradient_steps: int = setting(
        1, "Updates each time", "More get more out of each step, but cost time and can overfit.", ge=1, le=10_000
    )
    target_update: Literal["hard", "soft"] = setting(
        "hard",
        "Target update",
        "Copy the network now and then, or drift towards it after every update.",
        when={"target_network": [True]},
    )
    target_every: int = setting(
        200,
        "Copy every",
        "Steps between copies. Too many spread news slowly, one step a copy; too few make the targets restless.",
        when={"target_network": [True], "target_update": ["hard"]},
        ge=1,
        le=10**9,
    )
    tau: float = setting(
        0.02,
        "Drift τ",
        "How far the target moves at each update. Too high makes the targets restless; too low spreads news slowly.",
        when={"target_network": [True], "target_update": ["soft"]},
        gt=0,
        le=1,
    )
    priority: Literal["proportional", "rank"] = setting(
        "proportional",
        "Priority",
        "In proportion to the error, or to 1 / its rank, which is deaf to outliers.",
        when=_PRIORITIZES,
    )
    priority_alpha: float = setting(
        0.5,
        "Priority exponent α",
        "0 samples evenly. Too high replays the same few steps.",
        when=_PRIORITIZES,
        ge=0,
        le=1,
    )
    priority_beta: float = setting(
        0.4,
        "Correction β",
        "How much of the sampling bias is undone at first; it rises to 1. Low is fast but biased.",
        when=_PRIORITIZES,
        ge=0,
        le=1,
    )
    noise_scale: float = setting(
        0.5,
        "Initial noise σ₀",
        "The noise that the weights start with. Too high drowns the values; too low does not explore.",
        when={"noisy": [True]},
        gt=0,
        le=10,
    )
    noisy_epsilon: bool = setting(
        False,
        "Keep ε with the noise",
        "Also act at random, on ε's schedule. Noise alone seldom gets past pits to a distant goal.",
        when={"noisy": [True]},
    )
    atoms: int = setting(
        51,
        "Atoms",
        "The returns that it tells apart. Too few blur; too many are slow.",
        when=_CATEGORICAL,
        ge=2,
        le=501,
    )
    v_min: float | None = setting(
        None,
        "Lowest return",
        "The first atom. Too high makes bad outcomes look alike; too low blurs. Empty follows the rewards seen.",
        when=_CATEGORICAL,
        ge=-1e9,
        le=1e9,
    )
    v_max: float | None = setting(
        None,
        "Highest return",
        "The last atom. Too low makes good outcomes look alike; too high blurs. Empty follows the rewards seen.",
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
