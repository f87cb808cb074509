"""The returns of a page's baselines, measured a little at a time so that training and controls never wait."""

from time import perf_counter

from rlcore.analysis.returns import Figure
from rlcore.core.model import explain
from rlcore.envs.environment import Environment
from rlcore.envs.playing import Job
from rlcore.plugins.baselines import BASELINES, baseline_title
from rlcore.training.baseline import Baseline, has_level
from rlcore.training.lockstep import Lockstep
from rlcore.training.scene import Part


class BaselineLevels:
    """Each is measured once, and again after the map has been edited or its file reloaded."""

    def __init__(self) -> None:
        self.described: list[Part] = []  # it is replaced, never edited
        self._environment: Environment | None = None
        self._code: dict[str, object] = {}  # by name, what was measured
        self._parts: dict[str, Part] = {}  # by name
        self._jobs: dict[str, Job[Figure]] = {}

    @property
    def measuring(self) -> bool:
        return bool(self._jobs)

    def follow(self, run: Lockstep) -> None:
        names = run.experiment.baselines
        code: dict[str, object] = {name: BASELINES.get(name) for name in names}
        if run.environment is self._environment and code == self._code:
            return
        unchanged = {name for name in code if name in self._code and self._code[name] == code[name]}
        measured = unchanged - self._jobs.keys() if run.environment is self._environment else set()
        self.close()
        self._environment, self._code = run.environment, code
        self._parts = {name: self._parts[name] if name in measured else _describe(name, "…") for name in names}
        now, waiting = run.current, (name for name in names if name not in measured)
        self._jobs = {
            name: Baseline(name, now.env, now.grid, now.seeds).beside(run.environment).measuring() for name in waiting
        }
        self.described = list(self._parts.values())

    def work(self, seconds: float) -> bool:
        """Returns whether that finished a baseline."""
        if not self._jobs:
            return False
        (name, job), deadline = next(iter(self._jobs.items())), perf_counter() + seconds
        try:
            while perf_counter() < deadline:
                next(job)
            return False
        except StopIteration as done:
            figure: Figure = done.value
            self._parts[name] = _describe(name, figure.text, figure.value if has_level(figure) else None)
        except (Exception, SystemExit) as error:  # in a user's code. Training has not met it, and can go on
            self._parts[name] = _describe(name, "not measured") | {"problem": explain(error)}
        del self._jobs[name]
        self.described = list(self._parts.values())
        return True

    def close(self) -> None:
        for job in self._jobs.values():
            job.close()
        self._jobs = {}


def _describe(name: str, text: str, level: float | None = None) -> Part:
    return {"label": f"{baseline_title(name)}: {text}", "level": level}
