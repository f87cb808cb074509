"""Reading a user's class against the protocol in docs/your-own.md."""

import inspect
from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any

from rlcore.core.algorithm import Algorithm
from rlcore.core.settings import Settings
from rlcore.envs.user.mistakes import Mistake, place_of
from rlcore.envs.user.scripts import summary_of
from rlcore.plugins.spec import GIVEN_AT_START, GIVEN_EACH_STEP, KNOWN_SETTINGS, Number, Plugin, settings_class
from rlcore.tabular.spec import table_memory

_KINDS = {kind: kind for kind in (bool, int, float)} | {kind.__name__: kind for kind in (bool, int, float)}
# These mean something else to `train` or an experiment file.
_TAKEN = {"seeds", "episodes", "steps", "progress", "curves", "algorithm", "env", "label", "policy"}
_GIVEN_TO_ACT = ("mask", "greedy")
_ADVICE = {
    "done": "Take `terminated` (nothing follows) and, if you need it, `truncated` (time ran out).",
    "seed": "Take `rng`, a NumPy generator made from the run's seed.",
    "env": "The playground steps the environment, and calls `act` and `learn`.",
}


def describe(kind: type, reference: str = "") -> Algorithm:
    for name in ("act", "learn"):
        if not callable(getattr(kind, name, None)):
            raise Mistake(
                f"{kind.__name__} has no method {name}. A learner needs act(self, state) and "
                "learn(self, state, action, reward, next_state, terminated)."
            )
    act, learn, start = (_parameters(kind, name) for name in ("act", "learn", "__init__"))
    if not act or any(each.default is each.empty and name not in _GIVEN_TO_ACT for name, each in list(act.items())[1:]):
        raise Mistake(
            f"{kind.__name__}.act must take the state alone{_place(kind, 'act')}: write act(self, state), "
            "or act(self, state, mask) for the action mask."
        )
    _require_known(kind, "learn", learn, GIVEN_EACH_STEP)
    _require_known(kind, "__init__", start, (*GIVEN_AT_START, *KNOWN_SETTINGS))

    settings = {name.lower(): each for name, each in start.items() if _is_setting(each)}
    if taken := [name for name in settings if name in _TAKEN or hasattr(Settings, name)]:
        raise Mistake(f"A setting cannot be called {taken[0]}{_place(kind, '__init__')}: give it another name.")
    defaults = {name: each.default for name, each in settings.items() if each.default is not each.empty}
    declared = tuple(
        (name, _kind_of(each), defaults[name] if name in defaults else KNOWN_SETTINGS[name][1])
        for name, each in settings.items()
    )
    try:
        settings_class(declared).checked(**defaults)
    except ValueError as error:
        raise Mistake(f"A default of {kind.__name__} is wrong{_place(kind, '__init__')}: {error}") from None
    plugin = Plugin(
        kind,
        start=tuple(name for name in GIVEN_AT_START if name in start),
        step=tuple(name for name in GIVEN_EACH_STEP if name in learn),
        parameters={name: each.name for name, each in settings.items()},
        defaults=defaults,
        acts_greedily="greedy" in act,
        takes_mask="mask" in act,
        reference=reference,
    )
    return Algorithm(
        name=kind.__name__,
        title=kind.__name__,
        summary=summary_of(kind) or "An algorithm of your own.",
        family="own",
        settings=settings_class(declared),
        learner="rlcore.plugins.learner:PluginLearner",
        learns_from="on-policy" if "next_action" in learn else "off-policy",
        memory=table_memory(),
        plugin=plugin,
    )


def _parameters(kind: type, method: str) -> dict[str, inspect.Parameter]:
    """Without `self`, and without those that have no name of their own."""
    listed = list(inspect.signature(getattr(kind, method)).parameters.values())[1:]
    return {each.name: each for each in listed if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)}


def _require_known(kind: type, method: str, parameters: dict[str, inspect.Parameter], known: Iterable[str]) -> None:
    """A `done=False` that is never given would be a silent bug, so a default does not excuse that one."""
    for name, each in parameters.items():
        if name not in known and (each.default is each.empty or (name, method) == ("done", "learn")):
            nearest = get_close_matches(name, known, n=1)
            advice = _ADVICE.get(name) or (f"Did you mean {nearest[0]}?" if nearest else "")
            raise Mistake(
                f"{kind.__name__}.{method} takes `{name}`, which nothing can give it{_place(kind, method)}. "
                + f"{advice} Its parameters go by name: {', '.join(known)}. Any other needs a default.".strip()
            )


def _is_setting(parameter: inspect.Parameter) -> bool:
    if parameter.name in GIVEN_AT_START or parameter.name.startswith("_"):
        return False
    return parameter.default is parameter.empty or type(parameter.default) in _KINDS


def _kind_of(parameter: inspect.Parameter) -> Any:
    """A default such as `bonus=0` does not say that fractions are wrong. An annotation does."""
    if known := KNOWN_SETTINGS.get(parameter.name.lower()):
        return known[0]
    return _KINDS.get(parameter.annotation, Number if type(parameter.default) is int else type(parameter.default))


def _place(kind: type, method: str) -> str:
    return place_of(getattr(kind, method))
