"""One record for each student. Every file that is published is made from these, so that none can disagree."""

from dataclasses import dataclass, field
from typing import Literal

from course.grading.assign import Student
from course.running.jobs import Report
from course.work.attempts import Attempt
from shared.checking import Result
from shared.translation import ENGLISH


@dataclass(frozen=True, slots=True)
class Review:
    """Something for the instructor to settle. Students are not shown `why`."""

    kind: Literal["whose", "awaits", "unlisted", "unreadable", "score", "changed"]
    why: str
    exercises: frozenset[str] = frozenset()
    """A score for each of these settles it."""


@dataclass(slots=True)
class Mark:
    """For one lesson, or with no lesson, for a file that cannot be graded."""

    file: str
    lesson: str | None = None
    points: dict[str, float] = field(default_factory=dict)
    attempt: Attempt | None = None
    report: Report | None = None
    late: bool = False
    on_time_score: float | None = None
    set_scores: dict[str, float] = field(default_factory=dict)
    """By the instructor, for an exercise or, under "", for the whole lesson."""
    notes: list[str] = field(default_factory=list)
    comments: list[str] = field(default_factory=list)
    flags: list[str] = field(default_factory=list)
    reviews: list[Review] = field(default_factory=list)

    @property
    def language(self) -> str:
        return self.attempt.file.language if self.attempt else ENGLISH

    @property
    def is_untouched(self) -> bool:
        return bool(self.attempt and not self.attempt.file.begun)

    @property
    def max_score(self) -> float | None:
        return sum(self.points.values()) or None

    @property
    def results(self) -> list[Result]:
        if self.report and not self.report.gave_up:
            return self.report.results
        by_exercise = any(self.set_scores)
        return [Result(name, most, "missing") for name, most in self.points.items() if by_exercise]

    def score_of(self, result: Result) -> float:
        return self.set_scores.get(result.name, result.score)

    @property
    def provisional_score(self) -> float | None:
        """What stands if every review ends with no change."""
        if "" in self.set_scores or not self.results:
            return self.set_scores.get("")
        return round(sum(map(self.score_of, self.results)), 2)

    @property
    def score(self) -> float | None:
        return None if self.reviews else self.provisional_score

    @property
    def public_score(self) -> float | None:
        ran = self.report and not self.report.gave_up
        return round(sum(result.public_score for result in self.results), 2) if ran else None

    @property
    def judged_outside(self) -> float:
        """The points that private cases gave, which no code of the student's could forge."""
        return round(sum(result.private_score for result in self.results), 2)

    @property
    def is_final(self) -> bool:
        """No other file of theirs could change it."""
        return self.score is not None and (self.score == self.max_score or "" in self.set_scores)

    @property
    def status(self) -> str:
        return "needs_review" if self.score is None else "graded"


@dataclass(frozen=True, slots=True)
class Seen:
    """The work that a score from the instructor was given for."""

    lesson: str
    exercise: str
    score: float
    fingerprints: list[str]


@dataclass(slots=True)
class Record:
    student: Student
    marks: list[Mark] = field(default_factory=list)
    comments: list[str] = field(default_factory=list)
    own_reviews: list[Review] = field(default_factory=list)
    fingerprints: dict[str, list[str]] = field(default_factory=dict)
    """By lesson, and under "" for any other."""
    seen: list[Seen] = field(default_factory=list)
    total: float | None = None
    max_total: float | None = None
    uploaded: float | None = None
    entered: str = ""
    """What the gradebook held when it was downloaded."""
    left_alone: bool = False

    @property
    def name(self) -> str:
        return self.student.person.name

    @property
    def reviews(self) -> list[Review]:
        return list(dict.fromkeys([*self.own_reviews, *(one for mark in self.marks for one in mark.reviews)]))

    def is_final(self, lessons: list[str]) -> bool:
        """No other file could change their score in these lessons, or in any other that they have."""
        marks = {mark.lesson: mark for mark in self.marks if mark.lesson}
        return bool(marks) and all(one in marks and marks[one].is_final for one in {*lessons, *marks})

    @property
    def all_comments(self) -> list[str]:
        return [*(comment for mark in self.marks for comment in mark.comments), *self.comments]

    @property
    def late(self) -> bool:
        return any(mark.late for mark in self.marks)

    @property
    def status(self) -> str:
        if self.reviews:
            return "needs_review"
        return "graded" if self.marks else "excused" if self.left_alone else "missing"
