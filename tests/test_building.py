"""An author edits `lessons/` and runs `build`. Each test has its own copy of the course."""

import difflib
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from course import ipynb, versions
from course.authoring.sources import LESSONS, parse, read_lesson, written_lessons
from shared.catalogue import COURSE
from shared.settings import ROOT, SetupError
from tests.commands import LOOP, course, save, solved, thorough

START = "00_start_here"


class Copy:
    def __init__(self, folder):
        self.folder = folder
        for name in ("shared", "course", "lessons", "notebooks", "solutions", "translations", "docs"):
            shutil.copytree(ROOT / name, folder / name)
        (folder / "docs" / "teaching.md").unlink()  # Its plans need every lesson.
        # The other lessons would only slow each build down.
        for path in [*folder.rglob("[01][0-9]_*"), *folder.rglob("lesson_[01][0-9]_*")]:
            if START not in path.name and LOOP not in path.name:
                path.unlink()
        (folder / "shared" / "catalogue.json").write_text(COURSE.index_text([START, LOOP]))

    def run(self, *arguments, **options):
        return course(*arguments, cwd=self.folder, from_here=True, **options)

    def edit(self, name, old, new):
        text = (self.folder / name).read_text(encoding="utf-8")
        assert text.count(old) == 1
        (self.folder / name).write_text(text.replace(old, new), encoding="utf-8")

    def texts(self):
        paths = (path for path in self.folder.rglob("*.*") if path.suffix in (".ipynb", ".po", ".json"))
        return {path.relative_to(self.folder).as_posix(): path.read_text(encoding="utf-8") for path in paths}


@pytest.fixture
def copy(tmp_path):
    return Copy(tmp_path)


def test_a_one_sentence_fix_is_one_line_and_no_learner_is_told(copy):
    copy.run("start", "mine", "--copy-only")
    begun = save(copy.folder / "begun" / f"{LOOP}.ipynb", solved())
    before = copy.texts()
    copy.edit(f"lessons/{LOOP}.py", "A wholesale customer", "A new customer")
    assert "Stale: solutions" in copy.run("build", "--check", ok=False).stderr

    said = copy.run("build").stdout
    assert "Running" not in said and f"translations/es/{LOOP}.po: 1 to translate" in said
    changed = {name: text for name, text in copy.texts().items() if text != before[name]}
    assert set(changed) == {
        f"{top}/{es}{LOOP}.ipynb" for top in ("solutions", "notebooks") for es in ("", "es/")
    }
    assert all("A new customer" in text for text in changed.values())
    name = f"solutions/{LOOP}.ipynb"
    added = [
        line
        for line in difflib.ndiff(before[name].splitlines(), changed[name].splitlines())
        if line[0] == "+"
    ]
    assert len(added) == 2  # The sentence, and the fingerprint that shows an edit by hand.
    assert "needs every translation" in copy.run("build", "--release", ok=False).stderr

    assert (
        "newer version"
        not in copy.run("start", "begun", "--copy-only").stdout
        + copy.run("start", "mine", "--copy-only").stdout
    )
    assert "A new customer" in (copy.folder / "mine" / f"{LOOP}.ipynb").read_text(encoding="utf-8")
    assert "A new customer" not in begun.read_text(encoding="utf-8")

    save(copy.folder / "later" / f"{LOOP}.ipynb", ipynb.read(copy.folder / "mine" / f"{LOOP}.ipynb"))
    copy.edit(f"lessons/{LOOP}.py", "A new customer", "A third customer")
    copy.run("build")
    assert "all kept: 0. New or changed in the lesson: 1." in copy.run("update", "--dir", "later").stdout


@thorough
def test_a_change_to_code_is_run_and_is_a_new_version(copy):
    save(copy.folder / "begun" / f"{START}.ipynb", solved(START))
    with (copy.folder / "lessons" / f"{START}.py").open("a", encoding="utf-8") as lesson:
        lesson.write("\n# %%\nprint(6 * 7)\n")
    assert copy.run("build").stdout.count("Running") == 2
    assert ipynb.read(copy.folder / "solutions" / f"{START}.ipynb")["cells"][-1]["outputs"][0]["text"] == [
        "42\n"
    ]
    assert f"{START} has a newer version" in copy.run("start", "begun", "--copy-only").stdout


def test_a_generated_notebook_that_was_edited_by_hand_is_not_overwritten(copy):
    for folder in ("notebooks", "solutions"):
        copy.edit(f"{folder}/{LOOP}.ipynb", "A wholesale customer", "A customer")
        edited = copy.texts()
        assert "Lessons are written in lessons/" in copy.run("build", ok=False).stderr
        assert copy.texts() == edited


@pytest.mark.parametrize("lesson", written_lessons())
def test_jupytext_reads_each_lesson_as_we_do(lesson):
    theirs = pytest.importorskip("jupytext").read(LESSONS / f"{lesson}.py", fmt="py:percent")
    assert [(c.cell_type, c.source) for c in theirs.cells] == [
        (c["cell_type"], c["source"]) for c in read_lesson(lesson)["cells"]
    ]


LINES = st.lists(
    st.sampled_from(["x = 1", "# why", "", "## Title", "  - a", "```", "%% a", "¿Qué?"]), min_size=1
)
CELLS = st.tuples(
    st.sampled_from(["code", "markdown"]), LINES.map(lambda lines: "\n".join(["a", *lines, "z"]))
)


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(CELLS.filter(lambda cell: cell[0] == "code" or "%%" not in cell[1]), min_size=1, max_size=5))
def test_cells_round_trip_with_ids_of_their_own(cells):
    def written(kind, source):
        prose = "\n".join(f"# {line}".rstrip() for line in source.split("\n"))
        return f"# %%\n{source}" if kind == "code" else f"# %% [markdown]\n{prose}"

    read = parse("\n\n\n".join(written(*cell) for cell in cells), "a")
    assert [(cell["cell_type"], cell["source"]) for cell in read] == cells
    assert len({cell["id"] for cell in read}) == len(cells)


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("x = 1\n# %%\ny = 2", "start each cell with"),
        ("# %% [markdwon]\n# Hello", "is neither"),
        ("# %% [markdown]\n# One line\nand another", "start this line of prose with.*and another"),
    ],
)
def test_a_slip_in_a_lesson_is_named(text, says):
    with pytest.raises(SetupError, match=says):
        parse(text, "a")


def test_a_comment_is_prose():
    notebooks = [
        {"cells": parse(f"# %%\n{code}", "a")} for code in ("x = 1", "# Why.\nx = 1  # So.", "x = 2")
    ]
    first, commented, other = map(versions.code_version, notebooks)
    assert first == commented != other
