"""The timeline: checkpoints of a run's first seed, and copies that replay the changes from one of them."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from contextlib import closing
from math import inf
from time import perf_counter, thread_time
from typing import Any

from rlcore.core.experiment import Change
from rlcore.core.learner import Learner
from rlcore.live.resources.freed_memory import sizes_in
from rlcore.training.lockstep import Lockstep, in_order
from rlcore.training.memory import TIMELINE_BYTES, TIMELINE_CHECKPOINTS

MAX_CHECKPOINTS, MAX_BYTES = TIMELINE_CHECKPOINTS, TIMELINE_BYTES  # but the first and the latest are always kept
_MOST_STEPS_REPLAYED, _MOST_SWEEPS_REPLAYED = 2_000_000, 2000
_TIME_SHARE = 0.01  # of the time goes to keeping them,
_WIDEST_GAP = 0.025  # or more, if they would otherwise be further apart than this share of the budget,
_WIDEST_GAP_IN_A_CROWD, _CROWD = 0.1, 10  # or than this one, while more runs than these train


class LearnerSnapshot:
    """What a learner showed at one step, in place of a copy where that would be too costly. It cannot train."""

    clock, operations, steerable, steps_to_updates = 0, (), False, inf

    def __init__(self, learner: Learner) -> None:
        look, agent, update = learner.look(), learner.agent(0), learner.last_update()
        self._kept = look, agent, update

    def look(self) -> dict[str, Any]:
        return self._kept[0]

    def agent(self, position: int) -> Any:
        return self._kept[1]

    def last_update(self) -> Any:
        return self._kept[2]

    def first_seed_copy(self) -> "LearnerSnapshot":
        return self

    def seconds_without_gil(self, steps: int) -> float:
        return 0.0

    def _stay(self, *_: object) -> None:
        pass

    advance = revise = close = _stay


class Replica(Lockstep):
    """The first seed of every arm, going on from where `source` is with those of `changes` that it has yet to meet."""

    finished = False  # its clock follows the run's, whose other seeds may take longer

    def __init__(self, source: Lockstep, changes: Sequence[Change] = ()) -> None:
        self.environment, self.current = source.environment, source.current
        self.clock, self.applied = source.clock, source.applied
        self.learners = [learner.first_seed_copy() or LearnerSnapshot(learner) for learner in source.learners]  # type: ignore[misc]
        self._pending = in_order(changes)[source.applied :]


class Rewind:
    def __init__(self, run: Lockstep) -> None:
        self._run = run
        self.clocks: list[int] = []
        self._kept: list[Replica] = []
        self._sizes: list[int] = []  # the bytes that each does not share with the one before
        self._latest_parts: dict[int, int] = {}
        self._due = self._due_training = self._due_progress = 0.0
        self._add()
        stills = [isinstance(learner, LearnerSnapshot) for learner in self._kept[0].learners]
        self.exact, self.branches = not all(stills), not any(stills)
        longest = _MOST_STEPS_REPLAYED if all(each.steerable for each in run.learners) else _MOST_SWEEPS_REPLAYED
        if self.branches and run.environment.table and 0 < run.clock <= longest:  # a saved run that is quick to replay
            with closing(type(run)(run.experiment.but(seeds=run.experiment.seeds[:1]))) as start:
                self._kept.insert(0, Replica(start))
            self.clocks, self._sizes = [0, *self.clocks], 2 * self._sizes

    @property
    def bytes(self) -> int:
        return sum(self._sizes)

    def keep(self, full_speed: bool = False, crowd: int = 1) -> None:
        """Keep the present, unless the last checkpoint was too recent for what one costs. A `crowd` shares the time."""
        run = self._run
        # A table's steps are replayed, so it needs a checkpoint only once they, or a change, have been worth one.
        # At full speed the same holds for a network, which on a busy server trains for little of the time.
        worth_it = run.seconds >= self._due_training or run.current is not self._kept[-1].current
        worth_it = worth_it or not (self.branches or full_speed)
        due = (worth_it and perf_counter() >= self._due) or run.progress >= self._due_progress
        if due and run.clock > self.clocks[-1]:
            began = thread_time()
            self._add()
            wait = (thread_time() - began) / _TIME_SHARE
            self._due, self._due_training = perf_counter() + wait * crowd, run.seconds + wait
            self._due_progress = run.progress + (_WIDEST_GAP_IN_A_CROWD if crowd > _CROWD else _WIDEST_GAP)

    def at(self, clock: int, on_the_way: Replica | None = None, slack: float = 0) -> Replica:
        """That moment, or with networks alone the nearest kept. One kept within `slack` steps before it will do."""
        clock = max(clock, self.clocks[0])  # any other saved run has no past before it was opened
        index = bisect_right(self.clocks, clock) - 1
        if not self.exact:
            return min(self._kept[index : index + 2], key=lambda kept: abs(kept.clock - clock))
        if clock - self.clocks[index] < slack:
            return self._kept[index]
        if on_the_way is None or not self.clocks[index] < on_the_way.clock <= clock or on_the_way in self._kept:
            on_the_way = Replica(self._kept[index], self._run.experiment.changes)
        on_the_way.advance(clock - on_the_way.clock)
        return on_the_way

    def beside(self, clock: int, forwards: bool) -> int:
        """The next moment that can be shown, in either direction."""
        if self.exact:
            return clock + 1 if forwards else clock - 1
        if forwards:
            return [*self.clocks, self._run.clock][bisect_right(self.clocks, clock)]
        return self.clocks[max(bisect_left(self.clocks, clock) - 1, 0)]

    def _add(self) -> None:
        checkpoint = Replica(self._run)
        counted = [kept.environment for kept in self._kept[-1:]]  # most of the objects, and seldom new
        parts = sizes_in(checkpoint.learners, but=counted)
        self._sizes.append(sum(size for part, size in parts.items() if part not in self._latest_parts))
        self._latest_parts = parts
        self._kept.append(checkpoint)
        self.clocks.append(checkpoint.clock)
        while len(self._kept) > 2 and (len(self._kept) > MAX_CHECKPOINTS or self.bytes > MAX_BYTES):
            gaps = [after - before for before, after in zip(self.clocks, self.clocks[2:], strict=False)]
            index = 1 + gaps.index(min(gaps))
            # The next checkpoint may share objects with it, such as a painted map.
            self._sizes[index + 1] = max(self._sizes[index : index + 2])
            del self._kept[index], self.clocks[index], self._sizes[index]
