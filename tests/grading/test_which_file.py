"""Of a student's files, `grade`, `submit` and `progress` count the same one."""

import json
import shutil
import subprocess
import zipfile

import pytest

from course import ipynb
from course.files import zipped
from course.work.recognise import lessons_in
from course.work.saved_checks import saved_scores
from shared.catalogue import COURSE
from shared.checking import Outcome, Result
from shared.settings import ROOT
from shared.translation import languages, using_language
from shared.views.blocks import bundle as shown
from shared.views.results import board, result_card
from tests.answers import solution_cell
from tests.commands import (
    LOOP,
    as_bytes,
    code_cell,
    course,
    course_here,
    grade,
    save,
    solved,
    starter,
    submissions_in,
)
from tests.grading.classes import blank, canvas_book, grade_in, lay_out, worth

START = "00_start_here"
EXAMPLE = ROOT / "examples" / "gift-cards"
BOOK = {"book.csv": canvas_book(("Ruiz, Ana", 11))}
LATER_COPIES = {
    f"{LOOP}-Copy1.ipynb": blank(),
    f"{LOOP} (1).ipynb": blank(),
    f"es/{LOOP}.ipynb": blank(language="es"),
    "week 2/try again.ipynb": worth(5),
}


def whole_course(**work):
    """The checkout, as a learner who has run `start` zips it."""
    listed = subprocess.run(["git", "ls-files", "-z"], cwd=ROOT, capture_output=True, text=True).stdout
    names = (
        listed.split("\0")
        if listed
        else [path.relative_to(ROOT).as_posix() for path in ROOT.glob("*/**/*.*")]
    )
    files = {name: (ROOT / name).read_bytes() for name in names if (ROOT / name).is_file() and name[0] != "."}
    files |= {f"my-work/{lesson}.ipynb": work.get(lesson, blank(lesson)) for lesson in COURSE.names}
    return zipped({f"agents-main/{name}": content for name, content in files.items()})


def test_a_later_copy_that_is_blank_or_worse_does_not_count(tmp_path):
    lay_out(tmp_path / "c" / "ana", {f"{LOOP}.ipynb": worth(8), **LATER_COPIES})
    [one] = grade_in(tmp_path, "c").submissions
    assert (one["score"], one["file"]) == (8, f"c/ana/{LOOP}.ipynb")
    assert "8 of 9" in course_here("progress", tmp_path / "c" / "ana")
    assert "8 of 9" in course_here("submit", tmp_path / "c" / "ana", "--name", "Ana")
    assert grade_in(tmp_path, "c/ana/hand-in/1/Ana.zip").scores == {"Ana": 8}
    assert grade_in(tmp_path, "c").scores == {"Ana": 8}


@pytest.mark.parametrize("copy", ["ana-Copy1.ipynb", "ana (1).ipynb"])
def test_nor_does_it_among_loose_files(tmp_path, copy):
    assert grade_in(tmp_path, "c", files={"c/ana.ipynb": worth(9), f"c/{copy}": blank()}).scores == {"ana": 9}


@pytest.mark.parametrize(("work", "score"), [({LOOP: worth(8)}, 8), ({}, 0)])
def test_the_whole_course_zipped_counts_only_the_student_s_work(tmp_path, work, score):
    files = {"c/ruizana_11_901_course.zip": whole_course(**work), **BOOK}
    graded = grade_in(tmp_path, "c", "--gradebook", "book.csv", "--lessons", "1", files=files)
    assert (graded.uploaded, len(graded.submissions), graded.reviews) == ({"11": score}, 1, {})


def test_the_published_solutions_are_no_attempt_but_one_s_own_folder_of_that_name_is(tmp_path):
    published = (ROOT / "solutions" / f"{LOOP}.ipynb").read_bytes()
    own = worth(9).replace(b"BEGIN SOLUTION", b"")
    files = {
        f"c/ana/solutions/{LOOP}.ipynb": published,
        "c/ana/hw.ipynb": blank(),
        f"c/ben/solutions/{LOOP}.ipynb": own,
    }
    assert grade_in(tmp_path, "c", files=files).scores == {"ana": 0, "ben": 9}


def test_a_homework_with_pasted_functions_is_the_homework(tmp_path):
    homework = ipynb.read(EXAMPLE / "gift_cards.ipynb")
    homework["cells"] += [code_cell(solution_cell(name)) for name in ("answer_call", "answer_all")]
    course("release", tmp_path / "edition", "--lessons", "1", "--exercises", EXAMPLE)
    lay_out(
        tmp_path / "edition" / "my-work", {f"{LOOP}.ipynb": worth(9), "gift_cards.ipynb": as_bytes(homework)}
    )
    course("submit", "--name", "Ana", cwd=tmp_path / "edition", from_here=True)
    shutil.copytree(tmp_path / "edition" / "my-work", tmp_path / "c" / "ben", ignore=lambda *_: ["hand-in"])
    shutil.copy(tmp_path / "edition/my-work/hand-in/1/Ana.zip", tmp_path / "c")
    grade(tmp_path / "c", "--exercises", EXAMPLE, out=tmp_path / "results", here=True)
    scores = [(one["lesson"], one["score"]) for one in submissions_in(tmp_path / "results")]
    assert scores == [(LOOP, 9), ("gift_cards", 5)] * 2
    old_bundle = save(tmp_path / "Cy.zip", zipped({"gift_cards.ipynb": as_bytes(homework)}))
    assert list(grade(old_bundle, "--exercises", EXAMPLE, out=tmp_path / "results", here=True)) == ["Cy"]
    assert "--exercises" in grade_in(tmp_path, "c").reviews["ben"]


