"""One generation's selection, as the inspector shows it."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from rlcore.algorithms.genetic.genetic import GeneticLearner, breed, select
from rlcore.core.update import Update, line
from rlcore.deep.explainer import Explainer, Record
from rlcore.deep.learner import Rollout, Terms


class GeneticExplainer(Explainer):
    measures = readings = ("best_score",)
    paced_by = ("population", "trials")

    def measure(self, step: Rollout, terms: Terms) -> Terms:
        return {"best_score": terms["scores"].amax()}

    def count_updates(self, calls: int) -> int:
        return int(self.learner.generations)

    def unused_curves(self) -> set[str]:
        return {"predicted_value", "obtained_value"}

    def equations(self) -> tuple[Callable[..., Any], ...]:
        return GeneticLearner.next_generation, select, breed

    def explain(self, record: Record) -> Update | None:
        scores = record.terms["scores"].astype(float)
        if not np.isfinite(scores).all():  # no generation has ended yet
            return None
        best = scores[select(torch.from_numpy(scores), record.settings.survivors).numpy()]
        everyone, survivors = scores.mean(), best.mean()
        lines = (
            line("Best score", "max F", best[0]),
            line("Generation's mean", "Σ F / N", everyone, "{} / {}", scores.sum(), len(scores)),
            line("Survivors' mean", "Σ F / k, over the best k", survivors, "{} / {}", best.sum(), len(best)),
            line("Gain by selection", "survivors − generation", survivors - everyone, "{} − {}", survivors, everyone),
        )
        return Update(None, lines, "It learns nothing from single steps, only from each policy's score F.")
