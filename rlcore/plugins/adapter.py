"""One instance of a user's class: every call to it goes through here, so that its mistakes are reported as its own."""

from collections.abc import Callable
from copy import copy, deepcopy
from numbers import Integral
from typing import Any, Self

import numpy as np
from gymnasium import spaces

from rlcore.core.settings import Settings
from rlcore.envs.copies.probing import fixed_global_generators
from rlcore.envs.environment import Environment
from rlcore.envs.spaces.bounds import is_continuous
from rlcore.envs.spaces.numbering import Numbering, number_space
from rlcore.envs.user.mistakes import Mistake, place_of, raised
from rlcore.plugins.spec import Plugin

_MASKS = ("mask", "next_mask")
_STREAM = 7  # keeps its generator apart from others that are made from the same seed


class Adapter:
    """A state is what `see` makes of an observation. An action is a number, if the class takes `n_actions`."""

    def __init__(self, plugin: Plugin, environment: Environment, settings: Settings, seed: int) -> None:
        self.plugin, self._title, self._action_space = plugin, plugin.kind.__name__, environment.action_space
        self.states: Numbering | None = environment.numberings()[0] if plugin.numbers_states else None
        self.actions = number_space(environment.action_space)
        self._rng = np.random.default_rng([seed, _STREAM])
        given = {
            "n_states": self.states and self.states.size,
            "n_actions": self.actions and self.actions.size,
            "observation_space": _seeded_copy(environment.observation_space, seed),
            "action_space": _seeded_copy(environment.action_space, seed),
            "rng": self._rng,
        }
        arguments = {name: given[name] for name in plugin.start}
        arguments |= {parameter: getattr(settings, name) for name, parameter in plugin.parameters.items()}
        self.instance = self._call("__init__", plugin.kind, **arguments)
        tables = [name for name in ("q", "Q") if isinstance(getattr(self.instance, name, None), np.ndarray | list)]
        self._table = tables[0] if tables and self.states and not hasattr(self.instance, "q_values") else None
        self.has_values = bool(self.actions and (self._table or hasattr(self.instance, "q_values")))
        self.has_probabilities = bool(self.actions and hasattr(self.instance, "probabilities"))

    def see(self, observation: Any) -> Any:
        """Never the environment's own array, which it may reuse."""
        return self.states.encode(observation) if self.states else deepcopy(observation)

    def act(self, state: Any, mask: np.ndarray | None = None, greedy: bool = False) -> Any:
        options: dict[str, Any] = {"greedy": greedy} if self.plugin.acts_greedily else {}
        if self.plugin.takes_mask:
            options["mask"] = self._own_mask(mask)
        action = self._call("act", self.instance.act, state, **options)
        if self.actions and self.plugin.numbers_actions:
            if not (isinstance(action, Integral) and 0 <= int(action) < self.actions.size):
                raise self._wrong("act", action, f"a whole number from 0 to {self.actions.size - 1}")
            action = int(action)
        elif not self._is_action(action):
            raise self._wrong("act", action, f"an action of {self._action_space}")
        if mask is not None and not mask[self.number(action)]:
            fix = ": write act(self, state, mask), and take `next_mask` in learn" * (not self.plugin.takes_mask)
            raise self._wrong("act", action, f"an action that the environment's action mask allows{fix}")
        return action

    def _own_mask(self, mask: np.ndarray | None) -> np.ndarray | None:
        """A copy, which allows every action where the environment has no masks. None for continuous actions."""
        if self.actions is None:
            return None
        return np.ones(self.actions.size, bool) if mask is None else mask.copy()

    def for_environment(self, action: Any) -> Any:
        return self.actions.decode(action) if self.actions and self.plugin.numbers_actions else deepcopy(action)

    def number(self, action: Any) -> int:
        """Of an action in an environment whose actions can be numbered."""
        assert self.actions
        return action if self.plugin.numbers_actions else self.actions.encode(action)

    def learn(self, **step: Any) -> None:
        given = {name: self._own_mask(step[name]) if name in _MASKS else step[name] for name in self.plugin.step}
        self._call("learn", self.instance.learn, **given)

    def values(self, state: Any) -> np.ndarray:
        return np.array(self._whole_table()[state]) if self._table else self._row("q_values", state)

    def probabilities(self, state: Any) -> np.ndarray:
        return self._row("probabilities", state)

    def all_values(self, states: list[Any]) -> np.ndarray:
        """Given every state, in order."""
        return self._whole_table().copy() if self._table else np.array([self.values(state) for state in states])

    @property
    def epsilon(self) -> float | None:
        """As it is now, in case the class decays it."""
        epsilon = getattr(self.instance, "epsilon", None)
        return float(epsilon) if isinstance(epsilon, int | float) and 0 <= epsilon <= 1 else None

    def shares_table_with(self, other: Self) -> bool:
        return bool(self._table and getattr(self.instance, self._table) is getattr(other.instance, self._table))

    def frozen(self) -> Self:
        """A copy that can be played without disturbing the training."""
        twin = copy(self)
        try:
            twin.instance, twin._rng = deepcopy((self.instance, self._rng))
        except Exception as error:
            fix = "It is evaluated on a copy, so keep open files and the like outside it."
            raise raised(f"Copying {self._title}", error, fix) from error
        return twin

    def answers(self, states: list[Any]) -> np.ndarray:
        """Its values, probabilities or actions in these states, as one row. The same policy gives the same row."""
        twin = self.frozen()
        rows: list[Any] = []
        with fixed_global_generators():
            for state in deepcopy(states):
                if self.has_values or self.has_probabilities:
                    rows.append((twin.values if self.has_values else twin.probabilities)(state))
                else:
                    rows.append(spaces.flatten(self._action_space, twin.for_environment(twin.act(state, greedy=True))))
        return np.concatenate([[], *rows], dtype=float)

    def _whole_table(self) -> np.ndarray:
        assert self._table and self.states and self.actions  # noqa: PT018
        table = self._call(self._table, np.asarray, getattr(self.instance, self._table), float)
        if table.shape != (shape := (self.states.size, self.actions.size)):
            raise Mistake(
                f"{self._title}.{self._table} is shaped {table.shape}{place_of(type(self.instance).__init__)}. "
                f"Make it (n_states, n_actions), here {shape}, or add a method q_values(self, state)."
            )
        return table

    def _row(self, method: str, state: Any) -> np.ndarray:
        """Reading a value must not advance its random generator."""
        assert self.actions
        drawn = self._rng.bit_generator.state
        answer = self._call(method, getattr(self.instance, method), state)
        self._rng.bit_generator.state = drawn
        row = self._call(method, np.asarray, answer, float).copy()
        if row.shape != (self.actions.size,):
            raise self._wrong(method, answer, f"{self.actions.size} numbers, one for each action")
        return row

    def _is_action(self, action: Any) -> bool:
        space = self._action_space
        try:
            if self.actions:
                return self.actions.encode(action) >= 0
            if space.shape is not None and is_continuous(space):  # the environment checks the bounds
                return np.shape(action) == space.shape and bool(np.isfinite(action).all())
            return action is not None
        except (ValueError, TypeError, LookupError):
            return False

    def _call(self, name: str, function: Callable[..., Any], /, *arguments: Any, **options: Any) -> Any:
        try:
            return function(*arguments, **options)
        except Exception as error:
            raise raised(f"{self._title}.{name}", error) from error

    def _wrong(self, method: str, answer: Any, wanted: str) -> Mistake:
        place = place_of(getattr(type(self.instance), method), returning=True)
        return Mistake(f"{self._title}.{method} returned {answer!r:.60}{place}. It must return {wanted}.")


def _seeded_copy(space: Any, seed: int) -> Any:
    """Its own copy, so that `sample` follows the seed too."""
    own = deepcopy(space)
    own.seed(seed)
    return own
