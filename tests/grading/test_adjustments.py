"""The instructor's scores are applied as written, to the work that they were written for, or not at all."""

import json

import pytest
from openpyxl import Workbook

from shared.settings import SetupError
from tests.commands import LOOP, as_bytes, grade, save, scores, solved
from tests.grading.classes import blank, canvas_book, grade_in, rows_of, worth

HEADER = "student,lesson,exercise,score,comment\n"
CLASS = {"c/ana/hw.ipynb": worth(5), "c/ben/hw.ipynb": worth(3)}
BOOK = {"book.csv": canvas_book(("Ruiz, Ana", 11), ("Okafor, Ben", 12))}
DAMAGED = {"c/ruizana_11_901_hw.ipynb": b"{", "c/okaforben_12_902_hw.ipynb": worth(3), **BOOK}
LATE = {"c/ruizana_LATE_11_950_hw.ipynb": worth(9)}


def adjusted(folder, lines, files=CLASS, *options):
    return grade_in(folder, "c", *options, files={**files, "out/adjustments.csv": lines})


def with_a_gradebook(folder, files):
    return grade_in(folder, "c", "--gradebook", "book.csv", files=files)


@pytest.mark.parametrize(
    ("lines", "says"),
    [
        ("student,lesson,question,score\nana,01,run_tool_loop,2", "the column 'question' is not understood"),
        ("student,lesson,grade,comment\nana,01,7,Good", "the column 'grade' is not understood"),
        ("student,,score\nana,run_tool_loop,2", "number 2, which has no heading"),
        ("student,score,points\nana,1,2", "'points' is a second score column"),
        (HEADER + "ana,01,,7,5", "line 2: is the score 7,5"),
        (HEADER + "ana,01,,7,5,Good", "line 2: more cells than headings"),
        (HEADER + "ana,01,7", "line 2: there is no exercise '7'"),
        (HEADER + 'ana,01,,7,"Good\nben,01,,2,Copied', "line 2: a quotation mark is not closed"),
        (HEADER + 'ana,01,,7,"Good\nben,01,,2,"Copied, sadly"', "line 2: a quotation mark is not closed"),
        (HEADER + 'ana,01,,7,"Good\nben,01,,2,Copied"', "line 2: the comment runs on"),
        (HEADER + "Nobody,01,,1,", "line 2: the student 'Nobody' is not in this class"),
        (HEADER + "ana,01,loop,1,", "line 2: there is no exercise 'loop'"),
        (HEADER + "ana,01,,nan,", "line 2: 'nan' is not a number"),
        (HEADER + "ana,01,,9.5,", "line 2: the score 9.5 is not between 0 and 9"),
        (HEADER + "ana,01,,1,\n\nana,1,,2,", "line 4: ana already has a score"),
    ],
)
def test_what_is_not_understood_stops_the_run_and_is_named(tmp_path, lines, says):
    with pytest.raises(SetupError, match=says):
        adjusted(tmp_path, lines)
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["adjustments.csv"]


def test_a_percentage_in_a_workbook_is_not_taken_for_points(tmp_path):
    book = Workbook()
    for row in (["student", "score"], ["ana", 0.75]):
        book.active.append(row)
    book.active["B2"].number_format = "0%"
    book.save(tmp_path / "mine.xlsx")
    with pytest.raises(SetupError, match="'75%' is not a number"):
        grade_in(tmp_path, "c", "--adjustments", "mine.xlsx", files=CLASS)


def test_a_comment_may_have_several_lines_and_a_quoted_score_a_comma(tmp_path):
    graded = adjusted(tmp_path, HEADER + 'ana,01,,"7,5","Good.\nNext time, test it, please."')
    assert graded.scores["ana"] == 7.5 and "Next time, test it" in graded.page("ana")


def test_an_exercise_with_capitals_can_be_adjusted(tmp_path):
    save(
        tmp_path / "out" / "adjustments.csv",
        b"student,exercise,score\nana,ReturnRequest,0.5\nana,auditledger,1",
    )
    notebook = save(tmp_path / "ana.ipynb", {"cells": [{"cell_type": "code", "source": "AuditLedger = ..."}]})
    grade(notebook, out=tmp_path / "out", here=True)
    found = {}
    for one in json.loads((tmp_path / "out" / "results.json").read_bytes())["submissions"]:
        found |= scores(one)
    assert (found["ReturnRequest"], found["AuditLedger"]) == (0.5, 1)


@pytest.mark.parametrize("paths", [["c"], ["c/ana", "c/ben"], ["c/ana"]])
def test_adjustments_in_a_student_s_folder_are_ignored(tmp_path, paths):
    files = {**CLASS, "c/ana/adjustments.csv": "student,lesson,score\nana,01,9\nhw,01,9\nben,01,0"}
    assert [one["score"] for one in grade_in(tmp_path, *paths, files=files).submissions] in ([5, 3], [5])


