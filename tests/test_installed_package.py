"""The course as a package, installed from a wheel or a git URL into an environment with no pip, and used elsewhere."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig

import httpx2
import psutil
import pytest

from course.exporting.answers import OWN_AGENT, SERVING
from shared.models.local import engine, launch
from shared.settings import ROOT
from tests.commands import ISOLATION, LOOP, save, solved, submissions_in, thorough, weekly
from tests.exporting.projects import free_port
from tests.local.conftest import put_stand_in_engine, put_weights
from tests.test_learner_pages import broken_links


def run(*command, ok=True, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, encoding="utf-8", **options)
    assert (done.returncode == 0) == ok, done.stdout + done.stderr
    return done.stdout + done.stderr


def installed(folder, source):
    """The environment's Python and its `course`."""
    uv, environment = [sys.executable, "-m", "uv"], folder / "environment"
    package = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        run(*uv, "build", "--wheel", "--out-dir", folder, ROOT)
        [package] = folder.glob("*.whl")
    run(*uv, "venv", "--python", sys.executable, environment)
    run(*uv, "pip", "install", "--python", environment, package)
    scripts = sysconfig.get_path("scripts", "venv", {"base": environment})
    return shutil.which("python", path=scripts), shutil.which("course", path=scripts)


@pytest.mark.parametrize("source", [pytest.param("wheel", marks=thorough), pytest.param("git", marks=weekly)])
def test_start_model_export_and_grade(tmp_path, monkeypatch, source):
    python, course = installed(tmp_path, source)
    home, work = tmp_path / "home", tmp_path / "somewhere else" / "mi trabajo"
    home.mkdir()
    monkeypatch.chdir(home)
    for name in [name for name in os.environ if name.startswith(("COURSE_", "PYTHONPATH"))]:
        monkeypatch.delenv(name)
    for name in ("COURSE_CACHE", "JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR"):
        monkeypatch.setenv(name, str(tmp_path / name))
    assert "Run `course start` first" in run(course, "progress", ok=False)

    run(python, "-m", "pip", "--version")  # `model` installs the real engine with it.
    put_stand_in_engine(engine.engine_folder())
    put_weights()
    try:
        assert "The local model is ready" in run(course, "model")
    finally:
        launch.stop_all()

    command = [course, "start", work, "--no-browser", "--port", str(free_port())]
    lab = psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8")
    try:
        found = (re.search(r"(http://127[^/]+)\S*token=(\w+)", line) for line in lab.stdout)
        address, token = next(filter(None, found)).groups()
        page = httpx2.get(
            f"{address}/api/contents/docs/glossary.md?token={token}", trust_env=False, timeout=60
        )
        assert page.json()["content"].startswith("# Glossary")
        httpx2.post(f"{address}/api/kernels?token={token}", trust_env=False, timeout=60).raise_for_status()
        commands = {
            one: one.as_dict(["cmdline"], ad_value=[])["cmdline"] for one in lab.children(recursive=True)
        }
        kernel = next(one for one, command in commands.items() if "ipykernel_launcher" in command)
        as_a_kernel = {"env": kernel.environ(), "cwd": kernel.cwd()}
    finally:
        for member in [*lab.children(recursive=True), lab]:
            member.kill()
    chosen = "from shared.models.env_file import env_texts; print(*env_texts())"
    assert "COURSE_MODEL=local" in run(python, "-c", chosen, **as_a_kernel)
    assert list(broken_links([*work.glob("*.ipynb"), *work.rglob("*.md")], top=work)) == []

    for lesson in (SERVING, OWN_AGENT):
        save(work / f"{lesson}.ipynb", solved(lesson))
    run(course, "export", "project", "--from", work)
    assert " passed" in run(python, "-m", "pytest", "-q", "tests/test_agent.py", cwd=home / "project")

    run(course, "grade", save(home / "ana.ipynb", solved(LOOP)), "--out", "out", *ISOLATION)
    assert [(one["student"], one["score"]) for one in submissions_in(home / "out")] == [("ana", 9)]
