"""The grades as Canvas or Moodle imports them.

Each importer takes a blank cell as a change, and an old value as a new one. So a row or column that we do not
fill is left out, and whatever was entered there since the download stays.
"""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from html import escape
from pathlib import Path

from course.grading.publish.tables import as_text, write_csv
from course.grading.records import Record
from course.grading.sheets import moodle
from course.grading.sheets.gradebook import Gradebook

GOOD_FOR = timedelta(days=1)
"""Moodle skips a row that is dated before its own last change, and uploading feedback files is such a change."""


def enter_grades(records: list[Record], book: Gradebook) -> None:
    for record in (record for record in records if record.student.listed):
        person = record.student.person
        record.entered, record.left_alone = book.entered(person), book.is_not_ours(person)
        if record.total is not None and record.max_total and not record.left_alone:
            record.uploaded = round(book.points * record.total / record.max_total, 2)


def _canvas_rows(records: list[Record], book: Gradebook) -> Iterator[list[str]]:
    sheet = book.roster.sheet
    yield ["Student", "ID", "Section", as_text(sheet.header[book.column])]
    yield ["Points Possible", "", "", f"{book.stated_points or book.points:.2f}"]
    for record in (record for record in records if record.uploaded is not None):
        person = record.student.person
        cells = person.name, person.id, sheet.cell(person.row, "section")
        yield [*map(as_text, cells), f"{record.uploaded:.2f}"]


def _as_html(comments: list[str]) -> str:
    """Moodle reads a comment as HTML, where an entity keeps the first character from starting a formula."""
    html = escape(" ".join(comments), quote=False).replace("\n", "<br>")
    return re.sub(r"^[-=+@]", lambda first: f"&#{ord(first[0])};", html)


def _moodle_rows(records: list[Record], book: Gradebook, columns: moodle.Columns) -> Iterator[list[str]]:
    ours = [record for record in records if not record.left_alone]
    comments = {record.student: _as_html(record.all_comments) for record in ours if record.all_comments}
    header = book.roster.sheet.header
    kept = {
        columns.identifier,
        columns.name,
        columns.grade,
        columns.modified,
        columns.comments if comments else None,
    }
    # Moodle insists on the date's column. If we cannot tell which that is, every column goes back.
    wanted = [index for index in range(len(header)) if index in kept or columns.modified is None]
    yield [moodle.as_moodle_spells(header[index]) for index in wanted]
    date = (datetime.now(UTC) + GOOD_FOR).isoformat(timespec="seconds")
    for record in (one for one in ours if one.uploaded is not None or one.student in comments):
        row = record.student.person.row
        cells = {
            columns.grade: "" if record.uploaded is None else f"{record.uploaded:.2f}",
            columns.modified: date,
        }
        if columns.comments is not None:
            cells[columns.comments] = comments.get(record.student, row[columns.comments])
        yield [cells.get(index, row[index] if row[index] == "-" else as_text(row[index])) for index in wanted]


def write_upload(path: Path, records: list[Record], book: Gradebook) -> None:
    by_person = {record.student.person: record for record in records}
    records, columns = [by_person[person] for person in book.roster.people], book.roster.worksheet
    write_csv(path, _moodle_rows(records, book, columns) if columns else _canvas_rows(records, book))
