"""What is kept of a user's own learner: its history and its last policy. To go on, it is trained again.

Its objects could only be pickled. So the policy is its table, or else the numbers in its attributes, with its answers
in a few states to show whether those were enough.
"""

from contextlib import closing, suppress

import numpy as np

from rlcore.own.attributes import Packed, pack, unpack
from rlcore.own.learner import StudentLearner
from rlcore.own.pupil import fixed_global_generators
from rlcore.runs.lockstep import Lockstep
from rlcore.runs.storage.footprints import keep_footprints
from rlcore.runs.storage.ledger import Ledger, keep_added_history
from rlcore.spec.base import TrainingError
from rlcore.spec.history import History

_FIRST_COMPARISON = 1000  # steps


def keep_own(ledger: Ledger, learner: StudentLearner) -> None:
    """The earliest files hold only the history."""
    episodes, walks = keep_added_history(ledger / "history", learner.history), learner._walks
    if not ledger.restoring or ledger.has("steps"):
        steps = ledger.value("steps", [walk.steps for walk in walks])
        if footprints := learner._footprints:
            table = learner.world.table
            keep_footprints(ledger / "footprints", footprints, len(table.start if table else footprints.visits[0]))
    else:
        steps = learner.history.rows["steps"].sum(axis=1)
        steps = np.where(episodes == learner.budget.episodes, steps, learner.clock)
    if ledger.restoring:
        for walk, finished, taken in zip(walks, episodes.tolist(), steps.tolist(), strict=True):
            walk.episode, walk.steps = finished, taken
        learner.has_policy = _restore_policy(ledger / "policy", learner)
    elif learner.has_policy:
        with suppress(Exception), fixed_global_generators():  # whatever the user's code raises, the history is saved
            (ledger / "policy").everything(_policy(learner))


def _policy(learner: StudentLearner) -> dict[str, np.ndarray]:
    if learner.has_table:
        agents = [learner._table_agent(position) for position in range(len(learner.seeds))]
        return {"q": np.stack([each.q for each in agents]), "probabilities": np.stack([each.policy for each in agents])}
    states = list(learner._walks[0].latest_states)
    tree, data = pack([states, [walk.pupil.instance for walk in learner._walks]])
    arrays = {"tree": np.frombuffer(tree.encode(), np.uint8), "data": np.frombuffer(data, np.uint8)}
    return arrays | {"answers": learner._first.answers(states)}


def _restore_policy(ledger: Ledger, learner: StudentLearner) -> bool:
    """Gives whether it now acts as it did."""
    if learner.has_table and learner._footprints and ledger.has("q"):
        like = np.zeros(learner._footprints.visits.shape)
        learner.saved_tables = list(zip(ledger.value("q", like), ledger.value("probabilities", like), strict=True))
        return True
    if not ledger.has("tree"):
        return False
    packed = Packed(ledger.text("tree", ""), ledger.value("data", np.zeros(0, np.uint8), free_axis=0).tobytes())
    answers = ledger.value("answers", np.zeros(0), free_axis=0)
    with suppress(Exception):  # the class may have been edited since
        pupils = [walk.pupil.frozen() for walk in learner._walks]  # so that nothing which is shared is filled in
        states, _ = unpack(packed, [[], [pupil.instance for pupil in pupils]])
        if _alike(pupils[0].answers(states), answers):
            for walk, pupil in zip(learner._walks, pupils, strict=True):
                walk.pupil = pupil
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
