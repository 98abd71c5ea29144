"""The cells that each published version of a lesson had, by which `update` tells them from a learner's.

A version's record is one line: its fingerprint, then a digest of each cell. `build` adds it to the lesson's file in
`notebooks/history/`. An instructor's lesson also carries its record, since it may next be released to a new folder.
"""

from collections import Counter
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from course import ipynb, versions
from course.files import digest
from course.lessons import notebooks_folder


def history_file(lesson: str, notebooks: Path | None = None) -> Path:
    return (notebooks or notebooks_folder()) / "history" / f"{lesson}.txt"


def outline(notebook: ipynb.Notebook) -> list[str]:
    """A digest of each cell, less the space at the ends of lines, which editors change by themselves."""
    texts = (
        "\n".join([str(cell["cell_type"]), *map(str.rstrip, cell["source"].strip().splitlines())])
        for cell in notebook["cells"]
    )
    return [digest(text.encode())[:8] for text in texts]


def record_of(published: ipynb.Notebook) -> str:
    return " ".join([ipynb.fingerprint(published), *outline(published)])


def _records(path: Path) -> list[str]:
    return path.read_text(encoding="utf-8").splitlines() if path.exists() else []


@cache
def _ever_published(lesson: str) -> set[str]:
    return {cell for record in _records(history_file(lesson)) for cell in record.split()[1:]}


def once_published(sources: Iterable[str], lesson: str) -> list[str]:
    """Those of these code cells that some version of the lesson had."""
    cells = [{"cell_type": "code", "source": source} for source in sources]
    known = zip(cells, outline({"cells": cells}), strict=True)
    return [cell["source"] for cell, mark in known if mark in _ever_published(lesson)]


def extended(path: Path, published: Iterable[ipynb.Notebook]) -> str:
    """The text of a history file, with these versions in it."""
    return "".join(f"{record}\n" for record in dict.fromkeys([*_records(path), *map(record_of, published)]))


def outline_as_begun(mine: ipynb.Notebook, new: ipynb.Notebook, path: Path) -> list[str]:
    """That of the version which `mine` was begun in. If that is unknown, those of its cells that any version had."""
    records = [versions.stamp(mine, versions.RECORD) or "", record_of(new), *_records(path)]
    spare = Counter[str]()
    for fingerprint, *cells in filter(None, map(str.split, records)):
        if fingerprint == versions.published_fingerprint(mine):
            return cells
        spare |= Counter(cells)
    known = []
    for cell in outline(mine):
        spare[cell] -= 1
        if spare[cell] >= 0:
            known.append(cell)
    return known
