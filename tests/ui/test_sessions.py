"""One visitor's session, driven through random commands. Most faults lie between two features, not within one.

The page is the app's own script, under Streamlit's test runner. What a browser would do is done here: it sends the
live view's controls, and asks for a rerun when the sidebar is out of date.
"""

import os
import tempfile
from collections import Counter
from contextlib import closing
from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule
from streamlit.testing.v1 import AppTest

from rlcore.api.train import Run
from rlcore.core.experiment import Change, Experiment
from rlcore.envs.catalogue import ENVIRONMENTS
from rlcore.live import recent
from rlcore.live.commands import Branch, Move, Paint, Press, RunTo, Seek, SetReward, SetSpeed, Switch
from rlcore.live.edits import PAINTED
from rlcore.live.registry import REGISTRY
from rlcore.live.reopening import reopener
from rlcore.storage import saved_run, store
from rlcore.storage.about import Label
from rlcore.storage.sharing import from_link
from rlcore.training.live_run import LiveRun
from rlcore.training.lockstep import in_order
from rlui.live.links import _return_to
from rlui.live.opening import set_up_playground
from rlui.live.view import Opening
from tests.helpers import experiment, tell

PAGE = "tabular"
ENVIRONMENT_NAMES = ("cliff", "windy")  # the second has a schedule for α
LIVE = {"Step size α": (0.05, 0.5, 0.9), "Exploration ε": (0.1, 0.3), "Discount γ": (0.9, 0.99)}
cells = st.frozensets(st.tuples(st.integers(0, 2), st.integers(1, 6)), min_size=1, max_size=2)
shares = st.sampled_from((0, 0.3, 0.7))


def page():
    """The Tabular page. `arrive` stands for whatever another page, or the address, does before it."""
    import streamlit as st

    from rlui.forms.sidebar import single_sidebar
    from rlui.live import charts
    from rlui.live.opening import TABULAR
    from rlui.live.view import live_view

    if arrive := st.session_state.pop("arrive", None):
        arrive()
    live_view(TABULAR.page, single_sidebar(TABULAR), charts.TABULAR, detailed=True, addressed=True)


class Work(NamedTuple):
    """A run is determined by these."""

    experiment: Experiment
    clock: int

    def is_within(self, other):
        """Whether the other is this run, or this run continued."""
        mine, theirs = in_order(self.experiment.changes), in_order(other.experiment.changes)
        same_start = self.experiment.but(changes=()) == other.experiment.but(changes=())
        return same_start and mine == theirs[: len(mine)] and self.clock <= other.clock


def trained(plan, clock, changes):
    """A fresh run, with only so many of the changes made."""
    run = LiveRun(plan.but(changes=in_order(plan.changes)[:changes]), draws=False)
    run.advance(clock)
    return closing(run)


def greedy_by_hand(env, agent):
    """The expected return from the start, backed up over the raw outcomes for as many steps as an episode may take."""
    table = env.table
    taken = [table.outcomes_of(state, agent.q[seen].argmax()) for state, seen in enumerate(table.observation)]
    outcomes, states = np.concatenate(taken), np.repeat(np.arange(len(taken)), list(map(len, taken)))
    values = np.zeros(len(taken))
    for _ in range(env.time_limit or table.step_cap):
        futures = values[outcomes["next_state"]] * ~outcomes["terminated"]
        values = np.bincount(states, outcomes["probability"] * (outcomes["reward"] + futures))
    return table.start @ values


def assert_figures_are_fresh(snapshot, run):
    """Every figure on show, against a fresh run of the same experiment to the same step."""
    with trained(run.experiment, run.clock, run.applied) as fresh:
        assert (snapshot.status["clock"], snapshot.status["progress"]) == (fresh.clock, fresh.progress)
        drawn = [{name: part for name, part in arm.items() if name != "figures"} for arm in snapshot.curves]
        np.testing.assert_equal(drawn, fresh.curves())
        for at, (arm, learner) in enumerate(zip(snapshot.curves, fresh.learners, strict=True)):
            training, greedy = (arm["figures"][name] for name in ("episode_return", "greedy_return"))
            np.testing.assert_equal(training["value"], Run.of(fresh, at).training_return().value)
            if greedy and fresh.clock:
                assert greedy["value"] == pytest.approx(greedy_by_hand(fresh.environment, learner.agent(0)))
        np.testing.assert_equal(snapshot.views, fresh.scene_builder.views([each.look() for each in fresh.learners]))
        np.testing.assert_equal(snapshot.scene, fresh.scene)


def painted_cells(grid):
    return grid.model_dump(include=set(PAINTED))


