"""What Canvas and Moodle make of our uploads."""

import io
import zipfile

import nbformat
import pytest

from course.files import zipped
from tests.grading.classes import (
    MOODLE_HEADER,
    as_csv,
    bundle,
    canvas_book,
    grade_in,
    moodle_sheet,
    rows_of,
    worth,
)
from tests.stand_ins.lms import Canvas, Moodle

NAMES = {"11": "Ruiz, Ana", "12": "Okafor, Ben", "13": "Wei, Chen", "14": "Lind, Greta", "15": "Park, Jun"}


def test_a_canvas_upload_changes_only_the_grades_that_we_fill(tmp_path):
    cells = {"11": "", "12": "EX", "13": "- extension agreed", "14": "", "15": "12"}
    rows = [
        ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "Essay (7)", "Agents (8)", "Final Score"]
    ]
    rows.append(["    Points Possible", "", "", "", "", "2,000.00", "1,000", "(read only)"])
    rows += [[NAMES[n], n, f"S{n}", f"u{n}", "A", "1,250", cell, "50"] for n, cell in cells.items()]
    files = {
        f"c/{name}_9_hw.ipynb": worth(5)
        for name in ("ruizana_11", "okaforben_12", "weichen_13", "parkjun_15")
    }
    files["book.csv"] = as_csv(rows)
    graded = grade_in(tmp_path, "c", "--gradebook", "book.csv", "--assignment", "agents", files=files)

    # Since the export, every essay has been marked again, and Greta has got a grade by hand.
    since = (
        {(n, "8"): cell for n, cell in cells.items()}
        | {(n, "7"): "1300" for n in cells}
        | {("14", "8"): "900"}
    )
    canvas = Canvas({"7": 2000, "8": 1000}, dict(since))
    canvas.import_gradebook(tmp_path / "out" / "canvas-upload.csv")
    assert canvas.grades == since | {("11", "8"): "555.56", ("15", "8"): "555.56"}
    assert canvas.points == {"7": 2000, "8": 1000}
    assert all(text in graded.page() for text in ("left as EX", "left as - extension agreed", "was 12"))


def test_an_excused_student_is_not_called_missing(tmp_path):
    book = canvas_book(("Ruiz, Ana", 11), ("Okafor, Ben", 12, "ex"))
    graded = grade_in(
        tmp_path, "c", "--gradebook", "b.csv", files={"c/ruizana_11_9_a.ipynb": worth(9), "b.csv": book}
    )
    assert (graded.results["missing"], graded.students["Okafor, Ben"]["status"]) == ([], "excused")


def test_canvas_feedback_opens_under_the_name_that_canvas_gives_it(tmp_path):
    handed_in = {
        "ruizana_11_901_hw.ipynb": worth(5, "ana's own"),
        "okaforben_12_902_Ben.zip": bundle(worth(5, "ben's own")),
        "weichen_13_903_hw.ipynb.txt": worth(5, "chen's own"),
        "12345_14_904_link to my work.ipynb": worth(5, "greta's own"),
    }
    people = [(name, n) for n, name in (NAMES | {"14": "12345"}).items()]
    files = {"c.zip": zipped(handed_in), "Jun Park.zip": bundle(worth(9)), "book.csv": canvas_book(*people)}
    graded = grade_in(tmp_path, "c.zip", "Jun Park.zip", "--gradebook", "book.csv", files=files)
    attachments = {a: (who, name) for _name, who, a, name in (one.split("_") for one in handed_in)}
    canvas = Canvas({}, {}, attachments)
    assert canvas.reupload(tmp_path / "out" / "feedback.zip") == []

    def opened(name, content):
        if name.endswith(".ipynb"):
            nbformat.validate(notebook := nbformat.reads(content.decode(), as_version=4))
            return notebook.cells[0].outputs[0].data["text/plain"]
        return (
            zipfile.ZipFile(io.BytesIO(content)).read("feedback.html") if ".zip" in name else content
        ).decode()

    for who, first_name in {"11": "ana", "12": "ben", "13": "chen", "14": "greta"}.items():
        [text] = [opened(*file) for file in canvas.comments[who]]
        assert "5 of 9" in text and f"# {first_name}" in text
    # Canvas has no attachment of Jun's to hang feedback on.
    assert "send them their pages: Park, Jun" in graded.page()


