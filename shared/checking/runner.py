"""Runs an exercise's cases on whatever its name holds."""

import asyncio
import inspect
import operator
from collections.abc import Mapping
from typing import Any

from shared.checking.blame import explain
from shared.checking.deadline import run_with_deadline
from shared.checking.exercise import Case, Exercise
from shared.checking.output_cap import output_capped
from shared.checking.result import Outcome, Result
from shared.checking.trial import Builder, Failure, Trial, todos_reached
from shared.settings import during_check
from shared.translation import _

CASE_SECONDS = 5.0


@output_capped()
def run_exercise(
    exercise: Exercise, namespace: Mapping[str, Any], seed: str = "0", build: Builder = operator.call
) -> Result:
    name, points = exercise.name, exercise.points
    if name not in namespace:
        return Result(
            name, points, "missing", _("`{name}` is not defined. Run the cell that defines it.", name=name)
        )
    answer = namespace[name]
    if answer is ...:
        return Result(name, points, "not_started", _("Replace `...` with your answer, and run its cell."))
    if problem := _wrong_kind(exercise, answer):
        return Result(name, points, "failed", problem)

    outcomes: list[Outcome] = []
    passed = set()
    out_of_time = False
    scenes: dict[object, Any] = {}
    for case in exercise.cases:
        trial, skipped = Trial(f"{seed}/{name}", case.title, scenes, build), out_of_time
        with todos_reached() as reached:
            if skipped:
                problem = _("Not tried, because an earlier case ran out of time.")
            else:
                problem, out_of_time = _run_case(case, answer, trial)
        if reached and name not in reached and reached[0] in namespace:
            problem = _("It uses `{other}`, which still has a `todo()`. Finish that first.", other=reached[0])
            if not outcomes:
                return Result(name, points, "failed", problem)
        elif reached:
            problem = _("Replace `todo()` with your code, and run its cell.")
            if not outcomes:
                return Result(name, points, "not_started", problem)
        if not problem:
            passed.add(case.run)
        tried = trial.tried if problem and not reached else ""
        outcomes.append(
            Outcome(
                _(case.title),
                passed=not problem,
                message=f"{tried} {problem}".strip(),
                weight=case.weight,
                safety=case.kind == "safety",
                counts=case.needs is None or case.needs in passed,
                private=case.private,
                tried=tried,
                skipped=skipped,
            )
        )
    first_problem = next((outcome.message for outcome in outcomes if not outcome.passed), "")
    return Result(name, points, "failed" if first_problem else "passed", first_problem, outcomes)


def _wrong_kind(exercise: Exercise, answer: object) -> str:
    values = {"name": exercise.name, "kind": type(answer).__name__}
    if exercise.holds is None:
        return (
            ""
            if callable(answer)
            else _("`{name}` should be a function, but its type is `{kind}`.", **values)
        )
    if isinstance(answer, exercise.holds):
        return ""
    wanted = exercise.holds[0] if isinstance(exercise.holds, tuple) else exercise.holds
    if wanted.__name__ == "BaseTool":
        return _("`{name}` should be a tool, but its type is `{kind}`. Is `@tool` missing?", **values)
    return _(
        "`{name}` should be of type `{wanted}`, but its type is `{kind}`.", wanted=wanted.__name__, **values
    )


def _prove_it_can_fail(trial: Trial) -> None:
    """An answer can find its trial among the frames that called it."""
    if type(trial) is not Trial or vars(trial).keys() & vars(Trial).keys():
        raise Failure(_("The answer changed the check that was trying it."))


def _run_case(case: Case, answer: object, trial: Trial) -> tuple[str, bool]:
    """What went wrong, if anything, and whether it was the time."""
    # Here, so that reading results does not load LangChain.
    from shared.checking.offline_guard import own_model_only

    problems: list[str] = []

    def work() -> None:
        try:
            with own_model_only():
                if inspect.iscoroutine(returned := case.run(answer, trial)):
                    returned = asyncio.run(returned)
            trial.expect(returned is not False, "The case returned `False`.")
            _prove_it_can_fail(trial)
        except BaseException as error:  # An answer may call exit().
            problems.append(explain(error, case.run.__code__.co_filename) or type(error).__name__)

    during_check.set()
    try:
        ending = run_with_deadline(work, CASE_SECONDS)
    finally:
        during_check.clear()
    if ending != "finished":
        problems = [_("It was still running after {n:g} seconds. Does a loop never end?", n=CASE_SECONDS)]
    if ending == "survived":
        problems.append(_("It could not be stopped, so restart the kernel (Kernel menu)."))
    return " ".join(problems), ending != "finished"
