"""`grades.csv` and `results.json`."""

import csv
import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from course.grading.records import Mark, Record

FORMAT = 1
COLUMNS = ("student", "student_id", "lesson", "status", "score", "max_score", "late", "on_time_score", "file")
OF_THE_STUDENT = ("name", "total", "max_total", "uploaded", "review")


def as_text(value: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{value}" if value.lstrip().startswith(("=", "+", "-", "@")) else value


def write_csv(path: Path, rows: Iterable[Iterable[object]]) -> None:
    with path.open("w", newline="", encoding="utf-8-sig", errors="replace") as file:
        csv.writer(file).writerows(rows)


def _who(record: Record) -> dict[str, Any]:
    return {"student": record.student.label, "student_id": record.student.person.id, "name": record.name}


def _submission(record: Record, mark: Mark) -> dict[str, Any]:
    plain = ("file", "lesson", "status", "late", "score", "max_score", "on_time_score", "public_score")
    return {
        **_who(record),
        **{
            name: getattr(mark, name)
            for name in (*plain, "judged_outside", "provisional_score", "language", "comments", "flags")
        },
        "notes": [*(review.why for review in mark.reviews), *mark.notes],
        "exercises": [
            {
                "name": r.name,
                "score": mark.score_of(r),
                "max_score": r.max_score,
                "judged_outside": r.private_score,
                "message": r.message,
            }
            for r in mark.results
        ],
    }


def _student(record: Record) -> dict[str, Any]:
    return {
        **_who(record),
        **{
            name: getattr(record, name)
            for name in ("status", "late", "total", "max_total", "uploaded", "comments")
        },
        "review": [review.why for review in record.reviews],
        "fingerprints": record.fingerprints,
        "scored_for": list(map(asdict, record.seen)),
    }


def _cell(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        return as_text(" ".join(value))
    return f"{value:g}" if isinstance(value, int | float) else as_text(str(value or ""))


def _lines(record: Record) -> Iterator[dict[str, Any]]:
    student = _student(record)
    for mark in record.marks:
        scores = {result.name: mark.score_of(result) for result in mark.results if mark.score is not None}
        notes = [*mark.notes, *mark.comments, *record.comments, *mark.flags]
        yield scores | student | _submission(record, mark) | {"notes": notes}
    if not record.marks:
        yield student | {"late": None, "notes": record.comments}


def write_grades(path: Path, records: list[Record]) -> None:
    marks = sorted((mark for record in records for mark in record.marks), key=lambda mark: mark.lesson or "")
    exercises = dict.fromkeys(result.name for mark in marks for result in mark.results)
    header = [*COLUMNS, *OF_THE_STUDENT, "notes", *exercises]
    lines = (line for record in sorted(records, key=lambda one: not one.marks) for line in _lines(record))
    write_csv(path, [header, *([_cell(line.get(column)) for column in header] for line in lines)])


def write_results(path: Path, records: list[Record], about_the_run: Mapping[str, object]) -> None:
    results = {
        "format": FORMAT,
        **about_the_run,
        "missing": [record.name for record in records if record.status == "missing"],
        "submissions": [_submission(record, mark) for record in records for mark in record.marks],
        "students": records,
    }
    with path.open("w", encoding="utf-8") as file:
        json.dump(results, file, indent=1, default=_student)
