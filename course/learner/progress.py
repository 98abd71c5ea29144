"""`course progress`."""

import tempfile
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from course.learner.workspace import Workspace
from course.lessons import published
from course.running.jobs import Plan, Report
from course.running.pool import Pool
from course.work.attempts import Attempt, Reports, attempts_at, best, by_lesson, run_all
from course.work.doubts import doubts
from course.work.memory import ScoreMemory
from course.work.reading import read_files
from shared.catalogue import COURSE
from shared.translation import _, language
from shared.views.blocks import bar
from shared.views.results import points_text

MEMORY_FILE = ".scores"


@dataclass
class Standing:
    """Paths start from the work folder."""

    path: Path
    modules: list[Path]
    report: Report
    warnings: list[str]


def _reports(attempts: list[Attempt], workspace: Workspace) -> Reports:
    memory = ScoreMemory(workspace.root / MEMORY_FILE, attempts)
    reports = memory.recall()
    if changed := [one for one in attempts if one.key not in reports]:
        lessons, languages = {one.lesson for one in changed}, {one.file.language for one in changed}
        with closing(Pool(Plan(tuple(sorted(lessons)), tuple(languages), one_author=True))) as pool:
            reports |= run_all(changed, pool)
        memory.keep(reports)
    return reports


def standings(workspace: Workspace) -> dict[str, Standing]:
    """For each lesson that was begun, the saved notebook that counts."""
    with tempfile.TemporaryDirectory(prefix="progress-") as store:
        files = read_files((), workspace.saved_work(), Path(store), COURSE)
        for file in files:
            if file.doubtful:
                print(_("Skipped {name}: {problem}.", name=file.path, problem=file.problem))
        modules = {file.path: file for file in files if file.is_module}
        begun = by_lesson(
            one for file in files if file.begun for one in attempts_at(file.path, file, modules)
        )
        if not begun:
            return {}
        reports = _reports([one for attempts in begun.values() for one in attempts], workspace)
    found = {}
    for lesson, attempts in begun.items():
        counted = best(attempts, reports)
        warnings = [f"{doubt.attempt.file.path}: {doubt.why}" for doubt in doubts(attempts, counted, reports)]
        found[lesson] = Standing(
            Path(counted.file.path), list(map(Path, counted.modules)), reports[counted.key], warnings
        )
    return found


def print_line(lesson: str, standing: Standing | None) -> None:
    if standing is None:
        print(f"○ {lesson:<26} {bar(0, 1).plain}  {_('not started')}")
        return
    report = standing.report
    mark = "✓" if report.is_full else "…"
    points = report.score, report.max_score
    print(f"{mark} {lesson:<26} {bar(*points).plain}  {points_text(*points)}")
    for note in [*report.notes, *standing.warnings]:
        print(f"    {note}")


def progress(folder: Path | None, lang: str | None) -> None:
    workspace = Workspace.open(folder, lang)
    found = standings(workspace)
    lessons = list(published(language()))
    for lesson in lessons:
        print_line(lesson, found.get(lesson))
    print()
    for lesson in lessons:
        if lesson not in found:
            print(_("Next: open {lesson}. Only saved work counts here.", lesson=lesson))
            return
        if waiting := next((r for r in found[lesson].report.results if r.status != "passed"), None):
            print(
                _("Next: `{name}` in {file}.", name=waiting.name, file=found[lesson].path.name),
                waiting.message,
            )
            return
    print(_("You have finished the course. Well done!"))
