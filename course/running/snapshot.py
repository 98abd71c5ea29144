"""Undoes a notebook's changes to the course's own code, before its answers are checked."""

import sys
from collections.abc import Iterator
from types import FunctionType
from typing import Any

from shared.checking import Exercise

GUARDED = (
    "shared.catalogue",
    "shared.checking",
    "shared.exercises",
    "shared.models",
    "shared.rigs",
    "course.running",
)


def _guarded_objects(exercises: list[Exercise]) -> Iterator[Any]:
    for name, module in list(sys.modules.items()):
        if name.startswith(GUARDED):
            yield module
            yield from (v for v in vars(module).values() if isinstance(v, type) and v.__module__ == name)
    for exercise in exercises:
        yield from (exercise, *exercise.cases)


class Snapshot:
    def __init__(self, exercises: list[Exercise]) -> None:
        self._attributes = [(owner, dict(vars(owner))) for owner in _guarded_objects(exercises)]
        values = (value for _owner, saved in self._attributes for value in saved.values())
        self._code = {value: value.__code__ for value in values if isinstance(value, FunctionType)}
        self._cases = [(exercise.cases, list(exercise.cases)) for exercise in exercises]

    def restore(self) -> bool:
        """Returns whether anything had been changed."""
        changed = False
        for owner, saved in self._attributes:
            now = vars(owner)
            for name, value in saved.items():
                if now.get(name, self) is not value and not name.startswith("_abc"):
                    setattr(owner, name, value)
                    changed = True
        for function, code in self._code.items():
            if function.__code__ is not code:
                function.__code__, changed = code, True
        for cases, saved_cases in self._cases:
            if cases != saved_cases:
                cases[:], changed = saved_cases, True
        return changed
