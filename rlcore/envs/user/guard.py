"""A wrapper that checks a user's environment against Gymnasium's API, and reports the line at fault."""

import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from itertools import count
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces

from rlcore.envs.builtin.known import layers
from rlcore.envs.spaces.casting import cast_exactly
from rlcore.envs.spaces.numbering import number_space
from rlcore.envs.user.masking import MaskSource
from rlcore.envs.user.mistakes import Mistake, NotFinite, place_of, place_of_error, raised

_RESET = "Write `def reset(self, *, seed=None, options=None)`, and begin it with `super().reset(seed=seed)`."
_STEP = "Return (observation, reward, terminated, truncated, info)"
_MASK = "Give a mask from reset() and from every step(), with True for each legal action. With none left, terminate."
_HOOKS = {"reset": ("reset", "observation"), "step": ("step", "observation", "reward")}
_RESET_IDS = count()

Check = Callable[[Any], object]  # raises ValueError with what is wrong, or FloatingPointError


def build(make: Callable[..., Any], **options: Any) -> gym.Env[Any, Any]:
    try:
        env = make(**options)
    except (Mistake, gym.error.Error):
        raise
    except Exception as error:
        if isinstance(error, ImportError) and not place_of_error(error):
            raise
        lacking = isinstance(error, TypeError) and not place_of_error(error)
        fix = "Give its arguments defaults, or write a function make_env() that passes them." * lacking
        raise raised("Making the environment", error, fix) from error
    if not isinstance(env, gym.Env):
        raise Mistake(
            f"The environment function must return a gymnasium.Env, not a {type(env).__name__}{place_of(make)}. "
            "Derive its class from gymnasium.Env; the old gym.Env will not do."
        )
    for name in ("observation_space", "action_space"):
        if not isinstance(getattr(env, name, None), gym.Space):
            raise Mistake(
                f"The environment has no {name} of Gymnasium's{place_of(type(env.unwrapped).__init__)}. "
                f"Set it in __init__, as in `self.{name} = gymnasium.spaces.Discrete(4)`."
            )
    return env


def guarded(make: Callable[..., Any], **options: Any) -> gym.Env[Any, Any]:
    return Guard(build(make, **options))


def action_mask(env: gym.Env[Any, Any]) -> np.ndarray | None:
    """After a reset or a step, whether each numbered action is legal next. None unless the environment `has_masks`.

    Each state gets a new array, with at least one True.
    """
    return env.mask if isinstance(env, Guard) else None


def is_legal(env: gym.Env[Any, Any], action: Any) -> bool:
    """Whether its action mask, if it has one, allows this action next."""
    return not isinstance(env, Guard) or env.allows(action)


def sample_action(env: gym.Env[Any, Any]) -> Any:
    """A legal action, drawn with the action space's own random numbers."""
    mask, space = action_mask(env), env.action_space
    if mask is None or (numbering := number_space(space)) is None:
        return space.sample()
    return numbering.decode(int(space.np_random.choice(np.flatnonzero(mask))))


