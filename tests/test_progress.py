"""`progress` finds all of the work, and remembers a score only for as long as it is right."""

import datetime
import os
import zipfile

import pytest

from course.learner.progress import MEMORY_FILE
from course.running import pool
from course.work import memory
from tests.answers import solution_cell
from tests.commands import LOOP, course_here, save, solved

HELPERS = f"from langchain.messages import ToolMessage\n\n{solution_cell('answer_call')}".encode()
needs_links = pytest.mark.skipif(os.name != "posix", reason="Windows lets few users make links.")


@pytest.fixture
def progress(tmp_path, monkeypatch):
    """Gives what `progress` says of `work/`, and how many notebooks it ran."""
    ran, run = [], pool.Pool.run
    monkeypatch.setattr(pool.Pool, "run", lambda self, program: ran.append(program) or run(self, program))

    def call():
        ran.clear()
        return course_here("progress", tmp_path / "work"), len(set(map(repr, ran)))

    return call


def test_only_what_has_changed_runs_again(tmp_path, progress):
    save(tmp_path / "work/a.ipynb", solved(answer_malformed="answer_malformed = lambda reply: 1 / 0"))
    save(tmp_path / "work/b.ipynb", solved("00_start_here"))
    said, ran = progress()
    assert ran == 2 and "8 of 9" in said and "ZeroDivisionError" in said
    assert progress() == (said, 0)
    save(tmp_path / "work/a.ipynb", solved())
    said, ran = progress()
    assert ran == 1 and "9 of 9" in said


def test_a_changed_module_or_language_counts_as_a_change(tmp_path, progress):
    save(tmp_path / "work/a.ipynb", solved(answer_call="from helpers import answer_call"))
    save(tmp_path / "work/helpers.py", HELPERS)
    assert "9 of 9" in progress()[0] and progress()[1] == 0
    save(tmp_path / "work/helpers.py", b"answer_call = print")
    assert "9 of 9" not in progress()[0]
    save(tmp_path / "work/a.ipynb", solved(language="es", answer_call="from helpers import answer_call"))
    assert progress()[1] == 1


def test_a_new_version_of_the_course_or_a_package_forgets_everything(tmp_path, progress, monkeypatch):
    save(tmp_path / "work/a.ipynb", solved())
    monkeypatch.setattr(memory, "PACKAGE", tmp_path / "shared")
    monkeypatch.setattr(memory.site, "getsitepackages", lambda: [str(tmp_path / "site")])
    for path, content in (
        ("shared/x/a.py", b"1"),
        ("shared/x/a.py", b"2"),
        ("site/a-2.dist-info/RECORD", b""),
    ):
        save(tmp_path / path, content)
        assert [progress()[1], progress()[1]] == [1, 0]


@pytest.mark.parametrize(
    "damage", [lambda kept: kept.replace(b"false", b"true"), lambda kept: kept[:-9], lambda kept: b"\xff"]
)
def test_a_damaged_memory_is_not_believed(tmp_path, progress, damage):
    save(tmp_path / "work/a.ipynb", solved(answer_malformed="answer_malformed = lambda reply: 1 / 0"))
    first = progress()
    kept = tmp_path / "work" / MEMORY_FILE
    kept.write_bytes(damage(kept.read_bytes()))
    assert progress() == first


def test_a_memory_that_cannot_be_written_costs_only_time(tmp_path, progress):
    save(tmp_path / "work/a.ipynb", solved())
    (tmp_path / "work" / MEMORY_FILE).mkdir()
    assert "9 of 9" in progress()[0]


@pytest.mark.parametrize(
    "cell",
    [
        "open({path!r}).read()",
        "import os\nos.path.exists({path!r})",
        "import os\nos.system('exit')",
        "import os\nos._exit(1)",
        "raise KeyboardInterrupt",  # As running out of time does.
        "import numpy_\ndel answer_malformed\nanswer_malformed = numpy_.x",
    ],
)
def test_a_run_that_depends_on_something_else_is_not_remembered(tmp_path, progress, cell):
    save(tmp_path / "work/a.ipynb", solved(after=[cell.format(path=str(save(tmp_path / "data.txt", b"1")))]))
    assert [progress()[1], progress()[1]] == [1, 1]


def test_a_notebook_that_reads_the_date_is_remembered_for_the_day(tmp_path, progress, monkeypatch):
    save(tmp_path / "work/a.ipynb", solved(after=["import datetime\nday = datetime.date.today()"]))
    assert [progress()[1], progress()[1]] == [1, 0]
    monkeypatch.setattr(memory, "date", type("Later", (), {"today": lambda: datetime.date.max}))
    assert progress()[1] == 1


def test_work_in_a_folder_of_the_learner_s_own_counts(tmp_path, progress):
    save(tmp_path / f"work/week1/{LOOP}.ipynb", solved())
    assert "9 of 9" in progress()[0]


@needs_links
def test_links_are_followed_once_and_a_dangling_one_is_named(tmp_path, progress):
    save(tmp_path / f"elsewhere/{LOOP}.ipynb", solved())
    work = tmp_path / "work"
    work.mkdir()
    links = {
        "week1": "../elsewhere",
        "week1/back": "../work",
        "up": "..",
        "gone.ipynb": "x",
        "self.py": "self.py",
    }
    for name, target in links.items():
        (work / name).symlink_to(target)
    said, _ran = progress()
    assert "9 of 9" in said and "Skipped gone.ipynb: it is a link that leads nowhere" in said
    course_here("submit", work, "--name", "Ana")
    assert f"week1/{LOOP}.ipynb" in zipfile.ZipFile(work / "hand-in/1/Ana.zip").namelist()
