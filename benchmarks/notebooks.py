"""Runs each solved notebook in a real kernel: python -m benchmarks.notebooks [LESSON ...]

It uses the model that `COURSE_MODEL` names in the environment, so this is also how to try a real one.
"""

import os
import sys
import tempfile
import time
from dataclasses import dataclass

import nbformat
from nbclient import NotebookClient

from benchmarks.measure import finish, missed, report
from course.lessons import SOLUTIONS, in_language, resolve
from shared.catalogue import COURSE
from shared.delivery import environment_for
from shared.translation import ENGLISH

USAGE = """import psutil
from shared.models.meter import Meter
calls = Meter.calls_in_kernel + Meter.free_calls_in_kernel
print(calls, Meter.tokens_in_kernel, psutil.Process().memory_info().rss // 1024**2)"""


@dataclass
class Run:
    seconds: float
    errors: list[str]
    calls: int
    tokens: int
    megabytes: int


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
    return Run(time.perf_counter() - started, errors, *map(int, notebook.cells[-1].outputs[0].text.split()))


if __name__ == "__main__":
    for one in [resolve(name, COURSE.lessons) for name in sys.argv[1:]] or COURSE.lessons:
        ran = run_lesson(one, dict(os.environ))
        name = f"{one}: {ran.megabytes} MB"
        if ran.calls:
            name += f", {ran.calls} calls, {ran.tokens} tokens"
        report(name, ran.seconds, "s", at_most=None if ran.calls else 15)
        for error in ran.errors:
            print("   ", error)
            missed.append(one)
    finish()
