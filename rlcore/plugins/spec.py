"""What is known of a user's algorithm, from the parameters that its methods name."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any

from pydantic import AfterValidator, PlainSerializer, create_model

from rlcore.core.settings import Settings, setting

# What `__init__` and `learn` may ask for.
GIVEN_AT_START = ("n_states", "n_actions", "observation_space", "action_space", "rng")
GIVEN_EACH_STEP = (
    "state",
    "action",
    "reward",
    "next_state",
    "next_action",
    "terminated",
    "truncated",
    "mask",
    "next_mask",
)

# Names that mean the same as in the built-in algorithms: type, default, title, help and limits.
KNOWN_SETTINGS: dict[str, tuple[type, Any, str, str, dict[str, Any]]] = {
    "gamma": (float, 0.99, "Discount γ", "What a reward one step later is worth.", {"ge": 0, "le": 1}),
    "alpha": (float, 0.1, "Step size α", "How far a value moves towards its target.", {"gt": 0, "le": 1}),
    "epsilon": (float, 0.1, "Exploration ε", "The probability of a random action.", {"ge": 0, "le": 1}),
    "lam": (float, 0.8, "Trace decay λ", "How far back an error is passed.", {"ge": 0, "le": 1}),
    "n_step": (int, 4, "n-step return", "Real rewards summed before bootstrapping.", {"ge": 1}),
}
_MAX_MAIN_SETTINGS = 4

# Any number. A whole one stays an int, since the user's class may use it as a count.
Number = Annotated[
    float,
    AfterValidator(lambda value: int(value) if value.is_integer() else value),
    PlainSerializer(lambda value: value),
]
Declared = tuple[tuple[str, Any, Any], ...]  # each setting's name, type and default


@dataclass(frozen=True)
class Plugin:
    kind: type
    start: tuple[str, ...]  # which of GIVEN_AT_START it takes
    step: tuple[str, ...]  # and of GIVEN_EACH_STEP
    parameters: Mapping[str, str]  # from each of its settings to the parameter that takes it
    defaults: Mapping[str, Any]  # of the settings to which its author gave one
    acts_greedily: bool  # whether `act` takes `greedy`
    takes_mask: bool  # whether `act` takes `mask`
    reference: str  # what `--algorithm` was given for it; empty for a class from Python

    @property
    def numbers_states(self) -> bool:
        return "n_states" in self.start

    @property
    def numbers_actions(self) -> bool:
        return "n_actions" in self.start


class PluginSettings(Settings):
    """None is live: a user's class may keep a setting anywhere."""

    gamma: float = setting(
        0.99, "Discount γ", "Your class takes no gamma, so only the exact answer uses it.", ge=0, le=1
    )

    def __reduce__(self) -> tuple[Callable[..., Any], tuple[Any, ...]]:
        """Its class was created at run time, so another process must make it too."""
        return _rebuilt, (_DECLARED[type(self)], dict(self))


_DECLARED: dict[type, Declared] = {}


@cache
def settings_class(declared: Declared) -> type[PluginSettings]:
    fields: dict[str, Any] = {}
    for position, (name, kind, default) in enumerate(declared):
        unknown: tuple[str, str, dict[str, Any]] = (
            name.replace("_", " ").capitalize(),
            f"Passed to your class as {name}.",
            {},
        )
        title, help, limits = KNOWN_SETTINGS[name][2:] if name in KNOWN_SETTINGS else unknown
        fields[name] = kind, setting(default, title, help, main=position < _MAX_MAIN_SETTINGS, **limits)
    made = create_model("PluginSettings", __base__=PluginSettings, **fields)
    _DECLARED[made] = declared
    return made


def _rebuilt(declared: Declared, values: dict[str, Any]) -> PluginSettings:
    return settings_class(declared)(**values)
