"""What A3C shows beside A2C's: how stale its gradients are."""

from collections.abc import Callable
from typing import Any

from torch import Tensor

from rlcore.algorithms.a2c.a2c import A2CLearner
from rlcore.algorithms.a2c.explain import A2CExplainer
from rlcore.algorithms.a3c.a3c import A3CLearner
from rlcore.deep.learner import Rollout, Terms


class A3CExplainer(A2CExplainer):
    measures = (*A2CExplainer.measures, "staleness")
    paced_by = (*A2CExplainer.paced_by, "workers")

    def share(self, missed: Tensor, rank: int) -> None:
        """`missed` is in shared memory: for each worker, the updates that others have made since its own latest."""
        self._missed, self._rank = missed, rank

    def measure(self, rollout: Rollout, terms: Terms) -> Terms:
        staleness = self._missed[self._rank].clone()
        self._missed += 1
        self._missed[self._rank].fill_(0.0)
        return super().measure(rollout, terms) | {"staleness": staleness}

    def equations(self) -> tuple[Callable[..., Any], ...]:
        return A3CLearner.share, A2CLearner.update, *super().equations()
