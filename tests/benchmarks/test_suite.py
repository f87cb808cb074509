import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from benchmarks.suite import classics, queues
from benchmarks.suite.method import HELD_OUT, TASKS, TUNING, mask_of
from benchmarks.suite.optimum import Optimum
from benchmarks.suite.simulation import Simulation

SOLVED = [name for name, task in TASKS.items() if not task.rule]
MASKED = ["admission", "home-battery", "markdown"]


def test_each_half_has_every_style_and_kind_of_space():
    assert {task.style for task in TUNING} == {task.style for task in HELD_OUT}
    for half in TUNING, HELD_OUT:
        assert {task.algorithms for task in half} == {("dqn", "ppo"), ("ppo", "sac")}
        assert any(isinstance(task.make().observation_space, gym.spaces.Dict) for task in half)
        assert any(task.name in MASKED for task in half)


@pytest.mark.filterwarnings("ignore::UserWarning")  # about raw units and loose bounds, which are meant
@pytest.mark.parametrize("name", [name for name in TASKS if name not in MASKED])
def test_gymnasium_accepts_the_environment(name):
    env = TASKS[name].make().unwrapped
    check_env(env, skip_render_check=True)
    assert mask_of(env) is None


@pytest.mark.parametrize("name", SOLVED)
def test_playing_the_optimum_earns_what_dynamic_programming_says(name):
    task = TASKS[name]
    returns = task.reference_returns
    margin = 3 * returns.std() / len(returns) ** 0.5 + 0.01 * (returns.mean() - task.random_returns.mean())
    assert returns.mean() == pytest.approx(task.optimum.value, abs=margin)


def test_the_optimum_of_a_problem_worked_by_hand():
    class Offers(Simulation):
        """Take an offer of 0 or 10, or wait for the next, of three."""

        time_limit, starts, action_space = 3, ((0,), (10,)), gym.spaces.Discrete(2)

        def events(self, state, action):
            return (0.5, 0), (0.5, 10)

        def move(self, state, action, offer):
            return (offer,), state[0] * action, action == 1

    assert Optimum(Offers()).value == pytest.approx(10 * (1 - 0.5**3))


@pytest.mark.parametrize(
    ("name", "least"),
    [("cart-pole-subclass", 500), ("force-cart-pole", 9.99), ("rescaled-pendulum", -15_000),
     ("rescaled-mountain-car", -1100)],
)  # fmt: skip
def test_the_rules_for_the_classics_solve_them(name, least):
    assert TASKS[name].reference_returns.mean() >= least


@pytest.mark.parametrize(
    ("ours", "gym_id", "actions", "reward_factor"),
    [
        (classics.ForceCartPole, "CartPole-v1", [([-10.0], 0), ([10.0], 1)], 0.02),
        (classics.RescaledPendulum, "Pendulum-v1", [([-2000.0], [-2.0]), ([500.0], [0.5])], 100),
        (classics.RescaledMountainCar, "MountainCar-v0", [(0, 0), (2, 2)], 10),
    ],
)
def test_a_rescaled_classic_moves_as_the_original_does(ours, gym_id, actions, reward_factor):
    env, original, random = ours(), gym.make(gym_id).unwrapped, np.random.default_rng(0)
    for seed in range(5):
        env.reset(seed=seed)
        original.reset()
        original.state, terminated = np.array(env.state), False
        while not terminated and env.steps < 40:
            action, original_action = actions[random.integers(2)]
            _, reward, terminated, _, _ = env.step(action)
            _, original_reward, original_terminated, _, _ = original.step(original_action)
            assert (reward, terminated) == (pytest.approx(reward_factor * original_reward), original_terminated)
            assert env.state[1] == pytest.approx(original.state[1])


def test_an_illegal_action_raises():
    env = queues.Admission()
    env.reset(seed=0)
    env.state = (0, 800)
    assert env.action_masks().tolist() == [True, False]
    with pytest.raises(ValueError, match="not allowed"):
        env.step(1)


def test_scores_run_from_random_to_the_reference():
    task = TASKS["inventory"]
    never_orders = task.returns(lambda envs, _: [0] * len(envs)).mean()
    assert never_orders == pytest.approx(-35 * 20 * 60 + (140 + 35) * 20, rel=0.02)  # it sells its first 20 units
    assert task.score(never_orders) < task.score(task.random_returns.mean()) == 0
    assert task.score(task.reference_returns.mean()) == 1
