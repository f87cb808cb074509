"""Real trials: the time limit, the winner's score, interruptions, the command and the page's runner."""

import json
from pathlib import Path

import gymnasium as gym
import pandas as pd
import pytest

import rlcore
from rlcore.cli import main
from rlcore.core.experiment import Budget
from rlcore.envs.environment import identify
from rlcore.live.resources.quotas import Allocation, Limits, Quotas
from rlcore.live.tuning_runner import TuningRunner
from rlcore.storage import store
from rlcore.sweeps.jobs import Host
from rlcore.sweeps.pool import CallingThread
from rlcore.sweeps.request import stated
from rlcore.tuning import search as searching
from rlcore.tuning.journal import TuningJournal
from rlcore.tuning.running import Stopwatch, run_trials, train_winner
from rlcore.tuning.search import Search
from rlcore.tuning.trial import Allowance, run_trial
from rlcore.tuning.tuning import Tuning
from tests.browser.driving import ROOT, wait_until
from tests.plugins.conftest import catalogues_as_they_were  # noqa: F401

AMPLE = 3000  # seconds. These end by the number of their trials, so the machine's speed does not matter
COMMAND = f"tune cliff --algorithms sarsa,q-learning --episodes 100 --seconds {AMPLE} --cores 1"


@pytest.fixture(autouse=True)
def few_trials(tmp_path, monkeypatch, empty_store):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(searching, "MOST_TRIALS", 12)


class Guess(gym.Env):
    """Ten steps, each of which pays about 1 for action 2. Each step adds to a clock."""

    observation_space, action_space = gym.spaces.Discrete(1), gym.spaces.Discrete(3)

    def __init__(self, clock=None, pace=0.0, length=10):
        self.clock, self.pace, self.length = clock or [0.0], pace, length

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.steps = 0
        return 0, {}

    def step(self, action):
        self.steps += 1
        self.clock[0] += self.pace
        return 0, (action == 2) + self.np_random.normal(0, 0.1), self.steps == self.length, False, {}


def on_a_made_up_clock(pace, length=10):
    clock = [0.0]
    search = Search(Tuning(env=lambda: Guess(clock, pace, length), algorithms=["q-learning"], seconds=60))
    host = Host(chunk_seconds=0, clock=lambda: clock[0])
    run_trials(search, CallingThread(host), Stopwatch(search, host.clock).tick)
    return search, train_winner(search, host), clock[0]


@pytest.mark.parametrize("pace", [0.01, 0.1])
def test_a_slow_environment_gets_shorter_runs_that_finish_in_time(pace):
    search, final, seconds = on_a_made_up_clock(pace)
    assert 45 < seconds <= 60 + 2 * pace
    assert len(search.searched) >= 3
    assert final.lockstep.finished
    assert final.score is not None
    assert "There was time for only" in final.notices[0]


def test_the_limit_is_kept_even_if_no_episode_fits():
    search, final, seconds = on_a_made_up_clock(0.1, length=5000)
    assert seconds <= 60.3
    assert {trial.outcome.state for trial in search.trials} == {"out of time"}
    assert final.score is None
    assert final.notices[0].startswith("No trial was completed, so this is the preset of q-learning.")


def test_a_hopeless_trial_is_pruned_at_its_first_checkpoint():
    (experiment,) = Tuning(env=Guess, algorithms=["sarsa"], budget=Budget(steps=1000)).defaults()
    pruned, kept = (
        run_trial(experiment, Allowance(AMPLE, AMPLE, (bar, bar)), Host(chunk_seconds=0)) for bar in (11, -1)
    )
    assert (pruned.state, len(pruned.scores), pruned.budget.steps) == ("pruned", 1, 300)
    assert (kept.state, len(kept.scores), kept.budget.steps) == ("complete", 3, 1000)


def test_the_winner_is_scored_on_seeds_and_episodes_that_no_trial_saw():
    run = rlcore.tune(Guess, AMPLE, algorithms="sarsa", steps=300, cores=1, quiet=True)
    again = rlcore.train("sarsa", Guess, seeds=3, steps=300, **dict(run.settings))
    assert isinstance(run, rlcore.Run)
    assert run.score.samples == pytest.approx(again.evaluate(100).mean(axis=1))
    assert run.score.value == pytest.approx(10, abs=0.1)
    assert run.trials["winner"].sum() == 1
    assert run.agent().act(0) == rlcore.load(run.save("best.rlrun"), Guess).agent().act(0) == 2


