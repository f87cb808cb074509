"""Time the native engine against eager torch, and with curves against without, and write results/networks.md."""

import os
from contextlib import closing
from pathlib import Path
from time import process_time
from typing import Any, NamedTuple

from rlcore.api.train import single_arm
from rlcore.core.algorithm import ALGORITHMS
from rlcore.training.live_run import LiveRun
from rlcore.training.lockstep import Lockstep

PAGE = Path(__file__).parent / "results/networks.md"
OPENING = """# The native engine, method by method

`python -m benchmarks.networks` writes this page. Each row is one seed on one core, with the preset's
hyperparameters unless others are given. Times are processor time, and the best of {rounds} rounds,
or one for eager torch.

- The engine's rate is that of a whole run of these steps, building and recording included.
- Eager torch runs the same learner in the same compiled loop, for a fiftieth of the steps, with updates from step 100.
- The last column is the share of the speed that measuring every curve costs, greedy episodes included.
  The target is a fifth at most.

| Algorithm | Environment | Hyperparameters | Steps | Steps a second | Against eager torch | Cost of the curves |
| --- | --- | --- | ---: | ---: | ---: | ---: |
"""
ROUNDS = 2
_EAGER_SHARE = 50


class Case(NamedTuple):
    algorithm: str
    env: str
    steps: int  # a second's worth or less
    settings: dict[str, Any] = {}  # noqa: RUF012


CASES = [
    Case("dqn", "CartPole-v1", 100_000),
    Case("dqn", "cliff", 200_000),
    Case("dqn", "catch", 12_000),
    Case("dqn", "Acrobot-v1", 60_000, {"hidden": (100, 50), "batch_size": 50}),
    Case("dqn", "LunarLander-v3", 20_000),
    Case("rainbow", "CartPole-v1", 30_000),
    Case("reinforce", "CartPole-v1", 800_000),
    Case("actor-critic", "CartPole-v1", 400_000),
    Case("a2c", "CartPole-v1", 1_000_000),
    Case("trpo", "Pendulum-v1", 250_000),
    Case("ppo", "CartPole-v1", 1_000_000),
    Case("ppo", "Pendulum-v1", 100_000, {"hidden": (48, 48, 48), "n_envs": 5, "batch_size": 100}),
    Case("genetic", "CartPole-v1", 2_000_000),
    Case("linear-sarsa", "MountainCar-v0", 1_000_000),
    Case("td3", "Pendulum-v1", 30_000),
    Case("sac", "Pendulum-v1", 20_000),
]


def rate(case: Case, steps: int, is_watched: bool = False, is_eager: bool = False) -> float:
    os.environ["RLCORE_EAGER"] = str(int(is_eager))
    experiment, began = single_arm(case.algorithm, case.env, 1, None, steps, case.settings), process_time()
    with closing(LiveRun(experiment, draws=False) if is_watched else Lockstep(experiment)) as run:
        run.advance(steps)
    return run.clock / (process_time() - began)


def row(case: Case) -> str:
    rate(case, case.steps // _EAGER_SHARE, is_watched=True)  # so that everything has been loaded
    rounds = [(rate(case, case.steps), rate(case, case.steps, is_watched=True)) for _ in range(ROUNDS)]
    native, watched = map(max, zip(*rounds, strict=True))
    has_warm_up = "learning_starts" in ALGORITHMS[case.algorithm].settings.model_fields
    at_once = case._replace(settings=case.settings | ({"learning_starts": 100} if has_warm_up else {}))
    eager = rate(at_once, case.steps // _EAGER_SHARE, is_eager=True)
    given = ", ".join(f"`{name}={value}`" for name, value in case.settings.items())
    figures = f"{case.steps:,}", f"{native:,.0f}", f"{native / eager:.1f}×", f"{100 * (1 - watched / native):.0f} %"
    return f"| {' | '.join([*case[:2], given, *figures])} |\n"


if __name__ == "__main__":
    os.environ["RLCORE_CORES"] = "1"
    rows = []
    for each in CASES:
        rows.append(row(each))
        print(rows[-1], end="", flush=True)
    PAGE.write_text(OPENING.format(rounds=ROUNDS) + "".join(rows), encoding="utf-8")
