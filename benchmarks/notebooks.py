"""Runs each solved notebook in a real kernel: python -m benchmarks.notebooks [LESSON ...]

It uses the model that `COURSE_MODEL` names in the environment, so this is also how to try a real one.
That runs every language, and every experiment without asking.
"""

import os
import re
import sys
import tempfile
import time
from dataclasses import dataclass
from datetime import datetime

import nbformat
from nbclient import NotebookClient

from benchmarks.measure import finish, missed, report
from course.lessons import SOLUTIONS, in_language, resolve
from shared.catalogue import COURSE
from shared.delivery import environment_for
from shared.translation import ENGLISH, languages

USAGE = """import psutil
from shared.models.meter import Meter
calls = Meter.calls_in_kernel + Meter.free_calls_in_kernel
print(calls, Meter.tokens_in_kernel, psutil.Process().memory_info().rss // 1024**2)"""


@dataclass
class Run:
    seconds: float
    errors: list[str]
    experiments: list[float]
    """How long each took."""
    calls: int
    tokens: int
    megabytes: int


def _seconds_of(cell: nbformat.NotebookNode) -> float:
    began, ended = (cell.metadata.execution[f"iopub.status.{status}"] for status in ("busy", "idle"))
    return (datetime.fromisoformat(ended) - datetime.fromisoformat(began)).total_seconds()


def _is_an_experiment(cell: nbformat.NotebookNode) -> bool:
    return cell.cell_type == "code" and bool(re.search(r"^\s*experiment\(", cell.source, re.MULTILINE))


def run_lesson(lesson: str, environment: dict[str, str], language: str = ENGLISH) -> Run:
    notebook = nbformat.read(in_language(SOLUTIONS, language) / f"{lesson}.ipynb", as_version=4)
    notebook.cells.append(nbformat.v4.new_code_cell(USAGE))
    client = NotebookClient(notebook, timeout=1200, allow_errors=True, extra_arguments=["--log-level=ERROR"])
    started = time.perf_counter()
    with tempfile.TemporaryDirectory() as folder:
        client.execute(
            cwd=folder, env={"COURSE_MODEL": "practice", **environment, **environment_for("test a model")}
        )
    errors = [
        f"{cell.source[:120]!r}: {output.ename}: {output.evalue[:300]}"
        for cell in notebook.cells
        for output in cell.get("outputs", [])
        if output.output_type == "error"
    ]
    experiments = list(filter(_is_an_experiment, notebook.cells))
    usage = map(int, notebook.cells[-1].outputs[0].text.split())
    return Run(time.perf_counter() - started, errors, list(map(_seconds_of, experiments)), *usage)


if __name__ == "__main__":
    is_real = os.environ.get("COURSE_MODEL", "practice") != "practice"
    for one in [resolve(name, COURSE.lessons) for name in sys.argv[1:]] or COURSE.lessons:
        for code in languages() if is_real else [ENGLISH]:
            ran = run_lesson(one, dict(os.environ), code)
            name = f"{one} ({code}): " + (
                f"{ran.calls} calls, {ran.tokens} tokens" if is_real else f"{ran.megabytes} MB"
            )
            report(name, ran.seconds, "s", at_most=None if is_real else 15)
            for taken in ran.experiments:
                report("    its experiment", taken, "s", at_most=45)
            for error in ran.errors:
                print("   ", error)
                missed.append(one)
    finish()
