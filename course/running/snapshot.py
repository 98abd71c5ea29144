"""Finds and undoes a notebook's changes to the code that checks rely on: the course's, and what that imports."""

import builtins
import sys
from collections.abc import Iterator
from operator import attrgetter, is_
from types import FunctionType, ModuleType
from typing import Any

from shared.checking import Exercise
from shared.checking.blame import is_the_learners

COURSE_CODE = (
    "shared.catalogue",
    "shared.checking",
    "shared.errors",
    "shared.exercises",
    "shared.models",
    "shared.pauses",
    "shared.rigs",
    "course.running",
)
REACHED_INDIRECTLY = ("builtins", "asyncio.runners", "asyncio.base_events", "json.encoder")
THE_NOTEBOOK_S_TO_SET = {"sys", "warnings", "logging", "builtins.input", "builtins.print", "builtins._"}
ABSENT = object()
CODE = attrgetter("__code__")


def _classes_in(module: ModuleType) -> Iterator[type]:
    home = module.__name__
    return (v for v in vars(module).values() if isinstance(v, type) and v.__module__.startswith(home))


def _imported_by(modules: list[ModuleType]) -> Iterator[Any]:
    named = [sys.modules[name] for name in REACHED_INDIRECTLY]
    for value in [*named, *(value for module in modules for value in vars(module).values())]:
        if isinstance(value, type):
            yield from value.__mro__
        elif isinstance(value, ModuleType) and value.__name__ not in THE_NOTEBOOK_S_TO_SET:
            yield value
            if value.__name__.partition(".")[0] in sys.stdlib_module_names:
                yield from _classes_in(value)


def _can_change(owner: Any) -> bool:
    return not (isinstance(owner, type) and owner.__flags__ & 1 << 8)  # Python's own types are immutable.


def _is_code(value: object) -> bool:
    return callable(value) or isinstance(value, ModuleType | property | classmethod)


def _comes_from_a_library(value: object) -> bool:
    """Libraries load their parts on first use, and some patch Python, as `nest_asyncio` does."""
    if isinstance(value, FunctionType):
        return not is_the_learners(value.__code__.co_filename)
    return isinstance(value, type) and value.__module__.partition(".")[0] == "asyncio"


class Snapshot:
    def __init__(self, exercises: list[Exercise]) -> None:
        self._modules = {name: one for name, one in list(sys.modules.items()) if name.startswith(COURSE_CODE)}
        modules = list(self._modules.values())
        ours = [*modules, *(kind for module in modules for kind in _classes_in(module))]
        ours += [one for exercise in exercises for one in (exercise, *exercise.cases)]
        self._ours = set(map(id, ours))
        owners = {id(one): one for one in [*ours, *_imported_by(modules)] if _can_change(one)}
        self._saved = [(one, vars(one), dict(vars(one))) for one in owners.values()]
        values = (value for _owner, _now, saved in self._saved for value in saved.values())
        self._functions = list({value for value in values if isinstance(value, FunctionType)})
        self._code = list(map(CODE, self._functions))
        cases = [case for exercise in exercises for case in exercise.cases]
        cells = (cell for case in cases for cell in getattr(case.run, "__closure__", None) or ())
        self._cells = [(cell, cell.cell_contents) for cell in cells if callable(cell.cell_contents)]
        self._lists = [(exercise.cases, list(exercise.cases)) for exercise in exercises]

    def restore(self) -> list[str]:
        """Returns the names of what had been changed."""
        changed: list[str] = []
        for owner, now, saved in self._saved:
            if len(now) != len(saved) or not all(map(is_, now.values(), saved.values())):
                changed += self._restore_names(owner, dict(now), saved)
        if not all(map(is_, map(CODE, self._functions), self._code)):
            for function, code in zip(self._functions, self._code, strict=True):
                if function.__code__ is not code:
                    function.__code__ = code
                    changed.append(code.co_qualname)
        for name, module in self._modules.items():
            if sys.modules.get(name) is not module:
                sys.modules[name] = module
                changed.append(name)
        for cell, contents in self._cells:
            if cell.cell_contents is not contents:
                cell.cell_contents = contents
                changed.append("a case")
        for cases, saved_cases in self._lists:
            if len(cases) != len(saved_cases) or not all(map(is_, cases, saved_cases)):
                cases[:] = saved_cases
                changed.append("a list of cases")
        return changed

    def _restore_names(self, owner: Any, now: dict[str, Any], saved: dict[str, Any]) -> Iterator[str]:
        for name in sorted(now.keys() | saved.keys()):
            old, new = saved.get(name, ABSENT), now.get(name, ABSENT)
            full_name = f"{getattr(owner, '__name__', type(owner).__name__)}.{name}"
            if (
                old is not new
                and full_name not in THE_NOTEBOOK_S_TO_SET
                and self._matters(owner, name, old, new)
            ):
                delattr(owner, name) if old is ABSENT else setattr(owner, name, old)
                yield full_name

    def _matters(self, owner: Any, name: str, old: object, new: object) -> bool:
        if (
            old is ABSENT
            and isinstance(owner, ModuleType)
            and (owner is builtins or name not in vars(builtins))
        ):
            return False  # A new name that hides nothing.
        if id(owner) in self._ours and old is not ABSENT:
            return not name.startswith("_abc")
        return (_is_code(old) or _is_code(new)) and not _comes_from_a_library(new)
