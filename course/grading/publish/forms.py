"""The two sheets in which the instructor settles reviews, with a line ready for each."""

from collections.abc import Iterator
from pathlib import Path

from course.grading.adjust import version_of
from course.grading.publish.tables import as_text, write_csv
from course.grading.records import Record
from course.grading.sheets import adjustments, owners

ADJUSTMENTS, OWNERS = FORMS = (f"{adjustments.NAME}.csv", f"{owners.NAME}.csv")


def score_lines(record: Record, usual: list[str]) -> Iterator[list[str]]:
    """One for each lesson in which a score would settle something."""
    lessons = [
        m.lesson for m in record.marks if m.lesson and {r.kind for r in m.reviews} & {"score", "changed"}
    ]
    kinds = {review.kind for review in record.reviews}
    if "unreadable" in kinds or any(review.kind == "score" for review in record.own_reviews):
        final = {mark.lesson for mark in record.marks if mark.is_final}
        lessons += [lesson for lesson in usual if lesson not in final] or usual or [""]
    for lesson in dict.fromkeys(lessons) if "whose" not in kinds else ():
        yield [record.student.label, lesson, "", "", "", version_of(record, lesson)]


def owner_lines(record: Record) -> list[list[str]]:
    student = record.student
    if student.question:
        paths, why = list(student.question.paths), student.question.why
    elif any(review.kind == "unlisted" for review in record.reviews):
        paths, why = [one.path for one in student.hand_ins], "It is from nobody on your list."
    else:
        paths = [mark.file for mark in record.marks if not mark.lesson]
        why = "It cannot be graded. Write ignore if it does not matter."
    files = [file for one in student.hand_ins for file in one.whole or one.files]
    return [[path, "", owners.version_at(path, files), why] for path in paths]


def write_forms(folder: Path, records: list[Record], usual: list[str]) -> None:
    scores = [line for record in records for line in score_lines(record, usual)]
    write_csv(folder / ADJUSTMENTS, [adjustments.COLUMNS, *(map(as_text, line) for line in scores)])
    if questions := [line for record in records for line in owner_lines(record)]:
        write_csv(folder / OWNERS, [owners.COLUMNS, *(map(as_text, line) for line in questions)])
