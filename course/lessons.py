"""Where the published lessons are, and what they say about themselves."""

import re
from dataclasses import dataclass
from pathlib import Path

from course import ipynb
from shared.settings import ROOT, SetupError
from shared.translation import ENGLISH, _

SOLUTIONS = ROOT / "solutions"
EXPORTED_PROJECT = Path(__file__).with_name("exporting") / "project"
"""The files that every exported project has. They are not part of this package's code."""


def in_language(folder: Path, language: str) -> Path:
    return folder if language == ENGLISH else folder / language


def notebooks_folder(language: str = ENGLISH) -> Path:
    """The learner's edition: inside the package in a wheel, beside it in a checkout."""
    packaged = Path(__file__).parent / "notebooks"
    return in_language(packaged if packaged.is_dir() else ROOT / "notebooks", language)


def published(language: str = ENGLISH) -> dict[str, Path]:
    return {path.stem: path for path in sorted(notebooks_folder(language).glob("*.ipynb"))}


def published_notebook(lesson: str, language: str) -> ipynb.Notebook:
    """Empty for an instructor's own lesson."""
    path = published(language).get(lesson)
    return ipynb.read(path) if path else {"cells": []}


def require_checkout(command: str) -> None:
    if not SOLUTIONS.is_dir():
        raise SetupError(f"`course {command}` needs a clone of the full course, with its solutions/ folder.")


def resolve(wanted: str, lessons: list[str]) -> str:
    """The lesson meant by `1`, `01`, `01_bind_tools_loop` or its file's name."""
    key = Path(wanted).name.lower().removesuffix(".ipynb")
    for lesson in lessons:
        if key == lesson.lower() or lesson.startswith(f"{key.zfill(2)}_"):
            return lesson
    raise SetupError(
        _(
            "There is no lesson {wanted}. The lessons are: {lessons}.",
            wanted=wanted,
            lessons=", ".join(lessons),
        )
    )


@dataclass(frozen=True)
class Summary:
    title: str
    minutes: int
    objectives: list[str]


def summary(notebook: ipynb.Notebook) -> Summary:
    """Read from the lesson's opening cell: its heading, its minutes and its list."""
    opening = next(cell["source"] for cell in notebook["cells"] if cell["cell_type"] == "markdown")
    opening = re.sub(r"\[([^\[\]]+)\]\([^)]+\)", r"\1", opening)  # Its links lead from the notebook only.
    title = opening.splitlines()[0].lstrip("# ").split(" · ", 1)[-1]
    minutes = int(re.findall(r"\*\*\D*(\d+) min", opening)[0])
    return Summary(title, minutes, re.findall(r"^- (.+)$", opening, re.MULTILINE))
