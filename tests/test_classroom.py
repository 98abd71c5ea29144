"""Releasing an edition, and the whole way from there to a grade."""

import json
import os
import re
import shutil
import subprocess
import sys
import zipfile

from course import ipynb
from course.authoring.starters import SOLUTION
from course.lessons import SOLUTIONS
from shared.exercises import find
from shared.settings import ROOT
from shared.translation import translate
from tests.commands import (
    ISOLATION,
    LOOP,
    course,
    grade,
    needs_isolation,
    save,
    solved,
    submissions_in,
    thorough,
)

EXAMPLE = ROOT / "examples" / "gift-cards"


def text_of(folder):
    """Every file's text, with notebooks' cells as they read."""
    files = [path for path in folder.rglob("*") if path.is_file()]
    return "\n".join(
        "\n".join(ipynb.code_of(ipynb.read(path)))
        if path.suffix == ".ipynb"
        else path.read_text(encoding="utf-8")
        for path in files
    )


def test_an_edition_holds_no_solution_test_answer_or_private_case(tmp_path):
    course("release", tmp_path, "--exercises", EXAMPLE)
    released = text_of(tmp_path)
    cells = [
        c
        for path in [*SOLUTIONS.rglob("*.ipynb"), EXAMPLE / "gift_cards.ipynb"]
        for c in ipynb.code_of(ipynb.read(path))
    ]
    answers = [
        re.sub(r".*# STARTER.*\n", "", match[2]).strip()
        for cell in cells
        for match in SOLUTION.finditer(cell)
    ]
    assert [answer for answer in answers if len(answer) > 60 and answer in released] == []
    assert "refuses_to_top_up" not in released and "Wrong(" not in released
    assert not {"solutions", "tests", "translations", "examples"} & {path.name for path in tmp_path.iterdir()}


def test_a_later_release_adds_lessons_and_leaves_work_alone(tmp_path):
    course("release", tmp_path, "--lessons", "1", "--hints", "1", "--lang", "es")
    theirs = [save(tmp_path / "my-work" / f"{LOOP}.ipynb", b"mine"), save(tmp_path / "README.md", b"mine")]
    assert "README.md" in course("release", tmp_path, "--lessons", "0").stdout
    assert [path.read_bytes() for path in theirs] == [b"mine", b"mine"]
    assert sorted(path.stem for path in tmp_path.glob("notebooks/es/*")) == ["00_start_here", LOOP]
    ask = (
        "from shared import exercises, settings; print(len(exercises.find('ask').hints), settings.edition())"
    )
    said = subprocess.run([sys.executable, "-c", ask], cwd=tmp_path, capture_output=True, text=True).stdout
    assert said.strip() == "1 {'language': 'es'}"
    first, *_later, last = (translate(hint, "es")[:30] for hint in find("run_tool_loop").hints)
    catalogue = (tmp_path / f"shared/locale/es/lesson_{LOOP}.po").read_text(encoding="utf-8")
    assert first in catalogue and last not in catalogue


def test_a_later_release_never_ships_an_old_copy_of_one_s_own_lesson(tmp_path):
    course("release", tmp_path / "edition", "--lessons", "0", "--exercises", EXAMPLE)
    assert "--exercises again" in course("release", tmp_path / "edition", "--zip", ok=False).stderr
    assert not (tmp_path / "edition.zip").exists()


def test_an_answer_without_markers_is_not_released(tmp_path):
    own = shutil.copytree(ROOT / "examples" / "template", tmp_path / "own")
    course("release", tmp_path / "fine", "--lessons", "0", "--exercises", own)
    save(own / "homework.ipynb", (own / "homework.ipynb").read_bytes().replace(b" SOLUTION", b""))
    assert "would be released" in course("release", tmp_path / "leak", "--exercises", own, ok=False).stderr
    assert not (tmp_path / "leak").exists()


