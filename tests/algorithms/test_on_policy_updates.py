"""Whole updates, against exact gradients and against plain twins of the textbook's rules."""

import copy

import gymnasium as gym
import numpy as np
import pytest
import torch
from scipy.special import softmax

from rlcore.algorithms.genetic.genetic import breed, select
from rlcore.deep.nn.random import Purpose, Random
from tests.deep.tiny import Counter, Fork, Treadmill, learner, learners
from tests.deep.tiny_on_policy import GRADIENTS, TEXTBOOK, finished, rollout, small, table

PREFERENCES = np.array([[0.0, 0.4], [0.3, -0.2]])


class Toll(gym.Wrapper):
    """The fork, where every step pays 0.3 more, so that rewards before an action differ from those after it."""

    def __init__(self):
        super().__init__(Fork())

    def step(self, action):
        observation, reward, *rest = self.env.step(action)
        return observation, reward + 0.3, *rest


def paths(preferences):
    """The probability of each episode of `Toll`, by its undiscounted return."""
    (stop, go), (win, lose) = softmax(preferences, axis=1)
    return {0.8: stop, 1.6: go * win, -0.4: go * lose}


@pytest.mark.parametrize("returns", ["to-go", "episode"])
@pytest.mark.parametrize("baseline", ["none", "mean", "learned"])
def test_reinforces_mean_gradient_is_the_exact_one(returns, baseline):
    def value(preferences):
        return np.dot(list(paths(preferences).values()), [0.8, 0.3 + 0.9 * 1.3, 0.3 - 0.9 * 0.7])

    options = {"returns": returns, "baseline": baseline, "gamma": 0.9, "discount_updates": True, "batch_episodes": 1}
    subject = learner("reinforce", Toll, tuple(range(40)), episodes=1, learning_rate=1.0, **TEXTBOOK, **options)
    for each in learners(subject):
        table(each.policy.actor)[:], each.mean_return[...] = PREFERENCES, 2.5
        if baseline == "learned":
            table(each.policy.critic)[:] = [[1.5], [-4]]
    played = finished(subject).history.rows["reward"][:, 0].round(6)
    moves = dict(zip(played, (table(each.policy.actor) - PREFERENCES for each in learners(subject)), strict=True))
    mean = sum(probability * moves[path] for path, probability in paths(PREFERENCES).items())
    nudges = 1e-5 * np.eye(4).reshape(4, 2, 2)
    exact = [(value(PREFERENCES + nudge) - value(PREFERENCES - nudge)) / 2e-5 for nudge in nudges]
    assert mean.ravel() == pytest.approx(exact, abs=1e-5)


def trail(subject, steps):
    """Advance, and give (state, action, reward, next state, done) for each step of the first seed."""
    for _ in range(steps):
        subject.advance(1)
        state, action, reward, next_state, done = subject.look()["trail"][-5:]
        yield int(state), int(action), reward, int(next_state), done


def test_reinforce_is_the_textbooks_in_the_short_corridor():
    options = {"baseline": "none", "initial_chance": 0.05, "learning_rate": 2**-13, "batch_episodes": 1}
    subject = learner("reinforce", "short-corridor", steps=1500, gamma=1.0, **TEXTBOOK, **options)
    assert subject.agent(0).probabilities(0) == pytest.approx([0.95, 0.05])
    preferences, actions = np.log([0.95, 0.05]), []
    for _, action, _, _, done in trail(subject, 1500):
        actions.append(action)
        if done:
            returns = -np.arange(len(actions), 0, -1)
            preferences, actions = preferences + 2**-13 * returns @ (np.eye(2)[actions] - softmax(preferences)), []
    assert abs(softmax(preferences)[1] - 0.05) > 1e-3
    assert subject.agent(0).probabilities(0) == pytest.approx(softmax(preferences), abs=1e-5)


