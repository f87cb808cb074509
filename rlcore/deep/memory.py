"""From the memory of one seed to that of an algorithm's whole run: its seeds, environments, curves and workers."""

from collections import Counter
from collections.abc import Callable
from math import prod
from typing import Any, NamedTuple

from rlcore.core.memory_needs import SEEDS, Needs, Sizes, Workload
from rlcore.deep.envs.choosing import envs_for
from rlcore.deep.envs.python import MOST_PLAYED
from rlcore.deep.interface import Interface
from rlcore.deep.loop.clock import most_steps
from rlcore.deep.loop.curves import episodes_for
from rlcore.deep.native.lowering import LARGEST_TENSOR
from rlcore.deep.policy import MOST_AT_ONCE
from rlcore.envs.playing import step_cap
from rlcore.envs.spaces.bounds import Bounds

FLOAT_BYTES = 4
_PROCESS_BYTES = 270_000_000  # of a worker that has loaded torch
_SEED_BYTES = 80_000  # its modules, its programs' words, and the used part of their panels for matrix products
_ALGORITHM_BYTES = 1_500_000  # its recordings, and its log of episodes
_COMPILED_ENV_BYTES = 200
_CURVE_BYTES = 150 * 200  # of one seed: its points, and the numbers in each
_GREEDY_STEP_BYTES, _FIRST_GREEDY_STEPS = 16, 512
_SNAPSHOT_BYTES = 40_000  # of the timeline, beside the weights: the records of torch's views, a sample of the buffer
_MAP_POINTS = 1024  # at which a page's state map evaluates the agent


class SeedNeeds(NamedTuple):
    """The bytes of one seed."""

    state: Sizes
    persistent: Sizes
    update: Sizes  # the intermediate results of one
    weights: int  # of an agent
    forward: int  # for a forward pass on one observation
    largest: int = 0  # the elements in an update's largest tensor
    sized_by: str = "hidden"  # the setting that decides the last three


def run_needs(work: Workload, of_seed: Callable[[Any, Interface, int], SeedNeeds], value_based: bool = False) -> Needs:
    """`of_seed` takes the settings, the interface, and the most steps that one seed takes in one process.

    In the native engine every seed keeps room for its update. Eager torch frees that, and takes the seeds in turn.
    """
    settings, environment, n_seeds = work.arm.settings, work.environment, work.n_seeds
    interface = Interface.of(environment, work.arm)
    workers, n_envs = getattr(settings, "workers", 0), getattr(settings, "n_envs", 1)
    steps, is_compiled = most_steps(environment, work.budget), envs_for(interface).is_compiled
    seed = of_seed(settings, interface, -(-steps // max(workers, 1)))

    table = environment.table.legal.size if environment.table else 0
    played = 0 if is_compiled else _bytes_of_episodes(interface, n_envs, steps)
    state, persistent = Counter(seed.state) + Counter({SEEDS: 8 * table + played}), Counter(seed.persistent)
    env_bytes = FLOAT_BYTES * interface.obs_size + (_COMPILED_ENV_BYTES if is_compiled else work.env_bytes)
    persistent.update({"n_envs" if n_envs > 1 else SEEDS: n_envs * (env_bytes + seed.forward)})
    persistent.update({SEEDS: _SEED_BYTES})
    temporary = Counter(seed.update)
    if seed.largest <= LARGEST_TENSOR:
        persistent, temporary = persistent + temporary, Counter()
    in_worker = n_seeds * (3 * state.total() + persistent.total()) + temporary.total()  # it sends its state
    state = _times(1 + workers, state)  # the main process keeps a copy of each worker's
    if work.watched:
        state[SEEDS] += _CURVE_BYTES
        persistent += _evaluating(interface, seed, env_bytes, is_compiled)
        if value_based and table:  # its error is measured over all states
            persistent.update({seed.sized_by: _states_at_once(interface) * seed.forward, SEEDS: 40 * table})
        shown = _states_at_once(interface) if table else _MAP_POINTS * bool(environment.quantities)
        temporary = max(temporary, Counter({seed.sized_by: 2 * seed.weights + shown * seed.forward}), key=Counter.total)
    snapshot, of_workers = _SNAPSHOT_BYTES + seed.weights + 40 * table, workers * (_PROCESS_BYTES + in_worker)
    persistent = _times(n_seeds, persistent) + Counter({SEEDS: _ALGORITHM_BYTES})
    return Needs(_times(n_seeds, state), persistent, temporary, snapshot, of_workers)


def _times(factor: int, sizes: Sizes) -> Counter[str]:
    return Counter({name: factor * size for name, size in sizes.items()})


def _evaluating(interface: Interface, seed: SeedNeeds, env_bytes: int, is_compiled: bool) -> Counter[str]:
    """The curves' greedy episodes are logged step by step. In Python, a copy of the weights plays them."""
    episodes = episodes_for(interface)
    log = _GREEDY_STEP_BYTES << max(step_cap(interface.environment), _FIRST_GREEDY_STEPS - 1).bit_length()  # it doubles
    networks = episodes * seed.forward + seed.weights * (not is_compiled)
    return Counter({SEEDS: episodes * (env_bytes + log), seed.sized_by: networks})


def _states_at_once(interface: Interface) -> int:
    """Of a table, in one pass through a network."""
    states, shape = len(interface.environment.require_table("").legal), interface.encoder.input_shape
    return min(states, max(MOST_AT_ONCE // prod(shape), 1)) if len(shape) == 3 else states


def _bytes_of_episodes(interface: Interface, n_envs: int, steps: int) -> int:
    """The actions of the episodes under way are Python lists."""
    action = 72 + 32 * interface.actions.size if isinstance(interface.actions, Bounds) else 8
    return action * min(steps, n_envs * min(interface.environment.time_limit or MOST_PLAYED, MOST_PLAYED))
