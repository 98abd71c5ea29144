"""From the LMS's download to what goes back to it."""

import json
import re
import signal
import subprocess
import time
import zipfile

import psutil
import pytest

from course.files import write_zip
from shared.settings import ROOT
from tests.answers import solution_cell
from tests.commands import (
    COMMAND,
    ISOLATION,
    LOOP,
    as_bytes,
    course,
    grade,
    needs_isolation,
    save,
    scores,
    solved,
    starter,
    thorough,
)
from tests.grading.classes import rows_of

HALF = solved(
    run_tool_loop="def run_tool_loop(*args, **kwargs):\n    raise ValueError('<script>boo</script>')"
)


def test_a_canvas_class(tmp_path):
    old = {**solved(), "metadata": {"course_version": "older"}}
    files = {
        "ruizana_11_901_a.ipynb": HALF,
        "ruizana_LATE_11_905_b.ipynb": solved(),
        "ruizana_11_902_c.ipynb": solved("00_start_here"),
        "okaforben_12_903_a.ipynb": old,
        "weichen_13_904_a.ipynb": b"{",
        "stranger_99_906_a.ipynb": HALF,
    }
    write_zip(tmp_path / "class.zip", {name: as_bytes(notebook) for name, notebook in files.items()})
    book = "Student,ID,Section,Agents (8)\nPoints Possible,,,22\n" + "".join(
        f'"{name}",{number},A,\n'
        for number, name in enumerate(["Ruiz, Ana", "Okafor, Ben", "Wei, Chen", "=Lind"], 11)
    )
    out, arguments = (
        tmp_path / "out",
        [tmp_path / "class.zip", "--gradebook", save(tmp_path / "book.csv", book.encode())],
    )
    assert "--lessons" in course("grade", *arguments, "--out", out, ok=False).stderr
    course("grade", *arguments, "--lessons", "0", "1", "--out", out, *ISOLATION)

    results = json.loads((out / "results.json").read_bytes())
    by_key = {(one["student"], one["lesson"]): one for one in results["submissions"]}
    ana = by_key["ruizana", LOOP]
    assert (results["format"], results["missing"]) == (1, ["=Lind"])
    assert (ana["score"], ana["late"], ana["on_time_score"]) == (9, True, 5)
    assert ana["file"].endswith("905_b.ipynb") and "best counts" in ana["notes"][0]
    assert "another version" in by_key["okaforben", LOOP]["notes"][0]
    filled = [(row["Student"], row["Agents (8)"]) for row in rows_of(out / "canvas-upload.csv")[1:]]
    assert filled == [("Ruiz, Ana", "22.00"), ("Okafor, Ben", "18.00")]
    assert (tmp_path / "book.csv").read_text() == book
    assert rows_of(out / "grades.csv")[-1]["student"] == "'=Lind"
    assert "ruizana_11_905_feedback.ipynb" in zipfile.ZipFile(out / "feedback.zip").namelist()
    index = (out / "index.html").read_text(encoding="utf-8")
    assert "nobody on your list" in index and "cut short" in index and "<script>" not in index
    page = (out / "feedback" / "stranger.html").read_text(encoding="utf-8")
    assert (
        "&lt;script&gt;boo" in page
        and "<script>" not in page
        and "http" not in page.replace("http-equiv", "")
    )
    assert "model_with_tools = " not in page


def test_a_moodle_class_with_adjustments_survives_a_regrade(tmp_path):
    folder, out = tmp_path / "class", tmp_path / "out"
    save(folder / "Ana Ruiz_31_assignsubmission_file" / "a.ipynb", HALF)
    save(folder / "Ben Okafor_32_assignsubmission_file" / "a.ipynb", b"")
    sheet = "Identifier,Full name,Status,Grade,Maximum grade,Last modified (grade),Feedback comments\n"
    sheet += "Participant 31,Ana Ruiz,Submitted - 2 hours late,,90.00,-,\n"
    sheet += (
        "Participant 32,Ben Okafor,Submitted,,90.00,-,\nParticipant 33,Chen Wei,No submission,,90.00,-,\n"
    )
    changes = "student;lesson;exercise;score;comment\nAna Ruiz;;run_tool_loop;2,5;a <b> c\n32;1;;7;\nChen Wei;1;;1;\n"
    save(out / "adjustments.csv", changes.encode())
    arguments = [folder, "--gradebook", save(tmp_path / "sheet.csv", sheet.encode())]
    first = grade(*arguments, out=out, here=True)
    (out / "grades.csv").write_text("my own notes")
    assert grade(*arguments, out=out, here=True) == first
    assert [path.read_text() for path in out.glob("kept */*")] == ["my own notes"]
    assert first["Ana Ruiz"]["late"] and first["Ben Okafor"]["status"] == "graded"
    filled = rows_of(out / "moodle-upload.csv")
    assert [row["Grade"] for row in filled] == ["75.00", "70.00", "10.00"]
    assert filled[0]["Feedback comments"] == "run_tool_loop: a &lt;b&gt; c"
    assert (
        "Ana Ruiz_31_assignsubmission_file_/feedback.html" in zipfile.ZipFile(out / "feedback.zip").namelist()
    )


