"""One generation's selection, as the inspector shows it."""

from typing import Any

from rlcore.core.update import Update, line
from rlcore.deep.loop.explainer import Explainer


class GeneticExplainer(Explainer):
    def explain(self, learner: Any) -> Update:
        scores, best = learner.record
        everyone, survivors = scores.mean(), best.mean()
        lines = (
            line("Best score", "max F", best[0]),
            line("Generation's mean", "Σ F / N", everyone, "{} / {}", scores.sum(), len(scores)),
            line("Survivors' mean", "Σ F / k, over the best k", survivors, "{} / {}", best.sum(), len(best)),
            line("Gain by selection", "survivors − generation", survivors - everyone, "{} − {}", survivors, everyone),
        )
        return Update(None, lines, "It learns nothing from single steps, only from each policy's score F.")
