"""Starts one child process, and watches it to its end."""

import json
import multiprocessing
import os
import shutil
import sys
import tempfile
import threading
import time
from dataclasses import asdict
from pathlib import Path
from typing import Any

from course.running.jobs import EVENTS, EXERCISE_SECONDS, PLAN_VARIABLE, SCRATCH, STATEMENT_SECONDS, Plan
from course.running.processes import kill_family, kill_group, over_a_limit
from shared.settings import SetupError, environment_of
from shared.translation import N_

Event = list[Any]
FORKS = sys.platform == "linux"
CONTEXT: Any = multiprocessing.get_context("forkserver" if FORKS else "spawn")
MOST_EVENT_BYTES = 4 * 1024**2
LEAST_FREE_BYTES = 16 * 1024**2
START_SECONDS = 120
POLL_SECONDS = 0.1
TOO_LONG = N_("it ran for too long")
_starting = threading.Lock()


def start_server(plan: Plan) -> None:
    """Start the fork server in a bare environment: whatever it knows, student code can read."""
    if not FORKS:
        return
    from multiprocessing import forkserver

    environment = {
        **{name: os.environ[name] for name in ("LD_LIBRARY_PATH", "PYTHONPATH") if name in os.environ},
        PLAN_VARIABLE: json.dumps(asdict(plan)),
        "PATH": f"{Path(sys.executable).parent}:/usr/bin:/bin",
        "LANG": "C.UTF-8",
        "PYTHON_DOTENV_DISABLED": "1",
        "PYTHONHASHSEED": "0",
        "PYTHONSAFEPATH": "1",  # A student's `random.py` in the working folder must not be imported.
        "PIP_NO_INDEX": "1",
        "MALLOC_ARENA_MAX": "1",
    }
    CONTEXT.set_forkserver_preload(["course.cli", "course.running.launch", "course.running.preload"])
    with environment_of(environment):
        forkserver.ensure_running()


def _enter(function: str, *arguments: Any) -> None:
    from course.running import child  # Only children pay for importing it.

    getattr(child, function)(*arguments)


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
    function: str, plan: Plan, *arguments: Any, stop: threading.Event, until: float
) -> tuple[list[Event], str]:
    """Returns what the child reported, and why it ended if it did not say that it was done."""
    with tempfile.TemporaryDirectory(prefix="grading-", ignore_cleanup_errors=True) as name:
        folder = Path(name).resolve()
        (folder / SCRATCH).mkdir()
        (folder / EVENTS).touch()
        process = CONTEXT.Process(target=_enter, args=(function, plan, folder, *arguments))
        with _starting:
            process.start()
        try:
            reason = _watch(process, folder, stop, until)
        finally:
            if process.is_alive():
                kill_family(process.pid)
            kill_group(process.pid)
            process.join()
        events = _read_events(folder / EVENTS)
    # On a full disk, right answers would fail.
    if shutil.disk_usage(folder.parent).free < LEAST_FREE_BYTES:
        raise SetupError(f"The disk that holds {folder.parent} is nearly full, so nothing was scored.")
    return events, reason


def _watch(process: Any, folder: Path, stop: threading.Event, until: float) -> str:
    heard, deadline = 0, time.monotonic() + START_SECONDS
    while True:
        process.join(POLL_SECONDS)
        if not process.is_alive():
            return N_("it ended or crashed the process")
        if (size := (folder / EVENTS).stat().st_size) != heard:
            in_a_cell = [event[0] for event in _read_events(folder / EVENTS)[-1:]] == ["statement"]
            allowed = STATEMENT_SECONDS + 2 if in_a_cell else EXERCISE_SECONDS
            heard, deadline = size, time.monotonic() + allowed
        if stop.is_set() or time.monotonic() > min(deadline, until):
            return TOO_LONG
        if reason := over_a_limit(process.pid, folder / SCRATCH):
            return reason
