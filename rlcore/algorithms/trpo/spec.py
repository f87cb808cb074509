"""What the catalogue knows of TRPO."""

from rlcore.core.algorithm import Card
from rlcore.core.settings import setting
from rlcore.deep.on_policy.spec import Epochs, policy_method


class TRPO(Epochs):
    """Its learning rate, epochs and minibatches are the critic's."""

    learning_rate: float = setting(
        3e-3,
        "Critic's learning rate",
        "The actor needs none: the KL limit sizes its steps. Too high is restless; too low misleads the actor.",
        live=True,
        gt=0,
        le=10,
    )
    max_kl: float = setting(
        0.01,
        "KL limit δ",
        "How far one update may move the policy. Too high trusts a batch too far; too low learns slowly.",
        main=True,
        live=True,
        gt=0,
        le=10,
    )
    max_kl_end: float | None = setting(
        1e-3,
        "Final KL limit",
        "The limit moves in a straight line to this over the budget, so that it settles. Empty keeps it constant.",
        live=True,
        gt=0,
        le=10,
    )
    cg_steps: int = setting(
        10, "Conjugate gradient steps", "1 gives the plain gradient's direction; more, the natural one.", ge=1, le=100
    )
    damping: float = setting(
        0.1,
        "Damping",
        "Added to the Fisher matrix's diagonal. Too high gives the plain gradient; too low amplifies noise.",
        ge=0,
        le=100,
    )


TRPO_SPEC = policy_method(
    name="trpo",
    title="TRPO",
    summary="Takes the largest step that changes the policy by no more than a set KL divergence.",
    settings=TRPO,
    learner="rlcore.algorithms.trpo.trpo:TRPOLearner",
    card=Card(
        update=r"\max_\theta\; \mathbb{E}\Big[\tfrac{\pi_\theta(a \mid s)}{\pi_\text{old}(a \mid s)}\,\hat A\Big] "
        r"\quad \text{such that} \quad \mathbb{E}\big[\mathrm{KL}(\pi_\text{old} \,\|\, \pi_\theta)\big] \le "
        r"\delta",
        fails="It needs large batches to estimate the curvature, and takes one step for each.",
        paper="Schulman, Levine, Moritz, Jordan and Abbeel, *Trust region policy optimization*, 2015",
    ),
)
