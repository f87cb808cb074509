"""A trained agent is an ordinary object."""

import pickle
from copy import deepcopy

import cloudpickle
import pytest

import rlcore


@pytest.mark.filterwarnings("ignore:The run ended before")
@pytest.mark.parametrize("algorithm", ["dqn", "linear-sarsa", "ppo", "sac"])
def test_a_copied_or_unpickled_agent_acts_and_explores_alike(algorithm):
    agent = rlcore.train(algorithm, "Pendulum-v1", steps=1100).agent(0)
    copies = deepcopy(agent), pickle.loads(cloudpickle.dumps(agent))
    actions = [
        [each.act([0.6, 0.8, 1.0], greedy=greedy).tolist() for greedy in (True, False, False)]
        for each in (agent, *copies)
    ]
    assert actions[0] == actions[1] == actions[2]
