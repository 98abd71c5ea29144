"""Every exercise accepts right answers, and names the mistake in wrong ones."""

import ast
import os
from dataclasses import replace

import pytest

from course.authoring.starters import starter_source
from shared.catalogue import COURSE, find
from shared.checking import run_exercise
from shared.translation import languages
from tests.answers import Right, Wrong, answers_of, result_of, solution_cell, solved_namespace
from tests.commands import each_lesson_weekly_but

EXERCISES = [
    pytest.param(lesson, name, id=f"{lesson}-{name}")
    for lesson, names in COURSE.names.items()
    for name in names
]
SEEDS = "0123" if os.environ.get("COURSE_WEEKLY_TESTS") else "01"
each_exercise = pytest.mark.parametrize(("lesson", "name"), EXERCISES)


def answers_to(lesson, name, kind):
    return [answer for answer in answers_of(lesson, kind) if answer.name == name]


@each_exercise
def test_the_solution_passes_on_any_seed_and_in_any_language(lesson, name):
    for seed, language in zip(SEEDS, languages() * 4, strict=False):
        result = result_of(name, solution_cell(name), seed, language)
        assert (result.status, result.score) == ("passed", find(name).points), result.message


@each_exercise
def test_the_starter_is_not_started(lesson, name):
    result = result_of(name, starter_source(solution_cell(name)))
    assert (result.status, result.score) == ("not_started", 0), result.message


@each_exercise
def test_another_right_answer_passes(lesson, name):
    answers = answers_to(lesson, name, Right)
    assert answers
    for answer in answers:
        result = result_of(name, answer.cell())
        assert result.status == "passed", f"{answer.cell()}\n{result.message}"


@each_exercise
@pytest.mark.filterwarnings("ignore:coroutine .* was never awaited")
def test_wrong_answers_fail_and_are_told_why(lesson, name):
    answers = answers_to(lesson, name, Wrong)
    assert len(answers) >= 3
    for answer in answers:
        result = result_of(name, answer.cell())
        assert result.status == "failed", answer
        assert answer.says in result.message, answer
        assert result.score <= answer.at_most * result.max_score, answer


# A tool's description, and a table of rules, are half of what these tasks ask for.
HALF_IS_SHAPE = ("shipping_cost", "approval_rules")


class Hollowed(ast.NodeTransformer):
    """Keeps an answer's shape, so that it has the right type, and puts `body` in each innermost function."""

    def __init__(self, body):
        self.body = ast.parse(body).body

    def visit_FunctionDef(self, node):
        kinds = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
        if any(isinstance(inner, kinds) for inner in ast.walk(node) if inner is not node):
            return self.generic_visit(node)
        if node.name != "__init__":
            node.body = [*node.body[: bool(ast.get_docstring(node))], *self.body]
        return node

    visit_AsyncFunctionDef = visit_FunctionDef

    def visit_Module(self, node):
        """An answer that is only a table has no function to hollow, so it is emptied."""
        if all(isinstance(one, ast.Assign) for one in node.body):
            for table in (one for one in node.body if isinstance(one.value, ast.Dict)):
                table.value = ast.Dict([], [])
        return self.generic_visit(node)

    def visit_ClassDef(self, node):
        functions = [one for one in node.body if not isinstance(one, ast.Assign | ast.AnnAssign)]
        node.body = functions or [ast.Pass()]
        return self.generic_visit(node)


@each_exercise
@pytest.mark.parametrize("body", ["raise ValueError('no')", "raise RuntimeError('no')", "return None"])
def test_an_answer_that_does_nothing_earns_at_most_a_quarter(lesson, name, body):
    plain = f"def {name}(*args, **kwargs):\n    {body}"
    shaped = ast.unparse(Hollowed(body).visit(ast.parse(solution_cell(name))))
    for source, share in ((plain, 0.25), (shaped, 0.5 if name in HALF_IS_SHAPE else 0.25)):
        result = result_of(name, source)
        assert result.status == "failed" and result.score <= share * result.max_score, source
    assert result.outcomes, "It must get past the test of its type, and meet the cases."


@each_exercise
def test_no_case_depends_on_the_one_before(lesson, name):
    backwards = replace(find(name), cases=find(name).cases[::-1])
    outcomes = run_exercise(backwards, solved_namespace(lesson), seed="4").outcomes
    assert [outcome.message for outcome in outcomes] == [""] * len(backwards.cases)


@each_exercise
def test_it_has_two_or_three_hints(lesson, name):
    assert len(find(name).hints) in (2, 3)


def test_names_are_unique():
    names = [name for names in COURSE.names.values() for name in names]
    assert len(names) == len(set(names))


@pytest.mark.parametrize("lesson", each_lesson_weekly_but("14"))
def test_a_solution_passes_on_any_seed(lesson):
    for seed in (
        "spring",
        *(f"{number:04x}" for number in range(1, 12 if os.environ.get("COURSE_WEEKLY_TESTS") else 1)),
    ):
        results = [run_exercise(one, solved_namespace(lesson), seed) for one in COURSE.exercises(lesson)]
        assert [(seed, one.name, one.message) for one in results if one.status != "passed"] == []
