"""The grader's scores equal those of `check` in a real kernel, for solutions, starters and wrong answers."""

import json

import pytest
from jupyter_client.manager import start_new_kernel

from course import ipynb
from course.running.cells import names_in
from shared.catalogue import COURSE
from tests.answers import Wrong, answers_of, needed_cells, solution_cell
from tests.commands import (
    each_lesson_weekly_but,
    grade,
    save,
    scores,
    solved,
    starter,
    submissions_in,
    thorough,
    weekly,
)

USING_MCP = ("07", "12")  # Too slow to import in each notebook, so these get a fork server of their own.
# `check` shows its result and returns nothing, so the kernel keeps what it is about to show.
LISTEN = """
import os, shared.notebook
os.environ.update(COURSE_MODE="", COURSE_MODEL="practice")
SHOWN, DRAW = {}, shared.notebook.result_card
def listen(result, **options):
    SHOWN[result.name] = result.score
    return DRAW(result, **options)
shared.notebook.result_card = listen
"""


def mistakes(lesson, together):
    """The wrong answers of each notebook: one, or `together` one of each exercise's first three."""
    wrong = answers_of(lesson, Wrong)
    by_exercise = [[one for one in wrong if one.name == name] for name in COURSE.names[lesson]]
    groups = list(zip(*by_exercise, strict=False))[:3] if together else ([one] for one in wrong)
    return {f"wrong{n}": {one.name: one.cell() for one in group} for n, group in enumerate(groups)}


def kernel_scores(lesson, whole, wrong, folder):
    manager, client = start_new_kernel(cwd=str(folder), startup_timeout=120)

    def run(*cells):
        for cell in cells:
            client.execute_interactive(cell, timeout=120, output_hook=lambda _message: None)
        reply = client.execute("", user_expressions={"shown": "__import__('json').dumps(SHOWN)"}, reply=True)
        return json.loads(reply["content"]["user_expressions"]["shown"]["data"]["text/plain"].strip("'"))

    try:
        run(LISTEN)
        found = {name: run(*ipynb.code_of(notebook)) for name, notebook in whole.items()}
        if not whole:
            run(*needed_cells(lesson))
        for notebook, answers in wrong.items():
            shown = run(
                f"del {', '.join(answers)}", *answers.values(), *(f"check({name!r})" for name in answers)
            )
            found[notebook] = {name: shown[name] for name in answers}
            bound = {name for cell in answers.values() for name in names_in(cell).binds}
            run(*(solution_cell(name) for name in COURSE.names[lesson] if name in {*answers, *bound}))
        return found
    finally:
        client.stop_channels()
        manager.shutdown_kernel()


@pytest.mark.parametrize("together", [pytest.param(True, marks=thorough), pytest.param(False, marks=weekly)])
@pytest.mark.parametrize("lesson", each_lesson_weekly_but("01", "05", "08", "16"))
def test_the_grader_agrees_with_a_kernel(tmp_path, lesson, together):
    wrong = mistakes(lesson, together)
    notebooks = {"starter": starter(lesson), "solution": solved(lesson)}
    for name, notebook in (notebooks | {name: solved(lesson, **its) for name, its in wrong.items()}).items():
        save(tmp_path / "class" / f"{name}.ipynb", notebook)
    graded = grade(tmp_path / "class", out=tmp_path / "out", here=lesson[:2] not in USING_MCP)
    # nbval has a kernel pass every solution and begin no starter, so only the weekly run does that again.
    wanted = kernel_scores(lesson, {} if together else notebooks, wrong, tmp_path)
    assert {name: {e: scores(graded[name])[e] for e in shown} for name, shown in wanted.items()} == wanted
    assert list(wanted["wrong0" if together else "solution"]) == list(COURSE.names[lesson])
    assert (graded["solution"]["score"], graded["starter"]["score"]) == (graded["solution"]["max_score"], 0)
    assert graded["solution"]["notes"] == graded["starter"]["notes"] == []


@thorough
def test_every_solved_lesson_gets_full_marks(tmp_path):
    for number, lesson in enumerate(COURSE.lessons):
        save(tmp_path / "class" / f"student{number}.ipynb", solved(lesson))
    grade(tmp_path / "class", out=tmp_path / "out")
    marks = submissions_in(tmp_path / "out")
    assert sorted(one["lesson"] for one in marks if one["score"] == one["max_score"]) == COURSE.lessons
    assert [one["notes"] for one in marks if one["notes"]] == []
