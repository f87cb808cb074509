"""From the memory of one seed to that of an algorithm's whole run: its seeds, environments, curves and workers."""

from collections import Counter
from collections.abc import Callable
from math import prod
from typing import Any, NamedTuple

from rlcore.core.memory_needs import SEEDS, Needs, Sizes, Workload
from rlcore.deep.envs.python import MOST_PLAYED
from rlcore.deep.interface import Interface
from rlcore.deep.loop.clock import most_steps
from rlcore.deep.policy import MOST_AT_ONCE
from rlcore.envs.spaces.bounds import Bounds

FLOAT_BYTES = 4
_PROCESS_BYTES = 270_000_000  # of a worker that has loaded torch
_SEED_BYTES = 12_000  # its random generators and lists
_CURVE_BYTES = 150 * 200  # of one seed: its points, and the numbers in each
_SNAPSHOT_BYTES = 40_000  # of the timeline, beside the weights: the records of torch's views, a sample of the buffer
_MAP_POINTS = 1024  # at which a page's state map evaluates the agent


class SeedNeeds(NamedTuple):
    """The bytes of one seed."""

    state: Sizes
    persistent: Sizes
    temporary: Sizes
    weights: int  # of an agent
    forward: int  # for a forward pass on one observation
    sized_by: str = "hidden"  # the setting that decides these two


def run_needs(work: Workload, of_seed: Callable[[Any, Interface, int], SeedNeeds], value_based: bool = False) -> Needs:
    """`of_seed` takes the settings, the interface, and the most steps that one seed takes in one process."""
    settings, environment, n_seeds = work.arm.settings, work.environment, work.n_seeds
    interface = Interface.of(environment, work.arm)
    workers, n_envs = getattr(settings, "workers", 0), getattr(settings, "n_envs", 1)
    steps = most_steps(environment, work.budget)
    seed = of_seed(settings, interface, -(-steps // max(workers, 1)))

    table = environment.table.legal.size if environment.table else 0
    state = Counter(seed.state) + Counter({SEEDS: 8 * table + _bytes_of_episodes(interface, n_envs, steps)})
    persistent = Counter(seed.persistent)
    persistent["n_envs" if n_envs > 1 else SEEDS] += n_envs * work.env_bytes + _SEED_BYTES
    in_worker = n_seeds * (3 * state.total() + persistent.total() + sum(seed.temporary.values()))  # it sends its state
    state = _times(1 + workers, state)  # the main process keeps a copy of each worker's
    temporary: Sizes = _times(n_seeds, seed.temporary)
    if work.watched:  # the curves play greedy episodes with a copy of the weights
        state[SEEDS] += _CURVE_BYTES
        persistent.update({seed.sized_by: 2 * seed.weights, SEEDS: work.env_bytes})
        measuring = _measuring(interface, seed, n_seeds if value_based else 1)
        temporary = max(temporary, measuring, key=lambda each: sum(each.values()))
    snapshot, of_workers = _SNAPSHOT_BYTES + seed.weights + 40 * table, workers * (_PROCESS_BYTES + in_worker)
    return Needs(_times(n_seeds, state), _times(n_seeds, persistent), temporary, snapshot, of_workers)


def _times(factor: int, sizes: Sizes) -> Counter[str]:
    return Counter({name: factor * size for name, size in sizes.items()})


def _measuring(interface: Interface, seed: SeedNeeds, seeds: int) -> Sizes:
    """For the curves, every state of a table goes through the networks of this many seeds."""
    if (table := interface.environment.table) is None:
        return {seed.sized_by: _MAP_POINTS * seed.forward * bool(interface.environment.quantities)}
    at_once, shape = seeds * len(table.legal), interface.encoder.input_shape
    if len(shape) == 3:
        at_once = min(at_once, max(MOST_AT_ONCE // prod(shape), seeds))
    return {seed.sized_by: at_once * seed.forward, SEEDS: 40 * seeds * table.legal.size}


def _bytes_of_episodes(interface: Interface, n_envs: int, steps: int) -> int:
    """The actions of the episodes under way are Python lists."""
    action = 72 + 32 * interface.actions.size if isinstance(interface.actions, Bounds) else 8
    return action * min(steps, n_envs * min(interface.environment.time_limit or MOST_PLAYED, MOST_PLAYED))
