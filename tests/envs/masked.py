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


class Offers(gym.Env):
    """One observation, with several masks: items 0 and 2 are on offer, then only item 1. Item i is worth i + 1."""

    observation_space, action_space = gym.spaces.Discrete(1), gym.spaces.Discrete(3)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.offer = [1, 0, 1]
        return 0, {"action_mask": self.offer}

    def step(self, action):
        assert self.offer[action], "that is not on offer"
        self.offer = [0, 1, 0]
        return 0, action + 1.0, False, action == 1, {"action_mask": [1, 0, 0] if action == 1 else self.offer}


class Lottery(gym.Env):
    """Its masks ignore the seed of reset(), so that replayed actions are mostly illegal."""

    observation_space, action_space = gym.spaces.Discrete(2), gym.spaces.Discrete(5)

    def reset(self, *, seed=None, options=None):
        self.steps = 0
        return 0, self.draw()

    def step(self, action):
        assert action == self.ticket, "that is not the ticket"
        self.steps += 1
        return self.steps % 2, 1.0, self.steps == 7, False, self.draw()

    def draw(self):
        self.ticket = np.random.default_rng().integers(5)
        return {"action_mask": np.arange(5) == self.ticket}
