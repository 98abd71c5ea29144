"""Runs the `course` command as a user does, and makes the notebooks that it is given."""

import json
import os
import subprocess
import sys

import pytest

from course import ipynb
from course.authoring.starters import BEGIN
from course.lessons import SOLUTIONS, in_language, published
from course.running.cells import names_in

LOOP = "01_bind_tools_loop"
COMMAND = [sys.executable, "-P", "-m", "course"]


def can_isolate():
    if sys.platform != "linux":
        return False
    from py_landlock import LandlockError, get_abi_version

    try:
        return get_abi_version() >= 3
    except LandlockError:
        return False


needs_isolation = pytest.mark.skipif(not can_isolate(), reason="This system cannot isolate student code.")
thorough = pytest.mark.skipif(
    not os.environ.get("COURSE_ALL_TESTS"), reason="It is slow, or installs packages: set COURSE_ALL_TESTS=1."
)
weekly = pytest.mark.skipif(
    not os.environ.get("COURSE_WEEKLY_TESTS"), reason="It takes minutes: run .ci/weekly."
)
ISOLATION = [] if can_isolate() else ["--no-isolation"]


def course(*arguments, ok=True, from_here=False, **options):
    """`from_here` runs the copy of the course that is in the working folder."""
    command = [*([sys.executable, "-m", "course"] if from_here else COMMAND), *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=900, **options)
    assert (done.returncode == 0) == ok, done.stdout + done.stderr
    assert "Traceback" not in done.stderr, done.stderr
    return done


def grade(*arguments, out, **options):
    """The submissions in `results.json`, by student. Of a student's several, the first."""
    course("grade", *arguments, "--out", out, *ISOLATION, **options)
    return {one["student"]: one for one in reversed(submissions_in(out))}


def submissions_in(out):
    return json.loads((out / "results.json").read_bytes())["submissions"]


def scores(submission):
    return {exercise["name"]: exercise["score"] for exercise in submission["exercises"]}


def code_cell(source):
    return {"cell_type": "code", "source": source, "metadata": {}, "outputs": [], "execution_count": None}


def starter(lesson=LOOP, language="en"):
    return ipynb.read(published(language)[lesson])


def solved(lesson=LOOP, language="en", before=(), after=(), **answers):
    """A learner's finished notebook, with other `answers`, and with cells added before and after theirs."""
    notebook = starter(lesson, language)
    solution = ipynb.read(in_language(SOLUTIONS, language) / f"{lesson}.ipynb")
    for cell, done in zip(notebook["cells"], solution["cells"], strict=True):
        if BEGIN in done["source"]:
            cell["source"] = next(
                (answers[n] for n in names_in(done["source"]).binds if n in answers), done["source"]
            )
    notebook["cells"] = [*map(code_cell, before), *notebook["cells"], *map(code_cell, after)]
    return notebook


def as_bytes(notebook):
    return notebook if isinstance(notebook, bytes) else ipynb.dumps(notebook).encode()


def save(path, notebook):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(as_bytes(notebook))
    return path
