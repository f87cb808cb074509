"""What the catalogue knows of Genetic search."""

from rlcore.core.algorithm import Card
from rlcore.core.settings import setting
from rlcore.deep.on_policy.spec import Actor, policy_method


class Genetic(Actor):
    population: int = setting(
        24,
        "Population",
        "Policies in a generation. Too few find nothing new; too many make generations slow.",
        main=True,
        ge=2,
        le=10_000,
    )
    mutation: float = setting(
        0.2,
        "Mutation σ",
        "The noise added to each weight of a child. Too high forgets the parent; too low hardly searches.",
        main=True,
        live=True,
        gt=0,
        le=100,
    )
    survivors: float = setting(
        0.2,
        "Share that survives",
        "The best are kept, and are the parents of the rest. Too few follow luck; too many hardly select.",
        live=True,
        gt=0,
        lt=1,
    )
    trials: int = setting(
        1, "Episodes each", "Episodes that score a policy. Too few reward luck; too many are slow.", ge=1, le=1000
    )
    sample_actions: bool = setting(
        False, "Sample actions", "Score a policy by its random choices, not its likeliest ones. That escapes loops."
    )
    max_wait: int = setting(
        1000,
        "Longest episode",
        "A policy that loops is cut off after this many steps. Too few never see the goal; too many waste the budget.",
        ge=1,
        le=1_000_000,
    )


GENETIC_SPEC = policy_method(
    name="genetic",
    title="Genetic search",
    summary="No gradients: keeps the best of a population of policies, and mutates them.",
    settings=Genetic,
    learner="rlcore.algorithms.genetic.genetic:GeneticLearner",
    card=Card(
        update=r"\theta_\text{child} = \theta_\text{parent} + \sigma\,\varepsilon \qquad \text{the parents are those "
        "with the best returns}",
        fails="It learns one number from each episode, so it needs a great many, and luck can pass for fitness.",
        paper="Such et al., *Deep neuroevolution: genetic algorithms are a competitive alternative for training "
        "deep neural networks for reinforcement learning*, 2017",
    ),
)
