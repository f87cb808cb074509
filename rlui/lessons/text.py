"""The reading column of the Lessons page. All of a lesson's text is escaped."""

from html import escape

import streamlit as st

from rlcore.lessons.course import LessonSet
from rlcore.lessons.lesson import Lesson
from rlui.lessons.progress import Progress, read_progress, record
from rlui.lessons.verdict_cards import paragraph
from rlui.server.visitors import visitor
from rlui.text import plain, show_problem

_OPEN = "open_lesson"


def choose_lesson(lesson_set: LessonSet) -> Lesson:
    """The address names the lesson, so that it can be linked to. Without that, it is the one that was open last."""
    names, progress = list(lesson_set.lessons), read_progress(visitor())
    numbered = enumerate(lesson_set.lessons.items(), 1)
    titles = {name: _title(number, lesson, progress) for number, (name, lesson) in numbered}
    last = st.session_state.get(_OPEN, progress.lesson)  # the tab's own comes first: another tab must not move it
    wanted = st.query_params.get("lesson", last if last in names else names[0])
    name = st.session_state[_OPEN] = wanted if wanted in names else names[0]
    if wanted == name:
        record(visitor(), lesson=name)
    at = names.index(name)
    with st.container(horizontal=True, gap="xxsmall", key="lesson-picker"):
        st.menu_button(
            f"Lesson {at + 1} of {len(names)}",
            names,
            format_func=titles.__getitem__,
            key="lesson",
            on_click=lambda: _go_to(st.session_state["lesson"]),
            width="stretch",
        )
        for label, icon, neighbour in (("Previous", "chevron_left", at - 1), ("Next", "chevron_right", at + 1)):
            st.button(
                f"{label} lesson",
                icon=f":material/{icon}:",
                disabled=not 0 <= neighbour < len(names),
                on_click=_go_to,
                args=[names[neighbour % len(names)]],
            )
    if wanted != name:
        show_problem(f"There is no lesson called {wanted!r:.60}, so this is the first one.")
    for problem in lesson_set.problems:
        show_problem(problem)
    return lesson_set.lessons[name]


def _title(number: int, lesson: Lesson, progress: Progress) -> str:
    done = progress.in_words(lesson)
    return f"{number}\\. {plain(lesson.title)}" + f" :primary[{done}]" * bool(done)


def _go_to(name: str) -> None:
    st.query_params["lesson"] = name


def show_lesson(lesson: Lesson) -> None:
    heading = f"<p class='lesson-label'>{escape(lesson.title)}</p><h1>{escape(lesson.question)}</h1>"
    st.html(f"<div class='lesson-text'>{heading}{_paragraphs(lesson.explanation)}</div>")
    st.latex(lesson.equation)
    source = paragraph(lesson.source, "lesson-source") if lesson.source else ""
    heading = "<h2 class='lesson-label'>Where it does not apply</h2>"
    st.html(f"<div class='lesson-text'>{heading}{_paragraphs(lesson.limits)}{source}</div>")


def _paragraphs(text: str) -> str:
    return "".join(map(paragraph, text.split("\n\n")))
