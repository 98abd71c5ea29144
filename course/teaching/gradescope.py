"""`course gradescope`: the autograder's zip, and what it runs."""

import dataclasses
import json
import shlex
import sys
import tempfile
from pathlib import Path
from typing import Any

from course.files import write_zip
from course.lessons import require_checkout, resolve
from course.own_exercises import OwnExercises
from course.running.jobs import Plan
from course.running.pool import CannotIsolate, Pool
from course.teaching.edition import edition_files
from course.work.attempts import attempts_at, best, by_lesson, run_all
from course.work.doubts import doubts
from course.work.reading import read_files
from course.work.walk import walk
from shared.catalogue import COURSE
from shared.files import write_whole
from shared.settings import SetupError
from shared.translation import set_language
from shared.views.results import case_rows

SETUP = """#!/usr/bin/env bash
set -euo pipefail
cd "$(dirname "$0")"
python3 -m pip --version || (apt-get update && apt-get install -y python3-pip)
python3 -m pip install --target .uv uv
# uv fetches a newer Python if the image's own is too old.
.uv/bin/uv venv --python '>=3.11' .venv
.uv/bin/uv pip install --python .venv --compile-bytecode -r requirements.txt
"""
RUN = """#!/usr/bin/env bash
set -euo pipefail
here="$(cd "$(dirname "$0")" && pwd)"
[ -d "$here/source" ] || here="$(dirname "$here")"
exec "$here/source/.venv/bin/python" -P -m course.teaching.gradescope "$here" {lesson} {seed}
"""


def build_autograder(lesson: str, out: Path | None, exercises: Path | None, seed: str) -> None:
    require_checkout("gradescope")
    own = OwnExercises.open(exercises)
    lesson = resolve(lesson, own.catalogue.lessons)
    # Every lesson's cases go in, so that private cases can name any exercise.
    files = edition_files(COURSE.lessons, OwnExercises(), hints=0)
    files |= {f"exercises/{path.name}": path.read_bytes() for path in own.modules.values()}
    files |= {f"exercises/private/{path.name}": path.read_bytes() for path in own.private_files}
    run = RUN.format(lesson=shlex.quote(lesson), seed=shlex.quote(seed))
    files |= {
        "README.md": b"Gradescope autograder\n",
        "setup.sh": SETUP.encode(),
        "run_autograder": run.encode(),
    }
    out = out or Path(f"autograder-{lesson}.zip")
    write_zip(out, files)
    print(f"Wrote {out}")


def _results(root: Path, lesson: str, seed: str, store: Path) -> dict[str, Any]:
    exercises = root / "source" / "exercises"
    own = OwnExercises.open(exercises if exercises.is_dir() else None)
    files = read_files((), walk(root / "submission", skip=lambda _path: False), store, own.catalogue)
    modules = {file.path: file for file in files if file.is_module}
    every = (attempt for file in files if file.lessons for attempt in attempts_at(file.path, file, modules))
    attempts = by_lesson(every, even_untouched=[lesson]).get(lesson)
    if not attempts:
        causes = "".join(f"\n{file.path}: {file.problem or 'it is ' + file.lessons[0]}" for file in files)
        raise SetupError(f"No notebook of {lesson} was found.{causes}")
    languages = sorted({attempt.file.language for attempt in attempts})
    # Where the container cannot isolate, it is itself the isolation: it holds one submission and no keys.
    plan = Plan((lesson,), tuple(languages), str(own.folder or ""), seed, isolate=True)
    try:
        pool = Pool(plan)
    except CannotIsolate:
        pool = Pool(dataclasses.replace(plan, isolate=False))
    reports = run_all(attempts, pool)
    counted = best(attempts, reports)
    report = reports[counted.key]
    set_language(counted.file.language)
    if report.gave_up:
        raise SetupError(report.gave_up)
    tests = [
        {
            "name": result.name,
            "score": result.score,
            "max_score": result.max_score,
            "output": "\n".join(row.plain for row in case_rows(result.outcomes)) or result.message,
            "visibility": "visible",
        }
        for result in report.results
    ]
    warnings = [doubt.why for doubt in doubts(attempts, counted, reports)]
    return {"output": "\n".join([*warnings, *report.notes]), "tests": tests}


def run_autograder(root: Path, lesson: str, seed: str) -> None:
    with tempfile.TemporaryDirectory() as store:
        try:
            results = _results(root, lesson, seed, Path(store))
        except SetupError as problem:
            results = {
                "score": 0,
                "output": f"Not graded. {problem}\nHand it in again, or tell your instructor.",
            }
    write_whole(root / "results" / "results.json", json.dumps(results, indent=1))


if __name__ == "__main__":
    run_autograder(Path(sys.argv[1]), *sys.argv[2:])
