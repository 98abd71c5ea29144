"""`course grade`."""

import dataclasses
import tempfile
from collections.abc import Iterator
from pathlib import Path

from tqdm import tqdm

from course.files import safe_name
from course.grading.inputs.adjustments import Adjustment, read_adjustments
from course.grading.inputs.gradebook import find_assignment
from course.grading.inputs.identity import Identity
from course.grading.inputs.roster import Roster, read_roster
from course.grading.inputs.submissions import Student, read_class
from course.grading.marks import Mark, mark_student
from course.grading.outputs.feedback import feedback_page
from course.grading.outputs.lms import fill_gradebook, lessons_to_sum, write_feedback_zip
from course.grading.outputs.overview import overview_page
from course.grading.outputs.publish import publishing
from course.grading.outputs.tables import write_grades, write_results
from course.grading.similarity import Similarity
from course.lessons import resolve
from course.own_exercises import OwnExercises
from course.running.jobs import Plan
from course.running.pool import Pool
from shared.exercises import lesson_index
from shared.settings import SetupError


def grade(
    paths: list[Path],
    out: Path,
    roster: Path | None,
    gradebook: Path | None,
    assignment: str | None,
    points: float | None,
    lessons: list[str],
    adjustments: Path | None,
    exercises: Path | None,
    seed: str,
    workers: int | None,
    no_isolation: bool,
) -> None:
    if roster and gradebook:
        raise SetupError("A gradebook is a roster too: pass --gradebook or --roster, not both.")
    own = OwnExercises.registered(exercises)
    summed = [resolve(lesson, list(lesson_index())) for lesson in lessons]
    people = read_roster(listed) if (listed := gradebook or roster) else None
    column = find_assignment(people, assignment, points) if people and gradebook else None

    with tempfile.TemporaryDirectory(prefix="class-") as store:
        students = read_class(paths, Path(store), skip=out.resolve())
        if column and not summed:
            summed = lessons_to_sum(students)
        changes = _enrol(students, people, adjustments or _default_adjustments([out, *paths]))
        attempts = [attempt for student in students for attempt in student.attempts]
        needed = {*summed, *(c.lesson for c in changes), *(lesson for a in attempts for lesson in a.lessons)}
        spoken = sorted({attempt.language for attempt in attempts})
        plan = Plan(sorted(needed), spoken, str(own.folder) if own else None, seed, isolate=not no_isolation)
        pool = Pool(plan, workers, secret=[*paths, out, Path(store), *filter(None, [listed, exercises])])
        for change in changes:
            change.check_range(pool.points[change.lesson])

        with publishing(out) as draft:
            pages = _page_names(students)
            marks = _mark_class(students, pool, changes, Similarity(own), draft / "feedback", pages)
            to_review = list(_to_review(marks, students, people))
            absent = [person.name for person in people.absent()] if people else []
            if people and column:
                worth = {lesson: sum(pool.points[lesson].values()) for lesson in summed}
                to_review += fill_gradebook(draft / f"{people.lms}-upload.csv", people, column, marks, worth)
            write_grades(draft / "grades.csv", marks, absent)
            write_results(draft / "results.json", marks, absent, pool.isolation, seed)
            write_feedback_zip(draft / "feedback.zip", students, pages, draft / "feedback")
            (draft / "index.html").write_text(
                overview_page(marks, pages, to_review, absent), encoding="utf-8"
            )

    graded = sum(mark.score is not None for mark in marks)
    print(
        f"Graded: {graded}. To review: {len(to_review)}."
        + f" Handed in nothing: {len(absent)}." * bool(people)
    )
    if people and column:
        print(f"{people.lms}-upload.csv has {' + '.join(summed)}, scaled to {column.points:g} points.")
    print(f"Open {out / 'index.html'}")


def _default_adjustments(folders: list[Path]) -> Path | None:
    return next((path for folder in folders if (path := folder / "adjustments.csv").is_file()), None)


def _enrol(students: list[Student], people: Roster | None, adjustments: Path | None) -> list[Adjustment]:
    """Match students to the roster, and add any who have a score from the instructor but no file."""
    if people:
        people.match(students)
        for student in students:
            person = people.matched.get(student.name)
            student.name_on_roster = person.name if person else ""
            if person and person.late:
                for attempt in student.attempts:
                    attempt.identity = dataclasses.replace(attempt.identity, late=True)
    changes = read_adjustments(adjustments, students, people) if adjustments else []
    if people:
        unseen = {change.student for change in changes} - {student.name for student in students}
        for person in [one for one in people.absent() if one.name in unseen]:
            students.append(Student(person.name, Identity(person.name, id=person.id)))
            people.matched[person.name] = person
    return changes


def _page_names(students: list[Student]) -> dict[str, str]:
    pages: dict[str, str] = {}
    taken = set()
    for number, student in enumerate(students):
        stem = safe_name(student.name)
        while stem.casefold() in taken:
            stem = f"{stem} {number}"
        taken.add(stem.casefold())
        pages[student.name] = f"{stem}.html"
    return pages


def _mark_class(
    students: list[Student],
    pool: Pool,
    changes: list[Adjustment],
    similarity: Similarity,
    folder: Path,
    pages: dict[str, str],
) -> list[Mark]:
    folder.mkdir()
    changes_of: dict[str, list[Adjustment]] = {}
    for change in changes:
        changes_of.setdefault(change.student, []).append(change)
    marks: list[Mark] = []
    finished = pool.map(
        lambda student: mark_student(student, pool, changes_of.get(student.name, [])), students
    )
    for works in tqdm(finished, total=len(students), desc="Grading", unit=" students"):
        page = feedback_page(works)
        (folder / pages[works[0].mark.student.name]).write_text(page, encoding="utf-8", errors="replace")
        for work in works:
            similarity.add(work)
            marks.append(work.mark)
    similarity.flag()
    return marks


def _to_review(
    marks: list[Mark], students: list[Student], people: Roster | None
) -> Iterator[tuple[str, str]]:
    for mark in marks:
        if mark.score is None:
            yield mark.student.name, f"{mark.file}: {mark.notes[-1]}"
        if mark.flags:
            yield mark.student.name, " ".join(mark.flags)
    for student in students:
        if people and student.name not in people.matched:
            yield student.name, f"Does not match exactly one row of {people.sheet.path.name}."