def test_a_corrected_moodle_upload_is_not_skipped(tmp_path):
    files = {
        "c/Ana Ruiz_31_assignsubmission_file/a.ipynb": worth(5),
        "c/Ben_32_assignsubmission_file/a.ipynb": b"",
    }
    files |= {
        "Cy Wei.zip": bundle(worth(9)),
        "sheet.csv": moodle_sheet(("Ana Ruiz", 31), ("Ben", 32), ("Cy Wei", 33)),
    }
    moodle, out = Moodle(["31", "32", "33"], 9), tmp_path / "out"
    moodle.comments["31"] = "Typed in Moodle since the download"
    grade_in(tmp_path, "c", "Cy Wei.zip", "--gradebook", "sheet.csv", files=files)
    moodle.upload_feedback_files(out / "feedback.zip")
    moodle.upload_worksheet(out / "moodle-upload.csv")
    assert (moodle.grades, list(moodle.comments)) == ({"31": 5, "33": 9}, ["31"]) and moodle.comments["31"]
    assert b"9 of 9" in moodle.files["33"]["feedback.html"]

    corrections = {"out/adjustments.csv": "student,score,comment\n31,6,=1 <b>\n32,2,"}
    grade_in(tmp_path, "c", "Cy Wei.zip", "--gradebook", "sheet.csv", files=corrections)
    moodle.upload_worksheet(out / "moodle-upload.csv")
    assert (moodle.grades, moodle.comments["31"]) == ({"31": 6, "32": 2, "33": 9}, "&#61;1 &lt;b&gt;")


def test_moodle_group_feedback_reaches_that_group_alone(tmp_path):
    sheet = moodle_sheet(
        ("Ana Ruiz", 1, "Blue"), ("Ben Okafor", 2, "Blue"), ("Cy Wei", 3, "Red"), groups=True
    )
    files = {
        "c/Blue_3_assignsubmission_file/a.ipynb": worth(5),
        "c/Cy Wei.zip": bundle(worth(9)),
        "s.csv": sheet,
    }
    grade_in(tmp_path, "c", "--gradebook", "s.csv", files=files)
    moodle = Moodle(["1", "2", "3"], 9, groups={"3": ["1", "2"], "1": ["3"]})
    moodle.upload_feedback_files(tmp_path / "out" / "feedback.zip")
    assert set(moodle.files) == {"1", "2"} and b"5 of 9" in moodle.files["1"]["feedback.html"]


JAPANESE = (
    "ID,氏名,ステータス,評点,最大評点,変更可能,最終更新日時 (提出),最終更新日時 (評定),フィードバックコメント"
)
CHINESE = "标识符,全名,状态,成绩,最高成绩,成绩可修改,最后修改（提交）,最后修改（评分）,评语"
UNKNOWN = "Tunniste,Koko nimi,Tila,Arvosana,Enimmäisarvosana,Muokattavissa,Muutettu (palautus),Muutettu (arvio),Palaute"


@pytest.mark.parametrize(
    ("header", "prefix", "order"),
    [
        (JAPANESE.split(","), "参加者", range(9)),
        (CHINESE.split(","), "参与者", range(9)),
        (UNKNOWN.split(","), "Osallistuja ", range(9)),
        (MOODLE_HEADER, "Participant ", [4, 8, 1, 7, 0, 2, 6, 5, 3]),
        (JAPANESE.split(","), "参加者", [4, 8, 1, 7, 0, 2, 6, 5, 3]),
    ],
)
def test_moodle_worksheets_in_any_language_or_order(tmp_path, header, prefix, order):
    rows = [header, [f"{prefix}101", "山田 太郎", "…", "", "100,0", "…", "-", "-", ""]]
    files = {"c/山田 太郎_101_assignsubmission_file/a.ipynb": worth(5)}
    files["s.csv"] = as_csv([[row[n] for n in order] for row in rows])
    assert grade_in(tmp_path, "c", "--gradebook", "s.csv", files=files).scores == {"山田 太郎": 5}
    moodle = Moodle(["101"], 100, tuple(header[n] for n in (0, 3, 7, 8)), prefix)
    moodle.modified["101"] = moodle.now
    moodle.upload_worksheet(tmp_path / "out" / "moodle-upload.csv")
    assert moodle.grades == {"101": 55.56}


def test_an_anonymous_worksheet_and_a_draft(tmp_path):
    rows = [[name for name in MOODLE_HEADER if name != "Full name"]]
    for number, status in ((12, "Draft (not submitted)"), (13, "Submitted for grading - 2 hours late")):
        rows.append([f"Participant {number}", status, "", "9.00", "Yes", "-", "-", ""])
    files = {f"c/Participant_{n}_assignsubmission_file/a.ipynb": worth(9) for n in (12, 13)}
    graded = grade_in(tmp_path, "c", "--gradebook", "s.csv", files=files | {"s.csv": as_csv(rows)})
    found = [
        (row["student"], row["late"], "draft" in row["notes"]) for row in rows_of(graded.out / "grades.csv")
    ]
    assert found == [("Participant 12", "no", True), ("Participant 13", "yes", False)]
    assert graded.uploaded == {"12": 9, "13": 9}
