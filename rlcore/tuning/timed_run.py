"""Training and evaluating within a time limit, however slow the environment is."""

from rlcore.analysis.returns import Figure, greedy_return
from rlcore.core.algorithm import ALGORITHMS
from rlcore.core.experiment import Experiment
from rlcore.sweeps.jobs import Host
from rlcore.training.lockstep import Lockstep
from rlcore.tuning.space import rounded_down, scaled

_TIMED_SHARE = 0.2  # of its seconds, after which a run's pace is known
_EPISODE_COUNTS = (1, 3, 10, 30, 100)  # few, so that most trials play the same episodes


class TimedRun:
    """Deadlines are on the host's clock."""

    def __init__(self, experiment: Experiment, host: Host) -> None:
        self._host = host
        self.seconds = 0.0  # of training, without the first step, which may load and compile
        self.lockstep = self._started(experiment)

    def fit(self, seconds: float, tolerance: float, enough: float = 1.0) -> None:
        """Train a little. If the whole budget would take over `tolerance` times too long, start again with less.

        Stopping it early instead would leave its schedules half way. Reaching the progress `enough` settles it.
        """
        clock, run = self._host.clock, self.lockstep
        began, marks = clock(), []
        for share in (0.5, 1):
            self.train(began + share * _TIMED_SHARE * seconds, enough)
            marks.append((clock() - began, run.progress))
        if run.finished or run.progress >= enough or ALGORITHMS[run.experiment.arms[0].algorithm].plans:
            return
        # The first updates are slow, since they are recorded.
        (half_way, done_then), (spent, done) = marks
        pace = max(done / spent, (done - done_then) / max(spent - half_way, spent / 4))
        left = seconds - spent - self.probing_seconds
        if pace * seconds * tolerance < 1 and left > spent:
            budget = rounded_down(scaled(run.experiment.budget, pace * left))
            run.close()
            self.lockstep, self.seconds = self._started(run.experiment.but(budget=budget)), 0.0

    def train(self, deadline: float, progress: float = 1.0) -> None:
        host, run = self._host, self.lockstep
        began = host.clock()
        while not run.finished and (progress == 1 or run.progress < progress) and host.clock() < deadline:
            with host.turn(run.progress):
                run.advance_for(host.chunk_seconds)
        self.seconds += host.clock() - began

    def evaluate(self, seconds: float, deadline: float, most_episodes: int) -> Figure | None:
        """The greedy return, from about as many episodes as fit in these seconds. None if not even one ends in time."""
        clock = self._host.clock
        began = clock()
        first = self._greedy_return(1, deadline)
        if first is None or first.episodes is None:  # or else it is exact
            return first
        affordable = min(seconds / max(clock() - began, 1e-9), most_episodes)
        episodes = max(count for count in _EPISODE_COUNTS if count <= max(affordable, 1))
        return (episodes > 1 and self._greedy_return(episodes, deadline)) or first

    def close(self) -> None:
        self.lockstep.close()

    def _started(self, experiment: Experiment) -> Lockstep:
        run = self._host.build(experiment)
        try:
            with self._host.turn(0):
                run.advance(1)
            # The first copy for scoring probes a user's environment. That cannot be interrupted, so it must come early.
            began = self._host.clock()
            run.learners[0].agent(0).environment.make().close()
            self.probing_seconds = self._host.clock() - began
        except BaseException:
            run.close()
            raise
        return run

    def _greedy_return(self, episodes: int, deadline: float) -> Figure | None:
        host, run, learner = self._host, self.lockstep, self.lockstep.learners[0]
        job = greedy_return(run.environment, learner.agent, learner.history, len(run.experiment.seeds), episodes)
        try:
            while host.clock() < deadline:
                with host.turn(run.progress):
                    until = min(host.clock() + host.chunk_seconds, deadline)
                    next(job)
                    while host.clock() < until:
                        next(job)
        except StopIteration as done:
            return done.value
        job.close()
        return None
