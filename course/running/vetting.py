"""Tries the private cases on the instructor's solution, so that none fails a student only by running outside."""

from dataclasses import replace

from course import ipynb
from course.own_exercises import OwnExercises
from course.running.jobs import Program, Report
from course.running.notebook_run import NotebookRun, Rules
from shared.settings import SetupError

CHANGE = (
    "A private case runs in another process than the answer, and holds only a handle to its objects. Whatever must "
    "happen beside them, such as `create_agent`, `operator.contains` or `tempfile.mkdtemp`, call as "
    "`t.build(create_agent, …)`, or make the case a public one. See docs/teaching.md."
)


def _solution(own: OwnExercises, lesson: str) -> Program:
    if not (path := own.solution(lesson)):
        raise SetupError(
            f"Private cases are tried on your solution first. Save it as {lesson}.ipynb in {own.folder}."
        )
    notebook = ipynb.read_or_stop(path)
    return Program(lesson, ipynb.language_of(notebook), ipynb.code_of(notebook))


def _failures(report: Report) -> dict[tuple[str, str], str]:
    return {
        (r.name, o.title): o.message for r in report.results for o in r.outcomes if o.private and not o.passed
    }


def _problems(solution: Program, report: Report, names: set[str], rules: Rules) -> str:
    lines = [
        f"- {one.name}: {one.message}" for one in report.results if one.name in names and not one.outcomes
    ]
    if across := _failures(report):
        beside = _failures(NotebookRun(solution, rules, is_defended=False).score().report())
        for (name, title), message in across.items():
            why = beside.get((name, title)) or f"It passes only beside the solution. {message}"
            lines.append(f"- “{title}” of {name}: {why}")
        if across.keys() - beside.keys():
            lines.append(CHANGE)
    return "\n".join(lines)


def vet_private_cases(own: OwnExercises, rules: Rules) -> set[str]:
    """Returns the exercises whose public cases can be confirmed from outside."""
    fit = set()
    for lesson in rules.plan.lessons:
        if not (names := set(rules.with_private_cases(lesson))):
            continue
        program, vetting = _solution(own, lesson), replace(rules, to_confirm=names, is_vetting=True)
        scoring = NotebookRun(program, vetting).score()
        if scoring.slow:  # Once more, as for any notebook.
            scoring = NotebookRun(program, vetting).score()
        if problem := "\n".join(scoring.refusals.values()) or scoring.gave_up:
            raise SetupError(f"Nothing was graded. On your own solution of {lesson}: {problem}\n{CHANGE}")
        if problems := _problems(program, scoring.report(), names, rules):
            raise SetupError(
                f"Nothing was graded, because {own.solution(lesson)} does not pass your private cases.\n{problems}\n"
                f"Mend them, or save a solution that passes as {lesson}.ipynb in {own.folder}."
            )
        fit |= names - scoring.unconfirmed
    return fit
