"""What private cases add to the time of `course grade`, for a class of 100 with one worker.

python -m benchmarks.private_cases
"""

import random
import shutil
import tempfile
from pathlib import Path

from benchmarks.grading import HEADLINE, class_seconds
from benchmarks.measure import COMMAND, finish, report, run
from course import ipynb
from course.teaching.sample import made_up_notebook
from shared.settings import ROOT

SAMPLE = 30


def compare(name: str, notebooks: list[ipynb.Notebook], exercises: Path, folder: Path) -> None:
    public = shutil.copytree(exercises, folder / "public", ignore=shutil.ignore_patterns("private"))
    without = class_seconds(notebooks, folder / "without", *["--exercises", public] * any(public.iterdir()))
    with_them = class_seconds(notebooks, folder / "with", "--exercises", exercises)
    report(f"{name}: {with_them:.3f} s against {without:.3f} s", with_them / without, "times", at_most=1.5)


def made_up(lesson: str) -> list[ipynb.Notebook]:
    rng = random.Random(lesson)
    return [made_up_notebook(lesson, rng) for _student in range(SAMPLE)]


def copies_of(path: Path) -> list[ipynb.Notebook]:
    solved = ipynb.read(path)
    return [{"cells": [*solved["cells"], {"cell_type": "code", "source": f"n = {n}"}]} for n in range(SAMPLE)]


if __name__ == "__main__":
    example = ROOT / "examples" / "gift-cards"
    with tempfile.TemporaryDirectory() as scratch:
        compare("Lesson 01, with the example's case", made_up(HEADLINE), example, Path(scratch, "01"))
        compare(
            "The example's homework", copies_of(example / "gift_cards.ipynb"), example, Path(scratch, "own")
        )
        for lesson in ("12_capstone", "17_your_own_agent"):
            run([*COMMAND, "assignment", lesson, cases := Path(scratch, lesson, "cases")])
            compare(f"The assignment for {lesson[:2]}", made_up(lesson), cases, cases.parent)
    finish()
