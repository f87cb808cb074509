"""The course: a lesson's text on the left, its experiments and their verdicts on the right."""

import streamlit as st

from rlui.lessons.course import lesson_set
from rlui.lessons.parts import show_parts
from rlui.lessons.text import choose_lesson, show_lesson

with st.container(key="lesson-page"):
    words, experiments = st.columns([1, 3], gap="medium")
    with words:
        lesson = choose_lesson(lesson_set())
        show_lesson(lesson)
    with experiments:
        show_parts(lesson)
