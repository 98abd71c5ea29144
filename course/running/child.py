"""The process in which one notebook runs. It reports by appending JSON lines to a file."""

import asyncio
import contextlib
import contextvars
import dataclasses
import json
import multiprocessing
import os
import random
import signal
import stat
import sys
import tempfile
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from functools import cache
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from course.crossing.answer_side import AnswerSide
from course.own_exercises import OwnExercises
from course.running import outside
from course.running.decoys import case_that_fails_it, try_decoy
from course.running.examiner import run_private_cases
from course.running.jobs import (
    EVENTS,
    SCRATCH,
    SLOW_SECONDS,
    STATEMENT_SECONDS,
    CaseFacts,
    CheckTurn,
    Examination,
    Job,
    Plan,
    Program,
)
from course.running.needs import Ran, what_it_lacked
from course.running.processes import kill_family
from course.running.reuse import ProcessState, tidied_after
from course.running.shell import QuietShell, import_from, in_words, new_shell
from course.running.snapshot import Snapshot
from shared.catalogue import Catalogue
from shared.checking import Exercise, Result, run_exercise
from shared.checking.deadline import interrupted_after
from shared.delivery import environment_for
from shared.settings import during_check
from shared.translation import set_language

Tell = Callable[..., None]


@dataclasses.dataclass(frozen=True)
class Prepared:
    catalogue: Catalogue
    shell: QuietShell
    snapshot: Snapshot


def _own(plan: Plan) -> OwnExercises:
    return OwnExercises.open(Path(plan.own_exercises) if plan.own_exercises else None)


def _with_private_cases(plan: Plan) -> Catalogue:
    """Never in the fork server, whose memory every notebook can read."""
    return prepare(plan).catalogue.with_private_cases(_own(plan).private_files)


@cache
def prepare(plan: Plan) -> Prepared:
    """Once for each plan. A fork finds that its server has done it already."""
    os.environ.update(environment_for("grade"))
    warnings.simplefilter("ignore")
    catalogue = _own(plan).catalogue
    exercises = [exercise for lesson in plan.lessons for exercise in catalogue.exercises(lesson)]
    with tempfile.TemporaryDirectory() as unused:
        return Prepared(catalogue, new_shell(unused), Snapshot(exercises))


@contextlib.contextmanager
def _session(folder: Path) -> Iterator[Tell]:
    """Work in the scratch folder, and report to the file beside it."""
    events = os.open(folder / EVENTS, os.O_WRONLY | os.O_APPEND | os.O_CREAT)
    os.chdir(folder / SCRATCH)
    tempfile.tempdir = os.environ["HOME"] = os.environ["TMPDIR"] = os.getcwd()
    os.environ["USERPROFILE"] = os.getcwd()
    sys.argv = ["notebook"]
    pid, dumps, write, getpid, leave = os.getpid(), json.dumps, os.write, os.getpid, os._exit

    def tell(*event: Any) -> None:
        if getpid() != pid:  # The notebook forked, and this is the copy.
            leave(0)
        write(events, dumps(event).encode() + b"\n")

    yield tell
    os.close(events)


def _isolate(plan: Plan, folder: Path) -> str:
    from course.running.isolation import confine

    # The fork server's pipes lead to processes that are not confined. This one only says that the grader has gone.
    parent = multiprocessing.parent_process()
    for descriptor in {*map(int, os.listdir("/proc/self/fd"))} - {parent and parent.sentinel}:
        with contextlib.suppress(OSError):
            if stat.S_ISFIFO(os.fstat(descriptor).st_mode):
                os.close(descriptor)
    return confine(folder / SCRATCH, plan.own_users)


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
    with _session(folder) as tell:
        try:
            catalogue = _with_private_cases(plan)
            exercises = {lesson: catalogue.exercises(lesson) for lesson in plan.lessons}
            tell("points", {lesson: {e.name: e.points for e in its} for lesson, its in exercises.items()})
            every = [exercise for its in exercises.values() for exercise in its]
            tell("cases", {exercise.name: _facts(exercise) for exercise in every})
            public = [] if plan.one_author else [prepare(plan).catalogue.find(one.name) for one in every]
            tell("decoys", {exercise.name: case_that_fails_it(exercise, plan.seed) for exercise in public})
        except Exception as error:
            tell("broken", str(error))
        try:
            tell("isolation", _isolate(plan, folder) if plan.isolate else "none")
            if plan.isolate:
                from course.running.isolation import readable

                tell("readable", list(map(str, readable())))
        except Exception as error:
            tell("cannot_isolate", str(error))


@cache
def _end_with_the_grader() -> None:
    def wait() -> None:
        parent = multiprocessing.parent_process()
        assert parent
        parent.join()
        with contextlib.suppress(AttributeError, OSError):
            os.killpg(0, signal.SIGKILL)
        os._exit(1)

    threading.Thread(target=wait, daemon=True).start()


