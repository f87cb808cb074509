"""Which algorithms can work in which worlds."""

from rlcore.envs.encoding import encoder_for, number_actions, shows_pictures
from rlcore.envs.world import World
from rlcore.spec.algorithms import ALGORITHMS, find_algorithm
from rlcore.spec.base import unknown
from rlcore.spec.experiment import Arm
from rlcore.spec.worlds import OWN_MAP, WORLDS

_KINDS = {
    "planning": ("table",),
    "prediction": ("table", "binned"),
    "control": ("table", "binned"),
    "linear": ("table", "binned", "vector"),
    "dqn": ("table", "binned", "vector", "pixels"),
}


def fits(algorithm: str, world_name: str) -> bool:
    """Whether an algorithm's preset can run in a catalogue world, or on a map of one's own. It opens nothing."""
    if world_name != OWN_MAP and world_name not in WORLDS:
        raise unknown("world", world_name, WORLDS)
    kind = "table" if world_name == OWN_MAP else WORLDS[world_name].kind
    return kind in _KINDS[find_algorithm(algorithm).family]


def require_fit(arm: Arm, world: World) -> None:
    """Refuse a wrong pairing in any world, with the reason and the algorithms that would fit."""
    algorithm = ALGORITHMS[arm.algorithm]
    if reason := _obstacle(algorithm.family, algorithm.title, world, getattr(arm.settings, "action_bins", None)):
        fitting = [name for name, other in ALGORITHMS.items() if not _obstacle(other.family, name, world, bins=2)]
        needs_bins = " with action_bins" if _obstacle("dqn", "", world, bins=None) else ""
        raise ValueError(f"{reason} These algorithms fit{needs_bins}: {', '.join(fitting)}." if fitting else reason)


def _obstacle(family: str, title: str, world: World, bins: int | None) -> str | None:
    if family == "linear" and shows_pictures(world.observation_space):
        return f"Tile coding needs a few quantities, but {world.name} shows pictures."
    try:
        if family == "planning":
            world.require_table(title)
        elif family in ("prediction", "control"):
            world.numberings()
        else:
            encoder_for(world)
            number_actions(world, bins)
    except ValueError as error:
        return str(error)
    return None
