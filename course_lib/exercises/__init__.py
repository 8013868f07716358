"""Exercises that say what went wrong: `check("4.2", my_answer)`."""

from course_lib.exercises.catalogue import LESSONS, check, homework_score, of_lesson, start_homework
from course_lib.exercises.project import Project

__all__ = ["LESSONS", "Project", "check", "homework_score", "of_lesson", "start_homework"]
