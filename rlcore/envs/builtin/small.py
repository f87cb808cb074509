from rlcore.envs.builtin.bandit import BANDIT_MEANS, bandit

__all__ = ["BANDIT_MEANS", "bandit"]
