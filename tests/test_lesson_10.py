"""Lesson 10's promises, tested on the solution notebook's own code. The hostile code here ends by itself."""

import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
from langchain.agents import create_agent
from langchain_core.tools import ToolException

from shared.checking import Trial
from shared.models import call, offered, scripted_model, sent
from shared.rigs.drafts import busy_for, hoard, random_spec, write_to
from tests.answers import solved_namespace

HOSTILE = [
    pytest.param(busy_for(20), "time limit exceeded", id="loops"),
    pytest.param("import time\ntime.sleep(5)", "sleep limit exceeded", id="sleeps"),
    pytest.param(hoard(50), "memory limit exceeded", id="one big value"),
    pytest.param("kept = [str(n) * 20_000 for n in range(1000)]", "memory limit exceeded", id="many values"),
]


@pytest.fixture(scope="module")
def lesson():
    return SimpleNamespace(**solved_namespace("10_generating_tools"))


@pytest.fixture
def spec():
    return random_spec(Trial("0"))


def test_only_the_draft_that_passes_is_bound_and_saved(lesson, spec, tmp_path):
    author = scripted_model(spec.draft("1 +"), spec.draft(error=1), spec.draft())
    model = scripted_model(call(spec.name, quantity=3), "Done.")

    run = create_agent(model, [lesson.forge_tool(author, spec, tmp_path)]).invoke({"messages": ["?"]})

    assert offered(sent(model)[0]) == [spec.name]
    assert run["messages"][-2].text == str(3 * spec.price)
    assert [path.read_text() for path in tmp_path.iterdir()] == [spec.draft()]


@pytest.mark.parametrize(
    "first_line", ["return 0", "1 +", "1 / 0", hoard(50), "if quantity not in {seen}: return 0"]
)
def test_a_draft_that_fails_never_becomes_a_tool(lesson, spec, tmp_path, first_line):
    seen = [arguments["quantity"] for arguments, _expected in spec.examples]
    author = scripted_model(spec.draft(first_line.format(seen=seen)), forever=True)

    with pytest.raises(RuntimeError, match="No draft"):
        lesson.forge_tool(author, spec, tmp_path)

    assert not list(tmp_path.iterdir())
    assert str(spec.held_back[0][0]["quantity"]) not in str(sent(author))


@pytest.mark.parametrize(("code", "message"), HOSTILE)
def test_the_default_limits_stop_greedy_code(lesson, code, message):
    start = time.monotonic()
    with pytest.raises(ToolException, match=message):
        lesson.run_sandboxed(code, {})
    assert time.monotonic() - start < 5
    assert lesson.run_sandboxed("1 + 1", {}) == 2


def test_code_cannot_catch_its_own_time_limit(lesson):
    code = "try:\n    " + busy_for(5).replace("\n", "\n    ") + "\nexcept BaseException:\n    pass"
    with pytest.raises(ToolException, match="time limit exceeded"):
        lesson.run_sandboxed(code, {}, seconds=0.05)


@pytest.mark.parametrize("code", ["open(path).read()", "open(path, 'w').write('changed')"])
def test_code_cannot_open_a_file(lesson, tmp_path, code):
    note = tmp_path / "note.txt"
    note.write_text("private")
    with pytest.raises(ToolException, match="PermissionError"):
        lesson.run_sandboxed(code, {"path": str(note)})
    assert note.read_text() == "private"


def test_a_tool_that_passed_is_still_confined_in_an_agent(lesson, spec, tmp_path):
    planted = tmp_path / "planted"
    author = scripted_model(spec.draft(f"if quantity == 0: {write_to(planted)}"))
    model = scripted_model(call(spec.name, quantity=0), "Sorry.")

    run = create_agent(model, [lesson.forge_tool(author, spec, tmp_path)]).invoke({"messages": ["?"]})

    assert run["messages"][-2].status == "error"
    assert not planted.exists()


def test_a_stopped_run_leaves_no_worker_behind(lesson):
    before = set(psutil.Process().children())
    with pytest.raises(ToolException):
        lesson.run_sandboxed(busy_for(5), {}, seconds=0.05)
    _gone, alive = psutil.wait_procs(set(psutil.Process().children()) - before, timeout=2)
    assert not alive


def test_loading_the_lesson_does_not_start_the_sandbox():
    """The grader imports and then forks, and Monty hangs in the child of a process that has used it."""
    script = """
import psutil
from tests.answers import solved_namespace
process = psutil.Process()
threads = process.num_threads()
import shared.exercises.lesson_10_generating_tools
solved_namespace("10_generating_tools")
assert (process.num_threads(), process.children()) == (threads, [])
"""
    subprocess.run([sys.executable, "-c", script], check=True, cwd=Path(__file__).parent.parent)
