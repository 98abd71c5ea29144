"""Step 4. Writes every file of the results from the same records."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from course.files import safe_name
from course.grading.marks import Lessons
from course.grading.publish.feedback import feedback_page
from course.grading.publish.folder import publishing
from course.grading.publish.forms import FORMS, write_forms
from course.grading.publish.overview import Overview
from course.grading.publish.returns import write_feedback_zip
from course.grading.publish.tables import write_grades, write_results
from course.grading.publish.uploads import enter_grades, write_upload
from course.grading.records import Record
from course.grading.sheets.gradebook import Gradebook

RESULTS = "results.json"


@dataclass(frozen=True)
class Results:
    records: list[Record]
    of_groups: list[Record]
    lessons: Lessons
    gradebook: Gradebook | None
    case_titles: dict[str, list[str]]
    about_the_run: Mapping[str, object]
    adjustments_name: str


def _page_names(records: list[Record]) -> dict[str, str]:
    pages: dict[str, str] = {}
    taken = set()
    for number, record in enumerate(records):
        stem = safe_name(record.student.label)
        while stem.casefold() in taken:
            stem = f"{stem} {number}"
        taken.add(stem.casefold())
        pages[record.student.label] = f"{stem}.html"
    return pages


def publish(results: Results, out: Path) -> None:
    records, book, lessons = results.records, results.gradebook, results.lessons
    with_feedback = [record for record in [*records, *results.of_groups] if record.marks or record.comments]
    pages = _page_names(with_feedback)
    with publishing(out, offered=FORMS) as draft:
        if book:
            enter_grades(records, book)
            write_upload(draft / f"{book.roster.lms}-upload.csv", records, book)
        (draft / "feedback").mkdir()
        for record in with_feedback:
            page = draft / "feedback" / pages[record.student.label]
            page.write_text(feedback_page(record), encoding="utf-8", errors="replace")
        by_hand = write_feedback_zip(draft / "feedback.zip", with_feedback, pages, draft / "feedback", book)
        write_grades(draft / "grades.csv", records)
        write_results(draft / RESULTS, records, results.about_the_run)
        write_forms(draft, records, lessons.usual)
        overview = Overview(
            records, pages, by_hand, lessons, book, results.case_titles, results.adjustments_name
        )
        (draft / "index.html").write_text(overview.page(), encoding="utf-8", errors="replace")
    print(overview.counts())
    if book:
        print(overview.about_the_upload())
