"""Readies a container that exists for one run only. Never for a person's computer: it changes modes all over it."""

import dataclasses
import os
import stat
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from course.running.isolation import OLDEST_ABI, landlock_abi
from course.running.jobs import Plan
from course.running.pool import CannotIsolate

NOT_FILES = {"/proc", "/sys"}


def _open_to_all(folder: str) -> Iterator[tuple[str, int]]:
    """Each path that any user can write to, with its mode. A notebook could leave a message for another there."""
    for entry in os.scandir(folder):
        if entry.path in NOT_FILES or entry.is_symlink():
            continue
        mode = entry.stat().st_mode
        if mode & stat.S_IWOTH and not stat.S_ISCHR(mode) and os.access(entry.path, os.W_OK):
            yield entry.path, mode
        if entry.is_dir():
            yield from _open_to_all(entry.path)


def _close(path: str | Path, mode: int) -> None:
    os.chmod(path, mode)
    if stat.S_IMODE(os.stat(path).st_mode) != mode:
        raise CannotIsolate(f"there is no Landlock, and the mode of {path} cannot be changed")


def fit(plan: Plan, secret: Iterable[Path]) -> Plan:
    """The plan to use here. Without Landlock, only root can then read `secret`, or what the grader writes."""
    if not plan.isolate or landlock_abi() >= OLDEST_ABI:
        return plan
    if os.geteuid():
        raise CannotIsolate("there is no Landlock, and only root can give each notebook a user id")
    os.umask(0o077)
    for path, mode in _open_to_all("/"):
        # A sticky folder, such as /tmp, also holds what other programs left.
        _close(path, 0o700 if mode & stat.S_ISVTX else stat.S_IMODE(mode) & ~stat.S_IWOTH)
    for one in secret:
        _close(one, 0o700)
    tempfile.tempdir = tempfile.mkdtemp(dir="/")
    _close(tempfile.tempdir, 0o711)
    return dataclasses.replace(plan, own_users=True)
