"""Which settings of one algorithm to try next, by Optuna's tree-structured Parzen estimator (TPE)."""

from collections.abc import Iterator
from contextlib import contextmanager

import optuna
from optuna.distributions import BaseDistribution, IntDistribution
from optuna.trial import TrialState

from rlcore.core.experiment import Experiment
from rlcore.tuning.space import Space
from rlcore.tuning.trial import Trial

_TRIES = 20  # to find settings that have not been tried


class Sampler:
    def __init__(self, space: Space, seed: int) -> None:
        self.space = space
        self._distributions: dict[str, BaseDistribution] = {
            name: IntDistribution(0, len(values) - 1) for name, values in space.values.items()
        }
        # With no random trials at the start, the first ones lie around the preset.
        sampler = optuna.samplers.TPESampler(n_startup_trials=0, multivariate=True, seed=seed)
        with _silence():
            self._study = optuna.create_study(direction="maximize", sampler=sampler)
        self._asked: dict[tuple[int, ...], optuna.Trial | None] = {}  # None once it has been told
        self._is_exhausted = False

    def ask(self) -> Experiment | None:
        """The preset first. None if nearly all has been tried."""
        if tuple(self.space.preset.values()) not in self._asked:
            self._study.enqueue_trial(self.space.preset)
        for _ in range(0 if self._is_exhausted else _TRIES):
            asked = self._study.ask(self._distributions)
            if (key := tuple(asked.params[name] for name in self.space.values)) not in self._asked:
                self._asked[key] = asked
                return self.space.experiment(asked.params)
            self._study.tell(asked, state=TrialState.PRUNED)  # so that it looks elsewhere
        self._is_exhausted = True
        return None

    def tell(self, trial: Trial) -> None:
        """Also of a trial that it did not ask for, such as one from a journal."""
        if (point := self.space.point(trial.experiment)) is None:
            return
        if not (asked := self._asked.get(key := tuple(point.values()))):
            self._study.enqueue_trial(point)
            asked = self._study.ask(self._distributions)
        self._asked[key] = None
        if trial.is_complete:
            self._study.tell(asked, trial.score)
            return
        for checkpoint, score in enumerate(trial.scores):
            asked.report(score, checkpoint)
        self._study.tell(asked, state=TrialState.PRUNED)

    def forget_unfinished(self) -> None:
        for key, asked in list(self._asked.items()):
            if asked:
                self._study.tell(asked, state=TrialState.FAIL)
                del self._asked[key]


@contextmanager
def _silence() -> Iterator[None]:
    """Optuna announces each new study. A user's own studies keep their level."""
    level = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    try:
        yield
    finally:
        optuna.logging.set_verbosity(level)
