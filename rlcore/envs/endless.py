"""The error for an episode that is not going to end, under a budget that counts only episodes."""

from rlcore.core.model import TrainingError


def endless_episode(steps: int) -> TrainingError:
    return TrainingError(
        f"An episode has gone on for over {steps:,} steps, so the budget of episodes may never be spent. If the agent "
        "collects one reward again and again, lower that reward or end the episode there. Otherwise explore more, or "
        "make each step cost something. In a program or a file, you can also give a budget in steps."
    )
