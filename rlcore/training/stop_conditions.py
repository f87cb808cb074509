"""The "Until" menu: training until an event happens to the first seed of the leading algorithm."""

from collections.abc import Callable
from time import perf_counter
from typing import Any

import numpy as np

from rlcore.core.grid import CLIFF, GOAL, START, TRAP, Grid
from rlcore.tabular.bellman import best_actions
from rlcore.tabular.loop.records import MOVE, TERMINATED
from rlcore.training.inspector import targets_part
from rlcore.training.lockstep import Lockstep

_CLEAR_GAP = 0.03  # between two targets, as a share of the larger

StopCondition = Callable[[float], bool]  # trains for about this many seconds, and says whether it got there


def possible_events(run: Lockstep) -> list[str]:
    environment, leader = run.environment, run.leader
    look, letters = leader.look(), "".join(environment.rows)
    followed = "trail" in look
    topples = environment.table is None and "CartPole" in str(environment.gym_id)
    pays = GOAL in letters or (
        not topples if environment.table is None else (environment.table.outcomes["reward"] > 0).any()
    )
    possible = {
        "fall": followed and (topples or CLIFF in letters or TRAP in letters),
        "reward": followed and (pays or (environment.table and not environment.table.certain)),
        "exploration": followed and ("q" in look or "actor" in look),
        "parting": any(learner.has_alternatives for learner in run.learners),
        "episode": leader.unit != "sweep",
    }
    return [event for event in possible if possible[event]]


def stop_condition_for(run: Lockstep, event: str, episode: int | None = None) -> StopCondition:
    if event not in possible_events(run):
        raise ValueError(f"There is no {event} to wait for in this run.")
    if event == "episode":
        return _episode_stop_condition(run, episode)
    happened = (lambda: _parted(run)) if event == "parting" else MoveWatch(run, event)

    def pursue(seconds: float) -> bool:
        end = perf_counter() + seconds
        while not run.finished:
            run.advance(1)
            if (there := happened()) or perf_counter() >= end:
                return there
        return True

    return pursue


def _episode_stop_condition(run: Lockstep, episode: int | None) -> StopCondition:
    """Until this many episodes are over; without a number, until the one under way is."""
    leader = run.leader
    done, most = leader.look()["counters"]["episode"], run.current.budget.episodes
    if episode is not None and episode <= done:
        raise ValueError(f"The run is already at episode {done:,}. Drag the timeline to look back.")
    if episode and most and episode > most:
        raise ValueError(f"This run ends at episode {most:,}. Choose an earlier one, or a larger budget.")

    def pursue(seconds: float) -> bool:
        left = episode - leader.look()["counters"]["episode"] if episode else 1
        if left > 1:
            run.advance_for(seconds, left - 1)  # no episode is shorter than a step
            return False
        return left < 1 or run.advance_for(seconds, to_episode_end=True)

    return pursue


def _parted(run: Lockstep) -> bool:
    update = next(learner for learner in run.learners if learner.has_alternatives).last_update()
    return update is not None and targets_part(update, by=_CLEAR_GAP)


class MoveWatch:
    """Called after each step, it says whether that step was the event."""

    def __init__(self, run: Lockstep, event: str) -> None:
        self._environment, self._leader = run.environment, run.leader
        self._test = {"fall": self._fell, "reward": self._was_paid, "exploration": self._explored}[event]
        self._letters = "".join(run.environment.rows)
        update, look = self._leader.last_update(), self._leader.look()
        self._looks = [look | dict(update.before if update else {}), look]  # before the latest two steps

    def __call__(self) -> bool:
        look = self._leader.look()
        moved = not np.array_equal(look["trail"], self._looks[1]["trail"])
        happened = moved and self._test(look["trail"].view(MOVE)[-1])
        self._looks = [self._looks[1], look]
        return bool(happened)

    def _fell(self, move: Any) -> bool:
        if not self._letters:
            return move["ending"] == TERMINATED
        grid = self._environment.grid
        cost = grid.cliff_reward if grid else Grid.model_fields["cliff_reward"].default
        landing = self._letters[int(move["next_state"])]
        return landing == TRAP or (landing == START and CLIFF in self._letters and move["reward"] == cost)

    def _was_paid(self, move: Any) -> bool:
        """Where every step costs, arriving is the reward."""
        if self._environment.table is None:
            return move["reward"] > 0 or move["ending"] == TERMINATED
        return move["reward"] > 0 or (bool(self._letters) and self._letters[int(move["next_state"])] == GOAL)

    def _explored(self, move: Any) -> bool:
        """SARSA chooses before its previous update, so a move that was best either side of that is not exploring."""
        table, state = self._environment.table, int(move["state"])
        seen = table.observation[state] if table else state
        return not any(best_actions(look.get("q", look["policy"])[seen])[int(move["action"])] for look in self._looks)
