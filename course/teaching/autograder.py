"""What the autograder's zip runs on Gradescope."""

import dataclasses
import json
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

from course.own_exercises import OwnExercises
from course.running.disposable import fit
from course.running.jobs import Plan, Report
from course.running.pool import CannotIsolate, Pool
from course.teaching.gradescope import ASSIGNMENT
from course.work.attempts import Attempt, attempts_at, best, by_lesson, run_all
from course.work.doubts import doubts
from course.work.reading import read_files
from course.work.walk import walk
from shared.checking import Result
from shared.files import write_whole
from shared.settings import SetupError
from shared.translation import _, set_language
from shared.views.results import case_rows, points_text

ON_THE_SERVICE = Path("/autograder/submission_metadata.json")
"""Only Gradescope writes this. Anywhere else may be a person's own computer."""
NOTEBOOKS_NEED = (".python", ".venv", "course", "shared")
Entry = dict[str, Any]


def _attempts(root: Path, lesson: str, own: OwnExercises, store: Path) -> list[Attempt]:
    files = read_files((), walk(root / "submission", skip=lambda _path: False), store, own.catalogue)
    modules = {file.path: file for file in files if file.is_module}
    every = (attempt for file in files if file.lessons for attempt in attempts_at(file.path, file, modules))
    attempts = by_lesson(every, even_untouched=[lesson]).get(lesson)
    if not attempts:
        causes = "".join(f"\n{file.path}: {file.problem or 'it is ' + file.lessons[0]}" for file in files)
        raise SetupError(f"No notebook of {lesson} was found.{causes}")
    return attempts


def _pools(root: Path, plan: Plan, own: OwnExercises, store: Path) -> tuple[Pool, Pool | None]:
    """One that knows only the public cases and, if there are private ones, one that knows them all."""
    source = root / "source"
    # Even the metadata, which holds the results of earlier submissions.
    secret = {*root.iterdir(), *source.iterdir()} - {source, *(source / name for name in NOTEBOOKS_NEED)}
    if root == ON_THE_SERVICE.parent and ON_THE_SERVICE.exists():
        plan = fit(plan, secret)
    (public := store / "public").mkdir()
    for module in own.modules.values():
        shutil.copy(module, public)
    try:
        shown = Pool(
            dataclasses.replace(plan, own_exercises=str(public) if own.modules else ""), secret=secret
        )
        return shown, Pool(plan, secret=secret) if own.private_files else None
    except CannotIsolate:
        raise
    except SetupError as problem:
        print(problem)  # It may quote a private case. Only instructors see what is printed.
        raise SetupError("The assignment's cases could not be loaded.") from None


def _run(attempts: list[Attempt], pool: Pool) -> tuple[Report, list[str]]:
    """The report that counts, and the causes for review."""
    reports = run_all(attempts, pool)
    counted = best(attempts, reports)
    set_language(counted.file.language)
    return reports[counted.key], [doubt.why for doubt in doubts(attempts, counted, reports)]


def _cases(result: Result) -> str:
    return "\n".join(row.plain for row in case_rows(result.outcomes)) or result.message


def _scored(result: Result, visibility: str) -> Entry:
    points = {"score": result.score, "max_score": result.max_score}
    return {"name": result.name, **points, "output": _cases(result), "visibility": visibility}


def _unscored(result: Result) -> Entry:
    return {
        "name": _("{name}: public cases", name=result.name),
        "status": "passed" if result.status == "passed" else "failed",
        "output": f"{points_text(result.score, result.max_score)}\n{_cases(result)}",
        "visibility": "visible",
    }


def _kept_back(report: Report) -> list[Entry]:
    """Gradescope keeps the total back for as long as it keeps back any of these."""
    problem, entries = report.gave_up or report.tampering, []
    for one in report.results:
        entry = _scored(
            Result(one.name, one.max_score, "failed", problem) if problem else one, "after_published"
        )
        if one.name in report.refusals:
            print(report.refusals[one.name])  # Only instructors see what is printed.
            entry["output"] += "\n" + _("The instructor's own cases could not be tried on this notebook.")
        entries.append(entry)
    return entries


def _results(root: Path, store: Path) -> Entry:
    """All that a student sees at once comes from a run with no private case, made before any is tried."""
    assignment = json.loads((root / "source" / ASSIGNMENT).read_bytes())
    exercises, lesson = root / "source" / "exercises", assignment["lesson"]
    own = OwnExercises.open(exercises if exercises.is_dir() else None)
    attempts = _attempts(root, lesson, own, store)
    languages = sorted({attempt.file.language for attempt in attempts})
    plan = Plan((lesson,), tuple(languages), str(own.folder or ""), assignment["seed"], isolate=True)
    public, private = _pools(root, plan, own, store)
    print(f"Isolation: {public.isolation}")
    report, warnings = _run(attempts, public)
    if problem := report.gave_up or report.tampering:  # There is no review here.
        raise SetupError(problem)
    tests = [_unscored(result) if private else _scored(result, "visible") for result in report.results]
    if private:
        tests += _kept_back(_run(attempts, private)[0])
    return {"output": "\n".join([*warnings, *report.notes]), "stdout_visibility": "hidden", "tests": tests}


def run_autograder(root: Path) -> None:
    with tempfile.TemporaryDirectory() as store:
        try:
            results = _results(root, Path(store))
        except SetupError as problem:
            results = {
                "score": 0,
                "output": f"Not graded. {problem}\nHand it in again, or tell your instructor.",
            }
    write_whole(root / "results" / "results.json", json.dumps(results, indent=1))


if __name__ == "__main__":
    run_autograder(Path(sys.argv[1]))
