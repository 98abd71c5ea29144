"""Other right answers and plausible wrong ones, one module a lesson. Each is the source of a cell."""

import asyncio
import contextlib
import inspect
import linecache
import textwrap
from ast import PyCF_ALLOW_TOP_LEVEL_AWAIT
from dataclasses import dataclass
from functools import cache
from importlib import import_module

from course import ipynb
from course.authoring.starters import BEGIN
from course.lessons import SOLUTIONS, in_language
from course.running.cells import cells_to_run, names_in
from shared.catalogue import COURSE, find
from shared.checking import run_exercise
from shared.translation import using_language


@dataclass
class Right:
    """A right answer, written another way than the solution."""

    name: str
    source: str

    def cell(self):
        return textwrap.dedent(self.source).strip()


@dataclass
class Wrong:
    """A wrong answer: its own `source`, or the solution with one piece of text swapped for another.

    `says` must be in the message that the learner sees. `at_most` is the largest share of the points.
    """

    name: str
    says: str
    source: str = ""
    swap: tuple[str, str] = ("", "")
    at_most: float = 0.999

    def cell(self):
        if self.source:
            return textwrap.dedent(self.source).strip()
        solution = solution_cell(self.name)
        assert self.swap[0] and self.swap[0] in solution, f"{self.swap[0]!r} is not in the solution"
        return solution.replace(*self.swap)


@dataclass
class Equivalent:
    """A mutant that no behaviour in the task can tell from the solution, and why."""

    name: str
    mutant: str
    why: str


def answers_of(lesson, kind):
    return [
        answer
        for answer in import_module(f"tests.answers.lesson_{lesson}").ANSWERS
        if isinstance(answer, kind)
    ]


@cache
def solved_cells(lesson, language="en"):
    return ipynb.code_of(ipynb.read(in_language(SOLUTIONS, language) / f"{lesson}.ipynb"))


def lesson_of(name):
    return next(lesson for lesson, names in COURSE.names.items() if name in names)


def solution_cell(name):
    [cell] = [
        cell for cell in solved_cells(lesson_of(name)) if BEGIN in cell and name in names_in(cell).binds
    ]
    return cell


def run_cell(source, namespace):
    filename = f"cell-{hash(source)}"
    linecache.cache[filename] = (len(source), None, source.splitlines(keepends=True), filename)
    pending = eval(compile(source, filename, "exec", flags=PyCF_ALLOW_TOP_LEVEL_AWAIT), namespace)
    if inspect.iscoroutine(pending):
        asyncio.run(pending)


def needed_cells(lesson):
    """The solution's first cell, its answer cells and the cells that they need."""
    cells = solved_cells(lesson)
    return [cells[n] for n in cells_to_run(cells, {cell.strip() for cell in cells[1:] if BEGIN not in cell})]


@cache
def solved_namespace(lesson):
    namespace = {"__name__": "__main__"}
    with contextlib.redirect_stdout(None):
        for cell in needed_cells(lesson):
            run_cell(cell, namespace)
    return namespace


def result_of(name, source, seed="0", language="en"):
    """Check `source` as the answer to an exercise, in a notebook that is otherwise solved."""
    namespace = dict(solved_namespace(lesson_of(name)))
    del namespace[name]
    with using_language(language):
        run_cell(source, namespace)
        return run_exercise(find(name), namespace, seed)