def test_two_lessons_in_one_notebook_are_both_graded(tmp_path):
    both = solved(before=ipynb.code_of(solved(START)))
    graded = grade_in(tmp_path, "ana.ipynb", files={"ana.ipynb": as_bytes(both)})
    assert [(one["lesson"], one["score"]) for one in graded.submissions] == [(START, 2), (LOOP, 9)]


def test_a_scratch_notebook_matters_only_if_a_lesson_is_missing(tmp_path):
    scratch = json.dumps({"cells": [code_cell("print(1)")]})
    files = {"c/ruizana_11_901_hw.ipynb": worth(8), "c/ruizana_11_902_Untitled.ipynb": scratch, **BOOK}
    graded = grade_in(tmp_path, "c", "--gradebook", "book.csv", files=files)
    assert (graded.uploaded, graded.reviews) == ({"11": 8}, {})
    graded = grade_in(tmp_path, "c", "--gradebook", "book.csv", "--lessons", "0", "1")
    assert graded.uploaded == {} and "Untitled.ipynb cannot be graded" in graded.reviews["Ruiz, Ana"]


@pytest.mark.parametrize(
    "settled_by",
    [
        {"out/adjustments.csv": "student,lesson,score\nAna Ruiz,01,8"},
        {"out/owners.csv": "file,student\nc/ruizana_11_902_Untitled.ipynb,ignore"},
    ],
)
def test_a_damaged_file_beside_a_good_one_waits_and_can_be_settled(tmp_path, settled_by):
    files = {"c/ruizana_11_901_hw.ipynb": worth(8), "c/ruizana_11_902_Untitled.ipynb": b"{", **BOOK}
    assert grade_in(tmp_path, "c", "--gradebook", "book.csv", files=files).uploaded == {}
    graded = grade_in(tmp_path, "c", "--gradebook", "book.csv", files=settled_by)
    assert (graded.uploaded, graded.reviews) == ({"11": 8}, {})


def test_a_late_attempt_counts_only_if_it_is_better(tmp_path):
    files = {"ana_1_8_a": 5, "ana_LATE_1_9_b": 9, "ben_2_6_a": 5, "ben_LATE_2_7_b": 5}
    graded = grade_in(tmp_path, "c", files={f"c/{name}.ipynb": worth(score) for name, score in files.items()})
    found = [(one["score"], one["late"], one["on_time_score"]) for one in graded.submissions]
    assert found == [(9, True, 5), (5, False, None)]


def test_submit_packs_the_python_files_that_a_notebook_can_use(tmp_path):
    notebook = solved(answer_all="from helpers import answer_all")
    helpers = "from lib.calls import each\n\ndef answer_all(reply, tools):\n    return each(reply, tools)"
    calls = "import __main__\n\ndef each(reply, tools):\n"
    calls += "    return [__main__.answer_call(call, tools) for call in reply.tool_calls]"
    mine = {"week 1/helpers.py": helpers, "week 1/lib/calls.py": calls}
    lay_out(
        tmp_path / "work", {"week 1/hw.ipynb": as_bytes(notebook), "taxes/2026.py": "", ".env": "K=1", **mine}
    )
    said = course_here("submit", tmp_path / "work", "--name", "Ana")
    assert "9 of 9" in said and "helpers.py" in said
    packed = zipfile.ZipFile(tmp_path / "work/hand-in/1/Ana.zip").namelist()
    assert set(packed) == {f"week 1/{LOOP}.ipynb", "manifest.json", *mine}
    graded = grade_in(tmp_path, "work/hand-in/1/Ana.zip")
    assert graded.scores == {"Ana": 9} and "return each(reply, tools)" in graded.page("Ana")


def test_bundles_from_one_folder_are_one_person_s(tmp_path):
    for score in (5, 8):
        save(tmp_path / "work" / f"{LOOP}.ipynb", worth(score))
        course_here("submit", tmp_path / "work", "--name", "Li Wei")
    assert grade_in(tmp_path, "work/hand-in/1/Li Wei.zip", "work/hand-in/2/Li Wei.zip").scores == {
        "Li Wei": 8
    }


@pytest.mark.parametrize("lesson", COURSE.lessons)
def test_each_lesson_is_known_by_its_content(lesson):
    assert [lessons_in(ipynb.code_of(one(lesson)), COURSE) for one in (starter, solved)] == [[lesson]] * 2


@pytest.mark.parametrize("language", languages())
def test_saved_checks_are_read_as_they_are_shown(language):
    def result(name, *passed):
        outcomes = [Outcome("Points: 4 of 4", one) for one in passed]
        return Result(name, 2, "passed" if all(passed) else "failed", outcomes=outcomes)

    with using_language(language):
        blocks = [result_card(one, True) for one in (result("a", True), result("b", True, False, False))]
        blocks.append(board(LOOP, [result("b", False), result("c", True, False)]))
    outputs = [{"output_type": "display_data", "data": shown(block)} for block in blocks]
    assert saved_scores({"cells": [{"outputs": outputs}]}) == {"a": 2, "b": 0.67, "c": 1}
