"""`update`, on lessons that were begun in earlier releases. Their files are taken from git."""

import json
import os
import re
import shutil
import socket
import zipfile
from contextlib import suppress
from copy import deepcopy
from functools import cache

import nbformat
import pytest

from course import history, ipynb, versions
from course.authoring.starters import BEGIN
from course.files import digest
from course.lessons import in_language
from course.updating.notebook import updated
from shared.catalogue import COURSE
from shared.settings import ROOT, SetupError
from tests.commands import (
    LOOP,
    as_bytes,
    code_cell,
    course,
    course_here,
    grade,
    save,
    scores,
    starter,
    thorough,
    weekly,
)
from tests.grading.classes import lay_out
from tests.grading.student_edits import EDITED
from tests.test_format_1 import RELEASE, from_git

SECOND_RELEASE = "b4bb5ec"
EXAMPLE = ROOT / "examples" / "gift-cards"


@cache
def in_git(commit, folder, lesson, language):
    path = in_language(ROOT / folder, language).relative_to(ROOT) / f"{lesson}.ipynb"
    return from_git("show", f"{commit}:{path.as_posix()}")


def begun(lesson=LOOP, language="en", commit=RELEASE, answers=None):
    """With that many exercises solved, or all, and with the saved output of their checks."""
    notebook, solution = (
        ipynb.parse(in_git(commit, top, lesson, language)) for top in ("notebooks", "solutions")
    )
    solved = 0
    for cell, done in zip(notebook["cells"], solution["cells"], strict=True):
        solved += BEGIN in done["source"]
        if cell["cell_type"] == "code" and (answers is None or solved <= answers):
            cell["source"] = re.sub(r"(?m)^ *# (\w+ SOLUTION|STARTER:).*\n?", "", done["source"]).strip()
            cell["outputs"] = done["outputs"]
    return notebook


def sources(notebook):
    return [cell["source"] for cell in notebook["cells"]]


def own_cells(notebook, lesson, language):
    theirs = sources(ipynb.parse(in_git(RELEASE, "notebooks", lesson, language)))
    return [source for source in sources(notebook) if source.replace("\r", "") not in theirs]


def update_in(folder, notebook, lesson, language):
    path = save(in_language(folder, language) / f"{lesson}.ipynb", notebook)
    course_here("update", "--dir", folder)
    assert [old.read_bytes() for old in path.parent.glob("old-copies/*")] == [as_bytes(notebook)]
    nbformat.validate(json.loads(path.read_bytes()))
    return ipynb.read(path)


def marks_in(folder):
    """Each learner's scores, and whether they wait for review."""
    graded = grade(folder, out=folder.with_name("out"), here=True)
    return {name: (scores(one), one["status"]) for name, one in graded.items()}


