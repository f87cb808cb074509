"""A saved run's metadata (run.json): enough to list the run without restoring it."""

import platform
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from typing import Annotated, Any, Self

import numpy as np
from pydantic import AwareDatetime, Field

from rlcore.analysis.titles import arm_titles
from rlcore.core.experiment import MAX_ARMS, Experiment
from rlcore.core.history import History
from rlcore.core.model import Model
from rlcore.core.state_io import FORMAT, Damaged
from rlcore.envs.catalogue import ENVIRONMENTS
from rlcore.envs.playing import complete
from rlcore.training.lockstep import Lockstep

SCORING = 2
MAX_NAME, MAX_NOTE = 120, 4000
_THUMBNAIL_POINTS = 30

Short = Annotated[str, Field(max_length=200)]


class Label(Model):
    name: str = Field("", max_length=MAX_NAME)
    note: str = Field("", max_length=MAX_NOTE)


class Outcome(Model):
    """The summary of one algorithm's results."""

    title: Short
    score: float | None  # its training return
    sketch: list[float] = Field(max_length=_THUMBNAIL_POINTS)  # a thumbnail of the learning curve
    has_notices: bool = False  # such as that a seed diverged


class About(Label):
    format: int = FORMAT
    libraries: dict[Short, Short]
    saved: AwareDatetime = Field(gt=datetime(2000, 1, 1, tzinfo=UTC), lt=datetime(3000, 1, 1, tzinfo=UTC))
    world: Short
    seeds: int = Field(ge=1)
    steps: int = Field(ge=0)
    progress: float = Field(ge=0, le=1)
    seconds: float = Field(0, ge=0)  # of training; the checkpoints that took longest are kept longest
    arms: list[Outcome] = Field(min_length=1, max_length=MAX_ARMS)
    scoring: int = 1  # the version of the definitions of the titles and scores

    @property
    def title(self) -> str:
        return self.name.strip() or f"{' vs '.join(arm.title for arm in self.arms)} on {self.world}"

    @classmethod
    def of(cls, run: Lockstep, arms: Sequence[int] | None = None, **fields: Any) -> Self:
        titles, env = arm_titles(run.current.arms), run.current.env
        chosen = [(titles[arm], run.learners[arm]) for arm in (range(len(titles)) if arms is None else arms)]
        finished = not run.replaying and all(learner.finished for _, learner in chosen)
        name = ENVIRONMENTS[env].title if isinstance(env, str) and env in ENVIRONMENTS else run.environment.name
        return cls.checked(
            scoring=SCORING,
            libraries=_libraries(),
            saved=datetime.now(UTC),
            world=name[:200],
            seeds=len(run.current.seeds),
            steps=run.clock,
            progress=1 if finished else min(0.999, *(learner.progress for _, learner in chosen)),
            arms=[
                outcome(title, each.history, run.experiment, run.clock).but(
                    has_notices=bool(each.notices or each.interruptions)
                )
                for title, each in chosen
            ],
            **fields,
        )

    @classmethod
    def read(cls, document: dict[str, Any]) -> Self:
        if isinstance(found := document.get("format"), int) and found > FORMAT:
            raise ValueError(
                f"This run was saved in format {found}, by a later release; this one reads up to {FORMAT}. "
                "Upgrade RL Playground to open it."
            )
        try:
            return cls.checked(**document)
        except ValueError as error:
            raise Damaged(f"in run.json, {str(error).rstrip('.'):.200}") from None


def outcome(title: str, history: History, experiment: Experiment, clock: int) -> Outcome:
    from rlcore.analysis.returns import training_return  # which a listing need not load

    rows = history.rows[:, : (history.rows["episodes"] > 0).sum(axis=1).max()]
    rows = rows[rows["episodes"].any(axis=1)]
    if not rows.size or not np.isfinite(rows["reward"].sum()):
        return Outcome(title=title[:200], score=None, sketch=[])
    counts, done = rows["episodes"], rows["episodes"].cumsum(axis=1)
    total, value = done[:, -1:], complete(training_return(history, experiment, clock)).value
    score = None if np.isnan(value) else value
    shares = np.maximum((done * _THUMBNAIL_POINTS - 1) // total, 0).ravel()
    rewards, weights = (np.bincount(shares, (each / total).ravel()) for each in (rows["reward"], counts))
    return Outcome(title=title[:200], score=score, sketch=(rewards[weights > 0] / weights[weights > 0]).tolist())


@cache
def _libraries() -> dict[str, str]:
    found = {"python": platform.python_version()}
    for name in ("rl-playground", "gymnasium", "numba", "numpy", "torch"):
        with suppress(PackageNotFoundError):  # as when it runs from a checkout
            found[name] = version(name)
    return found
