"""`course progress`."""

from dataclasses import dataclass
from pathlib import Path

from course import ipynb
from course.learner.workspace import Workspace
from course.lessons import published
from course.running.jobs import Plan, Report
from course.running.pool import Pool
from course.work.recognise import lessons_in
from shared.translation import _, language
from shared.views.blocks import bar
from shared.views.results import points_text


@dataclass
class Standing:
    path: Path
    report: Report


def standings(workspace: Workspace) -> dict[str, Standing]:
    """For each lesson that was begun, its best saved notebook."""
    begun = []
    for path in workspace.saved_notebooks():
        try:
            notebook = ipynb.read(path)
        except ipynb.NotANotebook as problem:
            print(_("Skipped {name}: {problem}.", name=path.name, problem=problem))
            continue
        if ipynb.is_edited(notebook):
            cells = ipynb.code_of(notebook)
            begun += [(path, lesson, cells, ipynb.language_of(notebook)) for lesson in lessons_in(cells)]
    if not begun:
        return {}
    pool = Pool(Plan(sorted({one[1] for one in begun}), sorted({one[3] for one in begun})))
    found = zip(begun, pool.map(lambda one: pool.run(*one[1:]), begun), strict=True)
    by_score = sorted(found, key=lambda pair: (pair[1].score, pair[0][0].stat().st_mtime))
    return dict(
        sorted({lesson: Standing(path, report) for (path, lesson, *_rest), report in by_score}.items())
    )


def print_line(lesson: str, standing: Standing | None) -> None:
    if standing is None:
        print(f"○ {lesson:<26} {bar(0, 1).plain}  {_('not started')}")
        return
    report = standing.report
    mark = "✓" if report.score == report.max_score else "…"
    points = report.score, report.max_score
    print(f"{mark} {lesson:<26} {bar(*points).plain}  {points_text(*points)}")
    for note in filter(None, [*report.notes, report.gave_up]):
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
