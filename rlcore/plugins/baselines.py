"""Fixed policies that learners are compared with: the random policy, and a user's function from observation to action.

An experiment holds only their names. A function's file is loaded by `add_baseline`, never by naming it.
"""

import inspect
from collections.abc import Callable
from copy import deepcopy
from functools import cached_property
from itertools import cycle, islice
from os import PathLike, fspath
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from rlcore.core.experiment import RANDOM
from rlcore.envs.environment import Environment
from rlcore.envs.evaluation import Evaluable
from rlcore.envs.playing import episode_seed
from rlcore.envs.spaces.bounds import is_continuous
from rlcore.envs.spaces.numbering import Numbering, number_space
from rlcore.envs.user.mistakes import Mistake, place_of, raised
from rlcore.envs.user.scripts import Script, split_reference

Function = Callable[..., Any]
Policy = str | Function  # "random", the name of a function that was loaded from a file, or a function

_USUAL_NAMES = ("policy", "act")
_CONFIRMING_CALLS = 2000  # at least, before a function counts as deterministic


class Loaded(NamedTuple):
    script: Script
    function: str  # its name in the file
    reference: str  # what loads it


BASELINES: dict[str, Loaded] = {}


def add_baseline(reference: str | PathLike[str]) -> str:
    """Load the function in "rule.py" or "rule.py:name". Returns the name that it now has."""
    if (reference := fspath(reference)).lower() == RANDOM:
        return RANDOM
    if not (file := split_reference(reference)):
        raise ValueError(f"{reference!r} is no baseline. Give {RANDOM}, or a function's file: rule.py or rule.py:name.")
    script, suffix = Script.read(file[0]), f":{file[1]}" * bool(file[1])
    name, loaded = script.path.name + suffix, Loaded(script, file[1] or _function_in(script), f"{script.path}{suffix}")
    if not callable(found := script.find(loaded.function)) or isinstance(found, type):
        raise ValueError(f"{loaded.function} in {script.path.name} is not a function.")
    if BASELINES.get(name, loaded).reference != loaded.reference:
        raise ValueError(f"Both {BASELINES[name].reference} and {loaded.reference} would be called {name}. Rename one.")
    BASELINES[name] = loaded
    return name


def _function_in(script: Script) -> str:
    module = script.names["__name__"]
    own = [name for name, each in script.names.items() if inspect.isfunction(each) and each.__module__ == module]
    usual = [name for name in _USUAL_NAMES if callable(script.names.get(name))]
    names = usual[:1] or [name for name in own if not name.startswith("_") and name not in ("main", "make_env")]
    return script.only("policy", names, "Define a function policy(obs) that returns an action.")


def baseline_title(policy: Policy) -> str:
    if isinstance(policy, str):
        function = BASELINES[policy].function if policy in BASELINES else policy
        return "Random policy" if policy == RANDOM else policy if function in _USUAL_NAMES else function
    name = getattr(policy, "__name__", "")
    return name if name.isidentifier() else "Your function"


def baseline_agent(policy: Policy, environment: Environment, seed: int) -> Evaluable:
    if policy != RANDOM:
        return FunctionAgent(_find(policy) if isinstance(policy, str) else policy, environment, seed)
    if environment.table is None:
        return RandomAgent(environment, seed)
    from rlcore.tabular.agent import TableAgent  # which plays in compiled code, and so loads Numba

    legal = environment.table.legal
    uniform = legal / legal.sum(axis=1, keepdims=True)
    return TableAgent(environment, seed, np.full(len(legal), np.nan), None, uniform, follows_policy=True)


def _find(name: str) -> Function:
    if name in BASELINES:
        return BASELINES[name].script.find(BASELINES[name].function)
    if split_reference(name):
        raise ValueError(
            f"The function in {name} has not been loaded. Start with --compare-with and its file, "
            "or in Python call rlcore.add_baseline."
        )
    raise ValueError(f"{name!r} is no baseline. Give {RANDOM!r} or a function, or else train it and give its run.")


