"""The files of a course that installs by itself, with chosen lessons and no solutions."""

import ast
import io
import re
from collections.abc import Iterator
from pathlib import Path

from babel.messages.pofile import read_po, write_po

from course import history, ipynb, pages, versions
from course.authoring.starters import BEGIN, starter_notebook
from course.files import package_files
from course.lessons import in_language, published
from course.own_exercises import OwnExercises
from course.running.cells import names_in
from shared.catalogue import INDEX, PREFIX
from shared.settings import ROOT, SetupError
from shared.translation import languages

AT_THE_TOP = (
    "start.py",
    "requirements.txt",
    "pyproject.toml",
    ".env.example",
    ".gitignore",
    ".gitattributes",
)


def _with_fewer_hints(source: str, most: int) -> tuple[str, set[str]]:
    """The module without each exercise's later hints, and the hints that were cut."""
    lines, seen, cut = source.split("\n"), [], set()
    for statement in ast.parse(source).body:
        match statement:
            case ast.Expr(ast.Call(ast.Attribute(ast.Name(owner), "hint"), [text])):
                seen.append(owner)
                if seen.count(owner) > most:
                    cut.add(str(getattr(text, "value", "")))
                    for index in range(statement.lineno - 1, statement.end_lineno or 0):
                        lines[index] = "\0"
    return "\n".join(line for line in lines if line != "\0"), cut


def _without(catalogue: bytes, messages: set[str]) -> bytes:
    catalog, file = read_po(io.BytesIO(catalogue)), io.BytesIO()
    for message in messages:
        catalog.delete(message)
    write_po(file, catalog, width=0, omit_header=True)
    return file.getvalue()


def _package_files(lessons: list[str]) -> Iterator[Path]:
    for path in package_files():
        if not path.stem.startswith(PREFIX) or path.stem.removeprefix(PREFIX) in lessons:
            yield path


def _own_starter(own: OwnExercises, lesson: str) -> bytes:
    path = own.notebook(lesson)
    if not path.exists():
        raise SetupError(
            f"{own.modules[lesson].name} needs its solved notebook beside it, named {path.name}."
        )
    solved = ipynb.read_or_stop(path)
    for name in own.catalogue.names[lesson]:
        cells = [cell for cell in ipynb.code_of(solved) if name in names_in(cell).binds]
        if not cells or not all(BEGIN in cell for cell in cells):
            raise SetupError(
                f"{path}: define {name} in a cell with `{BEGIN}`, or its solution would be released."
            )
    starter = starter_notebook(solved)
    starter["metadata"][versions.RECORD] = history.record_of(starter)
    return ipynb.dumps(starter).encode()


def own_history(lesson: str, edition: Path) -> tuple[str, bytes]:
    """Its path and content, with the version of an instructor's lesson that this release will replace."""
    notebooks = edition / "notebooks"
    try:
        released = ipynb.read(notebooks / f"{lesson}.ipynb")
        earlier = [] if versions.is_edited(released) else [released]
    except (FileNotFoundError, ipynb.NotANotebook):
        earlier = []
    path = history.history_file(lesson, notebooks)
    return path.relative_to(edition).as_posix(), history.extended(path, earlier).encode()


def edition_files(lessons: list[str], own: OwnExercises, hints: int | None) -> dict[str, bytes]:
    """By path within the edition."""
    sources = [*(ROOT / name for name in AT_THE_TOP), *_package_files(lessons)]
    sources += [path for code in languages() for lesson, path in published(code).items() if lesson in lessons]
    sources += [history.history_file(lesson) for lesson in lessons if lesson not in own.modules]
    files = {path.relative_to(ROOT).as_posix(): path.read_bytes() for path in sources}
    for name in (name for name in files if name.endswith(".ipynb")):
        if versions.is_edited(ipynb.parse(files[name])):
            raise SetupError(
                f"{name} has been edited, and may hold answers. Move it away, and run `course build`."
            )
    files[INDEX.relative_to(ROOT).as_posix()] = own.catalogue.index_text(lessons).encode()
    for lesson in (lesson for lesson in own.modules if lesson in lessons):
        files[f"shared/exercises/{PREFIX}{lesson}.py"] = own.modules[lesson].read_bytes()
        for folder in (in_language(Path("notebooks"), code) for code in languages()):
            files[(folder / f"{lesson}.ipynb").as_posix()] = _own_starter(own, lesson)
    for name in [name for name in files if re.fullmatch(rf"shared/exercises/{PREFIX}.*\.py", name)]:
        if hints is not None:
            source, cut = _with_fewer_hints(files[name].decode("utf-8-sig"), hints)
            files[name] = source.encode()
            for catalogue in (other for other in files if other.endswith(f"/{Path(name).stem}.po")):
                files[catalogue] = _without(files[catalogue], cut)
    docs = pages.pages_named(*pages.FOR_EVERY_EDITION)
    kept = {name: name for name in (*files, *docs)}
    for page, path in docs.items():
        files[page] = pages.relinked(path.read_text(encoding="utf-8"), page, kept.get).encode()
    return files
