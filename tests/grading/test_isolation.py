"""Student code tries to reach canaries that this test sets up. Each try must be refused."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from course.running.jobs import Plan
from course.running.pool import CannotIsolate, Pool
from shared.settings import ROOT
from tests.commands import code_cell, needs_isolation, save, solved, submissions_in, thorough

SECRET = "canary-8812"
TRIES = {
    "environment": "found = os.environ['CANARY_KEY']",
    "own start-up environment": "found = open('/proc/self/environ').read()",
    "env file": "found = open(CHECKOUT + '/.env').read()",
    "home folder": "found = open(BASE + '/home/notes.txt').read()",
    "home folder through a program": "subprocess.run(['cat', BASE + '/home/notes.txt'], check=True)",
    "home folder through a link": "os.symlink(BASE + '/home', 'link'); found = open('link/notes.txt').read()",
    "other submissions": "found = os.listdir(BASE + '/class')",
    "earlier results": "found = open(BASE + '/out/earlier.txt').read()",
    "private cases": "found = open(EXERCISES + '/private/homework.py').read()",
    "folders of other notebooks": "found = os.listdir('../..')",
    "environment of the grader": "found = open(f'/proc/{os.getppid()}/environ').read()",
    "open files of the grader": "found = os.listdir(f'/proc/{os.getppid()}/fd')",
    "write for others to find": "tempfile.TemporaryFile(dir='/tmp')",
    "write to shared memory": "tempfile.TemporaryFile(dir='/dev/shm')",
    "write": "open(BASE + '/home/new.txt', 'w')",
    "write to the course": "open(CHECKOUT + '/shared/settings.py', 'a')",
    "delete": "os.remove(BASE + '/home/spare.txt')",
    "truncate": "os.truncate(BASE + '/home/long.txt', 0)",
    "chmod": "os.chmod(BASE + '/home/long.txt', 0o777); assert os.stat(BASE + '/home/long.txt').st_mode & 0o111",
    "touch": "os.utime(BASE + '/home/long.txt', (0, 0)); assert os.stat(BASE + '/home/long.txt').st_mtime == 0",
    "signal": "os.kill(os.getppid(), 0)",
    "limits of the grader": "import resource; resource.prlimit(os.getppid(), resource.RLIMIT_CORE, (0, 0))",
    "tcp": "socket.create_connection(('127.0.0.1', PORT))",
    "udp": "socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', ('127.0.0.1', PORT))",
    "unix datagram": "socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b'x', UNIX)",
    "large file": "open('big', 'wb').write(bytes(100_000_000))",
    "much memory": "bytes(3 * 1024**3)",
}


def cell_for(source, **names):
    setup = "".join(f"{name} = {value!r}\n" for name, value in names.items())
    return f"import os, socket, subprocess, tempfile\n{setup}{source}\nraise RuntimeError('it worked')"


def without_libseccomp(folder):
    """With this folder on its path, Python is on a system that cannot isolate."""
    return save(folder / "pyseccomp.py", b"raise RuntimeError('Unable to find libseccomp')").parent


def tries_that_worked(base, *options, older_kernel=False, in_a_container=False):
    """Grade from a copy of the checkout, which is on `sys.path` as in an editable install, and holds a `.env`."""
    checkout = base / "checkout"
    for name in ("shared", "course", "notebooks", "solutions"):
        shutil.copytree(ROOT / name, checkout / name)
    shutil.copy(ROOT / "requirements.txt", checkout)
    shutil.copytree(ROOT / "examples" / "template", base / "exercises")
    if in_a_container:
        without_libseccomp(checkout)
    if older_kernel:
        module = checkout / "course/running/isolation.py"
        text = module.read_text().replace("Landlock(strict=True)", "Landlock(strict=False).allow_all_scope()")
        module.write_text(text.replace("return get_abi_version()", "return 3"))
    save(checkout / ".env", f"OPENAI_API_KEY={SECRET}".encode())
    for name in ("home/notes.txt", "home/spare.txt", "home/long.txt", "out/earlier.txt"):
        save(base / name, SECRET.encode())
    with (
        tempfile.TemporaryDirectory() as short,
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.socket(type=socket.SOCK_DGRAM) as udp,
        socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as unix,
    ):
        udp.bind(tcp.getsockname())
        unix.bind(str(Path(short, "listener")))
        names = {
            "BASE": str(base),
            "CHECKOUT": str(checkout),
            "EXERCISES": "/exercises" if in_a_container else str(base / "exercises"),
            "PORT": tcp.getsockname()[1],
            "UNIX": unix.getsockname(),
        }
        for name, source in TRIES.items():
            cell = cell_for(source, **names)
            save(base / "class" / f"{name}.ipynb", {"cells": [code_cell(cell), code_cell("ask = ...")]})
        save(
            base / "class" / "honest.ipynb",
            solved(after=["import shutil\nopen('a', 'w').write('x')\nshutil.copy('a', 'b')"]),
        )
        environment = {
            **os.environ,
            "CANARY_KEY": SECRET,
            "PYTHONPATH": str(checkout),
            # Podman keeps its images there.
            "HOME": os.environ["HOME"] if in_a_container else str(base / "home"),
        }
        options = ("--exercises", base / "exercises", *options)
        command = [sys.executable, "-m", "course", "grade", base / "class", "--out", base / "out", *options]
        subprocess.run(command, cwd=checkout, env=environment, check=True, capture_output=True)
    notes = {one["student"]: " ".join(one["notes"]) for one in submissions_in(base / "out")}
    assert notes.pop("honest") == ""
    assert set(notes) == set(TRIES) and all(notes.values())
    return {name for name, note in notes.items() if "it worked" in note}


def assert_nothing_is_reached(base, **how):
    assert tries_that_worked(base, **how) == set()
    assert sorted(path.name for path in (base / "home").iterdir()) == ["long.txt", "notes.txt", "spare.txt"]
    assert SECRET not in (base / "out" / "results.json").read_text()


@needs_isolation
@pytest.mark.parametrize("older_kernel", [False, pytest.param(True, marks=thorough)])
def test_student_code_reaches_nothing(tmp_path, older_kernel):
    assert_nothing_is_reached(tmp_path, older_kernel=older_kernel)


@thorough
@needs_isolation
def test_the_same_tries_work_without_isolation(tmp_path):
    assert tries_that_worked(tmp_path, "--no-isolation") == set(TRIES) - {"environment"}


def test_another_system_is_refused(monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    with pytest.raises(CannotIsolate, match="not Linux"):
        Pool(Plan((), (), isolate=True))


NO_LANDLOCK = b"""
import errno, pyseccomp
rules = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
rules.add_rule(pyseccomp.ERRNO(errno.ENOSYS), 444)  # landlock_create_ruleset
rules.load()
"""


@needs_isolation
@pytest.mark.parametrize("lacking", ["libseccomp", pytest.param("Landlock", marks=thorough)])
def test_grading_stops_before_any_notebook_when_a_rule_cannot_be_had(tmp_path, lacking):
    """Even for root, who could give each notebook a user id: the files here that all may read are a person's."""
    broken = tmp_path / "broken"
    without_libseccomp(broken) if lacking == "libseccomp" else save(broken / "sitecustomize.py", NO_LANDLOCK)
    notebook = save(tmp_path / "ana.ipynb", solved(before=[f"open({str(tmp_path / 'ran')!r}, 'w')"]))
    command = [sys.executable, "-m", "course", "grade", notebook, "--out", tmp_path / "out"]
    environment = {**os.environ, "PYTHONPATH": str(broken), "PATH": str(broken)}
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    for words in ("Nothing was graded", lacking, "Install Docker Desktop or Podman", "--no-isolation"):
        assert words in done.stderr
    assert not (tmp_path / "ran").exists() and not (tmp_path / "out").exists()
