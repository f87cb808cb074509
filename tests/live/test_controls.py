"""Running until something happens, hiding a result, and playing in person."""

import numpy as np
import pytest
from pytest import approx  # noqa: PT013

import rlcore
from rlcore.api.train import run_experiment
from rlcore.core.experiment import Budget, Experiment
from rlcore.envs.builtin.extras import missing_extra
from rlcore.envs.catalogue import ENVIRONMENTS
from rlcore.live.commands import Look, Move, Pick, Seek, Switch, Until
from rlui.server.frames import encode_frame
from tests.helpers import experiment, started, tell

GAME, GUESS = Switch(kind="game", on=True), Switch(kind="guess", on=True)
UP, RIGHT, DOWN = (Move(action=action) for action in range(3))
ALONG_THE_EDGE = (UP, *[RIGHT] * 11, DOWN)


def view(runner, arm=0):
    return runner.snapshot.views["arms"][arm]


def last_moves(runner):
    return view(runner)["trail"].reshape(-1, 5)


def test_until_an_episode():
    runner = started(experiment("sarsa", "q-learning", seeds=range(3)), Until(event="episode", episode=37))
    step = rlcore.train("sarsa", "cliff", episodes=50).episodes["step"][36]
    assert view(runner)["counters"] == {"episode": 37, "step": step}
    for episode, advice in ((37, "timeline"), (51, "larger budget")):
        assert advice in tell(runner, Until(event="episode", episode=episode)).snapshot.status["notice"]["text"]


@pytest.mark.parametrize(
    ("env", "event", "happened"),
    [
        ("cliff", "fall", lambda reward, landing, ending: reward == -100),
        ("FrozenLake-v1", "fall", lambda reward, landing, ending: landing in (5, 7, 11, 12)),
        ("CartPole-v1", "fall", lambda reward, landing, ending: ending),
        ("three-routes", "reward", lambda reward, landing, ending: reward == 1),
        ("corner-grid", "reward", lambda reward, landing, ending: landing in (0, 15)),
    ],
)
def test_until_stops_at_the_very_next_event(env, event, happened):
    leaping, stepping = (started(experiment("q-learning", env=env)) for _ in range(2))
    for _ in range(3):
        while not happened(*last_moves(tell(stepping, "step"))[-1, 2:]):
            pass
        assert tell(leaping, Until(event=event)).snapshot.status["clock"] == stepping.snapshot.status["clock"]


def test_an_exploratory_move_is_a_worse_one_and_a_greedy_agent_makes_none():
    runner = started(experiment("sarsa"), Until(event="exploration"))
    state, action = last_moves(runner)[-1, :2].astype(int)
    values = view(tell(runner, Look(kind="back")))["q"][state]
    assert values[action] < values.max()
    greedy = started(experiment("sarsa", epsilon=0, episodes=3), Until(event="exploration"))
    assert greedy.snapshot.status["state"] == "finished"


def test_the_targets_part_where_the_next_action_is_not_the_best():
    runner = started(experiment("q-learning", "sarsa", alpha=0.5), Until(event="parting"))
    update = runner.snapshot.updates[0]
    step, values = update["experience"], view(tell(runner, Look(kind="back")))["q"]
    following = values[step["next_state"]]
    targets = {line["name"]: line["value"] - step["reward"] for line in update["alternatives"]}
    assert targets == approx({"Q-learning": following.max(), "SARSA": following[step["next_action"]]})
    assert targets["Q-learning"] > targets["SARSA"]
    assert last_moves(tell(runner, "step", "step"))[-1, 1] == step["next_action"]


def test_an_event_that_cannot_happen_is_refused():
    runner = started(experiment("sarsa", env="windy"), Until(event="fall"))
    assert "no fall" in runner.snapshot.status["notice"]["text"]


@pytest.mark.parametrize("algorithm", ["sarsa-lambda", "value-iteration"])
def test_a_hidden_result_is_in_nothing_that_is_sent(algorithm):
    runner = started(experiment(algorithm, env="maze", gamma=0.937), *["step"] * 5, GUESS)
    new = tell(started(runner.session.requested, *["step"] * 6)).snapshot.updates[0]
    before, curves = view(runner), runner.snapshot.curves
    snapshot = tell(runner, "step", Pick(state=new["experience"]["state"])).snapshot
    assert np.isnan(snapshot.updates[0]["lines"][-1]["value"])
    assert all(np.array_equal(view(runner)[part], before[part]) for part in ("q", "v", "policy", "best"))
    np.testing.assert_equal(snapshot.curves[0]["bands"], curves[0]["bands"])
    assert (snapshot.curves[0]["figures"]["greedy_return"]["text"], snapshot.cell["x"][-1]) == ("–", 5)
    assert tell(runner, Look(kind="reveal")).snapshot.updates[0] == new
    assert not np.array_equal(view(runner)["q"], before["q"])
    assert tell(runner, "step").snapshot.updates[0]["hidden"]


