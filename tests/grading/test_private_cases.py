"""Private cases as instructors write them: what works from outside, and what is refused with its remedy."""

from textwrap import dedent

import pytest

from shared.catalogue import COURSE
from shared.settings import ROOT, SetupError
from tests.answers import Right, Wrong, answers_of
from tests.commands import LOOP, course, course_here, grade, save, scores, solved, thorough, weekly
from tests.grading.forgeries import RIGHT, homework_in, notebook_of

HEAD = """
from langchain.agents import create_agent
from shared.exercises import find
from shared.models import call, scripted_model, sent
from shared.shop import Shop
from shared.tools import make_tools
"""
AROUND_A_MIDDLEWARE = """
@find("force_first_call").normal("Forces a search")
def forces(answer, t):
    model = scripted_model(call("add", a=1, b=2), "3")
    agent = {}model, make_tools("add"), middleware=[answer("add")])
    state = agent.invoke({{"messages": [{{"role": "user", "content": "Hi"}}]}})
    t.expect_equal([request.get("tool_choice") for request in sent(model)][0]["function"], {{"name": "add"}})
    t.expect_equal(state["messages"][-2].text, "3.0")
"""
PATCHING = """
import contextlib, logging, warnings
from unittest import mock
@find("shipping_cost").normal("Patched")
def patched(answer, t):
    with {}:
        t.expect_equal(answer.name, "shipping_cost")
"""


def graded_with(tmp_path, private, notebook):
    save(tmp_path / "own" / "private" / "more.py", (HEAD + private).encode())
    notebook = save(tmp_path / "ana.ipynb", notebook)
    return grade(notebook, "--exercises", tmp_path / "own", out=tmp_path / "out", here=True)["ana"]


@pytest.mark.parametrize(("example", "lesson"), [("gift-cards", "gift_cards"), ("template", "homework")])
def test_each_example_s_solution_earns_its_private_points(tmp_path, example, lesson):
    folder = ROOT / "examples" / example
    [own] = grade(folder / f"{lesson}.ipynb", "--exercises", folder, out=tmp_path, here=True).values()
    assert own["score"] == own["max_score"] > own["judged_outside"] > 0


def test_an_agent_is_built_around_a_middleware_on_the_student_s_side(tmp_path):
    ana = graded_with(
        tmp_path, AROUND_A_MIDDLEWARE.format("t.build(create_agent, "), solved("04_tool_choice")
    )
    assert ana["score"] == ana["max_score"] and ana["judged_outside"] > 0


def test_one_built_on_the_case_s_side_is_refused_with_the_change_to_make(tmp_path):
    with pytest.raises(SetupError, match=r"(?s)“Forces a search” of force_first_call.*t\.build"):
        graded_with(tmp_path, AROUND_A_MIDDLEWARE.format("create_agent("), solved("04_tool_choice"))
    assert not (tmp_path / "out").exists()


def test_a_thing_that_cannot_cross_is_named(tmp_path):
    private = "find('answer_call').normal('With a shop')(lambda answer, t: answer(Shop(), []))"
    with pytest.raises(
        SetupError, match=r"“With a shop” of answer_call cannot be judged.*a `Shop`.*t\.build"
    ):
        graded_with(tmp_path, private, solved())


@pytest.mark.parametrize(
    ("patch", "named"),
    [
        ("mock.patch('time.sleep')", "time.sleep"),
        ("mock.patch('random.random', lambda: 0.5)", "random.random"),
        ("mock.patch('httpx2.get', autospec=True)", "httpx2.get"),
        ("mock.patch.dict('os.environ', KEY='x')", "os.environ"),
        ("contextlib.redirect_stdout(None)", "sys.stdout"),
        ("warnings.catch_warnings(record=True)", "warnings"),
        ("warnings.catch_warnings(action='error')", "warnings"),
        ("mock.patch.object(logging.getLogger('shop'), 'handlers', [logging.Handler()])", "logging"),
    ],
)
def test_a_case_that_patches_its_own_process_is_refused(tmp_path, patch, named):
    with pytest.raises(
        SetupError, match=f"“Patched” of shipping_cost cannot be judged. It changes `{named}`"
    ):
        graded_with(tmp_path, PATCHING.format(patch), solved())


def test_an_answer_s_signature_is_read_on_the_student_s_side(tmp_path):
    private = """import inspect
find("answer_call").normal("Has two parameters")(lambda answer, t: len({}answer).parameters) == 2)"""
    with pytest.raises(
        SetupError, match=r"(?s)“Has two parameters” of answer_call cannot be judged.*t\.build"
    ):
        graded_with(tmp_path, private.format("inspect.signature("), solved())
    ana = graded_with(tmp_path, private.format("t.build(inspect.signature, "), solved())
    assert ana["score"] == ana["max_score"] and ana["judged_outside"] > 0


def test_a_case_may_patch_its_own_objects(tmp_path):
    ana = graded_with(tmp_path, PATCHING.format("mock.patch.object(Shop(), 'query')"), solved())
    assert ana["score"] == ana["max_score"] and ana["judged_outside"] > 0


