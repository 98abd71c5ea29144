"""The process in which one notebook runs. It reports by appending JSON lines to a file."""

import asyncio
import contextlib
import dataclasses
import json
import multiprocessing
import os
import random
import signal
import sys
import tempfile
import threading
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from course.own_exercises import OwnExercises
from course.running.jobs import EVENTS, SCRATCH, Job, Plan
from course.running.processes import kill_family
from course.running.shell import QuietShell, new_shell
from course.running.snapshot import Snapshot
from shared.checking import run_exercise
from shared.exercises import exercises_of, find, lesson_index
from shared.settings import environment_for
from shared.translation import set_language

Tell = Callable[..., None]
_prepared: list[tuple[QuietShell, Snapshot]] = []


def prepare(plan: Plan, warm_up: bool = False) -> tuple[QuietShell, Snapshot]:
    """Load the plan's exercises. In a fork, this has been done already."""
    if not _prepared:
        os.environ.update(environment_for("grade"))
        warnings.simplefilter("ignore")
        if plan.own_exercises:
            own = OwnExercises(Path(plan.own_exercises))
            if not set(own.modules) & set(lesson_index()):
                own.register()
            own.load()
        exercises = [exercise for lesson in plan.lessons for exercise in exercises_of(lesson)]
        with tempfile.TemporaryDirectory() as unused:
            shell = new_shell(unused)
        if warm_up:
            from course.running import warm_up as warming

            warming.warm_up(plan.lessons, plan.languages)
            asyncio.run(shell.run("pass"))
            if plan.isolate:
                with contextlib.suppress(Exception):  # The first child says why not.
                    from course.running.isolation import readable, syscall_rules

                    readable(), syscall_rules()
        _prepared.append((shell, Snapshot(exercises)))
    return _prepared[0]


@contextlib.contextmanager
def _session(folder: Path) -> Iterator[Tell]:
    """Cut this process off from the grader's terminal and files, and end it without running any clean-up."""
    if hasattr(os, "setsid"):
        os.setsid()
    events = os.open(folder / EVENTS, os.O_WRONLY | os.O_APPEND | os.O_CREAT)
    for stream in (0, 1, 2):
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    os.chdir(folder / SCRATCH)
    tempfile.tempdir = os.environ["HOME"] = os.environ["TMPDIR"] = os.getcwd()
    sys.argv = ["notebook"]
    pid, dumps, write, getpid, leave = os.getpid(), json.dumps, os.write, os.getpid, os._exit

    def tell(*event: Any) -> None:
        if getpid() != pid:  # The notebook forked, and this is the copy.
            leave(0)
        write(events, dumps(event).encode() + b"\n")

    try:
        yield tell
    finally:
        leave(0)


def _isolate(folder: Path) -> str:
    from multiprocessing import forkserver, resource_tracker

    from course.running.isolation import confine

    # These two pipes lead to processes that are not confined.
    for pipe in (forkserver._forkserver._forkserver_alive_fd, resource_tracker._resource_tracker._fd):  # type: ignore[attr-defined]
        os.close(pipe)
    return confine(folder / SCRATCH)


def describe(plan: Plan, folder: Path) -> None:
    """Report each lesson's points, and whether isolation works, with no student's code in the process."""
    with _session(folder) as tell:
        try:
            prepare(plan)
            tell(
                "points",
                {lesson: {e.name: e.points for e in exercises_of(lesson)} for lesson in plan.lessons},
            )
        except Exception as error:
            tell("broken", str(error))
        try:
            tell("isolation", _isolate(folder) if plan.isolate else "none")
            if plan.isolate:
                from course.running.isolation import readable

                tell("readable", list(map(str, readable())))
        except Exception as error:
            tell("cannot_isolate", str(error))


def _end_with_the_grader() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    with contextlib.suppress(AttributeError, OSError):
        os.killpg(0, signal.SIGKILL)
    os._exit(1)


def run_job(plan: Plan, folder: Path, job: Job) -> None:
    with _session(folder) as tell:
        shell, snapshot = prepare(plan)
        if plan.isolate:
            _isolate(folder)
        threading.Thread(target=_end_with_the_grader, daemon=True).start()
        random.seed(plan.seed)
        set_language(job.language)
        exercises, restore = [find(name) for name in job.exercises], snapshot.restore

        async def run_cells() -> None:
            for number, source in job.cells:
                tell("cell", number)
                if problem := await shell.run(source):
                    tell("cell_error", number, problem)

        # Not `asyncio.run`, which would wait for any task that a cell left running.
        asyncio.new_event_loop().run_until_complete(run_cells())
        if restore():
            tell("patched")
        set_language(job.language)
        for exercise in exercises:
            tell("exercise", exercise.name)
            tell("result", dataclasses.asdict(run_exercise(exercise, shell.user_ns, plan.seed)))
            if any(thread.name == "check" for thread in threading.enumerate()):
                break  # An answer that cannot be stopped would starve the rest, so they get a new process.
        tell("done")
        if not plan.isolate:
            kill_family(os.getpid())
