"""A finite Markov decision process (MDP), with every transition written out."""

import json
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from hashlib import sha256
from typing import Annotated, Any, NamedTuple, Self

import numpy as np
from pydantic import Field
from pydantic_core import core_schema

from rlcore.core.mdp_arrays import rows_of_arrays
from rlcore.core.mdp_limits import MAX_NAME, MAX_REWARD, MAX_ROWS, require_size
from rlcore.core.model import Model, listed

_ROUNDING = 0.011  # three times 0.33 is meant as 1

Name = Annotated[str, Field(min_length=1, max_length=MAX_NAME, coerce_numbers_to_str=True)]


class Edge(Model):
    """One row of an MDP."""

    state: Name
    action: Name
    next_state: Name
    probability: float = Field(ge=0, le=1)
    reward: float = Field(ge=-MAX_REWARD, le=MAX_REWARD)


class Rows(NamedTuple):
    """All edges, as one array for each field. States and actions are numbers."""

    state: np.ndarray
    action: np.ndarray
    next_state: np.ndarray
    probability: np.ndarray
    reward: np.ndarray

    @property
    def faulty(self) -> np.ndarray:
        """The positions of those whose numbers an `Edge` would refuse."""
        fits = (self.probability >= 0) & (self.probability <= 1) & (np.abs(self.reward) <= MAX_REWARD)
        return np.flatnonzero(~fits)


class _Given(Model):
    edges: tuple[Edge, ...] = Field(min_length=1, max_length=MAX_ROWS)
    states: tuple[Name, ...] | None = None
    actions: tuple[Name, ...] | None = None


