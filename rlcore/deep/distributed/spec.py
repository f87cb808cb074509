"""The settings of A3C and distributed PPO. Environments, rollouts and minibatches are those of one worker."""

import os
from functools import partial
from typing import Any

from rlcore.core.algorithm import Algorithm
from rlcore.core.settings import setting


def workers_setting(default: int, most: int) -> Any:
    help = "Processes that play and learn at once. Each takes 250 MB, and more than there are cores are no faster."
    return setting(default, "Workers", help, main=True, ge=1, le=most)


def torchrun_ranks() -> int | None:
    """The number of processes, if `torchrun` started this one."""
    return int(os.environ["WORLD_SIZE"]) if "TORCHELASTIC_RUN_ID" in os.environ else None


distributed_method = partial(Algorithm, family="parallel", learns_from="on-policy", has_workers=True)
