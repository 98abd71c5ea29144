"""Which lessons there are, and their exercises. A lesson's module is loaded only when its cases are wanted."""

import difflib
import json
import runpy
from collections.abc import Iterable, Mapping
from contextvars import ContextVar
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from types import MappingProxyType

from shared.checking import Exercise
from shared.settings import PACKAGE, SetupError
from shared.translation import _

MODULES = PACKAGE / "exercises"
PREFIX = "lesson_"
INDEX = PACKAGE / "catalogue.json"
"""Generated, since importing every lesson to learn its names would load MCP and the sandbox for all of them."""


def modules_in(folder: Path) -> dict[str, Path]:
    return {path.stem.removeprefix(PREFIX): path for path in sorted(folder.glob(f"{PREFIX}*.py"))}


def _exercises_among(values: Mapping[str, object]) -> list[Exercise]:
    return [value for value in values.values() if isinstance(value, Exercise)]


def _copies(exercises: Iterable[Exercise]) -> list[Exercise]:
    """So that cases added in one catalogue are in no other."""
    return [replace(exercise, cases=list(exercise.cases)) for exercise in exercises]


def _from_module(lesson: str) -> list[Exercise]:
    return _copies(_exercises_among(vars(import_module(f"shared.exercises.{PREFIX}{lesson}"))))


def _run(path: Path) -> dict[str, object]:
    try:
        return runpy.run_path(str(path))
    except Exception as error:
        raise SetupError(f"{path} raised {type(error).__name__}: {error}") from error


class Catalogue:
    def __init__(
        self, names: Mapping[str, Iterable[str]], loaded: Mapping[str, list[Exercise]] | None = None
    ) -> None:
        self.names: Mapping[str, tuple[str, ...]] = MappingProxyType({k: tuple(v) for k, v in names.items()})
        """Each lesson's exercise names, in order."""
        self._loaded = dict(loaded or {})

    @classmethod
    def _of(cls, loaded: dict[str, list[Exercise]], others: Mapping[str, Iterable[str]]) -> "Catalogue":
        return cls({**others, **{lesson: [e.name for e in its] for lesson, its in loaded.items()}}, loaded)

    @classmethod
    def of_modules(cls) -> "Catalogue":
        """What the index is made from."""
        return cls._of({lesson: _from_module(lesson) for lesson in modules_in(MODULES)}, {})

    def index_text(self, lessons: Iterable[str] | None = None) -> str:
        return (
            json.dumps({lesson: self.names[lesson] for lesson in sorted(lessons or self.names)}, indent=1)
            + "\n"
        )

    @property
    def lessons(self) -> list[str]:
        return list(self.names)

    def exercises(self, lesson: str) -> tuple[Exercise, ...]:
        if lesson not in self._loaded:
            self._loaded[lesson] = _from_module(lesson)
        return tuple(self._loaded[lesson])

    def lesson_of(self, name: str) -> str:
        for lesson, names in self.names.items():
            if name in names:
                return lesson
        known = [one for names in self.names.values() for one in names]
        [closest] = difflib.get_close_matches(name, known, n=1, cutoff=0)
        raise SetupError(
            _('There is no exercise "{name}". Did you mean "{closest}"?', name=name, closest=closest)
        )

    def find(self, name: str) -> Exercise:
        return next(exercise for exercise in self.exercises(self.lesson_of(name)) if exercise.name == name)

    def with_lessons(self, modules: Mapping[str, Path]) -> "Catalogue":
        """A new catalogue that has an instructor's lessons too."""
        own = {lesson: _exercises_among(_run(path)) for lesson, path in modules.items()}
        taken = {*self.names, *(name for names in self.names.values() for name in names)}
        for lesson, exercises in own.items():
            path, names = modules[lesson], {lesson, *(exercise.name for exercise in exercises)}
            if clash := taken & names:
                raise SetupError(f"{path}: the course already uses the name {min(clash)}. Choose another.")
            if not exercises:
                raise SetupError(f'{path} defines no exercise. Add one: Exercise("name", points=1).')
            if empty := [exercise.name for exercise in exercises if not exercise.cases]:
                raise SetupError(f"{path}: {empty[0]} has no public case.")
            taken |= names
        return self._of(own, self.names)

    def with_private_cases(self, files: Iterable[Path]) -> "Catalogue":
        """A new catalogue, in which each case that these files add to an exercise is private."""
        extended = Catalogue(self.names, {lesson: _copies(its) for lesson, its in self._loaded.items()})
        found: dict[str, tuple[Exercise, int]] = {}
        token = _extending.set((extended, found))
        try:
            for path in files:
                if any(one.name not in found for one in _exercises_among(_run(path))):
                    raise SetupError(
                        f"{path} defines an exercise. Move it to a {PREFIX}NAME.py, and use find() here."
                    )
        finally:
            _extending.reset(token)
        for exercise, public in found.values():
            exercise.cases[public:] = [replace(case, private=True) for case in exercise.cases[public:]]
        return extended


COURSE = Catalogue(json.loads(INDEX.read_bytes()))
_extending: ContextVar[tuple[Catalogue, dict[str, tuple[Exercise, int]]]] = ContextVar("extending")


def find(name: str) -> Exercise:
    """An exercise of the course or, for a file of private cases, of the catalogue that it adds to."""
    catalogue, found = _extending.get((COURSE, {}))
    exercise = catalogue.find(name)
    found.setdefault(name, (exercise, len(exercise.cases)))
    return exercise
