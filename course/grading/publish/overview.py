"""`index.html`: what to settle, then every student, then how the class did."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from html import escape
from pathlib import Path
from urllib.parse import quote

from course.grading.assign import Question
from course.grading.marks import Lessons
from course.grading.names import words
from course.grading.publish.forms import OWNERS, owner_lines, score_lines
from course.grading.publish.page import page, scrolling
from course.grading.publish.statistics import lesson_statistics
from course.grading.publish.student_table import student_table
from course.grading.records import Record
from course.grading.sheets import adjustments, owners
from course.grading.sheets.gradebook import Gradebook
from shared.translation import ENGLISH
from shared.views.blocks import Block, card, inline, paragraph, prose, table

WHAT_TO_DO = {
    "whose": "In `{owners}`, write a name or id under `student`, or `ignore`. For joint work, give each author a line.",
    "unlisted": "In `{owners}`, write a name or id under `student`, or `ignore`.",
    "awaits": "Say in `{owners}` whose it is.",
    "unreadable": "Ask for the file again, or give a score in `{adjustments}`. If the file does not matter, write "
    "`ignore` beside it in `{owners}`.",
    "score": "Read their work, and give the score in `{adjustments}`.",
    "changed": "In `{adjustments}`, delete your line to let the new work count, or change its score. To keep the "
    "score, give the line this `version`.",
}
HOW_TO_UPLOAD = {
    "canvas": "In the gradebook, choose Import. Then give `feedback.zip` to Re-Upload Submissions.",
    "moodle": "Upload it as the grading worksheet within a day, or else grade again first. Then upload "
    "`feedback.zip` as multiple feedback files.",
}
UNDATED = "When you upload a correction, tick “Allow updating records that have been modified more recently”."
SOME_OUTSIDE = (
    "Points “judged outside” come from your private cases, which ran where no student's code can forge or read "
    "them. The rest come from public cases, in the student's own process, which is watched for tampering."
)
NONE_OUTSIDE = (
    "No point was judged outside the student's own process. That process is watched for tampering, but only "
    "private cases cannot be forged."
)


@dataclass(frozen=True)
class Overview:
    records: list[Record]
    pages: dict[str, str]
    by_hand: list[Record]
    lessons: Lessons
    gradebook: Gradebook | None
    case_titles: dict[str, list[str]]
    adjustments_name: str

    def counts(self) -> str:
        """Of students, as is every count on the page."""
        counts = Counter(record.status for record in self.records)
        said = f"Graded: {counts['graded']}. To review: {counts['needs_review']}."
        if any(record.student.listed for record in self.records):
            said += f" Handed in nothing: {counts['missing']}."
        return f"{said} Excused: {counts['excused']}." if counts["excused"] else said

    def about_the_upload(self) -> str:
        assert (book := self.gradebook)
        filled = sum(record.uploaded is not None for record in self.records)
        return (
            f"{book.roster.lms}-upload.csv has {filled} of {len(book.roster.people)} grades: "
            f"{' + '.join(self.lessons.assigned)}, scaled to {book.points:g} points."
        )

    def _link(self, record: Record) -> Block:
        name, label = escape(record.name), record.student.label
        return Block(
            f'<a href="feedback/{quote(self.pages[label])}">{name}</a>' if label in self.pages else name, ""
        )

    @cached_property
    def _waiting_for(self) -> dict[Question | None, list[Record]]:
        found: dict[Question | None, list[Record]] = {}
        for record in (record for record in self.records if record.reviews):
            for question in record.student.awaited:
                found.setdefault(question, []).append(record)
        return found

    def _to_review(self, record: Record) -> Block:
        kinds = [review.kind for review in record.reviews]
        steps = dict.fromkeys(WHAT_TO_DO[kind] for kind in (["whose"] if "whose" in kinds else kinds))
        waiting = [self._link(other) for other in self._waiting_for.get(record.student.question, [])]
        names = {"owners": OWNERS, "adjustments": self.adjustments_name}
        parts = [f"<b>{self._link(record).html}</b> {escape(record.student.person.id)}"]
        parts += [f"<p>{prose(review.why).html}</p>" for review in record.reviews]
        if waiting:
            parts.append(f"<p>Waiting for the answer: {inline(*waiting, between='; ').html}</p>")
        parts += [f"<p><b>To do:</b> {prose(step.format(**names)).html}</p>" for step in steps]
        if lines := [line[:3] for line in owner_lines(record)]:
            parts.append(scrolling(table(list(owners.COLUMNS)[:3], lines)).html)
        if lines := list(score_lines(record, self.lessons.usual)):
            parts.append(scrolling(table(list(adjustments.COLUMNS), lines)).html)
        return Block(f'<div class="item">{"".join(parts)}</div>', "")

    def _next_steps(self) -> Iterator[Block]:
        if waiting := [record for record in self.records if record.reviews]:
            how = prose(
                "Settle these in the files beside this page, then run the same command again. "
                "Each file comes with its lines ready. Once you have edited it, add new lines as shown here."
            )
            items = [self._to_review(one) for one in waiting if any(r.kind != "awaits" for r in one.reviews)]
            yield card(f"Needs review: {len(waiting)}", paragraph(how), *items, tone="bad")
        else:
            yield card("✓ Nothing needs review.", tone="good")
        said = []
        if book := self.gradebook:
            is_undated = book.roster.worksheet and book.roster.worksheet.modified is None
            steps = [
                self.about_the_upload(),
                HOW_TO_UPLOAD[book.roster.lms],
                *([UNDATED] if is_undated else []),
            ]
            said.append(paragraph(prose(" ".join(steps))))
        if self.by_hand:
            links = inline(*map(self._link, self.by_hand), between="; ")
            said.append(
                paragraph(inline("The zip cannot reach these students, so send them their pages:", links))
            )
        if said:
            yield card("Back to the LMS", *said, tone="info")
        flagged = [[self._link(r), flag] for r in self.records for mark in r.marks for flag in mark.flags]
        if flagged:
            yield card(
                "Similar answers, which change no score", scrolling(table(["Student", "Answer"], flagged))
            )

    def page(self) -> str:
        by_name = sorted(self.records, key=lambda record: words(record.name))
        blocks = [paragraph(prose(self.counts())), *self._next_steps()]
        blocks.append(student_table(by_name, self._link, self.gradebook))
        graded = [mark for record in self.records for mark in record.marks if mark.score is not None]
        has_private_cases = any(o.private for mark in graded for r in mark.results for o in r.outcomes)
        blocks.append(paragraph(prose(SOME_OUTSIDE if has_private_cases else NONE_OUTSIDE)))
        for lesson in sorted({str(mark.lesson) for mark in graded}):
            blocks += lesson_statistics(lesson, [m for m in graded if m.lesson == lesson], self.case_titles)
        style, script = (
            Path(__file__).with_suffix(kind).read_text(encoding="utf-8") for kind in (".css", ".js")
        )
        return page("Class results", ENGLISH, *blocks, style=style, script=script)
