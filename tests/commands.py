"""Runs the `course` command as a user does, and makes the notebooks that it is given."""

import contextlib
import io
import json
import os
import subprocess
import sys

import pytest

from course import ipynb
from course.authoring.starters import BEGIN
from course.cli import build_parser
from course.dispatch import run
from course.lessons import SOLUTIONS, in_language, published
from course.running.cells import names_in
from course.running.jobs import Plan
from course.running.launch import start_server
from shared.catalogue import COURSE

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


def each_lesson_weekly_but(*numbers):
    """For a slow test of something that all lessons share. The lessons with these numbers are in every full run."""
    return [pytest.param(one, marks=thorough if one[:2] in numbers else weekly) for one in COURSE.lessons]


ISOLATION = [] if can_isolate() else ["--no-isolation"]


def course(*arguments, ok=True, from_here=False, **options):
    """In a process of its own. `from_here` runs the copy of the course that is in the working folder."""
    if from_here:
        options["env"] = {**os.environ, "PYTHONPATH": str(options["cwd"])}
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)], capture_output=True, encoding="utf-8", timeout=900, **options
    )
    assert (done.returncode == 0) == ok, done.stdout + done.stderr
    assert "Traceback" not in done.stderr, done.stderr
    return done


def course_here(*arguments):
    """In this process, where one warm fork server serves every test. Returns what it printed."""
    start_server(Plan((LOOP,), ("en", "es"), isolate=not ISOLATION))
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        run(build_parser().parse_args(list(map(str, arguments))))
    return printed.getvalue()


def grade(*arguments, out, here=False, **options):
    """The submissions in `results.json`, by student. Of a student's several, the first."""
    (course_here if here else course)("grade", *arguments, "--out", out, *ISOLATION, **options)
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
