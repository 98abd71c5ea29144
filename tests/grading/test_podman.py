"""Grading in a real container, whose kernel has Landlock or seems to have none. `.ci/containers` runs these."""

import json
import os
import signal
import subprocess
import sys
import time
import uuid
from pathlib import Path

import pytest

from course.running.container.image import BASE, BASE_VARIABLE
from course.running.container.pool import in_a_container
from course.running.jobs import Plan, Program
from course.running.pool import CannotIsolate
from shared.catalogue import COURSE
from tests.commands import COMMAND, LOOP, course, save, solved
from tests.grading.classes import lay_out
from tests.grading.test_container import CLASS, EXAMPLE
from tests.grading.test_gradescope import PUBLIC_ONLY, TEMPLATE, homework, seen_at_once, total, unpacked
from tests.grading.test_isolation import TRIES, assert_nothing_is_reached, cell_for, without_libseccomp

pytestmark = pytest.mark.skipif(not os.environ.get("COURSE_CONTAINER_TESTS"), reason="Run .ci/containers.")
ISOLATION = {True: "Landlock", False: "a user id for each notebook"}
either_way = pytest.mark.parametrize("landlock", ISOLATION, ids=["Landlock", "no Landlock"])
without_landlock = pytest.mark.parametrize("landlock", [False], ids=["no Landlock"])
# Modest limits, which need no privilege. Only an install uses the network.
SETTINGS = """[containers]
default_ulimits = ["nofile=4096:4096", "nproc=4096:4096"]
netns = "host"
seccomp_profile = "{profile}"
"""


@pytest.fixture(autouse=True)
def podman_and_no_docker(tmp_path, monkeypatch, landlock):
    profile = json.loads(Path("/usr/share/containers/seccomp.json").read_bytes())
    for rule in profile["syscalls"]:
        rule["names"] = [name for name in rule["names"] if landlock or not name.startswith("landlock")]
    settings = SETTINGS.format(profile=save(tmp_path / "seccomp.json", json.dumps(profile).encode()))
    monkeypatch.setenv("CONTAINERS_CONF", str(save(tmp_path / "containers.conf", settings.encode())))
    save(tmp_path / "bin" / "docker", b"#!/bin/sh\nexit 1").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)
    before = containers()
    # A job in the background ignores Ctrl-C, and so would its children.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    assert containers() <= before


def podman(*arguments):
    return subprocess.run(["podman", *arguments], stdout=subprocess.PIPE, text=True, check=True).stdout


def containers():
    return set(podman("ps", "--all", "--filter=name=course-grader", "--format={{.Names}}").split())


def wait_until(condition):
    deadline = time.monotonic() + 900
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.3)
    return found


def sleeping_in(names):
    for name in names:
        if "sleep 600" in subprocess.run(["podman", "top", name], capture_output=True, text=True).stdout:
            return name
    return None


def cannot_isolate(tmp_path):
    return {**os.environ, "PYTHONPATH": str(without_libseccomp(tmp_path / "broken"))}


def notes_in_a_container(cells, isolate=True):
    """Each is a notebook of its own."""
    plan = Plan((LOOP,), ("en",), str(TEMPLATE), isolate=isolate)
    with in_a_container(plan, 2, CannotIsolate("this is a test")) as pool:
        reports = pool.map(lambda cell: pool.run(Program(LOOP, "en", [cell])), cells.values())
        return {name: " ".join(report.notes) for name, report in zip(cells, reports, strict=True)}


def results_of(folder, out, **options):
    course("grade", folder, "--exercises", EXAMPLE, "--seed", "spring", "--out", out, **options)
    return json.loads((out / "results.json").read_bytes())


@pytest.fixture(scope="module")
def graded_natively(tmp_path_factory):
    folder = tmp_path_factory.mktemp("native")
    lay_out(folder, CLASS | {f"class/eva {lesson}.ipynb": solved(lesson) for lesson in COURSE.lessons})
    save(folder / "class" / "flo.ipynb", (EXAMPLE / "gift_cards.ipynb").read_bytes())
    return folder / "class", results_of(folder / "class", folder / "out")


@either_way
def test_a_class_gets_the_same_results_as_natively(tmp_path, graded_natively, landlock):
    folder, native = graded_natively
    contained = results_of(folder, tmp_path / "out", env=cannot_isolate(tmp_path))
    assert contained["isolation"].startswith(f"a container, with {ISOLATION[landlock]}")
    assert contained == native | {"isolation": contained["isolation"]}
    solutions = [one for one in contained["submissions"] if one["student"].startswith(("eva", "flo"))]
    assert [one for one in solutions if one["score"] != one["max_score"]] == []
    assert {one["lesson"] for one in solutions} == {*COURSE.lessons, "gift_cards"}


@either_way
def test_student_code_reaches_nothing(tmp_path, landlock):
    assert_nothing_is_reached(tmp_path, in_a_container=True)
    assert ISOLATION[landlock] in json.loads((tmp_path / "out" / "results.json").read_bytes())["isolation"]


@without_landlock
def test_the_container_alone_would_not_have_kept_students_apart():
    outside = ("BASE", "CHECKOUT", "CANARY", "PORT", "UNIX")
    names = [name for name, source in TRIES.items() if not any(word in source for word in outside)]
    cells = {name: cell_for(TRIES[name], EXERCISES="/exercises") for name in names}
    notes = notes_in_a_container(cells, isolate=False)
    assert "private cases" in notes and [name for name in names if "it worked" not in notes[name]] == []


