"""Hands the parsed options to a command. Its module loads only then, so that the others start at once."""

from argparse import Namespace
from collections.abc import Sequence

from shared.settings import edition
from shared.translation import ENGLISH, set_language


def run(given: Namespace, rest: Sequence[str] = ()) -> None:
    """`rest` is for `test`, which passes it on unparsed."""
    if given.command in ("start", "progress", "reset", "update", "submit", "export", "doctor", "model"):
        set_language(given.lang or edition().get("language", ENGLISH))
    match given.command:
        case "start":
            from course.learner.start import start

            start(
                folder=given.folder,
                lang=given.lang,
                no_browser=given.no_browser,
                port=given.port,
                copy_only=given.copy_only,
            )
        case "progress":
            from course.learner.progress import progress

            progress(folder=given.folder, lang=given.lang)
        case "reset":
            from course.learner.workspace import reset

            reset(lesson=given.lesson, folder=given.folder, lang=given.lang)
        case "update":
            from course.updating.command import update

            update(wanted=given.wanted, folder=given.folder, lang=given.lang)
        case "submit":
            from course.learner.submit import submit

            submit(folder=given.folder, lang=given.lang, name=given.name, lessons=given.lessons)
        case "export":
            from course.exporting.command import export

            export(target=given.target, folder=given.folder, lang=given.lang)
        case "doctor":
            from course.learner.doctor import doctor

            doctor(folder=given.folder, lang=given.lang)
        case "model" if given.serve is not None:
            from course.learner.relay import serve

            serve(port=given.serve)
        case "model":
            from course.learner.model import model

            model(weights=given.weights, folder=given.folder, save=given.save, remove=given.remove)
        case "grade":
            from course.grading.command import grade

            grade(
                paths=given.paths,
                out=given.out,
                roster=given.roster,
                gradebook=given.gradebook,
                groups=given.groups,
                assignment=given.assignment,
                points=given.points,
                lessons=given.lessons,
                adjustments=given.adjustments,
                exercises=given.exercises,
                seed=given.seed,
                workers=given.workers,
                no_isolation=given.no_isolation,
            )
        case "gradescope":
            from course.teaching.gradescope import build_autograder

            build_autograder(lesson=given.lesson, out=given.out, exercises=given.exercises, seed=given.seed)
        case "assignment":
            from course.teaching.assignment import write_assignment

            write_assignment(lesson=given.lesson, folder=given.folder)
        case "release":
            from course.teaching.release import release

            release(
                folder=given.folder,
                lessons=given.lessons,
                lang=given.lang,
                hints=given.hints,
                exercises=given.exercises,
                as_zip=given.as_zip,
            )
        case "sample":
            from course.teaching.sample import sample

            sample(folder=given.folder, students=given.students, lesson=given.lesson)
        case "site":
            from course.site.command import site

            site(out=given.out)
        case "build":
            from course.authoring.build import build

            build(wanted=given.wanted, run=given.run, check=given.check, release=given.release)
        case "record":
            from course.authoring.record import record

            record(wanted=given.wanted)
        case "translate":
            from course.authoring.catalogues import update as update_catalogues

            update_catalogues(code=given.code, wanted=given.wanted)
        case "test":
            from course.authoring.testing import test

            test(list(rest))
