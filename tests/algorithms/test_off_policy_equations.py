"""Targets, losses and gradients against values worked out by hand, and against torch's own modules."""

import math
import re

import gymnasium as gym
import numpy as np
import pytest
import torch
from torch import distributions, nn, tensor

from rlcore.algorithms.sac.actor import squashed_log_prob
from rlcore.algorithms.td3.td3 import smoothed_action
from rlcore.deep.learner import Batch
from rlcore.deep.nn.random import Purpose, Random
from tests.deep.tiny import Counter, learners
from tests.deep.tiny_off_policy import ALGORITHMS, HIGH, LOW, Target, finished, learner, stored_actions


def with_constant_critics(algorithm, **settings):
    """Its first critic says 6 everywhere, and its second 4. So do their targets."""
    [subject] = learners(learner(algorithm, "Pendulum-v1", steps=9, learning_rate=1e-12, **settings))
    for critics in (each for each in subject.modules() if type(each) is type(subject.policy.critics)):
        critics.weights.zero_().view(critics.copies, -1)[:, -1] = tensor([6, 4][: critics.copies])
    return subject


TWO_STEPS = Batch(torch.ones(2, 3), torch.ones(2, 1), tensor([1.0, 2]), tensor([0.5, 0]), torch.ones(2, 3), tensor(1))


@pytest.mark.parametrize(
    ("algorithm", "target", "value_loss"),
    [("dpg", [4, 2], [4, 16]), ("ddpg", [4, 2], [4, 16]), ("td3", [3, 2], [[9, 16], [1, 4]])],
)
def test_targets_and_losses_by_hand(algorithm, target, value_loss):
    terms = with_constant_critics(algorithm, **{"policy_delay": 1} if algorithm == "td3" else {}).update(TWO_STEPS)
    assert [terms[name].tolist() for name in ("target", "value_loss", "policy_loss")] == [target, value_loss, [-6, -6]]


def test_the_soft_target_and_loss_by_hand():
    subject = with_constant_critics("sac", entropy_weight=0.25)
    subject.policy.register_forward_hook(lambda _, __, out: (out[0], 0 * out[1] + tensor([-2.0, 4])))  # log π(a|s)
    terms = subject.update(TWO_STEPS)
    assert terms["target"].tolist() == pytest.approx([3.25, 2])
    assert terms["policy_loss"].tolist() == pytest.approx([-4.5, -3])


def test_smoothing_by_hand():
    smoothed = smoothed_action(tensor([0.0, 0.0, 0.75]), tensor([1.0, -9.0, 9.0]), 0.25, 0.5)
    assert smoothed.tolist() == [0.25, -0.5, 1]


def test_the_squashed_log_density_is_torchs_and_stays_exact_where_tanh_rounds_to_one():
    mean, log_std, normal = torch.randn(3, 50, 2, generator=torch.Generator().manual_seed(0), dtype=torch.float64) / 2
    raw = mean + log_std.exp() * normal
    theirs = distributions.TransformedDistribution(
        distributions.Normal(mean, log_std.exp()), distributions.TanhTransform()
    )
    ours = squashed_log_prob(raw, normal, log_std)
    torch.testing.assert_close(ours, theirs.log_prob(raw.tanh()).sum(1))
    far = squashed_log_prob(tensor([[30.0], [-30.0]]), torch.zeros(2, 1), torch.zeros(2, 1))
    assert far.tolist() == pytest.approx([60 - math.log(4 * math.sqrt(2 * math.pi))] * 2)


def as_modules(network, twin=0):
    """A network with a hidden layer, as plain torch."""
    layers = []
    for weight, bias in network.by_layer(twin):
        layers.append(layer := nn.Linear(*weight.shape))
        layer.load_state_dict({"weight": weight.T, "bias": bias[0]})
    return nn.Sequential(layers[0], nn.ReLU(), layers[1])


def numbers(*modules):
    return torch.cat([each.detach().flatten() for module in modules for each in module.parameters()])