@pytest.mark.parametrize(
    ("lesson", "language"),
    [
        pytest.param(one, code, marks=() if (one[:2], code) in (("01", "en"), ("04", "es")) else weekly)
        for one in COURSE.lessons[:13]
        for code in ("en", "es")
    ],
)
def test_the_scores_stay_and_the_lesson_is_today_s(tmp_path, lesson, language):
    half = begun(lesson, language, answers=len(COURSE.names[lesson]) // 2)
    half["cells"][1]["source"] += "\nimport textwrap"
    half["cells"][3:3] = [code_cell("mine = 1"), {"cell_type": "markdown", "metadata": {}, "source": "Why?"}]
    today = starter(lesson, language)
    for name, before in {"solved": begun(lesson, language), "half": half}.items():
        after = update_in(tmp_path / "class" / f"{name}after", before, lesson, language)
        save(tmp_path / "class" / f"{name}before" / "hw.ipynb", before)
        own = own_cells(before, lesson, language)
        assert [source for source in sources(after) if source not in sources(today)] == own
        absent = [source for source in sources(today) if source not in sources(after)]
        assert len(absent) <= len(own) and all(source in ipynb.code_of(today) for source in absent)
        assert versions.version_of(after) == versions.version_of(today)
    marks = marks_in(tmp_path / "class")
    assert marks["solvedafter"] == marks["solvedbefore"] and marks["halfafter"] == marks["halfbefore"]
    assert marks["solvedafter"] == ({one.name: one.points for one in COURSE.exercises(lesson)}, "graded")
    assert marks["halfafter"][1] == "graded" and marks["halfafter"] != marks["solvedafter"]


def rewritten(notebook):
    """A later version, in which every cell has changed."""
    later = deepcopy(notebook)
    for cell in later["cells"]:
        cell["source"] += "\n\n# Later."
    return later


FEW = ("answers in reverse order", "an answer run from a script", "a builtin shadowed by a later cell")


@pytest.mark.parametrize("names", [FEW, pytest.param(EDITED, marks=weekly)], ids=["a few", "all"])
def test_lessons_edited_as_students_do_keep_their_cells_and_scores(tmp_path, names):
    made = {}
    for number, name in enumerate(names):
        edited = EDITED[name]
        lesson, language = edited.lesson, edited.language
        before = begun(lesson, language)
        with suppress(AssertionError):  # An edit may need text that the lesson did not have then.
            for edit in edited.edits:
                edit(before["cells"])
            made[number] = name
        if number not in made:
            continue
        today = update_in(tmp_path / "work" / str(number), before, lesson, language)
        later, _account = updated(
            before, rewritten(starter(lesson, language)), history.history_file(lesson), COURSE.names[lesson]
        )
        for when, notebook in {"then": before, "today": today, "later": later}.items():
            rest = iter(sources(notebook))
            assert all(source in rest for source in own_cells(before, lesson, language)), (name, when)
            lay_out(tmp_path / "class" / f"{when}{number}", {"hw.ipynb": as_bytes(notebook), **edited.files})
    marks = marks_in(tmp_path / "class")
    assert len(made) > 0.8 * len(names)
    for number, name in made.items():
        then, today, later = (marks[f"{when}{number}"] for when in ("then", "today", "later"))
        for points, status in (today, later):
            # A changed cell arrives in its proper place, which mends a notebook that had it out of order.
            is_mended = points != then[0] and all(points[one] >= then[0][one] for one in points)
            assert (points, status) == then or ("moved" in name and is_mended and status == "graded"), name


@thorough
def test_every_version_between_the_releases_is_known_and_becomes_today_s():
    log = from_git("log", "--raw", "--no-abbrev", "--format=", f"{RELEASE}..{SECOND_RELEASE}", "notebooks")
    files = re.findall(r"^:\d+ \d+ (\w+) (\w+) [AM]\tnotebooks/(?:(\w+)/)?(\w+)", log.decode(), re.MULTILINE)
    blobs = {
        (blob, code or "en", lesson) for *pair, code, lesson in files for blob in pair if blob.strip("0")
    }
    assert len(blobs) > 100
    for blob, language, lesson in blobs:
        then, today = ipynb.parse(from_git("cat-file", "blob", blob)), starter(lesson, language)
        after, _account = updated(then, today, history.history_file(lesson), COURSE.names[lesson])
        assert sources(after) == sources(today)


def test_it_says_what_it_did_and_twice_is_harmless(tmp_path):
    path = save(tmp_path / f"{LOOP}.ipynb", begun())
    other = save(tmp_path / "00_start_here.ipynb", begun("00_start_here"))
    assert f"python start.py update {LOOP}" in course_here("start", tmp_path, "--copy-only")
    said = course_here("update", "1", "--dir", tmp_path)
    assert f"{LOOP}.ipynb is updated" in said and "all kept: 5" in said and "old-copies" in said
    assert other.read_bytes() == as_bytes(begun("00_start_here"))
    once = path.read_bytes()
    assert "Nothing in" in course_here("update", "1", "--dir", tmp_path)
    assert path.read_bytes() == once and len(list(tmp_path.glob("old-copies/*"))) == 1
    assert LOOP not in course_here("start", tmp_path, "--copy-only")


def test_an_old_copy_is_not_work(tmp_path):
    work = tmp_path / "class" / "ana"
    update_in(work, begun(language="es"), LOOP, "es")
    course_here("submit", work, "--name", "Ana")
    bundle = zipfile.ZipFile(work / "hand-in" / "1" / "Ana.zip")
    assert bundle.namelist() == [f"es/{LOOP}.ipynb", "manifest.json"]
    shutil.rmtree(work / "hand-in")
    [marked] = grade(work.parent, out=tmp_path / "out", here=True).values()
    assert (marked["score"], marked["notes"]) == (9, [])
    course_here("reset", "1", "--dir", work, "--lang", "es")
    assert "✓" not in course_here("progress", work, "--lang", "en")


def test_a_damaged_lesson_is_named_and_the_others_are_updated(tmp_path):
    damaged = save(tmp_path / "00_start_here.ipynb", b"{")
    odd = begun()
    odd["cells"][1]["outputs"] = [{"output_type": "stream", "name": "stdout", "text": "\ud83d"}]
    odd["cells"][1]["source"] += "\nimport re"
    path = save(tmp_path / f"{LOOP}.ipynb", json.dumps(odd).encode())
    with pytest.raises(SetupError, match="00_start_here.ipynb: the file is cut short"):
        course_here("update", "--dir", tmp_path)
    assert damaged.read_bytes() == b"{" and rb"\ud83d" in path.read_bytes()
    assert versions.version_of(ipynb.read(path)) == versions.version_of(starter())
    with pytest.raises(SetupError, match="There is no folder"):
        course_here("update", "--dir", tmp_path / "mistyped")


def test_a_notebook_that_lost_its_metadata_is_updated_all_the_same(tmp_path):
    before = begun() | {"metadata": {}}
    after = update_in(tmp_path, before, LOOP, "en")
    assert sources(after) == sources(update_in(tmp_path / "stamped", begun(), LOOP, "en"))


def test_no_other_server_is_asked(tmp_path, monkeypatch):
    """One serves another folder. The other was killed, and a different program has its port."""
    monkeypatch.setenv("JUPYTER_RUNTIME_DIR", str(tmp_path))
    monkeypatch.setattr("course.learner.open_lessons.PATIENCE_SECONDS", 0.1)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        server = {"url": f"http://127.0.0.1:{port}/", "port": port, "token": "t", "pid": os.getpid()}
        for name, how in {"1": {"root_dir": tmp_path / "other"}, "2": {"pid": os.getppid()}}.items():
            described = {**server, "root_dir": tmp_path / "work", **how}
            (tmp_path / f"jpserver-{name}.json").write_text(json.dumps(described, default=str))
        course_here("reset", "1", "--dir", tmp_path / "work")
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()

        # This one is the folder's own, and does not answer.
        (tmp_path / "jpserver-3.json").write_text(json.dumps({**server, "root_dir": str(tmp_path)}))
        mine = save(tmp_path / "work" / f"{LOOP}.ipynb", b"mine")
        with pytest.raises(SetupError, match="did not say whether"):
            course_here("reset", "1", "--dir", tmp_path / "work")
        assert mine.read_bytes() == b"mine"


@pytest.mark.parametrize("released_before_records", [False, True])
def test_an_instructor_s_homework_that_is_released_again(tmp_path, released_before_records):
    own, edition = shutil.copytree(EXAMPLE, tmp_path / "own"), tmp_path / "edition"
    course_here("release", edition, "--lessons", "0", "--exercises", own)
    mine = ipynb.read(edition / "notebooks" / "gift_cards.ipynb")
    if released_before_records:
        del mine["metadata"][versions.RECORD]
        manifest = json.loads((edition / ".released.json").read_bytes())
        manifest["files"]["notebooks/gift_cards.ipynb"].append(digest(as_bytes(mine)))
        save(edition / ".released.json", json.dumps(manifest).encode())
        save(edition / "notebooks" / "gift_cards.ipynb", mine)
    else:
        edition = tmp_path / "a new folder"
    mine["cells"].append(code_cell("mine = 1"))
    path = save(edition / "my-work" / "gift_cards.ipynb", mine)
    save(own / "gift_cards.ipynb", rewritten(ipynb.read(own / "gift_cards.ipynb")))
    course_here("release", edition, "--lessons", "0", "--exercises", own)
    course("update", cwd=edition, from_here=True)
    today = ipynb.read(edition / "notebooks" / "gift_cards.ipynb")
    assert sources(ipynb.read(path)) == [*sources(today), "mine = 1"]


@pytest.mark.parametrize("lessons", [["0"], []], ids=["one lesson", "all"])
def test_every_link_in_an_edition_s_docs_resolves_and_its_lessons_have_their_history(tmp_path, lessons):
    course_here("release", tmp_path, *(["--lessons", *lessons] if lessons else []))
    links = [
        (page.parent / target).resolve()
        for page in tmp_path.rglob("*.md")
        for target in re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text(encoding="utf-8"))
    ]
    assert [link for link in links if not link.exists()] == []
    assert {tmp_path / "docs/exporting.md", tmp_path / "notebooks" / "00_start_here.ipynb"} <= {*links}
    assert {path.stem for path in tmp_path.glob("notebooks/history/*")} == {
        path.stem for path in tmp_path.glob("notebooks/*.ipynb")
    }
