"""Gives a child process a task, and watches it to its end."""

import contextlib
import json
import multiprocessing
import os
import shutil
import signal
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from dataclasses import asdict
from importlib import import_module
from multiprocessing.connection import Connection, wait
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
ENDED = N_("it ended or crashed the process")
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


@contextlib.contextmanager
def _no_arguments() -> Iterator[None]:
    """`multiprocessing` hands each child the command line, which may hold the seed."""
    arguments, sys.argv = sys.argv, sys.argv[:1]
    try:
        yield
    finally:
        sys.argv = arguments


def start_server(plan: Plan) -> None:
    if not forks(plan):
        return
    from multiprocessing import forkserver

    forkserver.set_forkserver_preload(["course.cli", "course.running.launch", "course.running.preload"])
    # The server inherits this, and so prints no traceback of its own at Ctrl-C.
    hear = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        with _no_arguments(), environment_of(_bare_environment(plan)):
            forkserver.ensure_running()
    finally:
        signal.signal(signal.SIGINT, hear)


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
        import_module("course.running.child").TASKS[function](*arguments)
    finally:
        leave(0)


class Worker:
    """A child process. One with a `pipe` takes its tasks from it, and answers when it can take another."""

    def __init__(self, function: str, plan: Plan, *arguments: Any, pipe: Any = None) -> None:
        context: Any = multiprocessing.get_context("forkserver" if forks(plan) else "spawn")
        self.process, self.pipe = context.Process(target=_enter, args=(function, plan, *arguments)), pipe
        with (
            _starting,
            _no_arguments(),
            contextlib.nullcontext() if forks(plan) else environment_of(_bare_environment(plan)),
        ):
            self.process.start()

    @classmethod
    def taking_turns(cls, plan: Plan) -> "Worker":
        ours, theirs = multiprocessing.Pipe()
        with theirs:
            return cls("take_turns", plan, theirs, pipe=ours)

    def is_busy(self, pipe: Connection | None) -> bool:
        """Waits a moment for it not to be."""
        return not wait([self.process.sentinel, *filter(None, [self.pipe, pipe])], POLL_SECONDS)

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


class Task:
    """What one child is doing."""

    def __init__(self, worker: Worker, folder: Path, stop: threading.Event, until: float) -> None:
        self._worker, self._folder, self._stop, self._until = worker, folder, stop, until
        self._heard, self._deadline = 0, time.monotonic() + START_SECONDS

    def events(self) -> list[Event]:
        return _read_events(self._folder / EVENTS)

    def watch(self, pipe: Connection | None = None, beside: "Task | None" = None) -> str:
        """Until the child ends, must be stopped or writes to the `pipe`. Returns why, in case it was not done."""
        while self._worker.is_busy(pipe):
            if (size := (self._folder / EVENTS).stat().st_size) != self._heard:
                in_a_cell = [event[0] for event in self.events()[-1:]] == ["statement"]
                allowed = STATEMENT_SECONDS + 2 if in_a_cell else EXERCISE_SECONDS
                self._heard, self._deadline = size, time.monotonic() + allowed
            if self._stop.is_set() or time.monotonic() > min(self._deadline, self._until):
                return TOO_LONG
            if reason := self._over_a_limit():
                return reason
            if beside and beside._over_a_limit():
                beside._worker.end()
        return ENDED

    def _over_a_limit(self) -> str:
        return over_a_limit(self._worker.process.pid, self._folder / SCRATCH)


@contextlib.contextmanager
def launch(
    function: str,
    plan: Plan,
    *arguments: Any,
    stop: threading.Event,
    until: float,
    idle: "SimpleQueue[Worker] | None" = None,
) -> Iterator[Task]:
    """The child is a new one, unless there is a queue of `idle` ones to take it from and return it to."""
    with tempfile.TemporaryDirectory(prefix="grading-", ignore_cleanup_errors=True) as name:
        folder = Path(name).resolve()
        (folder / SCRATCH).mkdir()
        (folder / EVENTS).touch()
        worker = Worker(function, plan, folder, *arguments) if idle is None else _next_of(idle, plan)
        try:
            if worker.pipe:
                with contextlib.suppress(OSError):  # It has ended, which the watch will report.
                    worker.pipe.send((function, folder, *arguments))
            yield Task(worker, folder, stop, until)
        finally:
            if idle is not None and worker.is_fit_for_more():
                idle.put(worker)
            else:
                worker.end()
    # On a full disk, right answers would fail.
    if shutil.disk_usage(folder.parent).free < LEAST_FREE_BYTES:
        raise SetupError(f"The disk that holds {folder.parent} is nearly full, so nothing was scored.")


def _next_of(idle: "SimpleQueue[Worker]", plan: Plan) -> Worker:
    try:
        return idle.get_nowait()
    except Empty:
        return Worker.taking_turns(plan)
