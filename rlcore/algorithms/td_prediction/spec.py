"""TD prediction: settings, presets and card."""

from typing import Literal, Self

from pydantic import model_validator

from rlcore.core.algorithm import Card
from rlcore.core.settings import lookahead, trace_decay
from rlcore.tabular.spec import FixedPolicy, TableLearning, tabular_prediction, trace_kind


class TDPrediction(FixedPolicy, TableLearning):
    n_step: int = lookahead(1)
    lam: float = trace_decay(0.0)
    traces: Literal["replacing", "accumulating"] = trace_kind("accumulating")

    @model_validator(mode="after")
    def one_way_to_look_ahead(self) -> Self:
        if self.n_step > 1 and self.lam > 0:
            raise ValueError("n_step and lam are two ways to look further ahead: set n_step to 1 or lam to 0.")
        return self


TD_PREDICTION_SPEC = tabular_prediction(
    name="td-prediction",
    title="TD prediction",
    summary="Estimates a fixed policy's state values by bootstrapping: one-step, n-step or λ.",
    settings=TDPrediction,
    learner="rlcore.algorithms.td_prediction.td_prediction",
    presets=({"random-walk": {"alpha_end": 0.01}},),
    default_in=("random-walk",),
    card=Card(
        update=r"V(s) \leftarrow V(s) + \alpha\,[\,r + \gamma\, V(s^\prime) - V(s)\,]",
        fails="It bootstraps from its own estimates, so it is biased by their initial values and by aliased states.",
        paper="Sutton, *Learning to predict by the methods of temporal differences*, 1988",
    ),
)
