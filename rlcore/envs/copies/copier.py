"""Copies of a user's environment that are the same environment.

Its function alone does not make those. A constructor may draw a layout at random, and a wrapper may learn running
statistics. So every copy is given the first one's layout, and an agent is scored in a copy that is given the state of
the one that it learned in.
"""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from datetime import datetime
from enum import Enum, auto
from functools import partial
from time import perf_counter
from typing import Any, NamedTuple
from uuid import UUID

import gymnasium as gym
from gymnasium.wrappers import NormalizeObservation, NormalizeReward

from rlcore.core.pausing import pausable
from rlcore.envs.copies.env_state import Env, EnvState, Pickled, attributes, own_layers, pickled, put, take, title_of
from rlcore.envs.copies.probing import behave_alike, repeats, transcripts
from rlcore.envs.rendering.render_process import RemoteEnv, make_drawing
from rlcore.envs.user.guard import Guard, build
from rlcore.envs.user.mistakes import Mistake

# So many copies are compared, while time allows, since a layout may be one of only two.
_COMPARED_COPIES, _COMPARING_SECONDS = 16, 0.5
# What is larger is taken for a data set or a log, unless the environment is seen to learn.
_MOST_BYTES, _MOST_ITEMS = 1_000_000, 10_000
_NORMALISERS = {NormalizeObservation: "obs_rms", NormalizeReward: "return_rms"}


class Reach(Enum):
    """Which attributes are moved between copies. The first that makes two copies behave alike is used."""

    PLAIN = auto()
    WRAPPERS = auto()  # where the environment's own numbers include such things as a simulator's handle
    ALL = auto()


class Snapshot(NamedTuple):
    """Attributes of one copy, and which of them each reach includes."""

    state: EnvState
    keys: dict[Reach, frozenset[str]]

    def within(self, reach: Reach) -> EnvState:
        return self.state.only(self.keys[reach])


class Copier:
    """It steps the environment only once it must, since a user's code may count or record its steps."""

    _is_one_instance = False  # its function returns one again and again, so a probe would disturb the training

    # Found when first needed. Python 3.11's cached_property has one lock, which an environment that hangs would keep.
    _reach: Reach | None = None
    _has_order: bool | None = None

    def __init__(self, make: Callable[[], Env]) -> None:
        self._make, self._shared = make, dict[str, int]()
        with closing(build(make)) as first:
            pickles = {key: pickled(each.value, first) for key, each in attributes(first).items()}
            self._digests = {key: each.digest for key, each in pickles.items() if each}
            self._large = {key for key, each in pickles.items() if each and len(each.data) > _MOST_BYTES}
            self._opaque = pickles.keys() - self._digests.keys()
            varying = _snapshot(first, {key: pickles[key] for key in self._compare_copies(first)})
        self._layout = varying.within(self.reach) if varying.state.keys else varying.state

    @property
    def drawn(self) -> frozenset[str]:
        """The attributes that make its layout: those that differ from one new copy to the next."""
        return self._layout.keys

    @property
    def layout_digest(self) -> bytes:
        """Equal layouts have equal digests, also after saving and loading."""
        if not self.drawn:
            return b""
        with closing(build(self._make)) as env:
            put(env, self._layout)
            found = attributes(env)
            pickles = (pickled(found[key].value, env, keeps_identity=False) for key in sorted(self.drawn & set(found)))
            return b"".join(each.digest for each in pickles if each)

    def make(self, learned: Snapshot | None = None, draws: bool = False) -> Env:
        """A copy to train in or, given what another has learned, one to score in. With `draws`, it renders frames."""
        state = learned and learned.within(self.reach)
        env = build(partial(make_drawing, self._make) if draws else self._make)
        put(env, self._layout)
        if state:
            prepare_for_scoring(env, state)
        return Guard(env)

    def make_unaltered(self) -> Env:
        return build(self._make)

    def learned_by(self, env: Env) -> Snapshot:
        """Its attributes that are not as the constructor left them."""
        found = {key: value for key, value in self._own_values(env).items() if not isinstance(value, gym.Space)}
        large = {key for key, value in found.items() if key in self._large or _is_long(value)}
        pickles = {key: pickled(value, env) for key, value in found.items() if key not in large or self.learns}
        return _snapshot(env, {key: each for key, each in pickles.items() if _differs(each, self._digests.get(key))})

    def keep_layout_of(self, env: Env) -> None:
        self._layout = take(env, self.drawn)

    @property
    def reach(self) -> Reach:
        self._reach = self._reach or self._find_reach()
        return self._reach

    def _find_reach(self) -> Reach:
        for reach in Reach:
            if self._is_one_instance or self._agree(reach):
                return reach
        self._require_no_hidden_state()
        return Reach.PLAIN  # it ignores its seed, so nothing can be told

    @property
    def learns(self) -> bool:
        """Whether its episodes depend on earlier ones, in a way that can be copied."""
        return any(map(_is_normalisers, self._digests)) or self.has_order

    @property
    def has_order(self) -> bool:
        """Whether they do so even while an agent is scored, as where each episode takes the next day of a data set."""
        if self._has_order is None:
            self._has_order = self.depends_on(lambda key: key not in self.drawn and not _is_normalisers(key))
        return self._has_order

    def depends_on(self, is_withheld: Callable[[str], bool]) -> bool:
        """Whether a copy that lacks these attributes behaves differently."""
        return not (self._is_one_instance or self._agree(self.reach, is_withheld)) and self._agree(self.reach)

    def _agree(self, reach: Reach, is_withheld: Callable[[str], bool] = lambda key: False) -> bool:
        """Whether a new copy behaves as one that has been played, once it is given that one's attributes."""
        with self._two_copies() as (used, new), ExitStack() as stack:
            transcripts(used)
            own = {key: pickled(value, new) for key, value in self._own_values(new).items()}
            digests = {key: each.digest for key, each in own.items() if each}
            theirs = {key: pickled(value, used) for key, value in self._own_values(used).items()}
            moved = {key: each for key, each in theirs.items() if _differs(each, digests.get(key))}
            for key, each in attributes(new).items():  # so that it closes its own simulator
                if key in moved:
                    stack.callback(setattr, each.owner, each.name, each.value)
            put(new, _snapshot(used, {key: moved[key] for key in moved if not is_withheld(key)}).within(reach))
            return behave_alike(used, new)

    def _require_no_hidden_state(self) -> None:
        suspects = f" It may be in {title_of(self._opaque)}, which cannot be copied." * bool(self._opaque)
        with self._two_copies() as (first, second):
            if repeats(first, second):
                wrappers = {key for key, each in attributes(first).items() if each.is_wrappers}
                cause = "A wrapper keeps state from one episode to the next" * bool(wrappers & self._opaque)
            else:
                cause = "Each copy of the environment is different" * repeats(first, first)
        if cause:
            raise Mistake(
                f"{cause}, so an agent cannot be scored in the environment that it learned in.{suspects} Keep that "
                "state in plain attributes, such as numbers and arrays, or draw it from a fixed seed."
            )

    @contextmanager
    def _two_copies(self) -> Iterator[tuple[Env, Env]]:
        with closing(build(self._make)) as first, closing(build(self._make)) as second:
            yield first, second

    def _own_values(self, env: Env) -> dict[str, Any]:
        """Without those that all copies share, and those that only tell copies apart."""
        return {
            key: each.value
            for key, each in attributes(env).items()
            if self._shared.get(key) not in (id(each.owner), id(each.value)) and not _is_label(each.value)
        }

    def _compare_copies(self, first: Env) -> set[str]:
        """The attributes that differ among new copies. It also notes those that are one object in two of them."""
        varying, firsts, deadline = set(), attributes(first), perf_counter() + _COMPARING_SECONDS
        for _ in pausable(range(_COMPARED_COPIES - 1)):
            with closing(build(self._make)) as other:
                self._is_one_instance = other.unwrapped is first.unwrapped
                for key, each in attributes(other).items():
                    if key not in self._digests or key in varying or _is_label(each.value):
                        continue
                    if each.owner is firsts[key].owner or each.value is firsts[key].value:
                        self._shared[key] = id(each.owner if each.owner is firsts[key].owner else each.value)
                    elif _differs(pickled(each.value, other), self._digests[key]):
                        varying.add(key)
            if perf_counter() > deadline:
                break
        self._shared = {key: shared for key, shared in self._shared.items() if key not in varying}
        return varying


