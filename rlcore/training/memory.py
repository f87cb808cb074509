"""The most memory that a run will take, estimated before it starts. `python -m benchmarks.memory` checks it."""

from collections import Counter
from typing import NamedTuple

import psutil

from rlcore.algorithms.pairing import require_fit
from rlcore.core import history
from rlcore.core.algorithm import ALGORITHMS
from rlcore.core.experiment import MAX_BUDGET, Arm, Budget, Experiment
from rlcore.core.memory_needs import BUDGET, SEEDS, Needs, Workload
from rlcore.envs.builtin.extras import is_atari
from rlcore.envs.environment import Environment, open_environment

TIMELINE_CHECKPOINTS, TIMELINE_BYTES = 500, 64_000_000
MOST_BYTES_COPIED = 250_000_000  # of a state, for a checkpoint or before a long step
_GREEDY_ENVIRONMENTS = 20  # in which a stopped run plays its greedy episodes side by side
_PAGE_BYTES = 8_000_000  # frames, clips and exact answers
_MOST_IMAGE_BYTES = 60_000_000  # of clips, where the environment draws its own frames


class Estimate(NamedTuple):
    parts: Counter[str]  # of the run's own process, by what a user would lower
    workers: int  # of its worker processes, while it has them
    experiment: Experiment

    @property
    def own(self) -> int:
        return self.parts.total()

    @property
    def total(self) -> int:
        return self.own + self.workers

    @property
    def advice(self) -> str:
        """What to lower: the settings behind its largest part, each by its name and by its title in a form."""
        largest = max((self.parts + Counter(workers=self.workers)).items(), key=lambda part: part[1])[0]
        fields = {
            name: field for arm in self.experiment.arms for name, field in type(arm.settings).model_fields.items()
        }
        named = " or ".join(f"{name} (“{fields[name].title}”)" for name in largest.split(" or ") if name in fields)
        has_seeds = len(self.experiment.seeds) > 1
        if named or largest == BUDGET:
            return f"Lower {named or BUDGET}{', or use fewer seeds' * has_seeds}."
        return "Use fewer seeds." if has_seeds else "Use a smaller environment."


def estimate(experiment: Experiment, environment: Environment | None = None, watched: bool = False) -> Estimate:
    """By the end of its largest budget. A run is `watched` on a page, which adds curves, a timeline and copies."""
    environment, n_seeds = environment or open_environment(experiment.env, experiment.grid), len(experiment.seeds)
    budgets = [experiment.budget, *(change.budget for change in experiment.changes if change.budget)]
    budget = Budget(**{unit: _largest([getattr(each, unit) for each in budgets]) for unit in ("episodes", "steps")})
    arms = [_needs(arm, environment, n_seeds, budget, watched) for arm in experiment.arms]
    parts = sum((Counter(needs.state) + Counter(needs.persistent) for needs in arms), Counter[str]())
    parts.update(max((needs.temporary for needs in arms), key=lambda temporary: sum(temporary.values())))
    if watched:
        snapshot, state = sum(needs.snapshot for needs in arms), sum(sum(needs.state.values()) for needs in arms)
        timeline = min(TIMELINE_CHECKPOINTS * snapshot, max(TIMELINE_BYTES, 2 * snapshot)) + 2 * snapshot
        largest = parts.most_common(1)[0][0] if parts else SEEDS
        parts[largest] += timeline + min(state, MOST_BYTES_COPIED) + _bytes_of_page(environment, len(arms))
    return Estimate(parts, sum(needs.workers for needs in arms), experiment)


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
    algorithm = ALGORITHMS[arm.algorithm]
    needs = algorithm.memory(Workload(arm, environment, budget, n_seeds, watched, _bytes_of_environment(environment)))
    episodes = 0 if algorithm.plans else n_seeds * min(budget.episodes or MAX_BUDGET, budget.steps or MAX_BUDGET)
    return needs._replace(state={BUDGET: min(episodes, history.MAX_ROWS) * history.ROW.itemsize} | needs.state)


def _bytes_of_page(environment: Environment, n_arms: int) -> int:
    if environment.table:
        return _PAGE_BYTES + n_arms * 400 * environment.table.legal.size
    images = (
        _MOST_IMAGE_BYTES if environment.make_rendered and not environment.quantities and not environment.scenery else 0
    )
    return _PAGE_BYTES + n_arms * images + (n_arms + _GREEDY_ENVIRONMENTS) * _bytes_of_environment(environment)


def _bytes_of_environment(environment: Environment) -> int:
    """Each of Gymnasium's grids builds its own table, and each Atari game is an emulator."""
    if is_atari(environment.gym_id or ""):
        return 5_000_000
    return 8000 + (250 * environment.table.legal.size if environment.table and environment.gym_id else 0)