@pytest.mark.parametrize("algorithm", ["value-iteration", "policy-iteration"])
def test_no_line_quotes_a_planners_hidden_result(algorithm):
    runner = started(experiment(algorithm, env="maze", gamma=0.937), GUESS)
    for _ in range(6):
        hidden = tell(runner, "step").snapshot.updates[0]["lines"]
        old, backup, result = tell(runner, Look(kind="reveal")).snapshot.updates[0]["lines"]
        assert (hidden[0], hidden[1]["numbers"]) == (old, backup["numbers"])  # the class can work it out
        assert hidden[1]["value"] != approx(result["value"])
        assert np.isnan(hidden[1]["value"]) == (hidden[2]["numbers"] == "")


def test_hiding_results_does_not_leave_curves_and_figures_at_an_earlier_moment():
    hidden, open_ = (started(experiment("sarsa"), "step", *more, *["episode"] * 9) for more in ([GUESS], []))
    (behind,), (now,) = hidden.snapshot.curves, open_.snapshot.curves
    assert behind["figures"]["episode_return"] == now["figures"]["episode_return"]
    assert behind["x"].tolist() == now["x"][:-1].tolist()


def test_a_hidden_result_keeps_a_networks_values_back_too():
    runner = started(experiment("dqn", learning_starts=2, train_every=1), *["step"] * 5, GUESS)
    hidden = view(tell(runner, "step"))["q"]
    assert not np.array_equal(view(tell(runner, Look(kind="reveal")))["q"], hidden)


def test_a_persons_moves_do_the_updating_and_replay():
    runner = started(experiment("q-learning", "sarsa", seeds=range(2), alpha=0.5), GAME, *ALONG_THE_EDGE, RIGHT)
    game, expected = runner.snapshot.game, np.zeros((48, 4))
    expected[36, :2], expected[24:35, 1], expected[35, 2] = (-0.5, -50), -0.5, -0.5
    assert (game["scores"]["last"], game["total"], game["teaches"]) == (-13, -100, True)
    assert np.array_equal(runner.session.run.learners[0].agents.q, [expected] * 2)
    tell(runner, "play")
    replayed = run_experiment(Experiment.model_validate_json(runner.session.run.experiment.model_dump_json()))
    assert np.array_equal([run.q for run in replayed], [learner.agents.q for learner in runner.session.run.learners])
    assert np.array_equal(view(tell(runner, Seek(clock=14)))["q"], expected)


@pytest.mark.parametrize("before", ["step", "play"])
def test_a_person_gets_a_whole_episode_also_after_the_budget(before):
    runner = started(experiment("q-learning", episodes=3), before, GAME, *ALONG_THE_EDGE)
    assert runner.snapshot.game["scores"] == {"last": -13, "best": -13, "mean": -13}


def test_a_persons_exploratory_move_cuts_watkins_traces():
    runner = started(experiment("q-lambda", epsilon=0), GAME, UP, DOWN, UP)
    assert np.flatnonzero(view(runner)["traces"]).tolist() == [36 * 4]


def test_beside_a_planner_a_person_plays_alone():
    runner = started(experiment("value-iteration"), "play")
    clock, values = runner.snapshot.status["clock"], view(runner)["v"]
    assert view(tell(runner, GAME, UP))["position"] == 24
    snapshot = tell(runner, *ALONG_THE_EDGE[1:]).snapshot
    assert (snapshot.game["scores"]["last"], snapshot.status["clock"]) == (-13, clock)
    assert np.array_equal(view(runner)["v"], values)


@pytest.mark.parametrize("world", [name for name in ENVIRONMENTS if not missing_extra(name)])
def test_every_environment_can_be_played(world):
    tabled = ENVIRONMENTS[world].kind in ("table", "binned")
    plan = experiment("q-learning" if tabled else "ppo", env=world).but(budget=Budget(steps=5))
    runner = started(plan, GAME)
    for _ in range(12):
        game = runner.snapshot.game
        tell(runner, Move(action=game["legal"][-1] if game["legal"] else (1.0,) * game["dimensions"]))
    assert (runner.snapshot.game["moves"], runner.snapshot.status["notice"]) == (12, None)
    assert encode_frame(runner.snapshot, None)


@pytest.mark.parametrize("action", [2, -1, (0.5,)])
def test_a_move_that_the_state_does_not_have_is_refused(action):
    runner = started(experiment("sarsa", env="maximisation-bias"), GAME, Move(action=action))
    assert "cannot be taken" in runner.snapshot.status["notice"]["text"]
    assert runner.snapshot.status["clock"] == 0
