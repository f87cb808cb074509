"""What arms and their settings are called on the screen."""

from collections.abc import Sequence

from rlcore.core.algorithm import ALGORITHMS
from rlcore.core.experiment import Arm
from rlcore.core.settings import Settings


def algorithm_title(arm: Arm) -> str:
    """The name of the method that its switches make it, whichever name it was chosen by."""
    return arm.settings.method_title() or ALGORITHMS[arm.algorithm].title


def arm_titles(arms: Sequence[Arm]) -> list[str]:
    """Each arm's label, or its algorithm's name. Arms of one algorithm add the settings in which they differ."""
    titles = [
        arm.label or ", ".join([algorithm_title(arm), *(describe_setting(arm, name) for name in _in_title(arm, arms))])
        for arm in arms
    ]
    return [f"{title} ({at + 1})" if titles.count(title) > 1 else title for at, title in enumerate(titles)]


def differing(arm: Arm, others: Sequence[Arm]) -> list[str]:
    """The names of its settings that another arm has too, with another value, and that have an effect in both."""
    return [name for name, _ in arm.settings if any(_differs(name, arm.settings, other.settings) for other in others)]


def _differs(name: str, own: Settings, other: Settings) -> bool:
    fields = [type(each).model_fields.get(name) for each in (own, other)]
    comparable = len({field and field.title for field in fields}) == 1 and own.matters(name) and other.matters(name)
    return comparable and getattr(own, name) != getattr(other, name)


def further_differences(arm: Arm, arms: Sequence[Arm]) -> list[str]:
    """In words, the settings in which it differs from other arms, but for those that its title gives."""
    said = () if arm.label else (*_in_title(arm, arms), *arm.settings.named_switches)
    return [describe_setting(arm, name) for name in differing(arm, arms) if name not in said]


def _in_title(arm: Arm, arms: Sequence[Arm]) -> list[str]:
    return differing(arm, [other for other in arms if algorithm_title(other) == algorithm_title(arm)])


def describe_setting(arm: Arm, name: str) -> str:
    """Such as "α = 0.5": a title that ends in a symbol is shortened to it."""
    title, value = str(type(arm.settings).model_fields[name].title), getattr(arm.settings, name)
    symbol = title.split()[-1]
    label = symbol if len(symbol) == 1 and not name.endswith("_end") else title[0].lower() + title[1:]
    return f"{label} = {value_in_words(value)}"


def value_in_words(value: object) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, tuple):
        return " × ".join(map(str, value)) or "none"
    return f"{value:,}" if isinstance(value, int) else f"{value:g}" if isinstance(value, float) else str(value).lower()
