"""The tasks of a child that no student's code enters, and which may therefore load the private cases."""

import dataclasses
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from course.running.decoys import case_that_fails_it
from course.running.examiner import run_private_cases
from course.running.jobs import (
    CaseFacts,
    Examination,
    Plan,
)
from course.running.session import end_with_the_grader, isolate, prepare, session, with_private_cases
from shared.checking import Exercise
from shared.translation import set_language


def _facts(exercise: Exercise) -> list[dict[str, Any]]:
    places = {case.run: place for place, case in reversed(list(enumerate(exercise.cases)))}
    return [
        dataclasses.asdict(
            CaseFacts(
                case.title,
                case.weight,
                case.kind == "safety",
                case.needs and places.get(case.needs, -1),
                case.private,
            )
        )
        for case in exercise.cases
    ]


def describe(plan: Plan, folder: Path) -> None:
    """Report each lesson's points, and whether isolation works, with no student's code in the process."""
    with session(folder) as tell:
        try:
            catalogue = with_private_cases(plan)
            exercises = {lesson: catalogue.exercises(lesson) for lesson in plan.lessons}
            every = [exercise for its in exercises.values() for exercise in its]
            public = [] if plan.one_author else [prepare(plan).catalogue.find(one.name) for one in every]
            decoys = {exercise.name: case_that_fails_it(exercise, plan.seed) for exercise in public}
            tell("points", {lesson: {e.name: e.points for e in its} for lesson, its in exercises.items()})
            tell("cases", {exercise.name: _facts(exercise) for exercise in every})
            tell("decoys", decoys)
        except Exception as error:
            tell("broken", str(error))
        try:
            tell("isolation", isolate(plan, folder) if plan.isolate else "none")
            if plan.isolate:
                from course.running.isolation import readable

                tell("readable", list(map(str, readable())))
        except Exception as error:
            tell("cannot_isolate", str(error))


def examine(plan: Plan, folder: Path, wanted: Examination, link: Connection) -> None:
    with session(folder) as tell:
        catalogue = with_private_cases(plan)
        if plan.isolate:  # A case may lend a tool that does what its arguments say.
            isolate(plan, folder)
        end_with_the_grader()
        set_language(wanted.language)
        run_private_cases(catalogue, wanted, plan.seed, link, tell)
