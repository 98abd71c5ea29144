"""What people kept from the first release still works. Its files are taken from git."""

import io
import os
import subprocess
import tarfile

import nbformat
import pytest
from nbclient import NotebookClient

from course import ipynb
from shared.delivery import environment_for
from shared.settings import ROOT
from tests.commands import as_bytes, code_cell, course, grade, save, submissions_in, thorough, weekly

RELEASE = "a778cef"


def from_git(*arguments):
    done = subprocess.run(["git", *arguments], cwd=ROOT, capture_output=True)
    assert done.returncode == 0 or not os.environ.get("COURSE_ALL_TESTS"), "Fetch the whole history."
    return done.stdout if done.returncode == 0 else pytest.skip("This copy has no history.")


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    with tarfile.open(
        fileobj=io.BytesIO(from_git("archive", RELEASE, "solutions", "notebooks", "examples"))
    ) as tar:
        for member in (member for member in tar if member.isfile()):
            save(folder / member.name, tar.extractfile(member).read())
    return folder


def run_in_a_kernel(path, folder):
    """Under this mode, a check that does not pass raises."""
    client = NotebookClient(
        nbformat.read(path, as_version=4), timeout=180, extra_arguments=["--log-level=ERROR"]
    )
    client.execute(cwd=str(folder), env={**os.environ, **environment_for("test solved")})


@thorough
@pytest.mark.parametrize("language", ["", pytest.param("es", marks=weekly)])
@pytest.mark.parametrize("number", range(13))
def test_each_solved_notebook_runs_in_a_kernel(released, tmp_path, number, language):
    [path] = (released / "solutions" / language).glob(f"{number:02}_*.ipynb")
    today = ROOT / path.relative_to(released)
    todays_cells = iter(ipynb.code_of(ipynb.read(today)))
    is_run_today = all(cell in todays_cells for cell in ipynb.code_of(ipynb.read(path)))
    if is_run_today and not os.environ.get("COURSE_WEEKLY_TESTS"):
        pytest.skip("nbval runs these very cells, in this order.")
    run_in_a_kernel(path, tmp_path)


@thorough
def test_they_grade_at_full_marks_and_so_does_the_example(released, tmp_path):
    example = released / "examples" / "gift-cards"
    for number, path in enumerate([*released.glob("solutions/**/*.ipynb"), example / "gift_cards.ipynb"]):
        save(tmp_path / "class" / f"student{number}.ipynb", path.read_bytes())
    grade(tmp_path / "class", "--exercises", example, out=tmp_path / "out")
    marks = submissions_in(tmp_path / "out")
    assert (
        len(marks) == 27 and [one for one in marks if one["score"] != one["max_score"] or one["notes"]] == []
    )


@thorough
def test_the_example_runs_in_a_kernel_in_its_class_edition(released, tmp_path):
    example = released / "examples" / "gift-cards"
    course("release", tmp_path, "--lessons", "0", "--exercises", example)
    run_in_a_kernel(example / "gift_cards.ipynb", tmp_path)


@pytest.mark.parametrize("language", ["en", "es"])
def test_a_learner_who_began_then_is_told_of_the_new_code_and_loses_nothing(released, tmp_path, language):
    kept = {}
    for path in released.glob("notebooks/**/*.ipynb"):
        notebook = ipynb.read(path)
        notebook["cells"].append(code_cell("mine = 1"))
        kept[save(tmp_path / path.relative_to(released / "notebooks"), notebook)] = as_bytes(notebook)
    said = course("start", tmp_path, "--copy-only", "--lang", language).stdout
    assert [path.stem for path in kept if path.stem not in said] == []
    assert {path: path.read_bytes() for path in kept} == kept
