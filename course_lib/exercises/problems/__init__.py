"""The problems at the end of each lesson, as far as their answers can be checked."""