@pytest.mark.parametrize("algorithm", ["ddpg", "td3", "sac"])
def test_whole_updates_match_the_paper_written_in_plain_torch(algorithm, monkeypatch):
    rates = {"learning_rate": 0.01, "actor_rate": 1.0, "tau": 0.25, "max_gradient_norm": None}
    own = {
        "ddpg": {},
        "td3": {"policy_delay": 2, "target_noise": 0.2, "target_noise_limit": 0.5},
        "sac": {"entropy_weight": 0.2, "learn_entropy_weight": True, "target_entropy": -1},
    }
    [subject] = learners(learner(algorithm, "Pendulum-v1", steps=9, **rates, **own[algorithm]))
    policy, soft = subject.policy, algorithm == "sac"
    actor, target_actor = (as_modules(policy.network) for _ in range(2))
    critics, targets = ([as_modules(policy.critics, twin) for twin in range(policy.critics.copies)] for _ in range(2))
    log_alpha = tensor(math.log(0.2), requires_grad=True)
    groups = nn.ModuleList(critics).parameters(), actor.parameters(), [log_alpha]
    for_critics, for_actor, for_alpha = (torch.optim.Adam(group, lr=0.01) for group in groups)

    normal, drawn = torch.linspace(-3, 3, 8)[:, None], torch.randn(8, 8, generator=torch.Generator().manual_seed(0))
    obs, next_obs, action, reward = drawn.split([3, 3, 1, 1], 1)
    batch = Batch(obs, action, reward[:, 0], torch.full([8], 0.9), next_obs, torch.ones(8))
    monkeypatch.setattr(Random, "normal", lambda random, shape: normal)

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
        subject.update(batch)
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

    our_targets = subject.target_critic if algorithm == "ddpg" else subject.target_critics
    for ours, theirs in ((policy.critics, critics), (our_targets, targets), (policy.network, [actor])):
        twins = (as_modules(ours, twin) for twin in range(ours.copies))
        torch.testing.assert_close(numbers(*twins), numbers(*theirs), atol=1e-4, rtol=0)
    if soft:
        assert subject.log_alpha.value.item() == pytest.approx(log_alpha.item(), abs=1e-4)


def test_both_of_sacs_gradients_have_one_mean_and_the_score_function_is_noisier():
    run = finished("sac", "Pendulum-v1", steps=200, learn_entropy_weight=False, entropy_weight=0.01)
    [subject], explainer, alpha = learners(run), run.loops[0].explainer, tensor(0.01)
    obs, quantiles = torch.ones(200_000, 3), Random(0, Purpose.NOISE)
    quantiles.normal = lambda shape: torch.special.ndtri(torch.linspace(0, 1, 200_002)[1:-1]).view(shape)
    means, variances, batch = [], [], TWO_STEPS._replace(obs=obs[:8])
    for kind, baseline in ("reparameterised", True), ("score-function", True), ("score-function", False):
        subject.revise(run.interface, run.settings.but(actor_gradient=kind, baseline=baseline))
        means.append(subject.policy.network.gradient(subject.actor_loss(obs, alpha, quantiles)[1]))
        variances.append(
            sum(explainer.measure_closely(batch, {"alpha": alpha})["gradient_variance"] for _ in range(50))
        )
    assert all((mean - means[0]).norm() < 0.02 * means[0].norm() for mean in means[1:])
    assert variances[0] < variances[1] < variances[2] / 10


class Sliding(Counter):
    action_space = gym.spaces.Box(LOW, HIGH)


def test_a_time_limit_bootstraps_an_ending_does_not_and_short_windows_discount_by_their_length():
    once = {"learning_starts": 8, "batch_size": 200, "n_step": 3, "gamma": 0.5}
    subject = learner("td3", lambda: Sliding(terminates=(4, 6), truncates=(2, 6)), steps=8, **once)
    subject.watch({})
    subject.advance(8)
    batch = subject.record().terms
    obs, rows = np.unique(batch["obs"], return_index=True)
    assert obs.tolist() == [0.5, 1, 2.5, 3, 4.5, 5, 6.5, 7]  # no reset is a step
    assert batch["reward"][rows].tolist() == [2, 2, 5, 4, 8, 6, 11, 8]
    assert batch["discount"][rows].tolist() == [0.25, 0.5, 0, 0, 0, 0, 0.25, 0.5]
    assert batch["next_obs"][rows[[0, 1, 6, 7]], 0].tolist() == [2, 2, 8, 8]


def test_the_replay_keeps_the_actions_that_were_taken():
    taken = []

    def make():
        return gym.wrappers.TransformAction(Target(), lambda action: taken.append(action) or action, None)

    subject = finished("sac", make, steps=20)
    kept = stored_actions(subject)
    np.testing.assert_allclose(LOW + (kept + 1) / 2 * (HIGH - LOW), taken, atol=1e-5)


def test_td3s_target_noise_is_drawn_for_each_sample_and_scaled_to_each_range():
    subject = learner("td3", Target, steps=10, batch_size=4000, target_noise=0.1, target_noise_limit=0.5)
    subject.watch({})
    subject.advance(10)
    actions = subject.interface.actions.scale(subject.record().terms["next_action"])
    np.testing.assert_allclose(actions.std(axis=0), 0.1 * (HIGH - LOW) / 2, rtol=0.05)
    assert abs(np.corrcoef(actions.T)[0, 1]) < 0.05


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
    assert all(code.__doc__ for code in subject.update_code[1:])