@pytest.mark.parametrize(("lam", "average"), [(0.0, False), (0.7, False), (0.7, True)])
def test_the_actor_critic_is_the_textbooks(lam, average):
    options = {"lam": lam, "average_reward": average, "average_rate": 0.05, "critic_rate_factor": 2, "gamma": 0.9}
    subject = learner("actor-critic", "jump-grid", steps=130, learning_rate=0.1, **TEXTBOOK, **options)
    preferences, values, mean_reward, gamma = np.zeros((25, 4)), np.zeros(25), 0.0, 1.0 if average else 0.9
    actor_trace, critic_trace = np.zeros((25, 4)), np.zeros(25)
    for state, action, reward, next_state, done in trail(subject, 130):  # past a time limit, which cuts the traces
        error = reward - mean_reward + gamma * values[next_state] - values[state]
        mean_reward += 0.05 * error * average
        actor_trace[state] += np.eye(4)[action] - softmax(preferences[state])
        critic_trace[state] += 1
        preferences, values = preferences + 0.1 * error * actor_trace, values + 0.2 * error * critic_trace
        actor_trace, critic_trace = (gamma * lam * (not done) * trace for trace in (actor_trace, critic_trace))
    assert subject.agent(0).v == pytest.approx(values, abs=1e-4)
    assert subject.agent(0).policy == pytest.approx(softmax(preferences, axis=1), abs=1e-4)
    assert learners(subject)[0].average_reward.item() == pytest.approx(mean_reward, abs=1e-4)


def test_ppo_steps_as_torchs_own_modules_and_adam_do():
    options = {"epochs": 3, "batch_size": 16, "learning_rate": 0.05, "entropy_bonus": 0.1, "clip": 0.1}
    options |= {"activation": "tanh", "max_gradient_norm": 0.3, "optimiser": "adam", "normalise_advantages": True}
    [subject] = learners(small("ppo", "CartPole-v1", steps=32, **options))
    twin = torch.nn.Sequential(torch.nn.Linear(4, 8), torch.nn.Tanh(), torch.nn.Linear(8, 2))
    for layer, (weight, bias) in zip(twin[::2], subject.policy.actor.by_layer(), strict=True):
        layer.load_state_dict({"weight": weight.T, "bias": bias[0]})
    adam, random = torch.optim.Adam(twin.parameters(), 0.05), torch.Generator().manual_seed(0)
    for _ in range(2):
        inputs, following = torch.randn(2, 16, 4, generator=random)
        action, reward = torch.randint(2, [16], generator=random), torch.randn(16, generator=random)
        advantage = subject.update(rollout(obs=inputs, action=action, reward=reward, next_obs=following))["advantage"]
        advantage = (advantage - advantage.mean()) / advantage.std(correction=0)
        old = torch.distributions.Categorical(logits=copy.deepcopy(twin)(inputs).detach())
        for _ in range(3):
            new = torch.distributions.Categorical(logits=twin(inputs))
            ratio = (new.log_prob(action) - old.log_prob(action)).exp()
            objective = torch.min(ratio * advantage, ratio.clamp(0.9, 1.1) * advantage) + 0.1 * new.entropy()
            adam.zero_grad()
            (-objective.mean()).backward()
            torch.nn.utils.clip_grad_norm_(twin.parameters(), 0.3)
            adam.step()
    torch.testing.assert_close(subject.policy.actor(inputs), twin(inputs), atol=1e-3, rtol=0)


@pytest.mark.parametrize("algorithm", GRADIENTS)
def test_values_look_past_a_time_limit_and_are_in_the_environments_units(algorithm):
    rate = {"actor-critic": 0.01, "reinforce": 0.02, "a2c": 0.05}.get(algorithm, 0.1)
    options = {"hidden": (), "gamma": 0.5, "learning_rate": rate, "learning_rate_end": 0.0}
    options |= {"rollout_steps": 2} if algorithm == "a2c" else {}
    subject = small(
        algorithm, lambda: gym.wrappers.TransformReward(Treadmill(), lambda r: 100 * r), steps=500, **options
    )
    agent = finished(subject).agent(0)
    assert [agent.value(0), agent.value(1)] == pytest.approx([100, 200], rel=0.03)


def test_endings_in_a_rollout():
    """Step 2 is cut off, step 4 both terminates and is cut off, and the environment reuses one array."""
    options = {"n_envs": 1, "rollout_steps": 5, "gamma": 0.5, "lam": 1.0, "normalise_observations": False}
    subject = learner("a2c", lambda: Counter({4}, {2, 4}), steps=5, **TEXTBOOK, **options)
    table(learners(subject)[0].policy.critic)[:] = 10  # V(s) = 10 s
    record = finished(subject, watched=True).record()
    assert subject.loops[0].buffer.steps.obs.ravel().tolist() == [0.5, 1, 2.5, 3, 4.5]
    assert record.terms["target"] == pytest.approx([1 + 12 / 2, 2 + 20 / 2, 3 + 4 / 2, 4, 5 + 50 / 2])


