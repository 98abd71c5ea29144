"""`start`, `progress`, `reset` and `submit` never lose a learner's work."""

import os
import shutil
import subprocess
import sys
import zipfile

import pytest

from course import ipynb
from course.lessons import published
from shared.settings import ROOT
from tests.commands import COMMAND, LOOP, as_bytes, course, save, solved, starter, thorough


def older_edition(lesson):
    notebook = starter(lesson)
    notebook["cells"][0]["source"] += "\n\nOlder words."
    notebook["metadata"] |= {"course_version": "older", "course_fingerprint": ipynb.fingerprint(notebook)}
    return notebook


def test_start_adds_and_refreshes_but_never_overwrites(tmp_path):
    work = tmp_path / "mi trabajo ñ"
    edited = older_edition(LOOP)
    edited["cells"][1]["source"] += "\nmine = 1"
    save(work / "00_start_here.ipynb", older_edition("00_start_here"))
    theirs = [save(work / f"{LOOP}.ipynb", edited), save(work / "02_designing_tools.ipynb", b"damaged")]
    said = course("start", work, "--copy-only").stdout
    assert {path.stem for path in work.glob("*.ipynb")} == set(published())
    assert (work / "00_start_here.ipynb").read_bytes() == published()["00_start_here"].read_bytes()
    assert [path.read_bytes() for path in theirs] == [as_bytes(edited), b"damaged"]
    assert f"{LOOP} has a newer version" in said and "00_start_here has" not in said


def test_progress_checks_saved_work_and_says_what_is_next(tmp_path):
    course("start", tmp_path, "--copy-only")
    assert "Next: open 00_start_here" in course("progress", tmp_path).stdout
    save(tmp_path / "00_start_here.ipynb", solved("00_start_here"))
    save(tmp_path / "my copy.ipynb", solved(answer_all="def answer_all(reply, tools):\n    return []"))
    said = course("progress", tmp_path).stdout
    assert "✓ 00_start_here" in said and "Next: `answer_all` in my copy.ipynb" in said


def test_the_language_is_remembered(tmp_path):
    course("start", tmp_path, "--copy-only", "--lang", "es")
    assert ipynb.language_of(ipynb.read(tmp_path / "es" / f"{LOOP}.ipynb")) == "es"
    assert "not started" not in course("progress", tmp_path).stdout
    assert "not started" in course("progress", tmp_path, "--lang", "en").stdout


def test_reset_keeps_every_old_copy(tmp_path):
    for content in (b"first", b"second"):
        mine = save(tmp_path / f"{LOOP}.ipynb", content)
        course("reset", "1", "--dir", tmp_path)
    assert mine.read_bytes() == published()[LOOP].read_bytes()
    assert [path.read_bytes() for path in sorted(tmp_path.glob("old-copies/*"))] == [b"first", b"second"]
    assert "There is no lesson 99" in course("reset", "99", "--dir", tmp_path, ok=False).stderr


def test_submit_bundles_only_what_was_begun(tmp_path):
    course("start", tmp_path, "--copy-only")
    assert "no saved work" in course("submit", tmp_path, ok=False).stderr
    save(tmp_path / f"{LOOP}.ipynb", solved())
    assert "9 of 9" in course("submit", tmp_path, "--name", "Ana/Ruiz").stdout
    assert zipfile.ZipFile(tmp_path / "hand-in/1/Ana_Ruiz.zip").namelist() == [
        f"{LOOP}.ipynb",
        "manifest.json",
    ]


@pytest.mark.skipif(os.name != "posix", reason="It limits the size of files.")
@pytest.mark.parametrize(
    "command", [["reset", "1", "--dir"], ["start", "--copy-only"], ["submit"]], ids=lambda c: c[0]
)
def test_a_write_that_fails_midway_damages_nothing(tmp_path, command):
    save(tmp_path / f"{LOOP}.ipynb", solved())
    save(tmp_path / "00_start_here.ipynb", older_edition("00_start_here"))
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    limited = ["sh", "-c", 'ulimit -f 8; exec "$@"', "sh", *COMMAND, *command, tmp_path]
    done = subprocess.run(
        limited, capture_output=True, text=True, env={**os.environ, "PYTHONDONTWRITEBYTECODE": "1"}
    )
    assert done.returncode and "too large" in done.stderr and "Traceback" not in done.stderr
    assert {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()} == before


@thorough
def test_doctor_finds_nothing_wrong_here():
    assert course("doctor").stdout.count("✓") == 6


def test_an_old_python_gets_one_sentence():
    pretend = "import runpy, sys; sys.version_info = (3, 10); runpy.run_path('start.py', run_name='__main__')"
    done = subprocess.run([sys.executable, "-c", pretend], cwd=ROOT, capture_output=True, text=True)
    assert done.stderr.startswith("This course needs Python 3.11") and done.stderr.count("\n") == 1


def test_a_failed_install_says_so_and_is_not_recorded(tmp_path):
    for name in ("start.py", "requirements.txt"):
        shutil.copy(ROOT / name, tmp_path)
    (tmp_path / "wheels").mkdir()
    bare = {**os.environ, "PIP_FIND_LINKS": "", "PIP_CONFIG_FILE": os.devnull}
    done = subprocess.run([sys.executable, tmp_path / "start.py"], capture_output=True, text=True, env=bare)
    assert done.stderr.splitlines()[-1].startswith("The set-up did not finish")
    assert not (tmp_path / ".venv" / "installed.txt").exists()
