"""A lesson's experiments on the page: a prediction, the live run, and its verdict."""

import secrets
from dataclasses import dataclass, replace

import streamlit as st

from rlcore.runs.commands import Configure, Press, SetSpeed
from rlcore.runs.lessons import OPENING_SEED, fresh_seed, verdicts
from rlcore.runs.watched import WatchedRun
from rlcore.spec.deep_settings import Networked
from rlcore.spec.experiment import Experiment
from rlcore.spec.lesson import Lesson, Part
from rlui import charts
from rlui.live import live_view, page_runner
from rlui.opening import open_in_playground
from rlui.text import plain
from rlui.verdict_cards import claim_cards, headline, paragraph

# The browser knows when the run ends, so the server need not poll: it hears once that its panel is out of date.
_WATCHER = """
export default ({ parentElement, data, setTriggerValue }) => {
  clearInterval(parentElement.timer);
  parentElement.timer = setInterval(() => {
    const state = document.querySelector(".rl-live")?.dataset.state;
    if (!state || ["error", "preparing"].includes(state) || (state === "finished") === data.finished) return;
    clearInterval(parentElement.timer);
    setTriggerValue("outdated", true);
  }, 150);
  return () => clearInterval(parentElement.timer);
};
"""


@dataclass
class Trial:
    """One student's work on one part. Each has a run of its own, so that going back shows its verdict again."""

    page: str
    part: Part
    first_seed: int = OPENING_SEED
    guess: str | None = None

    @property
    def experiment(self) -> Experiment:
        return self.part.experiment(range(self.first_seed, self.first_seed + self.part.seeds))

    @property
    def finished_run(self) -> WatchedRun | None:
        runner = page_runner(self.page)
        if runner.bench and runner.snapshot.status["state"] == "finished":
            run = runner.bench.run
            return run if run.finished and runner.bench.requested == self.experiment else None
        return None

    @property
    def paced(self) -> bool:
        """Tables start slowly enough to follow. Networks need their time, and their curves should begin at once."""
        return not any(isinstance(arm.settings, Networked) for arm in self.experiment.arms)

    def predict(self, guess: str) -> None:
        self.guess = guess
        if self.paced:
            self._play()
        else:
            self.hurry()

    def hurry(self) -> None:
        page_runner(self.page).send(SetSpeed(speed="max"))
        self._play()

    def rerun(self) -> None:
        self.first_seed = fresh_seed()
        page_runner(self.page).send(Configure(experiment=self.experiment))
        self.hurry()

    def _play(self) -> None:
        if not self.finished_run:  # it would start over
            page_runner(self.page).send(Press(kind="play"))


def show_trials(lesson: Lesson) -> None:
    parts, at = lesson.parts, 0
    with st.container(horizontal=True, vertical_alignment="center", key="lesson-parts"):
        if len(parts) > 1:
            at = st.segmented_control(
                "Experiment",
                range(len(parts)),
                default=0,
                required=True,
                format_func=lambda index: plain(parts[index].title),
                key=f"lessons.{lesson.name}.part",
                label_visibility="collapsed",
                persist_state="session",
            )
        st.html(paragraph(parts[at].setup, "lesson-setup"))
    trial = _trial(f"lessons.{lesson.name}.{at}", parts[at])
    _panel(trial)
    live_view(trial.page, trial.experiment, _charts(trial.part), detailed=False)


def _trial(key: str, part: Part) -> Trial:
    if key not in st.session_state or st.session_state[key].part != part:  # its teacher may have edited the file
        st.session_state[key] = Trial(f"lesson-{secrets.token_hex(4)}", part)
    return st.session_state[key]


def _charts(part: Part) -> charts.Slots:
    """The part's own curves. The last of them has a menu with all the others."""
    offered = [replace(chart, width=1.6) for slot in charts.COMPARE for chart in slot]
    slots = [[next(chart for chart in offered if curve in chart.lines)] for curve in part.curves]
    return [*slots[:-1], slots[-1] + [chart for chart in offered if [chart] not in slots]]


@st.fragment
def _panel(trial: Trial) -> None:
    part, run = trial.part, trial.finished_run
    with st.container(key="lesson-panel", gap="xsmall"):
        found = verdicts(part, run) if run else []
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", key="lesson-headline"):
            st.html(headline(part, trial.guess, found, run.experiment if run else None, trial.experiment))
            if run:
                st.button("Fresh seeds", icon=":material/casino:", on_click=trial.rerun, type="tertiary")
            elif trial.guess and trial.paced:
                st.button("Skip to the verdict", icon=":material/fast_forward:", on_click=trial.hurry, type="tertiary")
            if st.button("Open in the playground", icon=":material/tune:", type="tertiary"):
                open_in_playground(trial.experiment)
        if run:
            st.html(claim_cards(found))
        else:
            _ask(trial)
        data = {"finished": bool(run), "drawn": secrets.token_hex(4)}  # new each time, so that the script runs again
        watcher = st.components.v2.component("run_watcher", js=_WATCHER, isolate_styles=False)
        watcher(key="lesson-watcher", data=data, on_outdated_change=lambda: None)


def _ask(trial: Trial) -> None:
    st.html(paragraph(trial.part.prediction.ask, "lesson-ask"))
    with st.container(horizontal=True, gap="xsmall", key="lesson-choices"):
        for choice in trial.part.prediction.choices:
            st.button(
                plain(choice),
                disabled=trial.guess not in (None, choice),
                on_click=trial.predict,
                args=[choice],
            )
