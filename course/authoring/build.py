"""`course build`: everything that is generated from `lessons/` and `shared/exercises/`."""

from collections.abc import Iterator
from pathlib import Path

from course import history, ipynb, versions
from course.authoring.catalogues import listings, prose_listing
from course.authoring.doc_tables import refreshed_docs
from course.authoring.links import linked
from course.authoring.prose import translated
from course.authoring.sources import read_lesson, written_lessons
from course.authoring.starters import starter_notebook
from course.authoring.timing import timed
from course.learner import lab
from course.lessons import SOLUTIONS, in_language, notebooks_folder, require_checkout, resolve
from shared.catalogue import INDEX, Catalogue
from shared.files import write_whole
from shared.settings import ROOT, SetupError
from shared.translation import ENGLISH, languages


def _with_saved_output(solved: ipynb.Notebook, path: Path) -> ipynb.Notebook | None:
    """What was saved there still holds if the code is the same."""
    before = ipynb.read(path) if path.exists() else None
    if before is None or versions.code_version(before) != versions.code_version(solved):
        return None
    ran = (cell for cell in before["cells"] if cell["cell_type"] == "code")
    cells = [
        {**next(ran), "id": c["id"], "source": c["source"]} if c["cell_type"] == "code" else c
        for c in solved["cells"]
    ]
    return {**solved, "cells": cells}


def solved_editions(lesson: str) -> dict[str, ipynb.Notebook]:
    english = read_lesson(lesson)
    editions = {ENGLISH: english} | {
        code: translated(english, prose_listing(code, lesson).translations(), code)
        for code in languages()[1:]
    }
    return {code: linked(timed(edition, english, code), lesson, code) for code, edition in editions.items()}


def _lesson_files(lesson: str, run: bool, check: bool) -> Iterator[tuple[Path, str]]:
    editions = solved_editions(lesson)
    version = versions.code_version(starter_notebook(editions[ENGLISH]))
    starters = {code: starter_notebook(solved, version) for code, solved in editions.items()}
    for code, solved in editions.items():
        path = in_language(SOLUTIONS, code) / f"{lesson}.ipynb"
        ran = None if run else _with_saved_output(solved, path)
        if ran is None and not check:
            from course.authoring.execute import executed

            print(f"Running {path.relative_to(ROOT)}", flush=True)
            ran = executed(solved)
        metadata = {**solved["metadata"], versions.SOLVED_FINGERPRINT: ipynb.fingerprint(solved)}
        yield path, ipynb.dumps({**(ran or solved), "metadata": metadata})
        yield notebooks_folder(code) / path.name, ipynb.dumps(starters[code])
    record = history.history_file(lesson)
    yield record, history.extended(record, starters.values())


def _files(lessons: list[str], run: bool, check: bool) -> Iterator[tuple[Path, str | None]]:
    """With no text, a file is to be removed. Each is written before the next is made."""
    catalogue, written = Catalogue.of_modules(), written_lessons()
    if half := min({*written} ^ {*catalogue.names}, default=""):
        raise SetupError(f"A lesson needs both lessons/{half}.py and shared/exercises/lesson_{half}.py.")
    yield INDEX, catalogue.index_text()
    yield lab.WORDS_FILE, lab.words_text()
    for lesson in lessons:
        yield from _lesson_files(lesson, run, check)
    for folder in (in_language(top, code) for top in (SOLUTIONS, notebooks_folder()) for code in languages()):
        yield from ((path, None) for path in sorted(folder.glob("*.ipynb")) if path.stem not in written)
    records = history.history_file("*")
    yield from (
        (path, None) for path in sorted(records.parent.glob(records.name)) if path.stem not in written
    )
    yield from refreshed_docs(catalogue)


def _refuse_to_lose_work(path: Path) -> None:
    if path.suffix == ".ipynb" and path.exists() and not versions.is_as_generated(ipynb.read(path)):
        raise SetupError(
            f"{path.relative_to(ROOT)} has been edited by hand, so it was not rebuilt. Lessons are written in "
            "lessons/: make the change there, and then delete this file or move it away."
        )


def build(wanted: list[str], run: bool, check: bool, release: bool) -> None:
    require_checkout("build")
    chosen, stale = [resolve(one, written_lessons()) for one in wanted], []
    check |= release
    for path, text in _files(chosen or written_lessons(), run and not check, check):
        if (path.read_text(encoding="utf-8") if path.exists() else None) == text:
            continue
        if check:
            stale.append(str(path.relative_to(ROOT)))
            continue
        _refuse_to_lose_work(path)
        if text is None:
            path.unlink()
        else:
            write_whole(path, text)
        print(f"{'Removed' if text is None else 'Wrote'} {path.relative_to(ROOT)}")
    if stale:
        raise SetupError(f"Stale: {', '.join(stale)}. Run `python start.py build`.")
    untranslated = [
        line for code in languages()[1:] for one in listings(code, chosen) for line in one.summary()
    ]
    if untranslated:
        print(
            "Shown in English until translated, with `python start.py translate LANG`:",
            *untranslated,
            sep="\n  ",
        )
    if untranslated and release:
        raise SetupError("A release needs every translation.")
