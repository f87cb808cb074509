"""Targets, losses, layers and the optimiser, against values worked out by hand and against torch's own."""

import math

import numpy as np
import pytest
import torch
from torch import nn

from rlcore.algorithms.dqn.dqn import categorical_loss, categorical_target, value_loss
from rlcore.algorithms.dqn.q_network import dueling_sum
from rlcore.deep.learner import Batch
from rlcore.deep.loop import evaluation
from rlcore.deep.nn.exploration import EpsilonGreedy
from rlcore.deep.nn.layers import layers_for
from rlcore.deep.nn.networks import Network, count_parameters
from rlcore.deep.nn.optimiser import Adam
from rlcore.deep.nn.random import Purpose, Random
from rlcore.deep.probabilities import action_probabilities
from tests.deep.native.replaying import compiled
from tests.deep.tiny import Fork, learner, learners


def row(*values):
    return torch.tensor([values], dtype=torch.float32)


def network(*arguments, **options):
    return Network.initial(layers_for(*arguments, **options), np.random.default_rng(0), torch.device("cpu"))


def test_losses():
    assert value_loss(row(0, 0), row(0.5, -3), "mse").tolist() == [[0.25, 9]]
    assert value_loss(row(0, 0), row(0.5, -3), "huber").tolist() == [[0.125, 2.5]]
    assert categorical_loss(row(0.25, 0.25, 0.5).log(), row(0.5, 0.5, 0)).item() == pytest.approx(math.log(2))


def test_dueling_advantages_average_to_zero():
    assert dueling_sum(row(10), row(1, 2, 6)).tolist() == [[8, 9, 13]]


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
    target = categorical_target(*row(reward), *row(discount), row(0.2, 0.3, 0.5), *row(-1, 0, 1))
    assert target.flatten().tolist() == pytest.approx(expected)


def hand_set(online, target, discount=0.5, **settings):
    """The terms of an update on (s 0, a 1, r 1, s′ 1), by a linear learner whose outputs are these tables."""
    plain = dict.fromkeys(["double", "dueling", "noisy", "categorical"], False) | {"loss": "mse"}
    [subject] = learners(learner("dqn", Fork, steps=10, hidden=(), **plain | settings))
    for network, table in ((subject.online, online), (subject.target, target)):
        weight, bias = network.split(network.weights)
        weight[:], bias[:] = torch.tensor(table), 0
    zero, one = torch.tensor([[0], [1]])
    return subject.update(Batch(zero, one, one.float(), discount * one.float(), one, one.float()))


@pytest.mark.parametrize(
    ("settings", "target"),
    [({}, 5), ({"discount": 0}, 1), ({"double": True}, 2), ({"double": True, "target_network": False}, 2 + 3)],
)
def test_each_network_has_its_own_job(settings, target):
    terms = hand_set([[0, 4], [9, 3]], [[0, 4], [2, 8]], **settings)
    assert [terms[name].item() for name in ("output", "target", "loss")] == [4, target, (target - 4) ** 2]


@pytest.mark.parametrize(("double", "target"), [(False, [0.125, 0.875]), (True, [0.375, 0.625])])
def test_categorical_learner_evaluates_the_selected_action(double, target):
    """The atoms 0 and 2 move to 1 and 2, so half of the lower one's probability stays on it."""
    online, target_table = np.log([[[0.5, 0.5, 0.2, 0.8], [0.1, 0.9, 0.5, 0.5]], [[0.5] * 4, [0.75, 0.25, 0.25, 0.75]]])
    terms = hand_set(online, target_table, categorical=True, atoms=2, v_min=0, v_max=2, double=double)
    assert terms["target"].flatten().tolist() == pytest.approx(target)
    assert terms["loss"].item() == pytest.approx(target @ np.log(np.divide(target, [0.2, 0.8])), abs=1e-6)


