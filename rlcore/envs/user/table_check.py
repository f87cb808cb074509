"""Checking an environment's `P` against real steps, through all its wrappers."""

import math
import random
import time
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

from rlcore.envs.spaces.numbering import Numbering
from rlcore.envs.table import Table, steps_from
from rlcore.envs.user.guard import action_mask

_RESETS, _ROUNDS = 1000, 20
_LEAST_STEPS, _MOST_STEPS, _STEPS_PER_PAIR = 20_000, 60_000, 20
_MOST_SECONDS = 60  # for an environment whose steps are slow
_RANDOM_ACTIONS = 0.3  # their share, once a walk has reached an action that it wanted
_SURPRISE = 28  # a true table fails any one comparison of frequencies with a probability below 2 exp(−28)


class Listing(NamedTuple):
    """What `P` lists, in the order of `pairs`: state × actions + action."""

    pairs: np.ndarray
    outcomes: np.ndarray
    states: Numbering
    actions: Numbering

    def place(self, pair: int) -> str:
        state, action = divmod(int(pair), self.actions.size)
        return f"P[{self.states.decode(state)}][{self.actions.decode(action)}]"


class TableCheck:
    """It walks towards the rewards and actions that it has not met yet. Every step must be one that `P` lists, and
    over all steps each must come about as often as `P` says."""

    def __init__(self, env: gym.Env[Any, Any], listing: Listing) -> None:
        self._env, self._listing, self._random = env, listing, random.Random(0)
        self._deadline = time.monotonic() + _MOST_SECONDS
        self._starts = np.zeros(listing.states.size)
        self._masks: dict[int, np.ndarray] = {}
        self._state = self._reset(seed=0)
        for _ in range(_RESETS):
            self._state = self._reset() if time.monotonic() < self._deadline else self._state
        self._table = Table.from_rows(listing.pairs, listing.outcomes, self._starts, listing.actions.size)
        self._legal = self._table.legal.copy()
        self._met = np.zeros(len(self._table.outcomes))  # how often each outcome came about

    def confirmed(self) -> Table:
        """The table, with the starts and action masks that were seen."""
        steps = int(np.clip(_STEPS_PER_PAIR * self._legal.sum(), _LEAST_STEPS, _MOST_STEPS))
        for number in range(_ROUNDS):
            self._walk(self._wanted(by_reward=number % 2 == 0), steps // _ROUNDS)
        self._compare_frequencies()
        return self._as_seen()

    def _reset(self, seed: int | None = None) -> int:
        state = self._observe(self._env.reset(seed=seed)[0])
        self._starts[state] += 1
        return state

    def _observe(self, observation: Any) -> int:
        state = self._listing.states.encode(observation)
        if (mask := action_mask(self._env)) is not None and (self._masks.setdefault(state, mask) != mask).any():
            raise ValueError(f"Its action mask in state {observation} changed, so P does not tell the whole state.")
        return state

    def _reachable(self) -> np.ndarray:
        return np.isfinite(steps_from(self._table.chain(self._legal), self._starts > 0))

    def _wanted(self, by_reward: bool) -> np.ndarray:
        """The actions that can give a reward or an ending not yet met, or else those that were tried least."""
        table, open_to_us = self._table, self._legal & self._reachable()[:, None]
        if by_reward:
            reward, ends, met = table.outcomes["reward"], table.outcomes["terminated"], self._met > 0
            known = np.where(ends, np.isin(reward, reward[met & ends]), np.isin(reward, reward[met & ~ends]))
            if (wanted := open_to_us & (table.expected(~known) > 0.001)).any():
                return wanted
        tries = table.summed(self._met)
        return open_to_us & (tries <= np.quantile(tries[open_to_us], 0.1))

    def _walk(self, wanted: np.ndarray, steps: int) -> None:
        table, choose = self._table, self._random
        distance = steps_from(table.chain(self._legal).T.tocsr(), wanted.sum(axis=1) > 0)
        after = np.where(table.outcomes["terminated"], np.inf, distance[table.outcomes["next_state"]])
        nearness = table.expected(1 / (1 + after))
        has_arrived = False
        for _ in range(steps):
            if time.monotonic() > self._deadline:
                return
            legal = self._legal_actions(state := self._state)
            if len(here := legal[wanted[state, legal]]):
                action, has_arrived = choose.choice(here), True
                wanted[state, action] = False
            elif 0 < distance[state] < np.inf and not (has_arrived and choose.random() < _RANDOM_ACTIONS):
                action = legal[nearness[state, legal].argmax()]
            else:
                action = choose.choice(legal)
            self._step(int(action))

    def _legal_actions(self, state: int) -> np.ndarray:
        if (mask := self._masks.get(state)) is not None:
            for action in np.flatnonzero(mask & ~self._table.legal[state])[:1]:
                raise ValueError(f"Its mask allows an action, but {self._place(state, action)} lists no outcomes.")
            self._legal[state] = mask
        return self._legal[state].nonzero()[0]

    def _step(self, action: int) -> None:
        state, (states, actions) = self._state, self._listing[2:]
        observation, reward, terminated, truncated, _ = self._env.step(actions.decode(action))
        next_state, (first, last) = states.encode(observation), self._table.spans[state, action].tolist()
        listed = self._table.outcomes[first:last]
        arriving = (listed["next_state"] == next_state).nonzero()[0].tolist()
        for at in arriving:
            _, _, paid, ends, _ = listed[at].item()
            if ends == terminated and math.isclose(paid, reward, rel_tol=1e-6, abs_tol=1e-12):
                self._met[first + at] += 1
                self._state = self._reset() if terminated or truncated else self._observe(observation)
                return
        seen, place = f"A real step led to state {observation}", self._place(state, action)
        if not arriving:
            raise ValueError(f"{seen}, which {place} does not list. Does a wrapper or step() change the moves?")
        _, _, paid, ends, _ = listed[arriving[0]].item()
        raise ValueError(
            f"{seen} with reward {reward:.9g} and terminated={terminated}, but {place} lists reward {paid:.9g} and "
            f"terminated={ends}. Does a wrapper or step() change them?"
        )

    def _place(self, state: int, action: int) -> str:
        return self._listing.place(state * self._listing.actions.size + action)

    def _compare_frequencies(self) -> None:
        """Each outcome's count, and then sums over all steps, which show a bias too slight to see in any one action."""
        table, met = self._table, self._met
        probability, tries = table.outcomes["probability"], table.summed(met).ravel()[table.pairs]
        surprise = _surprise(met - tries * probability, tries * probability * (1 - probability))
        if surprise[at := surprise.argmax()] > _SURPRISE:
            raise ValueError(
                f"{self._listing.place(table.pairs[at])} gives state "
                f"{self._listing.states.decode(int(table.outcomes['next_state'][at]))} a probability of "
                f"{probability[at]:.3g}, but it followed {met[at]:,.0f} of {tries[at]:,.0f} real steps."
            )
        measures = {"likelier": probability, "better paid": table.outcomes["reward"]}
        for words, measure in (measures | {"higher-numbered": table.outcomes["next_state"]}).items():
            above = measure - table.expected(measure).ravel()[table.pairs]
            is_above = above > 1e-9 * np.abs(measure)
            share = table.expected(is_above).ravel()[table.pairs]
            excess = met @ (is_above - share)
            if _surprise(excess, met @ (share * (1 - share))) > _SURPRISE:
                raise ValueError(
                    f"In {met.sum():,.0f} real steps, the {words} outcomes of actions came about "
                    f"{met @ is_above:,.0f} times, where the probabilities in P give {met @ share:,.0f}."
                )

    def _as_seen(self) -> Table:
        listing, start = self._listing, self._starts / self._starts.sum()
        for state in self._masks:
            self._legal_actions(state)
        unseen = set(np.flatnonzero(reachable := self._reachable()).tolist()) - self._masks.keys()
        if unseen and (self._legal != self._table.legal).any():
            raise ValueError(
                f"P lists actions that its mask forbids, and the masks of {len(unseen):,} states were never seen. "
                "Leave illegal actions out of P."
            )
        # P often lists moves out of final states, though none is ever made.
        state, outcomes = listing.pairs // listing.actions.size, listing.outcomes
        is_final = np.zeros(len(start), bool)
        is_final[outcomes["next_state"][outcomes["terminated"] & reachable[state]]] = True
        kept = self._legal.ravel()[listing.pairs] & ~(is_final & ~reachable)[state]
        return Table.from_rows(listing.pairs[kept], outcomes[kept], start, listing.actions.size)


def _surprise(excess: Any, variance: Any) -> Any:
    """By Freedman's inequality, a count is this far from its expectation with a probability below 2 exp(−surprise)."""
    return excess**2 / (2 * np.maximum(variance, 0) + 2 / 3 * np.abs(excess) + 1e-9)
