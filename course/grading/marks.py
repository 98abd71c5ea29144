"""Step 3. A student's marks: what running their work found, then what the instructor changed."""

from dataclasses import dataclass
from functools import cache

from course import versions
from course.grading.adjust import Memory, adjust
from course.grading.assign import Student
from course.grading.records import Mark, Record, Review
from course.grading.sheets.adjustments import Adjustment
from course.grading.work_of import Work
from course.lessons import published_notebook
from course.work.attempts import Attempt, Reports, best, by_lesson
from course.work.doubts import doubts
from course.work.reading import File
from shared.translation import _, using_language


@dataclass(frozen=True)
class Lessons:
    assigned: list[str]
    """Those that make up the grade. Empty if nobody has said, and no gradebook needs to know."""
    usual: list[str]
    """The assigned ones, or else those that most of the class began."""

    def attempts_in(self, work: Work) -> dict[str, list[Attempt]]:
        """Handing in only untouched copies earns 0, which is not the same as handing in nothing."""
        if any(attempt.file.begun for attempt in work.attempts):
            return by_lesson(work.attempts, self.assigned)
        return by_lesson(work.attempts, self.usual) or by_lesson(
            work.attempts, (a.lesson for a in work.attempts)
        )


@cache
def _published_version(lesson: str, language: str) -> str | None:
    return versions.version_of(published_notebook(lesson, language))


def _mark(attempts: list[Attempt], reports: Reports, is_a_draft: bool) -> Mark:
    counted = best(attempts, reports)
    file, report = counted.file, reports[counted.key]
    points = {result.name: result.max_score for result in report.results}
    mark = Mark(file.path, counted.lesson, points, counted, report, counted.late)
    with using_language(file.language):
        if len(attempts) > 1:
            mark.notes.append(_("{count} attempts were handed in. The best counts.", count=len(attempts)))
        if file.version and _published_version(counted.lesson, file.language) not in (None, file.version):
            mark.notes.append(_("This notebook comes from another version of the course."))
        if is_a_draft:
            mark.notes.append(_("Moodle has this as a draft, which was never submitted."))
    mark.notes += report.notes
    for doubt in doubts(attempts, counted, reports):
        mark.reviews.append(Review("score", f"{doubt.attempt.file.parts[-1]}: {doubt.why}", doubt.exercises))
    if on_time := [one for one in attempts if counted.late and not one.late and not reports[one.key].gave_up]:
        mark.on_time_score = reports[best(on_time, reports).key].score
    return mark


def _unreadable(file: File, work: Work) -> Mark:
    review = Review("unreadable", f"{file.parts[-1]} cannot be graded: {file.problem}.")
    return Mark(file.path, late=file in work.late, reviews=[review])


def _ask_whose(record: Record, has_a_roster: bool, usual: list[str]) -> None:
    student = record.student
    if student.question:
        record.own_reviews.append(
            Review("whose", f"Whose is {student.hand_ins[0].path}? {student.question.why}")
        )
        for mark in record.marks:
            mark.reviews += record.own_reviews
    elif has_a_roster and not student.listed and not student.members:
        record.own_reviews.append(
            Review("unlisted", f"{student.hand_ins[0].path} is from nobody on your list.")
        )
    for question in student.awaited if not record.is_final(usual) else []:
        review = Review("awaits", f"{' or '.join(question.paths[:3])} may be theirs.")
        record.own_reviews.append(review)
        for mark in (mark for mark in record.marks if not mark.is_final):
            mark.reviews.append(review)


def _add_up(record: Record, worth: dict[str, float]) -> None:
    """Of the lessons in `worth`, one that was left out counts 0, unless a file in review could be it."""
    marks = {mark.lesson: mark for mark in record.marks if mark.lesson in worth}
    waiting = any(review.kind in ("unreadable", "awaits") for review in record.reviews)
    if not marks or any(mark.score is None for mark in marks.values()):
        return
    if not waiting or (len(marks) == len(worth) and all(mark.is_final for mark in marks.values())):
        record.total = round(sum(mark.score or 0 for mark in marks.values()), 2)
        record.max_total = sum(worth.values())


@dataclass(frozen=True)
class Marker:
    lessons: Lessons
    points: dict[str, dict[str, float]]
    reports: Reports
    memory: Memory
    has_a_roster: bool

    def record(self, student: Student, work: Work, adjustments: list[Adjustment]) -> Record:
        attempts, assigned = self.lessons.attempts_in(work), self.lessons.assigned
        record = Record(
            student, [_mark(its, self.reports, student.person.draft) for its in attempts.values()]
        )
        begun = {lesson for lesson, its in attempts.items() if its[0].file.begun}
        lacks_a_lesson = not begun or not begun.issuperset(assigned)
        record.marks += [
            _unreadable(f, work) for f in [*work.doubtful, *(work.documents if lacks_a_lesson else [])]
        ]
        record.fingerprints = {lesson: work.fingerprints(lesson) for lesson in ["", *attempts]}
        adjust(record, adjustments, self.points, self.lessons.usual, self.memory)
        _ask_whose(record, self.has_a_roster, self.lessons.usual)
        theirs = [mark.lesson for mark in record.marks if mark.lesson]
        if assigned and theirs and set(theirs).isdisjoint(assigned):
            why = f"They handed in {', '.join(theirs)}, and no lesson of this assignment."
            record.own_reviews.append(Review("score", why))
        _add_up(record, {lesson: sum(self.points[lesson].values()) for lesson in assigned or theirs})
        return record
