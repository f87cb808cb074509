"""The lessons on offer: the built-in course, and a teacher's own folder."""

import os
from pathlib import Path

from rlcore.lessons.course import COURSE_FOLDER, LessonSet, read_folder
from rlcore.lessons.lesson import Lesson

FOLDER_VARIABLE = "RL_PLAYGROUND_LESSONS"


def lesson_set() -> LessonSet:
    """A teacher's lessons follow the course, and replace those of the same name."""
    built_in = read_folder(COURSE_FOLDER)
    if not (folder := os.environ.get(FOLDER_VARIABLE)):
        return built_in
    try:
        own = read_folder(Path(folder))
    except ValueError as error:
        own = LessonSet({}, [str(error)])
    return LessonSet(built_in.lessons | own.lessons, built_in.problems + own.problems)


def course() -> list[Lesson]:
    return list(lesson_set().lessons.values())
