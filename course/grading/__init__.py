"""Grades a class in four steps: `collect`, `assign`, `marks` and `publish`. A grade is right, or it waits."""