@thorough
def test_release_install_solve_submit_grade(tmp_path):
    course("release", tmp_path / "edition", "--lessons", "0", "1", "7", "--exercises", EXAMPLE, "--zip")
    zipfile.ZipFile(tmp_path / "edition.zip").extractall(tmp_path / "el portátil de Ana")
    home = tmp_path / "el portátil de Ana" / "edition"

    def learner(*arguments):
        command, plain = (
            [sys.executable, "start.py", *arguments],
            {**os.environ, "LC_ALL": "C", "PYTHONUTF8": "0"},
        )
        return subprocess.run(
            command, cwd=home, env=plain, check=True, stdout=subprocess.PIPE, encoding="utf-8"
        ).stdout

    learner("start", "--copy-only")
    assert len(list(home.glob("my-work/*.ipynb"))) == 4
    gift_cards = (EXAMPLE / "gift_cards.ipynb").read_bytes().replace(b"not 0 < amount", b"not amount")
    save(home / "my-work" / "gift_cards.ipynb", gift_cards)
    save(
        home / "my-work" / f"{LOOP}.ipynb",
        solved(
            answer_call="answer_call = lambda call, tools: {t.name: t for t in tools}[call['name']].invoke(call)"
        ),
    )
    save(home / "my-work" / "07_mcp.ipynb", solved("07_mcp"))
    said = learner("submit", "--name", "Ana Ruiz")
    seen = {
        lesson: float(score)
        for lesson, score in re.findall(r"^\S (\w+) .* Points: ([\d.]+)", said, re.MULTILINE)
    }

    course(
        "grade",
        home / "my-work/hand-in/1/Ana Ruiz.zip",
        "--exercises",
        EXAMPLE,
        "--out",
        tmp_path / "out",
        *ISOLATION,
    )
    marks = {one["lesson"]: one for one in submissions_in(tmp_path / "out") if one["student"] == "Ana Ruiz"}
    assert {lesson: one["public_score"] for lesson, one in marks.items()} == seen
    assert len(seen) == 3 and 0 < seen[LOOP] < 9
    assert (seen["gift_cards"], marks["gift_cards"]["score"]) == (5, 2.5)


def test_a_class_in_two_languages_gets_feedback_in_each(tmp_path):
    for name, language in (("ana", "es"), ("ben", "en")):
        save(
            tmp_path / "class" / f"{name}.ipynb",
            solved(language=language, answer_malformed="answer_malformed = lambda r: []"),
        )
    results = grade(tmp_path / "class", out=tmp_path / "out", here=True)
    assert results["ana"]["score"] == results["ben"]["score"] == 8
    spanish, english = (
        (tmp_path / f"out/feedback/{name}.html").read_text(encoding="utf-8") for name in ("ana", "ben")
    )
    for message in ("Your code", "The reply had two malformed calls, with a good one between them."):
        assert message in english and message not in spanish and translate(message, "es") in spanish


@thorough
@needs_isolation
def test_the_gradescope_zip_runs_in_its_layout(tmp_path):
    course("gradescope", "1", "--out", tmp_path / "a.zip", "--exercises", EXAMPLE)
    archive, root = zipfile.ZipFile(tmp_path / "a.zip"), tmp_path / "autograder"
    assert archive.getinfo("run_autograder").external_attr >> 16 & 0o111
    archive.extractall(root / "source")
    shutil.copy(root / "source" / "run_autograder", root)
    subprocess.run(["bash", root / "source" / "setup.sh"], check=True)

    def results_for(notebook):
        save(root / "submission" / "mine.ipynb", notebook)
        subprocess.run(["bash", root / "run_autograder"], check=True)
        return json.loads((root / "results" / "results.json").read_bytes())

    tests = results_for(solved(answer_malformed="answer_malformed = lambda reply: []"))["tests"]
    tests = [test for test in tests if test["visibility"] == "after_published"]
    assert [sum(test[key] for test in tests) for key in ("score", "max_score")] == [8, 9]
    assert "own cases" in tests[0]["output"] and "Answers returned: 0" in tests[-1]["output"]
    assert "cut short" in results_for(b"{")["output"]
