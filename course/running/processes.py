"""Watches and ends a notebook's process, with everything that it started."""

import contextlib
import os
import signal
from pathlib import Path

import psutil

from course.running.jobs import MEMORY_BYTES, PROCESSES, SCRATCH_BYTES, SCRATCH_FILES
from shared.translation import N_


def family(pid: int) -> set[psutil.Process]:
    """The process, its descendants, and orphans that are still in its group."""
    found: set[psutil.Process] = set()
    with contextlib.suppress(psutil.Error):
        found |= {psutil.Process(pid), *psutil.Process(pid).children(recursive=True)}
    for other in psutil.pids() if hasattr(os, "getpgid") else []:
        with contextlib.suppress(OSError, psutil.Error):
            if os.getpgid(other) == pid:
                found.add(psutil.Process(other))
    return found


def kill_group(pid: int) -> None:
    with contextlib.suppress(AttributeError, OSError):
        os.killpg(pid, signal.SIGKILL)


def kill_family(pid: int) -> None:
    for member in family(pid):
        with contextlib.suppress(psutil.Error):
            if member.pid != os.getpid():
                member.kill()


def over_a_limit(pid: int, scratch: Path) -> str:
    """The kernel limits each process and each file. This limits their totals."""
    members = family(pid)
    if len(members) > PROCESSES:
        return N_("it started too many processes")
    memory = 0
    for member in members:
        with contextlib.suppress(psutil.Error):
            memory += member.memory_info().rss
    if memory > MEMORY_BYTES:
        return N_("it used too much memory")
    size = count = 0
    for folder, folders, names in os.walk(scratch):
        count += len(folders) + len(names)
        for name in names[:SCRATCH_FILES]:
            with contextlib.suppress(OSError):
                size += os.lstat(os.path.join(folder, name)).st_size
        if size > SCRATCH_BYTES or count > SCRATCH_FILES:
            return N_("it wrote too much to disk")
    return ""