@pytest.mark.parametrize("limit", [None, 0.3])
@pytest.mark.parametrize("size", [1, 10])
def test_updates_match_a_torch_module_and_optimiser(limit, size):
    ours, rate = network((3,), [5, 2]), torch.zeros(())
    optimiser, twin = Adam(ours, rate, limit), nn.Sequential(nn.Linear(3, 5), nn.ReLU(), nn.Linear(5, 2))
    for linear, (weight, bias) in zip(twin[::2], ours.by_layer(), strict=True):
        linear.load_state_dict({"weight": weight.T, "bias": bias[0]})
    adam, random = torch.optim.Adam(twin.parameters()), torch.Generator().manual_seed(0)
    for adam.param_groups[0]["lr"] in [0.1] * 3 + [0.05] * 2 + [0.1, 0.01]:
        x = size * torch.randn(4, 3, generator=random)
        rate.fill_(adam.param_groups[0]["lr"])
        optimiser.minimise(ours(x).square().sum(1).mean())
        adam.zero_grad()
        twin(x).square().sum(1).mean().backward()
        nn.utils.clip_grad_norm_(twin.parameters(), limit or math.inf)
        adam.step()
    torch.testing.assert_close(ours(x), twin(x), atol=1e-4, rtol=1e-4)


def test_a_state_number_acts_as_its_one_hot_vector():
    by_number = network((4,), [3, 2], one_hot=True)
    by_vector, states = Network(layers_for((4,), [3, 2]), by_number.weights), torch.tensor([0, 3, 2, 2])
    torch.testing.assert_close(by_number(states), by_vector(torch.eye(4)[states]))


def test_screens_get_the_network_of_the_atari_paper():
    assert count_parameters(layers_for((4, 84, 84), [512, 6])) == 8224 + 32_832 + 36_928 + 1_606_144 + 3078


def test_noise_is_factorised_and_has_the_stated_size():
    noisy, random = network((4,), [3], noise_scale=0.5), Random(0, Purpose.NOISE)
    x = torch.cat([torch.eye(4), torch.zeros(1, 4)])
    with torch.no_grad():
        shifts = torch.stack([noisy(x, random) for _ in range(2000)]) - noisy(x)
    on_weights = shifts[:, :4] - shifts[:, 4:]
    assert torch.linalg.matrix_rank(on_weights[0], atol=1e-5) == 1
    # σ = 0.5 / √4, and each of the two factors has a mean square of E|z| = √(2 / π).
    assert on_weights.square().mean() == pytest.approx(0.25**2 * 2 / math.pi, rel=0.07)


def choices(q, epsilon, hold, count):
    def choose(chooser, values, action):
        action.copy_(chooser(values, epsilon))

    action = np.zeros(1, np.float32)
    run, _ = compiled(choose, EpsilonGreedy(0, hold), np.float32([q]), action)
    return [run() or int(action[0]) for _ in range(count)]


@pytest.mark.parametrize("hold", [1, 6])
def test_epsilon_is_the_share_of_random_actions_and_ties_are_shared(hold):
    q, expected = [1.0, 0.0, 1.0, -math.inf], [0.45, 0.1, 0.45, 0]
    chosen = choices(q, 0.3, hold, 60_000)
    assert np.bincount(chosen, minlength=4) / len(chosen) == pytest.approx(expected, abs=0.012)
    assert action_probabilities(np.array(q), 0.3) == pytest.approx(expected)


def test_held_actions_last_as_long_as_asked():
    chosen = choices([0.0, 0.0], 1.0, hold=6, count=30_000)
    assert np.diff(chosen).astype(bool).mean() == pytest.approx(1 / 2 / 6, rel=0.06)


def predicted_and_obtained(rewards, values, gamma, arrived=False):
    state, log = {"gamma": gamma, "clips_rewards": False}, np.array([values, [*rewards, 0]], float).T[:, None]
    ending = evaluation._ARRIVED if arrived else evaluation._CUT_OFF
    evaluation.summarise(state, [{"length": len(rewards), "total": sum(rewards)}], [ending], log)
    return state["predicted_value"], state["obtained_value"]


def test_obtained_return_of_an_episode_that_ends():
    assert predicted_and_obtained([1, 2], [5, 3, 99], 0.5, arrived=True) == (4, 2)


def test_obtained_return_leaves_out_the_states_near_a_time_limit():
    """Only the first state is three steps from the cut, where the final guess of 8 weighs an eighth."""
    assert predicted_and_obtained([1, 1, 1], [7, 0, 0, 8], 0.5) == (7, 1.75 + 1)
    assert np.isnan(predicted_and_obtained([1, 1, 1], [7, 0, 0, 8], 1.0)).all()
