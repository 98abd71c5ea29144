"""`lessons/`: each lesson as a text file in jupytext's percent format.

It is read here and not by jupytext, whose installation would add its menus and launchers to learners' JupyterLab.
A test has jupytext read every lesson too.
"""

import re
from collections import Counter

from course import ipynb
from course.files import digest
from shared.settings import ROOT, SetupError

LESSONS = ROOT / "lessons"
MARKER = re.compile(r"^# %%(.*)$\n?", re.MULTILINE)
KINDS = {"": "code", "[markdown]": "markdown"}


def written_lessons() -> list[str]:
    return sorted(path.stem for path in LESSONS.glob("*.py"))


def parse(text: str, name: str) -> list[ipynb.Cell]:
    header, *pieces = MARKER.split(text)
    if any(line and not line.startswith("#") for line in header.splitlines()) or not pieces:
        raise SetupError(f"{name}: start each cell with `# %%`, or with `# %% [markdown]` for prose.")
    cells: list[ipynb.Cell] = []
    for marker, body in zip(pieces[::2], pieces[1::2], strict=True):
        kind, source = KINDS.get(marker.strip()), body.strip("\n")
        if kind is None:
            raise SetupError(f"{name}: `# %%{marker}` is neither `# %%` nor `# %% [markdown]`.")
        if kind == "markdown" and (bare := re.search(r"^[^#\n].*", source, re.MULTILINE)):
            raise SetupError(f"{name}: start this line of prose with `# `, or put `# %%` above it: {bare[0]}")
        if kind == "markdown":
            cells.append({"cell_type": kind, "metadata": {}, "source": re.sub(r"(?m)^# ?", "", source)})
        else:
            cells.append({"cell_type": kind, "metadata": {}, "source": source, **ipynb.NOT_RUN})
    return _with_ids(cells)


def _with_ids(cells: list[ipynb.Cell]) -> list[ipynb.Cell]:
    """Each follows the nearest code above it, so that an edit changes few ids, and one to prose changes none."""
    code, seen = "start", Counter[str]()
    for cell in cells:
        if cell["cell_type"] == "code":
            code = digest(ipynb.without_comments(cell["source"]).encode())[:8]
        cell["id"] = f"{code}-{seen[code]}"
        seen[code] += 1
    return cells


def read_lesson(lesson: str) -> ipynb.Notebook:
    """Solved, and not yet run."""
    cells = parse((LESSONS / f"{lesson}.py").read_text(encoding="utf-8-sig"), f"lessons/{lesson}.py")
    return {"cells": cells, "metadata": dict(ipynb.METADATA), "nbformat": 4, "nbformat_minor": 5}
