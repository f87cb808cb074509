"""How soon Pause, closing the tab and Reset take effect at the heaviest settings that the forms allow.

It also times a default run in a classroom beside such runs, and beside environments that hang.
"""

import argparse
import sys
from collections.abc import Callable
from time import perf_counter, sleep
from typing import Any

import gymnasium as gym

import rlcore
from benchmarks.memory import LARGE_MAP
from rlcore.core.experiment import Experiment
from rlcore.live.commands import Close, Command, Configure, Keep, Press, SetSpeed
from rlcore.live.resources.quotas import CLASSROOM, Allocation, Quotas
from rlcore.live.runner import Runner
from rlcore.storage.documents import from_document

_PLAY, _PAUSE, _RESET = (Press.checked(kind=kind) for kind in ("play", "pause", "reset"))
_PLAYING_SECONDS = 1.3, 0.7, 2.1  # before each control
_MANY = {"learning_starts": 0, "train_every": 1, "gradient_steps": 10_000, "batch_size": 4096, "hidden": [512, 512]}
_EPOCHS = {"n_envs": 8, "rollout_steps": 512, "epochs": 1000, "batch_size": 4096, "hidden": [512, 512]}
RUNS: dict[str, tuple[dict[str, Any], dict[str, Any]]] = {
    "DQN: 10,000 updates of 4,096, layers 512, 512": ({}, {"algorithm": "dqn", **_MANY}),
    "The same with Rainbow and 501 atoms": ({}, {"algorithm": "rainbow", "atoms": 501, **_MANY}),
    "The same with SAC": ({"world": "Pendulum-v1"}, {"algorithm": "sac", **_MANY}),
    "PPO: 1,000 epochs of 4,096, layers 512, 512": ({}, {"algorithm": "ppo", **_EPOCHS}),
    "The same with TRPO and 100 conjugate gradient steps": ({}, {"algorithm": "trpo", "cg_steps": 100, **_EPOCHS}),
    "The same with DPPO": ({}, {"algorithm": "dppo", **_EPOCHS, "rollout_steps": 64}),
    "Genetic search: a population of 10,000": ({}, {"algorithm": "genetic", "population": 10_000, "max_wait": 1}),
    "DQN on 1,000 seeds": ({"seeds": 1000}, {"algorithm": "dqn", "learning_starts": 0, "buffer_size": 1000}),
    "PPO on 200 seeds of 256 environments": ({"seeds": 200}, {"algorithm": "ppo", "n_envs": 256, "rollout_steps": 4}),
    "Dyna-Q: 1,000 planning steps, 100×100, 200 seeds": (
        LARGE_MAP | {"seeds": 200},
        {"algorithm": "dyna-q", "planning_steps": 1000},
    ),
    "Prioritized sweeping: 1,000 planning steps, 1,000 seeds": (
        {"world": "four-rooms", "seeds": 1000},
        {"algorithm": "prioritized-sweeping", "planning_steps": 1000},
    ),
    "SARSA on MountainCar, 1,000 seeds": (
        {"world": "MountainCar-v0", "seeds": 1000, "steps": 2000},
        {"algorithm": "sarsa"},
    ),
    "DQN on the pixels of a 100×100 map": (LARGE_MAP, {"algorithm": "dqn", "pixels": True, "learning_starts": 0}),
    "DQN: one update of 4,096, layers 4096, 4096": ({}, {"algorithm": "dqn", **_MANY, "hidden": [4096] * 2}),
}


def timed(runner: Runner, command: Command, answered: Callable[[dict[str, Any]], object]) -> str:
    """Seconds until the page is told, and until the run's thread is idle or has begun the next run."""
    run, began = runner.session and runner.session.run, perf_counter()
    runner.send(command)
    while not answered(runner.snapshot.status):
        sleep(0.005)
    told = perf_counter() - began
    updates = run and [getattr(learner, "updates", [0])[0] for learner in run.learners], run and run.clock
    stopped = told
    while not runner.join(0.005):
        now = run and [getattr(learner, "updates", [0])[0] for learner in run.learners], run and run.clock
        updates, stopped = now, perf_counter() - began if now != updates else stopped
    return f"{told:.2f} / {stopped:.2f} / {perf_counter() - began:.2f}"


