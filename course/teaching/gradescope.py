"""`course gradescope`: the autograder's zip, and what it runs."""

import dataclasses
import json
import shlex
import sys
import tempfile
from pathlib import Path
from typing import Any

from course.files import write_whole, write_zip
from course.grading.inputs.submissions import read_class
from course.grading.outputs.feedback import case_text
from course.lessons import require_checkout, resolve
from course.own_exercises import OwnExercises
from course.running.jobs import Plan
from course.running.pool import CannotIsolate, Pool
from course.teaching.edition import edition_files
from shared.exercises import lesson_index
from shared.settings import SetupError
from shared.translation import set_language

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
    own = OwnExercises.registered(exercises)
    lesson = resolve(lesson, list(lesson_index()))
    # Every lesson's cases go in, so that private cases can name any exercise.
    files = edition_files(list(lesson_index()), None, hints=0)
    for path in [*own.modules.values(), *own.private_files] if own else []:
        files[f"exercises/{'private/' * (path.parent.name == 'private')}{path.name}"] = path.read_bytes()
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
    own = OwnExercises.registered(exercises if exercises.is_dir() else None)
    attempts = [
        attempt for student in read_class([root / "submission"], store) for attempt in student.attempts
    ]
    fitting = sorted(
        (attempt for attempt in attempts if lesson in attempt.lessons), key=lambda one: one.order
    )
    if not fitting:
        causes = "".join(f"\n{a.parts[-1]}: {a.problem or 'it is ' + a.lessons[0]}" for a in attempts)
        raise SetupError(f"No notebook of {lesson} was found.{causes}")
    attempt = fitting[-1]
    set_language(attempt.language)
    # Where the container cannot isolate, it is itself the isolation: it holds one submission and no keys.
    plan = Plan([lesson], [attempt.language], str(own.folder) if own else None, seed, isolate=True)
    try:
        pool = Pool(plan)
    except CannotIsolate:
        pool = Pool(dataclasses.replace(plan, isolate=False))
    report = pool.run(lesson, attempt.cells(), attempt.language)
    if report.gave_up:
        raise SetupError(report.gave_up)
    tests = [
        {
            "name": result.name,
            "score": result.score,
            "max_score": result.max_score,
            "output": "\n".join(f"{'✓' if o.passed else '✗'} {case_text(o)}" for o in result.outcomes)
            or result.message,
            "visibility": "visible",
        }
        for result in report.results
    ]
    return {"output": "\n".join(report.notes), "tests": tests}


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
