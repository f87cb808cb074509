"""rlcore, through the loop that the app and `rlcore.train` share."""

from contextlib import closing
from functools import partial
from pkgutil import resolve_name

from benchmarks.peers.contests import CONTESTS, Entry
from benchmarks.peers.referees import Policy, Referee
from rlcore.algorithms.presets import preset_budget, preset_settings
from rlcore.core.algorithm import ALGORITHMS
from rlcore.core.experiment import Arm, Budget, Experiment
from rlcore.training.lockstep import Lockstep

# Imports that rlcore would otherwise leave until the clock is running.
for _contest in CONTESTS.values():
    resolve_name(ALGORITHMS[_contest.algorithm].learner)


def train(algorithm: str, env: str, entry: Entry, seed: int, referee: Referee) -> None:
    settings = ALGORITHMS[algorithm].settings(**entry.settings) if entry.settings else preset_settings(algorithm, env)
    budget = Budget(steps=entry.steps) if entry.steps else preset_budget(algorithm, env)
    seeds = tuple(range(seed, seed + entry.seeds))
    experiment = Experiment(env=env, arms=(Arm(algorithm=algorithm, settings=settings),), seeds=seeds, budget=budget)
    with closing(Lockstep(experiment)) as run:
        while not run.finished:
            run.advance(referee.every)
            if referee.stops(run.clock, partial(_greedy, run)):
                break


def _greedy(run: Lockstep) -> Policy:
    agent = run.learners[0].agent(0)
    return lambda observations: agent.outline(observations)["action"]
