"""The worked example of an update tells the truth."""

import pytest
import torch

from tests.deep.tiny import QUICK, learner, learners


def worked_out(line):
    return eval(line.numbers.translate(str.maketrans({"−": "-", "×": "*", "²": "**2"})))


@pytest.mark.parametrize(
    "switches",
    [{}, {"double": True, "n_step": 3}, {"loss": "huber"}, {"categorical": True}, {"dueling": True, "noisy": True}],
)
@pytest.mark.parametrize("world", ["maze", "CartPole-v1"])
def test_dqns_lines_add_up_to_the_loss_that_it_descended(world, switches):
    subject = learner("dqn", world, steps=100, **QUICK | switches)
    subject.watch({})
    assert subject.last_update() is None
    subject.advance(100)
    lines = subject.last_update().lines
    assert [worked_out(line) for line in lines if line.numbers] == pytest.approx(
        [line.value for line in lines if line.numbers], rel=0.01, abs=0.05
    )


def test_dqns_target_is_that_of_its_networks_on_the_step_shown():
    plain = {"gamma": 0.9, "n_step": 1, "double": False, "dueling": False, "target_every": 1000, "gradient_steps": 1}
    subject = learner("dqn", "cliff", steps=60, **QUICK | plain)
    subject.watch({})
    subject.advance(59)
    before = subject.agent(0).q
    subject.advance(1)
    update = subject.last_update()
    state, action, reward, next_state, *_ = update.experience
    target = reward + 0.9 * learners(subject)[0].target(torch.tensor([next_state])).max().item()
    assert [line.value for line in update.lines[:2]] == pytest.approx([target, target - before[state, action]], 1e-4)


@pytest.mark.parametrize("world", ["cliff", "MountainCar-v0"])
def test_linear_sarsas_result_is_its_new_value(world):
    subject = learner("linear-sarsa", world, steps=100)
    subject.watch({})
    subject.advance(50)
    update = subject.last_update()
    state, action, *_ = update.experience
    assert subject.agent(0).q_values(state)[action] == pytest.approx(update.lines[-1].value, 1e-5)


def test_dqn_does_not_show_the_next_episodes_start_as_where_an_ending_led():
    subject = learner("dqn", "bandit", steps=60, **QUICK)  # every step ends its episode
    subject.watch({})
    subject.advance(60)
    step = subject.last_update().experience
    assert (step.next_state, step.next_action, step.terminated) == (None, None, True)
