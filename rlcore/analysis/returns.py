"""The two headline figures of an arm, the training return and the greedy return. This is their only definition.

Each gives one number for each seed. Cards, verdicts, diagnosis, saved runs and exports all read them from here.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from rlcore.analysis.curves import mean_band, median_band
from rlcore.analysis.numbers import counted, number, percent
from rlcore.core.experiment import Experiment
from rlcore.core.history import LAST_TENTH, History, late_returns, late_rows
from rlcore.envs.environment import Environment
from rlcore.envs.playing import LOOP_CAP, Job
from rlcore.tabular.expected_episode import MOST_WORK, expected_episode

MOST_EPISODES = 20  # greedy episodes for a seed,
_MOST_STEPS = 50_000  # or fewer, where an arm's would come to more steps than this
_GUESSED_LENGTH = 1000  # of an episode with no time limit
_MOST_EXACT_WORK = 1_000_000_000  # transitions, over all seeds
_ROWS_AT_ONCE = 100_000
LOOPING_ARRIVALS = 0.5  # a greedy policy counts as looping if at most this fraction of its episodes end


@dataclass(frozen=True, eq=False, repr=False)
class Figure:
    """A number for each seed, and what they come to."""

    title: str
    meaning: str  # of one seed's number
    samples: np.ndarray  # NaN for a seed that has none
    episodes: np.ndarray | None = None  # the returns behind the first seed's number; None if that is exact
    by_median: bool = False
    arrived: float = np.nan  # the share of episodes that end by themselves, where being cut off is a failure
    length: float = np.nan  # of the one possible episode
    absence: str = ""  # why no seed might have a number

    @cached_property
    def measured(self) -> np.ndarray:
        return self.samples[~np.isnan(self.samples)]

    @cached_property
    def _band(self) -> list[float]:
        if len(self.measured) > 1:
            return (median_band if self.by_median else mean_band)(self.measured).tolist()
        value, margin = self.measured.sum() if len(self.measured) else np.nan, np.nan
        if len(self.samples) == 1 and self.episodes is None:
            margin = 0.0
        elif len(self.samples) == 1 and self.episodes is not None and len(self.episodes) > 1:
            margin = np.ptp(mean_band(self.episodes)) / 2
        return [float(value), float(value - margin), float(value + margin)]

    @property
    def value(self) -> float:
        """The mean over the seeds. Where an agent either arrives or loops until it is cut off, the median."""
        return self._band[0]

    @property
    def low(self) -> float:
        """With `high`, the 95 % interval: over the seeds, or with one seed over its episodes. NaN with too few."""
        return self._band[1]

    @property
    def high(self) -> float:
        return self._band[2]

    @property
    def loops(self) -> bool:
        """Whether its value is that of an episode that was cut off, and so says nothing."""
        return self.by_median and self.arrived <= LOOPING_ARRIVALS

    @property
    def text(self) -> str:
        if not self.loops:
            return number(self.value)
        return f"{percent(self.arrived)} arrive" if self.arrived and len(self.samples) > 1 else "does not arrive"

    @property
    def notes(self) -> list[str]:
        """Its margin, and whatever else is needed to read it."""
        seeds, notes = len(self.samples), []
        if not len(self.measured):
            return [self.absence] if self.absence else []
        if np.isfinite(self.low) and self.high > self.low + 1e-9 * abs(self.low) and not self.loops:
            margin = float(f"{self.high - self.value:.2g}")
            notes.append(f"{number(self.low)} to {number(self.high)}" if self.by_median else f"± {number(margin)}")
        if 0 < len(self.measured) < seeds:
            notes.append(f"{len(self.measured):,} of {seeds:,} seeds")
        if seeds == 1 and (self.episodes is None or len(self.episodes)) and not self.loops:
            exact = "exact" if np.isnan(self.length) else f"in {counted(self.length, 'step')}"
            notes.append(exact if self.episodes is None else counted(len(self.episodes), "episode"))
        if self.arrived < 0.995 and not self.loops:
            notes.append(f"{percent(1 - self.arrived)} do not arrive")
        return notes

    @property
    def definition(self) -> str:
        if len(self.samples) == 1 or not len(self.measured):
            return self.meaning + " The margin is a 95 % interval." * bool(self.high > self.low)
        average = "median" if self.by_median else "mean"
        return f"{self.meaning} The {average} of {counted(len(self.measured), 'seed')}, with its 95 % interval."

    def __float__(self) -> float:
        return self.value

    def __repr__(self) -> str:
        margin = [note for note in self.notes if note.startswith("±")]
        others = ", ".join(note for note in self.notes if note not in margin)
        return " ".join([self.text, *margin, *([f"({others})"] if others else [])])


def training_return(history: History, experiment: Experiment, clock: int) -> Job[Figure]:
    """The mean return of the episodes that ended in the last tenth of the run up to `clock`, exploration included.

    Episodes that began before the environment last changed do not count.
    """
    by_steps, (n_seeds, n_rows) = experiment.budget.episodes is None, history.rows.shape
    samples, episodes, block = np.full(n_seeds, np.nan), np.zeros(0), 1 + _ROWS_AT_ONCE // n_rows
    for first in range(0, n_seeds, block):
        rows = history.rows[first : first + block]
        rows = rows[:, : max(np.count_nonzero(rows["episodes"].any(axis=0)), 1)]
        durations = rows["steps"] + rows["elsewhere"]
        done, ends = rows["episodes"].cumsum(axis=1), durations.cumsum(axis=1)
        changed, now = _steps_taken(done, ends, experiment, clock)
        over = (rows["episodes"] > 0) & (ends <= now)
        extent = now if by_steps else (done * over).max(axis=1, keepdims=True)
        places = (ends if by_steps else done) * (over & (ends - durations >= changed))
        samples[first : first + block] = late_returns(rows["reward"], rows["episodes"], places, LAST_TENTH * extent)
        if first == 0:
            chosen = rows[0][late_rows(places, LAST_TENTH * extent)[0]]
            episodes = np.repeat(chosen["reward"] / chosen["episodes"], chosen["episodes"])
        yield
    edited = bool(experiment.environment_changes(clock))
    meaning = "The mean return of the episodes in the last tenth of the run, exploration included."
    meaning += " Only those since the environment changed count." * edited
    return Figure("Training return", meaning, samples, episodes, absence="no episode since the change" * edited)


def _steps_taken(done: np.ndarray, ends: np.ndarray, experiment: Experiment, clock: int) -> tuple[Any, Any]:
    """Each seed's steps when the environment last changed, and by `clock`. It takes none while its budget is spent."""
    steps = changed = np.zeros((len(done), 1))
    budget, before = experiment.budget, 0
    last_change = experiment.environment_changes(clock)[-1:]
    edits = [each for each in experiment.changes if each.step <= clock and (each.budget or each in last_change)]
    most = None
    for change in [*sorted(edits, key=lambda change: change.step), None]:
        if most is None:
            spent = np.where(done >= (budget.episodes or np.inf), ends, np.inf).min(axis=1, keepdims=True)
            most = np.minimum(spent, budget.steps or np.inf)
        at = change.step if change else clock
        steps, before = np.minimum(steps + at - before, np.maximum(most, steps)), at
        if change in last_change:
            changed = steps
        if change and change.budget:
            budget, most = change.budget, None
    return changed, steps


