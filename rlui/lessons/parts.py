"""A lesson's experiments on the page: a prediction, the live run, and its verdict."""

import hmac
import secrets
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import streamlit as st

from rlcore.core.experiment import MAX_BUDGET, Experiment
from rlcore.lessons.course import fresh_seed, run_part, verdicts
from rlcore.lessons.lesson import Lesson, Part
from rlcore.live.commands import Configure, Press, SetSpeed
from rlcore.live.reopening import resume
from rlcore.training.live_run import LiveRun
from rlui.lessons.progress import PartProgress, part_key, read_progress, record
from rlui.lessons.verdict_cards import claim_cards, headline, paragraph
from rlui.live import charts
from rlui.live.opening import open_in_playground
from rlui.live.view import Opening, live_view, page_runner, take_over
from rlui.server.visitors import visitor
from rlui.text import plain

_SECRET = secrets.token_bytes()
# The style sheet shows this in place of the headline whenever the view is paused, which takes no rerun.
_PAUSED = (
    "<p class='lesson-paused'><span class='lesson-label'>Your prediction</span> "
    "The run is paused. Press Play, and the verdict comes when it ends.</p>"
)

# The browser asks for a rerun when the run ends, so the server need not poll.
_RERUN_WHEN_FINISHED = """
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


@dataclass(frozen=True)
class PartRun:
    """One student's work on one part. Each has a run of its own, which all of that student's tabs share."""

    lesson: Lesson
    part: Part

    @property
    def key(self) -> str:
        return part_key(self.lesson, self.part)

    @property
    def page(self) -> str:
        return f"lesson-{self.key}"

    @property
    def progress(self) -> PartProgress:
        return read_progress(visitor()).of(self.lesson, self.part)

    @property
    def experiment(self) -> Experiment:
        first = self.progress.first_seed
        return self.part.experiment(range(first, first + self.part.seeds))

    @property
    def finished_run(self) -> LiveRun | None:
        runner = page_runner(self.page)
        if runner.session and runner.snapshot.status["state"] == "finished":
            run = runner.session.run
            return run if run.finished and runner.session.requested == self.experiment else None
        return None

    def find_run(self) -> None:
        """Attach to the part's run if the server still has it. Otherwise resume a started one from Recent."""
        take_over(self.page, hmac.new(_SECRET, f"{visitor()} {self.key}".encode(), "sha256").hexdigest())
        if self.progress.guess or self.progress.verdicts:
            st.session_state[f"{self.page}.opening"] = Opening(partial(resume, visitor(), self.experiment, MAX_BUDGET))

    def record(self, progress: PartProgress) -> None:
        record(visitor(), parts={self.key: progress})

    def predict(self, guess: str) -> None:
        self.record(self.progress.but(guess=guess))
        self._play()

    def skip_to_verdict(self) -> None:
        page_runner(self.page).send(SetSpeed(speed="max"))
        self._play()

    def rerun(self) -> None:
        self.record(PartProgress(first_seed=fresh_seed(), guess=self.progress.guess))
        page_runner(self.page).send(Configure(experiment=self.experiment))
        self.skip_to_verdict()

    def start_over(self) -> None:
        self.record(PartProgress())
        runner = page_runner(self.page)
        for command in (Configure(experiment=self.experiment), Press(kind="reset"), SetSpeed(speed="auto")):
            runner.send(command)
        with suppress(ValueError):  # it may have no run at all
            runner.ask(id)  # until the finished run has gone, the panel would judge it again

    def _play(self) -> None:
        if not self.finished_run:  # it would start over
            page_runner(self.page).send(Press(kind="play"))


def show_parts(lesson: Lesson) -> None:
    parts, at = lesson.parts, 0
    with st.container(horizontal=True, vertical_alignment="center", key="lesson-parts"):
        if len(parts) > 1:
            key = f"lessons.{lesson.name}.part"
            st.session_state.setdefault(key, min(read_progress(visitor()).chosen.get(lesson.name, 0), len(parts) - 1))
            chosen = st.segmented_control(
                "Experiment",
                range(len(parts)),
                required=True,
                format_func=lambda index: plain(parts[index].title),
                key=key,
                label_visibility="collapsed",
                persist_state="session",
            )
            at = chosen or 0
            record(visitor(), chosen={lesson.name: at})
        st.html(paragraph(parts[at].setup, "lesson-setup"))
    part_run = PartRun(lesson, parts[at])
    if f"{part_run.page}.token" not in st.session_state:
        part_run.find_run()
    _panel(part_run)
    live_view(part_run.page, part_run.experiment, _charts(part_run.part), detailed=False)


def _charts(part: Part) -> charts.Slots:
    """The part's own curves. The last of them has a menu with all the others."""
    offered = [replace(chart, width=1.6) for slot in charts.COMPARE for chart in slot]
    slots = [[next(chart for chart in offered if curve in chart.lines)] for curve in part.curves]
    return [*slots[:-1], slots[-1] + [chart for chart in offered if [chart] not in slots]]


@st.fragment
def _panel(part_run: PartRun) -> None:
    part, progress, planned, run = part_run.part, part_run.progress, part_run.experiment, part_run.finished_run
    is_finished = run is not None
    if run and run.experiment.changes and all(change.budget for change in run.experiment.changes):
        run = None  # it was only extended, and the claims are about the lesson's own budget
        if not progress.verdicts:
            with st.spinner("Running the lesson's own budget again…"):
                part_run.record(progress := progress.with_verdicts(run_part(part, planned.seeds)))
    found = verdicts(part, run) if run else progress.verdicts
    if run and run.experiment == planned:
        part_run.record(progress.with_verdicts(found))
        if not progress.verdicts and part_run.progress.verdicts:
            st.rerun()  # the menu of lessons shows what is done
    with st.container(key="lesson-panel", gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", key="lesson-headline"):
            ran = run.experiment if run else planned if found else None
            st.html(_PAUSED * bool(progress.guess and not found) + headline(part, progress.guess, found, ran, planned))
            if found:
                _action(part_run, "Fresh seeds", "casino", part_run.rerun)
                if _action(part_run, "Start over", "undo"):
                    part_run.start_over()
                    st.rerun()
            elif progress.guess:
                _action(part_run, "Skip to the verdict", "fast_forward", part_run.skip_to_verdict)
            if _action(part_run, "Open in the playground", "tune"):
                open_in_playground(planned)
        if found:
            st.html(claim_cards(found))
        else:
            _ask(part_run, progress.guess)
        data = {"finished": is_finished, "drawn": secrets.token_hex(4)}  # new each time, so that the script runs again
        watcher = st.components.v2.component("run_watcher", js=_RERUN_WHEN_FINISHED, isolate_styles=False)
        watcher(key="lesson-watcher", data=data, on_outdated_change=lambda: None)


def _action(part_run: PartRun, label: str, icon: str, on_click: Callable[[], None] | None = None) -> bool:
    return st.button(label, f"{part_run.page}.{icon}", icon=f":material/{icon}:", on_click=on_click, type="tertiary")


def _ask(part_run: PartRun, guess: str | None) -> None:
    st.html(paragraph(part_run.part.prediction.ask, "lesson-ask"))
    with st.container(horizontal=True, gap="xsmall", key="lesson-choices"):
        for choice in part_run.part.prediction.choices:
            st.button(
                plain(choice),
                key=f"{part_run.page}.choice.{choice}",
                disabled=guess not in (None, choice),
                on_click=part_run.predict,
                args=[choice],
            )
