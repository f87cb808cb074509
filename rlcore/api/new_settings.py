"""Giving other settings to a run that is resumed. They join its experiment as a change, and so replay exactly."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from rlcore.core.algorithm import ALGORITHMS
from rlcore.core.experiment import Arm, Change
from rlcore.core.model import unknown
from rlcore.core.settings import Settings, Values
from rlcore.live.edits import Arms, differences, edited_arms, live_edits
from rlcore.training.lockstep import Lockstep


def for_each_arm(given: Mapping[str, Any], settings: Sequence[Settings]) -> list[Values]:
    """Each arm takes the given settings that its algorithm has. One that no arm has is an error."""
    known = [type(each).model_fields for each in settings]
    for name in given:
        if not any(name in names for names in known):
            raise unknown("setting of this run", name, dict.fromkeys(name for names in known for name in names))
    return [{name: value for name, value in given.items() if name in names} for names in known]


def change_settings(run: Lockstep, settings: Sequence[Values]) -> None:
    """Apply each arm's new settings at the present step. Changes that are still to come then build on them."""
    before = run.current.arms
    arms = tuple(_revised(arm, given) for arm, given in zip(before, settings, strict=True))
    if arms != before:
        change = Change(step=run.clock, label=", ".join(live_edits(before, arms) or ()), arms=arms)
        run.insert(change, list(_rebased(run.pending, before, arms)))


def _revised(arm: Arm, given: Values) -> Arm:
    settings, algorithm = arm.settings.revised(**given), ALGORITHMS[arm.algorithm]
    fixed = [name for name in differences(arm.settings, settings) if not settings.hints(name)["live"]]
    if not fixed:
        return arm.but(settings=settings)
    name = min(fixed, key=lambda name: name not in given)  # one that was given, before one that it implies
    live = [name for name, _ in settings if settings.hints(name)["live"] and settings.matters(name)]
    if algorithm.plugin:
        cause = f"{algorithm.title} is given its settings once, when it is created."
    else:
        cause = f"what {algorithm.title} has built and learned so far depends on it. These can: {', '.join(live)}."
    raise ValueError(
        f"{name} cannot change during a run: {cause} Train a new run with {name} = {getattr(settings, name)!r}."
    )


def _rebased(pending: Sequence[Change], before: Arms, arms: Arms) -> Iterator[Change]:
    """A change lists all settings, so without this the next one would undo the new ones."""
    for change in pending:
        if change.arms:
            before, arms = change.arms, edited_arms(arms, before, change.arms)
        yield change.but(arms=arms) if change.arms else change
