"""Which algorithms can work in which environments."""

from rlcore.algorithms.presets import preset_settings
from rlcore.core.algorithm import ALGORITHMS, Algorithm, find_algorithm
from rlcore.core.experiment import Arm
from rlcore.envs.catalogue import entry_of
from rlcore.envs.environment import Environment, open_environment
from rlcore.envs.spaces.bounds import Bounds
from rlcore.envs.spaces.encoding import encoder_for, number_actions, policy_actions, shows_pictures
from rlcore.envs.spaces.numbering import number_space


def fits(algorithm: str, environment_name: str) -> bool:
    """Whether an algorithm's preset can run in a built-in environment, or in one of the user's own."""
    entry, method = entry_of(environment_name), find_algorithm(algorithm)
    if plugin := method.plugin:
        suits = not (entry.continuous and (plugin.numbers_actions or plugin.numbers_states))
        suits &= entry.countable or not plugin.numbers_states
    else:
        has_model = entry.kind == "table" or (entry.is_users and entry.kind == "numbered")  # or it may list one
        observable = {"model": has_model, "countable": entry.countable, "vectors": entry.kind != "pixels"}
        suits = observable.get(method.observations, True) and (entry.continuous or method.actions != "continuous")
    if suits and entry.is_users:  # a built-in environment need not be opened, which may take an extra
        bins = getattr(preset_settings(algorithm, environment_name), "action_bins", None)
        return not _obstacle(method, open_environment(environment_name), bins)
    return suits


def require_fit(arm: Arm, environment: Environment) -> None:
    """Refuse a wrong pairing in any environment, with the reason and the algorithms that would fit."""
    algorithm = ALGORITHMS[arm.algorithm]
    if reason := _obstacle(algorithm, environment, getattr(arm.settings, "action_bins", None)):
        as_it_is, with_bins = (
            [name for name, other in ALGORITHMS.items() if not _obstacle(other, environment, bins)]
            for bins in (None, 2)
        )
        offers = {"fit": as_it_is, "fit with action_bins": [name for name in with_bins if name not in as_it_is]}
        advice = [f"These algorithms {how}: {', '.join(names)}." for how, names in offers.items() if names]
        raise ValueError(" ".join([reason, *advice]))


def _obstacle(algorithm: Algorithm, environment: Environment, bins: int | None) -> str | None:
    title, plugin = algorithm.title, algorithm.plugin
    if plugin and plugin.numbers_actions and not number_space(environment.action_space):
        return f"{title} takes n_actions, but {environment.name} has {environment.action_space}. Take action_space."
    if plugin and plugin.numbers_states and not (environment.axes or number_space(environment.observation_space)):
        return f"{title} takes n_states, but those of {environment.name} cannot be counted. Take observation_space."
    if algorithm.observations == "vectors" and shows_pictures(environment.observation_space):
        return f"Tile coding needs a short observation vector, but {environment.name} shows pictures."
    try:
        if algorithm.plans:
            environment.require_table(title)
        elif algorithm.tabular or (plugin and plugin.numbers_states):
            environment.numberings()
        elif not plugin:
            encoder_for(environment)
            actions = (
                number_actions(environment, bins) if algorithm.actions == "discrete" else policy_actions(environment)
            )
            if algorithm.actions == "continuous" and not (isinstance(actions, Bounds) and actions.bounded.all()):
                return (
                    f"{title} needs bounded continuous actions, but {environment.name} has {environment.action_space}."
                )
    except ValueError as error:
        return str(error)
    return None
