"""Targets, losses and gradients against values worked out by hand, and against torch's own modules."""

import math
import re

import gymnasium as gym
import numpy as np
import pytest
import torch
from torch import distributions, nn, tensor

from rlcore.algorithms.sac.actor import squashed_log_prob
from rlcore.algorithms.sac.sac import soft_actor_loss, soft_value
from rlcore.algorithms.td3.td3 import min_q, smoothed_action
from rlcore.deep.buffers.replay_buffer import Transitions
from rlcore.deep.off_policy.critics import critic_loss, td_target
from tests.deep.tiny import Counter
from tests.deep.tiny_off_policy import ALGORITHMS, HIGH, LOW, Target, finished, learner


def test_targets_and_losses_by_hand():
    reward, discount, twins = tensor([[1.0], [2.0]]), tensor([[0.5], [0.0]]), tensor([[6.0, 4.0], [7.0, 9.0]])
    alpha, log_prob = tensor(0.25), tensor([[-2.0], [4.0]])
    assert td_target(reward, discount, twins[:, :1]).tolist() == [[4], [2]]
    assert td_target(reward, discount, min_q(twins)).tolist() == [[3], [2]]
    assert td_target(reward, discount, soft_value(min_q(twins), alpha, log_prob)).tolist() == [[3.25], [2]]
    assert critic_loss(twins, reward).tolist() == [[25, 9], [25, 49]]
    assert soft_actor_loss(twins, alpha, log_prob).tolist() == [[-4.5], [-6]]
    smoothed = smoothed_action(tensor([0.0, 0.0, 0.75]), tensor([1.0, -9.0, 9.0]), 0.25, 0.5)
    assert smoothed.tolist() == [0.25, -0.5, 1]


def test_the_squashed_log_density_is_torchs_and_stays_exact_where_tanh_rounds_to_one():
    mean, log_std, normal = torch.randn(3, 50, 2, generator=torch.Generator().manual_seed(0), dtype=torch.float64) / 2
    raw = mean + log_std.exp() * normal
    theirs = distributions.TransformedDistribution(
        distributions.Normal(mean, log_std.exp()), distributions.TanhTransform()
    )
    ours = squashed_log_prob(raw, normal, log_std)
    torch.testing.assert_close(ours[:, 0], theirs.log_prob(raw.tanh()).sum(1))
    far = squashed_log_prob(tensor([[30.0], [-30.0]]), torch.zeros(2, 1), torch.zeros(2, 1))
    assert far[:, 0].tolist() == pytest.approx([60 - math.log(4 * math.sqrt(2 * math.pi))] * 2)


def as_modules(network, row):
    """One row of a network with a hidden layer, as plain torch."""
    layers = []
    for (weight, bias), sizes in zip(network.views, network.layers, strict=True):
        layers.append(layer := nn.Linear(sizes.inputs, sizes.outputs))
        layer.weight.data, layer.bias.data = weight[row].view(sizes.inputs, -1).T.clone(), bias[row, 0].clone()
    return nn.Sequential(layers[0], nn.ReLU(), layers[1])


def numbers(*modules):
    return torch.cat([each.detach().flatten() for module in modules for each in module.parameters()])


@pytest.mark.parametrize("algorithm", ["ddpg", "td3", "sac"])
def test_whole_updates_match_the_paper_written_in_plain_torch(algorithm):
    rates = {"learning_rate": 0.01, "actor_rate": 1.0, "tau": 0.25, "gamma": 0.9}
    subject = learner(algorithm, "Pendulum-v1", (4, 5), steps=99, learning_starts=90, **rates)
    subject.advance(30)
    twins, soft = subject.critic.twins, algorithm == "sac"
    actor, target_actor = (as_modules(subject.policy.network, 1) for _ in range(2))
    critics, targets = ([as_modules(subject.critic, twins + twin) for twin in range(twins)] for _ in range(2))
    log_alpha = tensor(math.log(0.2), requires_grad=True)
    groups = nn.ModuleList(critics).parameters(), actor.parameters(), [log_alpha]
    for_critics, for_actor, for_alpha = (torch.optim.Adam(group, lr=0.01) for group in groups)

    slots, normal = np.tile(np.arange(8) * 3, (2, 1)), torch.linspace(-3, 3, 8)[:, None]
    subject._sample, subject._normal = lambda due: slots, lambda streams, seeds: normal.expand(2, -1, -1)
    batch = subject.replay.batch(slots, 1, 0.9)
    obs, next_obs = tensor(subject.interface.encoder.inputs(batch.observations)[:, 1])
    action, reward = tensor(batch.action[1]), tensor(batch.reward[1])

    def q(networks, state, action):
        return torch.cat([network(torch.cat([state, action], 1)) for network in networks], 1)

    def sampled(state):
        mean, log_std = actor(state).chunk(2, 1)
        raw = mean + log_std.exp() * normal
        return raw.tanh(), distributions.Normal(mean, log_std.exp()).log_prob(raw) - (1 - raw.tanh() ** 2).log()

    def descend(optimiser, loss):
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()

    for update in range(1, 5):
        subject._update([0, 1])
        next_action, log_prob = sampled(next_obs) if soft else (target_actor(next_obs).tanh(), 0)
        if algorithm == "td3":
            next_action = (next_action + (0.2 * normal).clamp(-0.5, 0.5)).clamp(-1, 1)
        target = reward + 0.9 * (q(targets, next_obs, next_action).amin(1, True) - log_alpha.exp() * log_prob)
        descend(for_critics, ((q(critics, obs, action) - target.detach()) ** 2).mean(0).sum())
        if algorithm == "td3" and update % 2:
            continue
        if soft:
            chosen, log_prob = sampled(obs)
            descend(for_actor, (log_alpha.detach().exp() * log_prob - q(critics, obs, chosen).amin(1, True)).mean())
            descend(for_alpha, -(log_alpha * (log_prob.detach() - 1)).mean())
        else:
            descend(for_actor, -q(critics[:1], obs, actor(obs).tanh()).mean())
        for slow, fast in zip([target_actor, *targets], [actor, *critics], strict=True):
            for old, new in zip(slow.parameters(), fast.parameters(), strict=True):
                old.data = 0.75 * old.data + 0.25 * new.data

    for ours, theirs in (
        (subject.critic, critics),
        (subject.target_critic, targets),
        (subject.policy.network, [actor]),
    ):
        rows = range(len(theirs), 2 * len(theirs))
        torch.testing.assert_close(numbers(*(as_modules(ours, r) for r in rows)), numbers(*theirs), atol=1e-4, rtol=0)
    if soft:
        assert subject.alpha[1].item() == pytest.approx(log_alpha.exp().item(), rel=1e-4)