def prepare_for_scoring(env: Env, learned: EnvState) -> None:
    """Gymnasium's normalisers also stop learning, so that each episode is scored alike."""
    put(env, learned)
    for layer in own_layers(env):
        if isinstance(layer, NormalizeObservation | NormalizeReward):
            layer.update_running_mean = False


def give_learned(env: Env, copier: Copier | None, learned: Snapshot | None) -> None:
    """To a copy that already exists, in this process or in the one that renders."""
    if copier and learned:
        state = learned.within(copier.reach)
        env.call(prepare_for_scoring, state) if isinstance(env, RemoteEnv) else prepare_for_scoring(env, state)


def share_statistics(envs: Sequence[Env]) -> None:
    """Let Gymnasium's normalisers in one agent's parallel environments learn together."""
    for env in envs[1:]:
        for first, layer in zip(own_layers(envs[0]), own_layers(env), strict=False):
            for kind, name in _NORMALISERS.items():
                if isinstance(first, kind) and isinstance(layer, kind):
                    setattr(layer, name, getattr(first, name))


def _snapshot(env: Env, pickles: dict[str, Pickled | None]) -> Snapshot:
    found = attributes(env)
    plain = frozenset(key for key, each in pickles.items() if each and each.is_plain)
    of_wrappers = frozenset(key for key in pickles if found[key].is_wrappers)
    return Snapshot(
        take(env, pickles), {Reach.PLAIN: plain, Reach.WRAPPERS: of_wrappers, Reach.ALL: frozenset(pickles)}
    )


def _differs(value: Pickled | None, digest: bytes | None) -> bool:
    return value is not None and value.digest != digest


def _is_normalisers(key: str) -> bool:
    return key.rpartition(".")[2] in _NORMALISERS.values()


def _is_long(value: Any) -> bool:
    return isinstance(value, list | deque | dict | set) and len(value) > _MOST_ITEMS


def _is_label(value: Any) -> bool:
    """A path, a time or an id, such as that of a copy's own log file."""
    is_path = isinstance(value, str) and os.path.isdir(os.path.dirname(value))  # noqa: PTH112, PTH120
    return is_path or isinstance(value, os.PathLike | datetime | UUID)