def test_private_cases_count_and_stay_private(tmp_path):
    capped = solution_cell("shipping_cost").replace("* weight_kg", "* min(weight_kg, 100)")
    notebook = save(tmp_path / "ana.ipynb", solved(shipping_cost=capped))
    ana = grade(notebook, "--exercises", ROOT / "examples" / "gift-cards", out=tmp_path / "out", here=True)[
        "ana"
    ]
    assert (scores(ana)["shipping_cost"], ana["public_score"]) == (0.67, 9)
    page = (tmp_path / "out" / "feedback" / "ana.html").read_text(encoding="utf-8")
    assert "own cases" in page and "heavy" not in page and "1504" not in page


def test_a_new_seed_defeats_a_memorised_answer(tmp_path):
    def marked(answer, *options):
        notebook = save(
            tmp_path / "ana.ipynb", solved("00_start_here", ask=f"def ask(agent, question):\n{answer}")
        )
        return grade(notebook, *options, out=tmp_path / "out", here=True)["ana"]["exercises"][1]

    runs = "    agent.invoke({'messages': question})\n    return "
    reply = re.search(r"Expected `('.*?')`", marked(runs + "''")["message"])[1]
    assert (marked(runs + reply)["score"], marked(runs + reply, "--seed", "spring")["score"]) == (1, 0)


@thorough
def test_long_copies_are_flagged_and_scores_stay(tmp_path):
    capstone = "12_capstone"
    renamed = solved(capstone)
    for cell in renamed["cells"]:
        cell["source"] = re.sub(r"\bhandler\b", "go_on", cell["source"]).replace("# BEGIN SOLUTION", "# mine")
    for name, notebook in {
        "ana": renamed,
        "ben": starter(capstone),
        "cy": starter(capstone),
        "di": solved(),
    }.items():
        save(tmp_path / "class" / f"{name}.ipynb", notebook)
    results = grade(tmp_path / "class", out=tmp_path / "out")
    assert [name for name, one in results.items() if one["flags"]] == ["ana"]
    assert "matches the solution" in results["ana"]["flags"][0]
    assert results["ana"]["score"] == results["ana"]["max_score"]


@thorough
@needs_isolation
@pytest.mark.parametrize("stop", ["SIGINT", "SIGKILL"])
def test_an_interrupted_run_leaves_earlier_results_and_no_process(tmp_path, stop):
    out, notebook = tmp_path / "out", save(tmp_path / "ana.ipynb", solved())
    grade(notebook, out=out, here=True)
    before = {path: path.read_bytes() for path in out.rglob("*") if path.is_file()}
    save(notebook, solved(before=["import time\nwhile True: time.sleep(0.01)"]))
    with subprocess.Popen([*COMMAND, "grade", notebook, "--out", out], stderr=subprocess.PIPE) as grader:
        grader.stderr.read(8)  # The progress bar.
        time.sleep(1)
        family = psutil.Process(grader.pid).children(recursive=True)
        grader.send_signal(getattr(signal, stop))
    _gone, alive = psutil.wait_procs(family, timeout=8)
    assert len(family) >= 2 and not [process for process in alive if process.status() != "zombie"]
    assert {path: path.read_bytes() for path in before} == before


def test_the_sample_class_can_be_graded(tmp_path):
    course("sample", tmp_path / "sample", "--students", "8")
    results = grade(
        tmp_path / "sample/submissions.zip",
        "--gradebook",
        tmp_path / "sample/gradebook.csv",
        out=tmp_path / "out",
    )
    assert sorted(one["status"] for one in results.values()) == ["graded"] * 6 + ["needs_review"]
    assert len({one["score"] for one in results.values()}) > 2
