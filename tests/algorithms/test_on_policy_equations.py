"""Returns, advantages, distributions, losses and the natural gradient, against independent calculations."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import distributions

from rlcore.algorithms.a2c.a2c import importance_weights, n_step_advantages
from rlcore.algorithms.ppo.ppo import clipped_loss
from rlcore.algorithms.ppo.ppo_kl import adapted_penalty, penalised_loss
from rlcore.algorithms.trpo.trpo import conjugate_gradient, fisher_product, line_search, natural_step
from rlcore.deep.nn.distributions import Gaussian, Softmax
from rlcore.deep.nn.heads import Table
from rlcore.deep.nn.inputs import add_samples, root_mean_square, standardise_by
from rlcore.deep.nn.networks import LearnedNumber, Network
from rlcore.deep.nn.random import Purpose, Random
from rlcore.deep.on_policy.equations import critic_loss, discounted_sums, mean_and_std, minibatches, td_errors
from tests.deep.tiny_on_policy import rollout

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
        torch.tensor(np.stack([getattr(trajectory, name) for trajectory in trajectories], axis=1).ravel()).float()
        for name in ("reward", "value", "next_value", "terminated", "continues")
    )
    errors = td_errors(rollout(reward=reward, terminated=terminated), value, next_value, gamma)
    blended = [trajectory.lambda_return(t, gamma, lam) for t in times for trajectory in trajectories]
    assert (value + discounted_sums(errors, gamma * lam * continues, 2)).tolist() == pytest.approx(blended, abs=1e-5)
    windows = [trajectory.n_step_return(t, n, gamma) for t in times for trajectory in trajectories]
    assert (value + n_step_advantages(errors, gamma * continues, n, 2)).tolist() == pytest.approx(windows, abs=1e-5)


def test_returns_by_hand():
    rewards, continues = torch.tensor([[1.0, 2, 4, 8, 16], [1, 1, 0, 1, 0]])
    assert discounted_sums(rewards, 0.5 * continues).tolist() == [3, 4, 4, 16, 16]


def test_advantages_are_normalised_if_asked_and_if_there_are_several():
    assert mean_and_std(torch.tensor([1.0, 5]), True) == (3, pytest.approx(2, abs=1e-5))
    assert mean_and_std(torch.tensor([1.0, 5]), False) == mean_and_std(torch.tensor([7.0]), True) == (0, 1)


@pytest.mark.parametrize(("size", "sizes"), [(4, [4, 4, 2]), (5, [5, 5]), (10, [10]), (99, [10])])
def test_an_epoch_takes_every_row_once(size, sizes):
    batches = [torch.arange(10)[rows] for rows in minibatches(10, size, 2, Random(0, Purpose.SHUFFLING))]
    epochs = torch.cat(batches).view(2, 10)
    assert [len(each) for each in batches] == 2 * sizes
    assert epochs.sort().values.tolist() == [list(range(10))] * 2
    assert epochs[0].equal(epochs[1]) == (size >= 10)


def test_every_order_is_equally_likely():
    random = Random(0, Purpose.SHUFFLING)
    counts = np.unique([random.permutation(3).tolist() for _ in range(3000)], axis=0, return_counts=True)[1]
    assert counts.tolist() == pytest.approx([500] * 6, abs=80)  # four standard deviations


def softmax_case(numbers):
    return numbers.log_softmax(-1), distributions.Categorical(logits=numbers)


def gaussian_case(numbers):
    return numbers, distributions.Independent(distributions.Normal(numbers[:, :2], numbers[:, 2:].exp()), 1)


@pytest.mark.parametrize(
    ("ours", "case", "action"),
    [(Softmax, softmax_case, [3, 0, 1]), (Gaussian, gaussian_case, [[3.0, -1], [0, 0.5], [-2, 1]])],
)
def test_distributions_agree_with_torch(ours, case, action):
    (old, true_old), (new, true_new) = map(case, torch.from_numpy(np.random.default_rng(0).normal(size=(2, 3, 4))))
    action = torch.tensor(action)
    torch.testing.assert_close(ours(old).log_prob(action), true_old.log_prob(action))
    torch.testing.assert_close(ours(old).entropy(), true_old.entropy())
    torch.testing.assert_close(ours(old).kl(ours(new)), distributions.kl_divergence(true_old, true_new))


def test_samples_follow_their_distributions():
    random = Random(0, Purpose.ACTIONS)
    chosen = Softmax(torch.tensor([0.7, 0.2, 0.1]).log().expand(20_000, -1)).sample(random)
    assert np.bincount(chosen) / 20_000 == pytest.approx([0.7, 0.2, 0.1], abs=0.01)
    drawn = Gaussian(torch.tensor([1, -2, np.log(0.5), np.log(2)]).expand(20_000, -1)).sample(random).numpy()
    assert [*drawn.mean(0), *drawn.std(0), np.corrcoef(drawn.T)[0, 1]] == pytest.approx([1, -2, 0.5, 2, 0], abs=0.04)


def test_clipping_stops_only_the_pushes_that_went_far_enough():
    ratio = torch.tensor([1.5, 0.5, 1.1, 1.5, 0.5], requires_grad=True)
    loss = clipped_loss(ratio, torch.tensor([2.0, 2, 2, -2, -2]), 0.2)
    assert loss.tolist() == pytest.approx([-2.4, -1, -2.2, 3, 1.6])
    assert torch.autograd.grad(loss.sum(), ratio)[0].tolist() == [0, -2, -2, 2, 0]


def test_the_other_losses_by_hand():
    half, quarter, two, three = torch.tensor([0.5, 0.25, 2, 3])
    assert importance_weights(torch.stack([quarter, two]).log(), half.log()).tolist() == pytest.approx([0.5, 1])
    assert penalised_loss(two, three, quarter, two) == -5.5
    assert critic_loss(half, half + three) == 4.5
    assert adapted_penalty(1, torch.tensor([0.006, 0.007, 0.014, 0.016]), 0.01).tolist() == [0.5, 1, 1, 2]


def test_the_fisher_product_is_that_of_the_expected_outer_product_of_scores():
    random = np.random.default_rng(0)
    states, vector = random.normal(size=(5, 2)), random.normal(size=6)
    actor = Network([Table(2, 3)], torch.tensor(random.normal(size=6)))
    outputs = (torch.tensor(states) @ actor.arrays[0]).log_softmax(-1)
    fisher = 0.1 * np.eye(6)
    for state, chances in zip(states, outputs.detach().exp().numpy(), strict=True):
        for action, probability in enumerate(chances):
            score = np.outer(state, np.eye(3)[action] - chances).ravel()
            fisher += probability * np.outer(score, score) / len(states)
    product = fisher_product(Softmax(outputs.detach()).kl(Softmax(outputs)).mean(), actor, damping=0.1)
    assert product(torch.tensor(vector)).numpy() == pytest.approx(vector @ fisher)

    step = natural_step(torch.tensor(vector), product, max_kl=torch.tensor(0.02), cg_steps=10).numpy()
    natural = np.linalg.solve(fisher, vector)
    assert step == pytest.approx(natural * np.sqrt(0.04 / (natural @ vector)), rel=1e-4)


@pytest.mark.parametrize(("diagonal", "target"), [([1.0, 2, 4], 4.0), ([5.0, 5, 5], 5.0), ([1.0, 1, 1], 0.0)])
def test_conjugate_gradient_solves_and_survives_a_zero_gradient(diagonal, target):
    diagonal, target = torch.tensor(diagonal), torch.full([3], target)
    torch.testing.assert_close(conjugate_gradient(diagonal.mul, target, 20), target / diagonal)
    assert natural_step(0 * target, diagonal.mul, torch.tensor(0.01), 20).tolist() == [0, 0, 0]


@pytest.mark.parametrize(("max_kl", "best", "end"), [(9, 9, 2), (0.5, 9, 1.64), (9, 1.3, 1.512), (9, 0, 1), (0, 9, 1)])
def test_the_line_search_takes_the_longest_step_that_gains_within_the_limit(max_kl, best, end):
    """From 1, a step of 1 shrinks to 0.8, 0.64, 0.512 …"""
    x = LearnedNumber(1.0, torch.device("cpu"))

    def kl_and_gain():
        return torch.stack([(x.value - 1) ** 2, (1 - best) ** 2 - (x.value - best) ** 2])

    assert line_search(x, torch.ones(1), kl_and_gain, max_kl)[0].tolist() == pytest.approx([1, 2 * best - 3])
    assert x.value.item() == pytest.approx(end)


def test_running_statistics_are_those_of_all_samples_so_far():
    samples = np.random.default_rng(0).normal([1e4, 0, 7], [1, 1e-5, 0], (10, 3))
    totals, (centre, scale) = np.zeros((3, 3)), np.zeros((2, 3))
    standardise_by(totals, centre, scale)
    assert (centre.tolist(), scale.tolist(), root_mean_square(totals)) == ([0, 0, 0], [1, 1, 1], 1)
    add_samples(totals, samples, 4, 3)
    add_samples(totals, samples[4:], 5, 3)
    standardise_by(totals, centre, scale)
    assert centre == pytest.approx(samples[:9].mean(0))
    assert 1 / scale == pytest.approx([*samples[:9].std(0)[:2], 1], rel=1e-5)
    assert root_mean_square(totals) == pytest.approx(np.sqrt((samples[:9, 0] ** 2).mean()))
