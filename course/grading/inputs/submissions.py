"""Sorts the files that were handed in into students, lessons and attempts."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import count
from pathlib import Path, PurePosixPath

from course import ipynb
from course.grading.inputs.identity import Identity, from_lms_name
from course.lessons import published
from course.work.recognise import lessons_in
from course.work.walk import Entry, is_zip, walk
from shared.exercises import lesson_index
from shared.settings import SetupError
from shared.translation import ENGLISH

MOST_CODE_CHARACTERS = 1_000_000
INSTRUCTORS_FILES = (".csv", ".tsv", ".xlsx", ".ods", ".md")
WORK_FOLDERS = {"my-work", "notebooks"}


@dataclass
class Attempt:
    """One file. Its code waits on disk, so that a large class takes no more memory than a small one."""

    parts: tuple[str, ...]
    saved: tuple[float, ...]
    file: str = ""
    identity: Identity = Identity("")
    lessons: list[str] = field(default_factory=list)
    language: str = ENGLISH
    version: str | None = None
    problem: str = ""
    stray: bool = False
    """Not meant as a notebook. It matters only if the student handed in nothing else."""
    stored: Path = Path()

    def cells(self) -> list[str]:
        return list(json.loads(self.stored.read_bytes()))

    @property
    def order(self) -> tuple[object, ...]:
        # Among files saved together, `hw (2)` and `hw-10` come after `hw` and `hw-9`.
        numbers = [int(n) for n in re.findall(r"\d{1,18}", PurePosixPath(self.file).stem)]
        return (self.identity.late, self.identity.attempt, self.saved, numbers, self.file)

    def is_other_version(self, lesson: str) -> bool:
        current = _published_version(lesson, self.language)
        return bool(self.version and current and self.version != current)


@dataclass
class Student:
    name: str
    identity: Identity
    attempts: list[Attempt] = field(default_factory=list)
    name_on_roster: str = ""

    def by_lesson(self) -> dict[str, list[Attempt]]:
        """Oldest first."""
        found: dict[str, list[Attempt]] = {}
        for attempt in sorted(self.attempts, key=lambda one: one.order):
            for lesson in attempt.lessons:
                found.setdefault(lesson, []).append(attempt)
        return dict(sorted(found.items()))

    def unreadable(self) -> list[Attempt]:
        meant = [attempt for attempt in self.attempts if not attempt.stray]
        return [attempt for attempt in meant or self.attempts[:1] if attempt.problem]


@cache
def _published_version(lesson: str, language: str) -> str | None:
    path = published(language).get(lesson)
    return ipynb.stamped_version(ipynb.read(path)) if path else None


def _attempt(entry: Entry, stored: Path) -> Attempt:
    attempt = Attempt(entry.parts, entry.saved, problem=entry.problem, stored=stored)
    meant = ".ipynb" in entry.parts[-1].lower() or is_zip(entry.parts[-1])
    try:
        notebook = ipynb.parse(entry.content)
    except ipynb.NotANotebook as problem:
        attempt.problem, attempt.stray = entry.problem or str(problem), not meant
        return attempt
    cells = ipynb.code_of(notebook)
    if sum(map(len, cells)) > MOST_CODE_CHARACTERS:
        attempt.problem = f"it holds more than {MOST_CODE_CHARACTERS:,} characters of code"
        return attempt
    attempt.lessons = lessons_in(cells)
    attempt.problem = "" if attempt.lessons else "it has no exercise of any known lesson"
    attempt.language, attempt.version = ipynb.language_of(notebook), ipynb.stamped_version(notebook)
    stored.write_text(json.dumps(cells), encoding="ascii")
    return attempt


def _stem(name: str) -> str:
    return re.sub(r"(\.ipynb)?\.\w+$", "", name, flags=re.IGNORECASE) or name


def _named_for_a_lesson(name: str) -> bool:
    return _stem(name) in lesson_index()


def _below_the_class(root: Path, attempts: list[Attempt]) -> int:
    """How many leading parts of each path name the class's zip and its wrapping folder, not a student."""
    if not (root.is_file() and is_zip(root.name)):
        return 0
    inside = [attempt.parts[1:] for attempt in attempts if not attempt.stray]
    if all(_named_for_a_lesson(parts[-1]) and {*parts[:-1][:1]} <= WORK_FOLDERS for parts in inside):
        return 0  # One student's bundle.
    tops = {parts[0] if len(parts) > 1 else None for parts in inside}
    if len(tops) > 1 or None in tops:
        return 1
    below = {parts[1] for parts in inside}
    is_a_student = any(map(_named_for_a_lesson, below)) or (len(below) == 1 and tops != {_stem(root.name)})
    return 1 if is_a_student else 2


def _identified(root: Path, attempts: list[Attempt], several_places: bool) -> Iterator[Attempt]:
    skipped = _below_the_class(root, attempts)
    place = root.resolve() if root.is_dir() else root.resolve().parent
    for attempt in attempts:
        attempt.file = "/".join((root.resolve().name, *attempt.parts) if root.is_dir() else attempt.parts)
        parts = attempt.parts[skipped:] or attempt.parts[-1:]
        identity = next(filter(None, map(from_lms_name, attempt.parts)), None) or from_lms_name(place.name)
        if not identity and len(parts) == 1 and parts[0].lower().endswith(INSTRUCTORS_FILES):
            continue
        if len(parts) > 1 and not is_zip(parts[0]):
            name = parts[0]
        elif several_places and _named_for_a_lesson(parts[0]):
            name = place.name
        else:
            name = _stem(parts[0])
        attempt.identity = identity or Identity(name)
        yield attempt


def read_class(paths: list[Path], store: Path, skip: Path | None = None) -> list[Student]:
    roots = list({path.resolve(): path for path in paths}.values())
    # In `ana/01_….ipynb ben/01_….ipynb`, only the folders tell the students apart.
    several_places = len({root.resolve() if root.is_dir() else root.resolve().parent for root in roots}) > 1
    names = (store / f"{number}.json" for number in count())
    students: dict[tuple[str, str], Student] = {}
    for root in roots:
        attempts = [_attempt(entry, next(names)) for entry in walk(root, skip)]
        for attempt in _identified(root, attempts, several_places):
            student = Student(attempt.identity.name, attempt.identity)
            students.setdefault(attempt.identity.key, student).attempts.append(attempt)
    if not students:
        raise SetupError(f"No submissions were found in {', '.join(map(str, paths))}.")
    namesakes = Counter(student.name.casefold() for student in students.values())
    for student in students.values():
        if namesakes[student.name.casefold()] > 1 and student.identity.id:
            student.name = f"{student.name} ({student.identity.id})"
    return sorted(students.values(), key=lambda student: student.name.casefold())
