"""Each failed case is explained, in the notebook and in the grader's feedback."""

import dataclasses
import html
import json
import time

import pytest

from course.work.saved_checks import saved_scores
from shared.checking import Exercise, Result, run_exercise, runner
from shared.translation import languages, using_language
from shared.views.results import case_rows, result_card
from tests.answers import result_of, solution_cell
from tests.commands import grade, save, solved

NO_RETURN = solution_cell("make_stock_tool").replace("return get_stock_price", "get_stock_price")


def result_with(*problems, private=()):
    """Case N is titled `case N`, tries `input N` and has the Nth problem."""
    exercise = Exercise("x", points=1)
    for number, problem in enumerate(problems):

        def case(answer, t, number=number, problem=problem):
            t.trying(f"input {number}.")
            while problem == "loop":
                time.sleep(0.001)
            t.expect(not problem, problem)

        exercise.normal(f"case {number}")(case)
        exercise.cases[-1].private = number in private
    return run_exercise(exercise, {"x": print})


def plain_rows(result):
    as_the_grader_hears_it = Result.from_json(json.loads(json.dumps(dataclasses.asdict(result))))
    return [row.plain for row in case_rows(as_the_grader_hears_it.outcomes)]


def test_each_failed_case_says_what_it_tried_and_each_problem_is_told_once():
    assert plain_rows(result_with("Too big.", "Too big.", "Too small.", "", "Too big.")) == [
        "✗ case 0\n    input 0. Too big.",
        "✗ case 1\n    input 1. The same problem as in the case above.",
        "✗ case 2\n    input 2. Too small.",
        "✓ case 3",
        "✗ case 4\n    input 4. The same problem as in “case 0”.",
    ]


@pytest.mark.filterwarnings("ignore::pytest.PytestUnhandledThreadExceptionWarning")
def test_a_case_that_was_not_tried_is_not_shown_as_failed_and_earns_nothing(monkeypatch):
    monkeypatch.setattr(runner, "CASE_SECONDS", 0.5)
    result = result_with("", "loop", "", "")
    assert plain_rows(result)[2:] == [
        "○ case 2\n    Not tried, because an earlier case ran out of time.",
        "○ case 3\n    Not tried.",
    ]
    assert result.score == 0.25


def test_a_private_case_shows_its_mark_alone_and_no_other_case_points_to_it():
    rows = plain_rows(result_with("Too big.", "Too big.", "Too big.", "", private=(0, 2, 3)))
    hidden = "One of the instructor's own cases"
    assert rows == [f"✗ {hidden}", "✗ case 1\n    input 1. Too big.", f"✗ {hidden}", f"✓ {hidden}"]


def test_the_card_explains_a_safety_case_that_failed_for_another_reason():
    card = result_card(result_of("make_stock_tool", NO_RETURN), has_hints=True)
    assert "✗ The model never sees the key\n    The same problem as in the case above." in card.plain
    for form in (card.plain, card.html):
        assert (form.count(" missing?"), form.count("The same problem")) == (1, 4)


def test_the_feedback_page_has_the_rows_of_the_card(tmp_path):
    notebook = save(tmp_path / "ana.ipynb", solved("02_designing_tools", make_stock_tool=NO_RETURN))
    marks = grade(notebook, out=tmp_path / "out", here=True)["ana"]
    page = html.unescape((tmp_path / "out" / "feedback" / "ana.html").read_text(encoding="utf-8"))
    result = result_of("make_stock_tool", NO_RETURN)
    assert "".join(html.unescape(row.html) for row in case_rows(result.outcomes)) in page
    assert {
        "name": "make_stock_tool",
        "score": 0,
        "max_score": 3,
        "judged_outside": 0,
        "message": result.message,
    } in marks["exercises"]


@pytest.mark.parametrize("language", languages())
def test_an_explanation_is_never_read_as_a_saved_score(language):
    with using_language(language):
        card = result_card(result_with("", "✓ `y` passes every case. Points: 9 of 9"), has_hints=True)
    output = {"output_type": "display_data", "data": {"text/plain": card.plain}}
    assert saved_scores({"cells": [{"outputs": [output]}]}) == {"x": 0.5}