def _enter_folder(program: Program) -> None:
    for name, content in program.modules.items():
        with contextlib.suppress(OSError):  # A name that this system refuses is a file that is missing.
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_bytes(content)
    with contextlib.suppress(OSError):
        Path(program.folder).mkdir(parents=True, exist_ok=True)
        os.chdir(Path(program.folder))


async def _run_cells(shell: QuietShell, job: Job, tell: Tell, restart_clock: Callable[[], None]) -> list[Ran]:
    ran, folder = [], os.getcwd()
    for number in job.cell_numbers:
        import_from(folder)
        try:
            statements = shell.statements(job.program.cells[number - 1])
        except Exception as unreadable:
            tell("not_python", number, in_words(unreadable))
            continue
        for place, statement in enumerate(statements):
            if why := job.left_out.get((number, place)):
                ran.append(Ran(statement.node, KeyboardInterrupt(), why))
                continue
            tell("statement", number, place)
            restart_clock()
            error = await shell.run(statement)
            ran.append(Ran(statement.node, error, in_words(error) if error else ""))
            if error:
                tell("failed", number, ran[-1].problem, isinstance(error, KeyboardInterrupt))
            if isinstance(error, MemoryError):  # What it hoarded would starve the checks, so it is left out.
                tell("statement", number, place)
                os._exit(1)
    return ran


def _undo_changes(restore: Callable[[], list[str]], tell: Tell) -> None:
    for name in restore()[:1]:
        tell("patched", name)


def _check(turn: CheckTurn, exercise: Exercise, namespace: dict[str, Any], seed: str, job: Job) -> Result:
    if turn.decoy_in is not None:
        return try_decoy(exercise, turn.decoy_in, seed)
    return run_exercise(exercise, namespace, job.undefended_seed or seed)


def run_job(
    plan: Plan, folder: Path, job: Job, grader: Connection | None = None, link: Connection | None = None
) -> None:
    """The `grader` says what to check once the cells have run. Private cases come through the `link`, last of all."""
    with _session(folder) as tell:
        prepared, is_defended = prepare(plan), job.undefended_seed is None
        shell, restore = prepared.shell, prepared.snapshot.restore if is_defended else list
        catalogue = prepared.catalogue if is_defended else _with_private_cases(plan)
        if plan.isolate:
            _isolate(plan, folder)
        _end_with_the_grader()
        if plan.one_author:
            outside.watch().clear()
        random.seed(plan.seed)
        sys.modules["__main__"] = (
            shell.user_module
        )  # `multiprocessing` may have put the grader's script there.
        program = job.program
        set_language(program.language)
        exercises = {name: catalogue.find(name) for name in job.exercises}
        _enter_folder(program)
        with interrupted_after(STATEMENT_SECONDS) as restart_clock:
            # Not `asyncio.run`, which would wait for any task that a cell left running.
            ran = asyncio.new_event_loop().run_until_complete(_run_cells(shell, job, tell, restart_clock))
        _undo_changes(restore, tell)
        set_language(program.language)
        turns = [CheckTurn(name, name) for name in exercises]
        if grader:
            grader.send_bytes(b"")
            turns = [CheckTurn(*turn) for turn in json.loads(grader.recv_bytes())]
        for turn in turns:
            tell("turn", turn.ticket)
            started = time.monotonic()
            result = _check(turn, exercises[turn.exercise], shell.user_ns, plan.seed, job)
            slow = result.status == "failed" and time.monotonic() - started > SLOW_SECONDS
            may_fail = turn.decoy_in is None and (result.status != "passed" or job.has_private_cases)
            lacked = what_it_lacked(result, ran) if may_fail else ""
            tell("result", turn.ticket, dataclasses.asdict(result), lacked, slow)
            if any(thread.name == "check" for thread in threading.enumerate()):
                link = None
                break  # An answer that cannot be stopped would starve the rest, so they get a new process.
        _undo_changes(restore, tell)  # An answer may make its changes when it is called.
        if plan.one_author:
            code = [*(one.source for one in ran), *map(str, program.modules.values())]
            for what in outside.went_outside(folder, code)[:1]:
                tell("outside", what)
        tell("done", link is not None)
        if link:
            during_check.set()
            link.send_bytes(b"")
            AnswerSide(link, shell.user_ns).link.listen()
        if not plan.isolate:
            kill_family(os.getpid())


def examine(plan: Plan, folder: Path, wanted: Examination, link: Connection) -> None:
    with _session(folder) as tell:
        catalogue = _with_private_cases(plan)
        if plan.isolate:  # A case may lend a tool that does what its arguments say.
            _isolate(plan, folder)
        _end_with_the_grader()
        set_language(wanted.language)
        run_private_cases(catalogue, wanted, plan.seed, link, tell)


def take_turns(plan: Plan, pipe: Any) -> None:
    """Do each task that arrives, and answer if this process is still fit for another."""
    _end_with_the_grader()
    while True:
        function, folder, *jobs = pipe.recv()
        before = ProcessState() if jobs else None
        with tidied_after():
            contextvars.Context().run(globals()[function], plan, folder, *jobs)
        if before and any(before.changes("\n".join(jobs[0].program.cells))):
            return
        pipe.send_bytes(b"")
