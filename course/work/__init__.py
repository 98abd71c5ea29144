"""Finds the work in a set of files, and which of it counts. `grade`, `submit` and `progress` all use it."""
