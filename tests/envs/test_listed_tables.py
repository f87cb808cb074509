"""An environment's own `P` is solved where real steps confirm it, and refused with the cause where they do not."""

from functools import partial

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import wrappers

import rlcore
from rlcore.envs.environment import open_environment
from rlcore.training.live_run import LiveRun
from tests.envs.test_large_mdps import bold_play


class Gambler(gym.Env):
    """It raises on a stake that the gambler cannot make."""

    def __init__(self, goal=100, heads=0.4, prize=1, masks=False, lists_all=False):
        self.goal, self.heads, self.prize, self.masks = goal, heads, prize, masks
        self.observation_space, self.action_space = (
            gym.spaces.Discrete(goal + 1),
            gym.spaces.Discrete(goal // 2, start=1),
        )
        self.P = {
            capital: {stake: self.outcomes(capital, stake) for stake in range(1, 1 + self.most(capital, lists_all))}
            for capital in range(1, goal)
        }

    def most(self, capital, whatever=False):
        return self.goal // 2 if whatever else min(capital, self.goal - capital)

    def outcomes(self, capital, stake):
        results = (0.4, min(capital + stake, self.goal)), (0.6, max(capital - stake, 0))
        return [(probability, to, float(to == self.goal), to in (0, self.goal)) for probability, to in results]

    def info(self):
        return {"action_mask": np.arange(self.goal // 2) < self.most(self.capital)} if self.masks else {}

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.capital = self.goal // 2
        return self.capital, self.info()

    def step(self, stake):
        assert stake <= self.most(self.capital)
        self.capital += int(stake if self.np_random.random() < self.heads else -stake)
        return (
            self.capital,
            self.prize * (self.capital == self.goal),
            self.capital in (0, self.goal),
            False,
            self.info(),
        )


class Corridor(gym.Env):
    """Only one action in four goes on, so random steps never reach the end, whose reward is not the listed one."""

    observation_space, action_space = gym.spaces.Discrete(301), gym.spaces.Discrete(4)

    def __init__(self):
        ahead = [[(1.0, at + 1, float(at == 299), at == 299)] for at in range(300)]
        self.P = [
            [ahead[at] if action == at % 4 else [(1.0, 0, 0.0, False)] for action in range(4)] for at in range(300)
        ]

    def reset(self, *, seed=None, options=None):
        self.at = 0
        return 0, {}

    def step(self, action):
        [(_, self.at, reward, ends)] = self.P[self.at][action]
        return self.at, -reward, ends, False, {}


def lake(**options):
    return wrappers.RecordEpisodeStatistics(gym.make("FrozenLake-v1", **options))


def with_row(row):
    env = Gambler(10)
    env.P[3][1] = row
    return env


def test_the_gamblers_own_table_is_solved_and_its_agent_plays_the_real_game():
    run = rlcore.train("value-iteration", Gambler, gamma=1)
    assert run.v[0] == pytest.approx([*map(bold_play, range(100)), 0], abs=1e-6)
    assert run.agent(0).act(50) == 50
    assert run.agent(0).play(2000)[0].mean() == pytest.approx(0.4, abs=0.04)


def test_a_mask_rules_out_actions_that_the_table_lists():
    solution = rlcore.solve(partial(Gambler, 10, masks=True, lists_all=True), gamma=1)
    assert solution.v == pytest.approx([*(bold_play(capital, 10) for capital in range(10)), 0])


def test_a_harmless_wrapper_hides_nothing_and_a_learner_still_takes_real_steps():
    run = rlcore.train("q-learning", lake, episodes=30)
    watched = LiveRun(run.experiment, draws=False)
    watched.advance(100_000)
    assert watched.environment.table is None
    assert np.array_equal(watched.learners[0].agent(0).q, run.q[0])
    assert watched.scene_builder.answers[0]["exact"].v == pytest.approx(rlcore.solve("FrozenLake-v1").v)
    assert np.isfinite(watched.learners[0].points()["error"]).all()


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (
            partial(Gambler, prize=2),
            r"state 100 with reward 2 and terminated=True, but P\[\d+\]\[\d+\] lists reward 1 ",
        ),
        (partial(Gambler, heads=0.43), "real steps, the likelier outcomes"),
        (lambda: wrappers.TransformAction(lake(), lambda action: 3 - action, None), "does not list"),
        (lambda: wrappers.TransformReward(lake(), lambda reward: reward - 0.01), "with reward -0.01"),
        (lambda: lake(map_name=None), "Each copy of it has another P"),
        (Corridor, "state 300 with reward -1"),
        (partial(with_row, [(0.5, 4, 0, False)]), r"P\[3\]\[1\] add up to 0.5"),
        (partial(with_row, [(1, 4, 0)]), r"P\[3\]\[1\] is not a list of \(probability"),
        (partial(with_row, [(1, 44, 0, False)]), r"P\[3\]\[1\] is not .* within its spaces"),
    ],
)
def test_a_table_that_real_steps_contradict_is_refused(make, message):
    environment = open_environment(make)
    assert environment.model is None
    with pytest.raises(ValueError, match=message):
        environment.require_table("Planning")
