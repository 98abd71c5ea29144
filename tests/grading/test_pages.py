"""What the pages say, and how the results are replaced."""

from pathlib import Path

import pytest

from shared.settings import SetupError
from tests.commands import as_bytes, solved
from tests.grading.classes import canvas_book, grade_in, worth


def test_one_student_is_one_review_and_one_mistake_is_one_row(tmp_path):
    files = {"c/weichen_13_1_a.ipynb": b"{", "c/weichen_13_2_b.ipynb": b""}
    files |= {"c/garciagus_11_3_a.ipynb": worth(8), "c/ruizana_12_4_a.ipynb": worth(8, language="es")}
    files["book.csv"] = canvas_book(("García, Gus", 11), ("Ruiz, Ana", 12), ("Wei, Chen", 13))
    page = grade_in(tmp_path, "c", "--gradebook", "book.csv", files=files).page()
    assert "Needs review: 1 " in page and "García, Gus" in page and "garciagus" not in page
    mistakes = page.partition("Commonest mistakes")[2]
    assert mistakes.count("answer_malformed") == 1 and " 2 answer_malformed" in mistakes


def test_feedback_shows_all_of_the_student_s_own_code(tmp_path):
    after = ["%time answer_call({'name': 'add', 'args': {}, 'id': '1'}, tools)", "def my_helper():\n    pass"]
    page = grade_in(tmp_path, "ana.ipynb", files={"ana.ipynb": as_bytes(solved(after=after))}).page("ana")
    answer = page.partition("answer_call · ")[2].partition("answer_all · ")[0]
    assert "def answer_call" in answer and "%time" not in answer
    assert "%time answer_call" in page and "def my_helper" in page and "stepper(model" not in page


def test_results_that_cannot_be_replaced_stay_whole_and_the_new_ones_are_kept(tmp_path, monkeypatch):
    out = grade_in(tmp_path, "ana.ipynb", files={"ana.ipynb": worth(5)}).out
    before = {path: path.read_bytes() for path in out.rglob("*") if path.is_file()}
    rename = Path.rename

    def as_with_excel_on_windows(path, target):
        if path == Path("out", "grades.csv"):
            raise PermissionError(13, "The file is being used by another process", str(path))
        return rename(path, target)

    with (
        monkeypatch.context() as patch,
        pytest.raises(SetupError, match="grades.csv could not be replaced.*Close it"),
    ):
        patch.setattr(Path, "rename", as_with_excel_on_windows)
        grade_in(tmp_path, "ana.ipynb", files={"ana.ipynb": worth(9)})
    assert {path: path.read_bytes() for path in before} == before
    assert b'"score": 9' in next(out.glob("new */results.json")).read_bytes()
    assert grade_in(tmp_path, "ana.ipynb").scores == {"ana": 9}


def test_earlier_results_inside_the_class_are_not_a_student(tmp_path):
    grade_in(tmp_path, "c", files={"c/ana.ipynb": worth(5)}).out.rename(tmp_path / "c" / "first try")
    assert grade_in(tmp_path, "c").scores == {"ana": 5}