def test_adjustments_at_the_top_of_a_class_are_asked_about(tmp_path):
    with pytest.raises(SetupError, match="lies among the submissions"):
        grade_in(tmp_path, "c", files={**CLASS, "c/adjustments.csv": "student,score\nana,9"})
    assert grade_in(tmp_path, "c", "--adjustments", "c/adjustments.csv").scores == {"ana": 9, "ben": 3}


def test_the_ready_made_line_settles_a_review_and_is_never_overwritten(tmp_path):
    form = with_a_gradebook(tmp_path, DAMAGED).out / "adjustments.csv"
    filled = form.read_text(encoding="utf-8-sig").replace(f"{LOOP},,,", f"{LOOP},,7,From the PDF")
    for files in ({"out/adjustments.csv": filled}, {}):
        graded = with_a_gradebook(tmp_path, files)
        assert (graded.uploaded, graded.reviews) == ({"11": 7, "12": 3}, {})
    assert form.read_text(encoding="utf-8") == filled
    assert "cannot be graded" not in graded.page("ruizana") + graded.page()


SEVEN = {"out/adjustments.csv": "student,lesson,score\nAna Ruiz,01,7"}


@pytest.mark.parametrize("steps", [[DAMAGED, SEVEN, LATE], [DAMAGED, SEVEN | LATE], [DAMAGED | SEVEN | LATE]])
def test_a_score_given_before_a_later_file_waits(tmp_path, steps):
    for files in [*steps, {}]:
        graded = with_a_gradebook(tmp_path, files)
    assert graded.uploaded == {"12": 3} and "7 before" in graded.reviews["Ruiz, Ana"]
    assert "It earns 9" in graded.reviews["Ruiz, Ana"]

    version = graded.page().split(f"ruizana {LOOP} ")[1].split()[0]
    kept = {"out/adjustments.csv": f"student,lesson,score,version\nAna Ruiz,01,7,{version}"}
    assert with_a_gradebook(tmp_path, kept).uploaded == {"11": 7, "12": 3}
    assert with_a_gradebook(tmp_path, {"out/adjustments.csv": "student,score"}).uploaded == {"11": 9, "12": 3}


def test_a_penalty_for_a_late_file_that_the_instructor_has_seen_stands(tmp_path):
    with_a_gradebook(tmp_path, DAMAGED | LATE)
    assert with_a_gradebook(tmp_path, SEVEN).uploaded == {"11": 7, "12": 3}


def test_a_zero_for_nothing_does_not_outlive_the_work_s_arrival(tmp_path):
    files = {"c/okaforben_12_902_hw.ipynb": worth(3), **BOOK, "out/adjustments.csv": "student,score\n11,0"}
    assert with_a_gradebook(tmp_path, files).uploaded == {"11": 0, "12": 3}
    assert with_a_gradebook(tmp_path, LATE).uploaded == {"12": 3}


@pytest.mark.parametrize(
    ("file", "uploaded"), [("ruizana_11_901_hw.ipynb", {}), ("ruizana_LATE_11_950_hw.ipynb", {"11": 7})]
)
def test_results_of_the_first_release_are_remembered_too(tmp_path, file, uploaded):
    old = {"format": 1, "submissions": [{"student": "ruizana", "student_id": "11", "file": f"c/{file}"}]}
    assert (
        with_a_gradebook(tmp_path, BOOK | SEVEN | LATE | {"out/results.json": json.dumps(old)}).uploaded
        == uploaded
    )


def test_a_score_for_one_lesson_does_not_settle_a_file_that_may_be_another(tmp_path):
    files = {"c/ruizana_11_900_a.ipynb": as_bytes(solved("00_start_here")), **DAMAGED}
    graded = adjusted(
        tmp_path, "student,lesson,score\n11,0,1", files, "--gradebook", "book.csv", "--lessons", "0", "1"
    )
    assert list(graded.uploaded) == ["12"] and list(graded.reviews) == ["Ruiz, Ana"]


@pytest.mark.parametrize("line", ["ana,,shipping_cost,1,", "ana,01,,4,"])
def test_what_the_instructor_has_scored_is_not_called_not_started(tmp_path, line):
    page = adjusted(tmp_path, HEADER + line, {"c/ana/hw.ipynb": blank()}).page("ana")
    assert "shipping_cost · scored by your instructor" in page


def test_a_comment_for_an_absent_student_is_no_review(tmp_path):
    files = {"c/okaforben_12_902_hw.ipynb": worth(3), **BOOK}
    graded = adjusted(tmp_path, HEADER + "Ana Ruiz,01,,,Come and see me.", files, "--gradebook", "book.csv")
    assert (graded.reviews, graded.results["missing"]) == ({}, ["Ruiz, Ana"])
    assert "Come and see me." in graded.page() and rows_of(graded.out / "grades.csv")[-1]["notes"]
