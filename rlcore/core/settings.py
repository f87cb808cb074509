"""How settings (hyperparameters) are declared. Forms, command-line flags and the reference derive from that."""

from collections.abc import Callable
from typing import Any, ClassVar, Self

from pydantic import Field

from rlcore.core.model import Model, unknown

Values = dict[str, Any]  # by the names of settings. In a preset, "steps" is the budget
Presets = dict[str | tuple[str, ...], Values]  # by an environment's name, several names, or a key of `envs/presets.py`
PresetLayer = Presets | Callable[[str], Values]  # or a function of the environment's name


def setting(
    default: Any,
    title: str,
    help: str,
    *,
    main: bool = False,
    live: bool = False,
    when: dict[str, list[Any]] | None = None,
    unless: str | None = None,
    search: tuple[Any, ...] = (),
    **limits: Any,
) -> Any:
    """Declare a setting.

    `main` ones come first in a form, `live` ones can move during a run, and `when` lists the values
    that other settings must have for this one to matter. The switch `unless` makes it matter regardless.
    `search` lists values in order, of which tuning tries those nearest to the preset.
    """
    extra: dict[str, Any] = {"main": main, "live": live, "when": when or {}, "unless": unless, "search": search}
    return Field(default, title=title, description=help, json_schema_extra=extra, **limits)


def lookahead(default: int, main: bool = True, **conditions: Any) -> Any:
    help = "Rewards summed before bootstrapping. More propagate rewards faster, but add variance."
    return setting(default, "n-step return", help, main=main, ge=1, le=100, search=(1, 2, 3, 5, 10, 20), **conditions)


def exploration_rate(default: float, **conditions: Any) -> Any:
    help = "The probability of a random action. Too high loses reward; too low may never find the best policy."
    return setting(
        default,
        "Exploration ε",
        help,
        main=True,
        live=True,
        ge=0,
        le=1,
        search=(0.02, 0.05, 0.1, 0.2, 0.5, 1.0),
        **conditions,
    )


def final_exploration_rate(default: float | None, **conditions: Any) -> Any:
    help = "ε changes linearly to this. Empty keeps it constant."
    return setting(default, "Final ε", help, live=True, ge=0, le=1, **conditions)


def trace_decay(default: float) -> Any:
    help = "How far back eligibility traces pass a TD error. 0 updates the last step only; 1 is close to Monte Carlo."
    return setting(default, "Trace decay λ", help, main=True, ge=0, le=1, search=(0.0, 0.4, 0.6, 0.8, 0.9, 0.95))


class Settings(Model):
    gamma: float = setting(
        0.99,
        "Discount γ",
        "What a reward one step later is worth. Too low ignores distant goals; 1 needs episodes that end.",
        main=True,
        live=True,
        ge=0,
        le=1,
        search=(0.8, 0.9, 0.95, 0.98, 0.99, 0.995, 0.999),
    )

    named_switches: ClassVar[tuple[str, ...]] = ()  # the settings that `method_title` mentions
    switches_off: ClassVar[dict[str, str]] = {}  # by a setting, the switch that would overrule a value given to it
    in_unknown_units: ClassVar[Values] = {}  # what overrides a preset, in any environment that is not built in
    added_later: ClassVar[Values] = {}  # the settings that earlier releases did not write, and how they behaved

    def method_title(self) -> str | None:
        """The method that these settings amount to, where switches can make one method into another."""
        return None

    @classmethod
    def hints(cls, name: str) -> dict[str, Any]:
        """The `main`, `live`, `when`, `unless` and `search` that a setting was declared with."""
        extra = cls.model_fields[name].json_schema_extra
        assert isinstance(extra, dict)
        return extra

    def matters(self, name: str) -> bool:
        """Whether a setting has any effect, given the others."""
        hints, values = self.hints(name), vars(self)
        needs = [values[other] in needed for other, needed in hints["when"].items() if other in values]
        return all(needs) or bool(values.get(hints["unless"]))

    def revised(self, /, **given: Any) -> Self:
        """A copy with the given settings. A rate given without its `_end` stays constant."""
        names = type(self).model_fields
        for name in given:
            if name not in names:
                raise unknown("setting of this algorithm", name, names)
        implied: dict[str, Any] = {f"{name}_end": None for name in given if f"{name}_end" in names}
        if "alpha" in given and "sample_average" in names:
            implied["sample_average"] = False
        implied |= {switch: False for name, switch in self.switches_off.items() if name in given}
        if names.keys() - given.keys() <= self.added_later.keys():  # as in a file of an earlier release
            implied |= self.added_later
        return self.but(**implied | given)
