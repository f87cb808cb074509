"""What is kept of a user's own learner: its history and its last policy. To go on, it is trained again.

Its objects could only be pickled. So the policy is its table, or else the numbers in its attributes, with its answers
in a few states to show whether those were enough.
"""

from contextlib import closing, suppress

import numpy as np

from rlcore.core.history import History
from rlcore.core.model import TrainingError
from rlcore.core.state_io import StateIO, keep_added_history
from rlcore.plugins.adapter import fixed_global_generators
from rlcore.plugins.attributes import Packed, pack, unpack
from rlcore.plugins.learner import StudentLearner
from rlcore.storage.learners.visit_counts import keep_visit_counts
from rlcore.training.lockstep import Lockstep

_FIRST_COMPARISON = 1000  # steps


def keep_own(io: StateIO, learner: StudentLearner) -> None:
    """The earliest files hold only the history."""
    episodes, walks = keep_added_history(io / "history", learner.history), learner._walks
    if not io.restoring or io.has("steps"):
        steps = io.value("steps", [walk.steps for walk in walks])
        if visit_counts := learner._visit_counts:
            table = learner.environment.table
            keep_visit_counts(io / "footprints", visit_counts, len(table.start if table else visit_counts.visits[0]))
    else:
        steps = learner.history.rows["steps"].sum(axis=1)
        steps = np.where(episodes == learner.budget.episodes, steps, learner.clock)
    if io.restoring:
        for walk, finished, taken in zip(walks, episodes.tolist(), steps.tolist(), strict=True):
            walk.episode, walk.steps = finished, taken
        learner.has_policy = _restore_policy(io / "policy", learner)
    elif learner.has_policy:
        with suppress(Exception), fixed_global_generators():  # whatever the user's code raises, the history is saved
            (io / "policy").everything(_policy(learner))


def _policy(learner: StudentLearner) -> dict[str, np.ndarray]:
    if learner.has_table:
        agents = [learner._table_agent(position) for position in range(len(learner.seeds))]
        return {"q": np.stack([each.q for each in agents]), "probabilities": np.stack([each.policy for each in agents])}
    states = list(learner._walks[0].latest_states)
    tree, data = pack([states, [walk.adapter.instance for walk in learner._walks]])
    arrays = {"tree": np.frombuffer(tree.encode(), np.uint8), "data": np.frombuffer(data, np.uint8)}
    return arrays | {"answers": learner._first.answers(states)}


def _restore_policy(io: StateIO, learner: StudentLearner) -> bool:
    """Gives whether it now acts as it did."""
    if learner.has_table and learner._visit_counts and io.has("q"):
        like = np.zeros(learner._visit_counts.visits.shape)
        learner.saved_tables = list(zip(io.value("q", like), io.value("probabilities", like), strict=True))
        return True
    if not io.has("tree"):
        return False
    packed = Packed(io.text("tree", ""), io.value("data", np.zeros(0, np.uint8), free_axis=0).tobytes())
    answers = io.value("answers", np.zeros(0), free_axis=0)
    with suppress(Exception):  # the class may have been edited since
        adapters = [walk.adapter.frozen() for walk in learner._walks]  # so that nothing which is shared is filled in
        states, _ = unpack(packed, [[], [adapter.instance for adapter in adapters]])
        if _alike(adapters[0].answers(states), answers):
            for walk, adapter in zip(learner._walks, adapters, strict=True):
                walk.adapter = adapter
            learner._walks[0].latest_states.extend(states)
            return True
    return False


def trained_again(saved: StudentLearner, from_start: Lockstep, clock: int) -> StudentLearner:
    """The one arm of `from_start` at this step, if it repeats the saved one. A difference ends it early."""
    with closing(from_start):
        (again,) = from_start.learners
        assert isinstance(again, StudentLearner)
        while from_start.clock < clock and not from_start.finished and _begins_alike(again.history, saved.history):
            from_start.advance(min(max(from_start.clock, _FIRST_COMPARISON), clock - from_start.clock))
        from_start.advance(0)
        then, now = (each.history.columns(saved.seeds) for each in (saved, again))
        same_episodes = all(np.array_equal(then[name], now[name]) for name in ("length", "return"))
        if not same_episodes or (saved.has_policy and not _alike(_behaviour(saved, saved), _behaviour(again, saved))):
            raise TrainingError(
                f"{saved.title} goes on by being trained again from the start, and now gives other episodes than were "
                "saved, so this run cannot continue. That needs the same code, and all random numbers from its rng: "
                "none from np.random, random or unseeded torch."
            )
        from_start.learners.clear()  # so that its environments stay open
    return again


def _begins_alike(beginning: History, whole: History) -> bool:
    """Rows that hold several episodes are compared only at the end."""
    width = min(beginning.rows.shape[1], whole.rows.shape[1])
    rows, others = beginning.rows[:, :width], whole.rows[:, :width]
    return whole.bin_size > 1 or beginning.bin_size > 1 or bool((rows == others)[rows["episodes"] > 0].all())


def _behaviour(learner: StudentLearner, saved: StudentLearner) -> np.ndarray:
    """Of its first seed. Two policies may have the same episodes, as when each meets the time limit."""
    if learner.has_table:
        with fixed_global_generators():
            return learner._table_agent(0).q
    return learner._first.answers(list(saved._walks[0].latest_states))


def _alike(now: np.ndarray, then: np.ndarray) -> bool:
    """But for another machine's rounding."""
    return now.shape == then.shape and np.allclose(now, then, rtol=1e-4, atol=1e-5, equal_nan=True)
