"""An instructor's way through a class of 120, from the download to a corrected upload."""

import os
from pathlib import Path
from statistics import mean

import pytest

from course.files import zipped
from course.teaching.sample import FIRST_NAMES, LAST_NAMES
from tests.commands import LOOP, as_bytes, solved, thorough
from tests.grading.classes import WRONG_FOR, bundle, canvas_book, grade_in, rows_of, worth
from tests.stand_ins.lms import Canvas

pytestmark = [thorough, pytest.mark.xdist_group("class results")]
NAMES = {str(1000 + n): f"{LAST_NAMES[n % 12]}, {FIRST_NAMES[n % 11]}" for n in range(120)}
NAMES["1007"] = "<img src=x onerror=alert(1)>, Bobby"
DAMAGED, ABSENT, EXCUSED, EMAILED, LATE = "1004", "1005", "1006", "1008", ["1003", "1033"]
COMMAND = ["submissions.zip", "Ivanov.zip", "--gradebook", "export.csv", "--lessons", "0", "1"]
TABLE = "rows => rows.filter(row => !row.hidden).map(row => [...row.cells].map(cell => cell.innerText))"


def download():
    files, start = {}, as_bytes(solved("00_start_here"))
    for number, name in NAMES.items():
        if number not in (ABSENT, EXCUSED, EMAILED):
            who = "".join(filter(str.isalnum, name.lower())) + ("_LATE" if number in LATE else "")
            loop = worth(list(WRONG_FOR)[int(number) % 6])
            files[f"{who}_{number}_1{number}_start.ipynb"] = start
            files[f"{who}_{number}_2{number}_loop.ipynb"] = loop[:99] if number == DAMAGED else loop
    book = canvas_book(
        *((name, n, "EX" if n == EXCUSED else "") for n, name in NAMES.items()), points="20.00"
    )
    return {"submissions.zip": zipped(files), "Ivanov.zip": bundle(worth(8)), "export.csv": book}


def shown(page):
    return page.locator("#students tbody tr").evaluate_all(TABLE)


def assert_it_agrees_with_the_sheets(page, out):
    lines, upload = (
        rows_of(out / "grades.csv"),
        {row["ID"]: row for row in rows_of(out / "canvas-upload.csv")},
    )
    wanted = {}
    for line in lines:
        figures = wanted.setdefault(line["name"], {"00": "", "01": "", "total": "", "upload": ""})
        if line["lesson"]:
            figures[line["lesson"][:2]] = (
                f"{line['score']} / {line['max_score']}" if line["score"] else "review"
            )
        if line["total"]:
            figures["total"] = f"{line['total']} / {line['max_total']}"
            figures["upload"] = upload[line["student_id"]]["Agents (8)"]
            assert float(figures["upload"]) == float(line["uploaded"])
    first_lines = [[cell.split("\n")[0].replace("left as EX", "") for cell in row] for row in shown(page)]
    assert {row[0]: row[1:5] for row in first_lines} == {
        name: list(its.values()) for name, its in wanted.items()
    }

    text, waiting = page.inner_text("body"), {line["student"] for line in lines if line["review"]}
    assert f"To review: {len(waiting)}." in text and (
        not waiting or f"Needs review: {len(waiting)}\n" in text
    )
    assert f"has {len(upload) - 1} of 120 grades" in text
    graded = [line for line in lines if line["lesson"] == LOOP and line["score"]]
    assert f"{len(graded)} graded. Mean {mean(float(line['score']) for line in graded):.2f}" in text
    tried = [float(line["run_tool_loop"]) / 4 for line in graded if line["run_tool_loop"]]
    assert (
        f"{mean(tried):.0%}" in page.locator("tr", has_text="run_tool_loop").filter(has_text="%").inner_text()
    )


def picture(page, name):
    if folder := os.environ.get("COURSE_SCREENSHOTS"):
        page.screenshot(path=Path(folder, f"{name}.png"))


@pytest.fixture
def page(browser):
    with browser.new_context(offline=True, viewport={"width": 1200, "height": 1500}) as context:
        page, problems = context.new_page(), []
        page.on("pageerror", problems.append)
        page.on("console", lambda message: problems.append(message.text))
        yield page
    assert problems == []


def test_from_the_download_to_a_corrected_upload(page, tmp_path):
    out = grade_in(tmp_path, *COMMAND, files=download()).out
    page.goto((out / "index.html").as_uri())
    picture(page, "results")
    assert_it_agrees_with_the_sheets(page, out)
    canvas = Canvas({"8": 20}, {(number, "8"): "EX" if number == EXCUSED else "" for number in NAMES})
    canvas.import_gradebook(out / "canvas-upload.csv")
    assert [canvas.grades[number, "8"] for number in (DAMAGED, ABSENT, EXCUSED, EMAILED)] == [
        "",
        "",
        "EX",
        "",
    ]

    page.fill("#search", "chloe nunez")
    assert [row[0].split("\n")[0] for row in shown(page)] == ["Núñez, Chloé"]
    page.fill("#search", "")
    page.select_option("#show", "late")
    assert sorted(row[0].split("\n")[1] for row in shown(page)) == LATE
    page.select_option("#show", "")
    for is_descending in (False, True):
        page.get_by_role("button", name="Total").click()
        totals = [float(row[3].split()[0]) for row in shown(page) if row[3]]
        assert totals == sorted(totals, reverse=is_descending) and not shown(page)[-1][3]

    # Each sheet has its line ready. The instructor fills in one cell of it.
    for sheet, blank, filled in (
        ("owners", "Ivanov.zip,,", f"Ivanov.zip,{EMAILED},"),
        ("adjustments", ",,,,v", ",,7,Resent.,v"),
    ):
        path = out / f"{sheet}.csv"
        path.write_bytes(path.read_bytes().replace(blank.encode(), filled.encode()))
    grade_in(tmp_path, *COMMAND)
    page.reload()
    assert "Nothing needs review" in page.inner_text("body")
    assert_it_agrees_with_the_sheets(page, out)
    canvas.import_gradebook(out / "canvas-upload.csv")
    assert [canvas.grades[n, "8"] for n in (DAMAGED, ABSENT, EXCUSED, EMAILED)] == [
        "16.36",
        "",
        "EX",
        "14.55",
    ]


def test_the_pages_fit_a_phone(page, tmp_path):
    out = grade_in(tmp_path, *COMMAND, files=download()).out
    page.set_viewport_size({"width": 390, "height": 2400})
    page.goto((out / "index.html").as_uri())
    picture(page, "results-phone")
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    page.get_by_role("link", name=NAMES["1007"]).click()
    page.get_by_role("heading", name=f"Feedback for {NAMES['1007']}").wait_for()
    picture(page, "feedback-phone")
    assert page.evaluate("document.documentElement.scrollWidth") == 390
