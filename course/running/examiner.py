"""Runs private cases in a process that no student's code enters, on an answer that it reaches only by a link."""

import contextlib
import time
from collections.abc import Callable
from dataclasses import asdict, replace
from multiprocessing.connection import Connection

from course.crossing.case_side import CaseSide
from course.crossing.link import LinkLost
from course.crossing.patches import Patches
from course.running.jobs import SLOW_SECONDS, Examination
from shared.catalogue import Catalogue
from shared.checking import Exercise, Outcome, run_exercise
from shared.checking.exercise import Case
from shared.checking.runner import CASE_SECONDS


def _across(side: CaseSide, exercise: Exercise, cases: list[Case], seed: str) -> list[Outcome]:
    namespace = {}
    with contextlib.suppress(LinkLost, Exception):
        namespace[exercise.name] = side.answer(exercise.name)
    outcomes = run_exercise(
        replace(exercise, holds=object, cases=cases), namespace, seed, side.build
    ).outcomes
    return outcomes or [Outcome(case.title, False, "The answer could not be reached.") for case in cases]


def run_private_cases(
    catalogue: Catalogue,
    wanted: Examination,
    public_seed: str,
    connection: Connection,
    tell: Callable[..., None],
) -> None:
    """Stops at an answer that hangs or breaks the link. The rest then get a new process."""
    tell("started")
    connection.recv_bytes(0)  # The student's process says that it is ready.
    side = CaseSide(connection)
    for name in wanted.exercises:
        tell("exercise", name)
        side.doubts.clear()
        side.patches = Patches() if wanted.is_vetting else None
        exercise, started = catalogue.find(name), time.monotonic()
        private = [case for case in exercise.cases if case.private]
        outcomes = _across(side, exercise, private, wanted.seed)
        seconds = time.monotonic() - started
        has_failed = not all(outcome.passed for outcome in outcomes)
        why = side.refusal
        if not why and has_failed and side.doubts:
            why = f"The answer {side.doubts[0]}. That works only in one process."
        if why:
            title = next((outcome.title for outcome in outcomes if not outcome.passed), outcomes[-1].title)
            tell("refused", name, title, why)
        # A refusal earns points only if normal use works, which the student's process must not be left to say.
        needs = {case.needs for case, outcome in zip(private, outcomes, strict=True) if outcome.passed}
        needed = [case for case in exercise.cases if case.run in needs and not case.private]
        unconfirmed = []
        if needed and name in wanted.to_confirm and not why:
            confirmed = _across(side, exercise, needed, public_seed)
            pairs = zip(needed, confirmed, strict=True)
            unconfirmed = [
                exercise.cases.index(case) for case, one in pairs if side.refusal or not one.passed
            ]
        side.refusal = ""
        tell("private", name, list(map(asdict, outcomes)), unconfirmed, seconds > SLOW_SECONDS)
        if side.link.lost or time.monotonic() - started > CASE_SECONDS:
            break
    tell("done")