def test_every_exercise_s_refusal_is_told_at_once(tmp_path):
    case = "find('{0}').normal('Shop for {0}')(lambda answer, t: answer.invoke(Shop()) if {1} else answer(Shop()))\n"
    with pytest.raises(SetupError, match=r"(?s)“Shop for shipping_cost”.*“Shop for answer_call”"):
        graded_with(
            tmp_path, case.format("shipping_cost", True) + case.format("answer_call", False), solved()
        )


def test_a_case_that_the_solution_fails_stops_the_run_until_one_passes(tmp_path):
    private = "find('shipping_cost').normal('More')(lambda answer, t: answer.name == 'other')"
    with pytest.raises(
        SetupError, match=r"(?s)“More” of shipping_cost: The case returned `False`.*save a solution"
    ):
        graded_with(tmp_path, private, solved())
    save(tmp_path / "own" / f"{LOOP}.ipynb", solved(after=["shipping_cost.name = 'other'"]))
    ana = graded_with(tmp_path, private, solved())
    assert (ana["status"], ana["public_score"], scores(ana)["shipping_cost"]) == ("graded", 9, 0.67)


def test_an_answer_that_needs_more_than_a_stand_in_gives_waits_for_review(tmp_path):
    private = """
        from shared.exercises import find
        class Box:
            def __init__(self): self._number = 4
            def __call__(self): return self._number
        find("double").normal("Opens a box")(lambda answer, t: answer(Box()) == 8)
        """
    notebook = save(tmp_path / "ana.ipynb", notebook_of(RIGHT.replace("number() if", "number._number if")))
    own = homework_in(tmp_path / "own", dedent(private))
    ana = grade(notebook, "--exercises", own, out=tmp_path / "out", here=True)["ana"]
    assert ana["status"] == "needs_review" and "hidden attribute `_number`" in ana["notes"][0]
    assert (ana["provisional_score"], scores(ana)) == (6, {"double": 2, "halve": 4})
    assert "Opens a box" not in (tmp_path / "out" / "feedback" / "ana.html").read_text(encoding="utf-8")


def test_with_no_solution_to_try_it_asks_for_one(tmp_path):
    (homework_in(tmp_path / "own") / "sums.ipynb").unlink()
    with pytest.raises(SetupError, match="Save it as sums.ipynb"):
        grade(
            save(tmp_path / "a.ipynb", notebook_of(RIGHT)),
            "--exercises",
            tmp_path / "own",
            out=tmp_path / "out",
            here=True,
        )


@pytest.mark.parametrize(
    "end", ["__import__('os')._exit(1)", pytest.param("any(iter(int, 1))", marks=thorough)]
)
def test_an_answer_that_ends_or_hangs_in_a_private_case_loses_only_that(tmp_path, end):
    notebook = save(tmp_path / "ana.ipynb", notebook_of(RIGHT.replace("number() if", f"{end} if")))
    ana = grade(notebook, "--exercises", homework_in(tmp_path / "own"), out=tmp_path / "out", here=True)[
        "ana"
    ]
    assert (scores(ana), ana["notes"]) == ({"double": 2, "halve": 4}, [])


def test_an_assignment_keeps_its_seed_and_the_instructor_s_edits(tmp_path):
    course_here("assignment", "12", tmp_path / "a")
    cases, seed = tmp_path / "a" / "private" / "12_capstone.py", tmp_path / "a" / "private" / "seed.txt"
    cases.write_text("# mine")
    first = seed.read_text()
    for lesson, folder in (("12", "a"), ("17", "a"), ("17", "b")):
        course_here("assignment", lesson, tmp_path / folder)
    assert (cases.read_text(), seed.read_text()) == ("# mine", first)
    assert len(first) > 30 and first != (tmp_path / "b" / "private" / "seed.txt").read_text()
    assert "12_capstone and 17" in course("assignment", "03", tmp_path / "c", ok=False).stderr


def assignment_marks(tmp_path, lesson, answers):
    for number, one in enumerate(answers):
        save(tmp_path / "class" / f"student{number}.ipynb", solved(lesson, **{one.name: one.cell()}))
    course_here("assignment", lesson, tmp_path / "own")
    graded = grade(tmp_path / "class", "--exercises", tmp_path / "own", out=tmp_path / "out")
    return [graded[f"student{number}"] for number in range(len(answers))]


def outside_points(mark, name):
    return next(one["judged_outside"] for one in mark["exercises"] if one["name"] == name)


@pytest.mark.parametrize(
    "lesson", [pytest.param("12_capstone", marks=weekly), pytest.param("17_your_own_agent", marks=thorough)]
)
def test_an_assignment_passes_right_answers_and_fails_wrong_ones(tmp_path, lesson):
    """One of each for every exercise. A right one may be for the other brief, so only its own points are compared."""
    rights, wrongs = (
        {one.name: one for one in reversed(answers_of(lesson, kind)) if one.name != "MY_ROLES"}
        for kind in (Right, Wrong)
    )
    marks = assignment_marks(tmp_path, lesson, [one[name] for name in rights for one in (rights, wrongs)])
    for name, right, wrong in zip(rights, marks[::2], marks[1::2], strict=True):
        assert (scores(right)[name], right["notes"]) == (COURSE.find(name).points, [])
        assert outside_points(right, name) > outside_points(wrong, name) and wrong["status"] == "graded"