@pytest.mark.parametrize("weighs", [True, False])
def test_old_rollouts_are_replayed_and_weighed(weighs):
    options = {"n_envs": 1, "rollout_steps": 4, "replay_rollouts": 2, "importance_weights": weighs, "lam": 0.0}
    subject = learner("a2c", "bandit", steps=20, learning_rate=0.5, normalise_advantages=False, **TEXTBOOK, **options)
    subject.watch({})
    policies, played = [], []
    for _ in range(5):
        policies.append(subject.agent(0).policy[0])
        played += [(action, reward, policies[-1][action]) for _, action, reward, *_ in trail(subject, 4)]
    action, reward, old_probability = map(np.array, zip(*played[-12:], strict=True))
    importance = np.minimum(policies[-1][action] / old_probability, 1) if weighs else 1
    advantage = importance * (reward - subject.record().terms["value"])
    moved = 0.5 * advantage @ (np.eye(10)[action] - policies[-1]) / 12
    assert subject.agent(0).policy[0] == pytest.approx(softmax(np.log(policies[-1]) + moved), abs=1e-5)


def test_trpo_keeps_to_its_limit_and_shows_its_search():
    subject = small("trpo", "three-routes", steps=320, max_kl=0.3, damping=1e-3)
    subject.watch({})
    tries = []
    while not subject.finished:
        before = subject.agent(0).policy
        subject.advance(16)
        after, trust = subject.agent(0).policy, subject.look()["trust"]
        states = subject.loops[0].buffer.steps.obs[:, 0].astype(int)
        kl = (before * np.log(before / after)).sum(axis=1)[states].mean()
        kept = (trust["kl"] <= 0.3) & (trust["gain"] > 0)
        assert np.flatnonzero(kept).tolist() == ([] if trust["accepted"] < 0 else [len(kept) - 1])
        assert kl == pytest.approx(trust["kl"][-1] if kept.any() else 0, abs=1e-4)
        tries.append(len(kept))
    assert min(tries) == 1 < max(tries)


@pytest.mark.parametrize(("rate", "penalty"), [(1e-6, 0.5), (0.3, 2)])
def test_the_penalty_answers_the_divergence(rate, penalty):
    subject = small("ppo-kl", "CartPole-v1", steps=16, target_kl=0.001, initial_penalty=1, learning_rate=rate)
    assert learners(finished(subject))[0].penalty == penalty


def test_a_generation_keeps_its_best_and_mutates_them():
    assert select(torch.tensor([1.0, 5, 3, 5, 0]), 0.6).tolist() == [1, 3, 2]
    assert [len(select(torch.zeros(4), share)) for share in (0.01, 0.99)] == [1, 3]
    parents = torch.tensor([[0.0], [100.0]]).expand(-1, 2000)
    bred = breed(parents, 20, 0.5, Random(0, Purpose.NOISE)).numpy()
    assert np.array_equal(bred[:2], parents)
    assert set(bred[2:].mean(axis=1).round()) == {0, 100}
    assert bred[2:].std(axis=1) == pytest.approx(0.5, rel=0.1)


def test_the_genetic_agent_is_the_best_of_the_last_generation():
    """A quarter of the first generation plays best, so all 60 miss that once in 10⁷ runs."""
    subject = learner(
        "genetic", Toll, episodes=120, population=60, trials=2, hidden=(), gamma=0.5, sample_actions=False
    )
    agent = finished(subject, watched=True).agent(0)
    assert (subject.updates, agent.act(0), agent.act(1)) == ([1], 1, 0)
    assert subject.last_update().lines[0].value == pytest.approx(0.3 + 0.5 * 1.3)
    assert subject.points()["best_score"][0, -1] == pytest.approx(0.3 + 0.5 * 1.3)


def test_an_episode_that_had_to_be_restarted_is_scored_once():
    subject = learner("genetic", Treadmill, steps=99, population=2, trials=1, gamma=1.0)
    subject.advance(2)
    subject.loops[0].envs.restart(0)
    subject.advance(3)
    assert learners(subject)[0].scores.tolist() == [2, 0]
