"""Grading on a system that cannot isolate, against a stand-in for the runtime. test_podman.py uses a real one."""

import json
import shlex
import shutil
import sys

import psutil
import pytest

from course import files
from course.grading import command
from course.running.container import image
from course.running.container.runtime import find_runtime
from course.running.container.wire import as_a, line_of
from course.running.jobs import Program
from course.running.pool import CannotIsolate
from shared.settings import ROOT, SetupError
from tests.commands import LOOP, needs_isolation, save, solved, thorough
from tests.grading.classes import bundle, grade_in, worth

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="The stand-in is started by a shell script.")
WHY = CannotIsolate("this system is not Linux")
EXAMPLE = ROOT / "examples" / "gift-cards"
CLASS = {
    "class/ana.ipynb": worth(9),
    "class/ben.ipynb": worth(5, language="es"),
    "class/cy.zip": bundle(json.dumps(solved(before=["import helpers"])).encode(), helpers="# ñ"),
    "class/di.ipynb": solved(before=["import os; os._exit(1)", "raise ValueError('\\ud83d')"]),
}


class Runtimes:
    def __init__(self, folder):
        self.folder = folder

    def install(self, name, failing=""):
        script = [sys.executable, ROOT / "tests/stand_ins/container_runtime.py", self.folder, name]
        path = save(self.folder / name, f'#!/bin/sh\nexec {shlex.join(map(str, script))} "$@"'.encode())
        path.chmod(0o755)
        (self.folder / f"{name} {failing} fails").touch()
        return str(path)

    def calls(self, verb):
        every = map(json.loads, (self.folder / "calls.jsonl").read_text().splitlines())
        return [call for call in every if call[1] == verb]


@pytest.fixture
def runtimes(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path / "runtimes"))
    return Runtimes(tmp_path / "runtimes")


def cannot_isolate(monkeypatch):
    def refuse(*arguments, **options):
        raise WHY

    monkeypatch.setattr(command, "Pool", refuse)


def test_with_no_runtime_it_says_what_to_install(runtimes):
    with pytest.raises(SetupError, match="(?s)not Linux.*Install Docker Desktop or Podman.*--no-isolation"):
        find_runtime(WHY)


def test_a_runtime_that_is_not_started_is_passed_over_or_named(runtimes):
    runtimes.install("docker", failing="info")
    with pytest.raises(SetupError, match="(?s)Start Docker Desktop.*info went wrong") as refusal:
        find_runtime(WHY)
    assert "Install" not in str(refusal.value)
    podman = runtimes.install("podman")
    assert find_runtime(WHY) == podman


def test_the_image_holds_only_the_course_and_is_built_again_when_that_changes(
    runtimes, tmp_path, monkeypatch
):
    root, docker = tmp_path / "course", runtimes.install("docker")
    wanted = ["course/cli.py", "notebooks/es/01.ipynb", "notebooks/history/01.txt", "shared/shop/data.sql"]
    others = [".env", "shared/.env", "my-work/01.ipynb", "class/ana.ipynb", "solutions/01.ipynb"]
    for name in [*wanted, *others, "notebooks/.ipynb_checkpoints/01.ipynb", "notebooks/.env"]:
        save(root / name, b"")
    monkeypatch.setattr(files, "ROOT", root)
    monkeypatch.setattr(image, "ROOT", root)
    monkeypatch.setattr(image, "LOCK", save(root / "requirements.txt", b"-e .\r\nsix==1.0\r\n"))
    monkeypatch.setattr(image, "notebooks_folder", lambda: root / "notebooks")

    built = runtimes.folder / "images" / image.ensure_image(docker)
    assert sorted(path.relative_to(built).as_posix() for path in built.rglob("*") if path.is_file()) == wanted
    assert [path.read_text() for path in runtimes.folder.rglob("requirements.txt")] == ["six==1.0"]
    for steps, changed in [(2, ".env"), (3, "course/cli.py"), (5, "requirements.txt")]:
        save(root / changed, b"new")
        image.ensure_image(docker)
        assert len(runtimes.calls("commit")) == steps


@needs_isolation
def test_a_class_gets_the_same_results_with_nothing_mounted(runtimes, tmp_path, monkeypatch):
    options = ("class", "--exercises", EXAMPLE, "--seed", "otoño")
    native = grade_in(tmp_path / "native", *options, files=CLASS)
    runtimes.install("docker")
    cannot_isolate(monkeypatch)
    contained = grade_in(tmp_path / "contained", *options, files=CLASS)
    assert contained.results == native.results | {
        "isolation": f"a container, with {native.results['isolation']}"
    }
    assert contained.page("ben") == native.page("ben")
    run = runtimes.calls("run")[-1]
    assert {"--network=none", "--rm", "--cap-drop=ALL"} <= set(run)
    for word in (word for call in runtimes.calls("run") for word in call):
        assert not word.startswith(("-v", "--vol", "--mount", "-e", "--env")) and "otoño" not in word
    assert not psutil.pid_exists(int((runtimes.folder / "pid").read_text()))


@needs_isolation
@pytest.mark.parametrize(("verb", "said"), [("run", "could not be made"), ("serving", "container stopped")])
def test_a_runtime_that_fails_grades_nobody(runtimes, tmp_path, monkeypatch, capfd, verb, said):
    runtimes.install("podman", failing=verb)
    cannot_isolate(monkeypatch)
    with pytest.raises(SetupError, match=f"Nothing was graded.*{said}"):
        grade_in(tmp_path, "class", files=CLASS)
    assert f"{verb} went wrong" in capfd.readouterr().err
    assert not (tmp_path / "out").exists()
    assert len(runtimes.calls("rm")) == len(runtimes.calls("run"))


@thorough
@needs_isolation
def test_a_broken_private_file_is_named_by_its_own_path(runtimes, tmp_path, monkeypatch):
    shutil.copytree(EXAMPLE, own := tmp_path / "mine")
    save(own / "private" / "more.py", b"print('[0, null, \"\"]'); 1 / 0")
    runtimes.install("docker")
    cannot_isolate(monkeypatch)
    with pytest.raises(SetupError, match=f"{own}/private/more.py raised ZeroDivisionError"):
        grade_in(tmp_path, "class", "--exercises", own, files=CLASS)


def test_any_bytes_cross_in_a_program():
    program = Program(LOOP, "es", ["'ñ'\n\u2028"], {"año/a.py": bytes(range(256))}, "año")
    [line] = line_of(1, program).splitlines()
    assert as_a(Program, json.loads(line)[1]) == program
