"""The front page's demonstration, and its list of lessons."""

from dataclasses import replace

import streamlit as st

from rlcore.live.commands import SetSpeed
from rlui.lessons.course import course
from rlui.lessons.progress import read_progress
from rlui.live import charts
from rlui.live.opening import preset_experiment
from rlui.live.view import DEMONSTRATION, live_view, page_runner, play_on_arrival
from rlui.server.visitors import visitor
from rlui.text import plain

_DEMONSTRATION_SEEDS = 30
_DEMONSTRATION_RATE = 1500  # steps a second; the usual slow start would leave the curves empty for six seconds


def demonstration() -> None:
    """Q-learning and SARSA on the cliff, from the start at each visit."""
    first, second = (preset_experiment(name, "cliff") for name in ("q-learning", "sarsa"))
    play_on_arrival(DEMONSTRATION)
    with st.container(key="demonstration"):
        both = first.but(arms=first.arms + second.arms, seeds=range(_DEMONSTRATION_SEEDS))
        live_view(DEMONSTRATION, both, [[replace(charts.EXPLORING, width=1.0)]], detailed=False)
    page_runner(DEMONSTRATION).send(SetSpeed(speed=_DEMONSTRATION_RATE))


def course_list() -> None:
    progress = read_progress(visitor())
    with st.container(key="course", gap=None):
        for number, lesson in enumerate(course(), 1):
            notes = " · ".join(
                filter(None, [progress.in_words(lesson), "You are here" * (lesson.name == progress.lesson)])
            )
            label = f"`{number}` **{plain(lesson.title)}** {plain(lesson.question)}" + f" *{notes}*" * bool(notes)
            st.page_link("pages/lessons.py", label=label, query_params={"lesson": lesson.name}, width="stretch")
