"""Applies the instructor's scores and comments. A score holds only for the work that it was given for."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from course.grading.records import Mark, Record, Review, Seen
from course.grading.sheets.adjustments import Adjustment
from course.grading.sheets.table import version_code
from shared.settings import SetupError
from shared.translation import translate


def fingerprints_of(record: Record, lesson: str) -> list[str]:
    return record.fingerprints.get(lesson, record.fingerprints[""])


def version_of(record: Record, lesson: str) -> str:
    return version_code(fingerprints_of(record, lesson))


@dataclass
class Memory:
    """What the last run showed the instructor, by each student's id or name."""

    students: dict[str, dict[str, Any]] = field(default_factory=dict)
    file_names: dict[str, set[str]] = field(default_factory=dict)
    answered_for: dict[str, str] = field(default_factory=dict)

    @classmethod
    def read(cls, path: Path) -> "Memory":
        memory = cls()
        try:
            results = json.loads(path.read_bytes()) if path.exists() else {}
            memory.answered_for = dict(results.get("answered_for", {}))
            for one in results.get("students", []):
                memory.students[one["student_id"] or one["name"]] = one
            for one in results.get("submissions", []) if "students" not in results else []:
                files = memory.file_names.setdefault(one["student_id"] or one["student"], set())
                files.add(one["file"].rpartition("/")[2])
        except (ValueError, KeyError, TypeError, AttributeError):
            raise SetupError(f"{path} is not as it was written. Move it away, and grade again.") from None
        return memory

    def seen(self, record: Record, mark: Mark, line: Adjustment) -> list[str]:
        """The work that the instructor had before them when they wrote this line."""
        now, student = fingerprints_of(record, line.lesson), record.student
        if line.version == version_of(record, line.lesson):
            return now
        if last := self.students.get(student.person.id or record.name):
            written = line.lesson, line.exercise, line.score
            for earlier in (Seen(**one) for one in last["scored_for"]):
                if (earlier.lesson, earlier.exercise, earlier.score) == written:
                    return earlier.fingerprints
            if any(last["fingerprints"].values()):
                return list(last["fingerprints"].get(line.lesson, last["fingerprints"][""]))
        elif names := self.file_names.get(student.person.id or student.label):
            return now if mark.file.rpartition("/")[2] in names or not mark.attempt else []
        # With no earlier run to go by, a better late file among several may have come after the line.
        came_later = (
            mark.late and now[1:] and not line.exercise and (mark.provisional_score or 0) > (line.score or 0)
        )
        return [] if line.version or came_later else now


def _mark_for(record: Record, lesson: str, points: dict[str, float]) -> Mark:
    """The instructor may have read a file that could not be graded, or be marking without one."""
    mark = next((mark for mark in record.marks if mark.lesson == lesson), None)
    if mark is None:
        unreadable = sorted((m for m in record.marks if not m.lesson), key=lambda m: lesson not in m.file)
        mark = unreadable[0] if unreadable else Mark("")
        mark.lesson, mark.points = lesson, points
        if not unreadable:
            record.marks.append(mark)
    return mark


def _changed(record: Record, mark: Mark, line: Adjustment) -> Review:
    earns = f" It earns {mark.report.score:g}." if mark.report and not mark.report.gave_up else ""
    return Review(
        "changed",
        f"You gave {line.exercise or line.lesson} {line.score:g} before their latest work came: "
        f"{mark.file.rpartition('/')[2] or 'another file'}.{earns}",
    )


def _settle(mark: Mark) -> None:
    def is_open(review: Review) -> bool:
        if review.kind == "changed" or not mark.set_scores:
            return True
        return "" not in mark.set_scores and not review.exercises <= mark.set_scores.keys()

    mark.reviews = list(filter(is_open, mark.reviews))
    for exercise, score in mark.set_scores.items():
        name = exercise or mark.lesson
        mark.notes.append(
            translate(
                "The instructor set the score of {name} to {score:g}.", mark.language, name=name, score=score
            )
        )


def adjust(
    record: Record,
    lines: list[Adjustment],
    points: dict[str, dict[str, float]],
    usual: list[str],
    memory: Memory,
) -> None:
    # A student's own line comes after their group's, and replaces it.
    scores = {(line.lesson, line.exercise): line for line in lines if line.score is not None}
    for line in scores.values():
        assert line.score is not None
        mark = _mark_for(record, line.lesson, points[line.lesson])
        seen = memory.seen(record, mark, line)
        record.seen.append(Seen(line.lesson, line.exercise, line.score, seen))
        if set(fingerprints_of(record, line.lesson)) <= set(seen):
            mark.set_scores[line.exercise] = line.score
        else:
            mark.reviews.append(_changed(record, mark, line))
    lessons = {mark.lesson: mark for mark in record.marks if mark.lesson}
    for mark in lessons.values():
        _settle(mark)
    # Once the instructor has the last word on every lesson, no unreadable file can change anything.
    if scores and record.is_final(usual):
        record.marks = list(lessons.values())
    for line in (line for line in lines if line.comment):
        comments = lessons[line.lesson].comments if line.lesson in lessons else record.comments
        about = line.exercise or ("" if line.lesson in (*lessons, *usual) else line.lesson)
        comments.append(f"{about}: {line.comment}" if about else line.comment)
