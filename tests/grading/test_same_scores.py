"""The grader's scores equal those of `check` in a real kernel, for solutions, starters and wrong answers."""

import json

import pytest
from jupyter_client.manager import start_new_kernel

from course import ipynb
from shared.catalogue import COURSE
from tests.answers import Wrong, answers_of, solution_cell
from tests.commands import grade, save, scores, solved, starter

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


def class_of(lesson):
    wrong = {
        f"wrong {n}": solved(lesson, **{one.name: one.cell()})
        for n, one in enumerate(answers_of(lesson, Wrong))
    }
    return {"solution": solved(lesson), "starter": starter(lesson), **wrong}


def kernel_scores(lesson, folder):
    manager, client = start_new_kernel(cwd=str(folder), startup_timeout=120)

    def run(*cells):
        for cell in cells:
            client.execute_interactive(cell, timeout=120, output_hook=lambda _message: None)
        reply = client.execute("", user_expressions={"shown": "__import__('json').dumps(SHOWN)"}, reply=True)
        return json.loads(reply["content"]["user_expressions"]["shown"]["data"]["text/plain"].strip("'"))

    try:
        run(LISTEN)
        found = {
            "starter": run(*ipynb.code_of(starter(lesson))),
            "solution": run(*ipynb.code_of(solved(lesson))),
        }
        for number, wrong in enumerate(answers_of(lesson, Wrong)):
            shown = run(f"del {wrong.name}", wrong.cell(), f"check({wrong.name!r})")
            found[f"wrong {number}"] = {wrong.name: shown[wrong.name]}
            run(solution_cell(wrong.name))
        return found
    finally:
        client.stop_channels()
        manager.shutdown_kernel()


@pytest.mark.parametrize("lesson", COURSE.lessons)
def test_the_grader_agrees_with_a_kernel(tmp_path, lesson):
    for name, notebook in class_of(lesson).items():
        save(tmp_path / "class" / f"{name}.ipynb", notebook)
    graded = grade(tmp_path / "class", out=tmp_path / "out")
    wanted = kernel_scores(lesson, tmp_path)
    assert {name: {e: scores(graded[name])[e] for e in shown} for name, shown in wanted.items()} == wanted
    assert list(wanted["solution"]) == COURSE.names[lesson]
    assert (graded["solution"]["score"], graded["starter"]["score"]) == (graded["solution"]["max_score"], 0)
    assert graded["solution"]["notes"] == graded["starter"]["notes"] == []
