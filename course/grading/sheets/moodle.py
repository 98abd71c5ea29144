"""Finds the columns of Moodle's grading worksheet, whose headings are in the site's language."""

import re
from dataclasses import dataclass

from course.grading.names import squashed
from course.grading.sheets.table import Row, Sheet

IDENTIFIER = ("Identifier", "Identificador")
NAME = ("Full name", "Nombre completo", "Vollständiger Name", "氏名", "フルネーム", "全名", "姓名")
STATUS = ("Status", "Estado", "Estatus", "ステータス", "状态", "狀態")
GRADE = ("Grade", "Calificación", "Bewertung", "評点", "評定", "成绩", "成績")
MAXIMUM = (
    "Maximum grade",
    "Calificación máxima",
    "Bestwertung",
    "最大評点",
    "最高成绩",
    "最高分",
    "最高成績",
    "最高分數",
)
MODIFIED = (
    "Last modified (grade)",
    "Última modificación (calificación)",
    "Zuletzt geändert (Bewertung)",
    "最終更新日時 (評定)",
)
COMMENTS = ("Feedback comments", "Comentarios de retroalimentación", "フィードバックコメント")
LATE = re.compile(r"\b(late|tarde|retraso|después|später)\b|遅く提出|之后", re.IGNORECASE)
DRAFT = re.compile(r"^(draft|borrador|entwurf|下書き|草稿)", re.IGNORECASE)
PARTICIPANT = re.compile(r"([^\d@]{2,30}?)(\d+)")
FEWEST_COLUMNS = 6


@dataclass(frozen=True)
class Columns:
    identifier: int
    name: int | None
    status: int | None
    grade: int
    maximum: int
    modified: int | None
    comments: int | None


def looks_like_its_header(row: Row, following: Row) -> bool:
    """For a language that is not known: many headings, above a row that starts with `Participant 12`."""
    headings, cells = [cell for cell in row if cell], [cell for cell in following if cell]
    return (
        len(headings) >= FEWEST_COLUMNS
        and bool(cells and PARTICIPANT.fullmatch(cells[0]))
        and not PARTICIPANT.fullmatch(headings[0])
    )


def _holds_participants(sheet: Sheet, column: int) -> bool:
    """Each has the same word before their number. A row such as a total may have been added."""
    words = [match[1] for row in sheet.rows if (match := PARTICIPANT.fullmatch(row[column]))]
    return len(set(words)) == 1 and 2 * len(words) > len(sheet.rows)


def _maximum_by_shape(sheet: Sheet) -> int | None:
    """`Maximum grade` holds one number with decimals, and follows `Grade`."""
    for index in reversed(range(3, len(sheet.header) - 1)):
        values, before = {row[index] for row in sheet.rows}, (row[index - 1] for row in sheet.rows)
        if len(values) == 1 and re.fullmatch(r"\d+[.,]\d+", values.pop()):
            return index if all(re.fullmatch(r"[\d.,-]*", cell) for cell in before) else None
    return None


def find_columns(sheet: Sheet) -> Columns | None:
    """By heading, or else by Moodle's own order. `None` if this is no worksheet."""
    width = range(len(sheet.header))
    known, maximum = sheet.column(*IDENTIFIER), sheet.column(*MAXIMUM)
    identifier = next(
        (n for n in (width if known is None else [known]) if _holds_participants(sheet, n)), None
    )
    if maximum is None and identifier == 0 and len(width) >= FEWEST_COLUMNS:
        maximum = _maximum_by_shape(sheet)
    grade = sheet.column(*GRADE)
    if grade is None and identifier == 0 and maximum:
        grade = maximum - 1
    if identifier is None or maximum is None or grade is None:
        return None
    name, status, modified = sheet.column(*NAME), sheet.column(*STATUS), sheet.column(*MODIFIED)
    # An anonymous worksheet has only a status, and perhaps a group, between its identifier and its grade.
    if name is None and identifier == 0 and status != 1 and grade > 2:
        name = 1
    if modified is None and identifier == 0:
        dated = [n for n in width[maximum:] if re.search(r"[(（].+[)）]", sheet.header[n])]
        modified = dated[1] if len(dated) == 2 else None  # That of the submission comes first.
    return Columns(identifier, name, status, grade, maximum, modified, sheet.column(*COMMENTS))


def as_moodle_spells(heading: str) -> str:
    """Its importer compares headings exactly."""
    known = (*IDENTIFIER, *GRADE, *MODIFIED, *COMMENTS)
    return next((one for one in known if squashed(one) == squashed(heading)), heading)