class Guard(gym.Wrapper[Any, Any, Any, Any]):
    """Each reset stores an id on the environment, so that a step can detect a reset by another guard."""

    _reset_id: int | None = None
    mask: np.ndarray | None = None
    restored: dict[str, Any] | None = None  # what a saved run has given it
    lost = ""  # and what that run should have given it, but lacks

    def __init__(self, env: gym.Env[Any, Any]) -> None:
        super().__init__(env)
        self._check, self._masks = _checker(env.observation_space), MaskSource(env)
        depth = sum(isinstance(layer, Guard) for layer in layers(env))  # a nested guard stores its own ids
        self._core, self._slot = vars(env.unwrapped), f"_rlcore_last_reset_{depth}"

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        try:
            result: Any = self.env.reset(seed=seed, **({} if options is None else {"options": options}))
        except Mistake:
            raise
        except Exception as error:
            if isinstance(error, TypeError) and "reset() got an unexpected keyword" in str(error):
                raise self._mistake("reset", "takes no seed or options, as in the old Gym API", _RESET, False) from None
            raise self._diagnose("reset", error) from error
        if not (isinstance(result, tuple) and len(result) == 2 and isinstance(result[1], Mapping)):
            fix = "The old Gym API returned the observation alone; write `return observation, {}`."
            raise self._mistake("reset", f"returned {result!r:.60} in place of (observation, info)", fix)
        given = self._find_mask(*result)
        self.mask = None if given is None else self._read_mask("reset", given, False)
        self._check_observation("reset", result[0])
        self._reset_id = self._core[self._slot] = next(_RESET_IDS)
        return result

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if self._reset_id is not None and self._core[self._slot] != self._reset_id:
            raise Mistake(
                "The environment function must make a new environment each time: training and evaluation cannot share "
                "one. In place of `lambda: env`, write `lambda: MyEnv()` or `lambda: gymnasium.make(...)`."
            )
        try:
            result: Any = self.env.step(action)
        except Mistake:
            raise
        except Exception as error:
            raise self._diagnose("step", error, action) from error
        if not isinstance(result, tuple | list) or len(result) != 5:
            if isinstance(result, tuple | list) and len(result) == 4:
                fix = f"{_STEP}: `done` is now terminated if the task is over, and truncated if time ran out."
                raise self._mistake("step", "returned 4 values, as in the old Gym API", fix)
            raise self._mistake("step", f"returned {result!r:.60}", f"{_STEP}.")
        observation, reward, terminated, truncated, info = result
        self._check_observation("step", observation)
        if getattr(reward, "ndim", 0) and math.prod(reward.shape) == 1:
            reward = reward.item()
        if getattr(reward, "ndim", 0) or not hasattr(reward, "__float__"):
            raise self._mistake("step", f"returned a reward of {reward!r:.60}", "Return a single number.")
        if not math.isfinite(reward):
            raise NotFinite(f"a reward of {reward} from step(){self._place('step')}")
        try:
            terminated, truncated = bool(terminated), bool(truncated)
        except ValueError:
            raise self._mistake(
                "step", "returned an array as terminated or truncated", "Return True or False."
            ) from None
        given = self._find_mask(observation, info, terminated)
        if self.mask is not None:
            self.mask = self._read_mask("step", given, terminated or truncated)
        elif given is not None:
            raise self._mistake("reset", "gave no action mask, though step() gives one", _MASK)
        return observation, float(reward), terminated, truncated, info

    def allows(self, action: Any) -> bool:
        return self.mask is None or bool(self.mask[self._masks.number(action)])

    def _find_mask(self, observation: Any, info: Any, terminated: bool = False) -> Any:
        """A terminal state is not asked, since its mask is never used and `action_masks()` may fail there."""
        try:
            return None if terminated else self._masks.find(observation, info)
        except Exception as error:
            raise raised("The environment's action_masks()", error) from error

    def _read_mask(self, method: str, given: Any, done: bool) -> np.ndarray:
        if given is None and not done:
            raise self._mistake(method, "gave no action mask, though reset() gave one", _MASK)
        try:
            return self._masks.read(given, done)
        except ValueError as error:
            place = place_of(self._masks.method, returning=True) if self._masks.method else self._place(method)
            raise Mistake(f"{str(error).rstrip('.')}, after the environment's {method}(){place}. {_MASK}") from None

    def _check_observation(self, method: str, observation: Any) -> None:
        try:
            self._check(observation)
        except FloatingPointError:
            raise NotFinite(f"an observation with NaN or infinity from {method}(){self._place(method)}") from None
        except ValueError as error:
            fix = "Make the observation and observation_space agree."
            raise self._mistake(method, f"returned a bad observation: {str(error).rstrip('.')}", fix) from None

    def _diagnose(self, method: str, error: Exception, action: Any = None) -> Mistake:
        is_wrapped = self.env is not self.unwrapped and self.mask is None  # a mask may be a wrapper's
        if not place_of_error(error) and is_wrapped and not isinstance(error, gym.error.Error):
            # The error came from a Gymnasium wrapper. Checking the unwrapped environment finds its cause.
            bare = Guard(self.unwrapped)
            try:
                bare.reset(seed=0)
                bare.step(sample_action(bare))
            except Mistake as mistake:
                return mistake
        return raised(f"The environment's {method}({'' if action is None else repr(action)[:60]})", error)

    def _mistake(self, method: str, what: str, fix: str, returning: bool = True) -> Mistake:
        return Mistake(f"The environment's {method}() {what}{self._place(method, returning)}. {fix}")

    def _place(self, method: str, returning: bool = True) -> str:
        hooks = [getattr(type(layer), name, None) for layer in layers(self.env)[::-1] for name in _HOOKS[method]]
        return place_of(*filter(None, hooks), returning=returning)


def _checker(space: gym.Space[Any]) -> Check:
    if isinstance(space, spaces.Dict):
        return _parts_checker({key: _checker(part) for key, part in space.items()}, space)
    if isinstance(space, spaces.Tuple):
        return _parts_checker(dict(enumerate(map(_checker, space))), space)
    if not isinstance(space, spaces.Box | spaces.Discrete | spaces.MultiDiscrete | spaces.MultiBinary):
        return lambda observation: None
    # Floats outside their bounds are common and harmless. A discrete value outside its space has no row in a table.
    numbering, shape, dtype = number_space(space), space.shape, space.dtype

    def check(observation: Any) -> None:
        values = np.asarray(observation)
        if values.dtype.kind not in "biuf":
            raise ValueError(f"{observation!r:.60} is not made of numbers, as {space} calls for")
        if values.shape != shape:
            raise ValueError(f"it is shaped {values.shape}, but its space calls for {shape}")
        if values.dtype.kind == "f" and not _all_finite(values):
            raise FloatingPointError
        if numbering:
            numbering.encode(observation)
        elif values.dtype != dtype:
            cast_exactly(values, dtype)

    return check


def _all_finite(values: np.ndarray) -> bool:
    """For a few numbers, plain Python is several times quicker than NumPy."""
    return all(map(math.isfinite, values.ravel().tolist())) if values.size < 64 else bool(np.isfinite(values).all())


def _parts_checker(checks: dict[Any, Check], space: gym.Space[Any]) -> Check:
    def check(observation: Any) -> None:
        parts = None
        with suppress(LookupError, TypeError):
            parts = [observation[key] for key in checks]
        if parts is None or (isinstance(space, spaces.Tuple) and len(observation) != len(parts)):
            raise ValueError(f"{observation!r:.60} does not have the parts of {space}")
        for check_part, part in zip(checks.values(), parts, strict=True):
            check_part(part)

    return check
