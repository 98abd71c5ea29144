"""The instructor's own scores and comments, which every regrade applies again."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from course.grading.assign import Class, Student
from course.grading.directory import Directory, Person
from course.grading.names import spellings
from course.grading.sheets.table import Sheet, number, read_strictly
from course.lessons import resolve
from shared.catalogue import Catalogue
from shared.settings import SetupError

NAME = "adjustments"
COLUMNS = {
    "student": ("name", "estudiante", "alumno"),
    "lesson": ("lección",),
    "exercise": ("ejercicio",),
    "score": ("points", "nota", "puntos"),
    "comment": ("comments", "comentario"),
    "version": ("versión",),
}


@dataclass(frozen=True)
class Adjustment:
    where: str
    student: Student
    lesson: str
    """Empty only for a comment that is about no one lesson."""
    exercise: str
    score: float | None
    comment: str
    version: str
    """Of the student's work, as the page showed it. It says that the instructor has seen those files."""

    def check_range(self, points: dict[str, dict[str, float]]) -> None:
        if self.score is not None:
            most = points[self.lesson][self.exercise] if self.exercise else sum(points[self.lesson].values())
            if not 0 <= self.score <= most:
                raise SetupError(f"{self.where}: the score {self.score:g} is not between 0 and {most:g}.")


class _Students:
    def __init__(self, everyone: Class) -> None:
        self._by_label = {student.label: student for student in [*everyone.groups, *everyone.students]}
        self._by_person = {student.person: student for student in self._by_label.values()}
        self._directory = Directory(self._by_person)
        self._groups: dict[Student, Student] = {}  # Whose members handed in one by one.
        self._by_file_name: dict[str, set[Student]] = {}
        shared = {one for group in everyone.groups for one in group.hand_ins}
        for student in self._by_label.values():
            own = [one.name for one in student.hand_ins if not one.tag and one not in shared]
            for spelling in (spelling for name in (student.label, *own) for spelling in spellings(name)):
                self._by_file_name.setdefault(spelling, set()).add(student)

    def called(self, name: str) -> list[Student]:
        if name in self._by_label:
            return [self._by_label[name]]
        found = {self._by_person[person] for person in self._directory.called(name)}
        found |= {one for turn in spellings(name) for one in self._by_file_name.get(turn, ())}
        if not found and (members := [self._by_person[one] for one in self._directory.group(name)]):
            found = {self._groups.setdefault(members[0], Student(name, Person(name), members=members))}
        return sorted(found, key=lambda student: student.label)


def _refuse_slips(sheet: Sheet, where: str, row: list[str], students: _Students) -> None:
    """Both of these are valid CSV, and would give a wrong score or one student's line to another."""
    at, comment = sheet.column("score"), sheet.cell(row, "comment")
    pair = "" if at is None or sheet.header[at + 1 :][:1] == ["lesson"] else ",".join(row[at : at + 2])
    if sheet.separator == "," and re.fullmatch(r"\d+,\d+", pair) and pair not in row:
        raise SetupError(f"{where}: is the score {pair}? Write it with a point.")
    for line in comment.splitlines()[1:] if sheet.separator else []:
        cells = line.split(sheet.separator)
        if len(cells) > 2 and any(students.called(cell.strip()) for cell in cells[:2]):
            raise SetupError(f"{where}: the comment runs on into the lines below. Close its quotation mark.")


def _target(lesson: str, exercise: str, where: str, catalogue: Catalogue) -> tuple[str, str]:
    index = catalogue.names
    try:
        lesson = resolve(lesson, list(index)) if lesson else ""
    except SetupError as error:
        raise SetupError(f"{where}: {error}") from None
    if not exercise:
        return lesson, ""
    names = [(one, name) for one in ([lesson] if lesson else index) for name in index[one]]
    fitting = [pair for pair in names if pair[1] == exercise] or [
        pair for pair in names if pair[1].casefold() == exercise.casefold()
    ]
    if len(fitting) != 1:
        raise SetupError(f"{where}: there is no exercise {exercise!r} in {lesson or 'the course'}.")
    return fitting[0]


def _only_lesson(student: Student, assigned: list[str]) -> str:
    theirs = {
        lesson for one in student.hand_ins for file in one.files if file.begun for lesson in file.lessons
    }
    possible = theirs or set(assigned)
    return possible.pop() if len(possible) == 1 else ""


def _lines(
    sheet: Sheet, students: _Students, assigned: list[str], catalogue: Catalogue
) -> Iterator[Adjustment]:
    if sheet.column("student") is None or sheet.column("score", "comment") is None:
        raise SetupError(f"{sheet.path} needs a student column, and a score or a comment column.")
    for where, row in sheet.numbered():
        _refuse_slips(sheet, where, row, students)
        name, lesson, exercise, score, comment, version = (sheet.cell(row, column) for column in COLUMNS)
        lesson, exercise = _target(lesson, exercise, where, catalogue)
        if not (score or comment):
            continue
        if len(fits := students.called(name)) != 1:
            problem = f"could be {' or '.join(one.label for one in fits)}" if fits else "is not in this class"
            raise SetupError(f"{where}: the student {name!r} {problem}.")
        lesson = lesson or _only_lesson(fits[0], assigned)
        if score and not lesson:
            raise SetupError(f"{where}: name the lesson.")
        value = number(score, where) if score else None
        yield Adjustment(where, fits[0], lesson, exercise, value, comment, version.lower())


def read_adjustments(
    paths: list[Path], everyone: Class, assigned: list[str], catalogue: Catalogue
) -> dict[Student, list[Adjustment]]:
    """A line for a group is also each member's, before their own."""
    students, scored = _Students(everyone), set()
    lines = [
        one for path in paths for one in _lines(read_strictly(path, COLUMNS), students, assigned, catalogue)
    ]
    found: dict[Student, list[Adjustment]] = {}
    scored_as_a_member: set[tuple[Student, str]] = set()
    for one in sorted(lines, key=lambda line: not line.student.members):
        if one.score is not None:
            if (target := (one.student, one.lesson, one.exercise)) in scored:
                raise SetupError(
                    f"{one.where}: {one.student.label} already has a score for {one.exercise or one.lesson}."
                )
            scored.add(target)
            if one.exercise and (one.student, one.lesson) in scored_as_a_member:
                raise SetupError(
                    f"{one.where}: {one.student.label}'s group has a score for all of {one.lesson}, which leaves "
                    "no room for this one. Give them a score for the whole lesson."
                )
            if not one.exercise:
                scored_as_a_member.update((member, one.lesson) for member in one.student.members)
        for student in (one.student, *one.student.members):
            found.setdefault(student, []).append(one)
    return found
