"""`course grade` beside `nbgrader autograde`, on the same submissions and cases, with one worker each.

Each is timed on a sample. Its seconds a submission include a hundredth of its start-up, as in a class of 100.

python -m benchmarks.grading [LESSON ...]      (needs `pip install nbgrader`)
"""

import json
import os
import random
import re
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from benchmarks.measure import COMMAND, finish, report, run, seconds
from course import ipynb
from course.authoring.starters import BEGIN
from course.lessons import SOLUTIONS, resolve
from course.teaching.sample import made_up_notebook
from shared.catalogue import COURSE
from shared.exercises import find
from shared.files import write_whole

STUDENTS = 100
OUR_SAMPLE = 30
THEIR_SAMPLE = 3
HEADLINE = "01_bind_tools_loop"
TEST_CELL = """from shared.checking import run_exercise
from shared.exercises import find
assert run_exercise(find({name!r}), globals()).status == "passed"
"""


def for_nbgrader(notebook: ipynb.Notebook, solved: ipynb.Notebook) -> str:
    """Answers become nbgrader's solution cells, and each `check` a test cell that runs the same cases once."""
    cells = []
    for cell, solution in zip(notebook["cells"], solved["cells"], strict=True):
        marks = {
            "grade_id": cell["id"],
            "grade": False,
            "solution": False,
            "locked": False,
            "schema_version": 3,
        }
        if checked := re.fullmatch(r'check\("(\w+)"\)', cell["source"]):
            marks |= {"grade": True, "locked": True, "points": find(checked[1]).points}
            cell = {**cell, "source": TEST_CELL.format(name=checked[1]), "metadata": {"nbgrader": marks}}
        elif BEGIN in solution["source"]:
            cell = {**cell, "metadata": {"nbgrader": marks | {"solution": True}}}
        if cell["source"] != "progress()":
            cells.append(cell)
    return ipynb.dumps({**notebook, "cells": cells})


def nbgrader_seconds(lesson: str, notebooks: list[ipynb.Notebook], folder: Path) -> tuple[float, list[float]]:
    """Seconds a submission, and each one's points."""
    solved = ipynb.read(SOLUTIONS / f"{lesson}.ipynb")
    write_whole(
        folder / "source" / "hw" / "work.ipynb",
        for_nbgrader(solved, solved).replace("# BEGIN SOL", "# Sol").replace("# END SOL", "# Sol"),
    )
    for number, notebook in enumerate(notebooks):
        write_whole(
            folder / "submitted" / f"s{number:03}" / "hw" / "work.ipynb", for_nbgrader(notebook, solved)
        )
    nbgrader = [sys.executable, "-m", "nbgrader"]
    run([*nbgrader, "generate_assignment", "hw"], cwd=folder)
    taken = seconds(run, [*nbgrader, "autograde", "hw"], cwd=folder)
    start_up = seconds(run, [*nbgrader, "autograde", "hw"], cwd=folder)  # It skips what it has graded.
    with closing(sqlite3.connect(folder / "gradebook.db")) as db:
        points = db.execute(
            "SELECT total(auto_score) FROM grade JOIN submitted_notebook AS n ON n.id = grade.notebook_id"
            " JOIN submitted_assignment AS a ON a.id = n.assignment_id GROUP BY student_id ORDER BY student_id"
        ).fetchall()
    return (taken - start_up) / len(notebooks) + start_up / STUDENTS, [total for (total,) in points]


def our_seconds(notebooks: list[ipynb.Notebook], folder: Path, *options: object) -> float:
    for number, notebook in enumerate(notebooks):
        write_whole(folder / "class" / f"s{number:03}.ipynb", ipynb.dumps(notebook))
    return seconds(
        run, [*COMMAND, "grade", folder / "class", "--out", folder / "out", "--workers", 1, *options]
    )


def class_seconds(notebooks: list[ipynb.Notebook], folder: Path, *options: object) -> float:
    """A submission's share of a whole class's time."""
    first = our_seconds(notebooks[:1], folder / "first", *options)
    each = (our_seconds(notebooks, folder, *options) - first) / (len(notebooks) - 1)
    return each + (first - each) / STUDENTS


def compare(lesson: str, folder: Path) -> None:
    rng = random.Random(lesson)
    count = STUDENTS if lesson == HEADLINE else OUR_SAMPLE
    notebooks = [made_up_notebook(lesson, rng) for _student in range(count)]
    ours = class_seconds(notebooks, folder)
    theirs, their_points = nbgrader_seconds(lesson, notebooks[:THEIR_SAMPLE], folder / "nbgrader")

    # nbgrader gives an exercise all of its points or none.
    marks = json.loads((folder / "out" / "results.json").read_bytes())["submissions"][:THEIR_SAMPLE]
    passed = [sum(e["score"] for e in mark["exercises"] if e["score"] == e["max_score"]) for mark in marks]
    assert passed == their_points, (passed, their_points)
    name = f"{lesson}: {ours:.3f} s against {theirs:.2f} s"
    report(name, theirs / ours, "times", at_least=35 if lesson == HEADLINE else 20)


def overhead(folder: Path) -> None:
    """Everything but the lesson's own cells and cases: start-up, reading, a sandboxed process, feedback."""
    cells = [{"cell_type": "code", "source": f"run_tool_loop = ...  # {n}"} for n in range(STUDENTS)]
    taken = our_seconds([{"cells": [cell]} for cell in cells], folder)
    report("The grader's own overhead, a submission", taken / STUDENTS, "s", at_most=0.1)


if __name__ == "__main__":
    os.environ["PATH"] = (
        f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"  # nbgrader runs alembic.
    )
    with tempfile.TemporaryDirectory() as scratch:
        overhead(Path(scratch))
        for one in [resolve(name, COURSE.lessons) for name in sys.argv[1:]] or COURSE.lessons:
            compare(one, Path(scratch, one))
    finish()
