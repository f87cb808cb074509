"""Returns, advantages, distributions, losses and the natural gradient, against independent calculations."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from rlcore.algorithms.trpo.natural_gradient import conjugate_gradient, fisher_product, natural_step
from rlcore.deep.buffers.returns import discounted_sums
from rlcore.deep.nn.moments import Moments, totals_of
from rlcore.deep.on_policy.advantages import mean_and_std, n_step_advantages, td_errors
from torch import distributions

from rlcore.algorithms.ppo import ppo
from rlcore.deep.nn.distributions import Gaussian, Softmax, sample
from rlcore.deep.on_policy import losses

ENDINGS = st.lists(st.sampled_from(["", "", "", "terminated", "truncated"]), min_size=1, max_size=12)
SHARES = st.sampled_from([0.0, 0.5, 0.9, 1.0])


class Trajectory:
    """Random steps with the given endings, and their returns by the definitions."""

    def __init__(self, endings, seed):
        random = np.random.default_rng(seed)
        self.endings, self.reward = endings, random.normal(size=len(endings))
        self.value, self.next_value = random.normal(size=(2, len(endings)))
        for t, ending in enumerate(endings[:-1]):
            self.next_value[t] = self.next_value[t] if ending else self.value[t + 1]
        self.terminated, self.continues = np.array(endings) == "terminated", np.array(endings) == ""

    def n_step_return(self, t, n, gamma):
        if n == 1 or self.endings[t] or t + 1 == len(self.endings):
            return self.reward[t] + (0 if self.terminated[t] else gamma * self.next_value[t])
        return self.reward[t] + gamma * self.n_step_return(t + 1, n - 1, gamma)

    def lambda_return(self, t, gamma, lam):
        shorter = sum((1 - lam) * lam ** (n - 1) * self.n_step_return(t, n, gamma) for n in range(1, 12))
        return shorter + lam**11 * self.n_step_return(t, 12, gamma)


@given(ENDINGS, SHARES, SHARES, st.integers(1, 14))
def test_advantages_are_returns_less_values_in_each_environment(endings, gamma, lam, n):
    trajectories, times = [Trajectory(endings, 0), Trajectory(endings[::-1], 1)], range(len(endings))
    reward, value, next_value, terminated, continues = (
        np.stack([getattr(trajectory, name) for trajectory in trajectories], axis=1).reshape(1, -1)
        for name in ("reward", "value", "next_value", "terminated", "continues")
    )
    errors = td_errors(reward, value, next_value, terminated, gamma)
    blended = [trajectory.lambda_return(t, gamma, lam) for t in times for trajectory in trajectories]
    assert (value + discounted_sums(errors, continues, gamma * lam, 2))[0] == pytest.approx(blended)
    windows = [trajectory.n_step_return(t, n, gamma) for t in times for trajectory in trajectories]
    assert (value + n_step_advantages(errors, continues, gamma, n, 2))[0] == pytest.approx(windows)


def test_returns_by_hand():
    rewards, continues = np.array([[1.0, 2, 4, 8, 16]]), np.array([[1, 1, 0, 1, 0]])
    assert discounted_sums(rewards, continues, 0.5).tolist() == [[3, 4, 4, 16, 16]]


def test_advantages_are_normalised_by_seed_without_the_padding():
    advantages, real = np.array([[1.0, 5, 99], [7, 99, 99]]), np.array([[1, 1, 0], [1, 0, 0]], bool)
    centre, std = mean_and_std(advantages, real, np.array([[1.0], [3.0]]))
    assert (centre.ravel().tolist(), std.ravel()) == ([3, 0], pytest.approx([2, 3]))


def softmax_case(numbers):
    return numbers.log_softmax(-1), distributions.Categorical(logits=numbers)


def gaussian_case(numbers):
    return numbers, distributions.Independent(distributions.Normal(numbers[:, :2], numbers[:, 2:].exp()), 1)


@pytest.mark.parametrize(
    ("ours", "case", "action"),
    [(Softmax, softmax_case, [[3], [0], [1]]), (Gaussian, gaussian_case, [[3.0, -1], [0, 0.5], [-2, 1]])],
)
def test_distributions_agree_with_torch(ours, case, action):
    (old, true_old), (new, true_new) = map(case, torch.from_numpy(np.random.default_rng(0).normal(size=(2, 3, 4))))
    action = torch.tensor(action)
    torch.testing.assert_close(ours.log_prob(old, action)[:, 0], true_old.log_prob(action.squeeze(-1)))
    torch.testing.assert_close(ours.entropy(old)[:, 0], true_old.entropy())
    torch.testing.assert_close(ours.kl(old, new)[:, 0], distributions.kl_divergence(true_old, true_new))


def test_samples_follow_their_distributions():
    random = np.random.default_rng(0)
    chosen = sample(Softmax, np.tile(np.log([0.7, 0.2, 0.1]), (20_000, 1)), random)
    assert np.bincount(chosen) / 20_000 == pytest.approx([0.7, 0.2, 0.1], abs=0.01)
    drawn = sample(Gaussian, np.tile([1, -2, np.log(0.5), np.log(2)], (20_000, 1)), random)
    assert [*drawn.mean(0), *drawn.std(0), np.corrcoef(drawn.T)[0, 1]] == pytest.approx([1, -2, 0.5, 2, 0], abs=0.04)


def test_clipping_stops_only_the_pushes_that_went_far_enough():
    ratio = torch.tensor([1.5, 0.5, 1.1, 1.5, 0.5], requires_grad=True)
    loss = ppo.clipped_loss(ratio, torch.tensor([2.0, 2, 2, -2, -2]), 0.2)
    assert loss.tolist() == pytest.approx([-2.4, -1, -2.2, 3, 1.6])
    assert torch.autograd.grad(loss.sum(), ratio)[0].tolist() == [0, -2, -2, 2, 0]


def test_the_other_losses_by_hand():
    half, quarter, two, three = torch.tensor([0.5, 0.25, 2, 3])
    assert losses.policy_gradient_loss(-half, three) == 1.5
    assert losses.probability_ratio(half.log(), quarter.log()).item() == pytest.approx(2)
    assert losses.surrogate_loss(two, three) == -6
    assert ppo.penalised_loss(two, three, quarter, two) == -5.5
    assert losses.critic_loss(half, half + three) == 4.5
    assert [ppo.adapted_penalty(1, kl, 0.01) for kl in (0.006, 0.007, 0.014, 0.016)] == [0.5, 1, 1, 2]


def test_the_fisher_product_is_that_of_the_expected_outer_product_of_scores():
    random = np.random.default_rng(0)
    states, vector = random.normal(size=(5, 2)), random.normal(size=(1, 6))
    parameters = torch.tensor(random.normal(size=(1, 6)), requires_grad=True)
    outputs = (torch.tensor(states) @ parameters.view(2, 3)).log_softmax(-1)
    fisher = 0.1 * np.eye(6)
    for state, chances in zip(states, outputs.detach().exp().numpy(), strict=True):
        for action, probability in enumerate(chances):
            score = np.outer(state, np.eye(3)[action] - chances).ravel()
            fisher += probability * np.outer(score, score) / len(states)
    product = fisher_product(Softmax.kl(outputs.detach(), outputs).mean(), parameters, damping=0.1)
    assert product(torch.tensor(vector)).numpy() == pytest.approx(vector @ fisher)

    step = natural_step(torch.tensor(vector), product, max_kl=torch.tensor(0.02), cg_steps=10).numpy()[0]
    natural = np.linalg.solve(fisher, vector[0])
    assert step == pytest.approx(natural * np.sqrt(0.04 / (natural @ vector[0])), rel=1e-4)


def test_conjugate_gradient_solves_each_seed_apart_and_survives_a_zero_gradient():
    diagonals, targets = torch.tensor([[1.0, 2, 4], [5, 5, 5], [1, 1, 1]]), torch.tensor([[4.0] * 3, [5] * 3, [0] * 3])
    torch.testing.assert_close(conjugate_gradient(lambda v: diagonals * v, targets, 20), targets / diagonals)
    assert natural_step(targets, lambda v: diagonals * v, torch.tensor(0.01), 20)[2].tolist() == [0, 0, 0]


def test_moments_are_each_seeds_own():
    samples = np.random.default_rng(0).normal([1e4, 0, 7], [1, 1e-5, 0], (2, 10, 3))
    moments = Moments.empty(3, 3)
    moments.add([0, 2], totals_of(samples[:, :4], np.ones((2, 4), bool)))
    moments.add([2], totals_of(samples[1:, 4:], np.arange(6)[None] < 5))
    for seed, seen in {0: samples[0, :4], 2: samples[1, :9]}.items():
        assert moments.mean[seed, 0] == pytest.approx(seen.mean(0))
        assert moments.std[seed, 0] == pytest.approx([*seen.std(0)[:2], 1], rel=1e-5)
        assert moments.rms[seed, 0] == pytest.approx(np.sqrt((seen**2).mean(0)))
    assert (moments.mean[1].tolist(), moments.std[1].tolist()) == ([[0, 0, 0]], [[1, 1, 1]])
