"""How an algorithm is declared. Learners are named, not imported, so that listing them costs nothing."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from rlcore.core.memory_needs import Needs, Workload
from rlcore.core.model import unknown
from rlcore.core.settings import PresetLayer, Settings, Values


class Card(NamedTuple):
    """What the app shows about an algorithm, beside its summary."""

    update: str  # in LaTeX
    fails: str
    paper: str


@dataclass(frozen=True, kw_only=True)
class Algorithm:
    name: str
    title: str
    summary: str
    family: str  # under which menus and the reference list it. Other code asks for the capabilities below
    settings: type[Settings]
    learner: str  # its class, or a table learner's update rule. Such names are for `pkgutil.resolve_name`
    trained_by: str = ""  # if `learner` is for one seed: the `Learner` that runs one of those for each seed
    explainer: str = ""  # and the class that measures and formats its updates
    memory: Callable[[Workload], Needs]  # made by `memory_needs.estimator`
    presets: tuple[PresetLayer, ...] = ()  # later ones override earlier ones
    switches: Values = field(default_factory=dict)  # the settings that make it this variant, with or without a preset
    card: Card | None = None
    shown_in: str = ""  # an environment that shows its point better than the one that its page opens on
    default_in: tuple[str, ...] = ()  # the environments that open with this algorithm
    tuned_by_default: bool = False  # whether tuning tries it wherever it fits, when no algorithms are named

    learns_from: Literal["on-policy", "off-policy", "model"]
    observations: Literal["model", "countable", "vectors", "any"] = "any"  # "vectors" are anything but images
    actions: Literal["discrete", "continuous", "any"] = "any"
    tabular: bool = False
    has_workers: bool = False  # processes of its own
    plugin: Any = None  # what `rlcore.plugins` knows of a user's own class

    @property
    def plans(self) -> bool:
        """Whether it sweeps over a known model, in place of playing episodes."""
        return self.learns_from == "model"

    @property
    def has_update_rule(self) -> bool:
        """Whether `learner` names an update rule for the tabular loop."""
        return self.tabular and not self.plans


ALGORITHMS: dict[str, Algorithm] = {}  # `rlcore.algorithms` fills it, and users add their own


def find_algorithm(name: str) -> Algorithm:
    if name not in ALGORITHMS:
        if ".py" in str(name).lower():
            raise ValueError(
                f"The algorithm {name!r} has not been loaded. Start with --algorithm and its file, "
                "or in Python call rlcore.add_algorithm."
            )
        raise unknown("algorithm", name, ALGORITHMS)
    return ALGORITHMS[name]
