"""rlcore, through the loop that the app and `rlcore.train` share."""

from contextlib import closing
from functools import partial
from pkgutil import resolve_name

import gymnasium as gym

from benchmarks.peers.contests import CONTESTS, Entry
from benchmarks.peers.referees import Policy, Referee
from rlcore.core.algorithm import ALGORITHMS
from rlcore.core.experiment import Arm, Budget, Experiment
from rlcore.training.lockstep import Lockstep

# Imports that rlcore would otherwise leave until the clock is running.
for _algorithm in {entry.algorithm for contest in CONTESTS.values() for entry in contest.entries}:
    resolve_name(ALGORITHMS[_algorithm].learner)


def train(entry: Entry, seed: int, referee: Referee) -> None:
    experiment = Experiment(
        env=partial(gym.make, entry.env) if entry.in_python else entry.env,
        arms=(Arm(algorithm=entry.algorithm, settings=entry.settings),),
        seeds=tuple(range(seed, seed + entry.seeds)),
        budget=Budget(steps=entry.steps),
    )
    with closing(Lockstep(experiment)) as run:
        while not run.finished:
            run.advance(referee.every)
            if referee.stops(run.clock, partial(_greedy, run)):
                break


def _greedy(run: Lockstep) -> Policy:
    agent = run.learners[0].agent(0)
    return lambda observations: agent.outline(observations)["action"]
