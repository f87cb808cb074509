"""What methods with worker processes share. Environments, rollouts and minibatches are those of one worker."""

import os
from functools import partial
from typing import Any

from rlcore.core.settings import setting
from rlcore.deep.on_policy.spec import policy_method


def workers_setting(default: int, most: int) -> Any:
    help = "Processes that act and learn in parallel. Each takes 300 MB; more than there are cores are no faster."
    return setting(default, "Workers", help, main=True, ge=1, le=most)


def torchrun_ranks() -> int | None:
    """The number of processes, if `torchrun` started this one."""
    return int(os.environ["WORLD_SIZE"]) if "TORCHELASTIC_RUN_ID" in os.environ else None


distributed_method = partial(policy_method, family="parallel", has_workers=True)
