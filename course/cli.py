"""The command line."""

import argparse
import io
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from course.dispatch import run
from shared.settings import SetupError
from shared.translation import languages


def _at_least(least: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not text.isdecimal() or int(text) < least:
            raise argparse.ArgumentTypeError(f"must be a whole number, {least} or more")
        return int(text)

    return parse


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="course", description="A course on tool-calling agents.")
    commands = parser.add_subparsers(metavar="COMMAND", dest="command")

    def command(name: str, about: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=about, description=about)

    def learner_command(name: str, about: str, folder: str = "folder") -> argparse.ArgumentParser:
        one = command(name, about)
        place: dict[str, Any] = {"nargs": "?"} if folder == "folder" else {"dest": "folder"}
        one.add_argument(
            folder, type=Path, metavar="FOLDER", help="your notebooks (default: my-work)", **place
        )
        one.add_argument("--lang", choices=languages(), help="the language (default: the one you last used)")
        return one

    def with_own_cases(one: argparse.ArgumentParser) -> None:
        one.add_argument("--exercises", type=Path, metavar="DIR", help="your own exercises and private cases")

    start = learner_command("start", "copy the lessons and open JupyterLab (the default)")
    start.add_argument("--no-browser", action="store_true", help="print the address, and open nothing")
    start.add_argument("--port", type=_at_least(0), default=8888, help="the first port to try")
    start.add_argument("--copy-only", action="store_true", help="copy the lessons, for VS Code or JupyterHub")

    learner_command("progress", "check your saved notebooks, and say what is next")

    reset = learner_command("reset", "start a lesson afresh, keeping the old copy", "--dir")
    reset.add_argument("lesson", metavar="LESSON", help="such as 01")

    update = learner_command("update", "bring your work into the lessons' new versions", "--dir")
    update.add_argument("wanted", nargs="*", metavar="LESSON", help="default: all")

    submit = learner_command("submit", "bundle your saved notebooks to hand in")
    submit.add_argument("--name", help="your name, which names the file (default: your login)")
    submit.add_argument(
        "--lessons", nargs="+", default=[], metavar="LESSON", help="default: all you have begun"
    )

    export = learner_command("export", "turn your answers to lessons 16 and 17 into a project", "--from")
    export.add_argument("target", type=Path, metavar="DIR", help="a new or empty folder")

    learner_command("doctor", "check the set-up, and try your model")

    model = command("model", "put a small language model on this computer, and switch to it")
    model.add_argument("--lang", choices=languages(), help="the language")
    model.add_argument("--from", type=Path, dest="folder", metavar="DIR", help="a folder made with --save")
    instead = model.add_mutually_exclusive_group()
    instead.add_argument(
        "--serve",
        nargs="?",
        type=_at_least(0),
        const=8765,
        metavar="PORT",
        help="offer it to an exported project",
    )
    instead.add_argument("weights", nargs="?", type=Path, metavar="GGUF", help="a model file of your own")
    instead.add_argument("--save", type=Path, metavar="DIR", help="only download, for a room with no network")
    instead.add_argument("--remove", action="store_true", help="delete the model, and switch back")

    grade = command("grade", "grade a class")
    grade.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="notebooks, folders or zips")
    grade.add_argument("--out", type=Path, required=True, metavar="DIR", help="where the results go")
    grade.add_argument("--roster", type=Path, metavar="SHEET", help="who should have handed in")
    grade.add_argument(
        "--gradebook", type=Path, metavar="SHEET", help="a Canvas gradebook or Moodle worksheet"
    )
    grade.add_argument("--groups", type=Path, metavar="SHEET", help="for group work: who is in which group")
    grade.add_argument("--assignment", metavar="NAME", help="the Canvas column to fill")
    grade.add_argument("--points", type=float, help="the assignment's points, if the gradebook does not say")
    grade.add_argument(
        "--lessons", nargs="+", default=[], metavar="LESSON", help="those to sum in the gradebook"
    )
    grade.add_argument("--adjustments", type=Path, metavar="SHEET", help="default: adjustments.csv in --out")
    with_own_cases(grade)
    grade.add_argument(
        "--seed", default="0", help="any word: the cases then draw inputs that nobody has seen"
    )
    grade.add_argument("--workers", type=_at_least(1), help="default: one for each core")
    grade.add_argument("--no-isolation", action="store_true", help="run student code with all of your rights")

    gradescope = command("gradescope", "build an autograder zip")
    gradescope.add_argument("lesson", metavar="LESSON")
    gradescope.add_argument("--out", type=Path, metavar="ZIP", help="default: autograder-LESSON.zip")
    with_own_cases(gradescope)
    gradescope.add_argument("--seed", default="0", help="as for grade")

    assignment = command("assignment", "write private cases for lesson 12 or 17, with a new secret seed")
    assignment.add_argument("lesson", metavar="LESSON", help="12 or 17")
    assignment.add_argument("folder", type=Path, metavar="DIR", help="where students cannot see it")

    release = command("release", "write a class edition, with no solutions")
    release.add_argument("folder", type=Path, metavar="DIR")
    release.add_argument("--lessons", nargs="+", default=[], metavar="LESSON", help="default: all")
    release.add_argument("--lang", choices=languages(), help="the language that it starts in")
    release.add_argument(
        "--hints", type=_at_least(0), metavar="N", help="hints for each exercise (default: all)"
    )
    with_own_cases(release)
    release.add_argument("--zip", action="store_true", dest="as_zip", help="also write DIR.zip")

    sample = command("sample", "make up a class to try grading on")
    sample.add_argument("folder", type=Path, metavar="DIR")
    sample.add_argument("--students", type=_at_least(1), default=24)
    sample.add_argument("--lesson", default="01")

    site = command("site", "write the lessons and docs as a web site; in a class edition, with no answers")
    site.add_argument("--out", type=Path, default=Path("site"), metavar="DIR", help="default: site")

    build = command("build", "make the notebooks and the docs' tables from lessons/")
    build.add_argument("wanted", nargs="*", metavar="LESSON", help="default: all")
    build.add_argument(
        "--run", action="store_true", help="run the solutions even if their code has not changed"
    )
    build.add_argument("--check", action="store_true", help="write nothing, and fail if anything is stale")
    build.add_argument(
        "--release", action="store_true", help="as --check, and fail if anything is untranslated"
    )

    record = command("record", "run the experiments on the local model, and keep its replies")
    record.add_argument("wanted", nargs="*", metavar="LESSON", help="default: all")

    translate = command("translate", "list new text in a language's catalogues")
    translate.add_argument("code", metavar="LANG")
    translate.add_argument("wanted", nargs="*", metavar="LESSON", help="default: everything")

    command("test", "run the tests and every notebook; other arguments go to pytest")
    return parser


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # Not every terminal can show ✓.
    arguments = sys.argv[1:]
    if not arguments or (arguments[0].startswith("-") and arguments[0] not in ("-h", "--help")):
        arguments.insert(0, "start")
    is_test = arguments[0] == "test"
    options = build_parser().parse_args(arguments[:1] if is_test else arguments)
    try:
        run(options, arguments[1:])
    except SetupError as error:
        sys.exit(str(error))
    except OSError as error:
        sys.exit(f"{error.strerror or error}{f': {error.filename}' if error.filename else ''}")
    except KeyboardInterrupt:
        sys.exit(130)
