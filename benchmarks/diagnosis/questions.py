"""What learners ask about their runs, each with a run that raises the question and the topic that answers it."""

from benchmarks.diagnosis.method import preset
from rlcore.core.experiment import Budget, Experiment

SEEDS = 5


def _run(env: str, algorithm: str, *arms: dict, seeds: int = 1, **budget: int):
    def experiment(first_seed: int) -> Experiment:
        case = preset(env, algorithm, first_seed)
        return case.experiment.but(
            arms=[case.arm.but(settings=case.arm.settings.revised(**each)) for each in arms or [{}]],
            seeds=range(first_seed * seeds, (first_seed + 1) * seeds),
            budget=Budget(**budget) if budget else case.budget,
        )

    return experiment


QUESTIONS = {
    "SARSA does not find the shortest path": ("on-policy", _run("cliff", "sarsa")),
    "DQN's loss rises while its return improves": ("loss rises", _run("CartPole-v1", "dqn")),
    "The policy loss is negative": ("negative loss", _run("CartPole-v1", "ppo")),
    "The same code gave −15 once and −100 the next time": ("luck", _run("cliff", "sarsa", {"alpha": 0.5}, seeds=60)),
    "It learned, then collapsed": ("collapse", _run("FrozenLake-v1", "q-learning", {"epsilon": 0.1, "epsilon_end": 1})),
    "The Q-table is all zeros": ("no reward", _run("FrozenLake8x8-v1", "q-learning", episodes=30)),
    "The arrows on ice point the wrong way": ("slippery", _run("FrozenLake-v1", "q-learning")),
    "Training and evaluation disagree": ("exploration costs", _run("cliff", "q-learning")),
    "MountainCar is stuck at −200": ("time limit", _run("MountainCar-v0", "dqn", {"random_hold": 1}, steps=10_000)),
    "Double shows no gain": ("no gain", _run("CartPole-v1", "dqn", {}, {"double": True}, seeds=8, steps=6000)),
    "Changing γ changes nothing": ("discount", _run("cliff", "q-learning", {}, {"gamma": 0.9})),
}
