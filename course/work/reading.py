"""Reads each file once, for what it is. Code waits on disk, so that a large class takes little memory."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from course import ipynb, versions
from course.authoring.starters import BEGIN
from course.files import digest
from course.work import manifest
from course.work.manifest import Manifest
from course.work.recognise import lessons_in, unknown_exercises
from course.work.saved_checks import saved_scores
from course.work.walk import Entry, is_zip
from shared.catalogue import Catalogue
from shared.translation import ENGLISH

MOST_CODE_CHARACTERS = 1_000_000
CHECKOUT_FILE = ("shared", "exercises", "__init__.py")
COURSE_FOLDERS = {"shared", "course", "solutions", "lessons", "examples", "tests", "benchmarks", "docs"}


@dataclass(eq=False, slots=True)
class File:
    parts: tuple[str, ...]
    saved: tuple[float, ...] = ()
    digest: str = ""
    problem: str = ""
    """Why it cannot be graded, if it cannot."""
    doubtful: bool = False
    """It cannot be graded, and may yet hold work."""
    is_published: bool = False
    lessons: list[str] = field(default_factory=list)
    begun: bool = False
    language: str = ENGLISH
    version: str | None = None
    saved_scores: dict[str, float] = field(default_factory=dict)
    manifest: Manifest | None = None
    stored: Path | None = None

    @property
    def path(self) -> str:
        return "/".join(self.parts)

    @property
    def is_module(self) -> bool:
        return self.parts[-1].endswith(".py") and self.stored is not None and not self.lessons

    def code(self) -> bytes:
        assert self.stored
        return self.stored.read_bytes()

    def cells(self) -> list[str]:
        return list(json.loads(self.code()))


def _store(file: File, code: bytes, store: Path) -> None:
    file.digest = digest(code)
    file.stored = store / file.digest
    file.stored.write_bytes(code)


def _read_notebook(file: File, notebook: ipynb.Notebook, store: Path, catalogue: Catalogue) -> None:
    cells = ipynb.code_of(notebook)
    if sum(map(len, cells)) > MOST_CODE_CHARACTERS:
        file.problem, file.doubtful = f"it holds more than {MOST_CODE_CHARACTERS:,} characters of code", True
        return
    in_solutions = (
        "solutions" in file.parts[-3:-1] and file.parts[-1].removesuffix(".ipynb") in catalogue.names
    )
    if in_solutions and any(BEGIN in cell for cell in cells):
        file.problem, file.is_published = "it is the course's own solution", True
        return
    file.lessons = lessons_in(cells, catalogue)
    if not file.lessons:
        unknown = unknown_exercises(cells, catalogue)
        file.doubtful = bool(unknown)
        file.problem = "it has no exercise of any known lesson"
        if unknown:
            file.problem += f" (if {unknown[0]} is an exercise of yours, pass --exercises)"
        return
    file.language, file.version = ipynb.language_of(notebook), versions.version_of(notebook)
    file.saved_scores = saved_scores(notebook)
    file.begun = versions.is_edited(notebook) or bool(file.saved_scores)
    _store(file, json.dumps(cells).encode(), store)


def _read(entry: Entry, name: str, store: Path, catalogue: Catalogue) -> File:
    file = File(entry.parts, entry.saved, digest(entry.content), entry.problem)
    try:
        _read_notebook(file, ipynb.parse(entry.content), store, catalogue)
    except ipynb.NotANotebook as problem:
        file.problem = entry.problem or str(problem)
        file.doubtful = ".ipynb" in name.lower() or is_zip(name)
        if name == manifest.NAME:
            file.manifest = Manifest.parse(entry.content)
        elif name.endswith(".py") and not entry.problem and len(entry.content) <= MOST_CODE_CHARACTERS:
            _store(file, entry.content, store)
    return file


def read_files(
    root: tuple[str, ...], entries: Iterable[Entry], store: Path, catalogue: Catalogue
) -> list[File]:
    """`root` begins each file's path. Where the whole course was handed in, its own files are left out."""
    files = [_read(entry, (*root, *entry.parts)[-1], store, catalogue) for entry in entries]
    checkouts = {file.parts[:-3] for file in files if file.parts[-3:] == CHECKOUT_FILE}
    kept = []
    for file in files:
        inside = next((file.parts[n:] for n in range(len(file.parts)) if file.parts[:n] in checkouts), ())
        file.parts = (*root, *file.parts)
        if not (inside and inside[0] in COURSE_FOLDERS):
            kept.append(file)
    return kept