class Session(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder, self.folder_before = tempfile.TemporaryDirectory(), os.environ["RLCORE_RUNS"]
        os.environ["RLCORE_RUNS"] = self.folder.name
        self.app, self.work, self.links = AppTest.from_function(page, default_timeout=120), [], []
        self.painted_map = None  # as last seen. Only painting it further may replace it

    def teardown(self):
        REGISTRY.close(120)
        os.environ["RLCORE_RUNS"] = self.folder_before
        self.folder.cleanup()

    @property
    def runner(self):
        return self.app.session_state[f"{PAGE}.runner"]

    @property
    def run(self):
        return self.runner.session.run

    def widget(self, kind, label):
        return next(each for each in getattr(self.app.sidebar, kind) if each.label.startswith(label))

    def rerun(self):
        assert not self.app.run().exception
        self.send(SetSpeed(speed="max"))

    def send(self, *commands):
        tell(self.runner, *commands)
        if self.runner.snapshot.status["revision"] > self.app.session_state[f"{PAGE}.drawn"].revision:
            before = self.run.experiment
            self.rerun()
            assert self.run.experiment == before, "the sidebar changed the run, in place of following it"

    def arrive(self, plan, opening=None):
        before = self.app.session_state.get(f"{PAGE}.runner")
        self.app.session_state["arrive"] = lambda: set_up_playground(plan, opening and opening(), False, PAGE)
        self.rerun()
        assert before is None or before.join(120)

    @initialize(
        env=st.sampled_from(ENVIRONMENT_NAMES),
        algorithm=st.sampled_from(("q-learning", "sarsa-lambda")),
        n=st.integers(0, 3),
    )
    def begin(self, env, algorithm, n):
        """At step 50 of a link, with `n` changes still to come."""
        plan, bolder = (experiment(algorithm, env=env, episodes=6, **more) for more in ({}, {"epsilon": 0.25}))
        slippery = plan.grid.but(slip=0.05)
        changes = [
            Change(step=51, label="ε = 0.25", arms=bolder.arms),
            Change(step=80, label="slip", grid=slippery),
            Change(step=400, label="map", grid=slippery.painted([(0, 1)], "#")),
        ]
        self.arrive(plan.but(changes=changes[:n]))
        self.send(RunTo(clock=50))

    @rule(steps=st.sampled_from((1, 40, 700)))
    def play_a_little(self, steps):
        self.send(RunTo(clock=self.run.clock + steps))

    @rule(kind=st.sampled_from(("step", "episode", "reset", "restore")))
    def press(self, kind):
        self.send(Press(kind=kind))

    @precondition(lambda self: (self.run.current.budget.episodes or 0) < 100)
    @rule()
    def finish_or_keep_going(self):
        self.send("extend" if self.run.finished else "play")

    @rule(cells=cells, letter=st.sampled_from("#X."))
    def paint(self, cells, letter):
        self.send(Paint(cells=cells, letter=letter))
        self.painted_map = None

    @rule(cells=cells)
    def paint_a_reward(self, cells):
        self.send(SetReward(cells=cells, reward=-5))
        self.painted_map = None

    @rule(move=st.sampled_from([(label, value) for label, values in LIVE.items() for value in values]))
    def move_a_slider(self, move):
        self.widget("select_slider", move[0]).set_value(move[1])
        self.rerun()
        assert self.widget("select_slider", move[0]).value == move[1]

    @rule(slip=st.sampled_from((0.0, 0.1)))
    def change_a_rule(self, slip):
        self.widget("slider", "Slip").set_value(slip)
        self.rerun()

    @rule(value=st.sampled_from((0.0, -1.0)))
    def change_a_setting_that_starts_afresh(self, value):
        self.widget("number_input", "Initial value").set_value(value)
        self.rerun()

    @rule()
    def change_environment(self):
        self.widget("selectbox", "Environment").set_value(
            ENVIRONMENT_NAMES[self.run.current.env == ENVIRONMENT_NAMES[0]]
        )
        self.rerun()
        self.widget("number_input", "Episodes").set_value(6)
        self.rerun()

    @rule(share=shares)
    def rewind_and_return(self, share):
        clock = int(share * self.run.clock)
        self.send(Seek(clock=clock))
        if self.runner.snapshot.status["moment"] is not None:
            made = sum(change.step <= clock for change in self.run.experiment.changes)
            with trained(self.run.experiment, clock, made) as fresh:
                np.testing.assert_equal(self.runner.snapshot.views["arms"][0]["q"], fresh.learners[0].look()["q"])
        self.send(Seek(clock=self.run.clock))

    @rule(share=shares)
    def branch(self, share):
        self.send(Seek(clock=int(share * self.run.clock)), Branch())

    @rule(action=st.integers(0, 3))
    def steer(self, action):
        self.send(Switch(kind="game", on=True), Move(action=action), Switch(kind="game", on=False))

    @rule(steps=st.sampled_from((1, 300)))
    def play_with_results_hidden(self, steps):
        self.send(Switch(kind="guess", on=True), RunTo(clock=self.run.clock + steps))
        shown = self.runner.snapshot.curves[0]["figures"]["episode_return"]["value"]
        np.testing.assert_equal(shown, Run.of(self.run, 0).training_return().value)
        self.send(Switch(kind="guess", on=False))

    @rule()
    def save(self):
        with store.adding("") as path:
            self.runner.ask(lambda session: saved_run.save(session.run, path, Label()))

    @precondition(lambda self: store.all_entries())
    @rule(number=st.integers(0, 5), how=st.sampled_from(("open", "continue", "replay")))
    def open_from_the_runs_page(self, number, how):
        entries = sorted(store.all_entries(), key=lambda entry: (entry.about.steps, str(entry.document())))
        entry = entries[number % len(entries)]
        with saved_run.opened(entry.path) as saved:
            plan = saved.experiment()
        if how == "replay":
            self.arrive(plan)
        elif entry.has_state:
            self.arrive(plan, lambda: Opening(reopener(entry, how == "continue")))
        else:
            self.arrive(plan, lambda: Opening.at(plan, entry.about.steps))

    @rule(back=st.integers(1, 3), share=st.sampled_from((0, 0.5, 1)))
    def open_a_link(self, back, share):
        clock = self.run.clock
        self.arrive(from_link(self.links[-min(back, len(self.links))]))
        if share:
            self.send(RunTo(clock=int(share * clock)))

    @rule()
    def reload(self):
        run, token = self.run, self.app.session_state[f"{PAGE}.token"]
        with REGISTRY.viewing(token, bool):
            pass
        self.app = AppTest.from_function(page, default_timeout=120)
        self.app.session_state["arrive"] = lambda: _return_to(PAGE, token)
        self.rerun()
        assert self.run is run

    @rule()
    def let_the_runner_expire(self):
        runner, before = self.runner, Work(self.run.experiment, self.run.clock)
        REGISTRY.release(self.app.session_state[f"{PAGE}.token"])
        assert runner.join(120)
        self.rerun()
        assert self.runner is not runner
        assert before.is_within(Work(self.run.experiment, self.run.clock))

    @invariant()
    def every_figure_equals_a_fresh_calculation(self):
        assert self.runner.snapshot.status["error"] is None
        assert_figures_are_fresh(self.runner.snapshot, self.run)

    @invariant()
    def the_sidebar_shows_the_settings_in_force(self):
        now = self.run.current
        (arm,), sidebar = now.arms, self.app.sidebar
        shown = {each.label.split(",")[0]: each.value for each in (*sidebar.select_slider, *sidebar.number_input)}
        fields = type(arm.settings).model_fields
        in_force = {fields[name].title: value for name, value in arm.settings if fields[name].title in shown}
        assert {*LIVE, "Final α"} <= in_force.keys()
        assert {title: shown[title] for title in in_force} == in_force
        assert [each.value for each in sidebar.selectbox[:2]] == [now.env, arm.algorithm]
        assert self.widget("slider", "Slip").value == now.grid.slip
        assert any("to be replayed" in each.value for each in sidebar.markdown) == self.run.replaying

    @invariant()
    def a_mark_names_the_step_size_in_use(self):
        marks = [each for each in self.run.experiment.changes[: self.run.applied] if "α = " in each.label]
        if marks and marks[-1].step < self.run.clock and "final" not in marks[-1].label:
            assert self.run.learners[0].now["alpha"][0] == marks[-1].arms[0].settings.alpha

    @invariant()
    def the_link_replays_to_the_same_state(self):
        link, run = self.runner.snapshot.address["link"], self.run
        self.links += [link] * (link not in self.links)
        with trained(from_link(link), run.clock, run.applied) as replay:
            assert replay.current == run.current
            np.testing.assert_equal(replay.learners[0].look(), run.learners[0].look())
        assert len(from_link(link).changes) == len(run.experiment.changes)

    @invariant()
    def no_work_has_become_unreachable(self):
        """Each run that was ever on show is the present one or on the Runs page, as it was or continued."""
        run, reachable = self.run, [Work(self.run.experiment, self.run.clock)]
        if run.clock or run.experiment.changes:
            self.work.append(reachable[0])
        recent.finish_writing()
        for entry in store.all_entries():
            with saved_run.opened(entry.path) as saved:
                reachable.append(Work(saved.experiment(), entry.about.steps))
        assert [work for work in self.work if not any(map(work.is_within, reachable))] == []

        maps = [painted_cells(each.experiment.settled().grid) for each in reachable]
        cells = painted_cells(run.current.grid)
        assert self.painted_map in (None, *maps, cells)
        is_painted = cells != painted_cells(ENVIRONMENTS[run.current.env].grid)
        self.painted_map = cells if is_painted and not run.replaying else None

        copies = Counter((str(each.document()), each.about.steps) for each in store.recent_entries())
        assert max(copies.values(), default=1) == 1


Session.TestCase.settings = settings(
    max_examples=20,
    stateful_step_count=30,
    suppress_health_check=list(HealthCheck),
    phases=[Phase.generate],  # a failure prints its steps, which are few. Shrinking them would take minutes
)
TestSession = Session.TestCase
