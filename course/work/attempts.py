"""The one rule for which notebook counts: of those that were begun, the one that scores best."""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from course.files import digest
from course.running.jobs import Program, Report
from course.running.pool import Pool
from course.work.reading import MOST_CODE_CHARACTERS, File

Reports = dict[str, Report]
"""By an attempt's `key`."""


@dataclass(eq=False)
class Attempt:
    """A notebook as an answer to one lesson. `folder` and the paths of `modules` are as the learner had them."""

    lesson: str
    file: File
    folder: str
    modules: dict[str, File]
    late: bool = False

    @cached_property
    def key(self) -> str:
        """The same for attempts that must score the same."""
        modules = sorted((path, module.digest) for path, module in self.modules.items())
        return digest(repr((self.lesson, self.file.digest, modules and self.folder, modules)).encode())

    def program(self) -> Program:
        modules = {path: module.code() for path, module in self.modules.items()}
        folder = self.folder if modules else ""
        return Program(self.lesson, self.file.language, self.file.cells(), modules, folder)


def _own_modules(notebook: File, folder: str, modules: Mapping[str, File]) -> dict[str, File]:
    """The Python files beside the notebook, and any others that it or they name."""
    chosen: dict[str, File] = {}
    unread, words, size = [notebook], set(), 0
    while unread and modules:
        code = unread.pop()
        words.update(re.findall(r"\w+", "\n".join(code.cells()) if code is notebook else _text(code)))
        for path, module in modules.items():
            *packages, name = path.removesuffix(".py").split("/")
            named = packages[-1] if name == "__init__" and packages else name
            if path not in chosen and (posixpath.dirname(path) == folder or named in words):
                size += len(module.code())
                if size > MOST_CODE_CHARACTERS:
                    return chosen
                chosen[path] = module
                unread.append(module)
    return chosen


def _text(module: File) -> str:
    return module.code().decode(errors="replace")


def attempts_at(path: str, notebook: File, modules: Mapping[str, File], late: bool = False) -> list[Attempt]:
    """`path` and the keys of `modules` start from the same folder."""
    folder = posixpath.dirname(path)
    own = _own_modules(notebook, folder, modules)
    return [Attempt(lesson, notebook, folder, own, late) for lesson in notebook.lessons]


def by_lesson(attempts: Iterable[Attempt], even_untouched: Iterable[str] = ()) -> dict[str, list[Attempt]]:
    """An untouched copy is no attempt. It stands for a lesson of `even_untouched` that has no other."""
    found: dict[str, list[Attempt]] = {}
    wanted = set(even_untouched)
    for attempt in sorted(attempts, key=lambda one: not one.file.begun):
        if attempt.file.begun or (attempt.lesson in wanted and attempt.lesson not in found):
            found.setdefault(attempt.lesson, []).append(attempt)
    return dict(sorted(found.items()))


def run_all(
    attempts: Iterable[Attempt],
    pool: Pool,
    watch: Callable[[Iterator[Report], int], Iterable[Report]] | None = None,
) -> Reports:
    """Running out of time costs points only if it happens again, alone. `watch` may show the progress."""
    distinct = {attempt.key: attempt for attempt in attempts}
    finished = pool.map(lambda attempt: pool.run(attempt.program()), distinct.values())
    reports = dict(zip(distinct, watch(finished, len(distinct)) if watch else finished, strict=True))
    for key, report in reports.items():
        if report.slow and not report.is_full:
            reports[key] = pool.run_again(distinct[key].program(), report)
    return reports


def best(attempts: Iterable[Attempt], reports: Reports) -> Attempt:
    """Of equal scores, one that was on time, and then the one that was saved last."""
    return max(
        attempts,
        key=lambda one: (
            not reports[one.key].gave_up,
            reports[one.key].score,
            not one.late,
            one.file.saved,
            one.file.parts,
        ),
    )
