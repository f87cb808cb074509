import os
import sys
from itertools import count

import pytest

import rlcore
from rlcore.live.resources.quotas import Allocation
from rlcore.live.session import Session
from rlcore.live.sweep_runner import SweepRunner
from rlcore.live.tuning_runner import TuningRunner
from rlcore.plugins.reloading import reload, training_scripts
from rlcore.storage.documents import from_document
from rlcore.sweeps.sweep import Sweep
from rlcore.tuning.tuning import Tuning
from tests.browser.driving import wait_until
from tests.plugins.conftest import line_of

PAYING = """
    import gymnasium as gym
    from prices_of_test import BONUS

    class Paying(gym.Env):
        observation_space = action_space = gym.spaces.Discrete(2)

        def reset(self, *, seed=None, options=None):
            return 0, {}

        def step(self, action):
            return 0, 1 + BONUS, True, False, {}
"""
REGISTERED = PAYING + '\n    gym.register("Paying-v0", Paying)\n'
pytestmark = pytest.mark.filterwarnings("ignore:.*Overriding environment")


@pytest.fixture
def save(write, monkeypatch):
    """As `write`, each time a second later, since Python's own cache goes by whole seconds."""
    seconds = count(1_700_000_000)
    monkeypatch.delitem(sys.modules, "prices_of_test", raising=False)

    def later(*arguments, **options):
        os.utime(path := write(*arguments, **options), (now := next(seconds), now))
        return path

    later("prices_of_test.py", text="BONUS = 10")
    return later


def session_of(env, algorithm="sarsa", **settings):
    plan = from_document({"world": env, "episodes": 50, "arms": [{"algorithm": algorithm, **settings}]})
    session = Session(plan, Allocation())
    session.run.advance(10_000)
    return session


def returns(curves):
    return set(curves[0]["bands"]["episode_return"][0].tolist())


def reloaded(session):
    reload(session.scripts)
    session.reset()
    session.run.advance(10_000)
    return returns(session.run.curves())


@pytest.mark.parametrize("text", [PAYING, REGISTERED], ids=["class", "id"])
def test_a_reload_runs_the_new_code_beside_the_last_curve(save, text):
    session = session_of(rlcore.add_environment(save("paying.py", text=text)))
    assert not session.scripts[0].edited_files
    save("paying.py", ("1 + BONUS", "2 + BONUS"), text=text)
    assert [path.name for path in session.scripts[0].edited_files] == ["paying.py"]
    assert reloaded(session) == {12}
    assert (returns(session.previous_curves), session.previous_curves[0]["reloaded"]) == ({11}, True)
    assert not session.scripts[0].edited_files

    save("paying.py", text=text)  # back to what it was
    assert reloaded(session) == {11}
    save("prices_of_test.py", text="BONUS = 20")
    assert reloaded(session) == {21}
    session.reset()
    assert not session.previous_curves[0]["reloaded"]


@pytest.mark.parametrize(
    ("mistake", "words"), [(("1 + BONUS", "1 +* BONUS"), "+*"), (("1 + BONUS", "1 / (BONUS - BONUS)"), "1 / (")]
)
def test_a_file_with_an_error_changes_nothing(save, mistake, words):
    name = rlcore.add_environment(save("paying.py", text=REGISTERED))
    session = session_of(name)
    save("prices_of_test.py", text="BONUS = 20")
    path = save("paying.py", mistake, text=REGISTERED)
    with pytest.raises(ValueError, match=line_of(path, words)):
        reload(session.scripts)
    assert training_scripts(session.requested) == session.scripts
    assert set(rlcore.train("sarsa", name, episodes=3).episodes["return"]) == {11}

    save("paying.py", text=REGISTERED)
    assert reloaded(session) == {21}


def test_code_that_fails_in_training_does_not_replace_the_last_curve(save):
    session = session_of(rlcore.add_environment(save("paying.py", text=PAYING)))
    counting = "self.steps = getattr(self, 'steps', 0) + 1; return 0, 1 / (30 - self.steps)"
    save("paying.py", ("return 0, 1 + BONUS", counting), text=PAYING)
    with pytest.raises(ValueError, match="ZeroDivisionError"):
        reloaded(session)
    save("paying.py", ("1 + BONUS", "2 + BONUS"), text=PAYING)
    assert (reloaded(session), returns(session.previous_curves)) == ({12}, {11})


def test_a_reloaded_algorithm_keeps_the_users_settings_and_takes_new_defaults(save):
    text = """
        class Fixed:
            def __init__(self, n_states, n_actions, left_alone=1.0, chosen=1.0, dropped=1.0):
                pass

            def act(self, state):
                return 0

            def learn(self, reward):
                pass
    """
    name = rlcore.add_algorithm(save("fixed.py", text=text))
    session, other_tab = session_of("bandit", name, chosen=5, dropped=5), session_of("bandit", name)
    before = returns(session.run.curves())
    signature = "left_alone=1.0, chosen=1.0, dropped=1.0", "left_alone=2.0, chosen=2.0, added=3.0"
    save("fixed.py", signature, ("return 0", "return 1"), text=text)
    assert reloaded(session) != before == returns(session.previous_curves)
    assert session.run.current.arms[0].settings.model_dump(exclude={"gamma"}) == {
        "left_alone": 2,
        "chosen": 5,
        "added": 3,
    }
    assert other_tab.configure(session.requested)
    assert other_tab.run.current.arms == session.run.current.arms


def test_a_sweep_or_a_tuning_never_mixes_the_scores_of_two_versions(save):
    name = rlcore.add_environment(save("paying.py", text=PAYING))
    base = from_document({"world": name, "episodes": 5, "arms": [{"algorithm": "sarsa"}]})
    sweep, tuning = (
        Sweep(base=base, varied=[{"name": "gamma", "values": [0.9]}]),
        Tuning(env=name, algorithms=["sarsa"]),
    )
    finished, waiting, tuner = SweepRunner(sweep, Allocation), SweepRunner(sweep, Allocation), TuningRunner(tuning)

    def scores(runner):
        runner.start()
        wait_until(lambda: not runner.running)
        return {score for outcome in runner.results.outcomes.values() for score in outcome.scores}

    assert scores(finished) == {11}
    save("prices_of_test.py", text="BONUS = 20")
    reload(finished.scripts)
    assert scores(waiting) == set()  # as in another tab, which has not been told
    finished.configure(sweep)
    assert scores(finished) == {21}

    earlier = tuner.current
    tuner.start()
    wait_until(lambda: not tuner.running)
    tuner.configure(tuning)
    assert (earlier.search.trials, earlier.final, tuner.current is earlier) == ([], None, False)
