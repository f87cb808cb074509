"""The catalogue of environments. Each module of `builtin/` that is listed here declares its `ENTRIES`."""

from importlib import import_module

from rlcore.core.model import unknown
from rlcore.envs.entry import DECAYING_ALPHA, Entry

# In the order of the menus.
MODULES = (
    "gridworlds",
    "maximisation_bias",
    "bandit",
    "gymnasium_envs",
    "puck",
    "catch",
    "extras",
)

ENVIRONMENTS: dict[str, Entry] = {}  # users add their own
for module in MODULES:
    ENVIRONMENTS |= import_module(f"rlcore.envs.builtin.{module}").ENTRIES

OWN_MAP = "map"  # the environment's name in an experiment whose grid came from the user
OWN_MDP = "mdp"  # the name of a user's MDP, where presets and forms need one
FROM_FILES = {
    OWN_MAP: Entry(
        "Your map", "A map of your own. Its rewards are under “Map”.", episodes=1000, tabular=DECAYING_ALPHA
    ),
    OWN_MDP: Entry(
        "Your MDP",
        "A small one is a graph: circles are states, and dots are actions. A large one is plotted state by state.",
        gamma=0.9,
        episodes=2000,
        tabular={"alpha": 0.3, "alpha_end": 0.01, "epsilon": 0.3, "epsilon_end": 0.1},
    ),
}


def entry_of(name: str) -> Entry:
    """Of a built-in environment, or of one that the user brought."""
    if name not in (entries := ENVIRONMENTS | FROM_FILES):
        raise unknown("environment", name, ENVIRONMENTS)
    return entries[name]