def test_both_of_sacs_gradients_have_one_mean_and_the_score_function_is_noisier():
    subject = finished("sac", "Pendulum-v1", steps=200, learn_entropy_weight=False, entropy_weight=0.01)
    obs, normal = torch.ones(1, 200_000, 3), torch.special.ndtri(torch.linspace(0, 1, 200_002)[1:-1]).view(1, -1, 1)
    means, variances, network = [], [], subject.policy.network
    for kind, baseline in ("reparameterised", True), ("score-function", True), ("score-function", False):
        subject.settings = subject.settings.but(actor_gradient=kind, baseline=baseline)
        network.differentiate(subject.actor_loss(obs, normal).surrogate, torch.full_like(normal, 1 / 200_000))
        means.append(network.gradient.clone())
        variances.append(subject.gradient_variance()[0])
    assert all((mean - means[0]).norm() < 0.02 * means[0].norm() for mean in means[1:])
    assert variances[0] < variances[1] < variances[2] / 10


class Sliding(Counter):
    action_space = gym.spaces.Box(LOW, HIGH)


def test_a_time_limit_bootstraps_an_ending_does_not_and_short_windows_discount_by_their_length():
    subject = finished("td3", lambda: Sliding(terminates=(4, 6), truncates=(2, 6)), steps=8, n_step=3, gamma=0.5)
    batch = subject.replay.batch(np.arange(8)[None], 3, 0.5)
    assert batch.observations[0].ravel().tolist() == [0.5, 1, 2.5, 3, 4.5, 5, 6.5, 7]  # no reset is a step
    assert batch.reward.ravel().tolist() == [2, 2, 5, 4, 8, 6, 11, 8]
    assert batch.discount.ravel().tolist() == [0.25, 0.5, 0, 0, 0, 0, 0.25, 0.5]
    assert batch.observations[1].ravel()[[0, 1, 6, 7]].tolist() == [2, 2, 8, 8]


def test_the_replay_keeps_the_actions_that_were_taken():
    taken = []

    def make():
        return gym.wrappers.TransformAction(Target(), lambda action: taken.append(action) or action, None)

    subject = finished("sac", make, steps=20)
    kept = subject.replay.batch(np.arange(20)[None], 1, 1.0).action[0]
    np.testing.assert_allclose(LOW + (kept + 1) / 2 * (HIGH - LOW), taken, atol=1e-5)


def test_td3s_target_noise_is_drawn_for_each_sample_and_scaled_to_each_range():
    subject = learner("td3", Target, steps=9, batch_size=4000, target_noise=0.1)
    zeros, normal = torch.zeros(1, 4000, 1), torch.from_numpy(subject._normal(subject._noise_streams, [0]))
    obs = zeros[..., 0].long()
    terms = subject.twin_gradient(Transitions(obs, normal, zeros, zeros, obs), normal)
    actions = subject.interface.actions.scale(terms.next_action.numpy())
    np.testing.assert_allclose(actions[0].std(axis=0), 0.1 * (HIGH - LOW) / 2, rtol=0.05)
    assert abs(np.corrcoef(actions[0].T)[0, 1]) < 0.05


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize(("env", "n_step"), [("Pendulum-v1", 1), ("Pendulum-v1", 3), (Target, 1)])
def test_the_worked_update_is_true_arithmetic(algorithm, env, n_step):
    subject = learner(algorithm, env, (0, 1), steps=40, n_step=n_step)
    subject.advance(20)
    assert subject.last_update() is None
    subject.watch({})
    subject.advance(20)
    update = subject.last_update()
    for each in (*update.lines, *update.alternatives):
        if each.numbers:
            sum_ = re.sub("[−×²]", lambda sign: {"−": "-", "×": "*", "²": "**2"}[sign[0]], each.numbers)
            assert eval(sum_) == pytest.approx(each.value, rel=0.01, abs=0.02), each
    assert update.lines[-1].name == "Loss"
    assert update.experience.terminated == (env is Target)
    assert (update.experience.next_state is None) == (env is Target)
    if env is Target:
        assert update.experience.reward == pytest.approx(Target().step(update.experience.action.astype("f4"))[1], 1e-3)
    assert all(code.__doc__ for code in subject.update_code)
