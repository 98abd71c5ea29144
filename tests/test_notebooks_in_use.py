"""Notebooks as they are really used: run again, side by side, and on each provider."""

import os
from concurrent.futures import ThreadPoolExecutor

import nbformat
import psutil
import pytest
from nbclient import NotebookClient

from benchmarks.notebooks import run_lesson
from course.lessons import SOLUTIONS
from shared.delivery import environment_for
from tests.commands import each_lesson_weekly_but
from tests.stand_ins.providers import DIALECTS, ProviderServer

CHILDREN = "import psutil\nprint([child.cmdline() for child in psutil.Process().children(recursive=True)])"


def started_by_kernels():
    return set(psutil.Process().children(recursive=True)) - set(psutil.Process().children())


def run(lesson, times, folder):
    notebook = nbformat.read(SOLUTIONS / f"{lesson}.ipynb", as_version=4)
    sources = [cell.source for cell in notebook.cells if cell.cell_type == "code"]
    notebook.cells = [nbformat.v4.new_code_cell(source) for source in [*sources * times, CHILDREN]]
    NotebookClient(notebook, timeout=180, extra_arguments=["--log-level=ERROR"]).execute(
        cwd=str(folder), env={**os.environ, **environment_for("test solved")}
    )
    return notebook.cells


@pytest.mark.parametrize("lesson", each_lesson_weekly_but("07", "09", "16"))  # These start servers.
def test_twice_in_one_kernel_and_two_kernels_at_once(tmp_path, lesson):
    before = started_by_kernels()
    with ThreadPoolExecutor() as threads:
        for cells in threads.map(lambda times: run(lesson, times, tmp_path), [2, 1]):
            assert cells[-1].outputs[0].text.strip() == "[]"
            assert [
                output for cell in cells for output in cell.outputs if output.get("name") == "stderr"
            ] == []
    assert started_by_kernels() <= before
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("dialect", DIALECTS, ids=lambda dialect: type(dialect).__name__)
@pytest.mark.parametrize("lesson", each_lesson_weekly_but("04"))  # Providers differ most in `tool_choice`.
def test_it_runs_unchanged_on_each_provider(lesson, dialect):
    with ProviderServer(dialect) as server:
        ran = run_lesson(lesson, {**os.environ, **server.environment()})
    assert ran.errors == []
    assert ran.calls == len(server.bodies)
