"""Which of the sidebar's controls apply in an environment. The others are not shown."""

from gymnasium.spaces import Discrete

from rlcore.envs.catalogue import OWN_MAP, OWN_MDP, entry_of
from rlcore.envs.environment import open_environment


def unused_settings(name: str) -> list[str]:
    """Those that have no effect there. Only an environment with listed states is opened, since that is quick."""
    entry = entry_of(name)
    is_listed = entry.kind in ("table", "numbered")
    environment = open_environment(name) if is_listed and name not in (OWN_MAP, OWN_MDP) and not entry.grid else None
    has_state_index = is_listed and (environment is None or isinstance(environment.observation_space, Discrete))
    applies = {
        "pixels": name == OWN_MAP or entry.grid or (environment and environment.rows),
        "normalise_images": entry.kind == "pixels",
        "normalise_observations": entry.kind != "pixels" and not has_state_index,
        "action_bins": entry.continuous,
        "initial_std": entry.continuous,
        "initial_chance": not entry.continuous,
    }
    return [setting for setting in applies if not applies[setting]]


def offers_upload(name: str) -> bool:
    """A map or an MDP is offered in place of an environment of the same kind: one of ours with a transition table."""
    return entry_of(name).kind == "table" and not entry_of(name).is_users
