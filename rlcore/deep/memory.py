"""What an arm of this package needs of the memory: its seeds, their environments and curves, and its workers."""

from collections import Counter
from math import prod
from typing import Any, NamedTuple

from rlcore.algorithms.linear_sarsa.tiles import weights_shape
from rlcore.core.algorithm import ALGORITHMS
from rlcore.core.experiment import Arm, Budget
from rlcore.core.memory_needs import Needs
from rlcore.deep.loop.collection import MOST_PLAYED
from rlcore.deep.loop.learner import most_steps
from rlcore.deep.policy import MOST_AT_ONCE, Interface
from rlcore.envs.environment import Environment
from rlcore.envs.spaces.bounds import Bounds
from rlcore.envs.spaces.encoding import encoder_for, number_actions, policy_actions

PROCESS_BYTES = 270_000_000  # of a worker that has loaded torch
FLOAT_BYTES = 4
_SEED_BYTES = 12_000  # its random generators and lists
_MOMENT_BYTES = 40_000  # of the timeline, beside the weights: the records of torch's views, a sample of the buffer
_MAP_POINTS = 1024  # at which a page's map asks the agent
_SEEDS, _HIDDEN = "the number of seeds", "hidden"


class SeedNeeds(NamedTuple):
    """The bytes of one seed."""

    state: dict[str, int]
    lasting: dict[str, int]
    passing: dict[str, int]
    weights: int  # of an agent
    forward: int  # to pass one observation through it


def needs_of(arm: Arm, environment: Environment, n_seeds: int, budget: Budget, watched: bool, env_bytes: int) -> Needs:
    """`env_bytes` is the bytes of one."""
    settings: Any = arm.settings
    family, steps = ALGORITHMS[arm.algorithm].family, most_steps(environment, budget)
    actions = (
        number_actions(environment, settings.action_bins)
        if family in ("linear", "dqn")
        else policy_actions(environment)
    )
    interface = Interface(environment, encoder_for(environment, getattr(settings, "pixels", False)), actions)
    workers, n_envs = getattr(settings, "workers", 0), getattr(settings, "n_envs", 1)
    if family == "linear":
        seed = _tiles(arm, interface)
    else:
        from rlcore.deep.network_memory import needs_of_seed  # which brings in torch

        seed = needs_of_seed(arm, interface, -(-steps // max(workers, 1)))

    table = environment.table.legal.size if environment.table else 0
    state = Counter(seed.state) + Counter({_SEEDS: 8 * table + _bytes_of_episodes(interface, n_envs, steps)})
    lasting = Counter(seed.lasting) + Counter({"n_envs" if n_envs > 1 else _SEEDS: n_envs * env_bytes + _SEED_BYTES})
    in_worker = n_seeds * (3 * state.total() + lasting.total() + sum(seed.passing.values()))  # it sends its state
    if workers:  # it keeps their state while they are away
        state = Counter({name: (1 + workers) * size for name, size in state.items()})
    passing = _times(n_seeds, seed.passing)
    if watched:  # the curves play greedy episodes with a copy of the weights
        lasting.update({_HIDDEN if family != "linear" else "tilings": 2 * seed.weights, _SEEDS: env_bytes})
        passing = max(passing, _measuring(interface, seed, n_seeds, family), key=lambda each: sum(each.values()))
    moment = _MOMENT_BYTES + seed.weights + 40 * table
    return Needs(
        _times(n_seeds, state), _times(n_seeds, lasting), passing, moment, workers * (PROCESS_BYTES + in_worker)
    )


def _times(factor: int, sizes: dict[str, int]) -> dict[str, int]:
    return {name: factor * size for name, size in sizes.items()}


def _measuring(interface: Interface, seed: SeedNeeds, n_seeds: int, family: str) -> dict[str, int]:
    """Every state of a table goes through the network: for a value method's curves, that of every seed."""
    if (table := interface.environment.table) is None:
        return {_HIDDEN: _MAP_POINTS * seed.forward * bool(interface.environment.quantities)}
    seeds, shape = n_seeds if family in ("linear", "dqn") else 1, interface.encoder.input_shape
    at_once = seeds * len(table.legal)
    if len(shape) == 3:
        at_once = min(at_once, max(MOST_AT_ONCE // prod(shape), seeds))
    return {_HIDDEN: at_once * seed.forward, _SEEDS: 40 * seeds * table.legal.size}


def _bytes_of_episodes(interface: Interface, n_envs: int, steps: int) -> int:
    """The actions of the episodes under way are Python lists."""
    action = 72 + 32 * interface.actions.size if isinstance(interface.actions, Bounds) else 8
    return action * min(steps, n_envs * min(interface.environment.time_limit or MOST_PLAYED, MOST_PLAYED))


def _tiles(arm: Arm, interface: Interface) -> SeedNeeds:
    settings: Any = arm.settings
    weights = FLOAT_BYTES * prod(weights_shape(interface, settings.tilings))
    forward = settings.tilings * (24 * prod(interface.encoder.shape) + FLOAT_BYTES * interface.actions.size)
    return SeedNeeds({"tilings": weights}, {}, {}, weights, forward)
