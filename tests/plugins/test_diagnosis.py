"""Diagnosis of a user's own algorithm."""

import pytest

import rlcore
from tests.helpers import experiment, started
from tests.plugins.conftest import EXAMPLES


@pytest.mark.parametrize(("gamma", "topic"), [(0.3, "discount too short"), (1.0, "on-policy")])
def test_it_is_judged_by_its_returns_and_its_discount(gamma, topic):
    name = rlcore.add_algorithm(str(EXAMPLES / "my_agent.py"))
    findings = started(experiment(name, episodes=600, gamma=gamma), "play").snapshot.findings
    assert topic in [found["topic"] for found in findings]
