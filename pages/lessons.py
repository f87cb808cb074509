"""The course: a lesson's words on the left, its experiments and their verdicts on the right."""

import streamlit as st

from rlui.lessons.course import shelf
from rlui.lessons.text import choose_lesson, show_lesson
from rlui.lessons.trial import show_trials

with st.container(key="lesson-page"):
    words, experiments = st.columns([1, 3], gap="medium")
    with words:
        lesson = choose_lesson(shelf())
        show_lesson(lesson)
    with experiments:
        show_trials(lesson)
