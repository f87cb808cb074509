"""The estimate of a run's memory against its measured peak, each in a fresh process. It needs Linux.

The runs are every part of every lesson, some settings that are known to be hard, and settings drawn at random.
"""

import argparse
import gc
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from random import Random
from statistics import median
from time import monotonic
from typing import Any, NamedTuple

import psutil

from rlcore.algorithms.presets import preset_settings
from rlcore.core.algorithm import ALGORITHMS
from rlcore.core.experiment import Budget, Experiment
from rlcore.lessons.course import COURSE_FOLDER, OPENING_SEED, read_folder
from rlcore.live.commands import Configure, Press, SetSpeed
from rlcore.live.resources import freed_memory
from rlcore.live.runner import Runner
from rlcore.storage.documents import from_document
from rlcore.training.memory import estimate

_SMALLEST, _LARGEST = 200e6, 2.5e9  # estimates of the drawn runs
_LONGEST_SECONDS = 150  # of a run that is not a lesson's
LARGE_MAP = {"world": "map", "grid": {"rows": ["S" + "." * 99, *["." * 100] * 98, "." * 99 + "G"]}}
_EARLY = {"learning_starts": 8, "train_every": 4}
HARD: list[tuple[dict[str, Any], dict[str, Any]]] = [
    (LARGE_MAP | {"seeds": 2, "steps": 16}, {"algorithm": "dqn", "pixels": True, "batch_size": 512, **_EARLY}),
    ({"world": "cliff", "seeds": 64, "steps": 16}, {"algorithm": "dqn", "pixels": True, "batch_size": 2048, **_EARLY}),
    ({"seeds": 16, "steps": 16}, {"algorithm": "dqn", "batch_size": 4096, "hidden": [512, 512], **_EARLY}),
    ({"seeds": 8, "steps": 16}, {"algorithm": "rainbow", "batch_size": 4096, "atoms": 501, **_EARLY}),
    ({"seeds": 2, "steps": 16}, {"algorithm": "rainbow", "hidden": [2048] * 3, **_EARLY}),
    (LARGE_MAP | {"seeds": 32, "steps": 16}, {"algorithm": "dqn", **_EARLY}),
    ({"world": "catch", "seeds": 50, "steps": 20_000}, {"algorithm": "dqn", "learning_starts": 19_990}),
    (
        {"world": "Pendulum-v1", "seeds": 8, "steps": 16},
        {"algorithm": "sac", "batch_size": 4096, "hidden": [512] * 2, **_EARLY},
    ),
    ({"seeds": 4, "steps": 33_000}, {"algorithm": "ppo", "rollout_steps": 4096, "hidden": [512, 512], "epochs": 1}),
    (
        {"seeds": 2, "steps": 17_000},
        {"algorithm": "trpo", "rollout_steps": 2048, "hidden": [512] * 2, "epochs": 1, "cg_steps": 2},
    ),
    ({"seeds": 200, "steps": 600}, {"algorithm": "a2c", "n_envs": 256, "rollout_steps": 2}),
    ({"seeds": 4, "steps": 6000}, {"algorithm": "genetic", "population": 2000, "hidden": [128, 128], "max_wait": 2}),
    ({"seeds": 300, "steps": 300}, {"algorithm": "linear-sarsa", "tilings": 8}),
    (LARGE_MAP | {"seeds": 200, "steps": 200_000}, {"algorithm": "prioritized-sweeping"}),
    ({"world": "bandit", "seeds": 1000, "steps": 100_000}, {"algorithm": "q-learning"}),
    ({"world": "Taxi-v4", "seeds": 100, "steps": 300}, {"algorithm": "ppo", "rollout_steps": 16}),
    ({"seeds": 16, "steps": 5000}, {"algorithm": "dppo", "workers": 3, "hidden": [256, 256], "epochs": 1}),
]
_CHOICES: dict[str, list[Any]] = {
    "hidden": [[], [16], [256], [1024], [4096], [128] * 8, [700, 300], [1500, 1500]],
    "batch_size": [32, 300, 1500, 4096],
    "atoms": [11, 200, 501],
    "n_step": [1, 10, 100],
    "n_envs": [1, 30, 256],
    "rollout_steps": [4, 50, 1000],
    "replay_rollouts": [0, 3],
    "batch_episodes": [1, 50],
    "population": [50, 700],
    "tilings": [4, 64],
    "workers": [1, 2, 4],
    "pixels": [False, True],
}
_ENVIRONMENTS = [
    LARGE_MAP,
    *(
        {"world": name}
        for name in (
            "CartPole-v1",
            "Acrobot-v1",
            "Pendulum-v1",
            "puck",
            "catch",
            "four-rooms",
            "FrozenLake-v1",
            "Taxi-v4",
        )
    ),
]


class Case(NamedTuple):
    name: str
    experiment: Experiment


def lessons(_: argparse.Namespace) -> Iterator[Case]:
    for number, lesson in enumerate(read_folder(COURSE_FOLDER).lessons.values(), 1):
        for part in lesson.parts:
            yield Case(f"{number}. {part.title}", part.experiment(range(OPENING_SEED, OPENING_SEED + part.seeds)))


def hard(_: argparse.Namespace) -> Iterator[Case]:
    return (_case({"world": "CartPole-v1"} | run, arm) for run, arm in HARD)


