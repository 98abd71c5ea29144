"""Flags long answers that are the same once names, strings, comments and magics are ignored."""

import ast
import re
import textwrap
import warnings
from collections.abc import Iterator
from itertools import islice

from course import ipynb
from course.files import digest
from course.grading.records import Mark, Record
from course.lessons import SOLUTIONS
from course.own_exercises import OwnExercises

CAPSTONE = "12_capstone"
FEWEST_NODES = 120
MOST_NAMED = 5
NAMED_BY = {
    ast.Name: "id",
    ast.arg: "arg",
    ast.FunctionDef: "name",
    ast.AsyncFunctionDef: "name",
    ast.ClassDef: "name",
}
Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
# IPython's own transformer would put a cell magic's code in a string, and rereads the cell for each other magic.
WRAPPING_MAGIC = re.compile(r"^[ \t]*+%%.*|(?<!\S)%time +", re.MULTILINE)
MAGIC_LINE = re.compile(
    r"^([ \t]*+)(?:(?:[\w.,()\[\] ]++= *+)?(?:%\w|!(?!=)|\?)(?:.*\\\n)*.*|[\w.*]++\?\??)$", re.MULTILINE
)


def _tokens(node: ast.AST, names: dict[str, int]) -> Iterator[object]:
    yield type(node).__name__
    if type(node) in NAMED_BY:
        yield names.setdefault(getattr(node, NAMED_BY[type(node)]), len(names))
    elif isinstance(node, ast.Attribute):
        own = isinstance(node.value, ast.Name) and node.value.id == "self"
        yield names.setdefault(node.attr, len(names)) if own else node.attr
    elif isinstance(node, ast.Constant) and not isinstance(node.value, str):
        yield repr(node.value)
    for child in ast.iter_child_nodes(node):
        is_docstring = isinstance(child, ast.Expr) and isinstance(child.value, ast.Constant)
        if not (is_docstring or isinstance(child, ast.expr_context | ast.Pass)):
            yield from _tokens(child, names)


def _parsed(cell: str) -> ast.Module:
    with warnings.catch_warnings(action="ignore"):
        try:
            return ast.parse(cell)
        except SyntaxError:
            return ast.parse(textwrap.dedent(MAGIC_LINE.sub(r"\1pass", WRAPPING_MAGIC.sub("", cell))))


def _is_a_starter(node: Definition) -> bool:
    return any(isinstance(part, ast.Name) and part.id == "todo" for part in ast.walk(node))


def shapes(cells: list[str], exercises: list[str]) -> list[tuple[str, str]]:
    """The name and fingerprint of each long answer. Every one counts, since the last may be one that never runs."""
    found = set()
    for cell in (cell for cell in cells if any(name in cell for name in exercises)):
        try:
            for node in _parsed(cell).body:
                if isinstance(node, Definition) and node.name in exercises and not _is_a_starter(node):
                    tokens = list(_tokens(node, {}))
                    if len(tokens) >= FEWEST_NODES:
                        found.add((node.name, digest(repr(tokens).encode())))
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            continue
    return sorted(found)


def flag_similar(records: list[Record], own: OwnExercises) -> None:
    solved = {CAPSTONE: SOLUTIONS / f"{CAPSTONE}.ipynb"}
    solved |= {lesson: own.notebook(lesson) for lesson in own.modules}
    # By file, since a group's members share one.
    writers: dict[tuple[str, str], dict[str, list[tuple[str, Mark]]]] = {}
    for record in records:
        for mark in record.marks:
            if mark.lesson in solved and mark.attempt:
                tried = [result.name for result in mark.results if result.status in ("passed", "failed")]
                for pair in shapes(mark.attempt.file.cells(), tried):
                    writers.setdefault(pair, {}).setdefault(mark.file, []).append((record.name, mark))
    solutions = {
        pair
        for lesson, path in solved.items()
        if writers and path.exists()
        for pair in shapes(ipynb.code_of(ipynb.read(path)), list(own.catalogue.names[lesson]))
    }
    for (name, shape), files in writers.items():
        first = {file: authors[0][0] for file, authors in islice(files.items(), MOST_NAMED + 1)}
        for file, authors in files.items():
            others = [author for other, author in first.items() if other != file][:MOST_NAMED]
            if more := len(files) - 1 - len(others):
                others.append(f"{more} more")
            for _author, mark in authors:
                if (name, shape) in solutions:
                    mark.flags.append(f"{name} matches the solution.")
                elif others:
                    mark.flags.append(f"{name} matches that of {'; '.join(others)}.")
