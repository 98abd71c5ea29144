"""Finds the learner's notebooks, and takes from them the code that the project needs, if it is fit to take."""

import ast
import re
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from course.exporting.slicing import CodePart, bound_by, needed_for, parts_of, undefined_in
from course.learner.workspace import Workspace
from course.running.jobs import Plan, Report
from course.running.pool import Pool
from course.work.attempts import Attempt, attempts_at
from course.work.reading import File, read_files
from shared.catalogue import COURSE
from shared.settings import SetupError
from shared.translation import _, language

SERVING, OWN_AGENT = "16_serving_an_agent", "17_your_own_agent"
BRIEFS = "shared.briefs."
AGENT_NAMES = ("connect", "MY_ROLES", "MY_READS", "build_my_agent")
ONLY_FOR_A_BRIEF = ("make_my_reads", "make_my_writes", "MY_ROLES", "build_my_agent")
"""No check can judge these in a domain of the learner's own."""
WRITTEN_SECRET = re.compile(
    r"""(key|token|secret|password)\w*["']?\]?\s*[:=]\s*["'](?=[^"']*\d)[^"'\s{}]{12,}["']"""
    r"""|\bsk-[\w-]{16,}|Bearer [\w.-]{12,}|://[^/\s:"']+:[^/\s@{"']+@""",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Taken:
    path: str
    parts: list[CodePart]

    @property
    def briefs(self) -> set[str]:
        imported = (name for part in self.parts for name in part.imports() if name.startswith(BRIEFS))
        return {name.removeprefix(BRIEFS).partition(".")[0] for name in imported}


def _notebook_of(lesson: str, files: list[File], workspace: Workspace) -> File | None:
    """The lesson's usual file if it was begun, or else the only other. Scores cannot rank a domain of one's own."""
    usual = (workspace.folder / f"{lesson}.ipynb").relative_to(workspace.root).as_posix()
    for file in (file for file in files if file.path == usual and file.doubtful):
        raise SetupError(_("Skipped {name}: {problem}.", name=file.path, problem=file.problem))
    begun = [file for file in files if file.begun and lesson in file.lessons]
    chosen = [file for file in begun if file.path == usual] or begun
    if len({file.digest for file in chosen}) > 1:
        raise SetupError(
            _(
                "Several notebooks answer {lesson}: {names}. Save the one that you want as {usual}.",
                lesson=lesson,
                names=", ".join(file.path for file in chosen),
                usual=usual,
            )
        )
    return chosen[0] if chosen else None


def _is_a_starter(part: CodePart) -> bool:
    return "todo" in part.mentions or (
        isinstance(part.node, ast.Assign) and ast.unparse(part.node.value) == "..."
    )


def _unsolved(lesson: str, taken: Taken, wanted: tuple[str, ...], report: Report) -> Iterator[str]:
    defined = bound_by(taken.parts)
    unjudged = ONLY_FOR_A_BRIEF if lesson == OWN_AGENT and not taken.briefs else ()
    said = {name: _("It is not defined.") for name in wanted if name not in defined}
    for result in report.results:
        if result.status != "passed" and result.name in defined and result.name not in unjudged:
            said[result.name] = result.message
    for name in sorted(bound_by(filter(_is_a_starter, taken.parts))):
        said[name] = _("It is not started.")
    yield from (f"`{name}`: {message}" for name, message in said.items())


def _unfit(taken: Taken, own_modules: set[str]) -> Iterator[str]:
    for name in sorted(undefined_in(taken.parts)):
        yield _("Your code uses `{name}`, which no cell defines in plain Python.", name=name)
    for part in taken.parts:
        name = min(part.binds)
        for imported in part.imports():
            top = imported.partition(".")[0]
            if top in ("shared", "course") and not imported.startswith(BRIEFS):
                yield _(
                    "Your code uses `{name}`, which stays with the course. Write your own.", name=imported
                )
            elif top in own_modules:
                yield _(
                    "Your code uses your file {name}.py. Paste what it needs into the notebook.", name=top
                )
        for line in filter(WRITTEN_SECRET.search, part.text.splitlines()):
            yield _(
                "The line that begins `{start}` seems to hold a secret. Put it in `.env`, and use `os.environ`.",
                start=re.split(r"""["']""", line.strip())[0] + "…",
            )
        try:
            compile(part.text, name, "exec")
        except SyntaxError:
            yield _("`{name}` is made with `await`, which a module cannot do outside a function.", name=name)


def _take(attempt: Attempt, pool: Pool) -> tuple[Taken, list[str]]:
    """The checks run on what is taken, and not on the notebook, since that is what the project will have."""
    wanted = AGENT_NAMES if attempt.lesson == OWN_AGENT else COURSE.names[SERVING]
    taken = Taken(attempt.file.path, needed_for(wanted, parts_of(attempt.file.cells())))
    report = pool.run(program := replace(attempt.program(), cells=[part.text for part in taken.parts]))
    if report.slow and not report.is_full:
        report = pool.run_again(program, report)
    own_modules = {name for path in map(Path, attempt.modules) for name in (path.stem, path.parent.name)}
    problems = [report.gave_up] if report.gave_up else [*_unsolved(attempt.lesson, taken, wanted, report)]
    return taken, [f"{taken.path}: {problem}" for problem in problems or _unfit(taken, own_modules)]


def saved_answers(workspace: Workspace) -> dict[str, Taken]:
    """By lesson. If anything is in the way, the error lists all of it."""
    if not {SERVING, OWN_AGENT} <= {*COURSE.lessons}:
        raise SetupError(_("`export` needs lessons 16 and 17, and this edition does not have both."))
    attempts, problems, found = [], [], {}
    with tempfile.TemporaryDirectory(prefix="export-") as store:
        files = read_files((), workspace.saved_work(), Path(store), COURSE)
        modules = {file.path: file for file in files if file.is_module}
        for lesson in (SERVING, OWN_AGENT):
            if file := _notebook_of(lesson, files, workspace):
                attempts += [one for one in attempts_at(file.path, file, modules) if one.lesson == lesson]
            else:
                names = ", ".join(f"`{name}`" for name in COURSE.names[lesson])
                problems.append(_("{lesson} has no saved answers: {names}.", lesson=lesson, names=names))
        if attempts:
            pool = Pool(Plan((SERVING, OWN_AGENT), (language(),)))
            for attempt in attempts:
                found[attempt.lesson], its_problems = _take(attempt, pool)
                problems += its_problems
    if problems:
        heading = _("Nothing was exported. Mend these, save the notebooks, and try again:")
        raise SetupError("\n  ".join([heading, *problems]))
    return found
