"""Gives a child process a task, and watches it to its end."""

import contextlib
import json
import multiprocessing
import os
import shutil
import sys
import tempfile
import threading
import time
from dataclasses import asdict
from importlib import import_module
from multiprocessing.connection import wait
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

from course.running.jobs import EVENTS, EXERCISE_SECONDS, PLAN_VARIABLE, SCRATCH, STATEMENT_SECONDS, Plan
from course.running.processes import kill_family, kill_group, over_a_limit
from shared.settings import SetupError, environment_of
from shared.translation import N_

Event = list[Any]
NO_FORK_VARIABLE = "COURSE_NO_FORK"
"""Set it to run unisolated notebooks on Linux as they run on Windows and macOS."""
INHERITED = (
    "LD_LIBRARY_PATH",
    "PYTHONPATH",
    "SYSTEMROOT",
    "SYSTEMDRIVE",
    "WINDIR",
    "COMSPEC",
    "PATHEXT",
    "TEMP",
)
MOST_EVENT_BYTES = 4 * 1024**2
LEAST_FREE_BYTES = 16 * 1024**2
START_SECONDS = 120
POLL_SECONDS = 0.1
TOO_LONG = N_("it ran for too long")
_starting = threading.Lock()


def forks(plan: Plan) -> bool:
    return sys.platform == "linux" and (plan.isolate or not os.environ.get(NO_FORK_VARIABLE))


def _bare_environment(plan: Plan) -> dict[str, str]:
    """Whatever a child knows, student code can read. And a score must not depend on the user's variables."""
    programs = os.environ.get("PATH", "") if os.name == "nt" else "/usr/bin:/bin"
    return {
        **{name: os.environ[name] for name in INHERITED if name in os.environ},
        PLAN_VARIABLE: json.dumps(asdict(plan)),
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{programs}",
        "LANG": "C.UTF-8",
        "PYTHONUTF8": "1",
        "PYTHON_DOTENV_DISABLED": "1",
        "PYTHONHASHSEED": "0",
        "PYTHONSAFEPATH": "1",  # A student's `random.py` in the working folder must not be imported.
        "PIP_NO_INDEX": "1",
        "MALLOC_ARENA_MAX": "1",
        # Windows libraries fail to load without a home. Each notebook then gets one of its own.
        **({"USERPROFILE": tempfile.gettempdir()} if os.name == "nt" else {}),
    }


def start_server(plan: Plan) -> None:
    if not forks(plan):
        return
    from multiprocessing import forkserver

    forkserver.set_forkserver_preload(["course.cli", "course.running.launch", "course.running.preload"])
    with environment_of(_bare_environment(plan)):
        forkserver.ensure_running()


def _enter(function: str, *arguments: Any) -> None:
    """Cut this process off from the grader's terminal, and end it without running any clean-up."""
    leave = os._exit
    try:
        if hasattr(os, "setsid"):
            os.setsid()
        for stream in (0, 1, 2):
            os.dup2(os.open(os.devnull, os.O_RDWR), stream)
        # Only children pay for these. A fork finds that its server has imported them already.
        import_module("course.running.preload")
        getattr(import_module("course.running.child"), function)(*arguments)
    finally:
        leave(0)


class Worker:
    """A child process. One with a `pipe` takes its tasks from it, and answers when it can take another."""

    def __init__(self, function: str, plan: Plan, *arguments: Any, pipe: Any = None) -> None:
        context: Any = multiprocessing.get_context("forkserver" if forks(plan) else "spawn")
        self.process, self.pipe = context.Process(target=_enter, args=(function, plan, *arguments)), pipe
        with _starting, contextlib.nullcontext() if forks(plan) else environment_of(_bare_environment(plan)):
            self.process.start()

    @classmethod
    def taking_turns(cls, plan: Plan) -> "Worker":
        ours, theirs = multiprocessing.Pipe()
        with theirs:
            return cls("take_turns", plan, theirs, pipe=ours)

    def is_busy(self) -> bool:
        """Waits a moment for it not to be."""
        return not wait([self.process.sentinel, *filter(None, [self.pipe])], POLL_SECONDS)

    def is_fit_for_more(self) -> bool:
        with contextlib.suppress(EOFError, OSError):
            return bool(self.pipe) and self.pipe.poll() and self.pipe.recv_bytes() == b""
        return False

    def end(self) -> None:
        if self.process.is_alive():
            kill_family(self.process.pid)
        kill_group(self.process.pid)
        self.process.join()


def _read_events(path: Path) -> list[Event]:
    with path.open("rb") as file:
        lines = file.read(MOST_EVENT_BYTES).splitlines()
    events = []
    for line in lines:
        try:
            event = json.loads(line)
            if b"\\ud" in line.lower():  # JSON can hold half a surrogate pair, which no file can.
                event = json.loads(json.dumps(event, ensure_ascii=False).encode(errors="replace"))
        except (ValueError, RecursionError):
            break
        if not (isinstance(event, list) and event):
            break
        events.append(event)
    return events


def launch(
    function: str,
    plan: Plan,
    *arguments: Any,
    stop: threading.Event,
    until: float,
    idle: "SimpleQueue[Worker] | None" = None,
) -> tuple[list[Event], str]:
    """Returns what the child reported, and why it ended if it did not say that it was done.

    The child is a new one, unless there is a queue of `idle` ones to take it from and return it to.
    """
    with tempfile.TemporaryDirectory(prefix="grading-", ignore_cleanup_errors=True) as name:
        folder = Path(name).resolve()
        (folder / SCRATCH).mkdir()
        (folder / EVENTS).touch()
        worker = Worker(function, plan, folder, *arguments) if idle is None else _next_of(idle, plan)
        try:
            if worker.pipe:
                with contextlib.suppress(OSError):  # It has ended, which the watch will report.
                    worker.pipe.send((function, folder, *arguments))
            reason = _watch(worker, folder, stop, until)
        finally:
            if idle is not None and worker.is_fit_for_more():
                idle.put(worker)
            else:
                worker.end()
        events = _read_events(folder / EVENTS)
    # On a full disk, right answers would fail.
    if shutil.disk_usage(folder.parent).free < LEAST_FREE_BYTES:
        raise SetupError(f"The disk that holds {folder.parent} is nearly full, so nothing was scored.")
    return events, reason


def _next_of(idle: "SimpleQueue[Worker]", plan: Plan) -> Worker:
    try:
        return idle.get_nowait()
    except Empty:
        return Worker.taking_turns(plan)


def _watch(worker: Worker, folder: Path, stop: threading.Event, until: float) -> str:
    heard, deadline = 0, time.monotonic() + START_SECONDS
    while True:
        if not worker.is_busy():
            return N_("it ended or crashed the process")
        if (size := (folder / EVENTS).stat().st_size) != heard:
            in_a_cell = [event[0] for event in _read_events(folder / EVENTS)[-1:]] == ["statement"]
            allowed = STATEMENT_SECONDS + 2 if in_a_cell else EXERCISE_SECONDS
            heard, deadline = size, time.monotonic() + allowed
        if stop.is_set() or time.monotonic() > min(deadline, until):
            return TOO_LONG
        if reason := over_a_limit(worker.process.pid, folder / SCRATCH):
            return reason
