"""Tries the private cases on the instructor's solution, so that none fails a student only by running outside."""

from dataclasses import replace

from course import ipynb
from course.own_exercises import OwnExercises
from course.running.jobs import Program, Report
from course.running.notebook_run import NotebookRun, Rules
from shared.settings import SetupError

CHANGE = (
    "A private case holds only a handle to the answer. Make an agent, or anything else that looks inside the "
    "answer, with `t.build(…)`: `t.build(create_agent, model, tools, middleware=[answer])`. See docs/teaching.md."
)


def _solution(own: OwnExercises, lesson: str) -> Program:
    if not (path := own.solution(lesson)):
        raise SetupError(
            f"Private cases are tried on your solution first. Save it as {lesson}.ipynb in {own.folder}."
        )
    try:
        notebook = ipynb.read(path)
    except ipynb.NotANotebook as problem:
        raise SetupError(f"{path} cannot be read: {problem}.") from None
    return Program(lesson, ipynb.language_of(notebook), ipynb.code_of(notebook))


def _failures(report: Report) -> dict[tuple[str, str], str]:
    return {
        (r.name, o.title): o.message for r in report.results for o in r.outcomes if o.private and not o.passed
    }


def vet_private_cases(own: OwnExercises, rules: Rules) -> set[str]:
    """Returns the exercises whose public cases can be confirmed from outside."""
    fit = set()
    for lesson in rules.plan.lessons:
        if not (names := set(rules.with_private_cases(lesson))):
            continue
        program = _solution(own, lesson)
        scoring = NotebookRun(program, replace(rules, to_confirm=names)).score()
        if scoring.slow:  # Once more, as for any notebook.
            scoring = NotebookRun(program, replace(rules, to_confirm=names)).score()
        if problem := "".join(scoring.refusals) or scoring.gave_up:
            raise SetupError(f"Nothing was graded. On your own solution of {lesson}: {problem}")
        if across := _failures(scoring.report()):
            beside = _failures(NotebookRun(program, rules, is_defended=False).score().report())
            for name, title in sorted(across.keys() - beside.keys()):
                raise SetupError(
                    f"Nothing was graded. The private case “{title}” of {name} passes beside your solution, but "
                    f"not from outside its process: {across[name, title]}\n{CHANGE}"
                )
        fit |= names - scoring.unconfirmed
    return fit
