"""What every child process does first: load the cases, enter its folder and confine itself."""

import contextlib
import dataclasses
import json
import multiprocessing
import os
import signal
import stat
import sys
import tempfile
import threading
import warnings
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

import psutil

from course.running.jobs import (
    EVENTS,
    SCRATCH,
    Plan,
)
from course.running.shell import QuietShell, new_shell
from course.running.snapshot import Snapshot
from shared.catalogue import Catalogue
from shared.delivery import environment_for

Tell = Callable[..., None]


@dataclasses.dataclass(frozen=True)
class Prepared:
    catalogue: Catalogue
    shell: QuietShell
    snapshot: Snapshot


def with_private_cases(plan: Plan) -> Catalogue:
    """Never in the fork server, whose memory every notebook can read."""
    return prepare(plan).catalogue.with_private_cases(plan.own().private_files)


@cache
def prepare(plan: Plan) -> Prepared:
    """Once for each plan. A fork finds that its server has done it already."""
    os.environ.update(environment_for("grade"))
    warnings.simplefilter("ignore")
    catalogue = plan.own().catalogue
    exercises = [exercise for lesson in plan.lessons for exercise in catalogue.exercises(lesson)]
    with tempfile.TemporaryDirectory() as unused:
        return Prepared(catalogue, new_shell(unused), Snapshot(exercises))


@contextlib.contextmanager
def session(folder: Path) -> Iterator[Tell]:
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


def isolate(plan: Plan, folder: Path) -> str:
    from course.running.isolation import confine

    # The fork server's pipes lead to processes that are not confined. This one only says that the grader has gone.
    parent = multiprocessing.parent_process()
    for descriptor in {*map(int, os.listdir("/proc/self/fd"))} - {parent and parent.sentinel}:
        with contextlib.suppress(OSError):
            if stat.S_ISFIFO(os.fstat(descriptor).st_mode):
                os.close(descriptor)
    # Python runs one thread at a time, and handing over between cores costs a tenth of a notebook's time.
    with contextlib.suppress(OSError):
        os.sched_setaffinity(0, {psutil.Process().cpu_num()})
    return confine(folder / SCRATCH, plan.own_users)


@cache
def end_with_the_grader() -> None:
    def wait() -> None:
        parent = multiprocessing.parent_process()
        assert parent
        parent.join()
        with contextlib.suppress(AttributeError, OSError):
            os.killpg(0, signal.SIGKILL)
        os._exit(1)

    threading.Thread(target=wait, daemon=True).start()