def greedy_return(
    environment: Environment, agent: Callable[[int], Any], history: History, n_seeds: int, episodes: int | None = None
) -> Job[Figure]:
    """What each seed's agent earns in an episode without exploring. It is exact where the transition table is known.

    `agent` gives the agent at a position among the seeds. Where episodes must be played, they are those of `evaluate`.
    """
    results, exact = np.zeros((3, n_seeds)), environment.table is not None
    work, is_random = min(MOST_WORK, _MOST_EXACT_WORK // n_seeds), False
    for position in range(n_seeds if exact else 0):
        policy = agent(position).greedy_policy
        found = (
            None
            if policy is None
            else expected_episode(environment.require_table(""), environment.time_limit, policy, work)
        )
        if not (exact := found is not None):
            break
        results[:, position], is_random = found, is_random or bool((policy.max(axis=-1) < 1).any())
        yield
    returns, episodes = None, episodes or greedy_episodes(environment, n_seeds)
    for position in range(0 if exact else n_seeds):
        played = yield from agent(position).playing(episodes, history.longest(position))
        results[:, position], returns = played.mean(axis=1), played[0] if returns is None else returns
        yield
    how = "worked out exactly from the transition table" if exact else f"in {counted(episodes, 'fresh episode')}"
    means, lengths, arrivals = results
    if is_random:  # as the policy is that a predictor evaluates
        return greedy_figure(environment, f"What its random policy earns, {how}.", means, np.nan, arrivals, returns)
    return greedy_figure(
        environment, f"What the agent earns without exploring, {how}.", means, lengths, arrivals, returns
    )


def greedy_figure(
    environment: Environment,
    meaning: str,
    returns: np.ndarray,
    lengths: Any,
    arrivals: np.ndarray,
    episodes: np.ndarray | None,
) -> Figure:
    """From each seed's mean return, length and share of arrivals."""
    table = environment.table
    # A pole that is still up at the time limit has not failed. An agent that never reaches the exit has.
    # Episodes too short to have run into our own cap were truncated by the environment, which is a time limit too.
    may_loop = not environment.time_limit and np.mean(lengths) >= (1 - arrivals.mean()) * LOOP_CAP
    should_end = len(table.endings) > 0 if table else may_loop
    arrived = float(arrivals.mean()) if should_end else np.nan
    length = float(np.mean(lengths)) if table and table.certain and should_end else np.nan
    return Figure("Greedy return", meaning, returns, episodes, arrives_or_loops(environment), arrived, length)


def greedy_episodes(environment: Environment, n_seeds: int) -> int:
    length = environment.time_limit or _GUESSED_LENGTH * environment.frame_stack
    return int(np.clip(_MOST_STEPS // (n_seeds * length), 1, MOST_EPISODES))


def arrives_or_loops(environment: Environment) -> bool:
    """With nothing random and no time limit, a mean of greedy returns would tell mostly where loops are cut off."""
    return bool(environment.table and environment.table.certain and not environment.time_limit)
