"""Finds where an assignment's grades go in the LMS's own file, and what it is worth."""

import re
from dataclasses import dataclass

from course.grading.directory import Person
from course.grading.names import squashed
from course.grading.sheets.roster import CANVAS_ASSIGNMENT, Roster, points_row
from course.grading.sheets.table import Sheet, number
from shared.settings import SetupError

# Canvas writes at most two decimals, so three digits after a mark are thousands.
THOUSANDS = re.compile(r"(?<=\d)[., \u202f'](?=\d{3}(\D|$))")


@dataclass(frozen=True)
class Gradebook:
    roster: Roster
    column: int
    points: float
    stated_points: float | None

    def entered(self, person: Person) -> str:
        """What their cell held when the file was downloaded."""
        cell = person.row[self.column]
        return "" if cell == "-" else cell

    def is_not_ours(self, person: Person) -> bool:
        """`EX`, or any other words, are the instructor's decision."""
        return not re.fullmatch(r"-?[\d., ]*", self.entered(person))


def find_assignment(roster: Roster, name: str | None, points: float | None) -> Gradebook:
    sheet = roster.sheet
    if roster.lms == "canvas":
        column, row = _canvas_column(sheet, name), points_row(sheet)
        written = THOUSANDS.sub("", row[column]) if row else ""
    elif roster.worksheet:
        column, written = roster.worksheet.grade, roster.people[0].row[roster.worksheet.maximum]
    else:
        raise SetupError(
            f"{sheet.path} is neither a Canvas gradebook (Student, ID, Section) nor a Moodle grading worksheet "
            "(Identifier, Grade, Maximum grade). Use the file as it was downloaded, for an assignment that is "
            "graded by points. For a list of names, use --roster."
        )
    stated = number(written, f"{sheet.path}, the assignment's points") if written else None
    if points is None and stated is None:
        raise SetupError(f"{sheet.path} does not say what {sheet.header[column]} is worth. Pass --points.")
    points = stated or 0 if points is None else points
    if not 0 < points < float("inf"):
        raise SetupError(
            f"{sheet.header[column]} is worth {points:g} points, so every grade would be 0. Pass --points."
        )
    if roster.worksheet and stated is not None and points > stated:
        raise SetupError(f"Moodle skips a grade above the worksheet's maximum, {stated:g}. Lower --points.")
    return Gradebook(roster, column, points, stated)


def _canvas_column(sheet: Sheet, wanted: str | None) -> int:
    after_section = list(enumerate(sheet.header))[(sheet.column("section") or 0) + 1 :]
    names = {
        i: [title, *match.groups()]
        for i, title in enumerate(sheet.header)
        if (match := CANVAS_ASSIGNMENT.fullmatch(title))
    } or {i: [title] for i, title in after_section}
    fitting = [i for i, known in names.items() if wanted is None or squashed(wanted) in map(squashed, known)]
    if len(fitting) != 1:
        listed = "; ".join(known[0] for known in names.values()) or "none"
        raise SetupError(
            f"Choose one column of {sheet.path} with --assignment. Its assignments are: {listed}."
        )
    return fitting[0]
