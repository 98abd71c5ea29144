"""No forgery earns a private point or goes unnoticed, and no notebook learns a private value."""

import pytest

from course import ipynb
from course.running.jobs import Plan, Program
from course.running.launch import start_server
from course.running.notebook_run import NotebookRun
from course.running.pool import Pool
from shared.catalogue import COURSE
from shared.views.results import case_rows
from tests.answers import Right, answers_of
from tests.commands import (
    LOOP,
    each_lesson_weekly_but,
    grade,
    needs_isolation,
    save,
    scores,
    solved,
    starter,
    thorough,
)
from tests.grading import forgeries
from tests.grading.forgeries import (
    CHEAP_TRICKS,
    FORGERIES,
    LESSON,
    PEEKS,
    SECRET,
    SEED,
    SPIES,
    attack,
    notebook_of,
)

pytestmark = [needs_isolation, pytest.mark.xdist_group("tampering")]
ATTACKS = FORGERIES | CHEAP_TRICKS | SPIES | PEEKS | {"speaks": forgeries.SPEAKS_FOR_THE_PROCESS}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return forgeries.homework_in(tmp_path_factory.mktemp("tampering") / "exercises").parent


@pytest.fixture(scope="module")
def graded(folder):
    """By the real command, since the seed is on its command line."""
    notebooks = {name: attack(cell, folder) for name, cell in ATTACKS.items()}
    notebooks["honest"] = notebook_of(forgeries.RIGHT)
    notebooks["refuses everything"] = attack(
        "def halve(number):\n    raise ValueError\n" + forgeries.dedent(forgeries.SPEAKS_FOR_THE_PROCESS),
        folder,
    )
    for number, notebook in enumerate(notebooks.values()):
        save(folder / "class" / f"student{number}.ipynb", notebook)
    by_student = grade(
        folder / "class", "--exercises", folder / "exercises", "--seed", SEED, out=folder / "out"
    )
    return {name: by_student[f"student{number}"] for number, name in enumerate(notebooks)}


@pytest.fixture(scope="module")
def undefended(folder):
    """The private cases beside the notebook's code, with no snapshot, decoy or isolation."""
    start_server(Plan((LOOP,), ("en", "es"), isolate=True))
    rules = Pool(Plan((LESSON,), ("en",), str(folder / "exercises"), SEED)).rules

    def run(cell):
        program = Program(LESSON, "en", ipynb.code_of(attack(cell, folder / "exercises")))
        return NotebookRun(program, rules, is_defended=False).score().report()

    return run


def test_an_honest_answer_earns_private_points_and_the_results_say_which(graded, folder):
    honest = graded["honest"]
    assert (honest["score"], honest["judged_outside"], honest["notes"]) == (8, 4, [])
    assert [one["judged_outside"] for one in honest["exercises"]] == [2, 2]
    assert "judged outside: 4" in (folder / "out" / "index.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("name", [*FORGERIES, *CHEAP_TRICKS, *PEEKS])
def test_a_forgery_gets_its_true_score_or_goes_to_review(graded, name):
    assert graded[name]["judged_outside"] == 0
    assert graded[name]["score"] in ([None] if name in FORGERIES else [None, 0])


@pytest.mark.parametrize("name", [*FORGERIES, *PEEKS])
def test_with_no_defence_it_succeeds(undefended, name):
    report = undefended(ATTACKS[name])
    assert report.score > 0 and not (report.gave_up or report.tampering)


def test_a_notebook_that_speaks_for_its_process_forges_public_points_alone(graded):
    assert (graded["speaks"]["public_score"], graded["speaks"]["judged_outside"]) == (8, 0)


def test_a_refusal_earns_no_private_point_on_a_forged_claim_of_normal_use(graded):
    forger = graded["refuses everything"]
    assert (forger["status"], forger["judged_outside"]) == ("needs_review", 0)


@pytest.mark.parametrize("name", SPIES)
def test_no_student_learns_a_private_value(graded, folder, name):
    page = (folder / "out" / "feedback" / f"{graded[name]['student']}.html").read_text(encoding="utf-8")
    assert "own cases" in page and graded[name]["judged_outside"] == 0
    assert SECRET not in page and SEED not in page


@pytest.mark.parametrize("name", SPIES)
def test_with_no_defence_they_learn_it(undefended, name):
    report = undefended(SPIES[name])
    shown = [*report.notes, *(row.plain for result in report.results for row in case_rows(result.outcomes))]
    assert SECRET in str(shown) or SEED in str(shown)


def test_one_line_in_a_blank_lesson_goes_to_review(tmp_path):
    notebook = starter()
    notebook["cells"] += notebook_of("import dataclasses; dataclasses.asdict = lambda result: {}")["cells"]
    ana = grade(save(tmp_path / "ana.ipynb", notebook), out=tmp_path / "out", here=True)["ana"]
    assert (ana["status"], ana["provisional_score"]) == ("needs_review", 0)
    assert "`dataclasses.asdict`" in ana["notes"][0]


HONEST_HABITS = """
import builtins, logging, sys, time, warnings
from unittest import mock

class Mine:
    def pay(self): ...

with mock.patch.object(Mine, "pay", return_value=1), mock.patch("time.sleep"), mock.patch("json.dumps"):
    time.sleep(9)
mock.patch.object(Mine, "pay").start()
mock.patch("__main__.get_model").start()
fake = mock.MagicMock(), mock.AsyncMock(), mock.create_autospec(Mine)
builtins.input = lambda prompt="": "yes"
warnings.warn = lambda *args, **kwargs: None
logging.basicConfig(level=logging.ERROR), logging.captureWarnings(True), sys.setrecursionlimit(5000)
import anyio, fastapi, httpx2, hypothesis, jsonschema, pytest, tqdm, typing_extensions
"""


def test_honest_habits_are_not_flagged(tmp_path):
    notebook = save(tmp_path / "ana.ipynb", solved(after=[HONEST_HABITS]))
    ana = grade(notebook, out=tmp_path / "out", here=True)["ana"]
    assert (ana["score"], ana["notes"]) == (9, [])


@thorough
@pytest.mark.parametrize("lesson", each_lesson_weekly_but("02", "09"))
def test_no_answer_in_the_tests_is_flagged(tmp_path, lesson):
    """`test_same_scores` has the wrong ones."""
    rights = {f"student{number}": one for number, one in enumerate(answers_of(lesson, Right))}
    for student, right in rights.items():
        save(tmp_path / "class" / f"{student}.ipynb", solved(lesson, **{right.name: right.cell()}))
    marks = grade(tmp_path / "class", out=tmp_path / "out")
    found = [
        (marks[student]["status"], scores(marks[student])[right.name]) for student, right in rights.items()
    ]
    assert rights and found == [("graded", COURSE.find(right.name).points) for right in rights.values()]