class RandomAgent(Evaluable):
    """Every legal action is equally likely."""

    def __init__(self, environment: Environment, seed: int) -> None:
        self._environment, self._seed = environment, seed
        self._space, self._actions = deepcopy(environment.action_space), number_space(environment.action_space)
        self._space.seed(episode_seed(seed, 0, "random policy"))

    def act(self, observation: Any, mask: Any = None, greedy: bool = True) -> Any:
        if (legal := self._legal(mask)) is None or self._actions is None:
            return self._space.sample()
        return self._actions.decode(int(self._space.np_random.choice(np.flatnonzero(legal))))


class FunctionAgent(Evaluable):
    """A function of the observation. If it has a parameter `mask`, that is given whether each action is legal."""

    def __init__(self, function: Function, environment: Environment, seed: int) -> None:
        self._function, self._environment, self._seed = function, environment, seed
        self._space, self._actions = environment.action_space, number_space(environment.action_space)
        self._takes_mask = "mask" in _parameters(function)
        self._who = f"The baseline {baseline_title(function)}"

    def act(self, observation: Any, mask: Any = None, greedy: bool = True) -> Any:
        mask = self._legal(mask)
        if mask is None and (table := self._environment.table):
            mask = table.legal[self._observations.encode(observation)].copy()
        elif mask is None and self._actions and self._takes_mask:
            mask = np.ones(self._actions.size, bool)
        try:
            given = self._function(observation, **({"mask": mask} if self._takes_mask else {}))
        except (Exception, SystemExit) as error:
            raise raised(f"{self._who}, given {observation!r:.60},", error) from error
        try:
            action = self._as_action(given)
        except (ValueError, TypeError, LookupError, OverflowError):
            raise self._mistake(given, f"is no action of {self._space}") from None
        if mask is not None and self._actions and not mask[self._actions.encode(action)]:
            raise self._mistake(given, "is not legal there. Give it a parameter `mask`, which tells which actions are")
        return action

    @property
    def greedy_policy(self) -> np.ndarray | None:
        """Its action in each state that it can reach. None if it does not always give the same one there."""
        table, (observations, actions) = self._environment.require_table(""), self._environment.numberings()
        chosen: dict[int, int] = {}  # by the observation's number
        moves, reached = table.continuation, np.flatnonzero(table.start).tolist()
        known = set(reached)

        def choice(seen: int) -> int:
            return actions.encode(self.act(observations.decode(seen)))

        for state in reached:  # which grows
            seen = int(table.observation[state])
            row = state * actions.size + table.acts_as[seen, chosen.setdefault(seen, choice(seen))]
            new = set(moves.indices[moves.indptr[row] : moves.indptr[row + 1]].tolist()) - known
            known |= new
            reached += new
        again = islice(cycle([*chosen, *reversed(chosen)]), max(_CONFIRMING_CALLS, len(chosen)))
        if any(choice(seen) != chosen[seen] for seen in again):
            return None
        policy = np.zeros(table.legal.shape)
        policy[np.arange(len(policy)), [chosen.get(seen, 0) for seen in range(len(policy))]] = 1
        return policy

    @cached_property
    def _observations(self) -> Numbering:
        return self._environment.numberings()[0]

    def _as_action(self, given: Any) -> Any:
        """In the space's own type. A continuous action is clipped to its bounds, as a network's is."""
        space = self._space
        if self._actions:
            number = self._actions.encode(np.asarray(given).item() if isinstance(space, spaces.Discrete) else given)
            return self._actions.decode(number)
        if not is_continuous(space):
            return given
        flat: Any = spaces.flatten_space(space)
        values = np.asarray(spaces.flatten(space, given)).reshape(flat.shape)
        if np.isnan(values).any():
            raise ValueError
        return spaces.unflatten(space, np.clip(values, flat.low, flat.high))

    def _mistake(self, given: Any, fault: str) -> Mistake:
        place = place_of(self._function, returning=True)
        return Mistake(f"{self._who}{place} returned {given!r:.60}, which {fault}.")


def _parameters(function: Function) -> list[str]:
    try:
        return list(inspect.signature(function).parameters)
    except ValueError:  # one that is written in C
        return []
