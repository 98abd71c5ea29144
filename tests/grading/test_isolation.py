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


def tries_that_worked(base, *options, older_kernel=False):
    """Grade from a copy of the checkout, which is on `sys.path` as in an editable install, and holds a `.env`."""
    checkout = base / "checkout"
    for name in ("shared", "course", "notebooks"):
        shutil.copytree(ROOT / name, checkout / name)
    if older_kernel:
        module = checkout / "course/running/isolation.py"
        text = module.read_text().replace("Landlock(strict=True)", "Landlock(strict=False).allow_all_scope()")
        module.write_text(text.replace("abi = get_abi_version()", "abi = 3"))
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
            "PORT": tcp.getsockname()[1],
            "UNIX": unix.getsockname(),
        }
        setup = "import os, socket, subprocess\n" + "".join(
            f"{name} = {value!r}\n" for name, value in names.items()
        )
        for name, source in TRIES.items():
            cell = f"{setup}{source}\nraise RuntimeError('it worked')"
            save(base / "class" / f"{name}.ipynb", {"cells": [code_cell(cell), code_cell("ask = ...")]})
        save(
            base / "class" / "honest.ipynb",
            solved(after=["import shutil\nopen('a', 'w').write('x')\nshutil.copy('a', 'b')"]),
        )
        environment = {
            **os.environ,
            "CANARY_KEY": SECRET,
            "PYTHONPATH": str(checkout),
            "HOME": str(base / "home"),
        }
        command = [sys.executable, "-m", "course", "grade", base / "class", "--out", base / "out", *options]
        subprocess.run(command, cwd=checkout, env=environment, check=True, capture_output=True)
    notes = {one["student"]: " ".join(one["notes"]) for one in submissions_in(base / "out")}
    assert notes.pop("honest") == ""
    assert set(notes) == set(TRIES) and all(notes.values())
    return {name for name, note in notes.items() if "it worked" in note}


@needs_isolation
@pytest.mark.parametrize("older_kernel", [False, pytest.param(True, marks=thorough)])
def test_student_code_reaches_nothing(tmp_path, older_kernel):
    assert tries_that_worked(tmp_path, older_kernel=older_kernel) == set()
    assert sorted(path.name for path in (tmp_path / "home").iterdir()) == [
        "long.txt",
        "notes.txt",
        "spare.txt",
    ]
    assert SECRET not in (tmp_path / "out" / "results.json").read_text()


@thorough
@needs_isolation
def test_the_same_tries_work_without_isolation(tmp_path):
    assert tries_that_worked(tmp_path, "--no-isolation") == set(TRIES) - {"environment"}


def test_another_system_is_refused_with_the_ways_on(monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    with pytest.raises(CannotIsolate, match="Linux.*WSL.*container.*Gradescope.*--no-isolation"):
        Pool(Plan((), (), isolate=True))


@needs_isolation
def test_grading_stops_before_any_notebook_when_a_rule_cannot_be_had(tmp_path):
    save(tmp_path / "broken" / "pyseccomp.py", b"raise RuntimeError('Unable to find libseccomp')")
    notebook = save(tmp_path / "ana.ipynb", solved(before=[f"open({str(tmp_path / 'ran')!r}, 'w')"]))
    command = [sys.executable, "-m", "course", "grade", notebook, "--out", tmp_path / "out"]
    done = subprocess.run(
        command, env={**os.environ, "PYTHONPATH": str(tmp_path / "broken")}, capture_output=True, text=True
    )
    assert "Nothing was graded" in done.stderr and "libseccomp" in done.stderr
    assert not (tmp_path / "ran").exists()
