"""Shorthand for the parallel learners' tests. Starting a worker takes seconds, so tests start as few as they can."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import gymnasium as gym
import numpy as np

from rlcore.deep.distributed.messages import pack
from rlcore.deep.distributed.parameters import parameters_of

SMALL = {"hidden": (8,), "n_envs": 2, "rollout_steps": 5, "workers": 2, "gamma": 0.9, "learning_rate": 0.01}


def learned(subject):
    return np.array([np.hstack([part.ravel() for part in parameters_of(loop)]) for loop in subject.loops])


class InlineWorkerPool:
    """Workers in this process. They take their turns one after the other, unless they must wait for each other."""

    def __init__(self, builders):
        self.workers = [pickle.loads(pack(build))() for build in builders]

    def ask(self, method, *arguments, ranks=None):
        def answer(rank):
            return rank, pickle.loads(pack(getattr(self.workers[rank], method)(*arguments)))

        ranks = range(len(self.workers)) if ranks is None else sorted(ranks)
        if method not in ("connect", "update"):
            return dict(map(answer, ranks))
        with ThreadPoolExecutor(len(ranks)) as threads:
            return dict(threads.map(answer, ranks))

    def agree(self, steps):
        return steps

    def close(self):
        for worker in self.workers:
            worker.close()


class Spoiled(gym.Wrapper):
    """CartPole, whose reward is NaN on its nth step. One that is checked for state lives for fewer than 45."""

    def __init__(self, n):
        super().__init__(gym.make("CartPole-v1"))
        self.left = n

    def step(self, action):
        self.left -= 1
        seen, reward, *rest = super().step(action)
        return seen, reward if self.left else np.nan, *rest
