from course_lib.exercises.checker import Exercise

EXERCISES: dict[str, Exercise] = {}
