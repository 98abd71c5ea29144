"""Who is in the class: a plain roster, a Canvas gradebook or a Moodle grading worksheet."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from course.grading.directory import Directory, Person
from course.grading.names import squashed, words
from course.grading.sheets import moodle
from course.grading.sheets.table import Row, Sheet, read_sheet
from shared.settings import SetupError

NAME = ("student", "full name", "student name", "nombre completo", "estudiante", "alumno", "name", "nombre")
FIRST = ("first name", "given name", "nombre")
LAST = ("last name", "surname", "family name", "apellidos", "apellido", "apellido(s)")
ID = ("canvas user id", "id", "student id", "user id")
EMAIL = ("email", "email address", "correo", "dirección de correo")
NUMBERS = ("sis user id", "student no", "student number", "id number")
LOGINS = (*EMAIL, *NUMBERS, "username", "github username", "login", "login id", "sis login id")
GROUP = ("group", "group name", "team", "grupo", "Gruppe", "グループ")
# What Moodle writes for those who are in no one group.
NO_GROUP = re.compile(r"default group|grupo (por defecto|predeterminado)|(not a )?member of ", re.IGNORECASE)
POINTS_ROW = ("pointspossible", "puntosposibles")
CANVAS_ASSIGNMENT = re.compile(r"(.+?)\s*\((\d+)\)")


@dataclass
class Roster:
    sheet: Sheet
    people: list[Person]
    lms: str = ""
    worksheet: moodle.Columns | None = None


def points_row(sheet: Sheet) -> Row | None:
    return next((row for row in sheet.rows[:5] if not {*map(squashed, row)}.isdisjoint(POINTS_ROW)), None)


def _logins(sheet: Sheet, row: Row) -> list[str]:
    return [login for name in LOGINS if (login := sheet.cell(row, name))]


def _participants(sheet: Sheet, columns: moodle.Columns) -> Iterator[Person]:
    for row in sheet.rows:
        if not (match := moodle.PARTICIPANT.fullmatch(row[columns.identifier])):
            continue
        name = ("" if columns.name is None else row[columns.name]) or f"{match[1].strip()} {match[2]}"
        status = "" if columns.status is None else row[columns.status]
        late, draft = bool(moodle.LATE.search(status)), bool(moodle.DRAFT.search(status))
        yield Person(name, match[2], _logins(sheet, row), sheet.cell(row, *GROUP), row, late, draft)


def _people(sheet: Sheet, is_canvas: bool) -> Iterator[Person]:
    for row in sheet.rows:
        name, logins = sheet.cell(row, *NAME), _logins(sheet, row)
        number = re.sub(r"[.,]0+$", "", sheet.cell(row, *ID))
        first, last = sheet.cell(row, *FIRST), sheet.cell(row, *LAST)
        if last and (first or not set(words(last)) < set(words(name))):
            first = first or name
            name = (f"{last}, {first}" if is_canvas else f"{first} {last}").strip(", ")
        if number if is_canvas else words(name) or number or logins:
            yield Person(name or number or logins[0], number, logins, sheet.cell(row, *GROUP), row)


def read_roster(path: Path, is_a_gradebook: bool = False) -> Roster:
    known = {squashed(name) for name in (*NAME, *LAST, *ID, *LOGINS, *moodle.IDENTIFIER, *moodle.MAXIMUM)}

    def is_header(row: Row, following: Row) -> bool:
        return not known.isdisjoint(map(squashed, row)) or moodle.looks_like_its_header(row, following)

    sheet = read_sheet(path, is_header, "a Student, Name, ID or Email column")
    has_its_columns = None not in (
        sheet.column("student", "last name"),
        sheet.column("id"),
        sheet.column("section"),
    )
    # A plain roster may have those columns too, with the school's ids in place of Canvas's.
    is_canvas = has_its_columns and bool(
        is_a_gradebook or points_row(sheet) or any(map(CANVAS_ASSIGNMENT.fullmatch, sheet.header))
    )
    columns = (
        None if is_canvas or sheet.column(*LOGINS) == 0 and not is_a_gradebook else moodle.find_columns(sheet)
    )
    people = list(_participants(sheet, columns) if columns else _people(sheet, is_canvas))
    if not people:
        raise SetupError(f"{path} lists nobody.")
    return Roster(
        sheet, _once_each(people, path), "canvas" if is_canvas else "moodle" if columns else "", columns
    )


def _once_each(people: list[Person], path: Path) -> list[Person]:
    """A student in two sections may have two rows."""
    first: dict[object, Person] = {}
    for person in people:
        earlier = first.setdefault(person.id or person, person)
        if squashed(earlier.name) != squashed(person.name):
            raise SetupError(f"{path}: {earlier.name} and {person.name} both have the id {person.id}.")
    return list(first.values())


def add_groups(people: list[Person], path: Path) -> None:
    """From a list with a group column, such as Canvas's group roster."""
    listed = read_roster(path)
    if listed.sheet.column(*GROUP) is None:
        raise SetupError(f"{path} has no Group column.")
    directory, group_of = Directory(people), dict[Person, str]()
    for member in (member for member in listed.people if member.group and not NO_GROUP.match(member.group)):
        found = filter(None, map(directory.surely, [member.id, *member.logins, member.name]))
        if (person := next(found, None)) is None and directory.perhaps(member.name):
            raise SetupError(
                f"{path}: {member.name} does not fit exactly one student. Add their id or login."
            )
        if person and group_of.setdefault(person, member.group) != member.group:
            raise SetupError(f"{path}: {member.name} is in two groups.")
    if not group_of:
        raise SetupError(f"{path} puts nobody of this class in a group.")
    for person in people:
        person.group = group_of.get(person, "")