def test_an_algorithm_of_ones_own_is_tuned_in_worker_processes():
    class Fixed:
        def __init__(self, n_actions, aim=0.7):
            self.action = min(int(aim), 2)

        def act(self, state):
            return self.action

        def learn(self, reward):
            pass

    run = rlcore.tune(lambda: Guess(), AMPLE, algorithms=Fixed, steps=20, cores=2, quiet=True)
    assert run.changes["aim"] in (2.1, 7)
    assert sorted(run.trials.query("repeats.isna()")["aim"]) == [0.07, 0.21, 0.7, 2.1, 7]


def interrupt_after(monkeypatch, trials):
    ask = Search.next_task

    def interrupted(search, cores):
        if len(search.trials) == trials:
            monkeypatch.setattr(Search, "next_task", ask)
            raise KeyboardInterrupt
        return ask(search, cores)

    monkeypatch.setattr(Search, "next_task", interrupted)


def test_ctrl_c_in_python_gives_the_best_so_far(monkeypatch, caplog):
    interrupt_after(monkeypatch, 3)
    run = rlcore.tune("cliff", AMPLE, algorithms="q-learning", cores=1, quiet=True)
    assert (len(run.trials), run.score.value) == (3, -13)
    assert "The search has stopped" in caplog.text


def test_the_same_command_resumes_after_ctrl_c_and_saves_the_winner(monkeypatch, capsys):
    interrupt_after(monkeypatch, 5)
    assert main(COMMAND.split()) == 130
    assert "Stopped after 5 trials" in capsys.readouterr().err
    (journal,) = Path().glob("*.jsonl")
    heading, *lines = journal.read_text().splitlines()
    journal.write_text("\n".join([heading, lines[0].replace('"scores": [-', '"scores": ['), *lines[1:], lines[0][:50]]))

    assert main(f"{COMMAND} --csv trials.csv".split()) == 0
    trials = pd.read_csv("trials.csv").set_index("trial")
    assert trials.index.is_unique
    assert 0 not in trials.index  # its line was altered
    for entry, _ in map(json.loads, lines[1:]):
        assert trials["seconds"][entry["number"]] == round(entry["outcome"]["seconds"], 3)
    assert trials["repeats"].isna().sum() == 12
    (saved,) = store.entries()
    assert f"Greedy return: {rlcore.load(saved.path).greedy_return()}" in capsys.readouterr().out
    assert not journal.exists()


@pytest.mark.parametrize("other", ["--gamma 0.9", "--episodes 101", "--algorithms sarsa", "--seed 1"])
def test_another_tunings_journal_is_refused(other, monkeypatch, capsys):
    interrupt_after(monkeypatch, 1)
    assert main(f"{COMMAND} --journal kept".split()) == 130
    assert main(f"{COMMAND} --journal kept {other}".split()) == 2
    assert "belongs to another tuning" in capsys.readouterr().err


def test_a_pages_tuning_waits_its_turn_off_the_clock_and_can_be_given_more_time():
    other = Allocation("other", quotas := Quotas(Limits(tables=1)))
    other.waiting()
    tuning = Tuning.of(identify("cliff"), "q-learning", {}, seconds=AMPLE)
    runner = TuningRunner(tuning, lambda: Allocation("me", quotas))
    runner.start()
    wait_until(lambda: runner.waiting == "Waiting for a turn: yours is next.")
    assert not runner.current.search.trials
    other.rest()
    wait_until(lambda: not runner.running)
    assert (runner.current.final.score, runner.current.problem, quotas.training) == ("−13", None, 0)
    assert len(store.entries(visitor="me")) == 1

    trials = runner.current.search.trials
    runner.configure(tuning.but(algorithms=["sarsa"]))
    runner.configure(tuning.but(seconds=2 * AMPLE))
    assert (runner.current.search.trials, runner.current.final) == (trials, None)
    runner.current.search.elapsed = 20
    runner.configure(tuning.but(seconds=10))  # too short for those trials
    assert (runner.current.search.trials, runner.current.final) == ([], None)
    runner.configure(tuning)
    assert (runner.current.search.trials, runner.current.final.score) == (trials, "−13")


def test_a_released_journal_opens_whole():
    Path("kept").write_text(text := (ROOT / "tests/fixtures/journals/tuning-1.jsonl").read_text())
    search = Search(Tuning.of(identify("CartPole-v1"), None, {"gamma": 0.9}, budget=Budget(steps=600)))
    TuningJournal(Path("kept"), search).close()
    entries = [json.loads(line)[0] for line in text.splitlines()[1:]]
    assert [trial.scores for trial in search.trials] == [entry["outcome"]["scores"] for entry in entries]
    for trial, entry in zip(search.trials, entries, strict=True):
        assert stated(trial.experiment)["arms"][0].items() >= entry["settings"]["arms"][0].items()
