"""Targets, losses, layers and the optimiser, against values worked out by hand and against torch's own."""

import math

import numpy as np
import pytest
import torch
from rlcore.deep.loop.exploration import EpsilonGreedy, action_probabilities
from rlcore.deep.streams import Purpose, Streams
from torch import nn

from rlcore.algorithms.dqn import losses
from rlcore.deep.buffers.replay_buffer import Batch
from rlcore.deep.loop.evaluation import Episode
from rlcore.deep.nn.layers import layers_for
from rlcore.deep.nn.networks import Network, count_parameters
from rlcore.deep.nn.optimiser import Adam
from tests.deep.tiny import Fork, learner


def row(*values):
    return torch.tensor([[values]], dtype=torch.float32)


def network(*arguments, seeds=(0, 1), **options):
    return Network.initial(layers_for(*arguments, **options), Streams(seeds, Purpose.WEIGHTS), torch.device("cpu"))


def test_targets():
    assert losses.q_target(row(1), row(0.5), row(2, 8)).item() == 5
    assert losses.q_target(row(1), row(0), row(2, 8)).item() == 1
    assert losses.double_q_target(row(1), row(0.5), next_q_online=row(9, 3), next_q=row(2, 8)).item() == 2


def test_losses():
    assert losses.value_loss(row(0, 0), row(0.5, -3), "mse").tolist() == [[[0.25, 9]]]
    assert losses.value_loss(row(0, 0), row(0.5, -3), "huber").tolist() == [[[0.125, 2.5]]]
    assert losses.categorical_loss(row(0.25, 0.25, 0.5).log(), row(0.5, 0.5, 0)).item() == pytest.approx(math.log(2))


def test_dueling_advantages_average_to_zero():
    assert losses.dueling_sum(row(10), row(1, 2, 6)).tolist() == [[[8, 9, 13]]]


@pytest.mark.parametrize(
    ("reward", "discount", "expected"),
    [
        (0, 1, [0.2, 0.3, 0.5]),  # each lands exactly on an atom
        (1, 1, [0, 0.2, 0.8]),  # the last is clamped
        (0.25, 0.5, [0.05, 0.5, 0.45]),  # to −0.25, 0.25 and 0.75
        (0.25, 0, [0, 0.75, 0.25]),
        (-9, 1, [1, 0, 0]),
        (9, 0, [0, 0, 1]),
    ],
)
def test_categorical_target_keeps_its_mass(reward, discount, expected):
    target = losses.categorical_target(row(reward), row(discount), row(0.2, 0.3, 0.5), row(-1, 0, 1))
    assert target.flatten().tolist() == pytest.approx(expected)


def hand_set(online, target, **settings):
    """A linear learner whose outputs are these tables, and its loss terms for (s 0, a 1, r 1, γ 0.5, s′ 1)."""
    subject = learner("dqn", Fork, steps=10, hidden=(), **settings)
    for values, table in ((subject.policy, online), (subject.target, target)):
        weight, bias = values.network.views[0]
        weight[0], bias[0] = torch.tensor(table), 0
    column = np.ones((1, 1, 1), np.float32)
    return subject.compute_gradient(Batch(np.array([[[0]], [[1]]]), column.astype(np.int64), column, column / 2), [0])


@pytest.mark.parametrize(
    ("settings", "target"), [({}, 5), ({"double": True}, 2), ({"double": True, "target_network": False}, 2 + 3)]
)
def test_each_network_has_its_own_job(settings, target):
    terms = hand_set([[0, 4], [9, 3]], [[0, 4], [2, 8]], **settings)
    assert (terms.predicted.item(), terms.target.item(), terms.loss.item()) == (4, target, (target - 4) ** 2)


@pytest.mark.parametrize(("double", "target"), [(False, [0.125, 0.875]), (True, [0.375, 0.625])])
def test_categorical_learner_evaluates_the_selected_action(double, target):
    """The atoms 0 and 2 move to 1 and 2, so half of the lower one's probability stays on it."""
    online, target_table = np.log([[[0.5, 0.5, 0.2, 0.8], [0.1, 0.9, 0.5, 0.5]], [[0.5] * 4, [0.75, 0.25, 0.25, 0.75]]])
    terms = hand_set(online, target_table, categorical=True, atoms=2, v_min=0, v_max=2, double=double)
    assert terms.target.flatten().tolist() == pytest.approx(target)
    assert terms.loss.item() == pytest.approx(target @ np.log(np.divide(target, [0.2, 0.8])), abs=1e-6)