def row(name: str, run: dict[str, Any], arm: dict[str, Any]) -> str:
    experiment = from_document({"world": "CartPole-v1", "steps": 1_000_000, **run, "arms": [arm]})
    runner, cells = Runner(), []
    runner.send(Configure(experiment=experiment))
    sleep(0.3)
    began = perf_counter()
    runner.send(Close())
    runner.join()
    building = f"{perf_counter() - began:.2f}"
    for command in (Configure(experiment=experiment), SetSpeed(speed="max")):
        runner.send(command)
    runner.join()
    for control, seconds in zip((_PAUSE, Keep(), _RESET), _PLAYING_SECONDS, strict=True):
        runner.send(_PLAY)
        while runner.snapshot.status["state"] != "playing" or "worker" in (runner.snapshot.status["waiting"] or ""):
            sleep(0.01)
        sleep(seconds + 4 * (arm["algorithm"] == "dppo"))
        cells.append(timed(runner, control, lambda status: status["state"] != "playing"))
    if error := runner.snapshot.status["error"]:
        raise SystemExit(error)
    runner.send(Close())
    runner.join()
    return f"| {name} | {' | '.join(cells)} | {building} |"


class Stuck(gym.Wrapper[Any, Any, Any, Any]):
    def __init__(self, loops: bool) -> None:
        super().__init__(gym.make("CartPole-v1"))
        self._loops = loops

    def step(self, action: Any) -> Any:
        while True:
            if not self._loops:
                sleep(3600)


def beside(name: str, others: list[Experiment]) -> str:
    """The other runs start first. Gives the seconds until a default DQN has taken its first step, and has finished."""
    quotas, mine = Quotas(CLASSROOM), from_document({"world": "CartPole-v1", "arms": [{"algorithm": "dqn"}]})
    runners = [Runner(Allocation(str(visitor), quotas)) for visitor in range(len(others) + 1)]
    for runner, experiment in zip(runners, [*others, mine], strict=True):
        runner.send(Configure(experiment=experiment))
        runner.send(SetSpeed(speed="max"))
        runner.join()
    for runner in runners:
        sleep(0.5 * (runner is runners[-1]))
        runner.send(_PLAY)
    began = perf_counter()
    while not runners[-1].snapshot.status["clock"]:
        sleep(0.01)
    first = perf_counter() - began
    runners[-1].join()
    cells = f"| {name} | {first:.1f} | {perf_counter() - began:.0f} |"
    for runner in runners:
        runner.send(Close())
        runner.join()
    return cells


def crowds() -> dict[str, list[Experiment]]:
    heavy = from_document({"world": "CartPole-v1", "arms": [{"algorithm": "dqn", **_MANY}]})
    return {
        "Nobody": [],
        "Four runs of 10,000 updates each time": [heavy] * 4,
        "Eight environments that wait for ever in step()": [heavy.but(env=lambda: Stuck(loops=False))] * 8,
        "Eight that loop for ever": [heavy.but(env=lambda: Stuck(loops=True))] * 8,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="?", default="", help="only the runs whose names have these")
    words = parser.parse_args().words
    for algorithm, env in (
        ("rainbow", "CartPole-v1"),
        ("sarsa", "MountainCar-v0"),
        ("dyna-q", "cliff"),
        ("prioritized-sweeping", "cliff"),
    ):
        rlcore.train(algorithm, env, steps=1500)  # loads the libraries, as a classroom does before anyone comes
    print("Seconds until the page is told / the last update has ended / all is drawn, measured and kept.\n")
    print("| Run | Pause | Closing the tab | Reset | Closing it while it is built |\n| --- | --- | --- | --- | --- |")
    for name, (run, arm) in RUNS.items():
        if words in name:
            print(row(name, run, arm), flush=True)
    sys.setswitchinterval(0.001)  # as the server does
    print("\n| A default DQN beside | Its first step, s | Its last, s |\n| --- | ---: | ---: |")
    for name, others in crowds().items():
        if words in name:
            print(beside(name, others), flush=True)


if __name__ == "__main__":
    main()
