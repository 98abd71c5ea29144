"""The process in which one notebook runs. It reports by appending JSON lines to a file."""

import asyncio
import contextlib
import contextvars
import dataclasses
import json
import os
import random
import sys
import threading
import time
from collections.abc import Callable
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from course.crossing.answer_side import AnswerSide
from course.running import outside
from course.running.decoys import try_decoy
from course.running.jobs import (
    SLOW_SECONDS,
    STATEMENT_SECONDS,
    CheckTurn,
    Job,
    Plan,
    Program,
)
from course.running.needs import Ran, what_it_lacked
from course.running.processes import kill_family
from course.running.reuse import ProcessState, tidied_after
from course.running.session import Tell, end_with_the_grader, isolate, prepare, session, with_private_cases
from course.running.shell import QuietShell, import_from, in_words
from course.running.trusted import describe, examine
from shared.checking import Exercise, Result, run_exercise
from shared.checking.deadline import interrupted_after
from shared.settings import during_check
from shared.translation import set_language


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
    with session(folder) as tell:
        prepared, is_defended = prepare(plan), job.undefended_seed is None
        shell, restore = prepared.shell, prepared.snapshot.restore if is_defended else list
        catalogue = prepared.catalogue if is_defended else with_private_cases(plan)
        if plan.isolate:
            isolate(plan, folder)
        end_with_the_grader()
        if plan.one_author:
            outside.watch().clear()
        random.seed(plan.seed)
        # `multiprocessing` may have put the grader's own script there.
        sys.modules["__main__"] = shell.user_module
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


def take_turns(plan: Plan, pipe: Any) -> None:
    """Do each task that arrives, and answer if this process is still fit for another."""
    end_with_the_grader()
    while True:
        function, folder, *jobs = pipe.recv()
        before = ProcessState() if jobs else None
        with tidied_after():
            contextvars.Context().run(TASKS[function], plan, folder, *jobs)
        if before and any(before.changes("\n".join(jobs[0].program.cells))):
            return
        pipe.send_bytes(b"")


TASKS: dict[str, Callable[..., None]] = {
    task.__name__: task for task in (describe, examine, run_job, take_turns)
}