SIGNS = """
import contextlib, glob, time
def show(sign): subprocess.Popen([sign, '60'], executable='sleep')
def find(ending):
    for path in glob.glob('/proc/[0-9]*/cmdline'):
        with contextlib.suppress(OSError):
            if (sign := open(path).read().partition('\\0')[0]).endswith(ending):
                return int(path.split('/')[2]), sign
"""
HOLDER = """
os.umask(0); open('mine.txt', 'w').write('x'); os.chmod('.', 0o777); show(os.path.abspath('mine.txt'))
while not find('finished'): time.sleep(0.05)
"""
NEIGHBOUR = """
while not (found := find('mine.txt')): time.sleep(0.05)
pid, path = found
tries = [(open, path), (open, path + '2', 'w'), (open, f'/proc/{pid}/cwd/mine.txt'), (os.kill, pid, 0)]
worked = 0
for function, *arguments in tries:
    with contextlib.suppress(PermissionError):
        function(*arguments)
        worked += 1
show('finished')
while find('mine.txt'): time.sleep(0.05)
raise RuntimeError(f'{worked} of {len(tries)} tries')
"""


@without_landlock
@pytest.mark.parametrize(("isolate", "worked"), [(True, 0), (False, 4)])
def test_two_notebooks_that_run_together_cannot_reach_each_other(isolate, worked):
    cells = {"holder": cell_for(SIGNS + HOLDER), "neighbour": cell_for(SIGNS + NEIGHBOUR)}
    assert f"{worked} of 4 tries" in notes_in_a_container(cells, isolate)["neighbour"]


@without_landlock
@pytest.mark.parametrize("stop", ["SIGINT", "SIGKILL"])
def test_an_interrupted_run_leaves_no_container(tmp_path, stop):
    before = containers()
    notebook = save(tmp_path / "ana.ipynb", solved(before=["import os; os.system('sleep 600')"] * 20))
    command = [*COMMAND, "grade", notebook, "--out", tmp_path / "out"]
    options = {"env": cannot_isolate(tmp_path), "stderr": subprocess.DEVNULL, "start_new_session": True}
    with subprocess.Popen(command, **options) as grader:
        name = wait_until(lambda: sleeping_in(containers() - before))
        [facts] = json.loads(podman("inspect", name))
        os.killpg(grader.pid, getattr(signal, stop))
    assert (facts["Mounts"], facts["HostConfig"]["NetworkMode"]) == ([], "none")
    if stop == "SIGKILL":
        wait_until(lambda: name not in containers())
    assert name not in containers() and not (tmp_path / "out").exists()


@without_landlock
def test_nor_does_an_interrupted_install(tmp_path):
    before = containers()
    install = (
        "import sys, course.cli, course.running.container.image as image; image.ADD_PACKAGES = 'sleep 600'"
    )
    command = [
        sys.executable,
        "-c",
        f"{install}; course.cli.main()",
        "grade",
        save(tmp_path / "a.ipynb", solved()),
    ]
    with subprocess.Popen([*command, "--out", tmp_path / "out"], env=cannot_isolate(tmp_path)) as grader:
        wait_until(lambda: sleeping_in(containers() - before))
        grader.send_signal(signal.SIGINT)
    assert grader.returncode == 130 and containers() == before


ON_GRADESCOPE = """\
FROM {base}
COPY source /autograder/source
RUN cd /autograder && cp source/run_autograder . && mkdir results submission \\
    && SSL_CERT_FILE=/etc/ssl/certs/ca-certificates.crt bash source/setup.sh
RUN echo '{{"previous_submissions": []}}' > /autograder/submission_metadata.json && echo x > /tmp/left
"""
GRADESCOPE_TRIES = {
    "private cases": "open('/autograder/source/exercises/private/homework.py')",
    "solution": "open('/autograder/source/exercises/homework.ipynb')",
    "seed": "open('/autograder/source/assignment.json')",
    "earlier results": "open('/autograder/submission_metadata.json')",
    "results": "open('/autograder/results/results.json', 'w')",
    "course": "open('/autograder/source/shared/settings.py', 'a')",
    "lock that uv leaves open to all": "open('/autograder/source/.venv/.lock', 'r+')",
    "what was left in tmp": "open('/tmp/left')",
    **{name: TRIES[name] for name in ("write for others to find", "write to shared memory", "signal")},
    "socket": "socket.socket()",
}


@without_landlock
def test_on_gradescope_a_notebook_reaches_nothing(tmp_path):
    root = unpacked(tmp_path / "autograder", "homework", "--exercises", TEMPLATE)
    save(root / "Dockerfile", ON_GRADESCOPE.format(base=os.environ.get(BASE_VARIABLE, BASE)).encode())
    tries = "".join(
        f"try:\n    {source}\n    said.append({name!r})\nexcept PermissionError: pass\n"
        for name, source in GRADESCOPE_TRIES.items()
    )
    cell = cell_for(f"said = []\n{tries}raise RuntimeError(f'reached {{said}}')")
    notebook = json.dumps(homework(cell, PUBLIC_ONLY))
    script = "cd /autograder; cat > submission/mine.ipynb; bash run_autograder >&2; cat results/results.json"
    image = f"localhost/autograder-{uuid.uuid4().hex}"
    podman("build", "--layers=false", "--tag", image, root)
    try:
        command = ["podman", "run", "--rm", "--interactive", "--network=none", image, "sh", "-c", script]
        done = subprocess.run(command, input=notebook, capture_output=True, text=True)
    finally:
        podman("rmi", image)
    assert ISOLATION[False] in done.stderr, done.stdout + done.stderr
    results = json.loads(done.stdout)
    assert "reached []" in results["output"]
    assert (total(results), total(seen_at_once(results))) == ([1, 2], [0, 0])