@pytest.mark.parametrize("limit", [None, 0.3])
def test_updates_match_a_torch_module_and_optimiser_for_each_seed(limit):
    ours = network((3,), [5, 2])
    optimiser, twins = Adam(ours.flat, ours.gradient, 4, limit), []
    for seed in range(2):
        twin = nn.Sequential(nn.Linear(3, 5), nn.ReLU(), nn.Linear(5, 2))
        for linear, (weight, bias) in zip(twin[::2], ours.views, strict=True):
            linear.weight.data, linear.bias.data = weight[seed].T.clone(), bias[seed, 0].clone()
        twins.append((twin, torch.optim.Adam(twin.parameters())))

    random = torch.Generator().manual_seed(0)
    for rates in [{0: 0.1, 1: 0.1}] * 3 + [{1: 0.05}] * 2 + [{0: 0.1, 1: 0.1}, {0: 0.01, 1: 0.1}]:
        x = torch.randn(2, 4, 3, generator=random) * torch.tensor([1, 10]).view(2, 1, 1)
        losses = ours(x, tracked=True).square()
        ours.differentiate(losses, torch.ones_like(losses))
        optimiser.step(rates)
        for seed, rate in rates.items():
            twin, adam = twins[seed]
            adam.zero_grad()
            twin(x[seed]).square().sum(1).mean().backward()
            nn.utils.clip_grad_norm_(twin.parameters(), limit or math.inf)
            adam.param_groups[0]["lr"] = rate
            adam.step()
    for seed, (twin, _) in enumerate(twins):
        torch.testing.assert_close(ours(x)[seed], twin(x[seed]), atol=1e-4, rtol=1e-4)


def test_a_state_number_acts_as_its_one_hot_vector():
    by_number = network((4,), [3, 2], one_hot=True)
    by_vector, states = Network(layers_for((4,), [3, 2]), by_number.flat), torch.tensor([[0, 3], [2, 2]])
    torch.testing.assert_close(by_number(states), by_vector(torch.eye(4)[states]))


def test_screens_get_the_network_of_the_atari_paper():
    assert count_parameters(layers_for((4, 84, 84), [512, 6])) == 8224 + 32_832 + 36_928 + 1_606_144 + 3078


def test_noise_is_factorised_and_has_the_stated_size():
    noisy, streams = network((4,), [3], seeds=(0,), noise_scale=0.5), Streams((0,), Purpose.NOISE)
    x = torch.cat([torch.eye(4), torch.zeros(1, 4)])[None]
    shifts = torch.cat([noisy(x, noisy.draw_noise(streams, [0])) - noisy(x) for _ in range(2000)])
    on_weights = shifts[:, :4] - shifts[:, 4:]
    assert torch.linalg.matrix_rank(on_weights[0], atol=1e-5) == 1
    # σ = 0.5 / √4, and each of the two factors has a mean square of E|z| = √(2 / π).
    assert on_weights.square().mean() == pytest.approx(0.25**2 * 2 / math.pi, rel=0.07)


@pytest.mark.parametrize("hold", [1, 6])
def test_epsilon_is_the_share_of_random_actions_and_ties_are_shared(hold):
    q, chooser, expected = [1.0, 0.0, 1.0, -math.inf], EpsilonGreedy(0, hold), [0.45, 0.1, 0.45, 0]
    chosen = [chooser.choose(q, 0.3) for _ in range(60_000)]
    assert np.bincount(chosen, minlength=4) / len(chosen) == pytest.approx(expected, abs=0.012)
    assert action_probabilities(np.array(q), 0.3) == pytest.approx(expected)


def test_held_actions_last_as_long_as_asked():
    chooser = EpsilonGreedy(0, hold=6)
    chosen = [chooser.choose([0.0, 0.0], 1.0) for _ in range(30_000)]
    assert np.diff(chosen).astype(bool).mean() == pytest.approx(1 / 2 / 6, rel=0.06)


def test_obtained_return_of_an_episode_that_ends():
    assert Episode([1, 2], [5, 3, 99], arrived=True).predicted_and_obtained(0.5) == (4, 2)


def test_obtained_return_leaves_out_the_states_near_a_time_limit():
    """Only the first state is three steps from the cut, where the final guess of 8 weighs an eighth."""
    assert Episode([1, 1, 1], [7, 0, 0, 8]).predicted_and_obtained(0.5) == (7, 1.75 + 1)
    assert np.isnan(Episode([1, 1, 1], [7, 0, 0, 8]).predicted_and_obtained(1.0)).all()