class Mdp:
    """States and actions are numbered as `states` and `actions` list them. It never changes once it is made."""

    states: list[str]
    actions: list[str]
    rows: Rows
    file = ""  # the name of the file that it was read from

    def __init__(
        self,
        *,
        edges: Iterable[Edge | Mapping[str, Any]],
        states: Iterable[str] | None = None,
        actions: Iterable[str] | None = None,
    ) -> None:
        """Unless they are listed, names are numbered in order of appearance, states with edges first."""
        given = _Given.checked(edges=listed("edges", edges, MAX_ROWS), states=states, actions=actions)
        state, action, next_state, *numbers = zip(*(vars(edge).values() for edge in given.edges), strict=True)
        states, actions = given.states or dict.fromkeys(state + next_state), given.actions or dict.fromkeys(action)
        numbered = (
            _numbers("states", state, states),
            _numbers("actions", action, actions),
            _numbers("states", next_state, states),
        )
        self._fill(list(states), list(actions), Rows(*numbered, *map(np.array, numbers)))

    @classmethod
    def from_arrays(
        cls,
        transitions: Any,
        rewards: Any,
        *,
        states: Iterable[object] | None = None,
        actions: Iterable[object] | None = None,
    ) -> Self:
        """From P and R as pymdptoolbox has them, dense or sparse. `states` and `actions` name them.

        `transitions` is shaped (A, S, S), and `rewards` (S,), (S, A) or (A, S, S). A state lacks an action if its row
        of `transitions` is all zeros, or its reward is −inf.
        """
        (n_states, n_actions), columns = rows_of_arrays(transitions, rewards)
        return cls.from_rows(_names("states", states, n_states), _names("actions", actions, n_actions), Rows(*columns))

    @classmethod
    def from_rows(cls, states: list[str], actions: list[str], rows: Rows, file: str = "") -> Self:
        mdp = cls.__new__(cls)
        mdp._fill(states, actions, rows)
        mdp.file = file
        return mdp

    def _fill(self, states: list[str], actions: list[str], rows: Rows) -> None:
        require_size(len(states), len(actions), len(rows.state))
        _require_distinct("states", states)
        _require_distinct("actions", actions)
        self.states, self.actions = states, actions
        self.rows = Rows(*(np.array(column, kind) for column, kind in zip(rows, "iiidd", strict=True)))
        for column in self.rows:
            column.flags.writeable = False
        self._check_rows()

    def _check_rows(self) -> None:
        rows = self.rows
        for at in rows.faulty[:1]:
            try:
                self._edge(at)
            except ValueError as error:
                raise ValueError(f"For {self._choice(at)}, {error}") from None
        if not self.acting.any():
            raise ValueError("Nothing happens in this MDP: every state stays as it is, and pays nothing.")
        totals = self.totals()
        for at in np.flatnonzero(np.abs(totals - 1) > _ROUNDING)[:1]:
            raise ValueError(f"The probabilities of {self._choice(at)} add up to {totals[at]:g}, not 1.")

    def _choice(self, at: int) -> str:
        return f"{self.actions[self.rows.action[at]]!r} in state {self.states[self.rows.state[at]]!r}"

    def _edge(self, at: int) -> Edge:
        state, action, next_state, probability, reward = (column.item(at) for column in self.rows)
        names = {"state": self.states[state], "action": self.actions[action], "next_state": self.states[next_state]}
        return Edge.checked(**names, probability=probability, reward=reward)

    @property
    def edges(self) -> tuple[Edge, ...]:
        """An object for each row, which is slow for a large MDP. `rows` has the same as arrays."""
        return tuple(map(self._edge, range(len(self.rows.state))))

    @property
    def pairs(self) -> np.ndarray:
        """For each row, state × actions + action."""
        return self.rows.state * len(self.actions) + self.rows.action

    def totals(self) -> np.ndarray:
        """For each row, the sum of the probabilities of its state and action."""
        pairs = self.pairs
        return np.bincount(pairs, self.rows.probability)[pairs]

    @property
    def moving(self) -> np.ndarray:
        """Whether each row can happen, and leads to another state or pays."""
        rows = self.rows
        return (rows.probability > 0) & ((rows.reward != 0) | (rows.next_state != rows.state))

    @cached_property
    def acting(self) -> np.ndarray:
        """Whether each state is not terminal. A terminal one has no rows, or only loops that pay nothing."""
        return np.bincount(self.rows.state[self.moving], minlength=len(self.states)) > 0

    @cached_property
    def digest(self) -> str:
        digest = sha256(json.dumps([self.states, self.actions]).encode())
        for column in self.rows:
            digest.update(column.data)
        return digest.hexdigest()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Mdp) and self.digest == other.digest

    def __hash__(self) -> int:
        return hash(self.digest)

    def __str__(self) -> str:
        return "your MDP"

    def __repr__(self) -> str:
        return f"<Mdp: {len(self.states):,} states, {len(self.actions):,} actions, {len(self.rows.state):,} rows>"

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: object) -> core_schema.CoreSchema:
        return core_schema.is_instance_schema(cls)


def _numbers(kind: str, used: Sequence[str], names: Iterable[str]) -> np.ndarray:
    numbers = {name: number for number, name in enumerate(names)}
    try:
        return np.array([numbers[name] for name in used])
    except KeyError as error:
        raise ValueError(f"An edge names {error}, which is not among the {kind}.") from None


def _names(kind: str, given: Iterable[object] | None, count: int) -> list[str]:
    names = list(map(str, range(count) if given is None else listed(kind, given)))
    if len(names) != count:
        raise ValueError(f"{kind} has {len(names):,} names, but the arrays have {count:,} {kind}.")
    return names


def _require_distinct(kind: str, names: list[str]) -> None:
    seen: dict[str, str] = {}
    for name in names:
        if not 0 < len(name) <= MAX_NAME:
            raise ValueError(f"The names of {kind} have 1 to {MAX_NAME} characters, unlike {name!r:.60}.")
        if (plain := _plainly(name)) in seen:
            raise ValueError(f"The {kind} {seen[plain]!r} and {name!r} may be one. Write them alike, or rename one.")
        seen[plain] = name


def _plainly(name: str) -> str:
    """Without what is easily overlooked: letter case, spacing, invisible letters, a full stop, the .0 of 2.0."""
    visible = "".join(filter(str.isprintable, " ".join(unicodedata.normalize("NFKC", name).split())))
    return re.sub(r"^(\d+)[.,]0+$", r"\1", visible.casefold().rstrip("."))
