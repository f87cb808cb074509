"""A small environment with action masks, for the tests of everything that must respect them."""

import gymnasium as gym
import numpy as np


class Shelves(gym.Env):
    """Take one item from each of three shelves. The best item of all is never in reach, and asking for it raises.

    Item i is worth i + 1. The best return is 2 + 3 + 1 = 6, and a random legal policy gets 1.5 + 2.5 + 1 = 5.
    """

    LEGAL = ([1, 1, 0, 0], [0, 1, 1, 0], [1, 0, 0, 0], [0, 0, 0, 0])

    def __init__(self, form=np.array, start=0):
        self.observation_space, self.action_space = gym.spaces.Discrete(4), gym.spaces.Discrete(4, start=start)
        self.form, self.shelf = form, 0

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.shelf = 0
        return self.shelf, self.info()

    def step(self, action):
        item = action - self.action_space.start
        if not self.LEGAL[self.shelf][item]:
            raise RuntimeError(f"item {item} is not on shelf {self.shelf}")
        self.shelf += 1
        return self.shelf, item + 1.0, self.shelf == 3, False, self.info()

    def info(self):
        return {"action_mask": self.form(self.LEGAL[self.shelf])}


class ShelvesByMethod(Shelves):
    def info(self):
        return {}

    def action_masks(self):
        return self.LEGAL[:3][self.shelf]