def drawn(options: argparse.Namespace) -> Iterator[Case]:
    """Their budgets are just long enough for a few updates."""
    random, found = Random(options.seed), 0
    families = sorted({algorithm.family for algorithm in ALGORITHMS.values()} - {"planning", "own"})
    while found < options.count:
        family = random.choice(families)
        name = random.choice([name for name, algorithm in ALGORITHMS.items() if algorithm.family == family])
        fields = ALGORITHMS[name].settings.model_fields
        arm = {key: random.choice(values) for key, values in _CHOICES.items() if key in fields}
        arm |= {key: value for key, value in (_EARLY | {"epochs": 1, "cg_steps": 2}).items() if key in fields}
        steps = 2 * arm.get("n_envs", 1) * arm.get("rollout_steps", 10 if "train_every" in arm else 1500)
        run = random.choice(_ENVIRONMENTS) | {
            "seeds": random.choice([1, 3, 10, 40, 200, 1000]),
            "steps": steps * arm.get("workers", 1),
        }
        for _ in range(20):  # so that no family is left out for being seldom large
            with suppress(ValueError):
                case = _case(run, {"algorithm": name, **arm})
                if (
                    _SMALLEST <= estimate(case.experiment, watched=True).total <= _LARGEST
                    and run["seeds"] * run["steps"] < 4e6
                ):
                    found += 1
                    yield case
                    break
            run = random.choice(_ENVIRONMENTS) | {
                "seeds": random.choice([1, 3, 10, 40, 200, 1000]),
                "steps": run["steps"],
            }


GROUPS = {"lessons": lessons, "hard": hard, "drawn": drawn}


def _case(run: dict[str, Any], arm: dict[str, Any]) -> Case:
    shown = [f"{key} {value}" for key, value in arm.items() if key in _CHOICES and value]
    name = ", ".join([arm["algorithm"], run["world"], f"{run['seeds']} seeds", *shown])
    return Case(name, from_document(run | {"arms": [arm]}))


def watch(experiment: Experiment, seconds: float, full_speed: bool) -> tuple[int, bool]:
    """As a page does, to its last figure. Gives the most that its workers held at once, and whether it finished.

    Workers share the libraries' code with this process, so that is left out.
    """
    runner, end, in_workers = Runner(), monotonic() + seconds, 0
    for command in (
        Configure(experiment=experiment),
        SetSpeed(speed="max" if full_speed else "auto"),
        Press(kind="play"),
    ):
        runner.send(command)
    while not runner.join(0.05) and monotonic() < end:
        with suppress(psutil.NoSuchProcess):
            in_workers = max(
                in_workers, sum(peak(child.pid) - child.memory_info().shared for child in psutil.Process().children())
            )
    if error := runner.snapshot.status.get("error"):
        raise SystemExit(error)
    return in_workers, runner.snapshot.status["state"] == "finished"


def peak(pid: int) -> int:
    with suppress(OSError):
        if found := re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text()):
            return 1024 * int(found[1])
    return 0


def measure(experiment: Experiment, is_lesson: bool) -> None:
    """Libraries and compiled code are loaded first, since a server has them once for all its runs."""
    for arm in experiment.arms:
        algorithm = {"a3c": "a2c", "dppo": "ppo"}.get(arm.algorithm, arm.algorithm)
        settings = preset_settings(algorithm, experiment.env if isinstance(experiment.env, str) else None)
        small = {
            "hidden": (4,),
            "learning_starts": 4,
            "batch_size": 4,
            "rollout_steps": 2,
            "pixels": getattr(arm.settings, "pixels", False) and not experiment.grid,
        }
        settings = settings.but(**{key: value for key, value in small.items() if hasattr(settings, key)})
        first = arm.but(algorithm=algorithm, settings=settings if hasattr(settings, "hidden") else arm.settings)
        with suppress(SystemExit):
            watch(experiment.but(arms=[first], seeds=[0, 1], budget=Budget(steps=40)), 300, full_speed=True)
    os.environ["RLCORE_CHECKPOINT_SECONDS"] = "1"  # so that a short run, too, copies its state
    gc.collect()
    freed_memory._trim_due = 0
    freed_memory.trim()
    Path("/proc/self/clear_refs").write_text("5")  # the peak starts again from here
    before = peak(os.getpid())
    in_workers, finished = watch(experiment, 600 if is_lesson else _LONGEST_SECONDS, full_speed=not is_lesson)
    print(peak(os.getpid()) - before + in_workers, int(finished), flush=True)
    os._exit(0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=f"any of {', '.join(GROUPS)} (default: all)")
    parser.add_argument("--seed", type=int, default=3, help="of the drawn settings")
    parser.add_argument("--count", type=int, default=30, help="of the drawn settings")
    parser.add_argument("--only", type=int, help="measure the one case with this number, in this process")
    options = parser.parse_args()
    for group in options.groups or GROUPS:
        cases, ratios = list(GROUPS[group](options)), []
        if options.only is not None:
            measure(cases[options.only].experiment, group == "lessons")
        print(f"\n| {group.title()} | Estimate, MB | Peak, MB | Ratio |\n| --- | ---: | ---: | ---: |")
        for number, (name, experiment) in enumerate(cases):
            arguments = [group, f"--seed={options.seed}", f"--count={options.count}", f"--only={number}"]
            with tempfile.TemporaryDirectory() as runs:
                variables = os.environ | {"RLCORE_RUNS": runs}
                command = [sys.executable, "-m", "benchmarks.memory", *arguments]
                measured, finished = map(int, subprocess.check_output(command, env=variables).split())
            expected = estimate(experiment, watched=True).total
            ratios.append(expected / measured)
            cells = name + " (cut short)" * (not finished), f"{expected / 1e6:,.0f}", f"{measured / 1e6:,.0f}"
            print(f"| {' | '.join(cells)} | {ratios[-1]:.2f} |", flush=True)
        print(f"\nEstimate over peak: least {min(ratios):.2f}, median {median(ratios):.2f}, most {max(ratios):.2f}.")


if __name__ == "__main__":
    main()
