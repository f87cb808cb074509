"""The transition table that a user's environment lists in `P`, as Gymnasium's toy-text environments do."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import closing
from typing import Any

import gymnasium as gym
import numpy as np

from rlcore.core.mdp_limits import MAX_ROWS, require_size
from rlcore.envs.spaces.numbering import Numbering, number_space
from rlcore.envs.table import OUTCOME, Table
from rlcore.envs.user.table_check import Listing, TableCheck

_ROUNDING = 1e-5  # of the sum of an action's probabilities
_FORM = "a list of (probability, next state, reward, terminated)"


def lists_table(env: gym.Env[Any, Any]) -> bool:
    countable = number_space(env.observation_space) and number_space(env.action_space)
    return bool(countable) and isinstance(_listed(env), Mapping | list | tuple)


def confirmed_table(make: Callable[[], gym.Env[Any, Any]]) -> Table:
    """The table in `P`, if real steps agree with it. Otherwise a ValueError says how they differ."""
    with closing(make()) as env, closing(make()) as other:
        states, actions = number_space(env.observation_space), number_space(env.action_space)
        if states is None or actions is None:
            raise ValueError("Its states and actions must be discrete.")
        require_size(states.size, actions.size)
        listed = _listed(env)
        listing = _read(listed, states, actions)
        if listed != _listed(other):
            raise ValueError("Each copy of it has another P. Give its random parts a fixed seed.")
        return TableCheck(env, listing).confirmed()


def _listed(env: gym.Env[Any, Any]) -> Any:
    return getattr(env.unwrapped, "P", None)


def _items(container: Any) -> Iterable[tuple[Any, Any]]:
    return container.items() if isinstance(container, Mapping) else enumerate(container)


def _read(listed: Any, states: Numbering, actions: Numbering) -> Listing:
    state_numbers, action_numbers = _Numbers(states), _Numbers(actions)
    pairs: list[int] = []
    rows: list[tuple[Any, ...]] = []
    for state, by_action in _items(listed):
        place = f"P[{state!r:.40}]"
        try:
            first = state_numbers[state] * actions.size
            for action, outcomes in _items(by_action):
                place = f"P[{state!r:.40}][{action!r:.40}]"
                possible = [(float(p), state_numbers[to], float(r), bool(ends), 0) for p, to, r, ends in outcomes if p]
                pairs += [first + action_numbers[action]] * len(possible)
                rows += possible
        except (TypeError, ValueError) as error:
            raise ValueError(f"{place} is not {_FORM} within its spaces: {str(error).rstrip('.')}.") from None
        if len(rows) > MAX_ROWS:
            raise ValueError(f"Its P has over {MAX_ROWS:,} outcomes, which is the limit.")
    if not rows:
        raise ValueError("Its P is empty.")
    listing = Listing(*_merged(np.array(pairs), np.array(rows, OUTCOME)), states, actions)
    _normalise(listing)
    return listing


class _Numbers(dict[Any, int]):
    """Each state or action is encoded once."""

    def __init__(self, numbering: Numbering) -> None:
        self._numbering = numbering

    def __missing__(self, key: Any) -> int:
        return self.setdefault(key, self._numbering.encode(key))


def _merged(pairs: np.ndarray, outcomes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """In order, with equal outcomes of an action as one, since a step cannot tell them apart."""
    keys = [outcomes["reward"], outcomes["terminated"], outcomes["next_state"], pairs]
    order = np.lexsort(keys)
    firsts = np.flatnonzero(np.r_[True, np.any([key[order][1:] != key[order][:-1] for key in keys], axis=0)])
    merged = outcomes.take(order[firsts])
    merged["probability"] = np.add.reduceat(outcomes["probability"][order], firsts)
    return pairs[order[firsts]], merged


def _normalise(listing: Listing) -> None:
    pairs, probability = listing.pairs, listing.outcomes["probability"]
    for at in np.flatnonzero(~((probability > 0) & np.isfinite(listing.outcomes["reward"])))[:1]:
        raise ValueError(f"{listing.place(pairs[at])} has a negative probability, or a number that is not finite.")
    totals = np.bincount(pairs, probability)[pairs]
    for at in np.flatnonzero(np.abs(totals - 1) > _ROUNDING)[:1]:
        raise ValueError(f"The probabilities in {listing.place(pairs[at])} add up to {totals[at]:.7g}, not 1.")
    probability /= totals
