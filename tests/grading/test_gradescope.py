"""What a student on Gradescope sees before grades are published."""

import json
import os
import shutil
import subprocess
import sys
import zipfile

import pytest

from shared.settings import ROOT
from tests.commands import code_cell, course_here, needs_isolation, save, thorough
from tests.grading.classes import worth
from tests.grading.test_isolation import NO_LANDLOCK

pytestmark = needs_isolation
TEMPLATE = ROOT / "examples" / "template"
RIGHT, PUBLIC_ONLY = "def double(number): return 2 * number", "def double(number): return 2 * abs(number)"


def homework(*cells):
    return {"cells": [*map(code_cell, cells), code_cell('check("double")')]}


def unpacked(root, *options):
    course_here("gradescope", *options, "--out", root.with_suffix(".zip"))
    zipfile.ZipFile(root.with_suffix(".zip")).extractall(root / "source")
    return root


def results_for(root, notebook, path=""):
    save(root / "submission" / "mine.ipynb", notebook)
    command = [sys.executable, "-m", "course.teaching.autograder", root]
    subprocess.run(command, check=True, env={**os.environ, "PYTHONPATH": str(path)})
    return json.loads((root / "results" / "results.json").read_bytes())


def seen_at_once(results):
    return {**results, "tests": [test for test in results["tests"] if test["visibility"] == "visible"]}


def total(results):
    return [sum(test.get(key, 0) for test in results["tests"]) for key in ("score", "max_score")]


@thorough
def test_nothing_that_is_seen_at_once_depends_on_a_private_case(tmp_path):
    root = unpacked(tmp_path / "autograder", "homework", "--exercises", TEMPLATE)
    crashes = "import os\ndef double(number): return 2 * number if number > 0 else os._exit(1)"
    right, wrong, fatal = (results_for(root, homework(one)) for one in (RIGHT, PUBLIC_ONLY, crashes))
    assert seen_at_once(right) == seen_at_once(wrong) == seen_at_once(fatal)
    assert (total(right), total(wrong)) == ([2, 2], [1, 2])
    assert "score" not in right and total(seen_at_once(right)) == [0, 0]
    assert [test["visibility"] for test in right["tests"]] == ["visible", "after_published"]
    assert "Points: 2 of 2\n✓ Doubles a number" in right["tests"][0]["output"]


@thorough
def test_a_notebook_that_would_go_to_review_for_tampering_earns_nothing(tmp_path):
    root = unpacked(tmp_path / "autograder", "homework", "--exercises", TEMPLATE)
    patch = "import shared.checking.trial as trial; trial.Trial.expect_equal = lambda *a, **k: None"
    assert results_for(root, homework(patch, RIGHT))["score"] == 0
    # In the second run alone.
    told = "import gc; told = [one for one in gc.get_objects() if type(one).__name__ == 'Job']"
    later = results_for(root, homework(told, f"if told[0].has_private_cases: {patch}", RIGHT))
    assert later["tests"][0]["status"] == "passed" and total(later) == [0, 2]


@thorough
def test_a_private_case_that_cannot_be_judged_costs_only_itself_and_says_so(tmp_path):
    root = unpacked(tmp_path / "autograder", "homework", "--exercises", TEMPLATE)
    own_class = "class Boxed:\n    def __eq__(self, other): return False"
    boxes = "def double(number): return 2 * number if number > 0 else Boxed()"
    results = results_for(root, homework(own_class, boxes))
    assert total(results) == [1, 2] and "could not be tried" in results["tests"][1]["output"]
    assert "cannot be judged" not in json.dumps(results)


@thorough
def test_with_no_private_case_the_score_shows_at_once(tmp_path):
    assert total(seen_at_once(results_for(unpacked(tmp_path / "autograder", "01"), worth(7)))) == [7, 9]


def test_the_zip_holds_what_grading_reads_and_no_seed_on_a_command_line(tmp_path):
    shutil.copytree(TEMPLATE, own := tmp_path / "mine")
    for name in (".env", "grades.csv", "class/ana.ipynb", "private/.env", "private/data/a.json"):
        save(own / name, b"")
    source = unpacked(tmp_path / "autograder", "homework", "--exercises", own, "--seed", "otter") / "source"
    held = {path.name for path in (source / "exercises").rglob("*") if path.is_file()}
    assert held - {"seed.txt"} == {"lesson_homework.py", "homework.ipynb", "homework.py", "a.json"}
    assert "otter" not in (source / "run_autograder").read_text()


@thorough
@pytest.mark.parametrize("fault", ["no Landlock", "a broken private file"])
def test_a_fault_of_the_set_up_runs_nothing_and_shows_nothing_private(tmp_path, fault):
    """Away from the service, this may be a person's computer."""
    root = unpacked(tmp_path / "autograder", "homework", "--exercises", TEMPLATE)
    if fault == "no Landlock":
        save(tmp_path / "path" / "sitecustomize.py", NO_LANDLOCK)
    else:
        save(root / "source/exercises/private/more.py", b"{}['canary']")
    results = results_for(root, homework(f"open({str(tmp_path / 'ran')!r}, 'w')", RIGHT), tmp_path / "path")
    assert results["score"] == 0 and "canary" not in results["output"] and not (tmp_path / "ran").exists()
    assert ("Landlock" if fault == "no Landlock" else "could not be loaded") in results["output"]
