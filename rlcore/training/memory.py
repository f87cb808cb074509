"""The most memory that a run will take, worked out before it takes any. `python -m benchmarks.memory` checks it."""

from collections import Counter
from math import prod
from typing import Any, NamedTuple

import psutil

from rlcore.algorithms.pairing import require_fit
from rlcore.core import history
from rlcore.core.algorithm import ALGORITHMS
from rlcore.core.experiment import MAX_BUDGET, Arm, Budget, Experiment
from rlcore.core.memory_needs import Needs
from rlcore.deep.memory import needs_of
from rlcore.envs.catalogue import is_atari
from rlcore.envs.environment import Environment, open_environment

TIMELINE_CHECKPOINTS, TIMELINE_BYTES = 500, 64_000_000
MOST_BYTES_COPIED = 250_000_000  # of a state, for a checkpoint or before a long step
_GREEDY_ENVIRONMENTS = 20  # in which a stopped run plays its greedy episodes side by side
_CURVE_BYTES, _TABLE_CURVE_BYTES = 150 * 200, 500 * 80  # of one seed: its points, and the numbers in each
_PAGE_BYTES = 8_000_000  # frames, clips and exact answers
_MOST_PICTURE_BYTES = 60_000_000  # of clips, where the environment draws its own frames
# For each state and action of a table, beyond its value and its count, by a setting that only such a rule has.
_RULE_BYTES = {"threshold": 56, "kappa": 32, "lam": 16, "max_wait": 12}
_SEEDS = "the number of seeds"


class Estimate(NamedTuple):
    parts: Counter[str]  # of the run's own process, by what a user would lower
    workers: int  # of its worker processes, while it has them

    @property
    def own(self) -> int:
        return self.parts.total()

    @property
    def total(self) -> int:
        return self.own + self.workers

    @property
    def advice(self) -> str:
        largest = max((self.parts + Counter(workers=self.workers)).items(), key=lambda part: part[1])[0]
        return f"Lower {largest}" + ("." if largest == _SEEDS else ", or use fewer seeds.")


def estimate(experiment: Experiment, environment: Environment | None = None, watched: bool = False) -> Estimate:
    """By the end of its largest budget. A run is `watched` on a page, which adds curves, a timeline and copies."""
    environment, n_seeds = environment or open_environment(experiment.env, experiment.grid), len(experiment.seeds)
    budgets = [experiment.budget, *(change.budget for change in experiment.changes if change.budget)]
    budget = Budget(**{unit: _largest([getattr(each, unit) for each in budgets]) for unit in ("episodes", "steps")})
    arms = [_needs(arm, environment, n_seeds, budget, watched) for arm in experiment.arms]
    parts = sum((Counter(needs.state) + Counter(needs.lasting) for needs in arms), Counter[str]())
    parts.update(max((needs.passing for needs in arms), key=lambda passing: sum(passing.values())))
    if watched:
        moment, state = sum(needs.moment for needs in arms), sum(sum(needs.state.values()) for needs in arms)
        timeline = min(TIMELINE_CHECKPOINTS * moment, max(TIMELINE_BYTES, 2 * moment)) + 2 * moment
        largest = parts.most_common(1)[0][0] if parts else _SEEDS
        parts[largest] += timeline + min(state, MOST_BYTES_COPIED) + _bytes_of_page(environment, len(arms))
    return Estimate(parts, sum(needs.workers for needs in arms))


def bytes_to_build(experiment: Experiment) -> int:
    """Before its first step, when replay buffers and histories are empty and it has no workers."""
    return estimate(experiment.but(budget=Budget(steps=1), changes=())).own


def require_free(needed: Estimate, held: Estimate | None = None) -> None:
    """Refuse a run, or the growth of one that was estimated at `held`, that the machine has no memory for."""
    more, free = needed.total - (held.total if held else 0), psutil.virtual_memory().available
    if more > free:
        raise ValueError(
            f"This run would need {more / 1e9:,.1f} GB of memory{' more' * bool(held)}, and {free / 1e9:,.1f} GB is "
            f"free. {needed.advice}"
        )


def _largest(totals: list[int | None]) -> int | None:
    return max(total or MAX_BUDGET for total in totals) if any(totals) else None


def _needs(arm: Arm, environment: Environment, n_seeds: int, budget: Budget, watched: bool) -> Needs:
    require_fit(arm, environment)
    family, env_bytes = ALGORITHMS[arm.algorithm].family, _bytes_of_environment(environment)
    if family == "planning":
        values = environment.require_table("Planning").legal.size
        return Needs({}, {_SEEDS: 64 * values}, {}, moment=2000 + 16 * values)
    if family in ("prediction", "control", "own"):
        needs, curves = _needs_of_table(arm, environment, n_seeds, env_bytes), _TABLE_CURVE_BYTES
    else:
        needs, curves = needs_of(arm, environment, n_seeds, budget, watched, env_bytes), _CURVE_BYTES
    rows = min(n_seeds * min(budget.episodes or MAX_BUDGET, budget.steps or MAX_BUDGET), history.MAX_ROWS)
    records = Counter({"the budget": rows * history.ROW.itemsize, _SEEDS: watched * n_seeds * curves})
    return needs._replace(state=records + Counter(needs.state))


def _needs_of_table(arm: Arm, environment: Environment, n_seeds: int, env_bytes: int) -> Needs:
    """What a user's own class keeps cannot be told. It counts as a table where the states can be numbered."""
    settings, student = dict[str, Any](arm.settings), ALGORITHMS[arm.algorithm].student
    numbered = not student or student.numbers_states or environment.table
    values = prod(numbering.size for numbering in environment.numberings()) if numbered else 0
    rule = 16 if student else next((size for name, size in _RULE_BYTES.items() if name in settings), 16)
    table = values * (16 + rule) + 16 * (0 if student else settings.get("max_wait", 0))
    environments = 0 if environment.table and not student else n_seeds * env_bytes
    # The timeline has the first seed twice, since it also keeps it from before its latest update.
    return Needs({_SEEDS: n_seeds * table}, {_SEEDS: environments}, {}, moment=2 * (10_000 + table))


def _bytes_of_page(environment: Environment, n_arms: int) -> int:
    if environment.table:
        return _PAGE_BYTES + n_arms * 400 * environment.table.legal.size
    pictures = (
        _MOST_PICTURE_BYTES
        if environment.make_rendered and not environment.quantities and not environment.scenery
        else 0
    )
    return _PAGE_BYTES + n_arms * pictures + (n_arms + _GREEDY_ENVIRONMENTS) * _bytes_of_environment(environment)


def _bytes_of_environment(environment: Environment) -> int:
    """Each of Gymnasium's grids builds its own table, and each Atari game is an emulator."""
    if is_atari(environment.gym_id or ""):
        return 5_000_000
    return 8000 + (250 * environment.table.legal.size if environment.table and environment.gym_id else 0)
