"""A student's mark for a lesson: what the checks found, then what the instructor changed."""

from dataclasses import dataclass, field
from typing import Any

from course.grading.inputs.adjustments import Adjustment
from course.grading.inputs.submissions import Attempt, Student
from course.running.pool import Pool
from shared.checking import Result
from shared.translation import ENGLISH, translate


@dataclass(slots=True)
class ExerciseMark:
    name: str
    score: float
    max_score: float
    message: str
    status: str
    failed_case: str = ""


@dataclass
class Mark:
    student: Student
    file: str
    lesson: str | None = None
    score: float | None = None
    max_score: float | None = None
    late: bool = False
    on_time_score: float | None = None
    public_score: float | None = None
    language: str = ENGLISH
    notes: list[str] = field(default_factory=list)
    comments: list[str] = field(default_factory=list)
    flags: list[str] = field(default_factory=list)
    exercises: list[ExerciseMark] = field(default_factory=list)

    @property
    def status(self) -> str:
        return "needs_review" if self.score is None else "graded"

    def as_json(self) -> dict[str, Any]:
        plain = ("file", "lesson", "status", "late", "score", "max_score", "on_time_score", "public_score")
        return {
            "student": self.student.name,
            "student_id": self.student.identity.id,
            **{name: getattr(self, name) for name in (*plain, "language", "notes", "comments", "flags")},
            "exercises": [
                {"name": e.name, "score": e.score, "max_score": e.max_score, "message": e.message}
                for e in self.exercises
            ],
        }


@dataclass
class Work:
    """A mark with what its feedback page needs. Only the mark is kept once the page is written."""

    mark: Mark
    cells: list[str] = field(default_factory=list)
    results: list[Result] = field(default_factory=list)


def mark_student(student: Student, pool: Pool, adjustments: list[Adjustment]) -> list[Work]:
    works = {
        lesson: _mark_lesson(student, lesson, attempts, pool)
        for lesson, attempts in student.by_lesson().items()
    }
    unreadable = [
        Work(Mark(student, one.file, late=one.identity.late, notes=[f"Not graded: {one.problem}."]))
        for one in student.unreadable()
    ]
    # Exercises first, so that a score for the whole lesson has the last word.
    for adjustment in sorted(adjustments, key=lambda one: not one.exercise):
        lesson = adjustment.lesson
        if lesson not in works:
            # The instructor has reviewed a file that could not be graded, or is marking without one.
            works[lesson] = unreadable.pop(0) if unreadable else Work(Mark(student, "", notes=["No file."]))
            works[lesson].mark.lesson, works[lesson].mark.max_score = (
                lesson,
                sum(pool.points[lesson].values()),
            )
        _adjust(works[lesson].mark, adjustment, pool.points[lesson])
    return [*works.values(), *unreadable]


def _mark_lesson(student: Student, lesson: str, attempts: list[Attempt], pool: Pool) -> Work:
    latest = attempts[-1]
    cells, code = latest.cells(), latest.language
    report = pool.run(lesson, cells, code)
    mark = Mark(
        student, latest.file, lesson, max_score=report.max_score, late=latest.identity.late, language=code
    )
    if len(attempts) > 1:
        mark.notes.append(
            translate("{count} attempts were handed in. The latest counts.", code, count=len(attempts))
        )
    if latest.is_other_version(lesson):
        mark.notes.append(translate("This notebook comes from another version of the course.", code))
    mark.notes += report.notes
    if report.gave_up:
        mark.notes.append(report.gave_up)
        return Work(mark, cells)
    mark.score, mark.public_score = report.score, round(sum(r.public_score for r in report.results), 2)
    mark.exercises = [
        ExerciseMark(
            r.name,
            r.score,
            r.max_score,
            r.message,
            r.status,
            next((o.title for o in r.outcomes if not o.passed), ""),
        )
        for r in report.results
    ]
    if mark.late and (on_time := [attempt for attempt in attempts if not attempt.identity.late]):
        earlier = pool.run(lesson, on_time[-1].cells(), on_time[-1].language)
        mark.on_time_score = None if earlier.gave_up else earlier.score
    return Work(mark, cells, report.results)


def _adjust(mark: Mark, adjustment: Adjustment, points: dict[str, float]) -> None:
    target = adjustment.exercise or adjustment.lesson
    if adjustment.comment:
        mark.comments.append(f"{adjustment.exercise}: {adjustment.comment}".removeprefix(": "))
    if adjustment.score is None:
        return
    mark.notes.append(
        translate(
            "The instructor set the score of {name} to {score:g}.",
            mark.language,
            name=target,
            score=adjustment.score,
        )
    )
    if not adjustment.exercise:
        mark.score = adjustment.score
        return
    mark.exercises = mark.exercises or [
        ExerciseMark(name, 0, most, "", "missing") for name, most in points.items()
    ]
    next(exercise for exercise in mark.exercises if exercise.name == target).score = adjustment.score
    mark.score = round(sum(exercise.score for exercise in mark.exercises), 2)
